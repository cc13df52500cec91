"""Find a text table's separator and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from graftwood._cli.numerals import Unit, is_gap, is_numeral, shared_unit, unit_of

SPACES = " "
# In order of preference, where two explain the lines equally well.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": SPACES}

_SAMPLE_ROWS = 100
# Wide rows stop the sample early, but never short of a few lines.
_SAMPLE_CHARACTERS = 200_000
_MIN_SAMPLE_LINES = 12
# More numbers than this are in order in under one row of a thousand.
_ORDERED_BY_CHANCE = 6
_COMMENT = re.compile(r"# (?!of )|##|#\w+[: ]|```|sep=.\s")
_PROSE = re.compile(r"\b(?:and|at|by|data|file|for|from|in|is|my|of|on|the|to|with|\w{4,}ed)\b")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its text. Lines count from 1."""

    separator: str
    names: list[str] | None
    width: int
    numeric: list[int]
    first_line: int
    skipped: list[int]
    """The lines above the table that aren't empty."""


@dataclass(frozen=True)
class _Row:
    line: int
    next_line: int
    cells: list[str]
    is_comment: bool
    """Whether it begins as a comment does. It may yet be NumPy's header, or a row named "# 1"."""


@dataclass(frozen=True)
class _Sample:
    """The first rows, as one separator splits them."""

    separator: str
    rows: list[_Row]
    width: int
    numeric: dict[int, Unit | None]

    def numeric_cells(self, row: _Row) -> dict[int, str]:
        return {at: row.cells[at].strip() for at in self.numeric if at < len(row.cells)}

    def numerals(self, row: _Row) -> list[str]:
        cells = self.numeric_cells(row).items()
        return [cell for at, cell in cells if is_numeral(cell, self.numeric[at])]

    def evenness(self) -> float:
        rows = [row for row in self.rows if not row.is_comment] or self.rows
        return sum(len(row.cells) == self.width for row in rows) / max(len(rows), 1)

    def fit(self) -> tuple[bool, bool, float, int]:
        """The right separator finds numbers, gives rows of one width, and splits no number."""
        digits = sum(len(cell) for row in self.rows for cell in self.numerals(row))
        return bool(self.numeric), self.width > 1, self.evenness(), digits


def lines_of(text: str) -> Iterator[str]:
    """The lines with their ends, which may be those of any system."""
    return (match.group() for match in _LINE.finditer(text))


def find_layout(text: str, *, separator: str | None, header: bool | None) -> Layout:
    """Work out whatever of `separator` and `header` is None."""
    if declared := re.match(r"sep=([,;|\t])\s", text):
        separator = separator or declared[1]
    lines = _first_lines(text)
    sample = _sample(lines, separator) if separator else _best_sample(lines)
    if not sample.rows:
        raise ValueError("there are no rows")

    names_row = None if header is False else _names_above_numbers(sample)
    if names_row is None:
        first = next((row for row in sample.rows if _may_be_data(sample, row)), sample.rows[0])
        if separator is None:
            _check_not_decimal_commas(sample, first)
        if header or (header is None and _numbers_are_names(sample, first)):
            names_row = first
    top = names_row or first
    skipped = [row.line for row in sample.rows if row.line < top.line]
    names = _names(sample, names_row) if names_row else None
    width, first_line = (len(names), top.next_line) if names else (sample.width, top.line)
    return Layout(sample.separator, names, width, list(sample.numeric), first_line, skipped)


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
    spaced = separator == SPACES
    tidy = (line.strip().replace("\t", " ") for line in lines) if spaced else lines
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=spaced)
    done = 0
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield _Row(done + 1, reader.line_num + 1, cells, bool(_COMMENT.match(lines[done])))
        done = reader.line_num


def _best_sample(lines: list[str]) -> _Sample:
    *samples, by_spaces = (_sample(lines, separator) for separator in SEPARATORS.values())
    best = max(samples, key=_Sample.fit)
    # Spaces also stand before units, and between the words of a table that is all text.
    is_text = not best.numeric and best.width > 1 and best.evenness() == 1
    if is_text or any(best.numeric.values()) or not by_spaces.numeric:
        return best
    return max(best, by_spaces, key=_Sample.fit)


