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
