"""The same answer for any row order, thread count and instruction set."""

import hashlib
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import MIXTURES, NO_THREAD_LIMITS, cloud, mixture, python

import graftwood as gw

# Large enough to be shared among threads, and to reach both the k-d tree and the tiles.
CASES = [
    ("clustered", 6000, 2, "euclidean"),
    ("grid", 4000, 3, "euclidean"),
    ("copies", 3000, 7, "euclidean"),
    ("float32", 1200, 50, "euclidean"),
    ("grid", 1000, 40, "euclidean"),
    ("clustered", 1200, 30, "cosine"),
    ("gaussian", 1200, 12, "manhattan"),
    ("grid", 1000, 20, "jaccard"),
]


def answers(X, metric, n_jobs=None):
    """Arrays with one entry for each row."""
    shared = {"metric": metric, "n_jobs": n_jobs}
    results = [
        gw.chameleon(X, noise=True, **shared),
        gw.chameleon(X, 5, rule=gw.Product(), **shared),
        gw.chameleon(X, rule=gw.Thresholds(0.5, 0.5), **shared),
    ]
    if metric == "euclidean":
        results.append(gw.priority_mst(X, 5, n_jobs=n_jobs))
    yield gw.knn(X, 5, **shared).distances
    yield results[0].outlier_scores
    yield results[0].cut(9).membership(X + 0.5, n_jobs=n_jobs)
    for result in results:
        yield from (result.labels, result.cut(30).labels, result.cut(500).labels)


def digests():
    for kind, rows, columns, metric in CASES:
        found = answers(cloud(kind, rows, columns, seed=1), metric)
        yield hashlib.sha256(b"".join(array.tobytes() for array in found)).hexdigest()


@pytest.mark.parametrize(("kind", "rows", "columns", "metric"), CASES)
def test_row_order_and_thread_count(kind, rows, columns, metric):
    X = cloud(kind, rows, columns, seed=rows)
    order = np.random.default_rng(columns).permutation(rows)
    pairs = zip(answers(X, metric, n_jobs=1), answers(X[order], metric), strict=True)
    for on_one_thread, shuffled in pairs:
        assert_array_equal(shuffled, on_one_thread[order])


def test_instruction_sets():
    code = """
import graftwood._core, test_repeatability
print(graftwood._core.instruction_set(), *test_repeatability.digests())
"""
    runs = [python(code, GRAFTWOOD_SIMD=cap).split() for cap in ("avx512", "avx2", "baseline")]
    names = [run[0] for run in runs]
    assert names[1] != "avx512"
    assert names[2] not in ("avx512", "avx2")
    assert runs[0][1:] == runs[1][1:] == runs[2][1:]


def digests_of_searches():
    """Of what `answers` does not reach: approximate search, spanning trees and given distances."""
    X = cloud("grid", 5000, 3, seed=2)
    table = gw.distance_matrix(X[:1200])
    arrays = [gw.knn(mixture(kind, 17_000)[0], 10, exact=False).indices for kind in MIXTURES[::3]]
    arrays += [gw.mst(X).edges, gw.mst(cloud("clustered", 3000, 30, seed=2)).edges, table]
    arrays += [gw.chameleon(data, metric="precomputed").linkage for data in (table, gw.knn(X, 9))]
    return [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_one_three_and_seven_threads():
    code = """
import samples, test_repeatability as module
found = [*module.digests(), *module.digests_of_searches()]
print(samples.count_workers(), *found)
"""
    runs = [python(code, GRAFTWOOD_CORES=n, **NO_THREAD_LIMITS).split() for n in "137"]
    assert [run[0] for run in runs] == ["1", "3", "7"]
    assert runs[0][1:] == runs[1][1:] == runs[2][1:]
