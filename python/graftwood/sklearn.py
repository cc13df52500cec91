"""Estimators for scikit-learn, and for what builds on it, such as BERTopic and scanpy.

Needs the extra `sklearn`.
"""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _blanks, _checks, _core
from graftwood._arrays import as_csr, as_data, as_points, as_rows, in_form_of, is_sparse, widened
from graftwood._chameleon import chameleon
from graftwood._clustering import Clustering
from graftwood._control import Control, Progress
from graftwood._extras import needs_extra
from graftwood._frames import column_names, in_order_of, is_frame
from graftwood._index import KeptIndex
from graftwood._neighbors import Neighbors, knn
from graftwood._priority import priority_mst
from graftwood._rules import Adaptive, Rule
from graftwood._types import Doubles, Integers

with needs_extra("sklearn", "graftwood.sklearn"):
    from scipy.sparse import csr_array, csr_matrix
    from sklearn import get_config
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
    _takes_sparse = True

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if not reset:
            check_is_fitted(self)
        if np.ma.is_masked(X):
            # scikit-learn would drop the mask, and use the values under it.
            X = X.astype(np.float64).filled(np.nan)
        X = widened(X)
        # On an array of floats the other checks find nothing, and take a tenth of a small fit.
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind == "f"
        # The core finds NaN and inf faster, and says where they are, but looks at the shape first.
        is_misshapen = False
        if self.metric == _checks.PRECOMPUTED and is_plain:
            is_misshapen = X.shape[1] != (len(X) if reset else self.n_features_in_)
        return validate_data(
            self,
            # scikit-learn would turn the padding of some formats into distances of 0.
            as_csr(X) if is_sparse(X) and X.format == "bsr" else X,
            reset=reset,
            # A frame stays one, so that the fit knows its column names.
            skip_check_array=(is_plain and not is_misshapen) or is_frame(X),
            accept_sparse=True,
            ensure_all_finite=is_misshapen,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.positive_only = self.metric == _checks.PRECOMPUTED
        inputs.sparse = self._takes_sparse and self.metric not in _core.DENSE_METRICS
        return tags


class _Clusterer(ClusterMixin, _Estimator):  # type: ignore[misc]
    def _adopt(self, clustering: Clustering) -> Self:
        self.clustering_ = clustering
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


@dataclass(eq=False, repr=False)
class Chameleon(_Clusterer):
    """`graftwood.chameleon` as an estimator, with the same parameters.

    `min_cluster_size=25` is short for `rule=Adaptive(min_cluster_size=25)`.

    Attributes:
        labels_: Each training row's cluster, or -1 for noise.
        n_clusters_: The number of clusters.
        probabilities_: Each training row's density over its cluster's highest, and 0 for noise.
        clustering_: The whole `Clustering`, for other cuts, plots and saving.

    >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([[0], [20]], 100, axis=0)
    >>> Chameleon().fit(X).n_clusters_
    2
    """

    n_clusters: int | None = None
    _: KW_ONLY
    min_cluster_size: int | None = None
    rule: Rule | None = None
    n_neighbors: int | None = None
    max_part_fraction: float | None = None
    metric: str = "euclidean"
    noise: bool = False
    exact: bool | Literal["auto"] = "auto"
    n_jobs: int | None = None
    progress: Progress = False

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`, each counting as `sample_weight` rows. `y` is ignored."""
        self.__dict__.pop("probabilities_", None)
        clustering = chameleon(
            self._validated(X, reset=True),
            self.n_clusters,
            rule=self._rule(),
            n_neighbors=self.n_neighbors,
            max_part_fraction=self.max_part_fraction,
            metric=self.metric,
            sample_weight=sample_weight,
            noise=self.noise,
            exact=self.exact,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )
        return self._adopt(clustering)

    def _rule(self) -> Rule | None:
        if self.min_cluster_size is None:
            return self.rule
        if self.rule not in (None, Adaptive()):
            raise ValueError(
                f"min_cluster_size is {self.min_cluster_size}, but the rule {self.rule} decides "
                "the sizes of clusters itself: leave out one of the two"
            )
        return Adaptive(self.min_cluster_size)

    @cached_property
    def probabilities_(self) -> Doubles:
        """Worked out on first use."""
        return _relative_density(self.clustering_)


@dataclass(eq=False, repr=False)
class PriorityMST(_Clusterer):
    """`graftwood.priority_mst` as an estimator, with the same parameters.

    Attributes:
        labels_: Each training row's cluster.
        n_clusters_: The number of clusters.
        clustering_: The whole `Clustering`, for other cuts, plots and saving.

    >>> PriorityMST(2).fit_predict([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]]).tolist()
    [0, 0, 0, 1, 1]
    """

    _takes_sparse = False

    n_clusters: int = 2
    _: KW_ONLY
    alpha: float = 0.4
    n_jobs: int | None = None
    progress: Progress = False

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        X = self._validated(X, reset=True)
        return self._adopt(
            priority_mst(
                X, self.n_clusters, alpha=self.alpha, n_jobs=self.n_jobs, progress=self.progress
            )
        )


@dataclass(eq=False, repr=False)
class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Turns rows into a sparse graph of their nearest training rows, like scikit-learn's class.

    Rows of the `csr_matrix` have equal length, keep stored zeros and are sorted by distance. A
    training row finds itself, so with `mode="distance"` each row has `n_neighbors + 1` entries.
    With `mode="connectivity"` it has `n_neighbors` ones.

    >>> graph = KNeighborsTransformer(n_neighbors=1).fit_transform([[0.0], [1.0], [3.0]])
    >>> graph.indices.tolist(), graph.data.tolist()
    ([0, 1, 1, 0, 2, 1], [0.0, 1.0, 0.0, 1.0, 0.0, 2.0])
    """

    n_neighbors: int = 5
    _: KW_ONLY
    mode: Literal["distance", "connectivity"] = "distance"
    metric: str = "euclidean"
    exact: bool | Literal["auto"] = True
    n_jobs: int | None = None
    progress: Progress = False

    def fit(self, X: Any, y: object = None) -> Self:
        """Keep a copy of the rows of `X` to search in. `y` is ignored."""
        self._keep(X)
        self._check_values()
        return self

    def transform(self, X: Any) -> Any:
        """Return the graph from each row of `X` to its nearest training rows."""
        X = self._validated(X, reset=False)
        if is_frame(X):
            X = in_order_of(self._names, X, as_points(X))
        found = self._query(X)
        graph = self._graph(found.indices, found.distances)
        if self._has_copies_of_training_rows(X, found):
            self._keep_distinct(graph, self._search(self._row_length() - 1, None))
        return graph

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Fit, and return the graph of the training rows, in which each comes first in its list.

        A precomputed sparse graph gives what it lists, which need not include a row itself.
        """
        self._keep(X)
        if self._is_graph(self._training):
            return self.transform(self._training)
        rows = np.arange(self.n_samples_fit_)[:, None]
        if self._row_length() == 1:
            self._check_values()
            return self._graph(rows, np.zeros(rows.shape))
        # Searching the rows among themselves measures each pair once, not twice.
        found = self._search(self._row_length() - 1, None)
        graph = self._graph(np.c_[rows, found.indices], np.c_[np.zeros(len(rows)), found.distances])
        self._keep_distinct(graph, found)
        return graph

    def _keep(self, X: Any) -> None:
        X = self._validated(X, reset=True)
        self._row_length()
        self._names = column_names(X)
        if self._is_graph(X):
            self._training = as_csr(X)
        else:
            self._training = as_data(X, self.metric, own=self.metric != _checks.PRECOMPUTED)
        self._index = self._index_to_keep()
        self.n_samples_fit_ = self._n_features_out = X.shape[0]

    def _is_graph(self, X: Any) -> bool:
        return self.metric == _checks.PRECOMPUTED and is_sparse(X)

    def _check_values(self) -> None:
        """The core checks what it reads as it searches: all the points, or the distances asked."""
        is_points = self.metric != _checks.PRECOMPUTED
        self._search(1, self._training[:1] if is_points else self._training)

    def _has_copies_of_training_rows(self, X: Any, found: Neighbors) -> bool:
        """Whether `X` is the training rows again, and some are repeated."""
        if self.mode != "distance" or self._is_graph(X) or self._is_graph(self._training):
            return False
        if found.distances[:, 1].all() or X.shape != self._training.shape:
            return False
        return not (in_form_of(self._training, as_rows(X)) != self._training).sum()

    def _keep_distinct(self, graph: Any, found: Neighbors) -> None:
        """Let `Chameleon` see past the copies that fill the lists of repeated rows."""
        if self.mode == "distance" and found._among_distinct:
            found._among_distinct.attach_to(graph)

    def _row_length(self) -> int:
        mode = _checks.choice("mode", self.mode, ("distance", "connectivity"))
        return _checks.count("n_neighbors", self.n_neighbors) + (mode == "distance")

    def _query(self, X: Any) -> Neighbors:
        if self._index is not None:
            rows = in_form_of(self._training, as_rows(X, "queries"))
            with Control(self.n_jobs, self.progress) as control:
                if _blanks.find(rows, self.metric, control) is None:
                    nearest = self._index.nearest(rows, self._row_length(), control)
                    return Neighbors._found(*nearest, exact=self.exact is True, of_queries=True)
        return self._search(self._row_length(), X)

    def _index_to_keep(self) -> KeptIndex | None:
        """Given distances need none, and rows of zeros under cosine can be in none."""
        if self.metric == _checks.PRECOMPUTED:
            return None
        metric, exact = _checks.metric(self.metric), _checks.exact(self.exact)
        with Control(self.n_jobs, progress=False) as control:
            has_blanks = _blanks.find(self._training, metric, control) is not None
        return None if has_blanks else KeptIndex(self._training, metric, exact)

    def _search(self, k: int, queries: Any) -> Neighbors:
        return knn(
            self._training,
            k,
            queries,
            metric=self.metric,
            exact=self.exact,
            n_jobs=self.n_jobs,
            progress=self.progress,
        )

    def _graph(self, indices: Integers, distances: Doubles) -> Any:
        rows, k = indices.shape
        if indices.min() < 0:
            raise ValueError(f"row {indices.argmin() // k} of X has fewer than {k} distances")
        values = distances.ravel() if self.mode == "distance" else np.ones(indices.size)
        starts = np.arange(rows + 1) * k
        csr = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
        return csr((values, indices.ravel(), starts), shape=(rows, self.n_samples_fit_))


def _relative_density(result: Clustering) -> Doubles:
    """What HDBSCAN calls a row's probability, with 1 / spacing for the density."""
    assert result._fit.outliers is not None
    spacing, labels = result._fit.outliers.spacing, result.labels
    least = spacing[_core.densest_rows(labels, spacing)][labels]
    ratios = np.divide(least, spacing, out=np.ones_like(spacing), where=spacing > least)
    return np.where(labels >= 0, ratios, 0.0)
