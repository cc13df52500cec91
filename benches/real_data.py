"""Score the default CHAMELEON beside its peers on real labelled sets, and print Markdown tables.

    python benches/real_data.py REAL                     every method that is installed
    python benches/real_data.py REAL --only graftwood    or some of them

`real_sets.py` describes the folder. Each score is an adjusted Rand index. A kind's score is the
mean over its sets, and the overall score is the mean of the kinds. Peers get unit rows under
cosine, and their noise rows take the label of the nearest other row.
"""

import argparse
import importlib.util
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import real_sets
from generators import Labels
from quality import print_table
from real_sets import KINDS, RealSet
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.preprocessing import normalize

import graftwood as gw

STEADY_SEEDS = range(3)


class Prepared:
    """A set, and the steps that several methods share."""

    def __init__(self, data: RealSet) -> None:
        self.data = data
        self.points = normalize(data.points) if data.metric == "cosine" else data.points

    @cached_property
    def fit(self) -> gw.Clustering:
        return gw.chameleon(self.data.points, metric=self.data.metric)

    @cached_property
    def layout(self) -> Any:
        import umap

        return umap.UMAP(n_components=5, min_dist=0, n_epochs=200, random_state=0).fit_transform(
            self.points
        )

    @cached_property
    def graph(self) -> Any:
        """UMAP's graph of 15 neighbours, as scanpy builds it."""
        import igraph
        from umap.umap_ import fuzzy_simplicial_set

        near = gw.knn(self.points, 15, queries=self.points)
        lists = {"knn_indices": near.indices, "knn_dists": near.distances.astype(np.float32)}
        edges = fuzzy_simplicial_set(self.points, 15, None, "euclidean", **lists)[0].tocoo()
        once = edges.row < edges.col
        pairs = np.column_stack([edges.row[once], edges.col[once]])
        return igraph.Graph(
            len(self.points), pairs, edge_attrs={"weight": edges.data[once].tolist()}
        )

    def without_noise(self, labels: Labels) -> Labels:
        kept = labels >= 0
        if kept.all() or not kept.any():
            return labels
        return labels[kept][gw.knn(self.points[kept], 1, queries=self.points).indices[:, 0]]


def leiden(data: Prepared, resolution: float = 1.0) -> Labels:
    random.seed(0)
    found = data.graph.community_leiden("modularity", "weight", resolution, n_iterations=2)
    return np.array(found.membership)


def leiden_for(data: Prepared, k: int) -> Labels:
    """Bisect the resolution, and keep the partition that comes nearest to `k` clusters."""
    low, high, tried = 1e-3, 100.0, []
    while len(tried) < 14 and (not tried or tried[-1].max() + 1 != k):
        resolution = (low * high) ** 0.5
        tried.append(leiden(data, resolution))
        low, high = (resolution, high) if tried[-1].max() + 1 < k else (low, resolution)
    return min(tried, key=lambda labels: abs(labels.max() + 1 - k))


def evoc(data: Prepared, k: int | None = None) -> Labels:
    from evoc import EVoC

    # It is made for embeddings, and measures angles.
    points = data.points if data.data.metric == "cosine" else data.points - data.points.mean(axis=0)
    return data.without_noise(EVoC(approx_n_clusters=k, random_state=0).fit_predict(points))


def k_means(points: Any, k: int) -> Labels:
    return KMeans(k, n_init=3, random_state=0).fit_predict(points)


@dataclass(frozen=True)
class Method:
    needs: tuple[str, ...] = ()
    given: Callable[[Prepared, int], Labels] | None = None
    auto: Callable[[Prepared], Labels] | None = None
    # Whether refits are quick enough to measure its steadiness.
    refits: bool = True


METHODS = {
    "graftwood": Method((), lambda data, k: data.fit.cut(k).labels, lambda data: data.fit.labels),
    "Leiden": Method(("igraph", "umap"), leiden_for, leiden),
    "UMAP + k-means": Method(("umap",), lambda data, k: k_means(data.layout, k)),
    "UMAP + HDBSCAN": Method(
        ("umap",),
        auto=lambda data: data.without_noise(HDBSCAN(10).fit_predict(data.layout)),
        refits=False,
    ),
    "EVoC": Method(("evoc",), evoc, evoc),
    "Ward": Method((), lambda data, k: AgglomerativeClustering(k).fit_predict(data.points)),
    "k-means": Method((), lambda data, k: k_means(data.points, k)),
}


def scores(data: RealSet, methods: dict[str, Method]) -> dict[tuple[str, str], float]:
    """By table and method."""
    whole, found = Prepared(data), {}
    samples = [(kept, Prepared(data.only(kept))) for kept in map(data.kept, STEADY_SEEDS)]
    for name, method in methods.items():
        if method.given:
            found["K given", name] = data.score(method.given(whole, data.n_classes))
        if method.auto:
            labels = method.auto(whole)
            found["K not given", name] = data.score(labels)
        if method.auto and method.refits:
            refits = (gw.compare(labels[kept], method.auto(sample)) for kept, sample in samples)
            found["steadiness", name] = float(np.mean([refit.adjusted_rand for refit in refits]))
    if "graftwood" in methods:
        cuts = (whole.fit.cut(level.n_clusters) for level in whole.fit.suggested_cuts)
        found["best suggested cut", "graftwood"] = max(data.score(cut.labels) for cut in cuts)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("real", type=Path)
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    # The peers warn of future defaults and of seeds that cost them their threads.
    warnings.simplefilter("ignore")
    chosen = {name: METHODS[name] for name in arguments.only}
    methods = {n: m for n, m in chosen.items() if all(map(importlib.util.find_spec, m.needs))}
    sets = list(real_sets.load(arguments.real))
    if {data.kind for data in sets} != set(KINDS):
        parser.error(f"the folder needs sets of each kind: {', '.join(KINDS)}")

    found, kinds = [scores(data, methods) for data in sets], np.array([data.kind for data in sets])
    for table in dict.fromkeys(table for table, _ in found[0]):
        names = [name for own, name in found[0] if own == table]
        values = np.array([[by_set[table, name] for name in names] for by_set in found])
        means = {kind: values[kinds == kind].mean(axis=0) for kind in KINDS}
        by_set = {data.name: row for data, row in zip(sets, values, strict=True)}
        print_table(
            table, names, {"overall": np.mean(list(means.values()), axis=0), **means, **by_set}
        )


if __name__ == "__main__":
    main()
