"""Compare the weight of our bisections with pymetis's, on the battery's neighbour graphs.

    python benches/bisection.py BATTERY

BATTERY is a checkout of github.com/gagolews/clustering-data-v1. Each set gives the largest
component of CHAMELEON's graph, since a disconnected graph can often be cut for nothing. Both
sides get the same whole-number weights and the same limit on the larger side.
"""

import argparse
from pathlib import Path

import numpy as np
import pymetis
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import gmean

from graftwood import _core

N_NEIGHBORS = 10
# METIS needs whole numbers, so this is the weight of the median edge.
MEDIAN_WEIGHT = 1000
# How many thousandths the larger side may be above a half, which is METIS's `ufactor`.
BALANCES = {"a quarter each": 500, "equal halves": 30}
METIS_TRIES = (1, 10)


def neighbor_graph(points: np.ndarray) -> sparse.csr_array:
    points = np.unique(points, axis=0)
    n = len(points)
    indices, distances, _ = _core.knn(points, "euclidean", N_NEIGHBORS, None, True, (None, None))
    starts = np.arange(n + 1) * N_NEIGHBORS
    lists = sparse.csr_array((distances.ravel(), indices.ravel(), starts), shape=(n, n))
    graph = lists.maximum(lists.T)
    weights = np.minimum(np.median(graph.data) / graph.data, 1000)
    graph.data = np.ceil(MEDIAN_WEIGHT * weights).astype(np.int64)
    components = connected_components(graph)[1]
    largest = components == np.bincount(components).argmax()
    return graph[largest][:, largest]


def our_sides(graph: sparse.csr_array, imbalance: int) -> np.ndarray:
    edges = sparse.triu(graph).tocoo()
    ends = edges.row.astype(np.uint32), edges.col.astype(np.uint32)
    halves = imbalance == BALANCES["equal halves"]
    return _core.bisect(graph.shape[0], *ends, edges.data.astype(np.float32), halves, (None, None))


def metis_sides(graph: sparse.csr_array, imbalance: int, tries: int) -> np.ndarray:
    adjacency = pymetis.CSRAdjacency(graph.indptr, graph.indices)
    options = pymetis.Options(ufactor=imbalance, ncuts=tries, seed=0)
    found = pymetis.part_graph(2, adjacency, eweights=graph.data, recursive=True, options=options)
    return np.array(found.vertex_part, dtype=bool)


def cut_weight(graph: sparse.csr_array, sides: np.ndarray) -> int:
    return int(graph[sides][:, ~sides].sum())


def is_balanced(sides: np.ndarray, imbalance: int) -> bool:
    n, larger = len(sides), max(sides.sum(), (~sides).sum())
    return larger <= max(n * (1000 + imbalance) // 2000, (n + 1) // 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("battery", type=Path)
    files = sorted(parser.parse_args().battery.glob("*/*.data.gz"))
    if not files:
        parser.error("the folder holds no */*.data.gz files")
    graphs = [neighbor_graph(np.loadtxt(file, ndmin=2)) for file in files]

    print(f"Our cut's weight over pymetis's, on {len(graphs)} graphs\n")
    print("| balance | pymetis's tries | geometric mean | worst | heavier by over 5% |")
    print("| --- | --- | --- | --- | --- |")
    for name, imbalance in BALANCES.items():
        ours = [our_sides(graph, imbalance) for graph in graphs]
        assert all(is_balanced(sides, imbalance) for sides in ours)
        for tries in METIS_TRIES:
            ratios = np.array(
                [
                    cut_weight(graph, sides)
                    / cut_weight(graph, metis_sides(graph, imbalance, tries))
                    for graph, sides in zip(graphs, ours, strict=True)
                ]
            )
            worst, heavier = ratios.max(), (ratios > 1.05).sum()
            print(f"| {name} | {tries} | {gmean(ratios):.3f} | {worst:.2f} | {heavier} |")


if __name__ == "__main__":
    main()
