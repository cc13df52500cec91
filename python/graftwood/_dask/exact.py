"""Exact search: after its own cell, a row visits each cell that could hold a nearer neighbour."""

from collections.abc import Sequence

import numpy as np

from graftwood._dask.cells import Cells, in_row_order
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge, merge_at, only, search, search_for
from graftwood._types import Integers

# Limits the table of distances from rows to centres that a worker holds at once.
_BOUNDS_AT_ONCE = 1 << 19
_LISTS_PER_MERGE = 32


def search_and_visit(
    blocks: Sequence[Job[Block]], cells: Job[Cells], question: Question
) -> tuple[list[Job[Lists]], bool]:
    """The lists of all rows, and whether the search within each cell was exact too."""
    searches = [call(search, block, question) for block in blocks]
    kept = persist(searched.item(part) for searched in searches for part in (0, 1))
    return visit_cells(blocks, blocks, kept[0::2], cells, question), all(compute(kept[1::2]))


def count_visitors(
    askers: Sequence[Job[Block]], lists: Sequence[Job[Lists]], cells: Job[Cells]
) -> Integers:
    """How many rows of each cell must visit each other cell."""
    pairs = enumerate(zip(askers, lists, strict=True))
    counts = (call(_count_visitors, *pair, cells, own) for own, pair in pairs)
    return np.array(compute(counts))


def visit_cells(
    askers: Sequence[Job[Block]],
    targets: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    cells: Job[Cells],
    question: Question,
) -> list[Job[Lists]]:
    """Complete the lists that each cell's askers found exactly among its own targets."""
    visitors = count_visitors(askers, lists, cells)
    complete = []
    for own, found in enumerate(lists):
        # One cell after another, and the likeliest first: each visit spares some of the next.
        for other in np.argsort(-visitors[own])[: np.count_nonzero(visitors[own])].tolist():
            found = call(_visit, askers[own], found, cells, own, other, targets[other], question)
        complete.append(found)
    return persist(complete)


def search_some(
    askers: Sequence[Job[Block]],
    blocks: Sequence[Job[Block]],
    question: Question,
    cells: Job[Cells] | None = None,
) -> list[Job[Lists]]:
    """The lists of some rows of each block. With no `cells`, they visit every block together."""
    if cells is not None:
        pairs = zip(askers, blocks, strict=True)
        own = persist(call(search_for, *pair, question) for pair in pairs)
        return visit_cells(askers, blocks, own, cells, question)
    together = call(in_row_order, *askers)
    found = [call(search_for, together, block, question) for block in blocks]
    while len(found) > 1:
        starts = range(0, len(found), _LISTS_PER_MERGE)
        found = [call(merge, *found[at : at + _LISTS_PER_MERGE]) for at in starts]
    rows = together.item(0)
    return persist(call(_lists_of, some, rows, *found) for some in askers)


def _lists_of(askers: Block, rows: Integers, lists: Lists) -> Lists:
    return only(lists, np.searchsorted(rows, askers.rows))


def _count_visitors(askers: Block, lists: Lists, cells: Cells, own: int) -> Integers:
    points, reach = askers.points, lists.distances[:, -1:]
    others = np.arange(len(cells.centre_of))
    counts = np.zeros_like(others)
    step = max(1, _BOUNDS_AT_ONCE // len(others))
    for start in range(0, len(points), step):
        least = cells.least_distances(points[start : start + step], own, others)
        counts += (least <= reach[start : start + step]).sum(axis=0)
    counts[own] = 0
    return counts


def _visit(
    askers: Block,
    lists: Lists,
    cells: Cells,
    own: int,
    other: int,
    targets: Block,
    question: Question,
) -> Lists:
    least = cells.least_distances(askers.points, own, np.array([other]))[:, 0]
    places = np.flatnonzero(least <= lists.distances[:, -1])
    found, _ = search(targets, question._replace(exact=True), askers.points[places])
    return merge_at(lists, places, found)
