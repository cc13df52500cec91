"""How well each cluster comes back in refits on samples (Hennig, 2007, with subsets)."""

from collections.abc import Iterator, Sequence

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import is_sparse
from graftwood._control import Settings
from graftwood._fit import Fit
from graftwood._repeats import AmongDistinct
from graftwood._rows import distinct_rows, shuffled
from graftwood._types import Doubles, Graph, Integers

REFITS = 10
# Larger samples are so alike that they agree even on arbitrary cuts.
KEPT_SHARE = 2 / 3
# Of a list this long, a sample leaves plenty. Longer ones would cost more than the fit's own.
_AMPLE_NEIGHBORS = 30
# With fewer columns, a search costs less than handing over its lists.
_COLUMNS_TO_SHARE_A_SEARCH = 8


def stabilities(fit: Fit, levels: Sequence[Integers], control: Settings) -> list[Doubles]:
    """For each labelling, each cluster's mean overlap with its best match in a refit."""
    overlaps: list[list[Doubles]] = [[] for _ in levels]
    for rows, tree in _refits(fit.active_part, control):
        for labels, found in zip(levels, overlaps, strict=True):
            n_clusters = int(labels.max()) + 1
            again = tree.cut(min(n_clusters, tree.n_leaves))[0]
            found.append(best_overlaps(labels[fit.active_rows[rows]], again, n_clusters))
    # A refit says nothing of a cluster that it has no row of.
    return [np.ma.masked_invalid(found).mean(axis=0).filled(0) for found in overlaps]


def why_no_stability(fit: Fit) -> str | None:
    if fit.points is None:
        return "the result has no points to refit"
    return None if fit.parameters else "the result was saved without the parameters of its fit"


def best_overlaps(labels: Integers, others: Integers, n_clusters: int) -> Doubles:
    """Each cluster's highest Jaccard index with one of `others`, leaving noise out."""
    labels, others = labels[labels >= 0], others[labels >= 0]
    sizes, other_sizes = np.bincount(labels), np.bincount(others, minlength=1)
    pairs, shared = np.unique(labels * len(other_sizes) + others, return_counts=True)
    cluster, other = np.divmod(pairs, len(other_sizes))
    best = np.full(n_clusters, np.nan)
    np.fmax.at(best, cluster, shared / (sizes[cluster] + other_sizes[other] - shared))
    return best


def _refits(fit: Fit, control: Settings) -> Iterator[tuple[Integers, _core.Tree]]:
    """The rows of each sample, and their tree."""
    points = fit.require_points("stability")
    if fit.parameters is None:
        raise ValueError(f"there is no stability, since {why_no_stability(fit)}: fit it again")
    rule, n_neighbors, max_part_fraction = fit.parameters
    lists, metric, exact = None, fit.metric, fit.exact
    # Sparse rows have lists so long that sharing them would gain little.
    is_wide = points.shape[1] >= _COLUMNS_TO_SHARE_A_SEARCH and not is_sparse(points)
    if fit.method == "chameleon" and is_wide and fit.tree.n_leaves > 100:
        lists = _search(fit, _core.Params(rule, n_neighbors).most_neighbors, control)
        metric, exact = _checks.PRECOMPUTED, True
    if rule[0] == "adaptive" and rule[1]:
        rule = (rule[0], round(KEPT_SHARE * rule[1]))
    for seed in range(REFITS):
        rows = np.sort(shuffled(fit.tree, seed)[: round(KEPT_SHARE * fit.n_rows)])
        if rule[0] == "priority":
            yield rows, _core.priority_mst(points[rows], 1, rule[1], control)
        else:
            data = points[rows] if lists is None else _among(lists, rows)
            weights = None if fit.weights is None else fit.weights[rows]
            params = _core.Params(rule, n_neighbors, max_part_fraction, exact)
            yield rows, _core.chameleon(data, weights, metric, None, params, control)["tree"]


def _search(fit: Fit, k: int, control: Settings) -> AmongDistinct:
    """Lists so long that a sample leaves `k` neighbours, or else ample."""
    points = fit.require_points("stability")[distinct_rows(fit.tree)]
    k = min(max(k, min(round(k / KEPT_SHARE), _AMPLE_NEIGHBORS)), points.shape[0] - 1)
    indices, distances, _, _ = _core.knn(points, fit.metric, k, None, fit.exact, control)
    return AmongDistinct(fit.tree.leaves, indices, distances)


def _among(lists: AmongDistinct, rows: Integers) -> Graph:
    """The neighbour graph of a sample."""
    kept, objects = np.unique(lists.objects[rows], return_inverse=True)
    # One more entry, for the -1 that pads a list.
    renumbered = np.full(len(lists.indices) + 1, -1)
    renumbered[kept] = np.arange(len(kept))
    return AmongDistinct(objects, renumbered[lists.indices[kept]], lists.distances[kept]).graph()
