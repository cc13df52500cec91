"""`distance_matrix`, `knn` and `mst` against brute force, under every metric."""

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import KINDS, cloud
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

import graftwood as gw

ALGORITHMS = ("auto", "prim", "boruvka")
# Boruvka needs a neighbour search, which tables and sets lack.
WITHOUT_SEARCH = ("auto", "prim")

# On small integers these are computed without rounding, so ties are ties in both programs.
EXACT_ON_GRIDS = ("euclidean", "manhattan", "chebyshev", "hamming", "jaccard")

# The references lose digits where the library does not: near angles of 0 and of pi.
SLACK = {"cosine": 1e-14, "haversine": 1e-7}


def suited(X, metric):
    """Bend rows into what the metric accepts, keeping their copies."""
    if metric == "haversine":
        return np.sin(X[:, [0, -1]]) * np.array([1.5, 3], X.dtype)
    if metric == "cosine":
        return X + (X == 0).all(axis=1, keepdims=True)
    return (X > 0.5).astype(X.dtype) if metric in ("jaccard", "hamming") else X


def assert_close(found, expected, metric):
    assert_allclose(found, expected, rtol=1e-12, atol=SLACK.get(metric, 0))


def check_lists(found, D, k, metric, rank, *, ties_are_exact, skip_self):
    indices, distances = brute_force.nearest(D, k, rank, skip_self=skip_self)
    assert found.exact
    assert_close(found.distances, distances, metric)
    assert_close(np.take_along_axis(D, found.indices, axis=1), distances, metric)
    assert (np.diff(found.distances) >= 0).all()
    assert (np.diff(np.sort(found.indices)) > 0).all()
    if skip_self:
        assert (found.indices != np.arange(len(D))[:, None]).all()
    if ties_are_exact:
        assert_array_equal(found.indices, indices)


def check_tree(tree, D, weights, metric):
    assert tree.edges.shape == (len(D) - 1, 2)
    assert connected_components(coo_array((np.ones(len(D) - 1), tree.edges.T), D.shape))[0] == 1
    assert (np.diff(tree.weights) >= 0).all()
    assert_close(tree.weights, weights, metric)
    assert_close(D[tuple(tree.edges.T)], weights, metric)


