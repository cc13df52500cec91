"""Priority merging on a minimum spanning tree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _checks, _core
from graftwood._arrays import as_points, contiguous, read_only
from graftwood._clustering import Clustering
from graftwood._control import Control, Progress
from graftwood._fit import Features, Fit, Parameters
from graftwood._frames import column_names
from graftwood._spanning import SpanningTree
from graftwood._types import Doubles, Integers


@dataclass(frozen=True, eq=False)
class Round:
    """One round of priority merging.

    `nodes` are the points that it starts from, `tree` their spanning tree and `priorities` one
    number for each. Each row of `merges` is a node that was visited and a node that merged
    with it, in the order of the merges.
    """

    nodes: Doubles
    tree: SpanningTree
    priorities: Doubles
    merges: Integers

    def __repr__(self) -> str:
        return f"<Round: {len(self.nodes):,} nodes, {len(self.merges):,} merges>"


def priority_mst(
    X: ArrayLike,
    n_clusters: int,
    *,
    alpha: float = 0.4,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Find `n_clusters` compact clusters by priority merging.

    Each round builds the Euclidean spanning tree of the nodes, and merges nodes with their nearest
    neighbours in order of priority. `alpha`, between 0 and 1, is the weight of a node's degree in
    its priority; the rest goes to 1 / its shortest edge, so the data's units matter.

    >>> gw.priority_mst([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]], 2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    n_clusters, alpha = _checks.count("n_clusters", n_clusters), _checks.real("alpha", alpha)
    points = read_only(as_points(X, own=True))
    with Control(n_jobs, progress) as control:
        tree = _core.priority_mst(points, n_clusters, alpha, control)
    fit = Fit(
        method="priority_mst",
        settings=f"alpha={alpha}",
        metric="euclidean",
        tree=tree,
        points=points,
        features=Features(column_names(X)),
        parameters=Parameters(("priority", alpha)),
    )
    return Clustering(fit, n_clusters, noise=False)


def priority_rounds(
    X: ArrayLike,
    n_clusters: int,
    *,
    alpha: float = 0.4,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Iterator[Round]:
    """Iterate over the rounds of `priority_mst`. Each is computed when it is asked for.

    >>> list(gw.priority_rounds([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]], 1))
    [<Round: 5 nodes, 3 merges>, <Round: 2 nodes, 1 merges>]
    """
    n_clusters, alpha = _checks.count("n_clusters", n_clusters), _checks.real("alpha", alpha)
    # Outside the generator, so that bad input fails at the call.
    control = Control(n_jobs, progress)
    with control as settings:
        rounds = _core.Rounds(as_points(X), n_clusters, alpha, settings)
    return _advance(rounds, control)


def _advance(rounds: _core.Rounds, control: Control) -> Iterator[Round]:
    while True:
        with control as settings:
            step = rounds.advance(settings)
        if step is None:
            return
        nodes, edges, weights, node_priorities, merges = step
        yield Round(nodes, SpanningTree(edges, weights), node_priorities, merges)


def priorities(tree: SpanningTree, alpha: float = 0.4) -> Doubles:
    """Return each node's priority in a spanning tree, which is infinite beside an edge of length 0.

    That is `alpha * (degree - 1) / (largest degree - 1 + 0.001) + (1 - alpha) / shortest edge`.

    >>> gw.priorities(gw.mst([[0.0], [1.0], [3.0]])).round(2).tolist()
    [0.6, 1.0, 0.3]
    """
    if not isinstance(tree, SpanningTree):
        raise TypeError(f"tree must be a SpanningTree, as mst returns, not {type(tree).__name__}")
    edges, weights = np.asarray(tree.edges), contiguous(tree.weights, np.float64)
    if edges.dtype.kind not in "iu" or weights.ndim != 1 or edges.shape != (len(weights), 2):
        raise ValueError(
            "a tree needs two integers for each weight, but its edges are "
            f"{edges.dtype} of shape {edges.shape}, and its weights of shape {weights.shape}"
        )
    return _core.priorities(contiguous(edges, np.int64), weights, _checks.real("alpha", alpha))
