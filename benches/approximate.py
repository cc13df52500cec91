"""Times approximate search beside pynndescent and faiss, each at the least effort that finds 95%.

    python benches/approximate.py INPUT [--metric cosine] [--peers NAME ...]

INPUT is a name such as sheet12:1000000x128, or a .npy file such as embed_descriptions.py writes.
Building an index is part of the time, and compiling pynndescent is not.
"""

import argparse
import collections
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import faiss
import numpy as np
from numpy.typing import NDArray
from speed_inputs import Points, make
from timing import best_time, describe_machine, show

import graftwood as gw

K = 15
RECALL = 0.95
SAMPLE = 2000

T = TypeVar("T")
Indices = NDArray[np.integer]


class Judge:
    """Knows the exact neighbours of a sample of the rows."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.rows = np.random.default_rng(1).choice(len(points), SAMPLE, replace=False)
        self.kth = gw.knn(points, K + 1, queries=points[self.rows]).distances[:, -1:]

    def recall(self, found: Indices) -> float:
        """The share of true neighbours in the sample's lists, which may hold their own row."""
        gaps = self.points[found].astype(np.float64) - self.points[self.rows, None]
        is_near = np.linalg.norm(gaps, axis=2) <= self.kth * (1 + 1e-9)
        is_other = (found >= 0) & (found != self.rows[:, None])
        return float(np.minimum((is_near & is_other).sum(axis=1), K).mean() / K)


def timed(call: Callable[[], T]) -> tuple[float, T]:
    """The best time of a call that can be repeated, and its result."""
    results = collections.deque(maxlen=1)
    return best_time(lambda: results.append(call()), patience=12), results[0]


def report(name: str, seconds: float, found: Indices, judge: Judge) -> float:
    recall = judge.recall(found[judge.rows])
    print(f"{name}: {show(seconds)}, recall {recall:.3f}", flush=True)
    return recall


def efforts(start: int) -> Iterator[int]:
    while True:
        yield start
        start += max(1, start // 8)


def race_faiss(name: str, knob: str, start: int, judge: Judge) -> None:
    """The effort is tuned on the sample, outside the clock."""
    points = judge.points

    def build() -> faiss.Index:
        index = faiss.index_factory(points.shape[1], name)
        index.train(points)
        index.add(points)
        return index

    building, index = timed(build)
    for effort in efforts(start):
        faiss.ParameterSpace().set_index_parameter(index, knob, effort)
        if judge.recall(index.search(points[judge.rows], K + 1)[1]) >= RECALL:
            break
    searching, found = timed(lambda: index.search(points, K + 1)[1])
    report(f"faiss {name}, {knob} {effort}", building + searching, found, judge)


def hnsw(judge: Judge) -> None:
    race_faiss("HNSW16", "efSearch", 8, judge)


def ivf(judge: Judge) -> None:
    race_faiss(f"IVF{round(2 * len(judge.points) ** 0.5)},Flat", "nprobe", 1, judge)


def pynndescent(judge: Judge) -> None:
    """Longer lists are its way to a better recall."""
    from pynndescent import NNDescent  # Importing it takes seconds.

    def search(points: Points, k: int) -> Indices:
        return NNDescent(points, n_neighbors=k, n_jobs=-1).neighbor_graph[0][:, : K + 1]

    search(judge.points[:5000], K + 1)
    for k in efforts(K + 1):
        seconds, found = timed(partial(search, judge.points, k))
        if report(f"pynndescent, {k} neighbours", seconds, found, judge) >= RECALL:
            break


def main() -> None:
    peers = {peer.__name__: peer for peer in (hnsw, ivf, pynndescent)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input")
    parser.add_argument("--metric", choices=["euclidean", "cosine"], default="euclidean")
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    options = parser.parse_args()
    points = make(options.input, 0).astype(np.float32, copy=False)
    # On unit rows the two metrics have the same neighbours, so the peers get the cheaper one.
    is_cosine = options.metric == "cosine"
    judge = Judge(points / np.linalg.norm(points, axis=1, keepdims=True) if is_cosine else points)

    print(describe_machine())
    search = partial(gw.knn, points, K, metric=options.metric, exact=False)
    report("graftwood", *timed(lambda: search().indices), judge)
    fitting, _ = timed(lambda: gw.chameleon(points, 20, metric=options.metric).labels)
    print(f"graftwood, the whole chameleon fit: {show(fitting)}", flush=True)
    for name in options.peers:
        peers[name](judge)


if __name__ == "__main__":
    main()
