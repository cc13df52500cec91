"""Divide space into cells of about equal size, and bound a point's distance to each.

A point belongs to its nearest centre. Where one centre has far too many, as in the core of
heavy-tailed data, they are divided again into shells by their distance from it. A cell's *halo*
holds the points of other centres that lie near its border.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graftwood._dask.jobs import Job, call, compute, persist
from graftwood._dask.lists import Block, Question, only, search
from graftwood._dask.shuffle import Parcel, join
from graftwood._distances import distance_matrix
from graftwood._types import Doubles, Floats, Integers

# The metrics that are straight-line distances, or order as they do.
STRAIGHT_METRICS = ("euclidean", "cosine")

# With the halos, a point is in at most this many cells on average.
MAX_OVERLAP = 3

_SAMPLE_PER_CENTRE = 80
_LEAST_SAMPLE = 4096
# Centres fit their own sample too well, so a fifth of it is kept to set the halos' width.
_HELD_OUT = np.s_[:0:-5]
# Up to this many centres, measuring all of them is faster than a search.
_FEW_CENTRES = 48
_BALANCING_STEPS = 4
_SETTLING_STEPS = 6
# No cell is expected to hold more than this many times the mean.
_MAX_IMBALANCE = 2.5
# A point may be in the halos of this many of its nearest centres.
_HALO_CENTRES = 7
# Far more than rounding can take from a bound, and too little to cost any time.
_SLACK = 1e-6


class Cells(NamedTuple):
    """The cells of one centre have consecutive numbers, from the innermost."""

    metric: str
    centres: Floats
    centre_of: Integers
    # For each centre, the lengths at which its next shell starts, padded with infinity.
    shell_edges: Doubles
    # How near a border a point must be to join a halo, over its length to its own centre.
    halo: float

    def homes(self, points: Floats) -> Integers:
        """Each point's cell, as a column."""
        return self._cells(*_nearest(self.centres, points, 1, self.metric))

    def with_halos(self, points: Floats) -> tuple[Integers, Doubles]:
        """Each point's cells, from its home and padded with -1, and its length to any other."""
        nearest, lengths, borders = _borders(self.centres, points, self.metric)
        width = self.halo * lengths[:, :1]
        is_in = borders <= width
        to_shells = abs(self.shell_edges[nearest[:, 0]] - lengths[:, :1])
        farthest = np.maximum(borders.max(axis=1, keepdims=True), width)
        margins = np.c_[np.where(is_in, farthest, borders), to_shells].min(axis=1)
        return np.where(is_in, self._cells(nearest, lengths), -1), margins

    def least_distances(self, points: Floats, own: int, others: Integers) -> Doubles:
        """For points of the cell `own`, a distance within which `others` hold no point."""
        centres = self.centres[self.centre_of[[own, *others]]]
        to_centres = _lengths(points, centres, self.metric)
        to_own, to_other = to_centres[:, :1], to_centres[:, 1:]
        # This follows from the triangle inequality.
        least = np.maximum(to_other * (1 - _SLACK) - to_own, 0) / 2
        if self.metric in STRAIGHT_METRICS:
            # This is the distance to the plane halfway between the two centres.
            apart = _lengths(centres[:1], centres[1:], self.metric)
            least *= (to_other + to_own) / np.where(apart > 0, apart, np.inf)
        return least**2 / 2 if self.metric == "cosine" else least

    def _cells(self, centres: Integers, lengths: Doubles) -> Integers:
        cells = np.searchsorted(self.centre_of, centres)
        for edges in self.shell_edges.T:
            cells += lengths >= edges[centres]
        return cells


def divide(
    blocks: Sequence[Job[Block]], n_centres: int, metric: str, *, halos: bool, seed: int = 0
) -> tuple[Job[Cells], int]:
    """Cells that suit a sample of the blocks, and their number."""
    # The more cells there are, the more of a point's neighbours lie across a border.
    overlap = min(max(2, 1 + 0.3 * math.log2(n_centres)), MAX_OVERLAP) if halos else 1
    size = max(n_centres * _SAMPLE_PER_CENTRE, _LEAST_SAMPLE)
    samples = call(in_row_order, *sample(blocks, size, seed))
    (cells,) = persist([call(_fit, samples, n_centres, metric, overlap, seed)])
    return cells, compute([call(_count, cells)])[0]


def as_lengths(distances: Doubles, metric: str) -> Doubles:
    """The cosine distance is no metric, but the chord between the directions is."""
    return np.sqrt(2 * distances) if metric == "cosine" else distances


def sizes_of(blocks: Sequence[Job[Block]]) -> list[int]:
    return compute(call(_n_rows, block) for block in blocks)


