"""What `knn` and `chameleon` do with a Dask array."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graftwood import _blanks, _core
from graftwood._checks import PRECOMPUTED
from graftwood._control import Callback
from graftwood._dask.approximate import search_in_rounds
from graftwood._dask.cells import STRAIGHT_METRICS, Cells, divide
from graftwood._dask.exact import search_and_visit, visit_cells
from graftwood._dask.gather import first_copies, gather
from graftwood._dask.jobs import Job, call, persist
from graftwood._dask.lists import ONE_THREAD, Lists, Question, only, search
from graftwood._dask.regroup import Rows, by_rows, count_cells, read, regroup
from graftwood._repeats import AmongDistinct
from graftwood._types import Doubles, Flags, Integers


class Found(NamedTuple):
    """What a `Neighbors` holds."""

    indices: Integers
    distances: Doubles
    exact: bool
    is_blank: Flags | None
    among_distinct: AmongDistinct | None = None


def of_rows(X: Any, question: Question, report: Callback) -> Found:
    X = by_rows(X, "X")
    _check_k(question.k, len(X), len(X) - 1)
    rows, lists, exact = _search_rows(X, question, report)
    firsts, is_blank = first_copies(rows)
    if is_blank.any():
        lists = _with_blanks(lists, firsts, is_blank, is_blank, is_own=True)
    among = None
    if len(_copies(firsts)):
        among = AmongDistinct.of_first_copies(firsts, *lists)
        lists = Lists(*_core.with_copies(lists, firsts, None, ONE_THREAD))
    return Found(*lists, exact, is_blank if is_blank.any() else None, among)


def of_distinct_rows(X: Any, question: Question, report: Callback) -> Found:
    """Each copy lists only its original, which is how a graph says that they are one object."""
    X = by_rows(X, "X")
    question = question._replace(k=max(1, min(question.k, len(X) - 1)))
    rows, lists, exact = _search_rows(X, question, report)
    firsts, is_blank = first_copies(rows)
    copies = _copies(firsts)
    lists.indices[copies, 0], lists.distances[copies, 0] = firsts[copies], 0
    return Found(*lists, exact, is_blank if is_blank.any() else None)


def of_queries(X: Any, queries: Any, question: Question, report: Callback) -> Found:
    X, queries = by_rows(X, "X"), by_rows(queries, "queries")
    question = question._replace(exact=True)
    _check_k(question.k, len(X), len(X))
    if queries.shape[1] != X.shape[1]:
        raise ValueError(f"the queries have {queries.shape[1]} columns, but X has {X.shape[1]}")
    n_centres = max(count_cells(array, question.k) for array in (X, queries))
    targets, cells = _into_cells(X, n_centres, question, report)
    askers = read(queries, question.metric, "queries")
    askers = regroup(askers, cells, len(targets.blocks), question.metric)
    pairs = zip(targets.blocks, askers.blocks, strict=True)
    found = persist(call(search, own, question, asking.item(1)).item(0) for own, asking in pairs)
    found = visit_cells(askers.blocks, targets.blocks, found, cells, question)
    lists = gather(askers, found, question.k, partial(report, "neighbours across cells"))
    (firsts, is_blank), (first_askers, asks_blank) = first_copies(targets), first_copies(askers)
    if has_blanks := is_blank.any() or asks_blank.any():
        lists = _with_blanks(lists, firsts, is_blank, asks_blank, is_own=False)
    all_lists = _core.with_copies(lists, firsts, first_askers, ONE_THREAD)
    return Found(*all_lists, True, asks_blank if has_blanks else None)


def _check_k(k: int, n_rows: int, most: int) -> None:
    if k > most:
        raise ValueError(f"k is {k}, but {n_rows} rows allow at most {most} neighbours")


def _copies(firsts: Integers) -> Integers:
    return np.flatnonzero(firsts != np.arange(len(firsts)))


def _with_blanks(
    lists: Lists, firsts: Integers, is_blank: Flags, asks_blank: Flags, *, is_own: bool
) -> Lists:
    k, blank = lists.indices.shape[1], np.flatnonzero(is_blank)
    tied = np.r_[blank, np.unique(firsts[~is_blank])[:k], np.full(k, -1)]
    directed = only(lists, np.flatnonzero(~asks_blank))
    return Lists(*_blanks.completed(directed, asks_blank, blank, tied, k, is_own=is_own))


def _into_cells(
    X: Any, n_centres: int, question: Question, report: Callback
) -> tuple[Rows, Job[Cells]]:
    if question.metric == PRECOMPUTED:
        raise ValueError("a Dask array must hold points, not precomputed distances")
    report("checking", 0)
    rows = read(X, question.metric, "X")
    halos = question.exact is not True
    cells, n_cells = divide(rows.blocks, n_centres, question.metric, halos=halos)
    report("neighbours within cells", 0)
    return regroup(rows, cells, n_cells, question.metric), cells


def _search_rows(X: Any, question: Question, report: Callback) -> tuple[Rows, Lists, bool]:
    if question.metric not in STRAIGHT_METRICS:
        question = question._replace(exact=True)
    rows, cells = _into_cells(X, count_cells(X, question.k), question, report)
    if question.exact is True:
        lists, is_exact = search_and_visit(rows.blocks, cells, question)
    else:
        lists, is_exact = search_in_rounds(rows.blocks, cells, question, report)
    gathered = gather(rows, lists, question.k, partial(report, "neighbours across cells"))
    return rows, gathered, is_exact
