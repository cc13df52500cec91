"""Hold approximate lists against the true neighbours of samples of the rows."""

from collections.abc import Sequence

import numpy as np

from graftwood._dask.cells import draw, take
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge, search
from graftwood._types import AnyArray, Doubles, Flags

SAMPLE_ROWS = 1000

# Doubt runs from 0 to this. Rows of equal doubt form a stratum.
MAX_DOUBT = 8

_RECALL = 0.95
_STRATUM_RECALL = 0.92
_LISTS_PER_MERGE = 32


class Audit:
    """The true neighbours of some rows."""

    def __init__(self, blocks: Sequence[Job[Block]], drawn: Job[Block], question: Question) -> None:
        (self._drawn,) = persist([drawn])
        # One more than k, since each row will find itself.
        exactly = Question(question.k + 1, question.metric, exact=True)
        found = [call(_search_for, self._drawn, block, exactly) for block in blocks]
        while len(found) > 1:
            starts = range(0, len(found), _LISTS_PER_MERGE)
            found = [call(merge, *found[at : at + _LISTS_PER_MERGE]) for at in starts]
        self._blocks = blocks
        (self._truth,) = persist(found)

    def recalls(self, lists: Sequence[Job[Lists]]) -> Doubles:
        """The share of its true neighbours that each of the rows lists, in the blocks' order."""
        pairs = zip(self._blocks, lists, strict=True)
        return np.concatenate(
            compute(call(_recalls, self._drawn, self._truth, *pair) for pair in pairs)
        )

    def passes(self, lists: Sequence[Job[Lists]]) -> bool:
        """Whether the mean recall is high enough, by more than the sample's luck could explain."""
        shares = self.recalls(lists)
        return bool(shares.mean() - 3 * shares.std() / np.sqrt(len(shares)) >= _RECALL)


def is_untrusted(
    blocks: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    doubts: Sequence[AnyArray],
    question: Question,
) -> list[Flags]:
    """For the rows of each block, whether their strata are not shown to have good recall.

    A random sample would miss a small group of rows. But their lists are doubtful, and so they
    fill strata of their own, or share them with lists that are as bad.
    """
    rng = np.random.default_rng(0)
    counts = np.array([np.bincount(doubt, minlength=MAX_DOUBT + 1) for doubt in doubts])
    # To search the most doubtful few costs no more than to audit them.
    is_trusted = counts.sum(axis=0)[::-1].cumsum()[::-1] > SAMPLE_ROWS
    drawn = [np.empty(0, np.int64) for _ in blocks]
    for stratum in np.flatnonzero(is_trusted):
        sizes = counts[:, stratum].tolist()
        for block, nths in enumerate(draw(sizes, SAMPLE_ROWS // MAX_DOUBT, rng)):
            drawn[block] = np.union1d(drawn[block], np.flatnonzero(doubts[block] == stratum)[nths])

    recalls = Audit(blocks, take(blocks, drawn), question).recalls(lists)
    strata = np.concatenate([doubt[places] for doubt, places in zip(doubts, drawn, strict=True)])
    is_trusted &= np.bincount(strata, recalls - _STRATUM_RECALL, MAX_DOUBT + 1) >= 0
    return [~is_trusted[doubt] for doubt in doubts]


def _search_for(drawn: Block, block: Block, question: Question) -> Lists:
    return search(block, question, drawn.points)[0]


def _recalls(drawn: Block, truth: Lists, block: Block, lists: Lists) -> Doubles:
    _, in_sample, in_block = np.intersect1d(drawn.rows, block.rows, return_indices=True)
    shares: Doubles = (lists.distances[in_block] <= truth.distances[in_sample, -1:]).mean(axis=1)
    return shares