def sample(blocks: Sequence[Job[Block]], size: int, seed: int) -> list[Job[Block]]:
    """From each block, its share of up to `size` rows, each as likely as any other."""
    places = draw(sizes_of(blocks), size, np.random.default_rng(seed))
    return [call(only, *pair) for pair in zip(blocks, places, strict=True)]


def draw(sizes: Sequence[int], size: int, rng: np.random.Generator) -> list[Integers]:
    """For blocks of some `sizes`, the places of up to `size` rows in all."""
    starts = np.cumsum([0, *sizes])
    chosen = np.sort(rng.choice(starts[-1], min(size, starts[-1]), replace=False))
    by_block = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    return [places - start for places, start in zip(by_block, starts, strict=False)]


def in_row_order(*blocks: Parcel) -> Block:
    """The blocks as one."""
    whole = Block(*join(*blocks))
    return whole if (np.diff(whole.rows) > 0).all() else only(whole, np.argsort(whole.rows))


def _n_rows(block: Block) -> int:
    return len(block.rows)


def _count(cells: Cells) -> int:
    return len(cells.centre_of)


def _fit(drawn: Block, n_centres: int, metric: str, overlap: float, seed: int) -> Cells:
    # If every row is all zeros, any centre will do.
    points = drawn.points if len(drawn.rows) else np.ones((1, drawn.points.shape[1]))
    if metric == "cosine":
        points = points / np.abs(points).max(axis=1, keepdims=True)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    fitted = np.delete(points, _HELD_OUT, axis=0)
    centres = fitted[np.random.default_rng(seed).permutation(len(fitted))[:n_centres]]
    if metric in STRAIGHT_METRICS:
        for step in range(_BALANCING_STEPS + _SETTLING_STEPS):
            centres = _improved(centres, fitted, metric, balance=step < _BALANCING_STEPS)

    nearest, lengths, borders = _borders(centres, points, metric)
    widths = borders / np.where(lengths[:, :1] > 0, lengths[:, :1], np.inf)
    has_halos = overlap > 1 and len(centres) > 1
    halo = np.quantile(widths[_HELD_OUT], min(overlap / widths.shape[1], 1)) if has_halos else 0.0
    members = widths <= halo if has_halos else np.s_[:, 0]
    nearest, lengths = nearest[members], lengths[members]
    sizes = np.bincount(nearest, minlength=len(centres))
    n_shells = np.maximum(1, np.ceil(sizes / (_MAX_IMBALANCE * sizes.mean()))).astype(np.int64)
    edges = np.full((len(centres), n_shells.max() - 1), np.inf)
    for centre in np.flatnonzero(n_shells > 1):
        shares = np.arange(1, n_shells[centre]) / n_shells[centre]
        edges[centre, : len(shares)] = np.quantile(lengths[nearest == centre], shares)
    return Cells(metric, centres, np.repeat(np.arange(len(centres)), n_shells), edges, halo)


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
        ends = distance_matrix(points[rows], points[rows[[0, -1]]], metric=metric, n_jobs=1)
        groups[small], groups[large] = np.array_split(rows[np.argsort(ends @ [1, -1])], 2)

    moved = centres.copy()
    for centre, rows in enumerate(groups):
        # Opposite directions can cancel, and zero has no direction.
        if len(rows) and (mean := points[rows].mean(axis=0, dtype=np.float64)).any():
            moved[centre] = mean
    return moved


def _nearest(centres: Floats, points: Floats, count: int, metric: str) -> tuple[Integers, Doubles]:
    if len(centres) <= _FEW_CENTRES:
        lengths = _lengths(points, centres, metric)
        nearest = np.argsort(lengths, axis=1, kind="stable")[:, :count]
        return nearest, np.take_along_axis(lengths, nearest, 1)
    question = Question(min(count, len(centres)), metric, exact=True)
    found, _ = search(Block(np.arange(len(centres)), centres), question, points)
    return found.indices, as_lengths(found.distances, metric)


def _borders(centres: Floats, points: Floats, metric: str) -> tuple[Integers, Doubles, Doubles]:
    """Each point's nearest centres, and its lengths to them and to their borders with the first."""
    nearest, lengths = _nearest(centres, points, _HALO_CENTRES, metric)
    homes, home_of = np.unique(nearest[:, 0], return_inverse=True)
    apart = _lengths(centres[homes], centres, metric)[home_of[:, None], nearest]
    own = lengths[:, :1]
    return nearest, lengths, (lengths - own) / 2 * (lengths + own) / np.where(apart, apart, np.inf)


def _lengths(points: Floats, centres: Floats, metric: str) -> Doubles:
    if not len(points):
        return np.empty((0, len(centres)))
    return as_lengths(distance_matrix(points, centres, metric=metric, n_jobs=1), metric)
