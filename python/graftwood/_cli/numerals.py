"""Numbers as people write them: with a decimal point or comma, and grouped thousands."""

import re
from typing import Literal

import polars as pl

Decimal = Literal["point", "comma"]

_SPACERS = "'\u2019 \u00a0\u202f"
_GROUPERS: dict[Decimal, str] = {"point": f"[,{_SPACERS}]", "comma": f"[.{_SPACERS}]"}
_MARKS: dict[Decimal, str] = {"point": r"\.", "comma": ","}


def _digits(decimal: Decimal) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:{_GROUPERS[decimal]}\d{{3}})+|\d+)"
    return rf"(?:{whole}\.?|{whole}?{_MARKS[decimal]}\d+)(?:[eE][-+]?\d+)?"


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
    """Whether at least half of the cells that aren't gaps were meant as numbers."""
    cells = cells.str.strip_chars()
    numerals = cells.str.contains(_NUMERAL).sum()
    return numerals > 0 and 2 * numerals >= (~cells.str.contains(_GAP)).sum()


def read_plain(cells: pl.DataFrame) -> pl.DataFrame:
    """Read numbers as programs write them. Other cells become null."""
    return cells.select(pl.all().str.strip_chars().cast(pl.Float64, strict=False))


def read(cells: pl.DataFrame, decimal: Decimal) -> pl.DataFrame:
    """Read numbers with the given decimal mark. Other cells become null."""
    text = pl.all().str.strip_chars()
    plain = text.str.replace_all(_GROUPERS[decimal], "").str.replace_many(
        [",", "\u2212"], [".", "-"]
    )
    readable = text.str.contains(_READABLE[decimal])
    return cells.select(pl.when(readable).then(plain.cast(pl.Float64, strict=False)))
