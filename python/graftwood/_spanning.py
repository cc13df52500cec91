"""The minimum spanning tree."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _blanks, _checks, _core
from graftwood._arrays import as_data, contiguous
from graftwood._control import Control, Progress, Settings
from graftwood._types import AnyArray, Doubles, Flags, Integers, Points, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class SpanningTree:
    """A tree over n rows: `edges` is (n - 1) x 2 row numbers, `weights` their rising lengths."""

    edges: Integers
    weights: Doubles
    # From `mst`: each row's rank, which numbers clusters of one size alike in any row order.
    _ranks: AnyArray | None = field(default=None, kw_only=True)
    # If some rows are all zeros under the cosine metric: which they are, and the others' tree.
    _blanks: "tuple[Flags, SpanningTree | None] | None" = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return f"<SpanningTree: {len(self.edges):,} edges of total length {self.weights.sum():g}>"

    def cut(self, n_clusters: int | None = None, *, distance: float | None = None) -> Integers:
        """Return the labels of single linkage, numbered from the largest cluster down.

        Give `n_clusters` to drop the longest edges until so many are left, or `distance` to group
        the rows that a chain of steps no longer than that connects.

        >>> tree = gw.mst([[0.0], [1.0], [3.0], [9.0]])
        >>> tree.cut(distance=1).tolist(), tree.cut(2).tolist()
        ([0, 0, 1, 2], [0, 0, 0, 1])
        """
        if (n_clusters is None) == (distance is None):
            raise TypeError("cut takes either n_clusters or distance=, and not both")
        if self._blanks is not None:
            is_blank, others = self._blanks
            if others is None:
                raise ValueError("every row is all zeros, so none has a direction to cluster by")
            labels = np.full(len(is_blank), -1, np.int64)
            labels[~is_blank] = others.cut(n_clusters, distance=distance)
            return labels
        if distance is not None:
            if not 0 <= _checks.real("distance", distance) < np.inf:
                raise ValueError(f"distance is {distance}, but must be finite and at least 0")
            n_clusters = 1 + int(np.count_nonzero(self.weights > distance))
        return self._merge_tree.cut(_checks.count("n_clusters", n_clusters))[0]

    @cached_property
    def _merge_tree(self) -> _core.Tree:
        edges = contiguous(self.edges[np.argsort(self.weights, kind="stable")], np.uint32)
        leaves = np.arange(len(edges) + 1, dtype=np.uint32) if self._ranks is None else self._ranks
        return _core.Tree.single_linkage(leaves, edges)

    def plot(
        self, X: ArrayLike, *, labels: ArrayLike | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the tree over the points `X`, coloured by `labels`. Needs the extra `plot`."""
        from graftwood._plots.scatter import graph

        return graph(ax, X, len(self.edges) + 1, self.edges, labels)


def mst(
    X: Table,
    *,
    algorithm: Literal["auto", "prim", "boruvka"] = "auto",
    metric: str = "euclidean",
    n_jobs: int | None = None,
    progress: Progress = False,
) -> SpanningTree:
    """Return the exact minimum spanning tree of the rows of `X`.

    Every algorithm gives the same tree. Identical rows are joined by edges of length 0.

    >>> tree = gw.mst([[0.0], [1.0], [3.0]])
    >>> tree.edges.tolist(), tree.weights.tolist()
    ([[0, 1], [1, 2]], [1.0, 2.0])
    """
    chosen = _checks.choice("algorithm", algorithm, ("auto", "prim", "boruvka"))
    metric = _checks.metric(metric)
    data = as_data(X, metric)
    with Control(n_jobs, progress) as control:
        if (is_blank := _blanks.find(data, metric, control)) is None:
            return _span(data, metric, chosen, control)
        others = None if is_blank.all() else _span(data[~is_blank], metric, chosen, control)  # type: ignore[index]
    return _with_blanks(others, is_blank)


def _span(data: Points, metric: str, algorithm: str, control: Settings) -> SpanningTree:
    edges, weights, ranks = _core.mst(data, metric, algorithm, control)
    return SpanningTree(edges, weights, _ranks=ranks)


def _with_blanks(others: SpanningTree | None, is_blank: Flags) -> SpanningTree:
    """What shorter edges leave apart hangs from the first blank row, by its row of lowest rank."""
    directed, ends = np.flatnonzero(~is_blank), np.flatnonzero(is_blank)
    edges, weights = np.empty((0, 2), np.int64), np.empty(0)
    if others is not None:
        by_rank = np.argsort(np.asarray(others._ranks), kind="stable")
        _, firsts = np.unique(others.cut(distance=_blanks.DISTANCE)[by_rank], return_index=True)
        ends = np.r_[ends, directed[by_rank[firsts]]]
        is_short = others.weights <= _blanks.DISTANCE
        edges, weights = directed[others.edges[is_short]], others.weights[is_short]
    added = np.column_stack([np.minimum(ends[1:], ends[0]), np.maximum(ends[1:], ends[0])])
    weights = np.r_[weights, np.full(len(added), _blanks.DISTANCE)]
    return SpanningTree(np.r_[edges, added], weights, _blanks=(is_blank, others))
