"""Numbers as people write them: with a decimal point or comma, grouped thousands and a unit."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

import polars as pl

Decimal = Literal["point", "comma"]

_CONVINCING_CELLS = 1000
# Below this share, endings such as those of 1st, 2nd and 3rd are text and not a mistyped unit.
_SHARE_WITH_THE_UNIT = 0.9

_SPACERS = "'\u2019 \u00a0\u202f"
_GROUPERS: dict[Decimal, str] = {"point": f"[,{_SPACERS}]", "comma": f"[.{_SPACERS}]"}
_MARKS: dict[Decimal, str] = {"point": r"\.", "comma": ","}
_CURRENCIES = "$¢£¥\u20a0-\u20bf\uffe5"
# The typographic minus, and the full-width characters of East Asian keyboards.
_IN_ASCII = {"\u2212": "-"} | {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-.,"}


def _digits(decimal: Decimal) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:{_GROUPERS[decimal]}\d{{3}})+|\d+)"
    return rf"(?:{whole}\.?|{whole}?{_MARKS[decimal]}\d+)(?:[eEdD][-+]?\d+)?"


_READABLE = {decimal: rf"^[-+]?{_digits(decimal)}$" for decimal in _MARKS}
_DIGITS = f"(?:{_digits('point')}|{_digits('comma')})"

# Wider than what we can read, so that a column of "(5)", or of "$5" and "€5", is an error to look
# at, and does not pass for text.
_NUMERAL = rf"^[-+\u2212({_CURRENCIES} ]*{_DIGITS}[-)%{_CURRENCIES} \u00a0]*$"
_SHEET_ERROR = r"#(?:n/?[adv]|[a-z/0]+[!?])"
_GAP = rf"(?i)^(?:|[-?.\u2013\u2014]|n/?a|null|none|missing|<na>|\\N|[-+]?nan|{_SHEET_ERROR})$"
_INFINITY = r"(?i)^[-+]?inf(?:inity)?$"
_BEFORE = rf"[A-Z]{{0,2}}[{_CURRENCIES}]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD"
_SYMBOL = rf"(?:[^\W\d_]|[%‰°℃℉\u3380-\u33df{_CURRENCIES}])"
_AFTER = rf"(?:sq |cu |fl )?{_SYMBOL}(?:{_SYMBOL}|[/^·.]|(?<=[ms^])[23]){{0,11}}"
_QUANTITY = re.compile(rf"[-+\u2212(]?({_BEFORE}|)\s*[-+\u2212]?{_DIGITS}(?<=\d)\s*({_AFTER}|)\)?")


class Unit(NamedTuple):
    """What stands around a number, such as $ or kg."""

    before: str
    after: str


def is_numeral(cell: str, unit: Unit | None = None) -> bool:
    """Whether the cell was meant as a number, bare or in `unit`, even if we can't read it."""
    return re.match(_NUMERAL, cell) is not None or (unit is not None and unit_of(cell) == unit)


def is_gap(cell: str) -> bool:
    """Whether the cell is empty, or one of the usual ways to say that a number is missing."""
    return re.match(_GAP, cell) is not None


def is_word(cell: str) -> bool:
    """Whether the cell says something, and no quantity."""
    return not (is_gap(cell) or is_numeral(cell) or unit_of(cell) or re.match(_INFINITY, cell))


def unit_of(cell: str) -> Unit | None:
    """The unit of a cell such as "$5" or "39.1 kg"."""
    found = _QUANTITY.fullmatch(cell)
    return Unit(*found.groups()) if found and any(found.groups()) else None


def shared_unit(cells: Iterable[str]) -> Unit | None:
    """The unit that a column is written in, if it has one."""
    filled = [cell for cell in cells if not is_gap(cell)]
    units = [unit for cell in filled if (unit := unit_of(cell)) or not is_numeral(cell)]
    if 2 * len(units) <= len(filled):
        return None
    unit, count = Counter(units).most_common(1)[0]
    return unit if count >= _SHARE_WITH_THE_UNIT * len(units) else None


def gaps(cells: pl.Series) -> pl.Series:
    """`is_gap` for each cell."""
    return cells.str.strip_chars().str.contains(_GAP).fill_null(True)


def column_unit(cells: pl.Series) -> Unit | None:
    """The unit that a column's first cells are written in."""
    first = cells.drop_nulls().head(_CONVINCING_CELLS // 10).str.strip_chars()
    return shared_unit(first) if first.cast(pl.Float64, strict=False).has_nulls() else None


def holds_numerals(cells: pl.Series) -> bool:
    """Whether half of the cells that aren't gaps were meant as numbers, at the top or in all."""
    first = cells.head(_CONVINCING_CELLS)
    if first.cast(pl.Float64, strict=False).is_finite().fill_null(False).all():
        return True
    return _mostly_numerals(first) or column_unit(cells) is not None or _mostly_numerals(cells)


def _mostly_numerals(cells: pl.Series) -> bool:
    numerals = cells.str.strip_chars().str.contains(_NUMERAL).sum()
    return numerals > 0 and 2 * numerals >= (~gaps(cells)).sum()


def bare(cells: pl.Series) -> pl.Series:
    """The cells in ASCII, without spaces or their column's unit. Those that lack it become null."""
    unit = column_unit(cells)
    text = cells.str.strip_chars().str.replace_many(_IN_ASCII)
    if unit is None:
        return text
    if unit.before:
        # An accountant's ($5) is negative.
        text = text.str.replace(r"^\((.*)\)$", "-$1")
    before, after = map(pl.escape_regex, unit)
    parts = text.str.extract_groups(rf"^([-+]?){before}\s*(.*?)\s*{after}$").struct
    return (parts[0] + parts[1]).alias(cells.name)


def read(cells: pl.DataFrame, decimal: Decimal) -> pl.DataFrame:
    """Read bare numbers with the given decimal mark. Other cells become null."""
    plain = pl.all().str.replace_all(_GROUPERS[decimal], "")
    plain = plain.str.replace_many({",": ".", "d": "e", "D": "e"})
    readable = pl.all().str.contains(_READABLE[decimal])
    return cells.select(pl.when(readable).then(plain.cast(pl.Float64, strict=False)))
