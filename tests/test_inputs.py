"""Every form that input comes in, and every way in which it or a parameter can be wrong."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from samples import blobs, both_methods, python
from scipy import sparse

import graftwood as gw

# Small whole numbers, which every type below holds exactly.
GRID = np.random.default_rng(0).integers(0, 12, (150, 3)).astype(float)
GOOD, _ = blobs((20, 20))

CALLS = {
    "chameleon": lambda X: gw.chameleon(X, 2).labels,
    "priority_mst": lambda X: gw.priority_mst(X, 2).labels,
    "priority_rounds": lambda X: next(gw.priority_rounds(X, 2)).priorities,
    "knn": lambda X: gw.knn(X, 2).indices,
    "mst": lambda X: gw.mst(X).edges,
    "distance_matrix": gw.distance_matrix,
    "queries": lambda X: gw.knn(GRID, 2, X).indices,
    "Y": lambda X: gw.distance_matrix(GRID, X),
    "predict": lambda X: gw.priority_mst(GRID, 4).predict(X),
    "membership": lambda X: gw.priority_mst(GRID, 4).membership(X),
}


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 2, axis=1)[::2, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "big-endian float32": lambda X: X.astype(">f4"),
    **{name: lambda X, name=name: X.astype(name) for name in ("f2", "f4", "g", "u1", "i8", "O")},
    "bool": lambda X: X > 5,
    "unmasked": np.ma.array,
    "lists": np.ndarray.tolist,
    "decimals": lambda X: [tuple(map(Decimal, row)) for row in X],
    "pandas": pd.DataFrame,
    "pandas, mixed": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "float32"}),
    "polars": pl.DataFrame,
    "polars, mixed": lambda X: pl.DataFrame(X).cast({"column_0": pl.Int16}),
    "polars, arrays": pl.Series,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_what_float64_gives(form):
    given = FORMS[form](GRID.copy())
    plain = (GRID > 5).astype(float) if form == "bool" else GRID
    for call in CALLS.values():
        assert_array_equal(call(given), call(plain))
    assert_array_equal(np.asarray(given, float), plain)


def test_the_callers_array_stays_writable():
    X = GRID.copy()
    for call in CALLS.values():
        call(X)
    assert X.flags.writeable


def numpy_peak(call):
    """The most bytes that NumPy held at once. The core's own arrays are not traced."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@both_methods
def test_float32_is_copied_once_and_a_read_only_map_never(fit, tmp_path):
    X = blobs((200, 100), columns=300)[0].astype(np.float32)
    np.save(tmp_path / "X.npy", X)
    read_only, writable = (np.load(tmp_path / "X.npy", mmap_mode=mode) for mode in ("r", "r+"))
    assert numpy_peak(lambda: gw.knn(X, 3)) < 0.2 * X.nbytes
    assert numpy_peak(lambda: fit(read_only, 2)) < 0.2 * X.nbytes
    for given in X, writable, np.asfortranarray(X):
        assert X.nbytes <= numpy_peak(lambda given=given: fit(given, 2)) < 1.2 * X.nbytes
    assert_array_equal(fit(read_only, 2).predict(X), fit(X, 2).labels)


def test_precomputed_float32_is_not_copied():
    D = gw.distance_matrix(blobs()[0], square=True).astype(np.float32)
    assert numpy_peak(lambda: gw.chameleon(D, 3, metric="precomputed")) < 0.2 * D.nbytes


def with_cell(value, convert=lambda rows: rows):
    rows = GRID[:9].tolist()
    rows[4][1] = rows[7][0] = value
    return convert(rows)


