"""Bring the lists of the distinct rows to this process, and say which rows are copies."""

from collections.abc import Callable, Sequence

import numpy as np

from graftwood._dask.jobs import Job, compute
from graftwood._dask.lists import Lists, no_neighbors
from graftwood._dask.regroup import Rows
from graftwood._types import Flags, Integers

# Working in pieces keeps the memory here near that of the result.
_CELLS_AT_ONCE = 8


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


def first_copies(rows: Rows) -> tuple[Integers, Flags]:
    """For each row, the first that is identical to it, and whether it is all zeros under cosine."""
    firsts = np.arange(rows.n_rows)
    for pairs in compute(rows.copies):
        firsts[pairs[:, 0]] = pairs[:, 1]
    is_blank = firsts < 0
    firsts[is_blank] = np.flatnonzero(is_blank)
    # The first in a chunk may in turn be a copy of a row in an earlier one.
    return firsts[firsts], is_blank
