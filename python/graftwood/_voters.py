"""Fits in which some rows have no say: those of weight 0, and rows of zeros under cosine.

The core clusters the others, the *voters*. Each row without a say then joins the leaf of its
nearest voter, its *host*, so that the tree covers every row and its cuts are the voters' own.
"""

from dataclasses import replace

import numpy as np

from graftwood import _blanks, _core
from graftwood._checks import PRECOMPUTED
from graftwood._control import Settings
from graftwood._fit import Fit, Outliers
from graftwood._neighbors import entries_where, n_objects
from graftwood._types import AnyArray, Doubles, Flags, Graph, Lists, Points


class Voters:
    """Splits the data of a fit, and puts the result together again.

    Attributes:
        data, weights: Those of the voters.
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
        self._votes = weights > 0
        self._whole = self.data = data
        if not self._votes.all():
            # Later errors would count only the voters.
            _core.check(data, metric, control)
            self.data = self._split()
            self._hosts, self._distances = self._find_hosts(control)
        self.weights = weights[self._votes]

    def extend(self, fit: Fit) -> Fit:
        """The fit of all rows, from that of the voters."""
        if self._votes.all():
            return replace(fit, weights=self._weights)
        distances, unlabelled = self._distances, self._hosts < 0
        # Rows that get no label still need a leaf, and the first is the same in any row order.
        hosts = np.where(unlabelled, fit.tree.leaves.argmin(), self._hosts)
        tree = _core.Tree(fit.tree.leaves[hosts], fit.tree.parents, fit.tree.steps, self._weights)
        return replace(
            fit,
            tree=tree,
            weights=self._weights,
            unlabelled=unlabelled if unlabelled.any() else None,
            outliers=fit.outliers and _judged_beside(fit.outliers, hosts, distances, unlabelled),
        )

    def _split(self) -> Points | Graph:
        data, votes = self._whole, self._votes
        if isinstance(data, tuple):
            starts, ends, distances = data
            rows = np.repeat(np.arange(len(votes)), np.diff(starts))
            # One row may carry the edges of all its copies, so it stays if any of them votes.
            copies = np.stack([rows, ends])[:, distances <= 0]
            votes[copies[:, votes[copies].any(axis=0)]] = True
            starts, ends, distances = entries_where(data, votes[rows] & votes[ends])
            return np.r_[0, starts[1:][votes]], (votes.cumsum() - 1)[ends], distances
        if self._metric != PRECOMPUTED:
            return data[votes]
        self._whole = data if data.ndim == 2 else _square(data)
        return self._whole[np.ix_(votes, votes)]

    def _find_hosts(self, control: Settings) -> tuple[AnyArray, Doubles]:
        """Each row's host, numbered among the voters or -1, and its distance."""
        votes = self._votes
        hosts = np.where(votes, votes.cumsum() - 1, -1)
        distances = np.where(self._is_blank, _blanks.DISTANCE, 0.0)
        if (asks := ~votes & ~self._is_blank).any():
            hosts[asks], distances[asks] = (
                found[:, 0] for found in self._nearest(asks, hosts, control)
            )
        return hosts, distances

    def _nearest(self, asks: Flags, numbers: AnyArray, control: Settings) -> Lists:
        data, votes = self._whole, self._votes
        if isinstance(data, tuple):
            return _nearest_in_graph(data, votes, asks, numbers, control)
        if self._metric == PRECOMPUTED:
            return _core.nearest_columns(data[np.ix_(asks, votes)], len(self.data), 1, control)
        return _core.knn(self.data, self._metric, 1, data[asks], True, control)[:2]


def _nearest_in_graph(
    graph: Graph, votes: Flags, asks: Flags, numbers: AnyArray, control: Settings
) -> Lists:
    def nearest(graph: Graph) -> Lists:
        return _core.nearest_columns(graph, len(votes), 1, control)

    voters, distances = nearest(entries_where(graph, votes[graph[1]]))
    # A row that lists no voter, as a copy may not, follows the nearest of its rows that does.
    guides, steps = nearest(entries_where(graph, voters[graph[1], 0] >= 0))
    follows = (voters < 0) & (guides >= 0)
    distances = np.where(follows, steps + distances[guides[:, 0]], distances)
    voters = np.where(follows, voters[guides[:, 0]], voters)
    return np.where(voters < 0, -1, numbers[voters])[asks], distances[asks]


def _judged_beside(
    outliers: Outliers, hosts: AnyArray, distances: Doubles, unlabelled: Flags
) -> Outliers:
    """A row stands out as its host does, and more if it lies beyond its host's neighbours."""
    spacing = outliers.spacing[hosts]
    is_beyond = (distances > spacing) & ~unlabelled
    excess = np.divide(distances, spacing, out=np.ones(len(hosts)), where=is_beyond)
    scores = outliers.scores[hosts] * excess
    scores[unlabelled] = 2 * max(scores.max(), _core.NOISE_SCORE)
    spacing = np.where(is_beyond | unlabelled, distances, spacing)
    return Outliers(scores, scores > _core.NOISE_SCORE, spacing)


def _square(condensed: AnyArray) -> AnyArray:
    is_upper = ~np.tri(n_objects(condensed), dtype=np.bool_)
    square = np.zeros(is_upper.shape, condensed.dtype)
    square[is_upper] = square.T[is_upper] = condensed
    return square
