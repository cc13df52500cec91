"""The estimators, alone and inside scikit-learn's own machinery."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, blobs_with_strays, cloud, python
from scipy.sparse import csr_array, csr_matrix
from sklearn import config_context, get_config, neighbors
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import graftwood as gw
from graftwood.sklearn import Chameleon, KNeighborsTransformer, PriorityMST

X, TRUTH = blobs()


def test_every_check_of_scikit_learn_passes():
    code = """
from graftwood.sklearn import Chameleon, KNeighborsTransformer, PriorityMST
from sklearn.utils.estimator_checks import check_estimator
# These two take whatever has predict_proba for a classifier of their y.
unfit = dict.fromkeys(["check_estimator_sparse_array", "check_estimator_sparse_matrix"], "")
for estimator, failing in (Chameleon(), unfit), (PriorityMST(), {}), (KNeighborsTransformer(), {}):
    checks = check_estimator(estimator, expected_failed_checks=failing)
    print(*{check["status"] for check in checks if check["check_name"] not in failing})
"""
    # One check is skipped unless this is set before SciPy is imported.
    assert python(code, SCIPY_ARRAY_API="1").split() == ["passed"] * 3


def test_parameters_reach_the_methods():
    points = cloud("gaussian", 300, 3, seed=0)
    settings = {
        "rule": gw.Product(1),
        "n_neighbors": 7,
        "max_part_fraction": 0.1,
        "metric": "manhattan",
        "noise": True,
    }
    expected = gw.chameleon(points, 4, **settings).labels
    assert_array_equal(Chameleon(4, **settings).fit_predict(points), expected)
    expected = gw.priority_mst(points, 4, alpha=0.9).labels
    assert_array_equal(PriorityMST(4, alpha=0.9).fit_predict(points), expected)


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (Chameleon(), X),
        (PriorityMST(), X),
        (Chameleon(metric="precomputed"), gw.distance_matrix(X, square=True)),
    ],
)
def test_grid_search(estimator, data):
    folds = KFold(3, shuffle=True, random_state=0)
    grid = {"n_clusters": [2, 3, 6]}
    search = GridSearchCV(estimator, grid, scoring="adjusted_rand_score", cv=folds)
    assert search.fit(data, TRUTH).best_params_ == {"n_clusters": 3}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    "steps",
    [
        (FunctionTransformer(np.negative), PriorityMST(3)),
        (KNeighborsTransformer(15), Chameleon(3, metric="precomputed")),
        (neighbors.KNeighborsTransformer(n_neighbors=15), Chameleon(3, metric="precomputed")),
        (KNeighborsTransformer(5), neighbors.KNeighborsClassifier(5, metric="precomputed")),
    ],
)
def test_pipelines(steps):
    new, new_truth = blobs((4, 4, 4), seed=1)
    pipeline = make_pipeline(*steps).fit(X, TRUTH)
    assert_array_equal(pipeline.predict(new), new_truth)
    assert_array_equal(pipeline.predict_proba(new).argmax(axis=1), new_truth)


def test_what_bertopic_reads():
    points = blobs_with_strays()
    model = Chameleon(3, noise=True).fit(points, y=None)
    assert_array_equal(model.probabilities_ == 0, model.labels_ == -1)
    assert model.probabilities_.max() == 1
    assert_array_equal(model.predict(points), model.labels_)
    assert len(model.fit(points[:100]).probabilities_) == 100


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_the_transformer_matches_scikit_learns(mode, metric):
    train, new = X, X[:20] + 0.25
    if metric == "precomputed":
        train, new = gw.distance_matrix(X, square=True), gw.distance_matrix(new, X)
    ours = KNeighborsTransformer(n_neighbors=6, mode=mode, metric=metric)
    theirs = neighbors.KNeighborsTransformer(n_neighbors=6, mode=mode, metric=metric)
    for use in lambda model: model.fit_transform(train), lambda model: model.transform(new):
        found, expected = use(ours), use(theirs)
        assert type(found) is csr_matrix
        assert found.shape == expected.shape
        assert_array_equal(found.indptr, expected.indptr)
        assert_array_equal(found.indices, expected.indices)
        assert_allclose(found.data, expected.data)


def test_what_scanpy_reads():
    graph = KNeighborsTransformer(4).fit_transform(np.repeat(X, 3, axis=0))
    assert set(np.diff(graph.indptr)) == {5}
    assert_array_equal(graph.indices[::5], range(750))
    distances = graph.data.reshape(-1, 5)
    assert not distances[:, :3].any()
    assert (np.diff(distances) >= 0).all()


def test_masked_entries_are_not_read_as_numbers():
    with pytest.raises(ValueError, match="row 120, column 0"):
        Chameleon().fit(np.ma.masked_greater(X, 20))


def test_with_precomputed_distances_only_checks_fail_that_no_clusterer_can_pass():
    for estimator in Chameleon(metric="precomputed"), KNeighborsTransformer(metric="precomputed"):
        checks = check_estimator(estimator, on_fail=None, on_skip=None)
        for check in (check for check in checks if check["status"] == "failed"):
            # The first passes points as distances. The others take `predict_proba` for the mark of
            # a classifier, and break on reading its tags.
            cause = str(check["exception"].__cause__)
            assert check["check_name"] == "check_clustering" or "'multi_class'" in cause, check


@pytest.mark.parametrize("layout", ["csr", "coo", "csc", "lil"])
@pytest.mark.parametrize("include_self", [True, False])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.EfficiencyWarning")
def test_the_transformer_matches_scikit_learns_on_a_graph(layout, include_self):
    graph = neighbors.kneighbors_graph(X, 9, mode="distance", include_self=include_self)
    graph = graph.asformat(layout)
    ours = KNeighborsTransformer(4, metric="precomputed")
    theirs = neighbors.KNeighborsTransformer(n_neighbors=4, metric="precomputed")
    for use in lambda m: m.fit_transform(graph), lambda m: m.fit(graph).transform(graph):
        found, expected = use(ours), use(theirs)
        assert_array_equal(found.indices, expected.indices)
        assert_array_equal(found.data, expected.data)


@pytest.mark.skipif("sparse_interface" not in get_config(), reason="needs scikit-learn 1.9")
def test_the_transformer_follows_the_sparse_interface():
    with config_context(sparse_interface="sparray"):
        assert type(KNeighborsTransformer().fit_transform(X)) is csr_array


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_transformer_checks_every_row_even_if_it_needs_no_search(metric):
    data = np.zeros((4, 4))
    data[2] = np.nan
    transformer = KNeighborsTransformer(1, mode="connectivity", metric=metric)
    for use in transformer.fit, transformer.fit_transform:
        with pytest.raises(ValueError, match="row 2, column 0"):
            use(data)


def test_min_cluster_size_is_a_parameter_of_its_own():
    expected = gw.chameleon(X, rule=gw.Adaptive(min_cluster_size=60))
    assert expected.n_clusters == 2
    assert_array_equal(Chameleon(min_cluster_size=60).fit_predict(X), expected.labels)
    rows = np.arange(len(X))
    grid = {"min_cluster_size": [60, 25]}
    search = GridSearchCV(Chameleon(), grid, scoring="adjusted_rand_score", cv=[(rows, rows)])
    assert search.fit(X, TRUTH).best_params_ == {"min_cluster_size": 25}
    for rule in gw.Product(), gw.Adaptive(10):
        with pytest.raises(ValueError, match="leave out one of the two"):
            Chameleon(min_cluster_size=25, rule=rule).fit(X)
