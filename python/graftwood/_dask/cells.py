"""Divide space into cells of about equal size, and bound a point's distance to each.

A point belongs to its nearest centre. Where one centre has far too many, as in the core of
heavy-tailed data, they are divided again into shells by their distance from it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import THREADS, Block, only
from graftwood._distances import distance_matrix
from graftwood._neighbors import knn
from graftwood._types import Doubles, Floats, Integers

# The metrics that are straight-line distances, or order as they do.
STRAIGHT_METRICS = ("euclidean", "cosine")

_SAMPLE_PER_CENTRE = 64
_BALANCING_STEPS = 4
_SETTLING_STEPS = 2
# No cell is expected to hold more than this many times the mean.
_MAX_IMBALANCE = 2.5
# Far more than rounding can take from a bound, and too little to cost any time.
_SLACK = 1e-6


class Cells(NamedTuple):
    """The cells of one centre have consecutive numbers, from the innermost."""

    metric: str
    centres: Floats
    centre_of: Integers
    # For each centre, the distances at which its next shell starts, padded with infinity.
    shell_edges: Doubles

    def containing(self, points: Floats, n_centres: int) -> Integers:
        """For each point, its cell at each of its `n_centres` nearest centres."""
        centres, distances = _nearest(self.centres, points, n_centres, self.metric)
        cells = np.searchsorted(self.centre_of, centres)
        for edges in self.shell_edges.T:
            cells += distances >= edges[centres]
        return cells

    def least_distances(self, points: Floats, own: int, others: Integers) -> Doubles:
        """For points of the cell `own`, a distance within which `others` hold no point."""
        centres = self.centres[self.centre_of[[own, *others]]]
        to_centres = self._lengths(points, centres)
        to_own, to_other = to_centres[:, :1], to_centres[:, 1:]
        # This follows from the triangle inequality.
        least = np.maximum(to_other * (1 - _SLACK) - to_own, 0) / 2
        if self.metric in STRAIGHT_METRICS:
            # This is the distance to the plane halfway between the two centres.
            apart = self._lengths(centres[:1], centres[1:])
            least *= (to_other + to_own) / np.where(apart > 0, apart, np.inf)
        return least**2 / 2 if self.metric == "cosine" else least

    def _lengths(self, points: Floats, centres: Floats) -> Doubles:
        distances = distance_matrix(points, centres, metric=self.metric, n_jobs=THREADS)
        # The cosine distance is no metric, but the chord between the directions is.
        return np.sqrt(2 * distances) if self.metric == "cosine" else distances


def divide(
    blocks: Sequence[Job[Block]], n_centres: int, metric: str, *, overlap: int = 1, seed: int = 0
) -> tuple[Job[Cells], int]:
    """Cells that suit a sample of the blocks, with each point in `overlap`, and their number."""
    samples = sample(blocks, n_centres * _SAMPLE_PER_CENTRE, seed)
    (cells,) = persist([call(_fit, samples, n_centres, metric, overlap, seed)])
    return cells, compute([call(_count, cells)])[0]


def sample(blocks: Sequence[Job[Block]], size: int, seed: int) -> Job[Block]:
    """Up to `size` rows, each as likely as any other."""
    sizes = compute(call(_n_rows, block) for block in blocks)
    return take(blocks, draw(sizes, size, np.random.default_rng(seed)))


def draw(sizes: Sequence[int], size: int, rng: np.random.Generator) -> list[Integers]:
    """For blocks of some `sizes`, the places of up to `size` rows in all."""
    starts = np.cumsum([0, *sizes])
    chosen = np.sort(rng.choice(starts[-1], min(size, starts[-1]), replace=False))
    by_block = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    return [places - start for places, start in zip(by_block, starts, strict=False)]


def take(blocks: Sequence[Job[Block]], places: Sequence[Integers]) -> Job[Block]:
    """The rows at some places of each block, as one block."""
    return call(_join, *(call(only, *pair) for pair in zip(blocks, places, strict=True)))


def in_row_order(rows: Integers, points: Floats) -> Block:
    order = np.argsort(rows)
    return Block(rows[order], points[order])


def _n_rows(block: Block) -> int:
    return len(block.rows)


def _count(cells: Cells) -> int:
    return len(cells.centre_of)


def _join(*blocks: Block) -> Block:
    return in_row_order(*(np.concatenate(arrays) for arrays in zip(*blocks, strict=True)))


def _fit(drawn: Block, n_centres: int, metric: str, overlap: int, seed: int) -> Cells:
    points = drawn.points
    if metric == "cosine":
        points = points / np.abs(points).max(axis=1, keepdims=True)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    centres = points[np.random.default_rng(seed).permutation(len(points))[:n_centres]]
    if metric in STRAIGHT_METRICS:
        for step in range(_BALANCING_STEPS + _SETTLING_STEPS):
            centres = _improved(centres, points, metric, balance=step < _BALANCING_STEPS)

    nearest, distances = _nearest(centres, points, overlap, metric)
    sizes = np.bincount(nearest.ravel(), minlength=len(centres))
    n_shells = np.maximum(1, np.ceil(sizes / (_MAX_IMBALANCE * sizes.mean()))).astype(np.int64)
    edges = np.full((len(centres), n_shells.max() - 1), np.inf)
    for centre in np.flatnonzero(n_shells > 1):
        shares = np.arange(1, n_shells[centre]) / n_shells[centre]
        edges[centre, : len(shares)] = np.quantile(distances[nearest == centre], shares)
    return Cells(metric, centres, np.repeat(np.arange(len(centres)), n_shells), edges)


def _improved(centres: Floats, points: Floats, metric: str, *, balance: bool) -> Floats:
    """A step of k-means. With `balance`, centres with few points take half from those with many."""
    nearest = _nearest(centres, points, 1, metric)[0][:, 0]
    sizes = np.bincount(nearest, minlength=len(centres))
    groups = np.split(np.argsort(nearest, kind="stable"), sizes.cumsum()[:-1])
    by_size = np.argsort(sizes, kind="stable")
    for small, large in zip(by_size, by_size[::-1], strict=True):
        if not balance or sizes[large] < 2 * sizes[small] + sizes.mean() / 2:
            break
        rows = groups[large]
        ends = distance_matrix(points[rows], points[rows[[0, -1]]], metric=metric, n_jobs=THREADS)
        groups[small], groups[large] = np.array_split(rows[np.argsort(ends @ [1, -1])], 2)

    moved = centres.copy()
    for centre, rows in enumerate(groups):
        # Opposite directions can cancel, and zero has no direction.
        if len(rows) and (mean := points[rows].mean(axis=0, dtype=np.float64)).any():
            moved[centre] = mean
    return moved


def _nearest(centres: Floats, points: Floats, count: int, metric: str) -> tuple[Integers, Doubles]:
    count = min(count, len(centres))
    if not len(points):
        return np.empty((0, count), np.int64), np.empty((0, count))
    found = knn(centres, count, points, metric=metric, n_jobs=THREADS)
    return found.indices, found.distances
