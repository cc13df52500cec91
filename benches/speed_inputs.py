"""Seeded inputs for the speed benchmarks, each named KIND:ROWSxCOLUMNS, as in blobs:100000x2."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Points = NDArray[np.floating]


def blobs(rng: Generator, n: int, d: int) -> Points:
    """Twenty Gaussians of unit spread, whose centres are drawn with spread 4."""
    return rng.normal(size=(n, d)) + rng.normal(scale=4, size=(20, d))[rng.integers(20, size=n)]


def sheet(rng: Generator, n: int, d: int, intrinsic: int = 3) -> Points:
    """A cube of few dimensions, curved through all the columns."""
    points = rng.random((n, intrinsic), np.float32) @ rng.normal(size=(intrinsic, d)).astype("f4")
    points += rng.uniform(0, 2 * np.pi, d).astype("f4")
    return np.sin(points, out=points)


def duplicates(rng: Generator, n: int, d: int) -> Points:
    """Each row about ten times."""
    return blobs(rng, n // 10, d)[rng.integers(n // 10, size=n)]


def groups(rng: Generator, n: int, d: int) -> Points:
    """Tight groups of about twenty rows, in no arrangement."""
    return rng.normal(size=(n // 20, d))[rng.integers(n // 20, size=n)] + rng.normal(
        0, 0.05, (n, d)
    )


def sorted_rows(rng: Generator, n: int, d: int) -> Points:
    points = blobs(rng, n, d)
    return points[np.argsort(points[:, 0])]


KINDS: dict[str, Callable[[Generator, int, int], Points]] = {
    "blobs": blobs,
    "blobs32": lambda rng, n, d: blobs(rng, n, d).astype(np.float32),
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "sheet": sheet,
    "sheet12": lambda rng, n, d: sheet(rng, n, d, intrinsic=12),
    "tails": lambda rng, n, d: rng.standard_t(1.5, size=(n, d)),
    "grid": lambda rng, n, d: rng.integers(max(2, round((2 * n) ** (1 / d))), size=(n, d)) * 1.0,
    "rounded": lambda rng, n, d: rng.normal(0, max(1, n ** (1 / d) / 2), (n, d)).round(),
    "groups": groups,
    "duplicates": duplicates,
    "sorted": sorted_rows,
}


def resized(name: str, seed: int) -> str:
    """The same kind of input with up to half as many rows again, and as many columns if over 20."""
    if name.endswith(".npy"):
        return name
    kind, n, d = _parse(name)
    more_rows, more_columns = np.random.default_rng([seed, n, d]).uniform(1, 1.5, 2)
    return f"{kind}:{round(n * more_rows)}x{round(d * more_columns) if d > 20 else d}"


def _parse(name: str) -> tuple[str, int, int]:
    kind, shape = name.split(":")
    n, d = map(int, shape.split("x"))
    return kind, n, d


def make(name: str, seed: int) -> Points:
    """Generate the named input, or load it if the name is a .npy file."""
    if name.endswith(".npy"):
        return np.load(Path(name))
    kind, n, d = _parse(name)
    return KINDS[kind](np.random.default_rng(seed), n, d)
