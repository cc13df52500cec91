"""Seeded, labelled data sets: one family for each way in which clustering is hard.

`generate("rings", 5000, seed=1)` returns points and labels. Labels run from 1, and 0 is noise.
The seed alone fixes the layout, so the same seed at a larger size is the same problem.
"""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Points = NDArray[np.float64]
Labels = NDArray[np.int64]
Sampler = Callable[[int], Points]
Layout = tuple[Sequence[Sampler], Sequence[float]]
"""How to draw each cluster's rows, and each cluster's share of them."""


def _shares(rng: Generator, count: int, ratio: float = 2.0) -> list[float]:
    """Shares of which the largest is `ratio` times the smallest."""
    exponents = np.concatenate([[0, 1], rng.random(count - 2)])
    return list(ratio ** rng.permutation(exponents))


def _rotation(rng: Generator, columns: int) -> Points:
    return np.linalg.qr(rng.normal(size=(columns, columns)))[0]


def _pack(rng: Generator, radii: Sequence[float], columns: int) -> list[Points]:
    """Centres of balls with these radii, each touching an earlier one and none overlapping."""
    centres = [np.zeros(columns)]
    while len(centres) < len(radii):
        radius, anchor = radii[len(centres)], rng.integers(len(centres))
        direction = rng.normal(size=columns)
        centre = centres[anchor] + direction / np.linalg.norm(direction) * (radius + radii[anchor])
        room = np.linalg.norm(centres - centre, axis=1) - radii[: len(centres)]
        if room.min() > 0.999 * radius:
            centres.append(centre)
    return centres


def _gaussian(rng: Generator, centre: Points, spread: Points | float) -> Sampler:
    return lambda n: centre + np.dot(rng.normal(size=(n, len(centre))), spread)


def _band(rng: Generator, path: Points, width: float) -> Sampler:
    """Rows spread evenly along a path, and up to `width` away from it."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])

    def sample(n: int) -> Points:
        at = rng.uniform(0, along[-1], n)
        offsets = _circle(rng.uniform(0, 2 * np.pi, n)) * width * np.sqrt(rng.random((n, 1)))
        return np.column_stack([np.interp(at, along, axis) for axis in path.T]) + offsets

    return sample


def _circle(angles: Points) -> Points:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _paths(rng: Generator, count: int, clearance: float, shortest: float = 0.2) -> list[Points]:
    """Smooth random paths in the unit square, from `shortest` to 1 long, `clearance` apart."""
    paths: list[Points] = []
    while len(paths) < count:
        turns = rng.normal(0, 0.06) + 0.12 * np.sin(np.linspace(0, 6, 40) + rng.uniform(0, 7))
        steps = _circle(rng.uniform(0, 7) + turns.cumsum()) * rng.uniform(shortest, 1) / 40
        path = rng.random(2) + steps.cumsum(axis=0)
        gaps = [np.linalg.norm(path[:, None] - other, axis=2).min() for other in paths]
        if np.abs(path - 0.5).max() < 0.6 and min(gaps, default=np.inf) > clearance:
            paths.append(path)
    return paths


def overlapping(rng: Generator) -> Layout:
    """Round Gaussian blobs, 3.4 to 5 standard deviations apart."""
    count = int(rng.integers(3, 20))
    centres = _pack(rng, [rng.uniform(1.7, 2.5)] * count, 2)
    return [_gaussian(rng, centre, 1.0) for centre in centres], _shares(rng, count)


def stretched(rng: Generator) -> Layout:
    """Long Gaussian blobs side by side, nearer to each other than they are long."""
    count, length = int(rng.integers(2, 7)), rng.uniform(3, 8)
    axes = np.array([length, 1.0])
    centres = _pack(rng, [rng.uniform(2.2, 3.0)] * count, 2)
    return [_gaussian(rng, c * axes, np.diag(axes)) for c in centres], _shares(rng, count)


def sizes(rng: Generator) -> Layout:
    """Blobs of one density whose sizes differ 1:50."""
    shares = _shares(rng, int(rng.integers(3, 7)), 50)
    spreads = np.sqrt(shares)
    centres = _pack(rng, list(rng.uniform(2.7, 3.5) * spreads), 2)
    return [_gaussian(rng, c, s) for c, s in zip(centres, spreads, strict=True)], shares


def densities(rng: Generator) -> Layout:
    """Blobs of about one size whose densities differ 1:50."""
    count = int(rng.integers(3, 8))
    spreads = np.sqrt(_shares(rng, count, 50))
    centres = _pack(rng, list(rng.uniform(2.0, 2.8) * spreads), 2)
    return [_gaussian(rng, c, s) for c, s in zip(centres, spreads, strict=True)], [1.0] * count


def heavy_tails(rng: Generator) -> Layout:
    """Student's t blobs, whose stray rows lie far from everything."""
    count, columns = int(rng.integers(3, 9)), int(rng.integers(2, 8))

    def blob(centre: Points) -> Sampler:
        return lambda n: (
            centre + rng.normal(size=(n, columns)) / np.sqrt(rng.chisquare(3, (n, 1)) / 3)
        )

    return [blob(c) for c in _pack(rng, [3.5] * count, columns)], _shares(rng, count, 4)


