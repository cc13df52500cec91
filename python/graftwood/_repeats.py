"""Neighbours among the distinct rows.

The list of a row that is often repeated holds only its copies, and no clustering can come of that.
So our own searches keep these lists too, beside those that the caller sees.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from graftwood._types import AnyArray, Doubles, Graph, Integers

# On a sparse matrix. It holds plain arrays, so that the matrix unpickles without this package.
_ATTRIBUTE = "_graftwood_among_distinct"


class AmongDistinct(NamedTuple):
    """Each row's distinct object, and each object's nearest others, padded with -1."""

    objects: AnyArray
    indices: AnyArray
    distances: Doubles

    @classmethod
    def of_first_copies(cls, firsts: Integers, indices: Integers, distances: Doubles) -> Self:
        """From each row's first copy, and lists by row in which only those rows take part."""
        rows, objects = np.unique(firsts, return_inverse=True)
        listed = indices[rows]
        return cls(objects, np.where(listed < 0, -1, objects[listed]), distances[rows])

    def attach_to(self, matrix: Any) -> None:
        setattr(matrix, _ATTRIBUTE, tuple(self))

    @classmethod
    def attached_to(cls, matrix: Any) -> Self | None:
        """Those of a graph in which each row lists itself, unless it was changed since."""
        if not hasattr(matrix, _ATTRIBUTE):
            return None
        among, lengths = cls(*getattr(matrix, _ATTRIBUTE)), np.diff(matrix.indptr)
        if lengths.min() != lengths.max():
            return None
        distances = np.sort(matrix.data.reshape(len(lengths), -1), axis=1)
        return among if among.underlie(distances[:, 1:]) else None

    def underlie(self, distances: Doubles) -> bool:
        """Whether these give each row the `distances` to its nearest other rows."""
        counts, k = np.bincount(self.objects), distances.shape[1]
        copies = np.c_[counts - 1, np.where(self.indices < 0, 0, counts[self.indices])]
        taken = np.diff(np.minimum(copies.cumsum(axis=1), k), axis=1, prepend=0)
        expected = np.repeat(np.c_[np.zeros(len(counts)), self.distances], taken.ravel())
        return len(expected) == len(counts) * k and np.array_equal(
            expected.reshape(-1, k)[self.objects], distances
        )

    def graph(self) -> Graph:
        """The first row of each object lists the others' first rows, and its copies list it."""
        _, firsts = np.unique(self.objects, return_index=True)
        by_row = np.argsort(firsts)
        indices, distances = self.indices[by_row], self.distances[by_row]
        is_listed = indices >= 0
        lengths = np.ones(len(self.objects), np.int64)
        lengths[firsts[by_row]] = is_listed.sum(axis=1)
        ends = np.repeat(firsts[self.objects], lengths)
        is_first = np.repeat(firsts[self.objects] == np.arange(len(lengths)), lengths)
        weights = np.zeros(len(ends))
        ends[is_first], weights[is_first] = firsts[indices[is_listed]], distances[is_listed]
        return np.r_[0, lengths.cumsum()], ends, weights
