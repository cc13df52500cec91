"""Approximate search: rounds of searches within overlapping cells, until a sample is satisfied.

In a round, each row goes to the cells of its few nearest centres, so two rows meet if they share
any of them. The cells keep their size as the data grows, so a round's cost is linear. Each round
draws new centres, which lets other pairs meet.
"""

from collections.abc import Sequence

import numpy as np

from graftwood._dask.cells import Cells, divide, sample
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge, search
from graftwood._dask.shuffle import Parcel, deliver
from graftwood._types import Doubles

# For the same work, three cells a row found more neighbours than more rounds with fewer.
OVERLAP = 3

_RECALL = 0.95
_SAMPLE_ROWS = 1000
_LISTS_PER_MERGE = 32


class RecallCheck:
    """The true neighbours of a sample of the rows, to hold lists against."""

    def __init__(self, blocks: Sequence[Job[Block]], question: Question) -> None:
        (self._drawn,) = persist([sample(blocks, _SAMPLE_ROWS, seed=0)])
        # One more than k, since each row will find itself.
        exactly = Question(question.k + 1, question.metric, exact=True)
        found = [call(_search_for, self._drawn, block, exactly) for block in blocks]
        while len(found) > 1:
            starts = range(0, len(found), _LISTS_PER_MERGE)
            found = [call(merge, *found[at : at + _LISTS_PER_MERGE]) for at in starts]
        self._blocks = blocks
        (self._truth,) = persist(found)

    def passes(self, lists: Sequence[Job[Lists]]) -> bool:
        """Whether the recall is high enough, by more than the sample's luck could explain."""
        pairs = zip(self._blocks, lists, strict=True)
        shares = np.concatenate(
            compute(call(_recalls, self._drawn, self._truth, *pair) for pair in pairs)
        )
        return bool(shares.mean() - 3 * shares.std() / np.sqrt(len(shares)) >= _RECALL)


def play_round(
    blocks: Sequence[Job[Block]], lists: Sequence[Job[Lists]], question: Question, seed: int
) -> list[Job[Lists]]:
    """Improve the lists of the blocks' rows."""
    n_centres = OVERLAP * len(blocks)
    cells, n_cells = divide(blocks, n_centres, question.metric, overlap=OVERLAP, seed=seed)
    sent = [call(_address, block, home, cells) for home, block in enumerate(blocks)]
    answers = [call(_answer, parcel, question) for parcel in deliver(sent, range(n_cells))]
    returned = deliver(answers, range(len(blocks)))
    return persist(call(_take_in, *pair) for pair in zip(lists, returned, strict=True))


def _search_for(drawn: Block, block: Block, question: Question) -> Lists:
    return search(block, question, drawn.points)[0]


def _recalls(drawn: Block, truth: Lists, block: Block, lists: Lists) -> Doubles:
    """For the block's rows in the sample, the share of their true neighbours that they list."""
    _, in_sample, in_block = np.intersect1d(drawn.rows, block.rows, return_indices=True)
    shares: Doubles = (lists.distances[in_block] <= truth.distances[in_sample, -1:]).mean(axis=1)
    return shares


def _address(block: Block, home: int, cells: Cells) -> Parcel:
    addresses = cells.containing(block.points, OVERLAP)
    rows = np.repeat(np.arange(len(addresses)), addresses.shape[1])
    return addresses.ravel(), np.full(len(rows), home), block.rows[rows], block.points[rows]


def _answer(parcel: Parcel, question: Question) -> Parcel:
    _, homes, rows, points = parcel
    return homes, rows, *search(Block(rows, points), question)[0]


def _take_in(lists: Lists, parcel: Parcel) -> Lists:
    """Merge the answers, of which each row has equally many."""
    _, rows, indices, distances = parcel
    if not len(rows):
        return lists
    order = np.argsort(rows).reshape(len(lists.indices), -1)
    return merge(lists, *(Lists(indices[answer], distances[answer]) for answer in order.T))
