"""What a worker does with blocks of rows: search one, and merge what several searches found."""

from typing import Literal, NamedTuple, TypeVar

import numpy as np

from graftwood._neighbors import knn
from graftwood._types import Doubles, Floats, Integers

# Dask gives a worker a task for each of its threads, so a task takes no more.
THREADS = 1


# These are tuples so that Dask can tell their size, and spill them to disk.
class Block(NamedTuple):
    """Some points, and their row numbers in the whole array."""

    rows: Integers
    points: Floats


class Lists(NamedTuple):
    """Neighbours by row number, nearest first. A short list is padded with -1 at infinity."""

    indices: Integers
    distances: Doubles


class Question(NamedTuple):
    """What is being searched for."""

    k: int
    metric: str
    exact: bool | Literal["auto"]


_Rows = TypeVar("_Rows", Block, Lists)


def only(rows: _Rows, places: Integers) -> _Rows:
    return type(rows)(rows[0][places], rows[1][places])


def no_neighbors(n_rows: int, k: int) -> Lists:
    return Lists(np.full((n_rows, k), -1, np.int64), np.full((n_rows, k), np.inf))


def search(block: Block, question: Question, queries: Floats | None = None) -> tuple[Lists, bool]:
    """The neighbours in `block` of its own rows or of `queries`, and whether they are exact."""
    lists = no_neighbors(len(block.rows if queries is None else queries), question.k)
    k = min(question.k, len(block.rows) - (queries is None))
    if k < 1 or not len(lists.indices):
        return lists, True
    found = knn(
        block.points, k, queries, metric=question.metric, exact=question.exact, n_jobs=THREADS
    )
    lists.indices[:, :k] = block.rows[found.indices]
    lists.distances[:, :k] = found.distances
    return lists, found.exact


def merge(first: Lists, *others: Lists) -> Lists:
    """Each row's nearest over all the lists, with ties by row number, and none twice."""
    indices, distances = (np.hstack(arrays) for arrays in zip(first, *others, strict=True))
    indices, distances = _reordered(indices, distances, np.argsort(indices, axis=1))
    repeated = np.diff(indices, axis=1, prepend=-1) == 0
    indices[repeated], distances[repeated] = -1, np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : first.indices.shape[1]]
    return _reordered(indices, distances, nearest)


def merge_at(lists: Lists, places: Integers, *found: Lists) -> Lists:
    """Like `merge`, where only the rows at `places` have found more."""
    indices, distances = lists.indices.copy(), lists.distances.copy()
    indices[places], distances[places] = merge(only(lists, places), *found)
    return Lists(indices, distances)


def _reordered(indices: Integers, distances: Doubles, order: Integers) -> Lists:
    return Lists(np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1))