def _sample(lines: list[str], separator: str) -> _Sample:
    rows = list(islice(_rows(lines, separator), _SAMPLE_ROWS))
    # If any rows have a number, only they have a say, so that no title decides the table's shape.
    counted = [row for row in rows if any(map(_is_quantity, row.cells))]
    choices = ([row for row in counted if not row.is_comment], counted, rows)
    body = [[cell.strip() for cell in row.cells] for row in next(filter(None, choices), [])]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else 1
    numeric: dict[int, Unit | None] = {}
    for at, cells in enumerate(zip(*(row for row in body if len(row) == width), strict=True)):
        numerals = sum(map(is_numeral, cells))
        if numerals and 2 * numerals >= sum(not is_gap(cell) for cell in cells):
            numeric[at] = None
        elif unit := shared_unit(cells[1:] or cells):
            numeric[at] = unit
    return _Sample(separator, rows, width, numeric)


def _is_quantity(cell: str) -> bool:
    return is_numeral(cell.strip()) or unit_of(cell.strip()) is not None


def _may_be_data(sample: _Sample, row: _Row) -> bool:
    is_full = len(row.cells) == sample.width
    if row.is_comment:
        # "# 1,2.5" is a row, and "# Rows,4" only where the first column is text.
        first_fits = 0 not in sample.numeric or is_numeral(row.cells[0].lstrip("# "))
        return is_full and first_fits and bool(sample.numerals(row) or sample.width == 1)
    if sample.numerals(row):
        return True
    # A title, even one that a spreadsheet has padded, fills only the first cell.
    is_title = not is_gap(row.cells[0].strip()) and not any(map(str.strip, row.cells[1:]))
    return is_full and not is_title and all(map(is_gap, sample.numeric_cells(row).values()))


def _names_above_numbers(sample: _Sample) -> _Row | None:
    """Of the rows above the numbers, the last of those that name the most columns."""
    if not sample.numeric:
        plain = (row for row in sample.rows if not row.is_comment)
        return next((row for row in plain if _may_be_header(sample, row)), None)
    best, most = None, (False, 1)
    for row in sample.rows:
        numerals = len(sample.numerals(row))
        if 2 * numerals > len(sample.numeric) and not row.is_comment:
            break
        named = {cell for cell in _names(sample, row)[: sample.width] if not is_gap(cell.strip())}
        rank = (not row.is_comment, len(named))
        if named and rank >= most and not _may_be_data(sample, row) and _may_be_header(sample, row):
            best, most = row, rank
    return best


def _may_be_header(sample: _Sample, row: _Row) -> bool:
    if row.is_comment:
        return _is_numpys_header(sample, row)
    if sample.separator == SPACES:
        return len(row.cells) == sample.width or _lacks_corner(sample, row)
    # A title fills only the first cell. A header that is merely too short stays one, so that the
    # rows under it are errors.
    return sample.width == 1 or any(cell.strip() for cell in row.cells[1:])


def _is_numpys_header(sample: _Sample, row: _Row) -> bool:
    """Whether a comment gives a name for each column, and is no sentence that splits so by luck."""
    names = _names(sample, row)
    line = sample.separator.join(names)
    if len(names) != sample.width or re.match("```|sep=|[^,]*:", line):
        return False
    if sample.width == 1:
        return " " not in line
    if (sample.separator == SPACES or ", " in line) and _PROSE.search(line):
        return False
    return not any(is_numeral(name.strip()) for name in names)


def _lacks_corner(sample: _Sample, row: _Row) -> bool:
    """Whether this is a header as R writes it, with no name for the column of row names."""
    return (
        sample.separator in "\t "
        and 2 <= len(row.cells) == sample.width - 1
        and any(len(other.cells) == sample.width and other.cells[-1] for other in sample.rows)
    )


def _names(sample: _Sample, row: _Row) -> list[str]:
    if row.is_comment:
        first, *others = row.cells
        return others if first == "#" and others else [first.removeprefix("# "), *others]
    return ["", *row.cells] if _lacks_corner(sample, row) else row.cells


def _numbers_are_names(sample: _Sample, first: _Row) -> bool:
    """Whether a first row such as 0,1,2 or 2020,2021,2022 is a header."""
    # pandas numbers its columns unless told their names, and leaves its index's name empty.
    numbered = [str(column) for column in range(sample.width)]
    if any(first.cells == [""] * n + numbered[:-n] for n in range(1, min(4, sample.width))):
        return True
    if not _is_a_scale(sample.numerals(first)):
        return False
    if any(_is_a_scale(sample.numerals(row)) for row in sample.rows if row is not first):
        return False
    if sample.width > 2 and first.cells == numbered:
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
    if above and sample.separator == "," and all(map(_is_quantity, below)):
        raise ValueError(
            f"line {first.line}: {below[0]!r} could be one number or several: "
            "pass --separator semicolon for one, or --separator comma for several"
        )
