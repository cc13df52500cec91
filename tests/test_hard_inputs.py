"""Data that breaks clustering libraries: copies, ties, extreme values, tiny and broken input."""

import os

import brute_force
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, both_methods, cloud, every_rule, same_partition
from scipy import sparse
from scipy.spatial.distance import squareform

import graftwood as gw

FITS = {
    "priority_mst": gw.priority_mst,
    "Adaptive": gw.chameleon,
    "Product": lambda X, k: gw.chameleon(X, k, rule=gw.Product()),
    "Thresholds": lambda X, k: gw.chameleon(X, k, rule=gw.Thresholds(0.5, 0.5)),
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)

RNG = np.random.default_rng(0)


def assert_sound(result, n_clusters):
    assert set(result.labels) == set(range(n_clusters))
    assert np.isfinite(result.merge_scores.tolist()).all()
    assert np.isfinite(result.suggested_cuts).all()
    assert result.outlier_scores is None or np.isfinite(result.outlier_scores).all()


COPIES = {
    "four of each": np.repeat(RNG.normal(size=(50, 2)), 4, axis=0),
    "a heap of one": np.vstack([np.ones((20_000, 2)), RNG.normal(size=(100, 2))]),
    "signed zeros": np.array([[0.0, 1], [-0.0, 1], [3, 0.0], [3, -0.0], [9, 9]]),
}


@every_fit
@pytest.mark.parametrize("name", COPIES)
def test_copies_share_a_label(fit, name):
    X = RNG.permutation(COPIES[name])
    rank, result = brute_force.ranks(X), fit(X, 3)
    assert_sound(result, 3)
    assert same_partition(result.cut(rank.max() + 1).labels, rank)
    with pytest.raises(ValueError, match=f"{rank.max() + 2}.*{rank.max() + 1}"):
        fit(X, rank.max() + 2)


def test_a_heap_of_copies_in_knn_and_mst():
    X = COPIES["a heap of one"]
    assert not gw.knn(X, 10).distances[:20_000].any()
    assert np.count_nonzero(gw.mst(X).weights) == 100


def test_two_identical_rows():
    X = [[1, 2], [5, 5], [1, 2]]
    found, tree = gw.knn(X, 1), gw.mst(X)
    assert found.indices[[0, 2], 0].tolist() == [2, 0]
    assert found.distances[:, 0].tolist() == [0, 5, 0]
    assert (tree.edges[0].tolist(), tree.weights.tolist()) == ([0, 2], [0, 5])


TIES = {
    "square grid": np.indices((25, 25)).reshape(2, -1).T,
    "0/1 columns": RNG.integers(2, size=(400, 10)),
    "vertical line": np.column_stack([np.ones(40), np.arange(40)]),
    "constant column": np.column_stack([RNG.normal(size=(300, 2)), np.full(300, 7)]),
    "adjacent floats": np.column_stack(
        [RNG.choice([0.3, 0.1 + 0.2], 300), RNG.integers(3, size=300)]
    ),
    "powers of two": 2.0 ** np.arange(201)[:, None],
}


@every_fit
@pytest.mark.parametrize("name", TIES)
def test_ties_do_not_depend_on_row_order(fit, name):
    X = TIES[name]
    order, result = np.random.default_rng(1).permutation(len(X)), fit(X, 4)
    assert_sound(result, 4)
    assert_array_equal(fit(X[order], 4).labels, result.labels[order])


def assert_searches_match_brute_force(X):
    D = brute_force.distances(X)
    indices, distances = brute_force.nearest(D, 5, brute_force.ranks(X))
    found = gw.knn(X, 5)
    assert_array_equal(found.indices, indices)
    assert_allclose(found.distances, distances, rtol=1e-14)
    assert_allclose(gw.distance_matrix(X, square=True), D, rtol=1e-14)
    for algorithm in ("prim", "boruvka"):
        assert_allclose(gw.mst(X, algorithm=algorithm).weights, brute_force.spanning_weights(D))


@pytest.mark.parametrize("name", TIES)
def test_searches_among_ties(name):
    assert_searches_match_brute_force(TIES[name])


@pytest.mark.parametrize("columns", [2, 100])
@pytest.mark.parametrize(
    ("offset", "steps", "dtype"),
    [(4e5, [0, 1, 5, 6, 11], np.float32), (1.5e9, range(0, 90, 3), float)],
)
def test_small_differences_far_from_the_origin(columns, offset, steps, dtype):
    X = offset + np.random.default_rng(2).choice(steps, (600, columns))
    assert_searches_match_brute_force(X.astype(dtype))
    # No one centre is near both halves.
    X[::2] *= -1
    assert_searches_match_brute_force(X.astype(dtype))


