"""A whole weight equals that many copies, and a weight of 0 has no say."""

import pickle

import numpy as np
import polars as pl
import pytest
from command_line import POINTS, TABLE
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, blobs_with_strays, word_counts
from scipy.sparse import csr_array

import graftwood as gw
from graftwood._cli.scaling import measure
from graftwood.sklearn import Chameleon

X, TRUTH = blobs()
RULES = [None, gw.Adaptive(min_cluster_size=25), gw.Product(), gw.Thresholds(0.5, 0.5)]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32),
    st.sampled_from([3, 12, 60, 300, 900]),
    st.sampled_from(["plane", "grid", "wide", "near-copies", "sparse"]),
    st.sampled_from([2, 4, 30]),
    st.sampled_from(RULES),
)
def test_whole_weights_equal_copies(seed, rows, kind, most, rule):
    rng = np.random.default_rng(seed)
    shape = rows, 20 if kind == "wide" else 2
    points = rng.standard_t(3, shape) + 8 * rng.integers(3, size=(rows, 1))
    if kind == "grid":
        points = points.round()
    elif kind == "near-copies":
        points = points[rng.integers(rows // 3, size=rows)] + rng.normal(0, 1e-6, shape)
    elif kind == "sparse":
        points = word_counts(rows, seed=seed)[0]
    weights = np.r_[1, rng.integers(most, size=rows - 1)]
    copied = rng.permutation(np.arange(rows).repeat(weights))
    options = {"rule": rule, "noise": True, "metric": "cosine" if kind == "sparse" else "euclidean"}
    result = gw.chameleon(points, sample_weight=weights, **options)
    expected = gw.chameleon(points[copied], **options)

    assert result.suggested_cuts == expected.suggested_cuts
    assert_array_equal(result.merge_scores, expected.merge_scores)
    assert_array_equal(result.outlier_scores[copied], expected.outlier_scores)
    for level in result.n_clusters, min(7, expected._fit.tree.n_leaves):
        ours, theirs = result.cut(level), expected.cut(level)
        assert_array_equal(ours.labels[copied], theirs.labels)
        assert not abs(points[ours.medoids] - points[copied[theirs.medoids]]).sum()
        assert_array_equal(ours.predict(points), theirs.predict(points))
        assert_array_equal(ours.membership(points), theirs.membership(points))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("weight", [1, 1 / 3, 1e-3, 1e-300])
def test_a_constant_share_changes_nothing(rule, weight):
    points = blobs_with_strays()
    expected = gw.chameleon(points, rule=rule, noise=True)
    result = gw.chameleon(points, rule=rule, noise=True, sample_weight=np.full(len(points), weight))
    assert_array_equal(result.labels, expected.labels)
    assert_array_equal(result.linkage, expected.linkage)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_fractions_in_any_row_order(scale):
    rng = np.random.default_rng(0)
    points, weights = X.round(1), scale * rng.uniform(0.2, 1, len(X)) * 10.0**TRUTH
    result = gw.chameleon(points, 3, sample_weight=weights)
    assert_array_equal(result.labels, 2 - TRUTH)
    assert_array_equal(result.sizes, [50, 80, 120])
    order = rng.permutation(len(X))
    shuffled = gw.chameleon(points[order], sample_weight=weights[order])
    assert_array_equal(shuffled.cut(20).labels, result.cut(20).labels[order])
    assert_array_equal(shuffled.outlier_scores, result.outlier_scores[order])


@pytest.mark.parametrize(
    "form",
    [
        gw.distance_matrix,
        lambda points: gw.distance_matrix(points, square=True),
        lambda points: csr_array(gw.distance_matrix(points, square=True)),
    ],
)
def test_rows_of_weight_zero_follow_their_nearest_among_given_distances(form):
    votes = np.arange(len(X)) % 3 > 0
    fit = gw.chameleon(form(X), 9, metric="precomputed", sample_weight=votes)
    result = pickle.loads(pickle.dumps(fit))
    expected = gw.chameleon(form(X[votes]), 9, metric="precomputed")
    assert_array_equal(result.labels, expected.predict(gw.distance_matrix(X, X[votes])))
    assert_array_equal(X[result.medoids], X[votes][expected.medoids])
    table = gw.distance_matrix(X + 0.1, X)
    for new in table, csr_array(table):
        assert_array_equal(result.membership(new), expected.membership(table[:, votes]))


def test_copies_of_weight_zero_in_neighbour_lists():
    points, weights = X.repeat(3, axis=0), np.tile([0, 0, 1], len(X))
    weights[:3] = 0
    labels = gw.chameleon(gw.knn(points, 15), 3, sample_weight=weights).labels
    assert_array_equal(labels, TRUTH.repeat(3))


def test_a_far_row_of_weight_zero_is_noise_only_on_request():
    points, weights = np.r_[X, [[1e4, 1e4]]], np.r_[np.ones(len(X)), 0]
    assert gw.chameleon(points, sample_weight=weights).labels[-1] >= 0
    assert gw.chameleon(points, sample_weight=weights, noise=True).labels[-1] == -1
    with pytest.raises(ValueError, match=f"only {len(X)}"):
        gw.chameleon(points, len(points), sample_weight=weights)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1, -1], "row 2 is -1"),
        ([1, np.nan, 1], "row 1 is nan"),
        ([np.inf, 1, 1], "row 0 is inf"),
        ([1, None, 1], "entry 1 of sample_weight is None"),
        ([1e-200, 1e-200, 1], "row 2 .* times the median"),
        ([0, 0, 0], "every weight is zero"),
        ([1, 1], "each of the 3 rows"),
    ],
)
def test_errors_name_the_row(weights, cause):
    with pytest.raises(ValueError, match=cause):
        gw.chameleon(X[:3], sample_weight=weights)


def test_errors_in_the_data_count_rows_of_weight_zero():
    with pytest.raises(ValueError, match="row 2, column 0"):
        gw.chameleon([[0.0], [1.0], [np.nan]], sample_weight=[0, 1, 1])


def test_the_estimator():
    labels = Chameleon(3).fit_predict(X, sample_weight=3.0**TRUTH)
    assert_array_equal(labels, 2 - TRUTH)


def test_the_command_line(graftwood):
    weights = np.repeat([1, 2, 5], [90, 60, 30]) * (np.arange(180) % 7 > 0)
    table = TABLE.with_columns(count=weights, x=pl.col("x").replace(POINTS[3, 0], None))
    table.write_csv("counted.csv")
    labels = graftwood("cluster counted.csv --weights count --scale -k 3").labels
    assert labels == [2, 2, 2, None] + [2] * 86 + [1] * 60 + [0] * 30
    table.with_columns(count=-pl.col("count")).write_csv("counted.csv")
    assert "line 3" in graftwood("cluster counted.csv --weights count").error
    outcome = graftwood("cluster counted.csv --weights count --method priority-mst -k 2")
    assert "doesn't apply" in outcome.error


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_the_command_line_scales_as_it_would_copies(scaling):
    weights = np.random.default_rng(0).integers(3, size=len(X))
    assert_allclose(measure(X, scaling, weights), measure(X.repeat(weights, axis=0), scaling))
