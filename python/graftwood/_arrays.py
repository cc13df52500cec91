"""From what callers pass to the arrays that the core reads.

Only shapes and types are checked here. The core checks the values, in parallel, but for those of
a frame, whose errors name the column.
"""

import mmap
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, TypeAlias, TypeVar

import numpy as np

from graftwood import _core
from graftwood._checks import PRECOMPUTED
from graftwood._extras import needs_extra
from graftwood._frames import NUMERIC_KINDS, cells_of, column_names, is_frame
from graftwood._types import AnyArray, Floats, Graph, Points, Table

_NUMBER_TYPES = (Real, Decimal, np.bool_)

# What `dtype.isbuiltin` is for the types of packages such as ml_dtypes.
_USER_DEFINED = 2

_Array = TypeVar("_Array", bound=AnyArray)
_Names: TypeAlias = tuple[str, ...] | None


def as_data(X: Table, metric: str, *, own: bool = False) -> Points | Graph:
    """Points or, if the metric is "precomputed", a square or condensed matrix or a graph."""
    if metric != PRECOMPUTED:
        return as_rows(X, own=own)
    if is_sparse(X):
        _require_square(np.shape(X))  # type: ignore[arg-type]
        return as_graph(X)
    cells = _cells(X, "X")
    if cells.ndim != 1:
        _require_square(cells.shape)
    return _as_floats(cells, "X", column_names(X), own=False)


def as_rows(X: Table, name: str = "X", *, own: bool = False) -> Points:
    """What `as_points` gives, but that sparse rows are taken, and stay sparse."""
    if type(X) is np.ndarray or not is_sparse(X):
        return as_points(X, name, own=own)
    if len(shape := np.shape(X)) != 2:  # type: ignore[arg-type]
        raise ValueError(f"{name} must be 2-D, with a row for each point, but its shape is {shape}")
    rows = as_csr(X)
    floats = np.float32 if _fits_float32(rows.dtype) else np.float64
    integers = np.result_type(rows.indices, rows.indptr).type
    arrays = map(contiguous, (rows.data, rows.indices, rows.indptr), (floats, integers, integers))
    has_zeros = not rows.data.all()
    points = sparse_rows(tuple(arrays), shape, copy=own or has_zeros)
    if has_zeros:
        points.eliminate_zeros()
    return points


def sparse_rows(contents: Any, shape: tuple[int, ...], *, copy: bool = False) -> Points:
    """A CSR matrix, from a dense one or from its values, indices and offsets."""
    with needs_extra("sklearn", "A fit of sparse rows"):
        from scipy.sparse import csr_array

    return csr_array(contents, shape=shape, copy=copy)


def in_form_of(points: Points, rows: Points) -> Points:
    """`rows`, sparse if `points` are and otherwise dense."""
    if is_sparse(points) == is_sparse(rows):
        return rows
    if is_sparse(rows):
        return rows.toarray()
    return sparse_rows(rows, rows.shape)


def as_numbers(values: object, name: str) -> Floats:
    """An array of any shape."""
    return _as_floats(_cells(values, name), name, None, own=False)


def as_points(X: Table, name: str = "X", *, own: bool = False) -> Floats:
    """A dense table with a row for each point. With `own`, no later change to `X` can reach it."""
    if type(X) is not np.ndarray and is_sparse(X):
        raise TypeError(
            f"{name} is a sparse matrix, but this needs dense rows. Reduce it to a few dense "
            "columns first, as with sklearn.decomposition.TruncatedSVD"
        )
    cells = _cells(X, name)
    if cells.ndim != 2:
        hint = "; use reshape(-1, 1) for one column, or reshape(1, -1) for one row"
        raise ValueError(
            f"{name} must be 2-D, with a row for each point, but its shape is {cells.shape}"
            + (hint if cells.ndim == 1 and cells.size else "")
        )
    if len(cells) > _core.MAX_ROWS:
        raise ValueError(f"{name} has {len(cells)} rows; the limit is {_core.MAX_ROWS}")
    return _as_floats(cells, name, column_names(X), own=own)


def as_csr(matrix: Any) -> Any:
    """A sparse matrix by rows, with one entry for each cell that it has a value for."""
    if matrix.dtype.kind not in NUMERIC_KINDS:
        raise TypeError(f"a sparse matrix must hold real numbers, not {matrix.dtype}")
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        # In every format, SciPy takes duplicates to mean their sum.
        rows = rows.copy()
        rows.sum_duplicates()
    if matrix.format == "bsr" and matrix.blocksize != (1, 1):
        # Zeros fill up its blocks.
        rows = rows.copy()
        rows.eliminate_zeros()
    return rows


