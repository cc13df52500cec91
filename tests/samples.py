"""Seeded data, and comparisons of labels, for the tests of the Python interface."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import graftwood as gw

TESTS = Path(__file__).parent

both_methods = pytest.mark.parametrize(
    "fit", [gw.chameleon, gw.priority_mst], ids=lambda fit: fit.__name__
)
every_rule = pytest.mark.parametrize(
    "rule", [gw.Adaptive(), gw.Product(), gw.Thresholds(0.5, 0.5)], ids=lambda r: type(r).__name__
)


def blobs(sizes=(120, 80, 50), columns=2, seed=0, gap=40.0):
    """Unit Gaussians with centres `gap` apart along the first column, and their labels."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(labels), columns))
    X[:, 0] += gap * labels
    return X, labels


def blobs_with_strays():
    """Three blobs, then four rows far from everything."""
    X, _ = blobs((300, 200, 150))
    return np.vstack([X, [[0, 14], [40, -15], [80, 16], [-13, -9]]])


KINDS = ("gaussian", "clustered", "grid", "copies", "float32")


def cloud(kind, rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    if kind == "clustered":
        return X + 8 * rng.normal(size=(12, columns))[rng.integers(12, size=rows)]
    if kind == "grid":
        side = max(2, round((2 * rows) ** (1 / columns)))
        return rng.integers(side, size=(rows, columns)).astype(float)
    if kind == "copies":
        return X[rng.integers(rows // 3 + 1, size=rows)]
    return X.astype(np.float32) if kind == "float32" else X


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def python(code, *arguments, **environment):
    """Run code in a new interpreter that can import these modules, and return what it prints."""
    path = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


NO_THREAD_LIMITS = {"OMP_NUM_THREADS": "", "RAYON_NUM_THREADS": ""}


def count_workers():
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    return sum(name.startswith("graftwood") for name in names)


def bytes_in_use(kind):
    """A line of /proc/self/status, such as VmRSS."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(kind))


def low_rank_cloud(rng, rows, rank, columns=64):
    return rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns)) / np.sqrt(rank)


def mixture(kind, rows, seed=0):
    """About `rows` easy rows and some groups that are hard to search, and each row's group."""
    rng = np.random.default_rng(seed)
    bulk = low_rank_cloud(rng, rows, 8)

    def ball(size, scale, centre=0):
        return centre + scale * rng.normal(size=(size, 64))

    if kind == "tight":
        groups = [ball(50, scale, rng.choice(bulk)) for scale in np.geomspace(1e-6, 1, 13)]
    elif kind == "wide":
        groups = [ball(50, scale) for scale in (0.5, 1, 1.5, 3, 100, 1e6)]
    elif kind == "full rank":
        groups = [ball(rows // 12, 1, ball(1, 5)), ball(rows // 40, 1e-3, ball(1, 5))]
    else:
        assert kind == "between islands"
        bulk = 0.3 * bulk + ball(60, 3)[rng.integers(60, size=rows)]
        groups = [ball(60, scale) for scale in (1, 3, 10)]
    sizes = [len(group) for group in (bulk, *groups)]
    return np.vstack([bulk, *groups]).astype(np.float32), np.repeat(range(len(sizes)), sizes)


MIXTURES = ("tight", "wide", "full rank", "between islands")


def recall_of_each_group(found, X, groups, metric="euclidean"):
    """Judged by SciPy's distances from up to 100 rows of each."""
    from scipy.spatial.distance import cdist

    k = found.indices.shape[1]
    for group in range(groups.max() + 1):
        rows = np.flatnonzero(groups == group)[:100]
        D = cdist(X[rows], X, metric)
        D[range(len(rows)), rows] = np.inf
        listed = np.take_along_axis(D, found.indices[rows], axis=1)
        yield (listed <= np.partition(D, k - 1)[:, k - 1 : k]).mean()


def word_counts(rows=240, topics=3, words=40, length=12, seed=0):
    """Sparse counts, in which each topic favours its own words, and each text's topic."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(seed)
    truth = rng.integers(topics, size=rows)
    owners = np.where(rng.random((rows, length)) < 0.9, truth[:, None], topics)
    columns = owners * words + rng.integers(words, size=(rows, length))
    places = np.arange(rows).repeat(length), columns.ravel()
    return csr_array((np.ones(rows * length), places), (rows, (topics + 1) * words)), truth