def curves(rng: Generator) -> Layout:
    """Thin curves that pass close to each other."""
    count = int(rng.integers(3, 9))
    return [_band(rng, p, 0.005) for p in _paths(rng, count, 0.05)], _shares(rng, count)


def spirals(rng: Generator) -> Layout:
    """Two or three spiral arms, wound into each other."""
    count, width = int(rng.integers(2, 4)), rng.uniform(0.02, 0.2)
    angles = np.linspace(np.pi, rng.uniform(3, 5) * np.pi, 300)
    radii = angles[:, None] * count / (2 * np.pi)
    arms = [radii * _circle(angles + 2 * np.pi * arm / count) for arm in range(count)]
    return [_band(rng, arm, width) for arm in arms], [1.0] * count


def rings(rng: Generator) -> Layout:
    """Blurred rings around a blob."""
    count, blur = int(rng.integers(2, 5)), rng.uniform(0.08, 0.17)

    def ring(radius: int) -> Sampler:
        return lambda n: (
            radius * _circle(rng.uniform(0, 2 * np.pi, n)) + rng.normal(0, blur, (n, 2))
        )

    return [ring(radius) for radius in range(count)], [radius + 0.7 for radius in range(count)]


def moons(rng: Generator) -> Layout:
    """Two blurred half circles, hooked into each other."""
    blur = rng.uniform(0.06, 0.13)

    def moon(sign: int) -> Sampler:
        return lambda n: (
            sign * (_circle(rng.uniform(0, np.pi, n)) - [0.5, 0.25]) + rng.normal(0, blur, (n, 2))
        )

    return [moon(1), moon(-1)], _shares(rng, 2, 3)


def slabs(rng: Generator) -> Layout:
    """Evenly filled rectangles of different sizes, with narrow gaps between them."""
    boxes = [np.array([[0.0, 0.0], [1.0, 1.0]])]
    for _ in range(rng.integers(2, 7)):
        boxes.sort(key=lambda box: np.prod(box[1] - box[0]))
        low, high = boxes[-1], boxes[-1].copy()
        axis = np.argmax(low[1] - low[0])
        at = np.interp(rng.uniform(0.25, 0.75), [0, 1], low[:, axis])
        low[1, axis], high[0, axis] = at - 0.02, at + 0.02
        boxes.append(high)

    def fill(box: Points) -> Sampler:
        return lambda n: rng.uniform(box[0], box[1], (n, 2))

    return [fill(box) for box in boxes], [float(np.prod(box[1] - box[0])) for box in boxes]


def bands(rng: Generator) -> Layout:
    """Thick, evenly filled bands."""
    count = int(rng.integers(4, 9))
    return [_band(rng, p, 0.04) for p in _paths(rng, count, 0.12)], _shares(rng, count, 3)


def many_columns(rng: Generator) -> Layout:
    """Gaussian blobs in 10 to 500 columns, each with axes of its own."""
    count, columns = int(rng.integers(3, 12)), int(10 * 50 ** rng.random())
    lengths = np.arange(1, columns + 1)[:, None] ** -0.5
    centres = _pack(rng, [rng.uniform(1.2, 2.0)] * count, columns)
    spreads = [lengths * _rotation(rng, columns) * rng.uniform(0.7, 1.2) for _ in centres]
    blobs = [_gaussian(rng, c, s) for c, s in zip(centres, spreads, strict=True)]
    return blobs, _shares(rng, count, 4)


def sheets(rng: Generator) -> Layout:
    """Overlapping blobs on a curved sheet of 3 to 8 dimensions in 64 columns."""
    count, inner = int(rng.integers(3, 12)), int(rng.integers(3, 9))
    waves, phases = rng.normal(0, 0.15, (inner, 64)), rng.uniform(0, 7, 64)

    def blob(centre: Points) -> Sampler:
        flat = _gaussian(rng, centre, rng.uniform(0.7, 1.2))
        return lambda n: np.sin(flat(n) @ waves + phases) + rng.normal(0, 0.05, (n, 64))

    return [blob(c) for c in _pack(rng, [2.2] * count, inner)], _shares(rng, count, 3)


