"""Repeat the experiments of the patent application that `priority_mst` follows.

    python benches/source_experiments.py UCI_FOLDER

The folder holds `soybean-small.data` and `segment.dat` from the UCI Machine Learning Repository.
Iris and wine come with scikit-learn. Prints a Markdown table, with the best of each row in bold.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import minmax_scale

import graftwood as gw

Labelled = tuple[np.ndarray, np.ndarray]
# Yields the labels of each run on some points, given the number of clusters.
Method = Callable[[np.ndarray, int], Iterator[np.ndarray]]

OVERLAPPING_SIZES = {"equal": (267, 267, 266), "unequal": (500, 200, 100)}
OVERLAPPING_SEEDS = range(10)
# The distance between centres, in standard deviations.
OVERLAPPING_GAP = 4.0


def uci_sets(folder: Path) -> Iterator[tuple[str, Labelled]]:
    yield "iris", load_iris(return_X_y=True)
    yield "wine", load_wine(return_X_y=True)
    for file, delimiter in (folder / "segment.dat", None), (folder / "soybean-small.data", ","):
        cells = np.loadtxt(file, dtype=str, delimiter=delimiter)
        yield file.stem, (cells[:, :-1].astype(float), cells[:, -1])


def overlapping(sizes: tuple[int, ...], seed: int) -> Labelled:
    """Unit Gaussians at the corners of an equilateral triangle."""
    corners = OVERLAPPING_GAP * np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    truth = np.repeat(range(3), sizes)
    return corners[truth] + np.random.default_rng(seed).normal(size=(len(truth), 2)), truth


def priority(X: np.ndarray, k: int) -> Iterator[np.ndarray]:
    yield gw.priority_mst(X, k).labels


def k_means(runs: int) -> Method:
    return lambda X, k: (
        KMeans(k, n_init=1, random_state=run).fit_predict(X) for run in range(runs)
    )


def agglomerative(method: str) -> Method:
    def cut_by_merge_order(X: np.ndarray, k: int) -> Iterator[np.ndarray]:
        # SciPy cuts by height, and centroid linkage's heights can fall.
        labels = np.arange(len(X))
        for new, pair in enumerate(linkage(X, method)[: len(X) - k, :2], start=len(X)):
            labels[np.isin(labels, pair)] = new
        yield labels

    return cut_by_merge_order


def mean_indices(method: Method, draws: list[Labelled]) -> np.ndarray:
    scores = [
        astuple(gw.compare(truth, labels))
        for X, truth in draws
        for labels in method(X, len(set(truth)))
    ]
    return np.mean(scores, axis=0).round(3)


def print_row(name: str, draws: list[Labelled], methods: dict[str, Method]) -> None:
    scores = np.array([mean_indices(method, draws) for method in methods.values()])
    best = [*scores[:, :3].max(axis=0), scores[:, 3].min()]
    cells = [
        " / ".join(
            f"**{x:.3f}**" if x == top else f"{x:.3f}" for x, top in zip(row, best, strict=True)
        )
        for row in scores
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("uci_folder", type=Path)
    parser.add_argument("--runs", type=int, default=1000, help="runs of k-means++ on each set")
    args = parser.parse_args()
    methods = {
        "priority_mst": priority,
        f"k-means++, mean of {args.runs:,}": k_means(args.runs),
        "centroid linkage": agglomerative("centroid"),
        "Ward": agglomerative("ward"),
    }

    print(f"| accuracy / ARI / Rand / Mirkin | {' | '.join(methods)} |")
    print("| --- " * (len(methods) + 1) + "|")
    for name, (X, truth) in list(uci_sets(args.uci_folder)):
        print_row(name, [(X, truth)], methods)
        print_row(f"{name}, min-max scaled", [(minmax_scale(X), truth)], methods)
    for name, sizes in OVERLAPPING_SIZES.items():
        draws = [overlapping(sizes, seed) for seed in OVERLAPPING_SEEDS]
        print_row(f"overlapping, {name} sizes", draws, methods)


if __name__ == "__main__":
    main()
