"""Estimators for scikit-learn, and for what builds on it, such as BERTopic and scanpy.

Needs the extra `sklearn`.
"""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import as_data
from graftwood._chameleon import chameleon
from graftwood._clustering import Clustering
from graftwood._control import Progress
from graftwood._extras import needs_extra
from graftwood._neighbors import knn
from graftwood._priority import priority_mst
from graftwood._rules import Rule
from graftwood._types import Doubles, Integers

with needs_extra("sklearn", "graftwood.sklearn"):
    from scipy.sparse import csr_matrix
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["Chameleon", "KNeighborsTransformer", "PriorityMST"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Input checks and tags, which depend on whether the metric is "precomputed"."""

    metric = "euclidean"
    n_jobs: int | None

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if not reset:
            check_is_fitted(self)
        if np.ma.is_masked(X):
            # scikit-learn would drop the mask, and use the values under it.
            X = X.astype(np.float64).filled(np.nan)
        # The core finds NaN and inf faster, and says where they are.
        # On an array of floats the other checks find nothing, and take a tenth of a small fit.
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind == "f"
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_plain,
            accept_sparse=True,
            ensure_all_finite=False,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.sparse = inputs.positive_only = self.metric == _checks.PRECOMPUTED
        return tags


class _Clusterer(ClusterMixin, _Estimator):  # type: ignore[misc]
    def _cluster(self, X: Any) -> Clustering:
        raise NotImplementedError

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        self.clustering_ = self._cluster(self._validated(X, reset=True))
        self.labels_ = self.clustering_.labels.copy()
        self.n_clusters_ = self.clustering_.n_clusters
        return self

    def predict(self, X: Any) -> Integers:
        """Give each row the label of its nearest training row, as `Clustering.predict` does."""
        X = self._validated(X, reset=False)
        return self.clustering_.predict(X, n_jobs=self.n_jobs)

    def predict_proba(self, X: Any) -> Doubles:
        """Share each row among the clusters, as `Clustering.membership` does."""
        X = self._validated(X, reset=False)
        return self.clustering_.membership(X, n_jobs=self.n_jobs)


class Chameleon(_Clusterer):
    """`graftwood.chameleon` as an estimator, with the same parameters.

    Attributes:
        labels_: Each training row's cluster, or -1 for noise.
        n_clusters_: The number of clusters.
        probabilities_: Each training row's density over its cluster's highest, and 0 for noise.
        clustering_: The whole `Clustering`, for other cuts, plots and saving.

    >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [20]], 100, axis=0)
    >>> Chameleon().fit(X).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        rule: Rule | None = None,
        n_neighbors: int | None = None,
        max_part_fraction: float | None = None,
        metric: str = "euclidean",
        noise: bool = False,
        exact: bool | Literal["auto"] = "auto",
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.rule = rule
        self.n_neighbors = n_neighbors
        self.max_part_fraction = max_part_fraction
        self.metric = metric
        self.noise = noise
        self.exact = exact
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        self.__dict__.pop("probabilities_", None)
        return chameleon(
            X,
            self.n_clusters,
            rule=self.rule,
            n_neighbors=self.n_neighbors,
            max_part_fraction=self.max_part_fraction,
            metric=self.metric,
            noise=self.noise,
            exact=self.exact,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )

    @cached_property
    def probabilities_(self) -> Doubles:
        """Worked out on first use."""
        return _relative_density(self.clustering_)


class PriorityMST(_Clusterer):
    """`graftwood.priority_mst` as an estimator, with the same parameters.

    Attributes:
        labels_: Each training row's cluster.
        n_clusters_: The number of clusters.
        clustering_: The whole `Clustering`, for other cuts, plots and saving.

    >>> PriorityMST(2).fit_predict([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        alpha: float = 0.4,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        return priority_mst(
            X, self.n_clusters, alpha=self.alpha, n_jobs=self.n_jobs, progress=self.progress
        )


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Turns rows into a sparse graph of their nearest training rows, like scikit-learn's class.

    Rows of the `csr_matrix` have equal length, keep stored zeros and are sorted by distance. A
    training row finds itself, so with `mode="distance"` each row has `n_neighbors + 1` entries.
    With `mode="connectivity"` it has `n_neighbors` ones.

    >>> graph = KNeighborsTransformer(n_neighbors=1).fit_transform([[0.0], [1.0], [3.0]])
    >>> graph.indices.tolist(), graph.data.tolist()
    ([0, 1, 1, 0, 2, 1], [0.0, 1.0, 0.0, 1.0, 0.0, 2.0])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: Literal["distance", "connectivity"] = "distance",
        metric: str = "euclidean",
        exact: bool | Literal["auto"] = True,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.exact = exact
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Keep a copy of the rows of `X` to search in. `y` is ignored."""
        self._keep(X)
        self._search(1, self._training[:1])  # The core checks the values as it searches.
        return self

    def transform(self, X: Any) -> Any:
        """Return the graph from each row of `X` to its nearest training rows."""
        X = self._validated(X, reset=False)
        return self._graph(*self._search(self._row_length(), X))

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Fit, and return the graph of the training rows, in which each comes first in its list."""
        self._keep(X)
        indices, distances = (
            np.arange(self.n_samples_fit_)[:, None],
            np.zeros((self.n_samples_fit_, 1)),
        )
        if others := self._row_length() - 1:
            # Searching the rows among themselves measures each pair once, not twice.
            found = self._search(others, None)
            indices, distances = np.hstack([indices, found[0]]), np.hstack([distances, found[1]])
        return self._graph(indices, distances)

    def _keep(self, X: Any) -> None:
        X = self._validated(X, reset=True)
        self._row_length()
        is_points = self.metric != _checks.PRECOMPUTED
        self._training = as_data(X, self.metric, own=True) if is_points else X
        self.n_samples_fit_ = self._n_features_out = X.shape[0]

    def _row_length(self) -> int:
        mode = _checks.choice("mode", self.mode, ("distance", "connectivity"))
        return _checks.count("n_neighbors", self.n_neighbors) + (mode == "distance")

    def _search(self, k: int, queries: Any) -> tuple[Integers, Doubles]:
        found = knn(
            self._training,
            k,
            queries,
            metric=self.metric,
            exact=self.exact,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        return found.indices, found.distances

    def _graph(self, indices: Integers, distances: Doubles) -> Any:
        rows, k = indices.shape
        if indices.min() < 0:
            raise ValueError(f"row {indices.argmin() // k} of X has fewer than {k} distances")
        values = distances.ravel() if self.mode == "distance" else np.ones(indices.size)
        starts = np.arange(rows + 1) * k
        return csr_matrix((values, indices.ravel(), starts), shape=(rows, self.n_samples_fit_))


def _relative_density(result: Clustering) -> Doubles:
    """What HDBSCAN calls a row's probability, with 1 / spacing for the density."""
    assert result._fit.outliers is not None
    spacing, labels = result._fit.outliers.spacing, result.labels
    least = spacing[_core.densest_rows(labels, spacing)][labels]
    ratios = np.divide(least, spacing, out=np.ones_like(spacing), where=spacing > least)
    return np.where(labels >= 0, ratios, 0.0)
