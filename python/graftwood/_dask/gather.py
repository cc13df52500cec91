"""Bring the lists of the distinct rows to this process, and give lists to their copies."""

from collections.abc import Callable, Sequence

import numpy as np

from graftwood._dask.jobs import Job, compute
from graftwood._dask.lists import Lists, no_neighbors
from graftwood._dask.regroup import Rows
from graftwood._types import Integers

# Working in pieces keeps the memory here near that of the result.
_CELLS_AT_ONCE = 8
_ROWS_AT_ONCE = 1 << 16


def gather(
    rows: Rows, lists: Sequence[Job[Lists]], k: int, report: Callable[[float], object]
) -> Lists:
    """Lists for all rows, of which only the first of each set of copies has entries."""
    whole = no_neighbors(rows.n_rows, k)
    for start in range(0, len(lists), _CELLS_AT_ONCE):
        report(start / len(lists))
        cells = slice(start, start + _CELLS_AT_ONCE)
        numbers = compute(block.item(0) for block in rows.blocks[cells])
        for places, found in zip(numbers, compute(lists[cells]), strict=True):
            whole.indices[places], whole.distances[places] = found
    return whole


def first_copies(rows: Rows) -> Integers:
    """For each row, the first that is identical to it."""
    firsts = np.arange(rows.n_rows)
    for pairs in compute(rows.copies):
        firsts[pairs[:, 0]] = pairs[:, 1]
    # The first in a chunk may in turn be a copy of a row in an earlier one.
    return firsts[firsts]


def link_copies(lists: Lists, firsts: Integers) -> None:
    """Let each copy list only its original, which is how a graph says that they are one object."""
    copies = np.flatnonzero(firsts != np.arange(len(firsts)))
    lists.indices[copies, 0], lists.distances[copies, 0] = firsts[copies], 0


def spell_out_copies(lists: Lists, firsts: Integers, query_firsts: Integers | None) -> None:
    """Give each row its original's list, with every neighbour followed by its copies."""
    askers = firsts if query_firsts is None else query_firsts
    counts = np.bincount(firsts, minlength=len(firsts))
    if counts.all() and np.array_equal(askers, np.arange(len(askers))):
        return
    members, starts = np.argsort(firsts, kind="stable"), counts.cumsum() - counts

    def spelled_out(groups: Lists, k: int) -> Lists:
        sizes = np.where(groups.indices < 0, 0, counts[groups.indices])
        ends = np.minimum(sizes.cumsum(axis=1), k)
        taken = np.diff(ends, axis=1, prepend=0)
        first, distance = starts[groups.indices] - (ends - taken), groups.distances
        first, distance = (np.repeat(a, taken.ravel()).reshape(-1, k) for a in (first, distance))
        return Lists(members[first + np.arange(k)], distance)

    k = lists.indices.shape[1]
    # From the end, so that no original's list is replaced before its copies have read it.
    for start in reversed(range(0, len(askers), _ROWS_AT_ONCE)):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(askers)))
        indices, distances = lists.indices[askers[rows]], lists.distances[askers[rows]]
        if query_firsts is not None:
            lists.indices[rows], lists.distances[rows] = spelled_out(Lists(indices, distances), k)
            continue
        # A row's own copies come first. Take one more, to drop the row itself or else the last.
        own = Lists(np.c_[askers[rows], indices], np.c_[np.zeros(len(rows)), distances])
        indices, distances = spelled_out(own, k + 1)
        kept = indices != rows[:, None]
        kept[kept.all(axis=1), -1] = False
        lists.indices[rows] = indices[kept].reshape(-1, k)
        lists.distances[rows] = distances[kept].reshape(-1, k)
