"""Exact search: after its own cell, a row visits each cell that could hold a nearer neighbour."""

from collections.abc import Sequence

import numpy as np

from graftwood._dask.cells import Cells
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge_at, only, search
from graftwood._types import Integers

# Limits the table of distances from rows to centres that a worker holds at once.
_BOUNDS_AT_ONCE = 1 << 19


def count_visitors(
    askers: Sequence[Job[Block]], lists: Sequence[Job[Lists]], cells: Job[Cells], stride: int = 1
) -> Integers:
    """How many rows of each cell must visit each other cell, counting every `stride`th row."""
    pairs = enumerate(zip(askers, lists, strict=True))
    counts = (call(_count_visitors, *pair, cells, own, stride) for own, pair in pairs)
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


def complete_some(
    blocks: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    places: Sequence[Integers],
    cells: Job[Cells],
    question: Question,
) -> list[Job[Lists]]:
    """Like `visit_cells` among the blocks, for only the rows at some places of each."""
    askers = persist(call(only, *pair) for pair in zip(blocks, places, strict=True))
    theirs = persist(call(only, *pair) for pair in zip(lists, places, strict=True))
    found = visit_cells(askers, blocks, theirs, cells, question)
    return persist(call(merge_at, *each) for each in zip(lists, places, found, strict=True))


def _count_visitors(askers: Block, lists: Lists, cells: Cells, own: int, stride: int) -> Integers:
    points, reach = askers.points[::stride], lists.distances[::stride, -1:]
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
