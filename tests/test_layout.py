"""The layout keeps neighbours together, as umap-learn does alone."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from umap import UMAP

import graftwood as gw

RNG = np.random.default_rng(0)
POINTS = RNG.normal(np.repeat(20 * np.eye(3), 100, axis=0)) @ RNG.normal(size=(3, 12))


def share_kept(places):
    before, after = (gw.knn(points, 15).indices for points in (POINTS, places))
    return (before[:, :, None] == after[:, None, :]).any(axis=2).mean()


@pytest.mark.filterwarnings("error::UserWarning")
def test_it_keeps_as_many_neighbours_as_umap_alone():
    alone = UMAP(compatibility_layout=False, random_state=0).fit_transform(POINTS)
    assert share_kept(gw.priority_mst(POINTS, 3).layout()) >= 0.95 * share_kept(alone)


def test_copies_share_a_place_and_row_order_changes_nothing():
    rows = RNG.permutation(np.r_[np.arange(300), np.zeros(40, int)])
    assert_array_equal(gw.chameleon(POINTS[rows]).layout(), gw.chameleon(POINTS).layout()[rows])


@pytest.mark.parametrize("n_rows", [4, 10])
def test_a_few_rows_have_one(n_rows):
    assert np.isfinite(gw.chameleon(POINTS[:n_rows]).layout()).all()


def test_it_says_why_there_is_none():
    with pytest.raises(ValueError, match="layout needs points"):
        gw.chameleon(gw.knn(POINTS, 10)).layout()
    with pytest.raises(ValueError, match="4 distinct rows, but there are 3"):
        gw.chameleon(POINTS[[0, 1, 2, 2]]).layout()


def test_the_command_line_draws_on_it(graftwood, tmp_path):
    np.save("wide.npy", POINTS)
    assert graftwood("cluster wide.npy -k 3 --layout --plot map.svg").status == 0
    assert "UMAP 1" in (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert graftwood("cluster wide.npy -k 3 --report page.html").status == 0
    assert "close together (UMAP)" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "--layout applies to" in graftwood("cluster wide.npy --layout").error
