"""What sparse rows, weights and cuts of a spanning tree cost, by each way of calling them.

    python benches/everyday_calls.py

Times are processor seconds on one thread. The command's include starting Python.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from texts import generated_counts
from timing import processor_time, show

import graftwood as gw
from graftwood.sklearn import Chameleon

# For each column of the table: the number of points, and of texts.
SIZES = [(1_000, 1_000), (200_000, 20_000)]


def command_time(file: Path, *options: str) -> float:
    command = [sys.executable, "-m", "graftwood", "cluster", file, "--jobs", "1", *options]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def times(rows: int, documents: int, file: Path) -> dict[str, float]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2)) + 10 * rng.integers(3, size=(rows, 2))
    weights = rng.integers(5, size=rows)
    np.savetxt(file, np.c_[X, weights], "%.5f", ",", header="x,y,count", comments="")
    texts = TfidfTransformer().fit_transform(generated_counts(documents))
    topics = Chameleon(metric="cosine", n_jobs=1)
    calls: dict[str, Callable[[], object]] = {
        "`chameleon`, 2 columns": lambda: gw.chameleon(X, n_jobs=1),
        "with weights from 0 to 4": lambda: gw.chameleon(X, sample_weight=weights, n_jobs=1),
        "the same by the estimator, with `min_cluster_size`": lambda: Chameleon(
            min_cluster_size=25, n_jobs=1
        ).fit(X, sample_weight=weights),
        "`mst`": lambda: gw.mst(X, n_jobs=1),
        "`mst` and `cut`": lambda: gw.mst(X, n_jobs=1).cut(distance=0.1),
        "`chameleon`, TF-IDF": lambda: gw.chameleon(texts, metric="cosine", n_jobs=1),
        "the same by the estimator": lambda: topics.fit(texts),
        "`predict` of 1,000 texts": lambda: topics.predict(texts[:1000]),
        "`mst`, TF-IDF": lambda: gw.mst(texts, metric="cosine", n_jobs=1),
    }
    return {name: processor_time(call) for name, call in calls.items()} | {
        "`graftwood cluster`, 2 columns": command_time(file, "--exclude", "count"),
        "with `--weights`": command_time(file, "--weights", "count"),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        columns = [times(*size, Path(folder, "points.csv")) for size in SIZES]
    for name in columns[0]:
        print(f"| {name} | {' | '.join(show(column[name]) for column in columns)} |")
