"""Find the approximate lists that cannot be trusted, and complete them by exact search.

A good mean recall says nothing of a small group of rows, which a random sample would miss. But
their lists are doubtful. So the lists are sorted into strata by doubt, each four times as large as
the one before, and a group fills a good part of one. A sample of each stratum is searched exactly.

A list is in doubt as far as it reaches beyond the cells that were searched for it. It is also in
doubt if its row is a stranger, whose neighbours are far nearer to others than to it.
"""

from collections.abc import Sequence

import numpy as np

from graftwood import _core
from graftwood._dask.cells import Cells, as_lengths, draw
from graftwood._dask.exact import search_some
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, merge_at, only
from graftwood._types import AnyArray, Doubles, Integers

# The first stratum has this many rows for each kind of doubt, and all of them are searched.
_MOST_DOUBTFUL = 150
_STRATUM_SAMPLE = 50
_COMPARED_NEIGHBORS = 10
# Up to this many rows, a task for each pair of cells costs more than its bounds can save.
_FEW_ROWS = 4000


def recalls(
    blocks: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    askers: Sequence[Job[Block]],
    truth: Sequence[Job[Lists]],
) -> Doubles:
    """The share of its true neighbours that each of the `askers` lists, in the blocks' order."""
    each = zip(blocks, lists, askers, truth, strict=True)
    return np.concatenate(compute(call(_recalls, *some) for some in each))


def untrusted(
    blocks: Sequence[Job[Block]],
    lists: Sequence[Job[Lists]],
    margins: Sequence[Job[Doubles]],
    question: Question,
) -> tuple[list[Job[Lists]], list[Integers]]:
    """The lists with those of the samples completed, and the others of each stratum that failed."""
    each = zip(blocks, lists, margins, strict=True)
    strata = _strata(compute(call(_doubts, *some, question.metric) for some in each))
    rng, drawn = np.random.default_rng(0), [np.empty(0, np.int64) for _ in blocks]
    for stratum in range(1 + max(some.max(initial=0) for some in strata)):
        members = [np.flatnonzero(some == stratum) for some in strata]
        size = _STRATUM_SAMPLE if stratum else 2 * _MOST_DOUBTFUL
        for block, nths in enumerate(draw([*map(len, members)], size, rng)):
            drawn[block] = np.union1d(drawn[block], members[block][nths])

    askers = _at(blocks, drawn)
    truth = search_some(askers, blocks, question)
    sampled = np.concatenate([some[places] for some, places in zip(strata, drawn, strict=True)])
    fails = np.bincount(sampled, recalls(blocks, lists, askers, truth) - _core.STRATUM_RECALL) < 0
    failed = [np.flatnonzero(fails[some]) for some in strata]
    return _merged(lists, drawn, truth), [*map(np.setdiff1d, failed, drawn)]


def complete(
    blocks: Sequence[Job[Block]],
    lists: list[Job[Lists]],
    places: Sequence[Integers],
    cells: Job[Cells],
    question: Question,
) -> list[Job[Lists]]:
    """The lists, with exact ones at some places of each block."""
    are_few = sum(map(len, places)) <= _FEW_ROWS
    found = search_some(_at(blocks, places), blocks, question, None if are_few else cells)
    return _merged(lists, places, found)


def _at(blocks: Sequence[Job[Block]], places: Sequence[Integers]) -> list[Job[Block]]:
    return persist(call(only, *pair) for pair in zip(blocks, places, strict=True))


def _merged(
    lists: Sequence[Job[Lists]], places: Sequence[Integers], found: Sequence[Job[Lists]]
) -> list[Job[Lists]]:
    return persist(call(merge_at, *some) for some in zip(lists, places, found, strict=True))


def _recalls(block: Block, lists: Lists, askers: Block, truth: Lists) -> Doubles:
    listed = lists.distances[np.searchsorted(block.rows, askers.rows)]
    shares: Doubles = (listed <= truth.distances[:, -1:]).mean(axis=1)
    return shares


def _doubts(block: Block, lists: Lists, margins: Doubles, metric: str) -> AnyArray:
    """The logarithms of each row's reach over its margin, and over its neighbours' mean reach."""
    lengths = as_lengths(lists.distances[:, -1], metric), margins
    reach, margins = np.log2(np.clip(lengths, 1e-300, 1e300))
    nearest = lists.indices[:, :_COMPARED_NEIGHBORS]
    places = np.searchsorted(block.rows[:-1], nearest)
    is_here = block.rows[places] == nearest
    counts = is_here.sum(axis=1)
    theirs = (reach[places] * is_here).sum(axis=1) / np.maximum(counts, 1)
    return np.array([reach - margins, np.where(counts, reach - theirs, np.inf)], np.float32)


def _strata(doubts: list[AnyArray]) -> list[AnyArray]:
    """For the rows of each block, the first stratum that any kind of doubt puts them in."""
    kinds = np.hstack(doubts)
    ranks = _MOST_DOUBTFUL * 4 ** np.arange(16)
    edges = np.sort(-kinds)[:, ranks[ranks < kinds.shape[1]]]
    by_kind = ([*map(np.searchsorted, edges, -some)] for some in doubts)
    return [np.min(strata, axis=0).astype(np.uint8) for strata in by_kind]
