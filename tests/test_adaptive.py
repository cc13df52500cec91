"""The default rule: its quality on generated sets, small groups, automatic K and noise."""

import runpy

import adaptive_reference
import numpy as np
import pytest
from samples import TESTS, blobs, same_partition
from scipy.spatial.distance import pdist, squareform

import graftwood as gw
from graftwood import _core

GENERATORS = runpy.run_path(str(TESTS.parent / "benches" / "generators.py"))
generate = GENERATORS["generate"]

# The least mean ARI over SEEDS at 2,000 rows: about 0.03 below what the rule scores.
FLOORS = {
    "overlapping": 0.89,
    "stretched": 0.93,
    "sizes": 0.96,
    "densities": 0.93,
    "heavy_tails": 0.88,
    "curves": 0.97,
    "spirals": 0.97,
    "rings": 0.97,
    "moons": 0.97,
    "slabs": 0.97,
    "bands": 0.97,
    "many_columns": 0.97,
    "sheets": 0.90,
    "topics": 0.76,
    "clumps": 0.82,
    "rounded": 0.89,
    "background": 0.97,
    "streaks": 0.95,
    "bridges": 0.97,
}
SEEDS = range(2000, 2005)


def ari(truth, labels):
    return gw.compare(truth[truth > 0], labels[truth > 0]).adjusted_rand


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("columns", [2, 4, 12])
def test_the_rule_matches_its_reference(columns, seed):
    X, _ = blobs((50, 35, 25), columns, seed, gap=4)
    levels, scores, chosen = adaptive_reference.cluster(squareform(pdist(X)))
    no_limits = {"band": 1e9, "band_sides": 1e9, "band_hops": 1e9, "clump_gap": 1e9}
    [fit] = _core.sweep(X, "euclidean", ("adaptive", 1), [no_limits], (None, None))
    np.testing.assert_allclose(fit["merge_scores"][::-1, 0], scores, rtol=1e-3)
    # Further down, walks between two or three rows end in ties.
    for n_clusters, labels in enumerate(levels[:12], 1):
        assert same_partition(fit["tree"].cut(n_clusters)[0], labels)
    assert fit["n_clusters"] == chosen


@pytest.mark.parametrize("family", ["topics", "sheets"])
def test_cosine_gives_the_clusters_of_unit_rows(family):
    X, y = generate(family, 2000, SEEDS[0])
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    plain, cosine = gw.chameleon(X), gw.chameleon(X, metric="cosine")
    assert ari(plain.labels + 1, cosine.labels) > 0.99
    assert ari(plain.cut(y.max()).labels + 1, cosine.cut(y.max()).labels) > 0.99


def test_cosine_lists_give_the_clusters_of_euclidean_ones():
    X, _ = generate("topics", 2000, SEEDS[0])
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    plain, cosine = (gw.chameleon(gw.knn(X, 30, metric=m)) for m in ("euclidean", "cosine"))
    assert cosine.cut(20).labels.tolist() == plain.cut(20).labels.tolist()


@pytest.mark.parametrize("family", ["overlapping", "topics", "heavy_tails"])
def test_repeating_every_row_changes_nothing(family):
    X, _ = generate(family, 1000, SEEDS[0])
    once, often = (gw.chameleon(np.repeat(X, n, axis=0), noise=True).labels for n in (1, 7))
    assert often.tolist() == np.repeat(once, 7).tolist()


@pytest.mark.parametrize("family", ["overlapping", "topics", "sheets"])
@pytest.mark.parametrize("rule", [gw.Adaptive(), gw.Product(), gw.Thresholds(0.5, 0.5)], ids=str)
def test_suggested_cuts_differ(family, rule):
    result = gw.chameleon(generate(family, 3000, SEEDS[1])[0], rule=rule)
    levels, scores = np.array(result.suggested_cuts).T
    assert levels[0] == result.n_clusters
    assert len(levels) == 3 or (len(levels) == 2 and rule != gw.Adaptive())
    assert (np.diff(np.log(np.sort(levels))) >= np.log(1.299)).all()
    assert (np.diff(scores) <= 0).all()
    assert scores.sum() <= 1


def test_the_scores_of_thresholds_add_up_to_at_most_one():
    cuts = gw.chameleon(blobs((200, 200))[0], rule=gw.Thresholds(0.5, 0.5)).suggested_cuts
    assert sum(cut.score for cut in cuts) <= 1


def test_every_family_has_a_floor():
    assert set(FLOORS) == set(GENERATORS["FAMILIES"])


@pytest.mark.parametrize("family", FLOORS)
def test_quality_floor(family):
    sets = (generate(family, 2000, seed) for seed in SEEDS)
    assert (
        np.mean([ari(y, gw.chameleon(X, int(y.max())).labels) for X, y in sets]) >= FLOORS[family]
    )