def as_graph(matrix: Any) -> Graph:
    """A sparse matrix's entries, stored zeros included."""
    rows = as_csr(matrix)
    return (
        contiguous(rows.indptr, np.int64),
        contiguous(rows.indices, np.int64),
        contiguous(rows.data, np.float64),
    )


def is_sparse(X: object) -> bool:
    return hasattr(type(X), "tocsr")


def widened(X: Any) -> Any:
    """An array or tensor of a type that NumPy lacks, such as bfloat16, as float32. Else `X`."""
    dtype = getattr(X, "dtype", None)
    if isinstance(dtype, np.dtype):
        is_narrow = dtype.isbuiltin == _USER_DEFINED and _fits_float32(dtype)
        return X.astype(np.float32) if is_narrow else X
    return X.float() if str(dtype).startswith(("torch.bfloat", "torch.float8")) else X


def contiguous(values: AnyArray, dtype: type[np.generic]) -> AnyArray:
    """`values` as the core needs them: in C order, aligned, and in native byte order."""
    array = np.asarray(values, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"precomputed distances must be a square matrix or a condensed vector, "
            f"but the shape is {shape}, which is not square"
        )


def _cells(X: Any, name: str) -> AnyArray:
    """`X` as an array, in which every cell that is no number is still recognisable."""
    if is_frame(X):
        return cells_of(X)
    X = widened(X)
    if type(X) is np.ndarray:
        return X
    if hasattr(X, "mask") and np.ma.isMaskedArray(X) and np.ma.is_masked(X):
        place = _place(int(np.argmax(X.mask)), X.shape)
        raise ValueError(f"{place} of {name} is masked: fill or drop missing values first")
    try:
        cells: AnyArray = widened(np.asarray(X))
    except ValueError as error:
        raise ValueError(f"{name} is not a table with rows of equal length: {error}") from None
    if cells.ndim == 0:
        raise TypeError(f"{name} must be an array, a frame or a list, not {type(X).__name__}")
    if cells.dtype.kind not in NUMERIC_KINDS and isinstance(X, list | tuple):
        # One text in a list makes NumPy turn all its numbers into text.
        return np.array(X, dtype=object)
    return cells


def _as_floats(cells: AnyArray, name: str, columns: _Names, *, own: bool) -> Floats:
    if cells.dtype.kind not in NUMERIC_KINDS:
        _require_numbers(cells, name, columns)
    dtype = np.float32 if _fits_float32(cells.dtype) else np.float64
    try:
        floats = contiguous(cells, dtype)
    except OverflowError:
        raise ValueError(f"{name} holds an integer outside the range of float64") from None
    if columns:
        _require_finite(floats, name, columns)
    if own and np.may_share_memory(floats, cells) and not _is_read_only_map(floats):
        return floats.copy()
    return floats


@cache
def _fits_float32(dtype: np.dtype[Any]) -> bool:
    return np.can_cast(dtype, np.float32)


def _is_read_only_map(array: AnyArray) -> bool:
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, mmap.mmap) and memoryview(owner).readonly


def _require_finite(floats: Floats, name: str, columns: _Names) -> None:
    if not (is_finite := np.isfinite(floats)).all():
        index = int(is_finite.argmin())
        raise ValueError(
            f"{_place(index, floats.shape, columns)} of {name} is {floats.flat[index]}: "
            "values must be finite, not NaN or inf"
        )


def _require_numbers(cells: AnyArray, name: str, columns: _Names) -> None:
    if all(map(_is_number_type, set(map(type, cells.flat)))):
        return
    # In an array of text or of complex numbers every cell is wrong. The one that caused it helps.
    culprits = (index for index, cell in enumerate(cells.flat) if not _looks_real(cell))
    others = (index for index, cell in enumerate(cells.flat) if not _is_number_type(type(cell)))
    index = next(culprits, None)
    if index is None:
        index = next(others)
    cell = cells.flat[index]
    shown = repr(cell.item() if isinstance(cell, np.str_ | np.complexfloating) else cell)
    raise ValueError(
        f"{_place(index, cells.shape, columns)} of {name} is {shown:.60} ({type(cell).__name__}), "
        "but every value must be a real number"
    )


def _is_number_type(cell_type: type) -> bool:
    return issubclass(cell_type, _NUMBER_TYPES) and not issubclass(cell_type, np.timedelta64)


def _looks_real(cell: Any) -> bool:
    try:
        return complex(cell).imag == 0
    except (TypeError, ValueError, OverflowError):
        return False


def _place(index: int, shape: tuple[int, ...], columns: _Names = None) -> str:
    if len(shape) != 2:
        return f"entry {index}"
    row, column = divmod(index, shape[1])
    return f"row {row}, column {column}" + (f" ({columns[column]!r})" if columns else "")
