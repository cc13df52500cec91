"""Approximate search: rounds of searches within cells and their halos, until a sample is satisfied.

Two rows meet if they share a cell or its halo. The cells keep their size as the data grows, so a
round's cost is linear. In the first round only the halos travel. Each later one draws new centres,
which lets other pairs meet.
"""

import math
from collections.abc import Sequence

import numpy as np

from graftwood import _core
from graftwood._control import Callback
from graftwood._dask import audit
from graftwood._dask.cells import MAX_OVERLAP, Cells, divide, sample, sizes_of
from graftwood._dask.exact import count_visitors, search_and_visit, search_some
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, nearest, no_neighbors, only, search
from graftwood._dask.shuffle import Parcel, deliver, join
from graftwood._types import Doubles, Integers

_SAMPLE_ROWS = 400

# While exact search has a row visit no more cells than these, it is about as fast as a round, or
# for "auto" not many times slower.
_CHEAP_VISITS = {False: MAX_OVERLAP, "auto": 3 * MAX_OVERLAP}
# Within a cell that is large enough for approximate search, a round is far cheaper than a visit.
_CHEAP_VISITS_TO_LARGE_CELLS = 0.25


def search_in_rounds(
    blocks: Sequence[Job[Block]], cells: Job[Cells], question: Question, report: Callback
) -> tuple[list[Job[Lists]], bool]:
    """Lists of high recall, and whether they are exact, as they are where that is cheaper."""
    askers = persist(sample(blocks, _SAMPLE_ROWS, seed=0))
    truth = search_some(askers, blocks, question)
    sizes = sizes_of(blocks)
    visits = count_visitors(askers, truth, cells).sum() / np.clip(sum(sizes), 1, _SAMPLE_ROWS)
    is_small = call(search, blocks[sizes.index(max(sizes))], question).item(1)
    if visits <= _CHEAP_VISITS_TO_LARGE_CELLS or (
        visits <= _CHEAP_VISITS[question.exact] and compute([is_small])[0]
    ):
        return search_and_visit(blocks, cells, question)

    lists = [call(no_neighbors, size, question.k) for size in sizes]
    margins = [call(np.zeros, size) for size in sizes]
    n_rounds = max(2, math.ceil(visits / MAX_OVERLAP))
    for number in range(1, n_rounds + 1):
        report(f"neighbours, round {number}", 0)
        lists, margins = play_round(blocks, lists, margins, cells, question, number)
        if not _core.has_enough_recall(audit.recalls(blocks, lists, askers, truth).tolist()):
            continue
        report("neighbours of doubtful rows", 0)
        lists, places = audit.untrusted(blocks, lists, margins, question)
        if not (share := sum(map(len, places)) / sum(sizes)):
            return lists, False
        if share * visits <= MAX_OVERLAP or number == n_rounds:
            return audit.complete(blocks, lists, places, cells, question), False
    return search_and_visit(blocks, cells, question._replace(exact=True))


def play_round(
    blocks: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    margins: Sequence[Job[Doubles]],
    cells: Job[Cells],
    question: Question,
    number: int,
) -> tuple[list[Job[Lists]], list[Job[Doubles]]]:
    """Improve the lists, and the lengths within which each row has met all the others."""
    n_cells, stays = len(blocks), number == 1
    if not stays:
        cells, n_cells = divide(blocks, len(blocks), question.metric, halos=True, seed=number)
    placed = [call(_place, block, cells, stays) for block in blocks]
    sent = [call(_pack, *pair, home) for home, pair in enumerate(zip(blocks, placed, strict=True))]
    answers = [
        call(_answer, question, cell, blocks[cell] if stays else None, *parcels)
        for cell, parcels in enumerate(deliver(sent, range(n_cells)))
    ]
    returned = zip(lists, deliver(answers, range(len(blocks))), blocks, strict=True)
    lists = [call(_take_in, block.item(0), own, *parcels) for own, parcels, block in returned]
    wider = [call(np.maximum, old, new.item(1)) for old, new in zip(margins, placed, strict=True)]
    kept = persist([*lists, *wider])
    return kept[: len(blocks)], kept[len(blocks) :]


def _place(block: Block, cells: Cells, stays: bool) -> Parcel:
    addresses, margins = cells.with_halos(block.points)
    return addresses[:, int(stays) :], margins


def _pack(block: Block, placed: Parcel, home: int) -> Parcel:
    return placed[0], np.full((len(block.rows), 1), home), *block


def _answer(question: Question, cell: int, own: Block | None, *parcels: Parcel) -> Parcel:
    staying = [] if own is None else [(np.full((len(own.rows), 1), cell), *own)]
    homes, rows, points = join(*staying, *(parcel[1:] for parcel in parcels))
    return homes, rows, *search(Block(rows, points), question)[0]


def _take_in(own_rows: Integers, lists: Lists, *parcels: Parcel) -> Lists:
    rows, *arrays = join((own_rows, *lists), *(parcel[1:] for parcel in parcels))
    order = np.argsort(rows)
    starts = np.r_[np.searchsorted(rows[order], own_rows), len(rows)]
    return nearest(only(Lists(*arrays), order), starts, lists.indices.shape[1])
