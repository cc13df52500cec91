"""Some rows of a frame, of texts or of the fitted points, as columns to describe clusters by."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from graftwood._arrays import is_sparse
from graftwood._fit import Fit
from graftwood._frames import is_frame, is_missing
from graftwood._rows import dense
from graftwood._types import AnyArray, Doubles, Integers

# Dates count as categories: days, months or years, whichever first gives no more than this many.
_MOST_PERIODS = 24
_CATEGORY_TYPES = ("categor", "dictionary", "enum")
# More unnamed columns than this are an embedding, of which one column says little.
_MOST_UNNAMED = 20
# Of wider sparse points, the columns that the most rows use.
_MOST_SPARSE_COLUMNS = 2_000


class Measurements(NamedTuple):
    name: str
    # NaN for a gap.
    values: Doubles


class Categories(NamedTuple):
    name: str
    # Each row's place in `texts`, or -1 for a gap.
    codes: Integers
    texts: list[str]


Column = Measurements | Categories


def check_length(name: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise ValueError(f"{name} has {length} rows, but the result has {n_rows}")


def read_texts(texts: Any, rows: Integers, n_rows: int) -> list[str]:
    """The texts of the given rows. A gap is an empty text."""
    if isinstance(texts, str | bytes | Mapping) or is_frame(texts) or not hasattr(texts, "__len__"):
        raise TypeError(f"texts must be a list or a column of texts, not {type(texts).__name__}")
    check_length("texts", len(texts), n_rows)
    cells = _take(texts, rows).tolist()
    for row, cell in zip(rows, cells, strict=True):
        if not isinstance(cell, str) and (_is_nested(cell) or not is_missing(cell)):
            raise TypeError(f"row {row} of texts is {cell!r:.60}, which is not text")
    return [cell if isinstance(cell, str) else "" for cell in cells]


def read_frame(frame: Any, rows: Integers, n_rows: int) -> list[Column]:
    """The given rows of each column that has one value for a row."""
    columns = []
    for name, series in _named_series(frame):
        check_length("frame", len(series), n_rows)
        kind = str(getattr(series, "dtype", None) or getattr(series, "type", "")).lower()
        is_category = kind.startswith(_CATEGORY_TYPES)
        columns.append(_as_column(str(name), _take(series, rows), is_category=is_category))
    return [column for column in columns if column]


def is_embedding(fit: Fit) -> bool:
    """Whether the fitted columns are many and have no names."""
    is_wide = fit.points is not None and fit.points.shape[1] > _MOST_UNNAMED
    return is_wide and not fit.features.names


def read_points(fit: Fit, rows: Integers) -> list[Column]:
    """The given rows of the fitted columns, as they were before any scaling."""
    if fit.points is None:
        return []
    features, points = fit.features, fit.points[rows]
    kept = np.arange(points.shape[1])
    if is_sparse(points):
        users = np.asarray((points != 0).sum(axis=0)).ravel()
        kept = np.sort(np.argsort(-users, kind="stable")[:_MOST_SPARSE_COLUMNS])
        points = points[:, kept]
    values = dense(points).T.astype(np.float64, order="C")
    if features.shift is not None and features.scale is not None:
        shift, scale = features.shift[kept, None], features.scale[kept, None]
        values = values * scale + shift
        # Undoing the scaling turns a zero into a rounding error.
        values[np.abs(values) < 4 * np.finfo(points.dtype).eps * np.abs(shift)] = 0

    columns: list[Column] = []
    for at, column in zip(kept.tolist(), values, strict=True):
        if features.sources and features.categories and features.categories[at]:
            codes = (column > 0.5).astype(np.int64) - 1
            columns.append(Categories(features.sources[at], codes, [features.categories[at]]))
        else:
            name = features.names[at] if features.names else f"column {at}"
            columns.append(Measurements(name, column))
    return columns


def _named_series(frame: Any) -> Iterator[tuple[object, Any]]:
    if isinstance(frame, Mapping) or (is_frame(frame) and hasattr(type(frame), "iloc")):
        return ((name, series) for name, series in frame.items())
    if hasattr(type(frame), "iter_columns"):
        return ((series.name, series) for series in frame.iter_columns())
    if hasattr(type(frame), "column_names"):
        return zip(frame.column_names, frame.columns, strict=True)
    if isinstance(frame, np.ndarray) and frame.ndim == 2:
        return ((f"column {at}", column) for at, column in enumerate(frame.T))
    raise TypeError(
        "frame must be a pandas, polars or Arrow frame, a dict of columns or a 2-D array, "
        f"not {type(frame).__name__}"
    )


def _take(series: Any, rows: Integers) -> AnyArray:
    if hasattr(series, "gather"):
        return np.asarray(series.gather(rows))
    if hasattr(series, "take"):
        return np.asarray(series.take(rows, 0) if type(series) is np.ndarray else series.take(rows))
    return np.fromiter(series, object, len(series))[rows]


def _as_column(name: str, cells: AnyArray, *, is_category: bool) -> Column | None:
    if cells.ndim != 1:
        return None
    if cells.dtype.kind in "iuf" and not is_category:
        return _measurements(name, cells)
    if cells.dtype.kind == "M":
        cells = _periods(cells)
    values = cells.tolist()
    if any(map(_is_nested, values)):
        return None
    values = [None if is_missing(value) else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if not is_category and bool not in kinds and all(issubclass(k, Real | Decimal) for k in kinds):
        return _measurements(name, np.array(values, np.float64))
    texts = [None if value is None else str(value) for value in values]
    known = sorted(filter(None, set(texts)))
    code = {text: at for at, text in enumerate(known)}
    return Categories(name, np.array([code.get(text or "", -1) for text in texts], np.int64), known)


def _measurements(name: str, cells: AnyArray) -> Measurements:
    return Measurements(name, np.where(np.isfinite(cells), cells, np.nan).astype(np.float64))


def _periods(dates: AnyArray) -> AnyArray:
    for unit in "DMY":
        periods = dates.astype(f"M8[{unit}]")
        if len(np.unique(periods)) <= _MOST_PERIODS:
            break
    return np.where(np.isnat(periods), "", periods.astype(str))


def _is_nested(cell: object) -> bool:
    return isinstance(cell, list | tuple | dict | np.ndarray)
