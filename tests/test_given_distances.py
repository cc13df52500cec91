"""Tables, graphs and neighbour lists give the clusters that their points give."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import blobs, cloud, every_rule, same_partition
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import neighbors
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.pipeline import make_pipeline

import graftwood as gw
from graftwood.sklearn import Chameleon, KNeighborsTransformer

X, TRUTH = blobs()
D = cdist(X, X)
ROUNDED, ROUNDED_TRUTH = blobs((3000, 3000, 3000), gap=20)
ROUNDED = (2 * ROUNDED).round()


def precomputed(distances, n_clusters=3, **options):
    return gw.chameleon(distances, n_clusters, metric="precomputed", **options)


def untidy_blobs(seed):
    """Far blobs in shuffled rows, which are repeated, or rounded to a grid, or both."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(40, 120, rng.integers(2, 5))
    points, truth = blobs(sizes, rng.integers(2, 5), seed, gap=60)
    if seed % 3:
        points = (points * rng.choice([1, 3])).round()
    copies = rng.choice([1, 2, 25], len(points), p=[0.6, 0.2, 0.2]) if seed % 3 != 1 else 1
    rows = rng.permutation(np.repeat(range(len(points)), copies))
    return points[rows], truth[rows]


@pytest.mark.parametrize("seed", range(9))
def test_every_form_gives_the_same_well_separated_clusters(seed):
    points, truth = untidy_blobs(seed)
    table, lazy = cdist(points, points), da.from_array(points, (len(points) // 3, -1))
    near = np.nonzero(table < 20)
    transformer = KNeighborsTransformer(15)
    forms = {
        "points": (points, "euclidean"),
        "Dask": (lazy, "euclidean"),
        "lists": (gw.knn(points, 15), "euclidean"),
        "lists from Dask": (gw.knn(lazy, 15), "euclidean"),
        "lists from a table": (gw.knn(table, 15, metric="precomputed"), "euclidean"),
        "table": (table, "precomputed"),
        "condensed": (pdist(points), "precomputed"),
        "radius graph": (sparse.coo_array((table[near], near)), "precomputed"),
        "fit_transform": (transformer.fit_transform(points), "precomputed"),
        "transform": (transformer.transform(points), "precomputed"),
    }
    for name, (data, metric) in forms.items():
        for rule in gw.Adaptive(), gw.Product():
            labels = gw.chameleon(data, truth.max() + 1, metric=metric, rule=rule).labels
            assert same_partition(labels, truth), (name, rule)


def test_lists_full_of_copies_give_the_answer_of_the_points():
    found = gw.knn(ROUNDED, 15)
    assert (found.distances == 0).all(axis=1).mean() > 0.8
    for lists in found, pickle.loads(pickle.dumps(found)):
        assert same_partition(gw.chameleon(lists, 3).labels, ROUNDED_TRUTH)
    pipeline = make_pipeline(KNeighborsTransformer(15), Chameleon(3, metric="precomputed"))
    assert same_partition(pipeline.fit_predict(ROUNDED), ROUNDED_TRUTH)
    assert same_partition(pipeline.predict(ROUNDED), ROUNDED_TRUTH)


@pytest.mark.parametrize("points", [ROUNDED, X.repeat(8, axis=0), X.repeat(16, axis=0)])
def test_foreign_lists_full_of_copies_are_refused(points):
    distances, indices = neighbors.NearestNeighbors(n_neighbors=15).fit(points).kneighbors()
    graph = neighbors.KNeighborsTransformer(n_neighbors=15).fit_transform(points)
    for lists in gw.Neighbors(indices, distances), graph:
        with pytest.raises(ValueError, match="copies of repeated rows"):
            precomputed(lists)


def test_foreign_lists_may_hold_a_few_much_repeated_rows():
    rows = np.r_[range(len(X)), [0, 130, 220] * 12]
    points = np.r_[X[rows], [[500, 500]] * 60]
    graph = neighbors.KNeighborsTransformer(n_neighbors=15).fit_transform(points)
    assert same_partition(precomputed(graph, 4).labels, np.r_[TRUTH[rows], [3] * 60])


def test_lists_that_were_changed_are_taken_as_they_are():
    points = np.r_[X, X[:5]]
    found, graph = gw.knn(points, 15), KNeighborsTransformer(15).fit_transform(points)
    found.distances[:] **= 3
    graph.data **= 3
    expected = gw.chameleon(gw.Neighbors(found.indices, found.distances)).outlier_scores
    assert_array_equal(gw.chameleon(found).outlier_scores, expected)
    assert_array_equal(precomputed(graph, None).outlier_scores, expected)


@every_rule
@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        squareform,
        lambda table: gw.knn(table, 12, metric="precomputed"),
        lambda table: sparse.csr_array(table * (table <= np.sort(table)[:, 9:10])),
    ],
    ids=["square", "condensed", "lists", "graph"],
)
def test_the_order_of_the_rows_does_not_matter(rule, form):
    table = squareform(pdist(cloud("gaussian", 600, 2, seed=0)))
    order = np.random.default_rng(1).permutation(600)
    first, second = (precomputed(form(t), rule=rule) for t in (table, table[order][:, order]))
    for level in 3, 8, 40:
        assert same_partition(first.cut(level).labels[order], second.cut(level).labels)


