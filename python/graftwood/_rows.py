"""Choosing rows, in ways that depend on their values and not on their order."""

from typing import Any

import numpy as np

from graftwood._arrays import is_sparse
from graftwood._core import Tree
from graftwood._types import AnyArray, Floats, Integers


def shuffled(tree: Tree, seed: int = 0) -> Integers:
    """All the rows, in a random order that their order in the input has no bearing on."""
    return np.random.default_rng(seed).permutation(_in_order(tree.leaves))


def distinct_rows(tree: Tree) -> Integers:
    """The first row of each of the tree's leaves."""
    return np.unique(tree.leaves, return_index=True)[1]


def _places_in_groups(groups: Integers) -> Integers:
    """For each entry, how many before it are of the same group."""
    sizes, places = np.bincount(groups + 1), np.empty(len(groups), np.int64)
    places[_in_order(groups)] = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return places


def fair_sample(tree: Tree, labels: Integers, size: int, fewest_each: int) -> Integers:
    """`size` random rows, and more where a cluster would have under `fewest_each`.

    Each cluster's first `fewest_each` lead, so that a shorter sample can be cut from the front.
    """
    rows = shuffled(tree)
    turns = np.minimum(_places_in_groups(labels[rows]), fewest_each)
    is_taken = (np.arange(len(rows)) < size) | (turns < fewest_each)
    return rows[is_taken][_in_order(turns[is_taken])]


def members(labels: Integers, n_clusters: int) -> list[Integers]:
    """The positions that have each label, in order. Noise is left out."""
    order = _in_order(labels)
    return np.split(order, np.searchsorted(labels[order], np.arange(n_clusters)))[1:]


def dense(points: Any) -> Floats:
    """A few rows or columns of the points, as an array."""
    return np.asarray(points.toarray() if is_sparse(points) else points)


def _in_order(keys: AnyArray) -> Integers:
    """A stable argsort of keys that fit in 32 bits. NumPy sorts values several times as fast."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF
