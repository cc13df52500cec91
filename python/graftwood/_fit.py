"""What a fit leaves behind. Every cut of its tree shares it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graftwood import _blanks, _checks, _core
from graftwood._arrays import as_rows, in_form_of
from graftwood._checks import PRECOMPUTED
from graftwood._control import Settings
from graftwood._frames import column_names, in_order_of
from graftwood._index import KeptIndex
from graftwood._neighbors import Neighbors, nearest_columns
from graftwood._rows import dense
from graftwood._types import Doubles, Flags, Integers, Lists, Points, Table


@dataclass(frozen=True, eq=False)
class Features:
    """The names and scaling of the fitted columns, which `predict` applies to new rows.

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

    def align(self, X: Table, columns: int) -> Points:
        rows = as_rows(X)
        if rows.shape[1] != columns:
            raise ValueError(f"X has {rows.shape[1]} columns, but the fit had {columns}")
        given = set(column_names(X) or ())
        if given and (missing := [name for name in self.names or () if name not in given]):
            raise ValueError(f"X lacks the column {missing[0]!r}, which the fit used")
        rows = in_order_of(self.names, X, rows)
        if self.shift is None or self.scale is None:
            return rows
        return (dense(rows) - self.shift) / self.scale


@dataclass(frozen=True, eq=False)
class Outliers:
    """For each row: its outlier score, its flag, and its mean distance to its neighbours."""

    scores: Doubles
    flags: Flags
    spacing: Doubles


class Parameters(NamedTuple):
    """What `stability` needs to fit other rows in the same way."""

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
    points: Points | None
    features: Features
    exact: bool = True
    suggested_cuts: tuple[tuple[int, float], ...] = ()
    # The score, RI and RC of the tree's last merges.
    merge_scores: Doubles = field(default_factory=lambda: np.empty((0, 3)))
    outliers: Outliers | None = None
    # None if the file that it came from does not say.
    parameters: Parameters | None = None
    # How many rows each counts as, unless all count as one. An inactive row weighs 0.
    weights: Doubles | None = None
    # The rows that are -1 at every level, if any: those with no nearest active row.
    unlabelled: Flags | None = None

    @cached_property
    def n_rows(self) -> int:
        return len(self.tree.leaves)

    @property
    def description(self) -> str:
        search = "" if self.exact else ", approximate neighbours"
        return f"{self.method}, {self.settings}, {self.metric} distances{search}"

    @property
    def min_cluster_size(self) -> int:
        name, size, *_ = self.parameters.rule if self.parameters else (None, None)
        return _checks.count("min_cluster_size", size) if name == "adaptive" and size else 1

    @cached_property
    def is_active(self) -> Flags | None:
        """Which rows were clustered, or None if all were. `_active.py` adds the others."""
        return None if self.weights is None or self.weights.all() else self.weights > 0

    @cached_property
    def active_rows(self) -> Integers:
        return np.arange(self.n_rows) if self.is_active is None else np.flatnonzero(self.is_active)

    @property
    def active_part(self) -> "Fit":
        """The fit as it would be without the inactive rows."""
        return self if self.is_active is None else self._without_inactive

    @cached_property
    def _without_inactive(self) -> "Fit":
        assert self.weights is not None
        rows, tree, outliers = self.active_rows, self.tree, self.outliers
        return replace(
            self,
            tree=_core.Tree(tree.leaves[rows], tree.parents, tree.steps, self.weights[rows]),
            points=None if self.points is None else self.points[rows],
            outliers=outliers and Outliers(*(values[rows] for values in vars(outliers).values())),
            weights=self.weights[rows],
            unlabelled=None,
        )

    def require_points(self, purpose: str) -> Points:
        if self.points is not None:
            return self.points
        if self.metric == PRECOMPUTED:
            raise ValueError(f"{purpose} needs points, but the fit was given only distances")
        raise ValueError(f"{purpose} needs the points, but this result was saved with points=False")

    def nearest(self, X: Table | Neighbors, k: int, purpose: str, control: Settings) -> Lists:
        """Up to `k` nearest active rows of each new row, or as many as weigh `k`."""
        indices, distances = self._nearest(X, min(k, len(self.active_rows)), purpose, control)
        if self.weights is not None:
            nearer = self.weights[indices[:, :-1]].cumsum(axis=1)
            indices[:, 1:][nearer >= k] = -1
        return indices, distances

    def _nearest(self, X: Table | Neighbors, k: int, purpose: str, control: Settings) -> Lists:
        if self.metric == PRECOMPUTED or isinstance(X, Neighbors):
            if self.features.names and not isinstance(X, Neighbors) and column_names(X):
                X = self.features.align(X, self.n_rows)
            return nearest_columns(X, self.n_rows, k, control, self.is_active)
        points = self.require_points(purpose)
        rows = in_form_of(points, self.features.align(X, points.shape[1]))
        if (is_blank := _blanks.find(rows, self.metric, control)) is None:
            return self._search(rows, k, control)
        # A row of zeros is near no cluster, which an infinite distance tells the core.
        shape = len(is_blank), k
        indices, distances = np.full(shape, self.active_rows[0]), np.full(shape, np.inf)
        indices[~is_blank], distances[~is_blank] = self._search(rows[~is_blank], k, control)
        return indices, distances

    def _search(self, rows: Points, k: int, control: Settings) -> Lists:
        if self.is_active is not None:
            indices, distances = self.active_part._search(rows, k, control)
            return self.active_rows[indices], distances
        return self._index.nearest(rows, k, control)

    @cached_property
    def _index(self) -> KeptIndex:
        return KeptIndex(self.require_points("a search"), self.metric, self.exact)