def test_clusters_of_one_size_are_numbered_by_their_first_rows():
    points, truth = blobs((40, 40, 40, 40))
    assert_array_equal(precomputed(pdist(points), 4).labels, truth)


@pytest.mark.parametrize("huge", [(0, 1), np.s_[:120, 120:]], ids=["one pair", "half the pairs"])
def test_huge_entries_do_not_excuse_the_others(huge):
    is_huge = np.zeros(D.shape, bool)
    is_huge[huge] = True
    table = np.where(is_huge | is_huge.T, 1e9, D)
    uneven = table.copy()
    uneven[5, 9] *= 50
    for use in gw.chameleon, gw.mst, lambda table, metric: gw.knn(table, 2, metric=metric):
        use(table, metric="precomputed")
        with pytest.raises(ValueError, match="diagonal"):
            use(table + 7 * np.eye(len(D)), metric="precomputed")
        with pytest.raises(ValueError, match="symmetric"):
            use(uneven, metric="precomputed")


def test_the_rounding_of_single_precision_dot_products_is_accepted():
    points = X.astype(np.float32)
    squares = (points**2).sum(axis=1)
    table = np.sqrt(abs(squares[:, None] - 2 * points @ points.T + squares))
    assert same_partition(precomputed(table).labels, TRUTH)
    assert same_partition(precomputed(euclidean_distances(points)).labels, TRUTH)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_distances_that_rounding_took_below_zero_are_zeros(dtype):
    rng = np.random.default_rng(0)
    truth = np.repeat(range(3), 60)
    points = rng.normal(20 * np.eye(3, 8)[truth]).astype(dtype).repeat(2, axis=0)
    table, truth = 1 - cosine_similarity(points), truth.repeat(2)
    assert table.min() < 0
    indices = np.argsort(table)[:, :20]
    lists = gw.Neighbors(indices, np.take_along_axis(table, indices, 1))
    for data in table, squareform(table, checks=False), lists:
        result = precomputed(data)
        assert same_partition(result.labels, truth)
    nearest = gw.Neighbors(indices[:, :1], lists.distances[:, :1])
    for new in table, nearest:
        assert_array_equal(result.predict(new), result.labels)
    assert gw.mst(table, metric="precomputed").weights.min() == 0
    assert gw.knn(table, 1, table, metric="precomputed").distances.min() == 0


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_clearly_negative_distances_are_refused_in_any_unit(unit):
    table = D * unit
    table[3, 4] = table[4, 3] = -0.1 * unit
    for data in table, squareform(table), sparse.csr_array(table):
        with pytest.raises(ValueError, match="row 3, column 4"):
            precomputed(data)


def answers(graph):
    result = precomputed(graph)
    yield from (result.labels, result.outlier_scores, result.membership(graph))
    yield gw.knn(graph, 3, metric="precomputed").distances
    yield Chameleon(3, metric="precomputed").fit_predict(graph)


def test_the_padding_of_blocks_is_no_distance():
    graph = neighbors.kneighbors_graph(X, 15, mode="distance")
    for found, expected in zip(answers(graph.tobsr((2, 5))), answers(graph), strict=True):
        assert_array_equal(found, expected)


def test_duplicate_entries_are_added_in_every_format():
    graph = neighbors.kneighbors_graph(X, 15, mode="distance")
    halves = sparse.csr_array((graph.data.repeat(2) / 2, graph.indices.repeat(2), 2 * graph.indptr))
    for split in halves, halves.tocoo(), halves.tocsc():
        for found, expected in zip(answers(split), answers(graph), strict=True):
            assert_array_equal(found, expected)
        assert split.nnz == 2 * graph.nnz
