"""The columns that set each cluster apart from the other rows."""

from collections.abc import Sequence

import numpy as np

from graftwood._description import Category, Measure, Side, Spread
from graftwood._explain.columns import Categories, Column, Measurements
from graftwood._rows import members
from graftwood._types import AnyArray, Doubles, Integers

_MOST_MEASURES = 4
_MOST_CATEGORIES = 3
_EDGES = 32
_GAP = 2 * _EDGES + 1
_ROWS_FOR_EDGES = 4_096
# A column with more different texts holds names or prose.
_MOST_TEXTS = 1_000
_SHARES = np.array([0.1, 0.5, 0.9])

# A contrast is a difference of two shares. Below this it is not worth a word.
_LEAST_CONTRAST = 0.2
# Chance gives a contrast of over this many times sqrt(1 / rows + 1 / other rows) about one time in
# a hundred (Kolmogorov and Smirnov). A clean split counts however few the rows.
_CHANCE = 1.63
_CLEAN_SPLIT = 0.99
# A measure far behind a cluster's best would only blur its description.
_SHARE_OF_THE_BEST = 0.5


class Traits:
    """Columns, made ready to describe any labelling of their rows."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._measurements = [column for column in columns if isinstance(column, Measurements)]
        self._bins = [_binned(column.values) for column in self._measurements]
        self._categories = [
            column
            for column in columns
            if isinstance(column, Categories) and 0 < len(column.texts) <= _MOST_TEXTS
        ]

    def measures(self, labels: Integers, n_clusters: int) -> list[list[Measure]]:
        """For each cluster, the measurements that differ most from the other rows'."""
        found: list[list[Measure]] = [[] for _ in range(n_clusters)]
        if not self._bins:
            return found
        excess = [_excess(bins, labels, n_clusters) for bins in self._bins]
        low, high, alike, least = np.transpose(excess, (1, 2, 0))
        # Lying amid the others takes more words than lying to one side, so it counts for less.
        contrast = np.maximum(np.maximum(low, high) + np.minimum(low, high) / 2, alike)
        contrast[np.max([low, high, alike], axis=0) < least] = 0
        contrast[contrast < _SHARE_OF_THE_BEST * contrast.max(axis=1, keepdims=True)] = 0
        rows_of, ordered = members(labels, n_clusters), {}
        for cluster, at in _best(contrast, _MOST_MEASURES):
            name, values = self._measurements[at]
            if at not in ordered:
                ordered[at] = _in_order(values)
            own = _in_order(values[rows_of[cluster]])
            inside, others = _spread(own[_ranks(len(own))]), _spread_of_rest(ordered[at], own)
            side = _side(low[cluster, at], high[cluster, at], inside, others)
            found[cluster].append(Measure(name, side, inside, others))
        return found

    def categories(self, labels: Integers, n_clusters: int) -> list[list[Category]]:
        """For each cluster, the categories that are most over-represented, one to a column."""
        found: list[list[Category]] = [[] for _ in range(n_clusters)]
        if not self._categories:
            return found
        commonest = [_most_over_represented(c, labels, n_clusters) for c in self._categories]
        code, share, others, least = np.transpose(commonest, (1, 2, 0))
        contrast = np.where(share - others < least, 0, share - others)
        for best in _best(contrast, _MOST_CATEGORIES):
            name, _, texts = self._categories[best[1]]
            shares = float(share[best]), float(others[best])
            found[best[0]].append(Category(name, texts[int(code[best])], *shares))
        return found


def _binned(values: Doubles) -> AnyArray:
    """Each value's bin, of about equally full ones. A gap gets the last, `_GAP`."""
    present = values[~np.isnan(values)]
    some = np.sort(present[:: len(present) // _ROWS_FOR_EDGES + 1])
    edges = np.unique(some[:: len(some) // _EDGES + 1])
    # A value on an edge has a bin to itself, which matters in a column of few values.
    edges = np.column_stack([edges, np.nextafter(edges, np.inf)]).ravel()
    return np.where(np.isnan(values), _GAP, np.searchsorted(edges, values, "right")).astype(
        np.uint8
    )


def _counts(
    codes: AnyArray, n_codes: int, labels: Integers, n_clusters: int
) -> tuple[Integers, Integers]:
    """How many rows have each code: in each cluster, and outside it."""
    counts = np.bincount((labels + 1) * n_codes + codes, minlength=(n_clusters + 1) * n_codes)
    counts = counts.reshape(-1, n_codes)
    return counts[1:], counts.sum(axis=0) - counts[1:]


def _shares(counts: Integers) -> Doubles:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def _least_contrast(inside: Integers, outside: Integers) -> Doubles:
    """For each cluster, the least contrast to report: infinite if either side has no rows."""
    with np.errstate(divide="ignore"):
        chance = _CHANCE * np.sqrt(1 / inside.sum(axis=1) + 1 / outside.sum(axis=1))
    return np.where(np.isinf(chance), np.inf, np.clip(chance, _LEAST_CONTRAST, _CLEAN_SPLIT))


def _excess(bins: AnyArray, labels: Integers, n_clusters: int) -> tuple[Doubles, ...]:
    """By how much more of each cluster than of the rest lies below some value, above some, and at
    some; and the least contrast.
    """
    inside, outside = (counts[:, :-1] for counts in _counts(bins, _GAP + 1, labels, n_clusters))
    excess = _shares(inside) - _shares(outside)
    lead = excess.cumsum(axis=1)
    return lead.max(axis=1), -lead.min(axis=1), excess.max(axis=1), _least_contrast(inside, outside)


def _most_over_represented(
    column: Categories, labels: Integers, n_clusters: int
) -> tuple[AnyArray, ...]:
    """For each cluster: a category, its share there and elsewhere, and the least contrast."""
    inside, outside = _counts(column.codes + 1, len(column.texts) + 1, labels, n_clusters)
    share, others = _shares(inside)[:, 1:], _shares(outside)[:, 1:]
    best = np.arange(n_clusters), (share - others).argmax(axis=1)
    return best[1], share[best], others[best], _least_contrast(inside, outside)


def _best(contrast: Doubles, most: int) -> list[tuple[int, int]]:
    """Pairs of a cluster and one of its `most` columns of highest contrast, the highest first."""
    order = np.argsort(-contrast, axis=1, kind="stable")[:, :most]
    clusters, places = np.nonzero(np.take_along_axis(contrast, order, axis=1))
    return list(zip(clusters.tolist(), order[clusters, places].tolist(), strict=True))


def _side(low: float, high: float, inside: Spread, others: Spread) -> Side:
    if min(low, high) < max(low, high) / 3:
        return "low" if low > high else "high"
    return "mid" if inside.high - inside.low < others.high - others.low else "varied"


def _in_order(values: Doubles) -> Doubles:
    return np.sort(values[~np.isnan(values)])


def _ranks(count: int) -> Integers:
    return np.asarray(np.rint(_SHARES * (count - 1)), np.int64)


def _spread(values: Doubles) -> Spread:
    return Spread(*values.tolist())


def _spread_of_rest(ordered: Doubles, own: Doubles) -> Spread:
    """The spread of `ordered` less `own`, at a cost that depends only on the length of `own`."""
    others_below = np.maximum.accumulate(np.searchsorted(ordered, own) - np.arange(len(own)))
    ranks = _ranks(len(ordered) - len(own))
    return _spread(ordered[ranks + np.searchsorted(others_below, ranks, "right")])
