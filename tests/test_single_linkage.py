"""Cuts of the minimum spanning tree."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import same_partition
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import graftwood as gw


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 80), st.sampled_from([0, 1, 1.5, 2, 99]))
def test_against_connected_components_in_any_row_order(seed, rows, distance):
    rng = np.random.default_rng(seed)
    X, order = rng.integers(15, size=(rows, 2)), rng.permutation(rows)
    count, expected = connected_components(cdist(X, X) <= distance)
    tree, shuffled = gw.mst(X), gw.mst(X[order])
    labels = tree.cut(distance=distance)
    assert same_partition(labels, expected)
    assert (np.diff(np.bincount(labels)) <= 0).all()
    assert_array_equal(tree.cut(count), labels)
    assert same_partition(gw.SpanningTree(tree.edges[::-1], tree.weights[::-1]).cut(count), labels)
    level = (count + 1) // 2
    assert tree.cut(level).max() == level - 1
    assert_array_equal(shuffled.cut(level), tree.cut(level)[order])


def test_errors_name_the_cause():
    tree = gw.mst([[0], [0], [1]])
    with pytest.raises(ValueError, match="is 3, but the number of distinct rows is only 2"):
        tree.cut(3)
    with pytest.raises(ValueError, match="distance is -1"):
        tree.cut(distance=-1)
    with pytest.raises(TypeError, match="n_clusters must be an integer"):
        tree.cut(0.5)
    for arguments in {}, {"n_clusters": 1, "distance": 1}:
        with pytest.raises(TypeError, match="either n_clusters or distance"):
            tree.cut(**arguments)
    with pytest.raises(ValueError, match="connect all 3 rows"):
        gw.SpanningTree(np.array([[0, 1], [0, 1]]), np.ones(2)).cut(1)
