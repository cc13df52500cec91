"""Sparse rows give what their dense copies give."""

import pickle

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import same_partition, word_counts
from scipy import sparse
from sklearn.pipeline import make_pipeline

import graftwood as gw
from graftwood.sklearn import Chameleon, KNeighborsTransformer

METRICS = ["cosine", "euclidean", "manhattan", "jaccard"]
COUNTS, TOPICS = word_counts()

VALUES = {
    "ones": lambda rng, shape: np.ones(shape),
    "counts": lambda rng, shape: rng.integers(-2, 4, shape).astype(float),
    "single": lambda rng, shape: rng.normal(size=shape).astype(np.float32),
    "timestamps": lambda rng, shape: 1.5e9 + 3 * rng.integers(0, 5, shape),
    "magnitudes": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-99, 99, shape),
}


@st.composite
def tables(draw):
    """Some rows are repeated, some are empty, and in wide tables most share no column."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(2, 150)), draw(st.sampled_from([1, 3, 9, 40, 700]))
    is_stored = rng.random(shape) < draw(st.sampled_from([1, 3, 20])) / shape[1]
    X = VALUES[draw(st.sampled_from(list(VALUES)))](rng, shape) * is_stored
    return X[rng.integers(len(X), size=len(X))] if draw(st.booleans()) else X


def assert_same_lists(found, expected):
    assert_array_equal(found.distances, expected.distances)
    assert_array_equal(found.indices, expected.indices)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(tables(), st.sampled_from(METRICS), st.integers(1, 20))
def test_the_same_distances_and_ties_as_dense_rows(X, metric, k):
    rows, k, queries = sparse.csr_array(X), min(k, len(X) - 1), np.roll(X[::3], 1, axis=0)
    queries[::2] = queries[::2, ::-1]
    assert_array_equal(*(gw.distance_matrix(x, metric=metric) for x in (rows, X)))
    assert_same_lists(*(gw.knn(x, k, metric=metric) for x in (rows, X)))
    expected = gw.knn(X, k, queries, metric=metric)
    assert_same_lists(gw.knn(rows, k, sparse.csr_array(queries), metric=metric), expected)
    found, expected = (gw.mst(x, metric=metric) for x in (rows, X))
    assert_array_equal(found.weights, expected.weights)
    assert_array_equal(found.edges, expected.edges)


@pytest.mark.parametrize(
    ("rows", "columns", "entries", "k"),
    [
        pytest.param(9000, 60, 3, 15, id="several tiles, and ties"),
        pytest.param(1500, 900, 3, 15, id="few rows share a column"),
        pytest.param(600, 500, 80, 15, id="long rows, with mutual neighbours"),
        pytest.param(2500, 50, 10, 600, id="long lists"),
        pytest.param(70, 4000, 1900, 3, id="lanes of about 256 entries"),
        pytest.param(40, 20_000, 8200, 2, id="scores that could overflow"),
    ],
)
@pytest.mark.parametrize("values", ["ones", "single"])
def test_larger_tables_give_the_same_lists_as_dense_rows(rows, columns, entries, k, values):
    rng, shape = np.random.default_rng(rows), (rows, columns)
    X = VALUES[values](rng, shape) * (rng.random(shape) < entries / columns)
    for metric in "cosine", "manhattan":
        assert_same_lists(*(gw.knn(x, k, metric=metric) for x in (sparse.csr_array(X), X)))
    assert_same_lists(*(gw.knn(x, k, -X[:40], metric="cosine") for x in (sparse.csr_array(X), X)))


def test_rows_too_alike_for_sixteen_bits_are_told_apart():
    rng = np.random.default_rng(0)
    X = rng.random((8, 30)).repeat([20] * 7 + [900], axis=0) + rng.normal(0, 1e-7, (1040, 30))
    assert_same_lists(*(gw.knn(x, 5, metric="cosine") for x in (sparse.csr_array(X), X)))


@pytest.mark.parametrize("n_jobs", [1, 4])
@pytest.mark.parametrize("spread", [0, 0.2])
def test_rows_whose_neighbours_all_come_later(n_jobs, spread):
    """Rows are ranked by the shared column, and each is nearest to those with most in it."""
    rng, n = np.random.default_rng(0), 1500
    shared = np.repeat([0.2, 0.5, 1.0], n // 3) + spread * rng.random(n)
    X = np.c_[shared, np.eye(n)]
    found = gw.knn(sparse.csr_array(X), 7, metric="cosine", n_jobs=n_jobs)
    assert_same_lists(found, gw.knn(X, 7, metric="cosine"))


@pytest.mark.parametrize("metric", METRICS)
def test_against_brute_force(metric):
    table = brute_force.distances(COUNTS.toarray(), metric=metric)
    found = gw.knn(COUNTS, 7, metric=metric)
    assert_allclose(found.distances, np.sort(table)[:, 1:8], atol=1e-12)
    assert_allclose(np.take_along_axis(table, found.indices, 1), found.distances, atol=1e-12)
    for algorithm in "prim", "boruvka":
        weights = gw.mst(COUNTS, metric=metric, algorithm=algorithm).weights
        assert_allclose(weights, brute_force.spanning_weights(table), atol=1e-12)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dok"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.longdouble])
def test_any_format(form, kind, dtype):
    rows = kind(COUNTS[:50].astype(dtype)).asformat(form)
    assert_same_lists(gw.knn(rows, 3), gw.knn(COUNTS[:50].toarray(), 3))


def test_unsorted_and_repeated_entries_and_stored_zeros_are_left_as_they_are():
    entries = [1.0, 2.0, 3.0, 0.0, 4.0, -4.0, 5.0], [2, 0, 2, 1, 0, 0, 1], [0, 3, 4, 6, 7]
    rows = sparse.csr_array(entries, shape=(4, 3))
    for metric in METRICS:
        assert_same_lists(*(gw.knn(x, 2, metric=metric) for x in (rows, rows.toarray())))
    assert (rows.data.tolist(), rows.indices.tolist(), rows.indptr.tolist()) == entries


def test_hashed_features_cost_nothing_for_unused_columns():
    columns = COUNTS.indices.astype(np.int64) * (2**24 + 1)
    wide = sparse.csr_array((COUNTS.data, columns, COUNTS.indptr), (len(TOPICS), 2**32 - 1))
    result = gw.chameleon(wide, 3, metric="cosine")
    assert same_partition(result.labels, TOPICS)
    assert_array_equal(result.predict(wide), result.labels)


@pytest.mark.parametrize("metric", ["cosine", "jaccard"])
def test_topics_are_found_in_any_row_order_and_on_any_threads(metric):
    labels = gw.chameleon(COUNTS, 3, metric=metric).labels
    assert gw.compare(TOPICS, labels).adjusted_rand > 0.95
    order = np.random.default_rng(0).permutation(len(labels))
    assert_array_equal(
        gw.chameleon(COUNTS[order], 3, metric=metric, n_jobs=1).labels, labels[order]
    )


def test_a_result_takes_new_rows_in_either_form_and_is_saved(tmp_path):
    training, new = COUNTS[:200].copy(), COUNTS[200:]
    result = gw.chameleon(training, 3, metric="cosine")
    expected = result.labels[gw.knn(training.toarray(), 1, new, metric="cosine").indices[:, 0]]
    training.data[:] = 1
    result.save(tmp_path / "result.npz")
    for again in result, gw.load(tmp_path / "result.npz"), pickle.loads(pickle.dumps(result)):
        assert_array_equal(again.predict(new), expected)
        assert_array_equal(again.predict(new.toarray()), expected)
        assert_array_equal(again.membership(new).argmax(axis=1), expected)
        assert_array_equal(again.labels[again.medoids], [0, 1, 2])


def test_in_a_pipeline():
    graph = KNeighborsTransformer(10, metric="cosine")
    expected = graph.fit_transform(COUNTS.toarray())
    assert (graph.fit_transform(COUNTS) != expected).nnz == 0
    pipeline = make_pipeline(graph, Chameleon(3, metric="precomputed"))
    assert gw.compare(TOPICS, pipeline.fit_predict(COUNTS)).adjusted_rand > 0.95


@pytest.mark.parametrize(
    ("rows", "metric", "cause"),
    [
        ([[1, 0], [0, 0], [0, np.inf]], "cosine", "row 2, column 1 is inf"),
        ([[1, 0], [0, np.nan]], "jaccard", "row 1, column 1 is NaN"),
        ([[1, 0], [0, 1e300]], "euclidean", "row 1, column 1 .* range"),
        ([[1, 0], [1, 1e-300]], "euclidean", "rows 0 and 1 differ only"),
        ([[1, 0], [0, 1]], "chebyshev", "cosine, euclidean, manhattan or jaccard"),
        ([1, 0, 2], "euclidean", "2-D"),
        (np.zeros((0, 3)), "cosine", "0 rows"),
        (np.zeros((3, 0)), "cosine", "0 columns"),
    ],
)
def test_errors_name_the_cause(rows, metric, cause):
    with pytest.raises(ValueError, match=cause):
        gw.chameleon(sparse.coo_array(np.array(rows)), metric=metric)


def test_a_result_is_explained_and_drawn():
    from matplotlib.figure import Figure

    result = gw.chameleon(COUNTS, 3, metric="cosine", sample_weight=np.arange(len(TOPICS)) % 9 > 0)
    assert (result.stability() > 0.9).all()
    for profile in result.describe():
        assert (result.labels[list(profile.examples)] == profile.cluster).all()
    assert result.plot(ax=Figure().subplots()).has_data()
    assert gw.mst(COUNTS).plot(COUNTS, ax=Figure().subplots()).has_data()