BAD_CELLS = {
    "nan": with_cell(np.nan, np.array),
    "nan, fortran": with_cell(np.nan, np.asfortranarray),
    "inf": with_cell(np.inf, np.float32),
    "-inf": with_cell(-np.inf),
    "None": with_cell(None),
    "text": with_cell("n/a"),
    "text of a number": with_cell("1.5"),
    "text array": with_cell("n/a", np.array),
    "complex": with_cell(1j),
    "complex array": with_cell(1j, np.array),
    "masked": np.ma.masked_equal(with_cell(-99), -99),
    "pandas NA": with_cell(None, lambda rows: pd.DataFrame(rows).astype("Int64")),
    "pandas text": with_cell("n/a", pd.DataFrame),
    "polars null": with_cell(None, lambda rows: pl.DataFrame(rows, orient="row")),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("kind", BAD_CELLS)
def test_the_first_bad_cell_is_named(kind, call):
    with pytest.raises(ValueError, match="row 4, column 1 "):
        CALLS[call](BAD_CELLS[kind])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("cell", ["setosa", datetime.datetime(2020, 1, 1)])
def test_a_column_that_holds_no_numbers_is_named(frame, cell):
    with pytest.raises(ValueError, match="row 0, column 1 "):
        gw.mst(frame({"size": [1.0, 2.0], "other": [cell, cell]}))


def test_sparse_rows_get_advice_where_they_are_not_taken():
    with pytest.raises(TypeError, match="TruncatedSVD"):
        gw.priority_mst(sparse.csr_matrix(GRID), 2)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([1.0, 2.0, 3.0], r"reshape\(-1, 1\)"),
        (np.zeros((4, 3, 2)), r"\(4, 3, 2\)"),
        (np.zeros((4, 0)), "0 columns"),
        ([[1, 2, 3], [3]], "equal length"),
        ([[10**400, 1, 1]], "range"),
        ("points.csv", "not str"),
        ({"x": [1, 2]}, "not dict"),
        (np.broadcast_to(0.0, (2**31, 3)), "2147483648 rows; the limit is 2147483647"),
    ],
)
def test_what_is_no_table(call, X, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        CALLS[call](X)


@pytest.mark.parametrize(
    ("function", "name", "value", "error"),
    [
        (gw.chameleon, "n_clusters", 0, ValueError),
        (gw.chameleon, "n_clusters", -1, ValueError),
        (gw.chameleon, "n_clusters", 10**30, ValueError),
        (gw.chameleon, "n_clusters", 2.5, TypeError),
        (gw.chameleon, "n_clusters", True, TypeError),
        (gw.chameleon, "n_neighbors", 0, ValueError),
        (gw.chameleon, "max_part_fraction", 0, ValueError),
        (gw.chameleon, "max_part_fraction", 1.5, ValueError),
        (gw.chameleon, "rule", "product", TypeError),
        (gw.chameleon, "rule", gw.Product, TypeError),
        (gw.chameleon, "metric", "furlongs", ValueError),
        (gw.chameleon, "metric", len, TypeError),
        (gw.chameleon, "noise", "no", TypeError),
        (gw.chameleon, "exact", "yes", ValueError),
        (gw.chameleon, "n_jobs", 0, ValueError),
        (gw.chameleon, "n_jobs", 1.5, TypeError),
        (gw.chameleon, "progress", "bar", TypeError),
        (gw.priority_mst, "n_clusters", None, TypeError),
        (gw.knn, "k", 0, ValueError),
        (gw.mst, "algorithm", "kruskal", ValueError),
        (gw.distance_matrix, "metric", "precomputed", ValueError),
    ],
)
def test_bad_parameters_are_named(function, name, value, error):
    with pytest.raises(error, match=name):
        function(GOOD, **{name: value})


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: gw.priority_mst(GOOD, 2, alpha=0), "alpha"),
        (lambda: gw.priority_mst(GOOD, 2, alpha=1), "alpha"),
        (lambda: gw.priority_mst(GOOD, 2, alpha=np.nan), "alpha"),
        (lambda: gw.Product(alpha=-1), "alpha"),
        (lambda: gw.Thresholds(np.inf, 1), "interconnectivity"),
        (lambda: gw.Thresholds(1, np.nan), "closeness"),
        (lambda: gw.Adaptive(min_cluster_size=0), "min_cluster_size"),
        (lambda: gw.Neighbors([[0, 1]], [[0.5]]), "shape"),
        (lambda: gw.chameleon(gw.Neighbors([[1], [2]], [[1], [1]])), "row 1 lists neighbour 2"),
        (lambda: gw.chameleon(gw.Neighbors([[1], [0]], [[1], [-1]])), "row 1.*-1"),
        (lambda: gw.chameleon(gw.knn(GOOD, 5, GOOD + 1)), "queries"),
    ],
)
def test_bad_values_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_numpy_scalars_are_parameters_too():
    result = gw.chameleon(GOOD, np.int32(2), rule=gw.Product(np.float32(2)), noise=np.False_)
    assert result.sizes.tolist() == [20, 20]


def test_lists_from_other_libraries_may_hold_the_row_itself_and_padding():
    X, truth = blobs()
    found = gw.knn(X, 16, queries=X)
    indices = np.pad(found.indices, [(0, 0), (0, 2)], constant_values=-1).astype(np.int32)
    distances = np.pad(found.distances, [(0, 0), (0, 2)], constant_values=np.inf)
    wrapped, own = gw.chameleon(gw.Neighbors(indices, distances), 3), gw.chameleon(gw.knn(X, 15), 3)
    assert_array_equal(wrapped.labels, truth)
    assert_array_equal(wrapped.linkage, own.linkage)
    assert (wrapped.exact, own.exact) == (False, True)


def test_only_numpy_is_needed_and_a_missing_extra_is_named():
    code = """
import sys
for package in "scipy sklearn matplotlib pandas polars click tqdm dask".split():
    sys.modules[package] = None
import graftwood as gw
result = gw.chameleon([[0], [1], [9]], 2, progress=True)
for use in result.plot, lambda: __import__("graftwood.sklearn"):
    try:
        use()
    except ImportError as error:
        print(error)
"""
    for_plot, for_sklearn = python(code).splitlines()
    assert for_plot.endswith('pip install ".[plot]"')
    assert for_sklearn.endswith('pip install ".[sklearn]"')
