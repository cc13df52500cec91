"""Sparse rows: cosine `knn` beside its peers, and `chameleon`'s scores with K given.

    python benches/sparse_search.py FOLDER [--documents 100000]

FOLDER holds word counts as NAME.npz, which `scipy.sparse.load_npz` reads, with their classes `y`.
All take turns, on every core.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors
from sparse_dot_topn import sp_matmul_topn
from texts import generated_counts
from timing import best_in_turns, describe_machine, show

import graftwood as gw

K = 15
# The peers answer each query on its own, so on large sets a sample of the queries times them.
MOST_PEER_QUERIES = 8_000


def sets(folder: Path, documents: int) -> Iterator[tuple[str, Any, Any]]:
    for path in sorted(folder.glob("*.npz")):
        yield path.stem, sparse.load_npz(path), np.load(path)["y"]
    if documents:
        yield "generated", generated_counts(documents), None


def search_times(X: Any) -> tuple[float, float, float]:
    """Ours, scikit-learn's on one core or all, whichever is faster, and sparse_dot_topn's."""
    queries = X if X.shape[0] <= MOST_PEER_QUERIES else X[: MOST_PEER_QUERIES // 4]
    one, every = (NearestNeighbors(n_neighbors=K + 1, metric="cosine", n_jobs=j) for j in (1, -1))
    calls = [
        lambda: gw.knn(X, K, metric="cosine"),
        lambda: one.fit(X).kneighbors(queries),
        lambda: every.fit(X).kneighbors(queries),
        lambda: sp_matmul_topn(queries, X.T.tocsr(), K + 1, sort=True, n_threads=os.cpu_count()),
    ]
    ours, *scikit_learn, topn = best_in_turns(calls, turns=7 if queries is X else 1)
    scale = X.shape[0] / queries.shape[0]
    return ours, scale * min(scikit_learn), scale * topn


def score_with_k_given(X: Any, truth: Any) -> float:
    labels = gw.chameleon(X, int(truth.max()) + 1, metric="cosine").labels
    return gw.compare(truth[truth >= 0], labels[truth >= 0]).adjusted_rand


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    options = parser.parse_args()
    print(describe_machine())
    print("| set | rows | non-zeros | `knn` | scikit-learn | sparse_dot_topn | ARI |")
    for name, counts, truth in sets(options.folder, options.documents):
        X = TfidfTransformer().fit_transform(counts.astype(np.float64))
        ours, *peers = search_times(X)
        score = "" if truth is None else f"{score_with_k_given(X, truth):.3f}"
        ratios = " | ".join(f"{peer / ours:.1f}" for peer in peers)
        print(f"| {name} | {X.shape[0]:,} | {X.nnz:,} | {show(ours)} | {ratios} | {score} |")


if __name__ == "__main__":
    main()
