"""What a worker does with blocks of rows: search one, and merge what several searches found."""

from typing import Literal, NamedTuple, TypeVar

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import as_points
from graftwood._types import Doubles, Floats, Integers

# Dask gives a worker a task for each of its threads, so a task takes no more.
ONE_THREAD = (1, None)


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
    points, others = as_points(block.points), None if queries is None else as_points(queries)
    indices, lists.distances[:, :k], is_exact, _ = _core.knn(
        points, question.metric, k, others, _checks.exact(question.exact), ONE_THREAD
    )
    lists.indices[:, :k] = block.rows[indices]
    return lists, is_exact


def search_for(askers: Block, block: Block, question: Question) -> Lists:
    """The exact neighbours in `block` of some rows, which may be in it."""
    found, _ = search(block, question._replace(k=question.k + 1), askers.points)
    found.indices[found.indices == askers.rows[:, None]] = -1
    return nearest(found, np.arange(len(askers.rows) + 1), question.k)


def merge(first: Lists, *others: Lists) -> Lists:
    """Each row's nearest over all the lists."""
    both = Lists(*(np.hstack(arrays) for arrays in zip(first, *others, strict=True)))
    return nearest(both, np.arange(len(first.indices) + 1), first.indices.shape[1])


def nearest(lists: Lists, starts: Integers, k: int) -> Lists:
    """The `k` nearest in each run of lists, with ties by row number, and none twice."""
    is_listed = lists.indices >= 0
    offsets = np.r_[0, is_listed.sum(axis=1).cumsum()][starts]
    graph = offsets, lists.indices[is_listed], lists.distances[is_listed]
    return Lists(*_core.nearest_columns(graph, _core.MAX_ROWS, k, ONE_THREAD))


def merge_at(lists: Lists, places: Integers, *found: Lists) -> Lists:
    """Like `merge`, where only the rows at `places` have found more."""
    indices, distances = lists.indices.copy(), lists.distances.copy()
    indices[places], distances[places] = merge(only(lists, places), *found)
    return Lists(indices, distances)