@pytest.mark.parametrize("scale", [1e300, 1e-300])
@pytest.mark.parametrize(
    "call",
    [
        gw.distance_matrix,
        gw.mst,
        gw.chameleon,
        lambda X: gw.knn(X, 3),
        lambda X: gw.priority_mst(X, 3),
    ],
)
def test_extreme_magnitudes_are_refused(scale, call):
    with pytest.raises(ValueError, match="range"):
        call(blobs()[0] * scale)


@pytest.mark.parametrize("columns", [2, 60])
@pytest.mark.parametrize("power", [-400, 400])
def test_magnitudes_inside_the_range_change_nothing(columns, power):
    X = cloud("clustered", 600, columns, seed=3)
    scaled = X * 2.0**power
    assert_array_equal(gw.knn(scaled, 5).distances, gw.knn(X, 5).distances * 2.0**power)
    assert_array_equal(gw.mst(scaled).edges, gw.mst(X).edges)
    for rule in gw.Adaptive(), gw.Product():
        labels = [gw.chameleon(rows, 20, rule=rule, noise=True).labels for rows in (X, scaled)]
        assert_array_equal(*labels)


@both_methods
def test_a_million_points_on_a_line(fit):
    X = np.arange(1e6)[:, None]
    assert np.count_nonzero(np.diff(fit(X, 5).labels)) == 4


def test_searches_on_a_million_points_on_a_line():
    X = np.arange(1e6)[:, None]
    assert (gw.mst(X).weights == 1).all()
    assert (gw.knn(X, 1).distances == 1).all()


@every_rule
@pytest.mark.parametrize("seed", range(5))
def test_a_gap_beats_balance(rule, seed):
    X, truth = blobs((1000, 100, 100), seed=seed)
    assert same_partition(gw.chameleon(X, 3, rule=rule).labels, truth)


@every_rule
def test_a_disconnected_graph_gives_exactly_the_clusters_asked_for(rule):
    X, truth = blobs([150] * 5)
    for given in X, gw.knn(X, 10):
        two, nine = (gw.chameleon(given, k, rule=rule) for k in (2, 9))
        assert_sound(two, 2)
        assert_sound(nine, 9)
        assert len(set(zip(truth, two.labels, strict=True))) == 5


