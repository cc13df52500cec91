"""Ordinary inputs with an obvious answer: repeated rows, small groups, and clean clusters."""

import numpy as np
import pytest
from samples import blobs, same_partition
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import radius_neighbors_graph

import graftwood as gw


def nearly_always(check):
    """`check(rng)` must hold on 19 of 20 seeds."""
    failed = [seed for seed in range(20) if not check(np.random.default_rng(seed))]
    assert len(failed) <= 1, failed


def groups(rng, centres, sizes, deviation=1.0):
    truth = np.repeat(np.arange(len(centres)), sizes)
    centres = np.asarray(centres, dtype=float)
    return centres[truth] + rng.normal(0, deviation, (len(truth), centres.shape[1])), truth


def is_found(X, truth, **options):
    return same_partition(gw.chameleon(X, **options).labels, truth)


@pytest.mark.parametrize("deviation", [0, 1e-9])
@pytest.mark.parametrize("columns", [1, 2, 8])
@pytest.mark.parametrize("count", [2, 3, 5, 7, 10])
def test_far_piles_are_clusters(count, columns, deviation):
    def check(rng):
        centres = 100 * (np.arange(count)[:, None] + rng.uniform(0, 0.4, (count, columns)))
        return is_found(*groups(rng, centres, 100, deviation))

    nearly_always(check)


@pytest.mark.parametrize("columns", [2, 3, 20])
@pytest.mark.parametrize("count", [4, 7, 10])
def test_scattered_piles_of_any_size_are_clusters(count, columns):
    def check(rng):
        centres = rng.normal(0, 100, (count, columns))
        return is_found(*groups(rng, centres, rng.integers(20, 500, count), 0))

    nearly_always(check)


@pytest.mark.parametrize("columns", [1, 2])
def test_far_groups_of_a_few_whole_numbers(columns):
    def check(rng):
        X, truth = groups(rng, 100 * np.arange(4)[:, None] * np.ones(columns), 500, 0)
        return is_found(X + rng.integers(0, 5, (2000, 1)), truth)

    nearly_always(check)


@pytest.mark.parametrize(("columns", "deviation"), [(1, 1.5), (1, 4), (2, 2), (3, 1.5)])
def test_one_rounded_blob_is_one_cluster(columns, deviation):
    nearly_always(
        lambda rng: gw.chameleon(rng.normal(0, deviation, (3000, columns)).round()).n_clusters == 1
    )


@pytest.mark.parametrize("jitter", [0, 1e-9])
@pytest.mark.parametrize("copies", [60, 1000])
def test_a_far_pile_beside_blobs_is_a_cluster_and_no_noise(copies, jitter):
    def check(rng):
        X, truth = groups(rng, 15 * np.vstack([np.eye(5), -np.ones(5)]), 150)
        pile = 40 + rng.normal(0, jitter, (copies, 5))
        labels = gw.chameleon(np.vstack([X, pile]), noise=True).labels
        truth = np.append(truth, [6] * copies)
        return (labels[900:] >= 0).mean() > 0.9 and same_partition(
            labels[labels >= 0], truth[labels >= 0]
        )

    nearly_always(check)


@pytest.mark.parametrize("strays", [[30], [30, -12, 45]])
def test_only_the_strays_beside_a_pile_are_noise(strays):
    labels = gw.chameleon(np.append(np.zeros(100), strays)[:, None], noise=True).labels
    assert labels.tolist() == [0] * 100 + [-1] * len(strays)


@pytest.mark.parametrize(
    ("shape", "fewest", "most"), [((6, 5), 5, 12), ((3, 1), 3, 4), ((9, 9), 4, 8), ((4, 4), 5, 40)]
)
def test_small_far_groups_are_clusters(shape, fewest, most):
    centres = 100 * np.indices(shape).reshape(2, -1).T
    nearly_always(
        lambda rng: is_found(*groups(rng, centres, rng.integers(fewest, most + 1, len(centres))))
    )


