"""Which levels of the tree a report offers."""

from graftwood._fit import Fit

# Each costs about a kilobyte at each level, and a list of more is past reading.
MOST_CLUSTERS = 2_000
_COARSER_BY = 3
_FINER_BY = 2
# A level must differ by this factor from every other.
_LEAST_STEP = 1.5
_LEAST_SUGGESTED_STEP = 1.15
_FEWEST_ROWS_EACH = 10


def choose_levels(fit: Fit, n_clusters: int) -> list[int]:
    """The result's own level, the suggested ones, and some more to either side, coarsest first."""
    if n_clusters > MOST_CLUSTERS:
        raise ValueError(
            f"a report shows at most {MOST_CLUSTERS} clusters, but there are {n_clusters}: "
            "cut the tree at fewer"
        )
    suggested = [level for level, _ in fit.suggested_cuts]
    coarser = [round(n_clusters / _COARSER_BY**step) for step in (1, 2)]
    finer = min(_FINER_BY * n_clusters, fit.tree.n_leaves // _FEWEST_ROWS_EACH)
    levels = [n_clusters]
    for level in (*suggested, *coarser, finer):
        step = _LEAST_SUGGESTED_STEP if level in suggested else _LEAST_STEP
        is_new = all(max(level, other) > step * min(level, other) for other in levels)
        if 1 < level <= min(MOST_CLUSTERS, fit.tree.n_leaves) and is_new:
            levels.append(level)
    return sorted(levels)
