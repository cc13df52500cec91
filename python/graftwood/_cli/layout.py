"""Find a text table's separator and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from graftwood._cli.numerals import is_gap, is_numeral

SPACES = " "
# In order of preference, where two explain the lines equally well.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": SPACES}

_SAMPLE_ROWS = 100
# Wide rows stop the sample early, but never short of a few lines.
_SAMPLE_CHARACTERS = 200_000
_MIN_SAMPLE_LINES = 12
# More numbers than this are in order in under one row of a thousand.
_ORDERED_BY_CHANCE = 6
_COMMENT = re.compile(r"# (?!of )|#\w+:|sep=.\s")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its text. Lines count from 1."""

    separator: str
    names: list[str] | None
    width: int
    first_line: int
    skipped: list[int]
    """The lines above the table that aren't empty."""


@dataclass(frozen=True)
class _Row:
    line: int
    next_line: int
    cells: list[str]
    is_comment: bool


@dataclass(frozen=True)
class _Sample:
    """The first rows, as one separator splits them."""

    separator: str
    rows: list[_Row]
    width: int
    numeric: list[int]

    def numerals(self, row: _Row) -> list[str]:
        cells = (row.cells[column].strip() for column in self.numeric if column < len(row.cells))
        return [] if row.is_comment else [cell for cell in cells if is_numeral(cell)]

    def fit(self) -> tuple[bool, bool, float, int]:
        """The right separator finds numbers, gives rows of one width, and splits no number."""
        even_rows = sum(len(row.cells) == self.width for row in self.rows) / max(len(self.rows), 1)
        digits = sum(len(cell) for row in self.rows for cell in self.numerals(row))
        return bool(self.numeric), self.width > 1, even_rows, digits


def lines_of(text: str) -> Iterator[str]:
    """The lines with their ends, which may be those of any system."""
    return (match.group() for match in _LINE.finditer(text))


def find_layout(text: str, *, separator: str | None, header: bool | None) -> Layout:
    """Work out whatever of `separator` and `header` is None."""
    candidates = [separator] if separator else SEPARATORS.values()
    lines = _first_lines(text)
    sample = max((_sample(lines, candidate) for candidate in candidates), key=_Sample.fit)
    if not sample.rows:
        raise ValueError("there are no rows")
    if not sample.numeric:
        raise ValueError("no column holds numbers" if sample.rows[1:] else "there are no rows")

    names_row = None if header is False else _names_above_numbers(sample)
    if names_row is None:
        first = next(row for row in sample.rows if _may_be_data(sample, row))
        if separator is None:
            _check_not_decimal_commas(sample, first)
        if header or (header is None and _numbers_are_names(sample, first)):
            names_row = first
    top = names_row or first
    skipped = [row.line for row in sample.rows if row.line < top.line]
    if names_row is None:
        return Layout(sample.separator, None, sample.width, top.line, skipped)
    names = _names(sample, names_row)
    return Layout(sample.separator, names, len(names), names_row.next_line, skipped)


def _first_lines(text: str) -> list[str]:
    lines, size = [], 0
    for line in islice(lines_of(text), 10 * _SAMPLE_ROWS):
        lines.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) >= _MIN_SAMPLE_LINES:
            break
    return lines


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    """The rows that aren't empty."""
    # NumPy writes its header as a comment.
    bare = (line.removeprefix("# ") if _COMMENT.match(line) else line for line in lines)
    if separator == SPACES:
        bare = (line.strip().replace("\t", " ") for line in bare)
    reader = csv.reader(bare, delimiter=separator, skipinitialspace=separator == SPACES)
    done = 0
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield _Row(done + 1, reader.line_num + 1, cells, bool(_COMMENT.match(lines[done])))
        done = reader.line_num


