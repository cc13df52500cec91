"""Numbers as people write them: with a decimal point or comma, and grouped thousands."""

import re
from typing import Literal

import polars as pl

Decimal = Literal["point", "comma"]

_CONVINCING_CELLS = 1000

_SPACERS = "'\u2019 \u00a0\u202f"
_GROUPERS: dict[Decimal, str] = {"point": f"[,{_SPACERS}]", "comma": f"[.{_SPACERS}]"}
_MARKS: dict[Decimal, str] = {"point": r"\.", "comma": ","}


def _digits(decimal: Decimal) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:{_GROUPERS[decimal]}\d{{3}})+|\d+)"
    return rf"(?:{whole}\.?|{whole}?{_MARKS[decimal]}\d+)(?:[eEdD][-+]?\d+)?"


_READABLE = {decimal: rf"^[-+\u2212]?{_digits(decimal)}$" for decimal in _MARKS}

# Wider than what we can read, so that a column of "$5", "(5)" or "5%" is an error to look
# at, and does not pass for text.
_NUMERAL = rf"^[-+\u2212($€£¥ ]*(?:{_digits('point')}|{_digits('comma')})[-)%$€£¥ \u00a0]*$"
_GAP = r"(?i)^(?:|[-?.]|n/?a|null|none|missing|[-+]?(?:nan|inf|infinity)|#[a-z/0]+[!?]?)$"


def is_numeral(cell: str) -> bool:
    """Whether the cell was meant as a number, even if we can't read it."""
    return re.match(_NUMERAL, cell) is not None


def is_gap(cell: str) -> bool:
    """Whether the cell is empty, or one of the usual ways to say that a number is missing."""
    return re.match(_GAP, cell) is not None


def holds_numerals(cells: pl.Series) -> bool:
    """Whether half of the cells that aren't gaps were meant as numbers, at the top or in all."""
    first = cells.head(_CONVINCING_CELLS)
    if not first.cast(pl.Float64, strict=False).has_nulls():
        return True
    return _mostly_numerals(first) or _mostly_numerals(cells)


def _mostly_numerals(cells: pl.Series) -> bool:
    cells = cells.str.strip_chars()
    numerals = cells.str.contains(_NUMERAL).sum()
    return numerals > 0 and 2 * numerals >= (~cells.str.contains(_GAP)).sum()


def read_plain(cells: pl.DataFrame) -> pl.DataFrame:
    """Read numbers as programs write them. Other cells become null."""
    numbers = cells.cast(pl.Float64, strict=False)
    if count_failures(numbers):
        numbers = cells.select(pl.all().str.strip_chars().cast(pl.Float64, strict=False))
    return numbers


def count_failures(numbers: pl.DataFrame) -> int:
    """How many cells could not be read."""
    return sum(column.null_count() for column in numbers)


def read(cells: pl.DataFrame, decimal: Decimal) -> pl.DataFrame:
    """Read numbers with the given decimal mark. Other cells become null."""
    text = pl.all().str.strip_chars()
    plain = text.str.replace_all(_GROUPERS[decimal], "").str.replace_many(
        {",": ".", "\u2212": "-", "d": "e", "D": "e"}
    )
    readable = text.str.contains(_READABLE[decimal])
    return cells.select(pl.when(readable).then(plain.cast(pl.Float64, strict=False)))
