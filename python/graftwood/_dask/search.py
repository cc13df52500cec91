"""What `knn` and `chameleon` do with a Dask array."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from graftwood._checks import PRECOMPUTED
from graftwood._control import Callback
from graftwood._dask.approximate import OVERLAP, search_in_rounds
from graftwood._dask.cells import STRAIGHT_METRICS, Cells, divide
from graftwood._dask.exact import count_visitors, visit_cells
from graftwood._dask.gather import first_copies, gather, link_copies, spell_out_copies
from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Lists, Question, search
from graftwood._dask.regroup import Rows, by_rows, count_cells, read, regroup
from graftwood._neighbors import Neighbors
from graftwood._repeats import AmongDistinct

# A round takes each row to OVERLAP cells. While exact search has it visit no more than these, exact
# search is about as fast, or for "auto" not many times slower.
_CHEAP_VISITS = {False: OVERLAP, "auto": 3 * OVERLAP, True: math.inf}
# Within a cell that is large enough for approximate search, a round is far cheaper than a visit.
_CHEAP_VISITS_TO_LARGE_CELLS = 0.25
_ROWS_TO_JUDGE_A_CELL = 200


def of_rows(X: Any, question: Question, report: Callback) -> Neighbors:
    X = by_rows(X, "X")
    _check_k(question.k, len(X), len(X) - 1)
    rows, lists, exact = _search_rows(X, question, report)
    firsts = first_copies(rows)
    has_copies = (firsts != np.arange(len(firsts))).any()
    among = AmongDistinct.of_first_copies(firsts, *lists) if has_copies else None
    spell_out_copies(lists, firsts, None)
    return Neighbors._found(*lists, exact=exact, among_distinct=among, metric=question.metric)


def of_distinct_rows(X: Any, question: Question, report: Callback) -> Neighbors:
    X = by_rows(X, "X")
    question = question._replace(k=max(1, min(question.k, len(X) - 1)))
    rows, lists, exact = _search_rows(X, question, report)
    link_copies(lists, first_copies(rows))
    return Neighbors._found(*lists, exact=exact, metric=question.metric)


def of_queries(X: Any, queries: Any, question: Question, report: Callback) -> Neighbors:
    X, queries = by_rows(X, "X"), by_rows(queries, "queries")
    _check_k(question.k, len(X), len(X))
    if queries.shape[1] != X.shape[1]:
        raise ValueError(f"the queries have {queries.shape[1]} columns, but X has {X.shape[1]}")
    n_centres = max(count_cells(array, question.k) for array in (X, queries))
    targets, cells = _into_cells(X, n_centres, question.metric, report)
    askers = read(queries, question.metric, "queries")
    askers = regroup(askers, cells, len(targets.blocks), question.metric)
    pairs = zip(targets.blocks, askers.blocks, strict=True)
    found = persist(call(search, own, question, asking.item(1)).item(0) for own, asking in pairs)
    found = visit_cells(askers.blocks, targets.blocks, found, cells, question)
    lists = gather(askers, found, question.k, partial(report, "neighbours across cells"))
    spell_out_copies(lists, first_copies(targets), first_copies(askers))
    return Neighbors(*lists, exact=True, of_queries=True)


def _check_k(k: int, n_rows: int, most: int) -> None:
    if k > most:
        raise ValueError(f"k is {k}, but {n_rows} rows allow at most {most} neighbours")


def _into_cells(X: Any, n_centres: int, metric: str, report: Callback) -> tuple[Rows, Job[Cells]]:
    if metric == PRECOMPUTED:
        raise ValueError("a Dask array must hold points, not precomputed distances")
    report("checking", 0)
    rows = read(X, metric, "X")
    cells, n_cells = divide(rows.blocks, n_centres, metric)
    report("neighbours within cells", 0)
    return regroup(rows, cells, n_cells, metric), cells


def _search_rows(X: Any, question: Question, report: Callback) -> tuple[Rows, Lists, bool]:
    if question.metric not in STRAIGHT_METRICS:
        question = question._replace(exact=True)
    rows, cells = _into_cells(X, count_cells(X, question.k), question.metric, report)
    blocks = rows.blocks
    lists, cells_are_exact = _search_each(blocks, question)
    stride = max(1, rows.n_rows // (_ROWS_TO_JUDGE_A_CELL * len(blocks)))
    visits = count_visitors(blocks, lists, cells, stride).sum() * stride / rows.n_rows

    cheap = _CHEAP_VISITS[question.exact] if cells_are_exact else _CHEAP_VISITS_TO_LARGE_CELLS
    if visits > cheap:
        if improved := search_in_rounds(blocks, lists, cells, question, visits, report):
            return rows, gather(rows, improved, question.k, partial(report, "gathering")), False
        if not cells_are_exact:
            lists, cells_are_exact = _search_each(blocks, question._replace(exact=True))
    lists = visit_cells(blocks, blocks, lists, cells, question)
    gathered = gather(rows, lists, question.k, partial(report, "neighbours across cells"))
    return rows, gathered, cells_are_exact


def _search_each(blocks: Sequence[Job[Block]], question: Question) -> tuple[list[Job[Lists]], bool]:
    searches = [call(search, block, question) for block in blocks]
    kept = persist(searched.item(part) for searched in searches for part in (0, 1))
    return kept[0::2], all(compute(kept[1::2]))