@every_fit
@pytest.mark.parametrize("rows", [1, 2, 3, 7])
@pytest.mark.parametrize("columns", [1, 3, 10])
def test_tiny_inputs(fit, rows, columns):
    X = cloud("gaussian", rows, columns, seed=rows)
    for k in range(1, rows + 1):
        result = fit(X, k)
        assert_sound(result, k)
        assert result.linkage.shape == (rows - 1, 4)
        assert_array_equal(result.predict(X), result.labels)
        assert_array_equal(result.membership(X).argmax(axis=1), result.labels)
        assert_array_equal(result.labels[result.medoids], range(k))
    with pytest.raises(ValueError, match=f"{rows + 1}.* {rows}"):
        fit(X, rows + 1)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_tiny_searches(rows):
    X = cloud("gaussian", rows, 2, seed=rows)
    assert gw.mst(X).edges.shape == (rows - 1, 2)
    assert gw.distance_matrix(X).shape == (rows * (rows - 1) // 2,)
    assert gw.chameleon(X, n_neighbors=50).n_clusters == 1
    with pytest.raises(ValueError, match=f"k is {rows}.* {rows} rows"):
        gw.knn(X, rows)


@pytest.mark.parametrize(
    "call", [gw.mst, gw.chameleon, lambda X: gw.knn(X, 1), lambda X: gw.priority_mst(X, 1)]
)
def test_no_rows(call):
    with pytest.raises(ValueError, match="0 rows"):
        call(np.empty((0, 2)))


UNDER_A_METRIC = [
    gw.distance_matrix,
    gw.mst,
    gw.chameleon,
    lambda X, metric: gw.knn(X, 1, metric=metric),
]


@pytest.mark.parametrize("call", UNDER_A_METRIC)
def test_rows_that_a_metric_cannot_take(call):
    with pytest.raises(ValueError, match="row 2, column 0 is NaN"):
        call([[1, 2], [0, 0], [np.nan, 1]], metric="cosine")
    with pytest.raises(ValueError, match="radians"):
        call([[48.9, 2.4], [51.5, -0.1]], metric="haversine")


def test_nearly_parallel_rows():
    X = np.array([1, 2, 3]) * (1 + 1e-15 * np.random.default_rng(4).integers(-5, 5, (200, 3)))
    for distances in (
        gw.distance_matrix(X, metric="cosine"),
        gw.knn(X, 3, metric="cosine").distances,
    ):
        assert 0 <= distances.min() <= distances.max() < 1e-25


def test_parallel_rows_are_copies_under_cosine():
    X = [[1, 2], [3, 6], [5, 1], [-1, 4]]
    assert gw.chameleon(X, 3, metric="cosine").sizes.tolist() == [2, 1, 1]


def test_opposite_poles():
    places = [[np.pi / 2, 0], [-np.pi / 2, 1]], [[0.3, 1], [-0.3, 1 - np.pi]]
    assert_allclose([gw.distance_matrix(pair, metric="haversine") for pair in places], np.pi)


@every_rule
@pytest.mark.parametrize(
    "form",
    [
        lambda D: D.astype(np.float32),
        squareform,
        lambda D: squareform(D).astype(np.float32),
        lambda D: D * (1 + 1e-13 * np.tri(len(D))),
        lambda D: np.where(
            np.tri(len(D)), D.astype(np.float32), np.nextafter(D.astype(np.float32), 99)
        ),
    ],
)
def test_precomputed_forms(rule, form):
    X, truth = blobs()
    given = form(brute_force.distances(X))
    assert_array_equal(gw.chameleon(given, 3, rule=rule, metric="precomputed").labels, truth)


def changed(D, where, value):
    D = D.copy()
    D[where] = value
    return D


SQUARE = brute_force.distances(blobs((10, 10))[0])


@pytest.mark.parametrize("call", UNDER_A_METRIC[1:])
@pytest.mark.parametrize(
    ("D", "cause"),
    [
        (SQUARE[:5], "not square"),
        (sparse.csr_array(SQUARE[:5]), "not square"),
        (np.ones(4), "condensed"),
        (changed(SQUARE, ([2, 3], [3, 2]), -1), "row 2, column 3.*negative"),
        (changed(SQUARE, ([2, 3], [3, 2]), np.nan), "row 2, column 3"),
        (changed(SQUARE, (2, 3), 99), "symmetric"),
        (np.exp(-SQUARE), "diagonal|similarit"),
    ],
)
def test_precomputed_mistakes(call, D, cause):
    with pytest.raises(ValueError, match=cause):
        call(D, metric="precomputed")


@every_rule
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_graph_with_stored_zeros_self_loops_and_empty_rows(rule, form):
    X, truth = blobs()
    X[1] = X[0]
    found = gw.knn(X, 11, queries=X)
    lengths = np.full(len(X), 11)
    lengths[50] = 0
    others = np.arange(len(X)) != 50
    entries = found.distances[others].ravel(), found.indices[others].ravel()
    graph = form(sparse.csr_array((*entries, np.r_[0, lengths.cumsum()])))

    result = gw.chameleon(graph, 3, rule=rule, metric="precomputed")
    assert_sound(result, 3)
    assert_array_equal(result.labels, truth)
    finest = result.cut(len(X) - 1)
    assert finest.labels[0] == finest.labels[1]
    assert graph.nnz == lengths.sum()


def test_in_a_sparse_graph_a_missing_entry_is_no_edge():
    path = sparse.csr_array(([0.0, 2.0, 3.0], ([0, 1, 2], [1, 2, 3])), shape=(4, 4))
    assert gw.mst(path, metric="precomputed").weights.tolist() == [0, 2, 3]
    assert_sound(gw.chameleon(sparse.csr_array((5, 5)), 2, metric="precomputed"), 2)


def test_distances_from_over_65536_rows():
    X = np.arange(70_000.0)[:, None]
    assert_array_equal(gw.distance_matrix(X, X[-3:]), abs(X - X[-3:].T))
    assert_array_equal(gw.distance_matrix(X[-3:], X), abs(X - X[-3:].T).T)


@pytest.mark.skipif("GRAFTWOOD_LARGE_TESTS" not in os.environ, reason="takes 18 GB of memory")
def test_a_condensed_matrix_past_32_bit_offsets():
    n = 65_600
    condensed = gw.distance_matrix(np.arange(n)[:, None])
    assert len(condensed) == n * (n - 1) // 2 > 2**31
    for row in (0, 32_768, 65_000, n - 2):
        start = row * n - row * (row + 1) // 2
        assert_array_equal(condensed[start : start + n - 1 - row], range(1, n - row))


def test_a_distance_matrix_that_cannot_fit():
    with pytest.raises(MemoryError, match=r"400000\.0 GB"):
        gw.distance_matrix(np.zeros((10_000_000, 1), np.float32))
    assert gw.distance_matrix([[0], [1]]).tolist() == [1]
