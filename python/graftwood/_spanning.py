"""The minimum spanning tree."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from graftwood import _checks, _core
from graftwood._arrays import as_data
from graftwood._control import Control, Progress
from graftwood._drawing import draw_graph
from graftwood._types import Doubles, Integers, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class SpanningTree:
    """A tree over n rows: `edges` is (n - 1) x 2 row numbers, `weights` their rising lengths."""

    edges: Integers
    weights: Doubles

    def __repr__(self) -> str:
        return f"<SpanningTree: {len(self.edges):,} edges of total length {self.weights.sum():g}>"

    def plot(
        self, X: ArrayLike, *, labels: ArrayLike | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the tree over the points `X`, coloured by `labels`. Needs the extra `plot`."""
        return draw_graph(X, len(self.edges) + 1, self.edges, labels, ax)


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
        return SpanningTree(*_core.mst(data, metric, chosen, control))
