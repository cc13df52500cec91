"""Approximate search: rounds of searches within overlapping cells, until a sample is satisfied.

In a round, each row goes to the cells of its few nearest centres, so two rows meet if they share
any of them. The cells keep their size as the data grows, so a round's cost is linear. Each round
draws new centres, which lets other pairs meet.

A good mean recall says nothing of a small group of rows. So lists are sorted by two kinds of doubt
and audited, and those that fail are completed by exact search. As in capture and recapture, a list
is in doubt as far as the rounds disagree on it. It is also in doubt if its row is a stranger, whose
neighbours are far nearer to others than to it: cells say little of where such a row should look.
"""

from collections.abc import Sequence

import numpy as np

from graftwood._control import Callback
from graftwood._dask.audit import MAX_DOUBT, SAMPLE_ROWS, Audit, is_untrusted
from graftwood._dask.cells import Cells, divide, sample
from graftwood._dask.exact import complete_some
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge, search
from graftwood._dask.shuffle import Parcel, deliver
from graftwood._types import AnyArray

# For the same work, three cells a row found more neighbours than more rounds with fewer.
OVERLAP = 3

# A stranger's doubt rises by this much each time that its reach doubles.
_DOUBT_PER_OCTAVE = 4


def search_in_rounds(
    blocks: Sequence[Job[Block]],
    lists: list[Job[Lists]],
    cells: Job[Cells],
    question: Question,
    visits: float,
    report: Callback,
) -> list[Job[Lists]] | None:
    """Lists of high recall, or None if they cost more than exact search's `visits` for each row."""
    audit = Audit(blocks, sample(blocks, SAMPLE_ROWS, seed=0), question)
    n_rounds = max(2, int(visits / OVERLAP))
    for number in range(1, n_rounds + 1):
        report(f"neighbours, round {number}", 0)
        lists, doubts = play_round(blocks, lists, question, seed=number)
        if not audit.passes(lists):
            continue
        strangeness = [call(_strangeness, *pair) for pair in zip(blocks, lists, strict=True)]
        audited = [is_untrusted(blocks, lists, compute(d), question) for d in (doubts, strangeness)]
        untrusted = [np.flatnonzero(a | b) for a, b in zip(*audited, strict=True)]
        share = sum(map(len, untrusted)) / sum(map(len, audited[0]))
        if share * visits <= OVERLAP or number == n_rounds:
            report("neighbours of doubtful rows", 0)
            return complete_some(blocks, lists, untrusted, cells, question)
    return None


def play_round(
    blocks: Sequence[Job[Block]], lists: Sequence[Job[Lists]], question: Question, seed: int
) -> tuple[list[Job[Lists]], list[Job[AnyArray]]]:
    """Improve the lists of the blocks' rows, and say how much doubt each is in."""
    n_centres = OVERLAP * len(blocks)
    cells, n_cells = divide(blocks, n_centres, question.metric, overlap=OVERLAP, seed=seed)
    sent = [call(_address, block, home, cells) for home, block in enumerate(blocks)]
    answers = [call(_answer, parcel, question) for parcel in deliver(sent, range(n_cells))]
    returned = deliver(answers, range(len(blocks)))
    taken = [call(_take_in, *pair) for pair in zip(lists, returned, strict=True)]
    kept = persist(result.item(part) for result in taken for part in (0, 1))
    return kept[0::2], kept[1::2]


def _address(block: Block, home: int, cells: Cells) -> Parcel:
    addresses = cells.containing(block.points, OVERLAP)
    rows = np.repeat(np.arange(len(addresses)), addresses.shape[1])
    return addresses.ravel(), np.full(len(rows), home), block.rows[rows], block.points[rows]


def _answer(parcel: Parcel, question: Question) -> Parcel:
    _, homes, rows, points = parcel
    return homes, rows, *search(Block(rows, points), question)[0]


def _take_in(lists: Lists, parcel: Parcel) -> tuple[Lists, AnyArray]:
    """Merge the answers, of which each row has equally many."""
    _, rows, indices, distances = parcel
    if not len(rows):
        return lists, np.empty(0, np.uint8)
    order = np.argsort(rows).reshape(len(lists.indices), -1)
    found = merge(*(Lists(indices[answer], distances[answer]) for answer in order.T))
    merged = merge(lists, found)
    return merged, _doubts(lists, found, merged)


def _doubts(before: Lists, found: Lists, merged: Lists) -> AnyArray:
    """The share of each merged list that only one of its two sources had, out of `MAX_DOUBT`."""
    listed = np.sort(np.hstack([before.indices, found.indices, merged.indices]), axis=1)
    in_all = ((listed[:, 2:] == listed[:, :-2]) & (listed[:, 2:] >= 0)).sum(axis=1)
    k = merged.indices.shape[1]
    doubts: AnyArray = np.ceil(MAX_DOUBT * (k - in_all) / k).astype(np.uint8)
    return doubts


def _strangeness(block: Block, lists: Lists) -> AnyArray:
    """Each row's reach over the mean of its neighbours' in the same block, out of `MAX_DOUBT`."""
    log_reach = np.log2(np.clip(lists.distances[:, -1], 1e-300, 1e300))
    places = np.searchsorted(block.rows[:-1], lists.indices)
    is_here = block.rows[places] == lists.indices
    counts = is_here.sum(axis=1)
    octaves = log_reach - (log_reach[places] * is_here).sum(axis=1) / np.maximum(counts, 1)
    doubts = np.where(counts > 0, _DOUBT_PER_OCTAVE * octaves, MAX_DOUBT)
    return np.clip(doubts, 0, MAX_DOUBT).astype(np.uint8)
