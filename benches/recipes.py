"""The BERTopic and scanpy recipes of docs/switching.md, scored against known classes.

    python benches/recipes.py EMBEDDINGS.npz CELLS.npz

Each file holds the points `X` and their classes `y`. Needs bertopic and scanpy.
"""

import sys

import numpy as np
import scanpy as sc
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from real_sets import RealSet
from umap import UMAP

import graftwood as gw
from graftwood.sklearn import Chameleon, KNeighborsTransformer


def read(path: str) -> RealSet:
    with np.load(path) as data:
        return RealSet("", path, data["X"].astype(np.float32), data["y"], str(data["metric"]))


def show(name: str, labels: list[int] | np.ndarray, data: RealSet) -> None:
    labels = np.asarray(labels, np.int64)
    print(f"| {name} | {labels.max() + 1} | {(labels < 0).mean():.0%} | {data.score(labels):.2f} |")


def topics(data: RealSet) -> None:
    # Topics come from the embeddings alone, so any texts will do.
    documents = [f"word{row % 100}" for row in range(len(data.points))]
    as_they_are = BaseDimensionalityReduction()
    # BERTopic's own settings, with a seed.
    umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    reduced = umap.fit_transform(data.points)
    for name, points, clusterer in [
        ("no UMAP", data.points, Chameleon(metric="cosine")),
        ("no UMAP, K given", data.points, Chameleon(data.n_classes, metric="cosine")),
        ("UMAP", reduced, Chameleon(min_cluster_size=25)),
        ("UMAP, noise", reduced, Chameleon(min_cluster_size=25, noise=True)),
        ("UMAP, HDBSCAN", reduced, None),
    ]:
        model = BERTopic(umap_model=as_they_are, hdbscan_model=clusterer)
        found = np.array(model.fit_transform(documents, points)[0])
        show(name, found, data)
        if clusterer and not clusterer.noise:
            cluster_of_topic = np.empty(clusterer.n_clusters_, int)
            cluster_of_topic[found] = clusterer.labels_
            shares = clusterer.predict_proba(points)[:, cluster_of_topic]
            assert (shares.argmax(axis=1) == found).all()
            assert (model.transform(documents[:50], points[:50])[0] == found[:50]).all()


def cells(data: RealSet) -> None:
    adata = sc.AnnData(data.points, obsm={"X_pca": data.points})
    sc.pp.neighbors(adata, use_rep="X_pca", transformer=KNeighborsTransformer(n_neighbors=15))
    for name, result in [
        ("principal components", gw.chameleon(adata.obsm["X_pca"])),
        ("scanpy's graph", gw.chameleon(adata.obsp["distances"], metric="precomputed")),
    ]:
        show(name, result.labels, data)
        show(f"{name}, K given", result.cut(data.n_classes).labels, data)


if __name__ == "__main__":
    print("| recipe | clusters | noise | ARI |")
    cells(read(sys.argv[2]))
    topics(read(sys.argv[1]))
