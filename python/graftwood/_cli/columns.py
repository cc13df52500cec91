"""Choose the columns that hold coordinates, and read them as points."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.numerals import Decimal
from graftwood._cli.table import Table

# With fewer rows than this, measurements are too often in order, or add up, by chance.
_ROWS_FOR_A_PATTERN = 10

_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|key)$|^id[\W_])|[a-z]I[dD]$")
_ROW_NUMBER_NAME = re.compile(
    r"(?i)^(?:#|index|idx|rowid|row(?:[\W_]?(?:number|num|no))?|(?:.*[\W_])?(?:no|nr|number)\.?"
    r"|unnamed: \d+|__index_level_\d+__)$"
)
_LABEL_NAME = re.compile(r"(?i)^(?:cluster(?:_\d+)?|class|labels?|target)$")
_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:date|datetime|timestamp)$|^date[\W_]")
# Postal codes, telephone numbers and the like: no amount is written so.
_CODE = r"^\s*(?:0\d+|\+\d{9,})\s*$"
_SUMMARY_WORD = re.compile(r"(?i)^\s*(?:(?:grand |sub)?totals?|sum|average|mean):?\s*$")


@dataclass(frozen=True)
class Selection:
    """The points of a table, and which columns they came from."""

    points: np.ndarray
    columns: list[int]
    left_out: dict[int, str]
    """Why each column was left out, unless the user asked for that."""


def find_columns(table: Table, wanted: str) -> list[int]:
    """Look up a list such as "width,height" or "2-5,8", whose numbers count from 1."""
    if wanted in table.names():
        return [find_column(table, wanted)]
    found: list[int] = []
    for item in map(str.strip, wanted.split(",")):
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", item)
        if span and item not in table.names():
            first, last = int(span[1]), int(span[2] or span[1])
            if not 1 <= first <= last <= table.cells.width:
                raise ValueError(f"no column {item}: they run from 1 to {table.cells.width}")
            found.extend(range(first - 1, last))
        else:
            found.append(find_column(table, item))
    return list(dict.fromkeys(found))


def find_column(table: Table, name: str) -> int:
    """Look up one name, in any letter case unless that matters."""
    names = table.names()
    found = [at for at, other in enumerate(names) if other == name]
    found = found or [at for at, other in enumerate(names) if other.casefold() == name.casefold()]
    if not found:
        raise ValueError(f"no column is named {name!r}: there are {listing(names)}")
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are named {name!r}: give the number of one")
    return found[0]


def listing(names: Iterable[str]) -> str:
    """Names for a message, shortened if they are many."""
    names = list(names)
    if len(names) > 12:
        return f"{', '.join(names[:10])}, ..., {names[-1]} ({len(names)} in all)"
    return ", ".join(names)


def select_named(table: Table, columns: Sequence[int], decimal: Decimal | None) -> Selection:
    """Read the given columns, whatever they look like."""
    return _selection(table, _read_numbers(table, columns, decimal), {})


def select_measurements(
    table: Table, candidates: Sequence[int], decimal: Decimal | None, *, distances: bool
) -> Selection:
    """Read those of the candidates that hold measurements."""
    left_out = {at: why for at in candidates if (why := _why_not_numeric(table.cells[:, at]))}
    numbers = _read_numbers(table, [at for at in candidates if at not in left_out], decimal)
    # A square matrix of distances has no column to spare, whatever its columns look like.
    if not (distances and len(numbers) in (1, table.cells.height)):
        for at, values in numbers.items():
            if why := _why_not_measured(table, at, values):
                left_out[at] = why
        numbers = {at: values for at, values in numbers.items() if at not in left_out}
        if not distances:
            _check_no_likely_id(table, numbers)
    if not numbers:
        reasons = listing(f"{table.name(at)} ({why})" for at, why in sorted(left_out.items()))
        raise ValueError(f"no column holds measurements: {reasons}; name some with --columns")
    return _selection(table, numbers, left_out)


def _why_not_numeric(cells: pl.Series) -> str | None:
    if cells.null_count() == len(cells):
        return "empty"
    if cells.dtype == pl.String:
        return None if numerals.holds_numerals(cells) else "text"
    return None if _element_type(cells).is_numeric() else "not numbers"


def _element_type(cells: pl.Series) -> pl.DataType:
    """The type of the cells or, where each is a vector, of what they hold."""
    is_vector = isinstance(cells.dtype, pl.List | pl.Array)
    return cells.head(0).explode().dtype if is_vector else cells.dtype


def _read_numbers(
    table: Table, columns: Sequence[int], decimal: Decimal | None
) -> dict[int, np.ndarray]:
    """Each column as floats, with NaN for a cell that is no number."""
    text = [at for at in columns if table.cells.dtypes[at] == pl.String]
    parsed = dict(zip(text, _read_text(table, text, decimal), strict=True)) if text else {}
    return {at: _as_floats(table, at, parsed.get(at, table.cells[:, at])) for at in columns}


def _read_text(table: Table, columns: list[int], decimal: Decimal | None) -> pl.DataFrame:
    cells = table.cells[:, columns]
    if decimal:
        return numerals.read(cells, decimal)
    # Where semicolons separate the cells, even a plain 1.234 may be in thousands.
    may_group_by_points = table.separator == ";"
    plain = numerals.read_plain(cells)
    if not may_group_by_points and not numerals.count_failures(plain):
        return plain

    point, comma = numerals.read(cells, "point"), numerals.read(cells, "comma")
    point_failures, comma_failures = map(numerals.count_failures, (point, comma))
    if point_failures != comma_failures:
        return point if point_failures < comma_failures else comma
    for at, column in enumerate(columns):
        in_doubt = point[:, at] != comma[:, at]
        if not may_group_by_points:
            in_doubt &= plain[:, at].is_null()
        if in_doubt.any():
            row = in_doubt.arg_true()[0]
            raise ValueError(
                f"{table.describe(row, column)} could be {point[row, at]:g} or "
                f"{comma[row, at]:g}: pass --decimal point or --decimal comma"
            )
    return point


def _as_floats(table: Table, column: int, cells: pl.Series) -> np.ndarray:
    element = _element_type(cells)
    if not (element.is_numeric() or element == pl.Boolean):
        raise ValueError(f"column {column + 1} ({table.name(column)}) holds {element}, not numbers")
    if isinstance(cells.dtype, pl.List):
        lengths = cells.list.len().fill_null(0)
        if len(uneven := (lengths != lengths[0]).arg_true()):
            raise ValueError(
                f"{table.place(uneven[0])}: {table.name(column)} has {lengths[uneven[0]]} "
                f"numbers, but {lengths[0]} in the first row"
            )
        cells = cells.list.to_array(lengths[0])
    if not element.is_float():
        cells = cells.cast(
            pl.Array(pl.Float64, cells.dtype.shape)
            if isinstance(cells.dtype, pl.Array)
            else pl.Float64
        )
    return cells.to_numpy()


def _is_whole(values: np.ndarray) -> bool:
    head = values[:100]
    return values.ndim == 1 and not (head % 1 > 0).any() and not (values % 1 > 0).any()


def _why_not_measured(table: Table, column: int, values: np.ndarray) -> str | None:
    name = table.header[column].strip() if table.header else None
    values = values[np.isfinite(values)] if values.ndim == 1 else values
    # Spreadsheets count days from 1900, and systems seconds from 1970.
    if name and _DATE_NAME.search(name) and (values > 10_000).all():
        return "dates"
    if not len(values) or not _is_whole(values):
        return None
    if name and _ID_NAME.search(name):
        return "an id"
    if name and _LABEL_NAME.match(name):
        return "labels"
    cells = table.cells[:, column]
    if cells.dtype == pl.String and cells.str.contains(_CODE).any():
        return "codes"
    if len(np.unique(values)) < len(values):
        return None
    if (name and _ROW_NUMBER_NAME.match(name)) or (name == "" and column == 0):
        return "row numbers"
    counts_rows = len(values) > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    fills_range = len(values) >= _ROWS_FOR_A_PATTERN and np.ptp(values) == len(values) - 1
    return "row numbers" if counts_rows or fills_range else None


def _check_no_likely_id(table: Table, numbers: dict[int, np.ndarray]) -> None:
    """Ask about a column that is as likely an id under an unusual name as a measurement."""
    if table.cells.height < _ROWS_FOR_A_PATTERN or len(numbers) < 2:
        return
    for at, values in numbers.items():
        if how := _how_like_an_id(at, values):
            raise ValueError(
                f"column {at + 1} ({table.name(at)}) may be an id, since its whole numbers {how}: "
                f"pass --exclude {at + 1} to leave it out, or name what to use with --columns"
            )


def _how_like_an_id(column: int, values: np.ndarray) -> str | None:
    if not np.isfinite(values).all() or not _is_whole(values):
        return None
    steps = np.diff(values)
    if (steps > 0).all() or (steps < 0).all():
        return "are in order and never repeat"
    lowest, highest = int(values.min()), int(values.max())
    same_length = lowest >= 1000 and len(str(lowest)) == len(str(highest))
    if column == 0 and same_length and len(np.unique(values)) == len(values):
        return "have one length and never repeat"
    return None


def _selection(table: Table, numbers: dict[int, np.ndarray], left_out: dict[int, str]) -> Selection:
    points = _side_by_side(list(numbers.values()))
    _check_no_summary_row(table, points)
    if not np.isfinite(points).all():
        row = int(np.isfinite(points).all(axis=1).argmin())
        column = next(at for at, values in numbers.items() if not np.isfinite(values[row]).all())
        advice = f"fix it, or leave the column out with --exclude {column + 1}"
        if row == 0 and table.header is None and table.separator:
            advice = "fix it, or pass --header if this line names the columns"
        elif points.shape[1] > 1 and not np.isfinite(points[row]).any():
            advice = "the row has no numbers at all, so delete it if it holds units or a remark"
        raise ValueError(f"{table.describe(row, column)} is not a finite number: {advice}")
    return Selection(points, list(numbers), left_out)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    if any(column.ndim > 1 for column in columns):
        return np.column_stack(columns)
    # polars does this in blocks, which for many columns is several times as fast.
    return pl.DataFrame(columns, orient="col").to_numpy(order="c")


def _check_no_summary_row(table: Table, points: np.ndarray) -> None:
    """A spreadsheet's last row often sums the others, and would become a far cluster."""
    if len(points) < 3:
        return
    last = table.cells.row(-1)
    says_so = any(
        isinstance(cell, str) and _SUMMARY_WORD.match(cell) and (column == cell).sum() == 1
        for cell, column in zip(last, table.cells, strict=True)
    )
    adds_up = (
        table.separator is not None
        and len(points) > _ROWS_FOR_A_PATTERN
        and points[-1].all()
        and all(np.isclose(values[:-1].sum(), values[-1], rtol=1e-6, atol=0) for values in points.T)
    )
    if says_so or adds_up:
        raise ValueError(f"{table.place(len(points) - 1)} sums up the rows above it: delete it")
