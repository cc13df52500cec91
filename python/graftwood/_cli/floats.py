"""Read a table's columns as numbers."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.numerals import Decimal
from graftwood._cli.table import Table

Numbers = dict[int, np.ndarray]
"""Floats by the position of their column, with NaN for a cell that is no number. A column of
vectors has two axes."""


def element_type(cells: pl.Series) -> pl.DataType:
    """The type of the cells or, where each is a vector, of what they hold."""
    kind = cells.dtype
    return cast(pl.DataType, kind.inner) if isinstance(kind, pl.List | pl.Array) else kind


def read_numbers(
    table: Table, columns: Sequence[int], decimal: Decimal | None
) -> tuple[Numbers, Decimal | None]:
    """The columns' numbers, and the decimal mark if it is known by now."""
    types = table.cells.dtypes
    parsed = {}
    if text := [at for at in columns if types[at] == pl.String]:
        frame, decimal = _read_text(table, text, decimal)
        parsed = dict(zip(text, frame, strict=True))
    numbers = {at: _as_floats(table, at, parsed.get(at, table.cells[:, at])) for at in columns}
    return numbers, decimal


def _read_text(
    table: Table, columns: list[int], decimal: Decimal | None
) -> tuple[pl.DataFrame, Decimal | None]:
    cells = table.cells[:, columns]
    # Where semicolons separate the cells, even a plain 1.234 may be in thousands.
    plain_is_right = decimal == "point" or (decimal is None and table.separator != ";")
    if plain_is_right and (plain := _read_plain(cells)) is not None:
        return plain, "point"
    cells = pl.DataFrame([numerals.bare(column) for column in cells])
    if decimal:
        return numerals.read(cells, decimal), decimal

    point, comma = numerals.read(cells, "point"), numerals.read(cells, "comma")
    point_failures, comma_failures = (sum(read.null_count().row(0)) for read in (point, comma))
    if point_failures != comma_failures:
        return (point, "point") if point_failures < comma_failures else (comma, "comma")
    # Where the dollar or the pound comes first, $1,250 has thousands.
    units = {numerals.column_unit(table.cells[:, column]) for column in columns}
    if plain_is_right and units & {numerals.Unit("$", ""), numerals.Unit("£", "")}:
        return point, "point"
    for at, column in enumerate(columns):
        in_doubt = point[:, at] != comma[:, at]
        if plain_is_right:
            in_doubt &= cells[:, at].cast(pl.Float64, strict=False).is_null()
        if in_doubt.any():
            row = in_doubt.arg_true()[0]
            raise ValueError(
                f"{table.describe(row, column)} could be {point[row, at]:g} or "
                f"{comma[row, at]:g}: pass --decimal point or --decimal comma"
            )
    return point, None


def _read_plain(cells: pl.DataFrame) -> pl.DataFrame | None:
    """The numbers, if all are gaps or as programs write them, which is far quicker to read."""
    plain = cells.cast(pl.Float64, strict=False)
    for text, numbers in zip(cells, plain, strict=True):
        if numbers.has_nulls() and not numerals.gaps(text.filter(numbers.is_null())).all():
            return None
    return plain


def _as_floats(table: Table, column: int, cells: pl.Series) -> np.ndarray:
    element = element_type(cells)
    if not (element.is_numeric() or element == pl.Boolean):
        held = table.stored.field(column).type if table.stored is not None else cells.dtype
        raise ValueError(f"{table.title(column)} holds {held}, not numbers")
    if isinstance(cells.dtype, pl.List):
        cells = cells.list.to_array(_vector_length(table, column, cells))
    if element not in (pl.Float32, pl.Float64):
        cells = cells.cast(
            pl.Array(pl.Float64, cells.dtype.shape)
            if isinstance(cells.dtype, pl.Array)
            else pl.Float64
        )
    values = cells.to_numpy()
    if values.ndim > 1 and cells.has_nulls():
        return np.where(cells.is_null().to_numpy()[:, None], np.nan, values)
    return values


def _vector_length(table: Table, column: int, cells: pl.Series) -> int:
    lengths = cells.list.len()
    length: int = lengths.drop_nulls().first() or 0  # type: ignore[assignment]
    if len(uneven := (lengths != length).arg_true()):
        raise ValueError(
            f"{table.place(uneven[0])}: {table.name(column)} has {lengths[uneven[0]]} numbers, but "
            f"{length} in the first row: fix it, or pass --exclude {column + 1}"
        )
    if not length:
        raise ValueError(f"{table.title(column)} holds no numbers: pass --exclude {column + 1}")
    return length
