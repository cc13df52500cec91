"""What pandas, polars, Arrow and Dask frames have that arrays lack: names, and odd types."""

from typing import Any

import numpy as np

from graftwood._types import AnyArray, Floats

NUMERIC_KINDS = "biuf"


def is_frame(X: object) -> bool:
    return hasattr(type(X), "columns")


def is_missing(cell: Any) -> bool:
    """None, NaN, NaT, or pandas' NA, which is neither equal nor unequal to itself."""
    return cell is None or not isinstance(same := cell == cell, bool | np.bool_) or not same


def column_names(X: Any) -> tuple[str, ...] | None:
    """A frame's column names, if they are text and tell the columns apart."""
    if not is_frame(X):
        return None
    names = tuple(_without_index(X).column_names if _is_arrow(X) else X.columns)
    usable = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if usable else None


def in_order_of(names: tuple[str, ...] | None, X: object, rows: Floats) -> Floats:
    """The `rows` of `X`, with the columns in the order of `names` if `X` has just those."""
    given = column_names(X)
    if not names or not given or given == names or set(given) != set(names):
        return rows
    place = {name: column for column, name in enumerate(given)}
    return rows.take([place[name] for name in names], axis=1)


def cells_of(frame: Any) -> AnyArray:
    """A frame as an array, in which every cell that is no number is still recognisable."""
    if hasattr(type(frame), "compute"):
        frame = frame.compute()
    if _is_arrow(frame):
        return np.asarray(_without_index(frame))
    if hasattr(type(frame), "iter_columns") and any(dtype.is_temporal() for dtype in frame.dtypes):
        # polars would turn dates into numbers without a word.
        return np.array(frame.rows(), dtype=object)
    if hasattr(type(frame), "select_dtypes") and _has_numbers_that_numpy_would_box(frame.dtypes):
        return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(frame)


def _is_arrow(frame: object) -> bool:
    return type(frame).__module__.startswith("pyarrow")


def _without_index(table: Any) -> Any:
    """Arrow keeps a pandas index as columns, and says so in its metadata."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return table.select([at for at, name in enumerate(table.column_names) if name not in index])


def _has_numbers_that_numpy_would_box(dtypes: Any) -> bool:
    """Whether pandas' columns are numeric, some being boolean or nullable."""
    kinds = set(dtypes)
    return all(dtype.kind in NUMERIC_KINDS for dtype in kinds) and any(
        dtype.kind == "b" or not isinstance(dtype, np.dtype) for dtype in kinds
    )