@pytest.mark.parametrize("family", ["overlapping", "sizes", "spirals", "streaks", "rounded"])
def test_quality_holds_on_a_large_input(family):
    X, y = generate(family, 200_000, SEEDS[0])
    assert ari(y, gw.chameleon(X, int(y.max())).labels) >= FLOORS[family] - 0.02


def test_borders_between_overlapping_blobs_are_nearly_the_best():
    centres = 4.0 * np.indices((4, 4)).reshape(2, -1).T
    X = np.repeat(centres, 600, axis=0) + np.random.default_rng(0).normal(size=(9600, 2))
    best = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
    assert gw.compare(best, gw.chameleon(X, 16).labels).accuracy > 0.96


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("rows", "columns"), [(1000, 2), (1000, 10), (20_000, 2)])
def test_tiny_far_blobs_are_clusters(rows, columns, seed):
    X, truth = blobs((rows, 10, 10), columns, seed, gap=20)
    assert same_partition(gw.chameleon(X, 3).labels, truth)


@pytest.mark.parametrize("rows", [20, 60])
def test_a_tight_far_blob_is_a_cluster(rows):
    X, truth = blobs((20_000, rows))
    X[truth == 1] = 40 + X[truth == 1] / 1e4
    assert same_partition(gw.chameleon(X, 2).labels, truth)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("strays", [[[0, 500]], [[0, 500], [0, 501]], [[0, 1e9], [-70, 0]]])
def test_stray_rows_use_up_no_cluster(strays, seed):
    X, truth = blobs((300, 300), seed=seed, gap=6)
    labels = gw.chameleon(np.vstack([X, strays]), 2).labels
    assert ari(truth + 1, labels[: len(X)]) > 0.95


def test_clumps_of_near_copies_use_up_no_cluster():
    X, truth = blobs((3000, 3000), columns=8, gap=6)
    near_copies = np.repeat(X[::200], 20, axis=0)
    near_copies += np.random.default_rng(1).normal(0, 1e-3, near_copies.shape)
    labels = gw.chameleon(np.vstack([X, near_copies]), 2).labels
    assert ari(truth + 1, labels[: len(X)]) > 0.95


@pytest.mark.parametrize("small", [14, 30])
def test_groups_under_min_cluster_size_join_their_nearest(small):
    X, truth = blobs((400, 400, small), gap=5)
    X[truth == 2, 0] += 100
    assert gw.chameleon(X, 2).sizes.tolist() == [800, small]
    labels = gw.chameleon(X, 2, rule=gw.Adaptive(min_cluster_size=small + 1)).labels
    assert ari(np.minimum(truth, 1) + 1, labels) > 0.93
    assert gw.chameleon(X, 2, rule=gw.Adaptive(min_cluster_size=small)).sizes[1] == small


@pytest.mark.parametrize("family", ["overlapping", "background", "rounded", "clumps"])
@pytest.mark.parametrize("least", [20, 150])
@pytest.mark.parametrize("as_graph", [False, True])
def test_every_scored_level_respects_min_cluster_size(family, least, as_graph):
    X, _ = generate(family, 3000, SEEDS[0])
    result = gw.chameleon(
        gw.knn(X, 15) if as_graph else X, rule=gw.Adaptive(min_cluster_size=least)
    )
    finest = len(result.merge_scores) + 1
    assert finest > 5
    assert result.cut(finest).sizes.min() >= least


def test_a_min_cluster_size_above_all_the_rows_leaves_one_cluster():
    result = gw.chameleon(blobs()[0], rule=gw.Adaptive(min_cluster_size=10**6))
    assert result.n_clusters == 1
    assert result.cut(3).n_clusters == 3


def test_many_small_clusters():
    X, truth = blobs([8] * 300, gap=60)
    assert same_partition(gw.chameleon(X, 300).labels, truth)


@pytest.mark.parametrize("family", ["overlapping", "streaks", "sheets"])
def test_points_distances_and_neighbours_agree(family):
    X, y = generate(family, 1500, SEEDS[0])
    labels = gw.chameleon(X, int(y.max())).labels
    for other in (
        gw.chameleon(pdist(X), int(y.max()), metric="precomputed"),
        gw.chameleon(gw.knn(X, 30), int(y.max())),
        gw.chameleon(X[:, ::-1] * 3.7 + 11, int(y.max())),
    ):
        assert gw.compare(labels, other.labels).accuracy > 0.99


