"""What a fit leaves behind. Every cut of its tree shares it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import as_points
from graftwood._checks import PRECOMPUTED
from graftwood._control import Settings
from graftwood._frames import column_names, in_order_of
from graftwood._neighbors import Neighbors, nearest_columns
from graftwood._types import Doubles, Flags, Floats, Integers, Table


@dataclass(frozen=True, eq=False)
class Features:
    """Where the points' columns came from, so that new rows can be brought into line with them.

    Each attribute is None, or has an entry for each column of the points.

    Attributes:
        names: `predict` matches a frame's columns to these.
        shift, scale: Both or neither. The points are (raw - shift) / scale, and `predict` takes
            raw rows.
        sources: The column of a file that each came from. Vectors and categories give several.
        categories: The category that a column of 0 and 1 stands for, or "" for a measurement.
        fill: The raw row with which `graftwood predict --missing median` fills gaps.
    """

    names: tuple[str, ...] | None = None
    shift: Doubles | None = None
    scale: Doubles | None = None
    sources: tuple[str, ...] | None = None
    categories: tuple[str, ...] | None = None
    fill: Doubles | None = None

    def align(self, X: Table, columns: int) -> Floats:
        rows = as_points(X)
        if rows.shape[1] != columns:
            raise ValueError(f"X has {rows.shape[1]} columns, but the fit had {columns}")
        given = set(column_names(X) or ())
        if given and (missing := [name for name in self.names or () if name not in given]):
            raise ValueError(f"X lacks the column {missing[0]!r}, which the fit used")
        rows = in_order_of(self.names, X, rows)
        if self.shift is None or self.scale is None:
            return rows
        return (rows - self.shift) / self.scale


@dataclass(frozen=True, eq=False)
class Outliers:
    """For each row: its outlier score, its flag, and its mean distance to its neighbours."""

    scores: Doubles
    flags: Flags
    spacing: Doubles


class Recipe(NamedTuple):
    """What it takes to fit other rows in the same way."""

    # As the core takes it, or ("priority", alpha).
    rule: tuple[Any, ...]
    n_neighbors: int | None = None
    max_part_fraction: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    method: str
    settings: str
    metric: str
    tree: _core.Tree
    # None if the fit had only distances, or was saved without them.
    points: Floats | None
    features: Features
    exact: bool = True
    suggested_cuts: tuple[tuple[int, float], ...] = ()
    # The score, RI and RC of the tree's last merges.
    merge_scores: Doubles = field(default_factory=lambda: np.empty((0, 3)))
    outliers: Outliers | None = None
    # None if the file that it came from does not say.
    recipe: Recipe | None = None

    @cached_property
    def n_rows(self) -> int:
        return len(self.tree.leaves)

    @property
    def min_cluster_size(self) -> int:
        name, size, *_ = self.recipe.rule if self.recipe else (None, None)
        return _checks.count("min_cluster_size", size) if name == "adaptive" and size else 1

    def require_points(self, purpose: str) -> Floats:
        if self.points is not None:
            return self.points
        if self.metric == PRECOMPUTED:
            raise ValueError(f"{purpose} needs points, but the fit was given only distances")
        raise ValueError(f"{purpose} needs the points, but this result was saved with points=False")

    def nearest(
        self, X: Table | Neighbors, k: int, purpose: str, control: Settings
    ) -> tuple[Integers, Doubles]:
        """Up to `k` nearest training rows of each new row. The search is always exact."""
        k = min(k, self.n_rows)
        if self.metric == PRECOMPUTED or isinstance(X, Neighbors):
            if self.features.names and not isinstance(X, Neighbors) and column_names(X):
                X = self.features.align(X, self.n_rows)
            return nearest_columns(X, self.n_rows, k, control)
        points = self.require_points(purpose)
        rows = self.features.align(X, points.shape[1])
        if k not in self._searchers:
            self._searchers[k] = _core.Searcher(points, self.metric, k, control)
        return self._searchers[k].nearest(rows, k, control)

    @cached_property
    def _searchers(self) -> dict[int, _core.Searcher]:
        """The index for each `k` asked so far. Building one takes far longer than a few queries."""
        return {}
