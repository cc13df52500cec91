"""Measures how the fits scale with threads and rows, and what the calls around a fit cost.

python benches/scaling.py [threads] [rows] [tiles] [around]
"""

import collections
import itertools
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from speed_inputs import make
from timing import best_time, describe_machine, show

import graftwood as gw

CALLS: dict[str, Callable[..., object]] = {
    "knn": partial(gw.knn, k=10),
    "mst": gw.mst,
    "chameleon": partial(gw.chameleon, n_clusters=20),
    "priority_mst": partial(gw.priority_mst, n_clusters=20),
}


def phase_times(call: Callable[..., object], n_jobs: int) -> dict[str, float]:
    """Each phase's least total time over three runs."""
    runs = []
    for _ in range(3):
        events: list[tuple[str, float]] = [("Python", time.perf_counter())]
        call(n_jobs=n_jobs, progress=partial(note_phase, events))
        events.append(("", time.perf_counter()))
        totals: dict[str, float] = collections.defaultdict(float)
        for (phase, start), (_, end) in itertools.pairwise(events):
            totals[phase] += end - start
        runs.append(totals)
    return {phase: min(run[phase] for run in runs) for phase in runs[0]}


def note_phase(events: list[tuple[str, float]], phase: str, fraction: float) -> None:
    events.append((phase, time.perf_counter()))


def threads() -> None:
    """One thread against two, in all and phase by phase."""
    for (name, call), shape in itertools.product(CALLS.items(), ["1000000x2", "30000x128"]):
        bound = partial(call, make(f"blobs:{shape}", 0))
        one, two = (best_time(partial(bound, n_jobs=n_jobs), patience=4) for n_jobs in (1, 2))
        print(f"{name} on blobs:{shape}: {show(one)}, {show(two)} on two threads, {one / two:.2f}x")
        alone, shared = phase_times(bound, 1), phase_times(bound, 2)
        for phase, seconds in alone.items():
            share = seconds / sum(alone.values())
            print(f"    {phase:<16}{show(seconds):>10}{share:5.0%}{seconds / shared[phase]:6.2f}x")


def time_and_peak(name: str, n: int) -> tuple[float, float]:
    """The time, and the process's peak bytes per row, with the input and Python itself."""
    points = make(f"uniform:{n}x2", 0)
    seconds = best_time(partial(CALLS[name], points), patience=15)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / n


def rows() -> None:
    """One million rows against ten million, each in a process of its own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in CALLS:
            (small, _), (large, peak) = pool.map(time_and_peak, [name] * 2, [10**6, 10**7])
            print(f"{name}: {show(small)}, {show(large)}, {large / small:.1f}x; {peak:.0f} B a row")


def tiles() -> None:
    """One Gaussian, where no tile can be skipped. `cargo bench float32_peak` gives the peak."""
    for n, d in [(20_000, 128), (50_000, 128), (20_000, 384), (10_000, 768)]:
        points = make(f"gaussian:{n}x{d}", 0)
        knn, mst = (best_time(partial(CALLS[name], points), 3) for name in ("knn", "mst"))
        print(
            f"{n}x{d}: knn {show(knn)}, {n * n * d / knn / 1e9:.0f} GFLOP/s; mst {mst / knn:.2f}x"
        )
    points = make("gaussian:20000x128", 0)
    mst, fit = (best_time(partial(CALLS[name], points), 3) for name in ("mst", "priority_mst"))
    print(f"20000x128: priority_mst {show(fit)}, {fit / mst:.2f} times one mst")


def around() -> None:
    """`cut`, and `predict` beside the neighbour query that it rests on."""
    points, queries = make("blobs:1000000x2", 0), make("blobs:1000000x2", 0)[:200_000] + 0.01
    result = gw.chameleon(points, 20)
    print("cut:", show(best_time(lambda: result.cut(7).labels)))
    print("predict:", show(best_time(partial(result.predict, queries))))
    print("knn, k = 1:", show(best_time(partial(gw.knn, points, 1, queries=queries))))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (threads, rows, tiles, around)}
    print(describe_machine())
    for part_name in sys.argv[1:] or PARTS:
        PARTS[part_name]()