def test_a_star_of_neighbours():
    rows = 50_000
    hubs = np.zeros((rows, 1), dtype=int)
    hubs[0] = 1
    result = gw.chameleon(gw.Neighbors(hubs, np.linspace(1, 2, rows)[:, None]))
    # Were each row scored against the hub, the time would be quadratic.
    assert len(result.merge_scores) == 0
    assert result.n_clusters == 1


@pytest.mark.parametrize("rows", [300, 5000])
@pytest.mark.parametrize("columns", [1, 2, 3, 20])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_one_cluster_is_found_in_a_blob_or_in_noise(draw, columns, rows):
    sets = (getattr(np.random.default_rng(seed), draw)((rows, columns)) for seed in SEEDS)
    assert sum(gw.chameleon(X).n_clusters == 1 for X in sets) >= (3 if columns == 1 else 4)


@pytest.mark.parametrize(
    ("columns", "rule"), [(2, gw.Adaptive()), (10, gw.Adaptive()), (2, gw.Product())]
)
def test_the_number_of_clear_blobs_is_found(columns, rule):
    X, _ = blobs((500, 400, 300, 300, 200), columns, gap=7)
    assert gw.chameleon(X, rule=rule).n_clusters == 5


def test_the_automatic_level_has_a_quality_floor():
    sets = (generate(family, 2000, SEEDS[0]) for family in FLOORS)
    assert np.mean([ari(y, gw.chameleon(X).labels) for X, y in sets]) >= 0.8


def test_suggested_cuts_show_both_levels_of_nested_clusters():
    pair, _ = blobs((300, 300), gap=6)
    X = np.vstack([pair, pair[::-1] * 1.1 + [0, 50], pair * 0.9 + [70, 0]])
    cuts = gw.chameleon(X).suggested_cuts
    assert {cut.n_clusters for cut in cuts[:2]} == {3, 6}
    assert 0.5 < sum(cut.score for cut in cuts) <= 1 + 1e-12


def test_background_noise_is_flagged():
    scores = []
    for X, y in (generate("background", 5000, seed) for seed in SEEDS):
        flagged = gw.chameleon(X, int(y.max()), noise=True).labels < 0
        assert flagged[y > 0].mean() < 0.03
        scores.append(flagged[y == 0].mean())
    # About a sixth of the noise falls on the bands.
    assert np.mean(scores) > 0.7


def test_even_data_and_sparse_clusters_are_not_noise():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.random((3000, 2)), rng.random((1000, 2)) * 2 + 2])
    assert (gw.chameleon(X, 2, noise=True).labels < 0).mean() < 0.02


def test_outlier_scores_grow_with_distance_and_shrink_with_copies():
    X, _ = blobs((2000,))
    strays = [[0, 6], [12, 0], [0, -30]]
    scores = gw.chameleon(np.vstack([X, strays]), 1).outlier_scores
    assert 0.8 < np.median(scores) < 1.2
    assert 1.4 < scores[-3] < scores[-2] < scores[-1]
    repeated = gw.chameleon(np.vstack([X, strays, [strays[0]] * 50]), 1).outlier_scores
    assert repeated[-1] < scores[-3] / 3


def test_parts_grow_where_each_would_touch_all_the_others():
    X = np.random.default_rng(0).normal(size=(15_000, 30))
    neighbors = gw.knn(X, 15)
    result = gw.chameleon(neighbors)
    limited = gw.chameleon(neighbors, max_part_fraction=36 / len(X))
    assert len(result.merge_scores) < 0.6 * len(limited.merge_scores)
    assert result.n_clusters == limited.n_clusters == 1


def test_the_chosen_level_seldom_cuts_a_thin_ring_into_arcs():
    found = []
    for seed in range(100, 120):
        rng = np.random.default_rng(seed)
        angle = rng.uniform(0, 2 * np.pi, 2000)
        ring = 8 * np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.3, (2000, 2))
        found.append(gw.chameleon(np.vstack([ring, rng.normal(size=(500, 2))])).n_clusters)
    assert found.count(2) >= 15


def test_triples_that_all_list_one_hub_stay_whole():
    rows = np.arange(6000)
    first = rows // 3 * 3
    indices = np.c_[first + (rows + 1) % 3, first + (rows + 2) % 3, np.where(rows < 3, 3, 0)]
    labels = gw.chameleon(gw.Neighbors(indices, np.tile([1, 1.1, 1.2], (6000, 1))), 1500).labels
    assert labels.max() == 1499
    assert (labels == labels[first])[6:].all()


def test_a_fit_ends_where_approximate_search_stays_stuck():
    topics, y = generate("topics", 70_000, 0)
    X = (topics @ np.random.default_rng(0).normal(size=(100, 384))).astype(np.float32)
    assert ari(y, gw.chameleon(X, int(y.max()), metric="cosine").labels) > 0.5
