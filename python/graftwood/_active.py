"""Fits with inactive rows: those of weight 0, and rows of zeros under cosine.

The core clusters only the active rows. Each inactive row then joins the leaf of its nearest active
one, so that the tree covers every row and has the same cuts.
"""

from dataclasses import replace

import numpy as np

from graftwood import _blanks, _core
from graftwood._checks import PRECOMPUTED
from graftwood._control import Settings
from graftwood._fit import Fit, Outliers
from graftwood._neighbors import entries_where, n_objects
from graftwood._types import AnyArray, Doubles, Flags, Graph, Lists, Points


class ActiveRows:
    """Splits the data of a fit, and puts the result together again.

    Attributes:
        data, weights: Those of the active rows.
    """

    def __init__(
        self,
        data: Points | Graph,
        metric: str,
        weights: Doubles,
        is_blank: Flags | None,
        control: Settings,
    ) -> None:
        self._metric, self._weights = metric, weights
        self._is_blank = np.zeros(len(weights), np.bool_) if is_blank is None else is_blank
        self._is_active = weights > 0
        self._whole = self.data = data
        if not self._is_active.all():
            # Later errors would count only the active rows.
            _core.check(data, metric, control)
            self.data = self._split()
            self._nearest, self._distances = self._find_nearest(control)
        self.weights = weights[self._is_active]

    def extend(self, fit: Fit) -> Fit:
        """The fit of all rows, from that of the active rows."""
        if self._is_active.all():
            return replace(fit, weights=self._weights)
        distances, unlabelled = self._distances, self._nearest < 0
        # Rows that get no label still need a leaf, and the first is the same in any row order.
        nearest = np.where(unlabelled, fit.tree.leaves.argmin(), self._nearest)
        tree = _core.Tree(fit.tree.leaves[nearest], fit.tree.parents, fit.tree.steps, self._weights)
        return replace(
            fit,
            tree=tree,
            weights=self._weights,
            unlabelled=unlabelled if unlabelled.any() else None,
            outliers=fit.outliers and _extended(fit.outliers, nearest, distances, unlabelled),
        )

    def _split(self) -> Points | Graph:
        data, is_active = self._whole, self._is_active
        if isinstance(data, tuple):
            starts, ends, distances = data
            rows = np.repeat(np.arange(len(is_active)), np.diff(starts))
            # One row may carry the edges of all its copies, so it stays if any of them is active.
            copies = np.stack([rows, ends])[:, distances <= 0]
            is_active[copies[:, is_active[copies].any(axis=0)]] = True
            starts, ends, distances = entries_where(data, is_active[rows] & is_active[ends])
            return np.r_[0, starts[1:][is_active]], (is_active.cumsum() - 1)[ends], distances
        if self._metric != PRECOMPUTED:
            return data[is_active]
        self._whole = data if data.ndim == 2 else _square(data)
        return self._whole[np.ix_(is_active, is_active)]

    def _find_nearest(self, control: Settings) -> tuple[AnyArray, Doubles]:
        """Each row's nearest active row, numbered among those or -1, and its distance."""
        is_active = self._is_active
        nearest = np.where(is_active, is_active.cumsum() - 1, -1)
        distances = np.where(self._is_blank, _blanks.DISTANCE, 0.0)
        if (is_query := ~is_active & ~self._is_blank).any():
            nearest[is_query], distances[is_query] = (
                found[:, 0] for found in self._search(is_query, nearest, control)
            )
        return nearest, distances

    def _search(self, is_query: Flags, numbers: AnyArray, control: Settings) -> Lists:
        data, is_active = self._whole, self._is_active
        if isinstance(data, tuple):
            return _nearest_in_graph(data, is_active, is_query, numbers, control)
        if self._metric == PRECOMPUTED:
            return _core.nearest_columns(
                data[np.ix_(is_query, is_active)], len(self.data), 1, control
            )
        return _core.knn(self.data, self._metric, 1, data[is_query], True, control)[:2]


def _nearest_in_graph(
    graph: Graph, is_active: Flags, is_query: Flags, numbers: AnyArray, control: Settings
) -> Lists:
    def search(graph: Graph) -> Lists:
        return _core.nearest_columns(graph, len(is_active), 1, control)

    nearest, distances = search(entries_where(graph, is_active[graph[1]]))
    # A row that lists no active row, as a copy may not, follows the nearest of its rows that does.
    via, steps = search(entries_where(graph, nearest[graph[1], 0] >= 0))
    follows = (nearest < 0) & (via >= 0)
    distances = np.where(follows, steps + distances[via[:, 0]], distances)
    nearest = np.where(follows, nearest[via[:, 0]], nearest)
    return np.where(nearest < 0, -1, numbers[nearest])[is_query], distances[is_query]


def _extended(
    outliers: Outliers, nearest: AnyArray, distances: Doubles, unlabelled: Flags
) -> Outliers:
    """A row has its nearest active row's score, and more if it is beyond that row's neighbours."""
    spacing = outliers.spacing[nearest]
    is_beyond = (distances > spacing) & ~unlabelled
    excess = np.divide(distances, spacing, out=np.ones(len(nearest)), where=is_beyond)
    scores = outliers.scores[nearest] * excess
    scores[unlabelled] = 2 * max(scores.max(), _core.NOISE_SCORE)
    spacing = np.where(is_beyond | unlabelled, distances, spacing)
    return Outliers(scores, scores > _core.NOISE_SCORE, spacing)


def _square(condensed: AnyArray) -> AnyArray:
    is_upper = ~np.tri(n_objects(condensed), dtype=np.bool_)
    square = np.zeros(is_upper.shape, condensed.dtype)
    square[is_upper] = square.T[is_upper] = condensed
    return square