@pytest.mark.parametrize("columns", [2, 10])
@pytest.mark.parametrize("small", [4, 10, 25])
def test_small_far_groups_beside_large_ones_are_clusters(small, columns):
    centres = 40 * np.eye(columns)[[0, 1, 0, 1]] * [[1], [1], [-1], [-1]]
    nearly_always(lambda rng: is_found(*groups(rng, centres, [600, 400, small, small])))


@pytest.mark.parametrize("metres", [0, 3, 10])
def test_a_lone_fix_between_two_trios_is_noise(metres):
    def check(rng):
        places, _ = groups(rng, [[0, 0], [400, 0], [200, 0]], [3, 3, 1], metres)
        X = np.radians([48.2, 16.4]) + places / 6.371e6
        labels = gw.chameleon(X, metric="haversine", noise=True).labels
        return labels.tolist() in ([0, 0, 0, 1, 1, 1, -1], [1, 1, 1, 0, 0, 0, -1])

    nearly_always(check)


@pytest.mark.parametrize("jitter", [0, 1e-12, 1e-6, 1e-3, 0.01, 0.03])
@pytest.mark.parametrize("copies", [3, 8, 10])
def test_near_copies_behave_as_copies(copies, jitter):
    def check(rng):
        X, truth = groups(rng, 20 * np.eye(4)[:3], 50)
        X, rows = groups(rng, X, copies, jitter)
        return is_found(X, truth[rows])

    nearly_always(check)


@pytest.mark.parametrize("columns", [2, 4, 10])
@pytest.mark.parametrize("copies", [[1, 3, 9], [1, 1, 20], [1, 100, 200]], ids=str)
def test_blobs_whose_rows_are_repeated_unequally(copies, columns):
    def check(rng):
        X, truth = groups(rng, 40 * np.arange(3)[:, None] * np.ones(columns), 200)
        return is_found(X, truth, sample_weight=np.array(copies)[truth])

    nearly_always(check)


@pytest.mark.parametrize("rows", [[1000], [300] * 3, [2000] * 2])
@pytest.mark.parametrize("columns", [1, 2, 3, 5])
def test_the_rim_of_a_clean_blob_is_no_noise(columns, rows):
    def check(rng):
        X, _ = groups(rng, 20 * np.arange(len(rows))[:, None] * np.ones(columns), rows)
        return gw.chameleon(X, noise=True).n_noise <= 0.05 * len(X)

    nearly_always(check)


@pytest.mark.parametrize("apart", [4, 8])
def test_the_thick_of_a_hump_is_no_noise(apart):
    def check(rng):
        X, truth = groups(rng, [[0], [apart]], 500)
        return (gw.chameleon(X, noise=True).labels[abs(X[:, 0] - apart * truth) < 1] >= 0).all()

    nearly_always(check)


def test_no_scored_level_has_a_cluster_of_one_or_two_rows():
    for seed in range(40, 80):
        result = gw.chameleon(np.random.default_rng(seed).normal(size=(300, 2)), 10)
        assert result.sizes.min() >= 3
        assert result.cut(len(result.merge_scores) + 1).sizes.min() >= 3


@pytest.mark.parametrize("n_clusters", [None, 8])
def test_noise_leaves_each_cluster_its_least_size(n_clusters):
    def check(rng):
        X, _ = groups(rng, rng.uniform(0, 40, (5, 2)), [200, 100, 40, 28, 26])
        X = np.vstack([X, rng.uniform(-10, 50, (150, 2))])
        rule = gw.Adaptive(min_cluster_size=25)
        return gw.chameleon(X, n_clusters, rule=rule, noise=True).sizes.min() >= 25

    assert all(check(np.random.default_rng(seed)) for seed in range(20))


def test_the_components_of_a_given_graph_stay_apart():
    graph = radius_neighbors_graph(blobs((3000, 3000))[0], 0.03, mode="distance")
    count, components = connected_components(graph, directed=False)
    labels = gw.chameleon(graph, metric="precomputed").labels
    assert count > 2000
    assert len(set(zip(labels, components, strict=True))) == labels.max() + 1 >= count
