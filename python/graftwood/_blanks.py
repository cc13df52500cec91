"""Rows of zeros under the cosine metric, such as texts in which no known word occurs.

Such a *blank* row has no direction, and is at distance 1 from every other row. The core takes only
rows with a direction, and the blank ones are added to its answers here.
"""

import numpy as np

from graftwood import _core
from graftwood._arrays import is_sparse
from graftwood._control import Settings
from graftwood._repeats import AmongDistinct
from graftwood._types import AnyArray, Doubles, Flags, Integers, Lists, Points

DISTANCE = 1.0


def find(points: Points, metric: str, control: Settings) -> Flags | None:
    """Which rows are blank, or None if none is."""
    if metric != "cosine" or not points.shape[1]:
        return None
    if is_sparse(points):
        is_blank: Flags = np.diff(points.indptr) == 0
    elif points[:, 0].all():
        # That rules out most dense data without reading it.
        return None
    else:
        is_blank = ~points.any(axis=1)
    if not is_blank.any():
        return None
    # Later errors would count the rows without the blank ones.
    _core.check(points, metric, control)
    return is_blank


def find_in_each(tables: list[Points], metric: str, control: Settings) -> list[Flags] | None:
    """Which rows of each table are blank, or None if none is."""
    found = [find(table, metric, control) for table in tables]
    if all(is_blank is None for is_blank in found):
        return None
    return [
        np.zeros(table.shape[0], np.bool_) if is_blank is None else is_blank
        for table, is_blank in zip(tables, found, strict=True)
    ]


def without(points: Points, is_blank: Flags) -> Points:
    return points[~is_blank] if is_blank.any() else points


def distance_matrix(
    tables: list[Points], flags: list[Flags], square: bool, control: Settings
) -> Doubles:
    """The distances within one table, or between two."""
    # Another row stands in for each blank one. If there is none, every distance is overwritten.
    metric = "jaccard" if any(is_blank.all() for is_blank in flags) else "cosine"
    x, *y = (
        table[np.where(is_blank, is_blank.argmin(), np.arange(len(is_blank)))]
        if is_blank.any()
        else table
        for table, is_blank in zip(tables, flags, strict=True)
    )
    distances = _core.distance_matrix(x, y[0] if y else None, metric, square, control)
    if distances.ndim == 1:
        n, blank = len(flags[0]), np.flatnonzero(flags[0])[:, None]
        low, high = np.minimum(blank, np.arange(n)), np.maximum(blank, np.arange(n))
        distances[(low * (2 * n - low - 3) // 2 + high - 1)[low != high]] = DISTANCE
        return distances
    distances[flags[0]] = distances[:, flags[-1]] = DISTANCE
    if not y:
        np.fill_diagonal(distances, 0)
    return distances


def knn(
    tables: list[Points], flags: list[Flags], k: int, exact: bool | None, control: Settings
) -> tuple[Integers, Doubles, bool, tuple[AnyArray, AnyArray, Doubles] | None]:
    """What `_core.knn` returns for one table or two. Its last item still lacks the blank rows."""
    is_blank, asks_blank = flags[0], flags[-1]
    is_own = len(tables) == 1
    if k > (most := len(is_blank) - is_own):
        raise ValueError(f"k is {k}, but there are only {most} other rows to search")
    points, *queries = map(without, tables, flags)
    if queries and (given := queries[0].shape[1]) != points.shape[1]:
        raise ValueError(f"the queries have {given} columns, but the data has {points.shape[1]}")
    directed, blank = np.flatnonzero(~is_blank), np.flatnonzero(is_blank)
    empty = np.empty((np.count_nonzero(~asks_blank), 0), np.int64)
    indices, distances, was_exact, among = empty, empty.astype(np.float64), True, None
    if (k_directed := min(k, len(directed) - is_own)) > 0:
        indices, distances, was_exact, among = _core.knn(
            points, "cosine", k_directed, queries[0] if queries else None, exact, control
        )
    # For a blank row all others tie. The blank ones come first, and then the rest by rank.
    tied = blank
    if len(blank) <= k and len(directed) and asks_blank.any():
        by_rank = np.argsort(_core.ranks(points, "cosine", control), kind="stable")
        tied = np.r_[blank, directed[by_rank[:k]]]
    directed.take(indices, out=indices, mode="clip")
    lists = completed((indices, distances), asks_blank, blank, tied, k, is_own=is_own)
    return *lists, was_exact, among


def completed(
    lists: tuple[AnyArray, Doubles],
    asks_blank: Flags,
    blank: Integers,
    tied: Integers,
    k: int,
    *,
    is_own: bool,
) -> Lists:
    """Merge the `blank` rows into the `lists` of the others, and give blank askers the `tied`."""
    indices, distances = np.empty((len(asks_blank), k), np.int64), np.empty((len(asks_blank), k))
    width = lists[0].shape[1]
    indices[~asks_blank, :width], distances[~asks_blank, :width] = lists
    distances[:, width:], distances[asks_blank] = np.inf, DISTANCE
    # Few lists reach as far as a blank row.
    far = np.flatnonzero(~asks_blank & (distances[:, -1] > DISTANCE))
    shape = len(far), len(blank[:k])
    listed = np.hstack([indices[far], np.broadcast_to(blank[:k], shape)])
    lengths = np.hstack([distances[far], np.full(shape, DISTANCE)])
    order = np.argsort(lengths, axis=1, kind="stable")[:, :k]
    indices[far] = np.take_along_axis(listed, order, axis=1)
    distances[far] = np.take_along_axis(lengths, order, axis=1)
    places, own_places = np.arange(k), np.arange(np.count_nonzero(asks_blank))[:, None]
    indices[asks_blank] = tied[places + (is_own & (places >= own_places))]
    return indices, distances


def among_distinct(among: AmongDistinct, is_blank: Flags, k: int) -> AmongDistinct:
    """Each blank row becomes one more distinct object."""
    numbers = np.arange(len(among.indices) + np.count_nonzero(is_blank))
    is_added = numbers >= len(among.indices)
    objects = np.empty(len(is_blank), np.int64)
    objects[~is_blank], objects[is_blank] = among.objects, numbers[is_added]
    tied, k = np.r_[numbers[is_added], numbers[~is_added]], min(k, len(numbers) - 1)
    lists = among.indices, among.distances
    return AmongDistinct(
        objects, *completed(lists, is_added, numbers[is_added], tied, k, is_own=True)
    )
