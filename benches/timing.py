"""The clock that the speed benchmarks share."""

import math
import os
import time
import timeit
from collections.abc import Callable, Sequence

from threadpoolctl import threadpool_info

from graftwood import _core

# Idle OpenMP and BLAS threads spin for a while, and would slow whoever is timed next.
SETTLE_SECONDS = 0.15


def best_time(call: Callable[[], object], patience: float = 1.0) -> float:
    """The least of several timings: at least three, unless they take over `patience` seconds."""
    time.sleep(SETTLE_SECONDS)
    times: list[float] = []
    while not times or sum(times) < (patience if len(times) < 3 else patience / 10):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def best_in_turns(
    calls: Sequence[Callable[[], object]],
    turns: int,
    patience: float = 1.0,
    most_seconds: float = math.inf,
) -> list[float]:
    """Each rival's `best_time` over some turns. No turn starts after `most_seconds`."""
    start, rounds = time.perf_counter(), []
    while len(rounds) < turns and time.perf_counter() - start <= most_seconds:
        rounds.append([best_time(call, patience) for call in calls])
    return [min(times) for times in zip(*rounds, strict=True)]


def best_times(*calls: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each call's least time. They take turns, so that a change in the machine's speed hits all."""
    turns = [[timeit.timeit(call, number=1) for call in calls] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def processor_time(call: Callable[[], object]) -> float:
    """The least of three timings, or of fewer once they have taken two seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def show(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def describe_machine() -> str:
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    return f"{os.cpu_count()} cores; graftwood on {_core.instruction_set()}; BLAS on {kernels}"
