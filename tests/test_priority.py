"""Priority merging against its source's worked example and a plain implementation."""

import json

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import TESTS, cloud
from sklearn.datasets import load_iris

import graftwood as gw

EXAMPLE = json.loads((TESTS / "fixtures/priority-example.json").read_text())
POINTS = np.array(EXAMPLE["rounds"][0]["nodes"])


def test_every_round_of_the_worked_example():
    rounds = list(gw.priority_rounds(POINTS, 3, alpha=EXAMPLE["alpha"]))
    assert [len(found.nodes) for found in rounds] == [90, 54, 33, 21, 14, 9, 6, 4]
    for found, printed in zip(rounds, EXAMPLE["rounds"], strict=True):
        # The source numbers its nodes in another order.
        ours = brute_force.distances(printed["nodes"], found.nodes).argmin(axis=1)
        assert len(set(ours)) == len(found.nodes)
        assert_allclose(found.nodes[ours], printed["nodes"], atol=2e-4, rtol=0)
        assert_allclose(found.priorities[ours], printed["priorities"], rtol=2e-3)
        lengths = dict(
            zip(map(frozenset, found.tree.edges.tolist()), found.tree.weights, strict=True)
        )
        expected = {frozenset(ours[[a, b]].tolist()): length for a, b, length in printed["edges"]}
        assert lengths == pytest.approx(expected, abs=3e-4)


def test_labels_of_the_worked_example():
    result = gw.priority_mst(POINTS, 3)
    assert result.sizes.tolist() == [30, 30, 30]
    assert result.labels.tolist() == EXAMPLE["labels"]


def test_priorities_from_the_printed_edges():
    for printed in EXAMPLE["rounds"]:
        edges = np.array(printed["edges"])
        tree = gw.SpanningTree(edges[:, :2].astype(int), edges[:, 2])
        assert_allclose(gw.priorities(tree), printed["priorities"], atol=6e-5, rtol=0)


def test_iris():
    X, species = load_iris(return_X_y=True)
    assert round(gw.compare(species, gw.priority_mst(X, 3).labels).adjusted_rand, 3) == 0.904


def check_against_reference(X, n_clusters, alpha):
    n_clusters = min(n_clusters, brute_force.ranks(X).max() + 1)
    found = gw.priority_mst(X, n_clusters, alpha=alpha).labels
    assert_array_equal(found, brute_force.priority_merging(X, n_clusters, alpha))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    # Means of grid points tie only up to rounding, and two columns have one order of summation.
    shape=st.tuples(st.just("grid"), st.integers(1, 2))
    | st.tuples(st.sampled_from(["gaussian", "copies", "float32"]), st.integers(1, 200)),
    rows=st.integers(1, 60),
    n_clusters=st.integers(1, 6) | st.integers(1, 60),
    alpha=st.sampled_from([0.05, 0.4, 0.95]),
    seed=st.integers(0, 2**32),
)
def test_small_inputs(shape, rows, n_clusters, alpha, seed):
    check_against_reference(cloud(shape[0], rows, shape[1], seed), n_clusters, alpha)


@pytest.mark.parametrize(
    ("kind", "rows", "columns"), [("grid", 700, 2), ("clustered", 700, 4), ("gaussian", 250, 64)]
)
def test_larger_inputs(kind, rows, columns):
    check_against_reference(cloud(kind, rows, columns, seed=3), 7, 0.4)


@pytest.mark.parametrize(
    ("kind", "rows", "columns"),
    [("clustered", 6000, 2), ("grid", 4000, 3), ("gaussian", 1500, 40), ("clustered", 2500, 24)],
)
def test_each_round_spans_its_nodes_as_a_fresh_search_does(kind, rows, columns):
    """Rounds reuse the neighbours of the round before, which must never show."""
    X = cloud(kind, rows, columns, seed=4)
    left = rows
    for found in gw.priority_rounds(X, 2):
        assert len(found.nodes) == left
        assert_array_equal(found.tree.weights, gw.mst(found.nodes, algorithm="prim").weights)
        assert_array_equal(found.priorities, gw.priorities(found.tree))
        left -= len(found.merges)
    assert left == 2


@pytest.mark.parametrize("columns", [2, 40])
def test_the_means_of_float32_rows_keep_double_precision(columns):
    X = cloud("float32", 3000, columns, seed=5)
    assert_array_equal(gw.priority_mst(X, 2).linkage, gw.priority_mst(X.astype(float), 2).linkage)


def test_rounds_merge_into_plain_means():
    first, second = gw.priority_rounds([[0.0], [1.0], [2.0], [10.0], [14.0]], 1)
    assert first.merges.tolist() == [[1, 0], [1, 2], [3, 4]]
    assert second.nodes.tolist() == [[1.0], [12.0]]


def test_rounds_check_their_input_at_once_and_keep_their_own_copy():
    with pytest.raises(ValueError, match=r"91.*90"):
        gw.priority_rounds(POINTS, 91)
    X = POINTS.copy()
    rounds = gw.priority_rounds(X, 3)
    X[:] = 0
    assert_array_equal(next(rounds).nodes, POINTS)


@pytest.mark.parametrize(
    ("edges", "weights", "cause"),
    [
        ([[0, 1], [1, 0]], [1, 1], "cycle"),
        ([[0, 5]], [1], "outside"),
        ([[0, -1]], [1], "outside|negative"),
        ([[0, 1]], [-1], "weight"),
        ([[0, 1]], [1, 2], "shape"),
    ],
)
def test_priorities_refuse_what_is_no_tree(edges, weights, cause):
    with pytest.raises(ValueError, match=cause):
        gw.priorities(gw.SpanningTree(np.array(edges), np.array(weights)))
