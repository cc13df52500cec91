"""Under cosine, a row of zeros is at distance 1 from every other, and in no cluster."""

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import word_counts
from scipy.cluster.hierarchy import fcluster, is_valid_linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

import graftwood as gw

COUNTS = word_counts()[0].toarray()[np.r_[:200, [0] * 40]]
IS_BLANK = np.isin(np.arange(len(COUNTS) + 4), [0, 1, 77, 243])
X = np.zeros((len(IS_BLANK), COUNTS.shape[1]))
X[~IS_BLANK] = COUNTS


def distances(x, y):
    table = np.ones((len(x), len(y)))
    directed = x.any(axis=1), y.any(axis=1)
    if all(map(np.any, directed)):
        table[np.ix_(*directed)] = brute_force.distances(x[directed[0]], y[directed[1]], "cosine")
    return table


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 25), st.sampled_from([0.1, 0.5, 1]), st.data())
def test_geometry_against_brute_force(seed, rows, blank_share, data):
    rng, k = np.random.default_rng(seed), data.draw(st.integers(1, rows - 1))
    x = rng.normal(size=(rows, 3)) * (rng.random((rows, 1)) > blank_share)
    y = rng.normal(size=(4, 3)) * (rng.random((4, 1)) > 0.5)
    table = distances(x, x) * (1 - np.eye(rows))
    assert_allclose(gw.distance_matrix(x, metric="cosine", square=True), table, atol=1e-12)
    assert_allclose(squareform(gw.distance_matrix(x, metric="cosine")), table, atol=1e-12)
    assert_allclose(gw.distance_matrix(y, x, metric="cosine"), distances(y, x), atol=1e-12)
    tree = gw.mst(x, metric="cosine")
    assert_allclose(tree.weights, brute_force.spanning_weights(table), atol=1e-12)
    assert_allclose(table[*tree.edges.T], tree.weights, atol=1e-12)
    assert not gw.SpanningTree(tree.edges, tree.weights).cut(1).any()

    np.fill_diagonal(table, np.inf)
    for queries, expected in (None, table), (y, distances(y, x)):
        found = gw.knn(x, k, queries, metric="cosine")
        assert_allclose(found.distances, np.sort(expected)[:, :k], atol=1e-12)
        assert_allclose(np.take_along_axis(expected, found.indices, 1), found.distances, atol=1e-12)
        assert np.diff(np.sort(found.indices)).all()
    order = rng.permutation(rows)
    listed, shuffled = (gw.knn(rows, k, metric="cosine").indices for rows in (x, x[order]))
    assert_array_equal(x[order][shuffled], x[listed][order])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("noise", [False, True])
def test_they_are_in_no_cluster_and_change_no_other_label(form, noise, tmp_path):
    gw.chameleon(form(X), metric="cosine", noise=noise).save(tmp_path / "result.npz")
    loaded = gw.load(tmp_path / "result.npz")
    without = gw.chameleon(form(COUNTS), metric="cosine", noise=noise)
    assert loaded.suggested_cuts == without.suggested_cuts
    for level in 1, 3, 30:
        result, expected = loaded.cut(level), without.cut(level)
        assert (result.labels[IS_BLANK] == -1).all()
        assert_array_equal(result.labels[~IS_BLANK], expected.labels)
        assert_array_equal(result.sizes, expected.sizes)
        assert_array_equal(X[result.medoids], COUNTS[expected.medoids])
        assert_array_equal(result.predict(form(X)), result.labels)
        assert_array_equal(result.membership(X)[~IS_BLANK], expected.membership(COUNTS))
        assert_allclose(result.membership(X[:1]), 1 / level)
    assert is_valid_linkage(loaded.linkage)
    assert len(set(fcluster(loaded.linkage, 3, "maxclust")[~IS_BLANK])) == 3
    assert np.isfinite(loaded.outlier_scores).all()
    assert_array_equal(loaded.stability(), without.stability())


def test_our_lists_and_spanning_trees_remember_them():
    for label in (
        lambda rows: gw.chameleon(gw.knn(rows, 15, metric="cosine"), 3).labels,
        lambda rows: gw.mst(rows, metric="cosine").cut(3),
        lambda rows: gw.mst(rows, metric="cosine").cut(distance=0.6),
    ):
        assert (label(X)[IS_BLANK] == -1).all()
        assert_array_equal(label(X)[~IS_BLANK], label(COUNTS))


def test_nothing_but_zeros_is_an_error():
    with pytest.raises(ValueError, match="every row is all zeros"):
        gw.chameleon(np.zeros((5, 2)), metric="cosine")
