"""Real labelled sets, and how a clustering of one is scored.

A folder of them holds `KIND/NAME.npz`, with the points `X`, the classes `y` (from 0; -1 has no
class and is not scored) and the `metric` to use.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import graftwood as gw

KINDS = ("text", "image", "cell", "table")
KEPT_SHARE = 0.95


@dataclass(frozen=True)
class RealSet:
    kind: str
    name: str
    points: NDArray[np.float32]
    classes: NDArray[np.int64]
    metric: str

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def score(self, labels: NDArray[np.int64]) -> float:
        known = self.classes >= 0
        return gw.compare(self.classes[known], labels[known]).adjusted_rand

    def kept(self, seed: int) -> NDArray[np.bool_]:
        """The rows of a refit that tests steadiness."""
        return np.random.default_rng(seed).random(len(self.points)) < KEPT_SHARE

    def only(self, rows: NDArray[np.bool_]) -> "RealSet":
        return replace(self, points=self.points[rows], classes=self.classes[rows])

    def thinned(self, seed: int) -> "RealSet":
        """Another problem of the same kind: seven in ten of the classes, at uneven sizes."""
        rng, count = np.random.default_rng([seed, len(self.points)]), self.n_classes
        shares = rng.uniform(0.25, 1, count) * (rng.permutation(count) < max(3, 0.7 * count))
        part = self.only(
            (self.classes >= 0) & (rng.random(len(self.points)) < shares[self.classes])
        )
        return replace(part, classes=np.unique(part.classes, return_inverse=True)[1])


def load(folder: Path) -> Iterator[RealSet]:
    for kind in KINDS:
        for file in sorted((folder / kind).glob("*.npz")):
            with np.load(file) as data:
                points, classes = data["X"].astype(np.float32), data["y"].astype(np.int64)
                yield RealSet(kind, file.stem, points, classes, str(data["metric"]))
