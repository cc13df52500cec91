"""Measures how the fits scale with threads and rows, and what the calls around a fit cost.

python benches/scaling.py [threads] [rows] [tiles] [around]
"""

import collections
import itertools
import os
import resource
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from speed_inputs import make
from timing import best_time, best_times, describe_machine, show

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
        one, two = best_times(partial(bound, n_jobs=1), partial(bound, n_jobs=2))
        print(f"{name} on blobs:{shape}: {show(one)}, {show(two)} on two threads, {one / two:.2f}x")
        alone, shared = phase_times(bound, 1), phase_times(bound, 2)
        for phase, seconds in alone.items():
            share = seconds / sum(alone.values())
            print(f"    {phase:<16}{show(seconds):>10}{share:5.0%}{seconds / shared[phase]:6.2f}x")


def measure_alone(name: str, n: int) -> tuple[float, float, float, float]:
    """The first call's time, the best of three, the least CPU time outside the kernel, and the
    process's peak bytes per row."""
    call = partial(CALLS[name], make(f"uniform:{n}x2", 0))
    # A virtual machine hands idle memory back to its host, and then waits to get it again. Among
    # calls in a row only the large one pays for that. The pause is meant to make both pay.
    time.sleep(8)
    times, own_times = [], []
    for _ in range(3):
        before = os.times().user
        times.append(timeit.timeit(call, number=1))
        own_times.append(os.times().user - before)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / n
    return times[0], min(times), min(own_times), peak


def rows() -> None:
    """One million rows against ten million: medians over three processes each."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in CALLS:
            runs = list(pool.map(measure_alone, [name] * 6, [10**6, 10**7] * 3))
            (*small, _), (*large, peak) = np.median(runs[::2], 0), np.median(runs[1::2], 0)
            print(f"{name}: {peak:.0f} B a row")
            for kind, one, ten in zip(
                ("first call", "best", "user CPU"), small, large, strict=True
            ):
                print(f"    {kind}: {show(one)}, {show(ten)}, {ten / one:.1f}x")


def tiles() -> None:
    """One Gaussian, where no tile can be skipped. `cargo bench float32_peak` gives the peak."""
    for n, d in [(20_000, 128), (50_000, 128), (20_000, 384), (10_000, 768)]:
        points = make(f"gaussian:{n}x{d}", 0)
        knn, mst = best_times(*(partial(CALLS[name], points) for name in ("knn", "mst")))
        print(
            f"{n}x{d}: knn {show(knn)}, {n * n * d / knn / 1e9:.0f} GFLOP/s; mst {mst / knn:.2f}x"
        )
    points = make("gaussian:20000x128", 0)
    mst, fit = best_times(*(partial(CALLS[name], points) for name in ("mst", "priority_mst")))
    print(f"20000x128: priority_mst {show(fit)}, {fit / mst:.2f} times one mst")


def around() -> None:
    """`cut`, and `predict` beside the neighbour query that it rests on."""
    points, queries = make("blobs:1000000x2", 0), make("blobs:1000000x2", 0)[:200_000] + 0.01
    result = gw.chameleon(points, 20)
    print("cut:", show(best_time(lambda: result.cut(7).labels)))
    print("predict, first call:", show(timeit.timeit(partial(result.predict, queries), number=1)))
    print("predict:", show(best_time(partial(result.predict, queries))))
    print("predict, one row:", show(best_time(partial(result.predict, queries[:1]))))
    print("knn, k = 1:", show(best_time(partial(gw.knn, points, 1, queries=queries))))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (threads, rows, tiles, around)}
    print(describe_machine())
    for part_name in sys.argv[1:] or PARTS:
        PARTS[part_name]()
