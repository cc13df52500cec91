"""`Product` and `Thresholds` through the public interface, on inputs that are hard for them."""

import numpy as np
import pytest
from scipy import sparse

import graftwood as gw

RULES = pytest.mark.parametrize("rule", [gw.Product(), gw.Thresholds(0.5, 0.5)], ids=repr)


def blobs(sizes, centres, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(size=(len(truth), 2))
    return noise + np.asarray(centres, dtype=float)[truth], truth


def same_groups(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


@RULES
@pytest.mark.parametrize("seed", range(3))
def test_a_gap_beats_the_wish_for_balance(rule, seed):
    points, truth = blobs([1000, 100, 100], [[0, 0], [50, 0], [0, 50]], seed)
    assert same_groups(gw.chameleon(points, 3, rule=rule).labels, truth)


@RULES
def test_near_components_merge_first(rule):
    points, truth = blobs([100] * 5, [[0, 0], [30, 0], [500, 0], [540, 0], [600, 0]])
    result = gw.chameleon(points, 9, rule=rule)
    assert len(set(result.labels)) == 9
    for groups in [0, 1, 2, 3, 4], [0, 0, 2, 3, 4], [0, 0, 2, 2, 4], [0, 0, 2, 2, 2]:
        assert same_groups(result.cut(len(set(groups))).labels, np.array(groups)[truth])


def test_given_only_a_graph_small_components_merge_first():
    points, truth = blobs([30, 200, 40], [[0, 0], [30, 0], [900, 0]])
    result = gw.chameleon(gw.knn(points, 10), 2, rule=gw.Product())
    assert same_groups(result.labels, truth == 1)


def test_twenty_thousand_components_keep_their_order():
    # Pairs 1 apart, in twos 10 apart, in two groups far from each other.
    place = np.arange(40_000)
    line = place % 2 + 10.0 * (place // 2 % 2) + 100.0 * (place // 4) + 1e7 * (place >= 10_000)
    result = gw.chameleon(line[:, None], 2, rule=gw.Product(), n_neighbors=1)
    assert same_groups(result.labels, place >= 10_000)
    assert same_groups(result.cut(10_000).labels, place // 4)
    assert same_groups(result.cut(20_000).labels, place // 2)


@RULES
def test_a_graph_without_edges_still_gives_every_level(rule):
    result = gw.chameleon(sparse.csr_array((500, 500)), 7, rule=rule, metric="precomputed")
    assert len(set(result.labels)) == 7


def test_product_separates_touching_rings():
    rng = np.random.default_rng(0)
    angles, truth = rng.uniform(0, 2 * np.pi, 4000), rng.integers(2, size=4000)
    radii = 1 + 0.45 * truth + rng.normal(scale=0.06, size=4000)
    points = radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    bridge = np.c_[np.linspace(1, 1.45, 8), np.zeros(8)]
    labels = gw.chameleon(np.r_[points, bridge], 2, rule=gw.Product()).labels
    assert gw.compare(truth, labels[:4000]).adjusted_rand > 0.98


@RULES
def test_the_tree_ignores_threads_row_order_and_powers_of_two(rule):
    rng = np.random.default_rng(0)
    points = rng.integers(150, size=(12_000, 2)).astype(float)
    order = rng.permutation(len(points))
    expected = gw.chameleon(points, 5, rule=rule, n_jobs=1)
    for scale in 2.0**-300, 1.0, 2.0**300:
        result = gw.chameleon(scale * points[order], 5, rule=rule, n_jobs=2)
        for level in 2, 5, 30, 3000:
            assert np.array_equal(result.cut(level).labels, expected.cut(level).labels[order])


@RULES
def test_distances_that_span_two_hundred_doublings(rule):
    result = gw.chameleon(2.0 ** np.arange(201)[:, None], 4, rule=rule)
    assert len(set(result.labels)) == 4
    assert np.isfinite(np.asarray(result.merge_scores.tolist())).all()


@pytest.mark.parametrize("alpha", [0.0, 1e4, 1e308])
def test_any_exponent_gives_finite_scores(alpha):
    result = gw.chameleon(blobs([500], [[0, 0]])[0], 3, rule=gw.Product(alpha=alpha))
    assert np.isfinite(np.asarray(result.merge_scores.tolist())).all()


@pytest.mark.parametrize("phase", ["graph", "partition", "parts", "merging"])
def test_an_interrupt_in_any_phase_leaves_the_next_call_working(phase):
    points = blobs([20_000], [[0, 0]])[0]

    def interrupt(name, *_):
        if name == phase:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gw.chameleon(points, 2, rule=gw.Product(), progress=interrupt)
    assert gw.chameleon(points[:500], 2, rule=gw.Product()).n_clusters == 2
