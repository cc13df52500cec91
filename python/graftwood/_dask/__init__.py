"""Neighbour search over a Dask array. The points stay on the workers; only the lists come back.

Rows are regrouped into cells (`cells`, `regroup`), and each cell is searched alone. Neighbours in
other cells are then found by the `exact` or the `approximate` route.
"""

from typing import TYPE_CHECKING, Literal

from graftwood._control import Control, Progress

if TYPE_CHECKING:
    from graftwood._neighbors import Neighbors

# Dask is imported only once a caller has passed one of its arrays, and so has it.


def is_array(X: object) -> bool:
    return type(X).__module__.startswith("dask.array")


def knn(
    X: object,
    k: int,
    queries: object,
    metric: str,
    exact: bool | Literal["auto"],
    progress: Progress,
) -> "Neighbors":
    """The neighbours of every row, or of every query. Queries are always searched exactly."""
    from graftwood._dask.lists import Question
    from graftwood._dask.search import of_queries, of_rows

    question = Question(k, metric, exact)
    with Control(None, progress) as (_, callback):
        if queries is None:
            return of_rows(X, question, callback or _say_nothing)
        return of_queries(X, queries, question._replace(exact=True), callback or _say_nothing)


def graph(
    X: object, k: int, metric: str, exact: bool | Literal["auto"], progress: Progress
) -> "Neighbors":
    """Lists among the distinct rows, so that no row's copies crowd out its other neighbours."""
    from graftwood._dask.lists import Question
    from graftwood._dask.search import of_distinct_rows

    with Control(None, progress) as (_, callback):
        return of_distinct_rows(X, Question(k, metric, exact), callback or _say_nothing)


def _say_nothing(phase: str, fraction: float) -> None:
    pass
