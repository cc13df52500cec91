"""The four indices, against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.metrics.cluster import contingency_matrix

import graftwood as gw

PERFECT = gw.Comparison(accuracy=1, adjusted_rand=1, rand=1, mirkin=0)


@pytest.mark.parametrize("rows", [2, 7, 40, 300, 5000])
def test_random_labellings(rows):
    rng = np.random.default_rng(rows)
    for _ in range(30):
        truth, other = (rng.integers(-1, rng.integers(1, 60), rows) for _ in range(2))
        labels = np.where(rng.random(rows) < rng.random(), truth // rng.integers(1, 3), other)
        table = contingency_matrix(truth, labels)
        found = gw.compare(truth, labels)
        assert found.accuracy == table[linear_sum_assignment(table, maximize=True)].sum() / rows
        assert found.adjusted_rand == pytest.approx(adjusted_rand_score(truth, labels))
        assert found.rand == pytest.approx(rand_score(truth, labels))
        assert found.mirkin == pytest.approx(1 - found.rand)
        assert found == gw.compare(labels, truth)


def test_the_largest_cell_is_not_always_matched():
    truth, labels = [0] * 9 + [1] * 4, [0] * 5 + [1] * 4 + [0] * 4
    assert gw.compare(truth, labels).accuracy == 8 / 13


def test_a_hundred_thousand_clusters_in_a_chain():
    rows = np.arange(500_000)
    assert gw.compare(rows // 5, (rows + 2) // 5).accuracy == 0.6


@pytest.mark.parametrize("labels", [[3], [1, 1, 1], [0, 1, 2]])
def test_trivial_labellings_agree_with_themselves(labels):
    assert gw.compare(labels, labels) == PERFECT


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "b", "a"],
        [1, 1, "1"],
        [0.5, 0.5, 0.25],
        [True, True, False],
        np.array([2**63, 2**63, 0], np.uint64),
        np.array([5, 9, 5, 9, 2])[::2],
        pd.Series(["b", "b", "a"], dtype="category"),
        pl.Series(["b", "b", "a"]),
    ],
)
def test_kinds_of_label(labels):
    assert gw.compare(labels, [0, 0, 1]) == PERFECT


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, 1], "3 rows.* 2"),
        ([[0], [1], [2]], r"shape is \(3, 1\)"),
        ([0, np.nan, 1], "row 1 of labels is missing"),
        (["a", "b", None], "row 2 of labels is missing"),
        (pd.Series(["a", None, "b"], dtype="string"), "row 1 of labels is missing"),
        (np.ma.array([0, 1, 2], mask=[0, 1, 0]), "row 1 of labels is missing"),
    ],
)
def test_bad_labels(labels, cause):
    with pytest.raises(ValueError, match=cause):
        gw.compare([0, 0, 1], labels)


def test_no_rows():
    with pytest.raises(ValueError, match="0 rows"):
        gw.compare([], [])