def check_everything(kind, rows, columns, metric, k, seed):
    X = suited(cloud(kind, rows, columns, seed), metric)
    queries = np.vstack([suited(cloud(kind, rows // 4 + 1, columns, seed + 1), metric), X[:5]])
    D, to_queries = brute_force.distances(X, X, metric), brute_force.distances(queries, X, metric)
    np.fill_diagonal(D, 0)

    assert_close(gw.distance_matrix(X, metric=metric), squareform(D, checks=False), metric)
    assert_close(gw.distance_matrix(X, metric=metric, square=True), D, metric)
    assert_close(gw.distance_matrix(queries, X, metric=metric), to_queries, metric)

    ties = {"rank": brute_force.ranks(X), "ties_are_exact": metric in EXACT_ON_GRIDS}
    check_lists(gw.knn(X, k, metric=metric), D, k, metric, **ties, skip_self=True)
    found = gw.knn(X, k + 1, queries, metric=metric)
    check_lists(found, to_queries, k + 1, metric, **ties, skip_self=False)

    algorithms = WITHOUT_SEARCH if metric == "jaccard" else ALGORITHMS
    trees = [gw.mst(X, metric=metric, algorithm=algorithm) for algorithm in algorithms]
    check_tree(trees[0], D, brute_force.spanning_weights(D), metric)
    for tree in trees[1:]:
        assert_array_equal(tree.edges, trees[0].edges)
        assert_array_equal(tree.weights, trees[0].weights)


@pytest.mark.parametrize("metric", brute_force.METRICS)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from(KINDS),
    rows=st.integers(2, 130),
    columns=st.integers(1, 10) | st.integers(1, 200),
    k=st.integers(1, 70),
    seed=st.integers(0, 2**32),
)
def test_small_inputs(metric, kind, rows, columns, k, seed):
    check_everything(kind, rows, columns, metric, min(k, rows - 1), seed)


# Few columns reach the k-d tree, and many the tiles.
@pytest.mark.parametrize(
    ("kind", "rows", "columns", "metric", "k"),
    [
        ("grid", 1500, 1, "euclidean", 3),
        ("clustered", 3000, 2, "euclidean", 10),
        ("grid", 2000, 3, "euclidean", 15),
        ("grid", 2500, 6, "euclidean", 10),
        ("grid", 2000, 11, "euclidean", 1),
        ("grid", 1500, 7, "manhattan", 15),
        ("grid", 1500, 9, "chebyshev", 5),
        ("copies", 1500, 5, "euclidean", 40),
        ("float32", 1500, 9, "euclidean", 1),
        ("clustered", 2100, 24, "euclidean", 10),
        ("grid", 1200, 33, "euclidean", 15),
        ("float32", 1100, 200, "euclidean", 10),
        ("gaussian", 1200, 3, "cosine", 10),
        ("clustered", 1200, 65, "cosine", 10),
        ("grid", 1200, 2, "manhattan", 10),
        ("gaussian", 1000, 30, "manhattan", 5),
        ("grid", 1200, 4, "chebyshev", 10),
        ("clustered", 1000, 30, "chebyshev", 5),
        ("gaussian", 1500, 2, "haversine", 10),
        ("gaussian", 1000, 14, "hamming", 10),
        ("gaussian", 1000, 70, "jaccard", 10),
    ],
)
def test_large_inputs(kind, rows, columns, metric, k):
    check_everything(kind, rows, columns, metric, k, seed=rows + columns)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("condensed", [False, True])
def test_precomputed_distances(kind, condensed):
    D = brute_force.distances(cloud(kind, 200, 3, seed=1))
    given = squareform(D) if condensed else D
    by_row = {"rank": np.arange(200), "ties_are_exact": True}
    found = gw.knn(given, 7, metric="precomputed")
    check_lists(found, D, 7, "precomputed", **by_row, skip_self=True)
    found = gw.knn(given, 7, D[:9] + 1, metric="precomputed")
    check_lists(found, D[:9] + 1, 7, "precomputed", **by_row, skip_self=False)
    for algorithm in WITHOUT_SEARCH:
        tree = gw.mst(given, metric="precomputed", algorithm=algorithm)
        check_tree(tree, D, brute_force.spanning_weights(D), "precomputed")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("columns", [1, 2, 3, 6, 12])
def test_tied_edges_go_by_rank(algorithm, columns):
    X = cloud("grid", 400, columns, seed=columns)
    rows = np.argsort(brute_force.ranks(X), kind="stable")
    expected = rows[np.array(brute_force.spanning_edges(brute_force.distances(X[rows])))]
    found = gw.mst(X, algorithm=algorithm).edges
    assert set(map(frozenset, found.tolist())) == set(map(frozenset, expected.tolist()))


def test_rare_values_in_many_columns():
    """Each column splits a few rows off the rest, which makes the deepest tree there is."""
    rng = np.random.default_rng(0)
    X = np.zeros((2600, 120))
    X[np.arange(2040), np.arange(2040) // 17] = 50
    X[:, :4] += rng.integers(9, size=(2600, 4))
    D = brute_force.distances(X, X, "manhattan")
    ties = {"rank": brute_force.ranks(X), "ties_are_exact": True}
    check_lists(gw.knn(X, 20, metric="manhattan"), D, 20, "manhattan", **ties, skip_self=True)
    check_tree(gw.mst(X, metric="manhattan"), D, brute_force.spanning_weights(D), "manhattan")


def test_other_libraries_names_for_metrics():
    for alias, expected in {"l2": 5, "l1": 7, "cityblock": 7}.items():
        assert gw.distance_matrix([[0, 0], [3, 4]], metric=alias).tolist() == [expected]


@pytest.mark.parametrize("spread", [2, 4, 40])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_far_clusters_in_many_columns(spread, offset):
    """Large blocks that lie apart are sifted by their shadows, which must lose no pair."""
    rng = np.random.default_rng(spread)
    centers = spread * rng.normal(size=(5, 30)) + offset
    *clusters, queries = (center + rng.normal(size=(450, 30)) for center in centers)
    X = np.vstack(clusters)
    D = brute_force.distances(X)
    check_tree(gw.mst(X), D, brute_force.spanning_weights(D), "euclidean")
    ties = {"rank": brute_force.ranks(X), "ties_are_exact": True}
    to_queries = brute_force.distances(queries, X)
    check_lists(gw.knn(X, 8, queries), to_queries, 8, "euclidean", **ties, skip_self=False)


@pytest.mark.parametrize("spread", [1e-13, 1e-9, 1e-5, 1e-2])
@pytest.mark.parametrize("on_a_line", [False, True])
def test_far_groups_in_many_columns_have_the_tree_that_prim_finds(spread, on_a_line):
    rng = np.random.default_rng(0)
    centres = np.outer(range(7), np.eye(30)[0]) if on_a_line else rng.normal(size=(7, 30))
    X = centres[np.arange(2800) % 7] + spread * rng.normal(size=(2800, 30))
    assert_array_equal(gw.mst(X).edges, gw.mst(X, algorithm="prim").edges)
    queries = X[::7] + 0.4 * np.eye(30)[0]
    nearest = np.sort(gw.distance_matrix(queries, X))[:, :3]
    assert_array_equal(gw.knn(X, 3, queries).distances, nearest)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_rows_of_nearly_all_zeros_have_the_distances_of_the_matrix(metric):
    rng = np.random.default_rng(0)
    X = np.zeros((600, 203))
    np.put_along_axis(X, rng.integers(203, size=(600, 3)), rng.random((600, 3)), axis=1)
    nearest = np.sort(gw.distance_matrix(X, X, metric=metric))[:, 1:41]
    assert_array_equal(gw.knn(X, 40, metric=metric).distances, nearest)
