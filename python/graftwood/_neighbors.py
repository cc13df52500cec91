"""Nearest neighbours."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _blanks, _checks, _core, _dask
from graftwood._arrays import (
    as_data,
    as_graph,
    as_points,
    as_rows,
    contiguous,
    in_form_of,
    is_sparse,
)
from graftwood._control import Control, Progress, Settings
from graftwood._frames import column_names, in_order_of, is_frame
from graftwood._repeats import AmongDistinct
from graftwood._types import Doubles, Flags, Graph, Integers, Lists, Points, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# How faiss and UMAP pad a list that is short.
_MISSING = -1


@dataclass(frozen=True, eq=False, init=False)
class Neighbors:
    """Each row's neighbours: `indices` and `distances` are both n x k, nearest first.

    `knn` returns one. Wrap the lists of faiss, UMAP or pynndescent in one to pass them to
    `chameleon`: a row that lists itself and the padding index -1 are both ignored. The distances
    must be plain ones, so take the square root of faiss's. `exact` says whether the search is known
    to have missed nothing, and `of_queries` whether the lists belong to other rows than they name.

    >>> gw.Neighbors([[1], [0], [1]], [[0.5], [0.5], [2.0]])
    <Neighbors: 1 for each of 3 rows, approximate>
    """

    indices: Integers
    distances: Doubles
    exact: bool
    of_queries: bool
    # Set by `knn` if some rows are repeated. It may lack the rows of zeros, which take time.
    _among_searched: ClassVar[AmongDistinct | None] = None
    # Set by `knn` if some rows are all zeros under the cosine metric.
    _is_blank: ClassVar[Flags | None] = None
    # Set by `knn`: what the distances are.
    _metric: ClassVar[str | None] = None

    def __init__(
        self,
        indices: ArrayLike,
        distances: ArrayLike,
        *,
        exact: bool = False,
        of_queries: bool = False,
    ) -> None:
        indices, distances = np.asarray(indices), as_points(distances, "distances")
        if indices.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, not {indices.dtype}; they come first")
        if indices.shape != distances.shape:
            raise ValueError(
                f"indices and distances must have one shape, not {indices.shape} "
                f"and {distances.shape}"
            )
        vars(self).update(
            indices=contiguous(indices, np.int64),
            distances=contiguous(distances, np.float64),
            exact=_checks.flag("exact", exact),
            of_queries=_checks.flag("of_queries", of_queries),
        )

    @classmethod
    def _found(
        cls,
        indices: Integers,
        distances: Doubles,
        *,
        exact: bool,
        of_queries: bool = False,
        among_distinct: AmongDistinct | None = None,
        is_blank: Flags | None = None,
        metric: str | None = None,
    ) -> Self:
        """Wrap our own lists, which need no checks."""
        found = object.__new__(cls)
        vars(found).update(indices=indices, distances=distances, exact=exact, of_queries=of_queries)
        vars(found).update(_among_searched=among_distinct, _is_blank=is_blank, _metric=metric)
        return found

    @cached_property
    def _among_distinct(self) -> AmongDistinct | None:
        among, is_blank = self._among_searched, self._is_blank
        if among is None or is_blank is None or len(among.objects) == len(is_blank):
            return among
        return _blanks.among_distinct(among, is_blank, self.indices.shape[1])

    def __repr__(self) -> str:
        rows, k = self.indices.shape
        search = "exact" if self.exact else "approximate"
        return f"<Neighbors: {k} for each of {rows:,} rows, {search}>"

    def plot(
        self, X: ArrayLike, *, labels: ArrayLike | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the graph over the points `X`, coloured by `labels`. Needs the extra `plot`."""
        from graftwood._plots.scatter import graph

        starts, ends, _ = self._own_graph()
        rows = np.repeat(np.arange(len(self.indices)), np.diff(starts))
        return graph(ax, X, len(self.indices), np.column_stack([rows, ends]), labels)

    def _own_graph(self) -> Graph:
        if self.of_queries:
            raise ValueError("these neighbours were found for queries, so they form no graph")
        return self._entries(self.indices != np.arange(len(self.indices))[:, None])

    def _entries(self, wanted: Flags | bool = True) -> Graph:
        kept = wanted & (self.indices != _MISSING)
        if kept.all():
            starts = np.arange(len(kept) + 1, dtype=np.int64) * kept.shape[1]
            return starts, self.indices.ravel(), self.distances.ravel()
        starts = np.concatenate([[0], kept.sum(axis=1).cumsum()], dtype=np.int64)
        return starts, self.indices[kept], self.distances[kept]