def topics(rng: Generator) -> Layout:
    """Tight and loose blobs of different sizes on a sphere in 100 columns, like embeddings."""
    count = int(rng.integers(4, 16))
    lengths = np.arange(1, 101)[:, None] ** -0.5

    def blob(centre: Points) -> Sampler:
        flat = _gaussian(rng, centre, lengths * _rotation(rng, 100) * rng.uniform(0.5, 1.3))

        def sample(n: int) -> Points:
            rows = flat(n) + rng.normal(0, 0.15, (n, 100)) * rng.lognormal(0, 0.3, (n, 1))
            return rows / np.linalg.norm(rows, axis=1, keepdims=True)

        return sample

    centres = rng.normal(0, rng.uniform(0.08, 0.16), (count, 100)) + 0.3
    return [blob(centre) for centre in centres], _shares(rng, count, 10)


def rounded(rng: Generator) -> Layout:
    """Overlapping blobs rounded to a grid, so that only the repeated rows show the density."""
    blobs, shares = overlapping(rng)

    def coarse(blob: Sampler) -> Sampler:
        return lambda n: np.round(4 * blob(n))

    return [coarse(blob) for blob in blobs], shares


def clumps(rng: Generator) -> Layout:
    """Blobs in which some rows are near-copies of each other, as in real tables."""
    count, columns = int(rng.integers(3, 9)), int(rng.integers(4, 16))

    def blob(centre: Points) -> Sampler:
        def sample(n: int) -> Points:
            copies = np.minimum(rng.zipf(2.2, n), 25)
            originals = np.repeat(rng.normal(size=(n, columns)), copies, axis=0)[:n]
            return centre + originals + rng.normal(0, 0.1, (n, columns))

        return sample

    return [blob(c) for c in _pack(rng, [3.0] * count, columns)], _shares(rng, count, 3)


def _draw(layout: Layout, n: int) -> tuple[Points, Labels]:
    samplers, shares = layout
    counts = np.diff(np.round(np.cumsum([0, *shares]) / sum(shares) * n).astype(int))
    points = np.vstack([sample(count) for sample, count in zip(samplers, counts, strict=True)])
    return points, np.repeat(np.arange(1, len(counts) + 1), counts)


def _with_noise(points: Points, labels: Labels, noise: Points) -> tuple[Points, Labels]:
    return np.vstack([points, noise]), np.pad(labels, (0, len(noise)))


def background(rng: Generator, n: int) -> tuple[Points, Labels]:
    """Bands on a background of 5% to 25% uniform noise."""
    n_noise = int(n * rng.uniform(0.05, 0.25))
    points, labels = _draw(bands(rng), n - n_noise)
    return _with_noise(points, labels, rng.uniform(-0.2, 1.2, (n_noise, 2)))


def streaks(rng: Generator, n: int) -> tuple[Points, Labels]:
    """Crowded long and short bands of one density, under noise and thin streaks across them."""
    paths = _paths(rng, int(rng.integers(6, 11)), 0.1, shortest=0.0)
    paths = [path[: rng.choice([8, 40])] for path in paths]
    areas = [0.06 + np.linalg.norm(np.diff(path, axis=0), axis=1).sum() for path in paths]
    points, labels = _draw(([_band(rng, path, 0.04) for path in paths], areas), n - n // 50 * 7)
    lines = [_band(rng, rng.random((2, 2)), 0.002)(n // 50) for _ in range(2)]
    return _with_noise(points, labels, np.vstack([*lines, rng.random((n // 50 * 5, 2))]))


def bridges(rng: Generator, n: int) -> tuple[Points, Labels]:
    """Discs that are chained by thin, equally dense bridges. The bridges count as noise."""
    count, n_bridge = int(rng.integers(3, 7)), n // 25
    centres = 3.0 * _circle(rng.uniform(-1, 1, count)).cumsum(axis=0)
    radii = rng.uniform(0.7, 1.3, count)
    discs = [_band(rng, np.array([c, c]), r) for c, r in zip(centres, radii, strict=True)]
    points, labels = _draw((discs, list(radii**2)), n - n_bridge)
    return _with_noise(points, labels, _band(rng, centres, 0.03)(n_bridge))


_LAYOUTS = {
    layout.__name__: layout
    for layout in (
        *(overlapping, stretched, sizes, densities, heavy_tails),
        *(curves, spirals, rings, moons, slabs, bands),
        *(many_columns, sheets, topics, clumps, rounded),
    )
}
_NOISY = {family.__name__: family for family in (background, streaks, bridges)}
FAMILIES = (*_LAYOUTS, *_NOISY)
MANY_COLUMNS = ("heavy_tails", "many_columns", "sheets", "topics", "clumps")
"""The families that are not in a plane."""


def generate(family: str, n: int, seed: int) -> tuple[Points, Labels]:
    """Draw `n` rows of one of `FAMILIES`."""
    rng = np.random.default_rng([seed, zlib.crc32(family.encode())])
    return _NOISY[family](rng, n) if family in _NOISY else _draw(_LAYOUTS[family](rng), n)
