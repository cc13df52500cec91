"""The result of either method: one level of a merge tree."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _checks, _core, _storage
from graftwood._arrays import read_only
from graftwood._control import Control, Progress
from graftwood._description import Description
from graftwood._explain.layout import lay_out
from graftwood._explain.profiles import Profiler
from graftwood._explain.stability import stabilities
from graftwood._fit import Features, Fit
from graftwood._neighbors import Neighbors
from graftwood._projection import fitted_plane, given_plane
from graftwood._summary import summarize
from graftwood._types import AnyArray, Doubles, Integers, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Enough neighbours to see a second cluster from some way off, and still a cheap query.
_MEMBERSHIP_NEIGHBORS = 32

_MERGE = np.dtype(
    [("n_clusters", "i8"), ("score", "f8"), ("interconnectivity", "f8"), ("closeness", "f8")]
)


class SuggestedCut(NamedTuple):
    """A level of the tree, and how strongly the data supports it. Higher is better."""

    n_clusters: int
    score: float


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Clustering:
    """An immutable clustering, as `chameleon`, `priority_mst` and `load` return it.

    Attributes:
        labels: Each row's cluster, from 0 for the largest (by weight, if any), or -1 for noise.
        n_clusters: The number of clusters. Each has at least one row.
        sizes: The number of rows with each label, so not counting noise.
        noise: Whether outliers are labelled -1.

    >>> result = gw.priority_mst([[0], [1], [2], [10], [11], [30]], 2)
    >>> result.cut(3).labels.tolist()
    [0, 0, 0, 1, 1, 2]
    >>> result.cut(3).predict([[9], [50]]).tolist()
    [1, 2]
    """

    labels: Integers
    n_clusters: int
    sizes: Integers
    noise: bool
    _fit: Fit
    # The labels before the noise mask.
    _clusters: Integers

    def __init__(self, fit: Fit, n_clusters: int, *, noise: bool) -> None:
        clusters, sizes = fit.tree.cut(n_clusters)
        labels = clusters
        if fit.unlabelled is not None:
            labels = np.where(fit.unlabelled, -1, clusters)
            sizes = np.bincount(clusters[~fit.unlabelled], minlength=n_clusters)
        if noise and fit.outliers is not None:
            labels, sizes = _core.mask_noise(
                labels, fit.outliers.flags, fit.weights, fit.min_cluster_size
            )
        vars(self).update(
            labels=read_only(labels),
            n_clusters=n_clusters,
            sizes=read_only(sizes),
            noise=noise,
            _fit=fit,
            _clusters=clusters,
        )

    @property
    def method(self) -> str:
        """The function that made the tree: "chameleon" or "priority_mst"."""
        return self._fit.method

    @property
    def metric(self) -> str:
        """The fit's metric, which is "precomputed" after any fit without points."""
        return self._fit.metric

    @property
    def exact(self) -> bool:
        """Whether the neighbour search was exact."""
        return self._fit.exact

    @property
    def features(self) -> Features:
        """The names and the scaling of the columns that were fitted."""
        return self._fit.features

    @property
    def n_noise(self) -> int:
        """The number of rows labelled -1."""
        return len(self.labels) - int(self.sizes.sum())

    @property
    def suggested_cuts(self) -> tuple[SuggestedCut, ...]:
        """The level that the data chose, then up to two others. `priority_mst` has none."""
        return tuple(SuggestedCut(*level) for level in self._fit.suggested_cuts)

    @property
    def outlier_scores(self) -> Doubles | None:
        """About 1 inside a cluster, over 1.4 for noise. None after `priority_mst`."""
        return None if self._fit.outliers is None else read_only(self._fit.outliers.scores)

    @cached_property
    def merge_scores(self) -> AnyArray:
        """The merges that the rule scored, which are the tree's last ones, as a structured array.

        Its fields are `n_clusters` (left after the merge), `score`, `interconnectivity` (RI) and
        `closeness` (RC). It is empty after `priority_mst`.
        """
        scores = self._fit.merge_scores
        left = np.arange(len(scores), 0, -1, dtype=np.int64)
        return read_only(np.rec.fromarrays([left, *scores.T], dtype=_MERGE))

    @property
    def linkage(self) -> Doubles:
        """The whole tree as SciPy's (n - 1) x 4 linkage matrix, noise or not.

        A height is the number of its merge and not a distance, so that SciPy's cuts agree with
        `cut`. The raw scores are in `merge_scores`. Each access builds a new array.
        """
        return self._fit.tree.linkage()

    @cached_property
    def medoids(self) -> Integers:
        """For each cluster, the number of a typical row that is not noise.

        It has the least total distance to its cluster's rows, judged from samples in a cluster of
        over 512 distinct rows. If the fit had only distances, it is the cluster's densest row.
        """
        fit, rows = self._fit.active_part, self._fit.active_rows
        if fit.metric == _checks.PRECOMPUTED and fit.outliers is not None:
            return read_only(rows[_core.densest_rows(self.labels[rows], fit.outliers.spacing)])
        points = fit.require_points("medoids")
        with Control() as control:
            found = _core.medoids(points, fit.metric, self.labels[rows], fit.weights, control)
        return read_only(rows[found])

    def cut(self, n_clusters: int) -> "Clustering":
        """Return another level of the same tree. It equals a fresh fit with that `n_clusters`."""
        return Clustering(self._fit, _checks.count("n_clusters", n_clusters), noise=self.noise)

    def with_features(self, features: Features) -> "Clustering":
        """Return the same clustering with these column names and scaling, for `predict` to use.

        >>> result = gw.priority_mst([[0], [1], [10]], 2)
        >>> in_millimetres = gw.Features(shift=np.zeros(1), scale=np.full(1, 1000.0))
        >>> result.with_features(in_millimetres).predict([[900]]).tolist()
        [0]
        """
        columns = self._fit.require_points("with_features").shape[1]
        for name, entries in vars(features).items():
            if entries is not None and np.shape(entries) != (columns,):
                raise ValueError(f"{name} must have an entry for each of the {columns} columns")
        if (features.shift is None) != (features.scale is None):
            raise ValueError("give both shift and scale, or neither")
        return Clustering(replace(self._fit, features=features), self.n_clusters, noise=self.noise)

    def predict(
        self, X: Table | Neighbors, *, n_jobs: int | None = None, progress: Progress = False
    ) -> Integers:
        """Give each new row the label of its nearest training row.

        If the fit had only distances, `X` holds each new row's distances to the training rows: a
        dense or sparse table, or a `Neighbors`. With `noise=True`, a row is also -1 if it is
        further from the cluster than any row of the cluster is, on average, from its neighbours.
        """
        outliers, is_active = self._fit.outliers if self.noise else None, self._fit.is_active
        labels = self.labels if is_active is None else np.where(is_active, self.labels, -1)
        with Control(n_jobs, progress) as control:
            nearest = self._fit.nearest(X, 1, "predict", control)
            return _core.predict(nearest, labels, outliers.spacing if outliers else None)

    def membership(
        self, X: Table | Neighbors, *, n_jobs: int | None = None, progress: Progress = False
    ) -> Doubles:
        """Give each row of `X` a soft assignment: `len(X)` x `n_clusters` weights.

        Rows sum to 1, and the largest entry is the cluster that `predict` gives before any noise
        mask. The weights describe nearness: they are not calibrated probabilities.
        """
        with Control(n_jobs, progress) as control:
            nearest = self._fit.nearest(X, _MEMBERSHIP_NEIGHBORS, "membership", control)
            return _core.membership(nearest, self._clusters, self.n_clusters, control)

    def describe(self, frame: Any = None, texts: Any = None) -> Description:
        """Give each cluster's size, a few typical rows, and what sets it apart from the other rows.

        Args:
            frame: Columns to describe by, in place of the fitted ones: a pandas, polars or Arrow
                frame, or a dict of columns. They may hold text and gaps.
            texts: A text for each row, to find keywords in. Needs the extra `sklearn`.

        >>> height = np.r_[np.arange(10, 20), np.arange(50, 55)]
        >>> result = gw.priority_mst(height[:, None], 2)
        >>> result.describe({"height": height, "kind": ["ash"] * 10 + ["oak"] * 5})[1].summary
        'height 52 (others 14); kind oak 100% (others 0%)'
        """
        return Profiler(self._fit, self.labels, frame, texts).describe(self.labels)

    def stability(self, *, n_jobs: int | None = None, progress: Progress = False) -> Doubles:
        """For each cluster, from 0 to 1, how well it is found again in subsamples of the rows.

        From 0.8 up a cluster is solid, and below 0.6 it is one of many ways to cut those rows.
        """
        with Control(n_jobs, progress) as control:
            return stabilities(self._fit, [self.labels], control)[0]

    def layout(self, *, n_jobs: int | None = None, progress: Progress = False) -> Doubles:
        """Give n x 2 coordinates by UMAP, for `plot` and `report`. Needs the extra `layout`."""
        return lay_out(self._fit, np.arange(len(self.labels)), n_jobs, progress)

    def report(
        self,
        path: str | os.PathLike[str] | BinaryIO,
        frame: Any = None,
        texts: Any = None,
        layout: ArrayLike | None = None,
        *,
        title: str = "Clusters",
        row_numbers: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        """Write one HTML page that works offline, and holds rows of the data.

        It has a map, and the tree with each cluster's description and stability at a few levels.
        Needs the extra `report`.

        Args:
            path: A path, or a file that is open for writing bytes.
            frame, texts: As for `describe`.
            layout: Each row's place on the map. None is the points if they have up to 2 columns,
                and otherwise what `layout` gives.
            title: The page's heading.
            row_numbers: What to call the rows, if not 0, 1, 2 and so on.
        """
        # Here, since only this needs Jinja2, and json and zlib would slow down `import graftwood`.
        from graftwood._report import content, levels, page

        counts = levels.choose_levels(self._fit, self.n_clusters)
        with page.opened(path) as file:
            cuts = [self.cut(count).labels for count in counts]
            shown = content.gather(
                self._fit, cuts, frame, texts, layout, row_numbers, n_jobs, progress
            )
            file.write(page.render(self._fit, shown, self.n_clusters, title))

    def plot(
        self,
        X: ArrayLike | None = None,
        *,
        names: Iterable[str] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the rows by cluster. Over 2 columns are projected so as to show the clusters.

        `X` places the rows elsewhere, as `layout()` does. `names` label the clusters, as
        `describe().names` do. Needs the extra `plot`.
        """
        from graftwood._plots.scatter import scatter

        if X is None:
            points = self._fit.require_points("plot() without X")
            plane = fitted_plane(points, self._clusters, self.features.names, self.metric)
        else:
            plane = given_plane(X, len(self.labels), self._clusters)
        return scatter(ax, plane, self.labels, names)

    def plot_dendrogram(
        self, n_leaves: int = 30, *, names: Iterable[str] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the top of the tree, down to `n_leaves` branches. Needs the extra `plot`.

        The further a split stands from the leaves, the stronger it is. `names` are as in `plot`.
        """
        from graftwood._plots.dendrogram import dendrogram

        scores = self._fit.merge_scores[:, 0]
        return dendrogram(ax, self.linkage, scores, self._clusters, n_leaves, names)

    def save(self, path: str | os.PathLike[str], *, points: bool = True) -> None:
        """Write the result to one .npz file for `load`, completely or not at all.

        `points=False` leaves the points out, and with them `predict`, `membership` and `medoids`.
        """
        fit = self._fit if _checks.flag("points", points) else replace(self._fit, points=None)
        _storage.write(path, _storage.encode(fit, self.n_clusters, self.noise))

    def __repr__(self) -> str:
        return summarize(self._fit, self.sizes, self.noise, html=False)

    def _repr_html_(self) -> str:
        return summarize(self._fit, self.sizes, self.noise, html=True)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds what a saved file holds, so it opens in later releases too.
        return _restore, (_storage.encode(self._fit, self.n_clusters, self.noise),)


def load(path: str | os.PathLike[str]) -> Clustering:
    """Read a result that `Clustering.save` wrote. No code in the file is run."""
    try:
        with _storage.opened(path) as arrays:
            return _restore(arrays)
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from error


# Pickles name this function, so it must keep its name and module.
def _restore(arrays: Mapping[str, AnyArray | _storage.Stored]) -> Clustering:
    fit, n_clusters, noise = _storage.decode(arrays)
    return Clustering(fit, n_clusters, noise=noise)