def _sample(lines: list[str], separator: str) -> _Sample:
    rows = list(islice(_rows(lines, separator), _SAMPLE_ROWS))
    # Only rows with a number have a say, so that no title decides the table's shape.
    body = [
        [cell.strip() for cell in row.cells]
        for row in rows
        if not row.is_comment and any(is_numeral(cell.strip()) for cell in row.cells)
    ]
    if not body:
        return _Sample(separator, rows, 1, [])
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = zip(*(cells for cells in body if len(cells) == width), strict=True)
    numeric = [at for at, column in enumerate(columns) if _mostly_numerals(column)]
    return _Sample(separator, rows, width, numeric)


def _mostly_numerals(cells: tuple[str, ...]) -> bool:
    numerals = sum(map(is_numeral, cells))
    return numerals > 0 and 2 * numerals >= sum(not is_gap(cell) for cell in cells)


def _may_be_data(sample: _Sample, row: _Row) -> bool:
    only_gaps = not row.is_comment and all(is_gap(cell.strip()) for cell in row.cells)
    return only_gaps or bool(sample.numerals(row))


def _names_above_numbers(sample: _Sample) -> _Row | None:
    """Of the rows above the numbers, the last of those that name the most columns."""
    best, most = None, 1
    for row in sample.rows:
        numerals = len(sample.numerals(row))
        if 2 * numerals > len(sample.numeric):
            break
        named = len({cell for cell in row.cells[: sample.width] if not is_gap(cell.strip())})
        if not numerals and named >= most and _may_be_header(sample, row):
            best, most = row, named
    return best


def _may_be_header(sample: _Sample, row: _Row) -> bool:
    if row.is_comment:
        return len(row.cells) == sample.width and ":" not in row.cells[0]
    if sample.separator == SPACES:
        return len(row.cells) == sample.width or _lacks_corner(sample, row)
    # A title fills only the first cell. A header that is merely too short stays one, so that the
    # rows under it are errors.
    return sample.width == 1 or any(cell.strip() for cell in row.cells[1:])


def _lacks_corner(sample: _Sample, row: _Row) -> bool:
    """Whether this is a header as R writes it, with no name for the column of row names."""
    return (
        sample.separator in "\t "
        and 2 <= len(row.cells) == sample.width - 1
        and any(len(other.cells) == sample.width and other.cells[-1] for other in sample.rows)
    )


def _names(sample: _Sample, row: _Row) -> list[str]:
    return ["", *row.cells] if _lacks_corner(sample, row) else row.cells


def _numbers_are_names(sample: _Sample, first: _Row) -> bool:
    """Whether a first row such as 0,1,2 or 2020,2021,2022 is a header."""
    if not _is_a_scale(sample.numerals(first)):
        return False
    if any(_is_a_scale(sample.numerals(row)) for row in sample.rows if row is not first):
        return False
    # pandas numbers its columns unless told their names, and leaves its index's name empty.
    numbered = [str(column) for column in range(sample.width)]
    if sample.width > 2 and first.cells in (numbered, ["", *numbered[:-1]]):
        return True
    raise ValueError(
        f"line {first.line} could be column names or a row of data: pass --header or --no-header"
    )


def _is_a_scale(cells: list[str]) -> bool:
    """Whether the numbers count, or are in order as years or wavelengths are."""
    if len(cells) < 2 or not all(re.fullmatch(r"\d+(?:[.,]\d+)?", cell) for cell in cells):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    steps = {after - before for before, after in pairwise(numbers)}
    years = all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in cells)
    even = len(cells) > 2 and len(steps) == 1
    in_order = min(steps) > 0 or max(steps) < 0
    return steps == {1} or (in_order and (years or even or len(cells) > _ORDERED_BY_CHANCE))


def _check_not_decimal_commas(sample: _Sample, first: _Row) -> None:
    """One word above "1,5" is either a title above two columns, or the name of one."""
    above = [row for row in sample.rows if row.next_line == first.line and not row.is_comment]
    below = [",".join(row.cells) for row in sample.rows if row.line >= first.line]
    if above and sample.separator == "," and all(is_numeral(line.strip()) for line in below):
        raise ValueError(
            f"line {first.line}: {below[0]!r} could be one number or several: "
            "pass --separator semicolon for one, or --separator comma for several"
        )
