"""Parquet, through pyarrow, which keeps every kind of column as it is. Import this only for one."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from graftwood._cli.table import Table, positional_names, reporting_damage

_TENSORS = ("arrow.fixed_shape_tensor", "ray.data.arrow_tensor", "ray.data.arrow_tensor_v2")
# pandas counts its periods from 1970, as NumPy does.
_PERIOD_UNITS = {"Y-DEC": "Y", "A-DEC": "Y"} | {unit: unit for unit in ("M", "D", "h", "s")}


def read(data: bytes) -> Table:
    """Read a file. Columns that hold neither numbers nor text stay empty until `spell_out`."""
    with reporting_damage():
        stored = pq.ParquetFile(pa.BufferReader(data)).read()
        stored.validate(full=True)
        names = stored.column_names
        cells = [_cells(field, column) for field, column in _columns(stored)]
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    return Table(
        pl.DataFrame(dict(zip(positional_names(len(names)), cells, strict=True))),
        names,
        stored=stored,
        index=frozenset(at for at, name in enumerate(names) if name in index),
    )


def spell_out(table: Table, wanted: Iterable[int]) -> Table:
    """The table with text in those of the wanted columns that `read` left empty."""
    stored, spelled = _columns(table.stored), []
    for at in wanted:
        if (cells := table.cells[:, at]).dtype == pl.Null:
            try:
                spelled.append(pl.Series(cells.name, _as_text(*stored[at]), pl.String))
            except (pa.ArrowException, ValueError, OverflowError, TypeError, KeyError) as error:
                raise ValueError(
                    f"{table.title(at)} can't be written as text ({error}): write to .parquet"
                ) from error
    return replace(table, cells=table.cells.with_columns(spelled))


def write(stored: pa.Table | None, frame: pl.DataFrame, names: list[str], file: BinaryIO) -> None:
    """Write the stored columns, if there are any, and after them those of `frame`."""
    added = frame.to_arrow(compat_level=pl.CompatLevel.oldest()).rename_columns(names)
    if stored is not None:
        for field, column in _columns(added):
            stored = stored.append_column(field, column)
    pq.write_table(added if stored is None else stored, file, compression="zstd")


def _columns(stored: pa.Table) -> list[tuple[pa.Field, pa.ChunkedArray]]:
    return list(zip(stored.schema, stored.columns, strict=True))


def _extension(field: pa.Field) -> tuple[str | None, bytes]:
    """The name and settings of a column's extension type, whether or not pyarrow knows it."""
    if isinstance(field.type, pa.BaseExtensionType):
        is_pythons = isinstance(field.type, pa.ExtensionType)
        return (
            field.type.extension_name,
            field.type.__arrow_ext_serialize__() if is_pythons else b"",
        )
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name")
    return name and name.decode(), metadata.get(b"ARROW:extension:metadata", b"")


def _storage(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not isinstance(column.type, pa.BaseExtensionType):
        return column
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def _is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal128)
    return any(test(kind) for test in tests)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _cells(field: pa.Field, column: pa.ChunkedArray) -> pl.Series:
    """A column of numbers, vectors or text. Any other kind gives nulls."""
    if _extension(field)[0] in (None, *_TENSORS):
        column = _storage(column)
        kind = column.type
        if pa.types.is_decimal256(kind):
            return pl.Series(column.cast(pa.string()))
        if pa.types.is_dictionary(kind) and _is_text(kind.value_type):
            return pl.Series(column.cast(kind.value_type)).cast(pl.Categorical)
        if pa.types.is_large_list(kind):
            # polars 1 can't write a list whose elements keep the name that Parquet gives them.
            column = column.cast(pa.large_list(kind.value_type))
        is_vector = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
        if _is_text(kind) or _is_number(kind.value_type if is_vector else kind):
            return pl.Series(column)
    return pl.Series(dtype=pl.Null).extend_constant(None, len(column))


def _as_text(field: pa.Field, column: pa.ChunkedArray) -> Iterable[str | None]:
    name, settings = _extension(field)
    column = _storage(column)
    if name == "pandas.period":
        return _periods(pl.Series(column), json.loads(settings)["freq"])
    if pa.types.is_duration(column.type):
        return pl.Series(column).dt.to_string("iso")
    if pa.types.is_temporal(column.type) or _is_text(column.type) or _is_number(column.type):
        return pl.Series(column.cast(pa.large_string()))
    cells = column.to_pylist()
    if not pa.types.is_nested(column.type):
        return [None if cell is None else _spell(cell) for cell in cells]
    as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_spell).encode
    return [None if cell is None else as_json(cell) for cell in cells]


def _spell(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _periods(counts: pl.Series, frequency: str) -> pl.Series:
    if frequency == "Q-DEC":
        return (1970 + counts // 4).cast(pl.String) + "Q" + (1 + counts % 4).cast(pl.String)
    if frequency not in _PERIOD_UNITS:
        raise ValueError(f"it holds periods of frequency {frequency}")
    starts = counts.fill_null(0).to_numpy().astype(f"datetime64[{_PERIOD_UNITS[frequency]}]")
    return pl.Series(np.datetime_as_string(starts)).set(counts.is_null(), None)
