"""Stability tells real clusters from arbitrary ones, and repeats as a fit does."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import TESTS
from scipy.stats.contingency import crosstab

import graftwood as gw
from graftwood._explain.stability import KEPT_SHARE, REFITS
from graftwood._rows import shuffled


def blobs(columns):
    centres = np.repeat(40 * np.eye(3, columns), [500, 300, 200], axis=0)
    return np.random.default_rng(0).normal(centres)


FITS = [gw.priority_mst, gw.chameleon, partial(gw.chameleon, rule=gw.Product(), n_neighbors=12)]


@pytest.mark.parametrize("columns", [2, 16])
@pytest.mark.parametrize("fit", FITS[1:])
def test_far_blobs_are_stable_and_pieces_of_one_are_not(fit, columns):
    assert fit(blobs(columns), 3).stability().min() > 0.95
    assert fit(np.random.default_rng(0).normal(size=(2000, columns)), 8).stability().mean() < 0.6


@pytest.mark.parametrize(
    "fit",
    [
        partial(gw.priority_mst, alpha=0.9),
        partial(gw.chameleon, n_neighbors=5, max_part_fraction=0.1),
    ],
)
def test_it_is_the_overlap_with_refits_that_have_the_same_parameters(fit):
    points = blobs(2)
    result, overlaps = fit(points, 7), []
    for seed in range(REFITS):
        rows = shuffled(result._fit.tree, seed)[: round(KEPT_SHARE * len(points))]
        shared = crosstab(result.labels[rows], fit(points[rows], 7).labels).count
        either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        overlaps.append((shared / either).max(axis=1))
    assert result.stability() == pytest.approx(np.mean(overlaps, axis=0))


def test_each_cluster_is_judged_on_its_own():
    result = gw.chameleon(
        np.random.default_rng(0).normal(np.repeat([[0] * 5, [40] * 5], [2000, 60], axis=0)), 6
    )
    scores, far = result.stability(), result.labels[-1]
    assert scores[far] > 0.95
    assert np.delete(scores, far).mean() < 0.6


@pytest.mark.parametrize("columns", [2, 16])
def test_row_order_threads_and_saving_change_nothing(columns, tmp_path):
    points = np.vstack([blobs(columns), blobs(columns)[::3]])
    fit = partial(gw.chameleon, n_clusters=7, rule=gw.Adaptive(20), n_neighbors=9, noise=True)
    expected = fit(points).stability()
    assert expected.min() < 0.95
    assert_array_equal(
        fit(np.random.default_rng(1).permutation(points)).stability(n_jobs=1), expected
    )
    fit(points).save(tmp_path / "saved")
    assert_array_equal(gw.load(tmp_path / "saved").stability(), expected)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_tiny_results_have_one(fit, n_rows):
    scores = fit(np.arange(n_rows)[:, None], n_rows).stability()
    assert scores.shape == (n_rows,)
    assert ((scores >= 0) & (scores <= 1)).all()


def test_it_says_why_there_is_none():
    with pytest.raises(ValueError, match="stability needs points"):
        gw.chameleon(gw.knn(blobs(2), 10)).stability()
    with pytest.raises(ValueError, match="saved without the parameters"):
        gw.load(TESTS / "fixtures/format-1-chameleon.npz").stability()
