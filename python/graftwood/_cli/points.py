"""From a table's cells to points: which columns and rows take part, and with what values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from graftwood._cli import categories, columns, numerals
from graftwood._cli.floats import Numbers, read_numbers
from graftwood._cli.numerals import Decimal
from graftwood._cli.table import Table, listing
from graftwood._cli.totals import find_totals

Missing = Literal["skip", "median", "error"]
Categories = Mapping[int, tuple[str, ...]]


@dataclass(frozen=True)
class Selection:
    """The columns of a table that are used, for all of its rows."""

    numbers: Numbers
    categories: Categories
    """For each column of text, what its indicators in `numbers` stand for."""
    left_out: dict[int, str]
    """Why each column was left out, unless the user asked for that."""
    totals: np.ndarray
    decimal: Decimal | None

    def sources(self) -> list[int]:
        """The table's column for each column of the points."""
        widths = {at: 1 if v.ndim == 1 else v.shape[1] for at, v in self.numbers.items()}
        return [at for at, width in widths.items() for _ in range(width)]


@dataclass(frozen=True)
class Points:
    """The rows that get a cluster."""

    values: np.ndarray
    rows: np.ndarray
    """The table's row for each point."""
    gaps: dict[int, np.ndarray]
    """The table's rows that have a gap, for each column with any."""


def select_named(
    table: Table,
    named: Sequence[int],
    decimal: Decimal | None,
    *,
    distances: bool,
    known: Categories | None = None,
) -> Selection:
    """Read the given columns. Those of text are categories, unless a model has `known` ones."""
    text = [at for at in named if columns.why_not_numeric(table, at) == "text" and not distances]
    text = text if known is None else list(known)
    numbers, decimal = read_numbers(table, [at for at in named if at not in text], decimal)
    totals = _find_totals(table, {} if distances else numbers)
    found = {}
    for at in text:
        cells = categories.read_categories(table, at).clone().scatter(totals, None)
        found[at] = known[at] if known else categories.distinct(table, at, cells)
        numbers[at] = categories.indicators(cells, found[at])
    return Selection({at: numbers[at] for at in named}, found, {}, totals, decimal)


def select_measurements(
    table: Table, candidates: Sequence[int], decimal: Decimal | None, *, distances: bool
) -> Selection:
    """Read those of the candidates that hold measurements."""
    index = columns.index_columns(table)
    reasons = {
        at: "the index" if at in index else columns.why_not_numeric(table, at) for at in candidates
    }
    numbers, decimal = read_numbers(table, [at for at in candidates if not reasons[at]], decimal)

    def measurements(numbers: Numbers) -> Numbers:
        reasons.update({at: columns.why_not_measured(table, at, v) for at, v in numbers.items()})
        return {at: values for at, values in numbers.items() if not reasons[at]}

    # A square matrix of distances has no column to spare, whatever its columns look like.
    if not (distances and len(numbers) in (1, table.cells.height)):
        numbers = measurements(numbers)
    totals = _find_totals(table, {} if distances else numbers)
    if not distances:
        terms = numbers
        if len(totals):
            # A total of the row numbers had hidden what they are.
            terms = measurements({at: np.delete(v, totals, axis=0) for at, v in numbers.items()})
        columns.check_no_likely_id(table, terms)
        numbers = {at: numbers[at] for at in terms}

    left_out = {at: why for at, why in reasons.items() if why}
    if not numbers:
        found = listing(f"{table.name(at)} ({why})" for at, why in left_out.items())
        raise ValueError(f"no column holds measurements: {found}; name some with --columns")
    return Selection(numbers, {}, left_out, totals, decimal)


def as_points(
    table: Table, selection: Selection, missing: Missing, fill: np.ndarray | None = None
) -> Points:
    """Put the columns side by side, and deal with their gaps. A model brings its own `fill`."""
    is_kept = np.ones(table.cells.height, bool)
    is_kept[selection.totals] = False
    gaps = {}
    for at, numbers in selection.numbers.items():
        if not (is_finite := np.isfinite(numbers)).all():
            is_complete = is_finite.reshape(len(numbers), -1).all(axis=1)
            if len(rows := np.flatnonzero(is_kept & ~is_complete)):
                gaps[at] = rows
    _check_gaps(table, selection, gaps, missing)

    values = _side_by_side(list(selection.numbers.values()))
    if fill is not None and len(fill) != values.shape[1]:
        raise ValueError(f"the model has {len(fill)} columns, but this table has {values.shape[1]}")
    if missing == "skip":
        for rows in gaps.values():
            is_kept[rows] = False
    values = values if is_kept.all() else values[is_kept]
    if gaps and missing == "median":
        fill = typical(table, selection, values) if fill is None else fill
        values = np.where(np.isnan(values), fill.astype(values.dtype), values)
    return Points(values, np.flatnonzero(is_kept), gaps)


def typical(table: Table, selection: Selection, values: np.ndarray) -> np.ndarray:
    """The point that fills gaps: each column's median, or its commonest category."""
    sources = np.array(selection.sources())
    if (is_empty := np.isnan(values).all(axis=0)).any():
        raise ValueError(
            f"{table.title(sources[is_empty.argmax()])} has no value to fill gaps with"
        )
    point = np.array([np.median(column[~np.isnan(column)]) for column in values.T], np.float64)
    for at in selection.categories:
        counts = np.nansum(values[:, sources == at], axis=0)
        point[sources == at] = np.arange(len(counts)) == counts.argmax()
    return point


def _find_totals(table: Table, numbers: Numbers) -> np.ndarray:
    single = [values for values in numbers.values() if values.ndim == 1]
    # A bare array was never a spreadsheet.
    if not single or not (table.header or table.separator):
        return np.empty(0, np.int64)
    return find_totals(np.array(single).T)


def _side_by_side(blocks: list[np.ndarray]) -> np.ndarray:
    if any(block.ndim > 1 for block in blocks):
        return np.column_stack(blocks)
    # polars does this in blocks, which for many columns is several times as fast.
    return pl.DataFrame(blocks, orient="col").to_numpy(order="c")


def _check_gaps(
    table: Table, selection: Selection, gaps: dict[int, np.ndarray], missing: Missing
) -> None:
    """Refuse the first cell that is neither a number nor a gap that may be passed over."""
    faults: list[tuple[int, int]] = []
    for at, rows in gaps.items():
        cells = table.cells[:, at].gather(rows)
        if missing == "error":
            is_fault = np.ones(len(rows), bool)
        elif cells.dtype == pl.String and at not in selection.categories:
            is_fault = ~numerals.gaps(cells).to_numpy()
        else:
            is_fault = np.isinf(selection.numbers[at][rows]).reshape(len(rows), -1).any(axis=1)
        faults.extend((int(row), at) for row in rows[is_fault][:1])
    if not faults:
        return
    row, at = min(faults)
    problem, advice = "is not a finite number", f"leave the column out with --exclude {at + 1}"
    if at in selection.categories:
        problem = "gives no category"
    elif row == 0 and table.header is None and table.separator:
        advice = "pass --header if this line names the columns"
    elif table.cells.dtypes[at] == pl.String and (unit := numerals.column_unit(table.cells[:, at])):
        problem = f"is not a number in {unit.before}{unit.after}, as the others are"
    raise ValueError(f"{table.describe(row, at)} {problem}: fix it, or {advice}")
