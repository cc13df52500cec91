"""Which columns hold measurements. A name counts only where the values bear it out."""

import re
from itertools import takewhile

import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.floats import Numbers, element_type
from graftwood._cli.table import Table

# With fewer rows than this, measurements are too often in order by chance.
_ROWS_FOR_A_PATTERN = 10
# Months, musical keys and the UV index are small whole numbers that repeat, as an index may.
_LONGEST_SCALE = 12
_DAYS_OF_A_MONTH = 31
_YEARS = range(1500, 2200)

# pandas' own names for an index, in Parquet and once it has read one back from CSV.
_INDEX_NAME = re.compile(r"__index_level_\d+__|Unnamed: 0(?:\.\d+)?")
_NO_NAME = re.compile(r"|Unnamed: \d+")
_RESET_INDEX_NAME = re.compile(rf"index|level_\d+|{_NO_NAME.pattern}")
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])u?id$|^id[\W_])|[a-z]I[dD]$")
_COUNTER_NAME = re.compile(r"(?i)#|index|idx|row|(?:.*[\W_])?(?:key|no|nr|number)\.?")
_LABEL_NAME = re.compile(r"(?i)cluster(?:_\d+)?|class|labels?|target")
_DATE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:date|datetime|timestamp)$|^date[\W_]")
# Postal codes and telephone numbers. A month or an hour, such as 07, is shorter.
CODE = r"^\s*(?:0\d{3,}|\+\d{9,})\s*$"


def index_columns(table: Table) -> frozenset[int]:
    """The columns that the file itself marks as labelling its rows."""
    names = [name.strip() for name in table.header or []]
    # pandas and R write their index first, and without a name.
    n_unnamed = len(list(takewhile(_NO_NAME.fullmatch, names)))
    marked = {at for at, name in enumerate(names) if at < n_unnamed or _INDEX_NAME.fullmatch(name)}
    return table.index | marked


def why_not_numeric(table: Table, column: int) -> str | None:
    """Why a column holds no numbers, if it doesn't."""
    cells = table.cells[:, column]
    if cells.dtype == pl.String:
        if numerals.holds_numerals(cells):
            return None
        return "empty" if numerals.gaps(cells).all() else "text"
    if cells.dtype == pl.Categorical:
        return "text"
    if not element_type(cells).is_numeric():
        return "not numbers"
    is_empty = (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null().all()
    return "empty" if is_empty else None


def why_not_measured(table: Table, column: int, values: np.ndarray) -> str | None:
    """Why a column's numbers can't be measurements, if they can't."""
    name, cells = table.name(column), table.cells[:, column]
    # Spreadsheets count days from 1900, and systems seconds from 1970.
    if _DATE_NAME.search(name) and not (values <= 10_000).any():
        return "dates"
    if not _is_whole(values):
        return None
    if _ID_NAME.search(name):
        return "an id"
    if cells.dtype == pl.String and cells.str.contains(CODE).any():
        return "codes"
    present = values[np.isfinite(values)]
    # In a short table, a later column that counts may be its months, hours or days.
    counts_rows = (column == 0 or len(present) > _DAYS_OF_A_MONTH) and _counts_rows(values)
    if counts_rows or (_COUNTER_NAME.fullmatch(name) and _never_repeats(present)):
        return "row numbers"
    is_reset_index = table.header and _RESET_INDEX_NAME.fullmatch(table.header[column].strip())
    if is_reset_index and len(np.unique(present)) > _LONGEST_SCALE and present.min() < len(present):
        return "the index"
    return "labels" if _LABEL_NAME.fullmatch(name) and _numbers_classes(present) else None


def check_no_likely_id(table: Table, numbers: Numbers) -> None:
    """Ask about a first column that is as likely an id as a measurement."""
    column = min(set(range(table.cells.width)) - index_columns(table), default=0)
    if column in numbers and len(numbers) > 1 and (how := _how_like_an_id(table, numbers[column])):
        raise ValueError(
            f"{table.title(column)} may be an id, since its whole numbers {how}: pass "
            f"--exclude {column + 1} to leave it out, or name what to use with --columns"
        )


def _is_whole(values: np.ndarray) -> bool:
    return values.ndim == 1 and not any((np.floor(v) < v).any() for v in (values[:100], values))


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the numbers count from 0 or 1: in order or, if there are enough, in any order."""
    present = values[np.isfinite(values)]
    if len(present) < 3 or np.ptp(present) != len(present) - 1:
        return False
    counted = np.sort(present) if len(present) >= _ROWS_FOR_A_PATTERN else present
    # The first row's own number may be unreadable, as in "# 1".
    starts = (0, 1) if np.isfinite(values[0]) else (0, 1, 2)
    return bool(counted[0] in starts and (np.diff(counted) == 1).all())


def _never_repeats(values: np.ndarray) -> bool:
    return len(values) >= _ROWS_FOR_A_PATTERN and len(np.unique(values)) == len(values)


def _numbers_classes(values: np.ndarray) -> bool:
    """Whether the numbers run from -1, 0 or 1, with few left out."""
    distinct = np.unique(values)
    return bool(len(distinct) and distinct[0] in (-1, 0, 1) and distinct[-1] <= 2 * len(distinct))


def _how_like_an_id(table: Table, values: np.ndarray) -> str | None:
    if not _is_whole(values) or len(values := values[np.isfinite(values)]) < _ROWS_FOR_A_PATTERN:
        return None
    lowest, highest, steps = int(values.min()), int(values.max()), np.diff(values)
    if lowest in _YEARS and highest in _YEARS:
        return None
    if (steps > 0).all() or (steps < 0).all():
        return "are in order and never repeat"
    # Without a header, nothing else marks the index of frames that pandas has joined.
    counts_anew = values[0] == 0 and ((steps == 1) | (values[1:] == 0)).all()
    if not table.header and counts_anew and highest > _LONGEST_SCALE:
        return "count up from 0 again and again"
    if lowest >= 1000 and len(str(lowest)) == len(str(highest)) and _never_repeats(values):
        return "have one length and never repeat"
    return None
