"""CHAMELEON: partition the neighbour graph, then merge the parts."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _blanks, _checks, _core, _dask
from graftwood._active import ActiveRows
from graftwood._arrays import read_only
from graftwood._clustering import Clustering
from graftwood._control import Control, Progress
from graftwood._fit import Features, Fit, Outliers, Parameters
from graftwood._frames import column_names
from graftwood._neighbors import Neighbors, n_objects, search_on_dask, to_cluster
from graftwood._rules import Adaptive, Rule
from graftwood._types import Table
from graftwood._weights import as_weights


def chameleon(
    X: Table | Neighbors,
    n_clusters: int | None = None,
    *,
    rule: Rule | None = None,
    n_neighbors: int | None = None,
    max_part_fraction: float | None = None,
    metric: str = "euclidean",
    sample_weight: ArrayLike | None = None,
    noise: bool = False,
    exact: bool | Literal["auto"] = "auto",
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Find clusters of any shape, size and density.

    Args:
        X: Points, dense or sparse; or distances, with `metric="precomputed"`; or a `Neighbors`.
        n_clusters: How many clusters to return. None lets the data decide.
        rule: `Adaptive()`, the default, or the published `Product()` or `Thresholds(...)`.
        n_neighbors: How many neighbours each row is joined to. None is the rule's default.
        max_part_fraction: The largest share of the rows in one of the small groups that merging
            starts from. None is the rule's default.
        metric: One of `METRICS`, or "precomputed". A `Neighbors` brings its own distances.
        sample_weight: How many rows each row counts as. A row of weight 0 is left out of the fit,
            and gets the label of the nearest row that is in it.
        noise: Whether to label outliers -1. No other row's label changes.
        exact: Whether the neighbour search must be exact. "auto" is approximate only where that
            should be faster.
        n_jobs: The number of threads. None is every core, or what `OMP_NUM_THREADS` allows.
        progress: True for a bar on standard error, or a function of (phase, fraction done).

    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (300, 2)), rng.normal(20, 1, (100, 2))])
    >>> gw.chameleon(X).sizes.tolist()
    [300, 100]
    """
    rule = Adaptive() if rule is None else rule
    if not isinstance(rule, Rule):
        raise TypeError(f"rule must be Adaptive(), Product() or Thresholds(...), not {rule!r}")
    n_clusters = _checks.optional_count("n_clusters", n_clusters)
    n_neighbors = _checks.optional_count("n_neighbors", n_neighbors)
    if max_part_fraction is not None:
        max_part_fraction = _checks.real("max_part_fraction", max_part_fraction)
    metric, noise = _checks.metric(metric), _checks.flag("noise", noise)
    parameters = Parameters(rule._for_core(), n_neighbors, max_part_fraction)
    params = _core.Params(*parameters, _checks.exact(exact))

    if _dask.is_array(X):
        X = search_on_dask(X, params.most_neighbors, metric, exact, progress, distinct=True)
    if isinstance(X, Neighbors):
        metric = _checks.PRECOMPUTED
    data = to_cluster(X, metric)
    # Cosine distances grow as squares, which the core can allow for only if it has the points.
    is_squared = isinstance(X, Neighbors) and X._metric == "cosine" and isinstance(rule, Adaptive)
    if is_squared:
        data = (*data[:2], np.sqrt(data[2]))
    with Control(n_jobs, progress) as control:
        is_blank = X._is_blank if isinstance(X, Neighbors) else _blanks.find(data, metric, control)
        active = None
        if sample_weight is not None or is_blank is not None:
            weights = as_weights(sample_weight, n_objects(data), is_blank)
            active = ActiveRows(data, metric, weights, is_blank, control)
        fitted, weighing = (active.data, active.weights) if active else (data, None)
        found = _core.chameleon(fitted, weighing, metric, n_clusters, params, control)

    points = None if metric == _checks.PRECOMPUTED else data
    if isinstance(points, np.ndarray):
        read_only(points)
    spacing = found["spacing"] ** 2 if is_squared else found["spacing"]
    fit = Fit(
        method="chameleon",
        settings=f"rule={rule}",
        metric=metric,
        tree=found["tree"],
        points=points,
        features=Features(column_names(X)),
        exact=X.exact if isinstance(X, Neighbors) else found["exact"],
        suggested_cuts=tuple(found["suggested_cuts"]),
        merge_scores=found["merge_scores"],
        outliers=Outliers(found["outlier_scores"], found["is_outlier"], spacing),
        parameters=parameters,
    )
    return Clustering(active.extend(fit) if active else fit, found["n_clusters"], noise=noise)