def knn(
    X: Table,
    k: int,
    queries: Table | None = None,
    *,
    metric: str = "euclidean",
    exact: bool | Literal["auto"] = True,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Neighbors:
    """Find the `k` nearest rows of `X` to each of its rows, or to each row of `queries`.

    Without `queries`, a row is never its own neighbour, though its copies are. Under
    `metric="precomputed"`, `queries` holds each query's distances to the rows of `X`.

    >>> found = gw.knn([[0.0], [1.0], [3.0]], 1)
    >>> found.indices.tolist(), found.distances.tolist()
    ([[1], [0], [1]], [[1.0], [1.0], [2.0]])
    """
    k, metric, search = _checks.count("k", k), _checks.metric(metric), _checks.exact(exact)
    if queries is not None and is_frame(queries):
        queries = in_order_of(column_names(X), queries, as_points(queries, "queries"))
    if _dask.is_array(X) or _dask.is_array(queries):
        return search_on_dask(X, k, metric, exact, progress, queries=queries)
    data = as_data(X, metric)
    with Control(n_jobs, progress) as control:
        if queries is not None and metric == _checks.PRECOMPUTED:
            nearest = nearest_columns(queries, n_objects(data), k, control)
            return Neighbors._found(*nearest, exact=True, of_queries=True)
        others = None if queries is None else in_form_of(data, as_rows(queries, "queries"))
        tables = [data] if others is None else [data, others]
        blanks = _blanks.find_in_each(tables, metric, control)
        indices, distances, was_exact, among = (
            _blanks.knn(tables, blanks, k, search, control)
            if blanks
            else _core.knn(data, metric, k, others, search, control)
        )
    return Neighbors._found(
        indices,
        distances,
        exact=was_exact,
        of_queries=queries is not None,
        among_distinct=None if among is None else AmongDistinct(*among),
        is_blank=blanks[-1] if blanks else None,
        metric=metric,
    )


def search_on_dask(
    X: object,
    k: int,
    metric: str,
    exact: bool | Literal["auto"],
    progress: Progress,
    *,
    queries: object = None,
    distinct: bool = False,
) -> Neighbors:
    """With `distinct`, no row's copies crowd out its other neighbours."""
    from graftwood._dask import lists, search

    with Control(None, progress) as (_, callback):
        question, report = lists.Question(k, metric, exact), callback or (lambda *_: None)
        if queries is None:
            found = (search.of_distinct_rows if distinct else search.of_rows)(X, question, report)
        else:
            found = search.of_queries(X, queries, question, report)
    return Neighbors._found(**found._asdict(), of_queries=queries is not None, metric=metric)


def to_cluster(X: Table | Neighbors, metric: str) -> Points | Graph:
    """What the core clusters: its own copy of points, a table of distances, or a graph."""
    if isinstance(X, Neighbors):
        among = X._among_distinct
        return among.graph() if among and among.underlie(X.distances) else X._own_graph()
    if metric == _checks.PRECOMPUTED and (among := AmongDistinct.attached_to(X)):
        return among.graph()
    return as_data(X, metric, own=True)


def nearest_columns(
    table: Table | Neighbors, columns: int, k: int, control: Settings, among: Flags | None = None
) -> Lists:
    """The `k` least entries in each row of a table of distances to `columns` known rows.

    `among` limits them to some of those rows, of which there must be at least `k`.
    """
    distances: Points | Graph
    if isinstance(table, Neighbors):
        distances = table._entries()
    else:
        distances = as_graph(table) if is_sparse(table) else as_points(table)
        shape = table.shape if isinstance(distances, tuple) else distances.shape  # type: ignore[union-attr]
        if shape[-1] != columns:
            raise ValueError(
                f"there are no coordinates to compare with, so each new row must hold its "
                f"distances to the {columns} known rows, but the shape is {shape}"
            )
    kept = distances if among is None else _only_columns(distances, among)
    return _core.nearest_columns(kept, columns, k, control)


def _only_columns(distances: Points | Graph, among: Flags) -> Points | Graph:
    if isinstance(distances, tuple):
        return entries_where(distances, ~np.isin(distances[1], np.flatnonzero(~among)))
    return np.where(among, distances, np.finfo(distances.dtype).max)


def entries_where(graph: Graph, is_kept: Flags) -> Graph:
    starts, ends, distances = graph
    return np.r_[0, is_kept.cumsum()][starts], ends[is_kept], distances[is_kept]


def n_objects(data: Points | Graph) -> int:
    """The number of rows of points, of a square or condensed table, or of a graph."""
    if isinstance(data, tuple):
        return len(data[0]) - 1
    return int(data.shape[0]) if data.ndim == 2 else math.isqrt(2 * len(data)) + 1
