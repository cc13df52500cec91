"""Searching many embeddings: recall, exact distances, and files too large for memory."""

import pickle

import numpy as np
import pytest
import samples
from scipy.spatial.distance import cdist

import graftwood as gw
from graftwood.sklearn import KNeighborsTransformer

ROWS = 24_000


@pytest.fixture(scope="module")
def points():
    """Ten overlapping clusters of 12 dimensions in 48 columns, with some rows repeated."""
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=ROWS)
    latent = rng.normal(size=(ROWS, 12)) + 1.5 * rng.normal(size=(10, 12))[truth]
    X = (latent @ rng.normal(size=(12, 48))).astype(np.float32)
    X[-100:], truth[-100:] = X[:100], truth[:100]
    return X, truth


@pytest.mark.parametrize(
    ("metric", "k"), [("euclidean", 15), ("cosine", 15), ("euclidean", 2), ("euclidean", 22)]
)
def test_most_neighbours_are_found_at_their_exact_distances(points, metric, k):
    X, _ = points
    found = gw.knn(X, k, metric=metric, exact=False)
    assert not found.exact
    rows = np.arange(0, ROWS, 20)
    D = cdist(X[rows], X, metric)
    D[np.arange(len(rows)), rows] = np.inf
    listed = np.take_along_axis(D, found.indices[rows], axis=1)
    np.testing.assert_allclose(found.distances[rows], listed, rtol=1e-9, atol=1e-12)
    assert (listed <= np.partition(D, k - 1)[:, k - 1 : k]).mean() >= 0.95
    assert (np.diff(found.distances) >= 0).all()
    assert (np.diff(np.sort(found.indices)) > 0).all()
    assert found.indices.min() >= 0


def test_the_answer_is_the_same_for_any_row_order_and_thread_count(points):
    X, _ = points
    order = np.random.default_rng(1).permutation(ROWS)
    found, shuffled = gw.knn(X, 15, exact=False), gw.knn(X[order], 15, exact=False, n_jobs=1)
    np.testing.assert_array_equal(shuffled.distances, found.distances[order])
    np.testing.assert_array_equal(X[order][shuffled.indices[:500]], X[found.indices[order[:500]]])


def test_the_answer_is_the_same_on_every_instruction_set(points, tmp_path):
    np.save(tmp_path / "X.npy", points[0])
    code = """
import sys, zlib, numpy as np, graftwood as gw
print(zlib.crc32(gw.knn(np.load(sys.argv[1]), 15, exact=False).indices))
"""
    levels = ["avx512", "avx2", "baseline"]
    assert len({samples.python(code, tmp_path / "X.npy", GRAFTWOOD_SIMD=s) for s in levels}) == 1


def test_clusters_are_as_good_as_with_exact_search(points):
    X, truth = points
    rough, exact = (gw.chameleon(X, 10, n_neighbors=20, exact=flag) for flag in (False, True))
    assert (rough.exact, exact.exact) == (False, True)
    scores = [gw.compare(truth, result.labels).adjusted_rand for result in (rough, exact)]
    assert scores[0] >= scores[1] - 0.01


def test_search_stays_exact_where_that_is_cheap(points):
    X, _ = points
    islands = X + np.float32(1000) * (np.arange(ROWS) % 40)[:, None]
    assert gw.knn(islands, 5, exact="auto").exact
    assert gw.knn(X[:2000], 5, exact=False).exact
    assert gw.knn(X[:, :2], 5, exact=False).exact


def test_auto_stays_exact_on_noise_that_approximate_search_finds_hard():
    noise = np.random.default_rng(0).normal(size=(20_000, 24))
    assert not gw.knn(noise, 30, exact=False).exact
    assert gw.knn(noise, 30, exact="auto").exact


def test_auto_does_not_take_ties_for_noise():
    ratings = np.random.default_rng(0).integers(3, size=(40_000, 14))
    assert not gw.knn(ratings, 30, exact="auto").exact


def test_auto_is_approximate_where_that_is_cheaper(points):
    assert not gw.knn(points[0], 15, exact="auto").exact


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_an_approximate_fit_predicts_almost_as_exact_search_would(points, metric):
    X, new = points[0][2000:], points[0][100:2000]
    result = gw.chameleon(X, 10, metric=metric, exact=False)
    assert not result.exact
    labels = result.predict(new)
    assert (labels == result.labels[gw.knn(X, 1, new, metric=metric).indices[:, 0]]).mean() > 0.99
    np.testing.assert_array_equal(result.predict(X), result.labels)
    np.testing.assert_array_equal(result.membership(new).argmax(axis=1), labels)
    np.testing.assert_array_equal(result.predict(new[::-7], n_jobs=1), labels[::-7])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).predict(new), labels)


@pytest.mark.parametrize("kind", samples.MIXTURES)
def test_new_rows_of_every_group_find_their_neighbours(kind):
    X, groups = samples.mixture(kind, 22_000)
    is_new = np.arange(len(X)) % 5 == 0
    transformer = KNeighborsTransformer(9, exact=False).fit(X[~is_new])
    found = transformer.transform(X[is_new]).data.reshape(-1, 10)
    recalls = (found <= gw.knn(X[~is_new], 10, X[is_new]).distances[:, -1:]).mean(axis=1)
    assert min(np.bincount(groups[is_new], recalls) / np.bincount(groups[is_new])) >= 0.85
    again = pickle.loads(pickle.dumps(transformer)).transform(X[is_new][:50])
    np.testing.assert_array_equal(again.data, found[:50].ravel())


def test_data_without_structure_falls_back_on_exact_search():
    X = np.random.default_rng(2).normal(size=(17_000, 100)).astype(np.float32)
    found = gw.knn(X, 5, exact=False)
    assert found.exact
    np.testing.assert_array_equal(found.indices, gw.knn(X, 5).indices)


def test_a_file_too_large_for_memory_gives_the_same_answers(points, tmp_path):
    np.save(tmp_path / "X.npy", points[0])
    code = """
import sys, zlib, numpy as np, graftwood as gw
X = np.load(sys.argv[1], mmap_mode="r")
for found in (
    gw.knn(X, 15, metric="cosine", exact=False).indices,
    gw.knn(X, 5).distances,
    gw.knn(X, 3, queries=X[::-2] + 1).indices,
    gw.mst(X).edges,
    gw.priority_mst(X[:8000], 10).labels,
    gw.chameleon(X, 10).labels,
):
    print(zlib.crc32(found))
"""
    in_blocks = samples.python(code, tmp_path / "X.npy", GRAFTWOOD_MEMORY="3000000")
    assert in_blocks == samples.python(code, tmp_path / "X.npy")


def test_tight_clusters_far_apart_keep_their_recall(points):
    """One byte a value can't tell the rows of such a cluster apart."""
    X = points[0] + np.float32(2000) * (np.arange(ROWS) % 2)[:, None].astype(np.float32)
    found = gw.knn(X, 15, exact=False)
    assert not found.exact
    assert (found.distances <= gw.knn(X, 15).distances[:, -1:]).mean() >= 0.95


def test_long_lists_keep_their_recall():
    rng = np.random.default_rng(3)
    X = (rng.normal(size=(50_000, 8)) @ rng.normal(size=(8, 32))).astype(np.float32)
    found = gw.knn(X, 40, exact=False)
    assert not found.exact
    kth = gw.knn(X, 41, queries=X[::50]).distances[:, -1:]
    assert (found.distances[::50] <= kth).mean() >= 0.95


@pytest.mark.parametrize(
    ("kind", "k", "metric"),
    [(kind, k, "euclidean") for kind in samples.MIXTURES for k in (10, 30)]
    + [("tight", 15, "cosine")],
)
def test_every_group_of_rows_has_good_recall(kind, k, metric):
    X, groups = samples.mixture(kind, 32_000 if k == 30 else 18_000, seed=k)
    found = gw.knn(X, k, metric=metric, exact=False)
    assert not found.exact
    assert min(samples.recall_of_each_group(found, X, groups, metric)) >= 0.85
    assert (np.diff(np.sort(np.c_[found.indices, range(len(X))])) > 0).all()


def test_tight_groups_in_a_large_cloud_are_searched_and_clustered_as_by_exact_search():
    rng = np.random.default_rng(0)
    bulk = samples.low_rank_cloud(rng, 32_000, 12)
    centres = bulk[0] + rng.normal(0, 0.003, (3, 64))
    X = np.vstack([bulk, *(rng.normal(centre, 0.001, (150, 64)) for centre in centres)])
    X = X.astype(np.float32)
    found = gw.knn(X, 15, exact=False)
    assert not found.exact
    exact = gw.knn(X, 16, queries=X[-450:])
    np.testing.assert_array_equal(found.indices[-450:], exact.indices[:, 1:])
    labels = gw.chameleon(X, 4, exact=False).labels
    assert samples.same_partition(labels[-450:], np.repeat(range(3), 150))


def test_the_default_fit_of_a_very_large_cloud_keeps_its_tight_groups_apart():
    rng = np.random.default_rng(2)
    bulk = samples.low_rank_cloud(rng, 90_000, 12)
    centres = bulk[0] + rng.normal(0, 0.003, (3, 64))
    X = np.vstack([bulk, *(rng.normal(centre, 0.001, (150, 64)) for centre in centres)])
    labels = gw.chameleon(X.astype(np.float32)).labels
    assert samples.same_partition(labels[-450:], np.repeat(range(3), 150))


def test_ties_alone_do_not_make_the_search_exact():
    rng = np.random.default_rng(0)
    X = (samples.low_rank_cloud(rng, 20_000, 6, 48) > 0).astype(np.float32)
    X = np.c_[X, (samples.low_rank_cloud(rng, 20_000, 3, 16) > 0)]
    found = gw.knn(X, 10, exact=False)
    assert not found.exact
    assert (found.distances[::20] <= gw.knn(X, 11, X[::20]).distances[:, -1:]).mean() >= 0.95
