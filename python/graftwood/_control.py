"""`n_jobs` and `progress`, which every long call takes."""

import sys
from collections.abc import Callable
from typing import TypeAlias

from graftwood import _checks, _core

Callback: TypeAlias = Callable[[str, float], object]
Progress: TypeAlias = bool | Callback | None
Settings: TypeAlias = tuple[int | None, Callback | None]

_BAR_WIDTH = 30
_PHASE_WIDTH = 24


class Control:
    """A context that yields the core's settings, and ends the progress bar's line on leaving."""

    def __init__(self, n_jobs: int | None = None, progress: Progress = False) -> None:
        self._threads = None if n_jobs is None else _threads(n_jobs)
        self._line = ""
        self._callback: Callback | None = None
        if callable(progress):
            self._callback = progress
        elif progress is True:
            self._callback = self._draw
        elif progress is not False and progress is not None:
            raise TypeError(
                f"progress must be True, False or a function of (phase, fraction), not {progress!r}"
            )

    def __enter__(self) -> Settings:
        return self._threads, self._callback

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._line:
            if error is None:
                self._draw("done", 1.0)
            print(file=sys.stderr, flush=True)
            self._line = ""

    def _draw(self, phase: str, fraction: float) -> None:
        bar = "#" * int(fraction * _BAR_WIDTH)
        line = f"{phase:<{_PHASE_WIDTH}} [{bar:<{_BAR_WIDTH}}] {fraction:4.0%}"
        if line != self._line:
            print(f"\r{line:<{len(self._line)}}", end="", file=sys.stderr, flush=True)
            self._line = line


def _threads(n_jobs: int) -> int:
    """As in joblib, -1 is every core, -2 all but one, and so on."""
    n_jobs = _checks.integer("n_jobs", n_jobs)
    if n_jobs == 0:
        raise ValueError("n_jobs is 0; give a number of threads, or None or -1 for every core")
    if n_jobs > 0:
        return min(n_jobs, sys.maxsize)
    return max(1, _core.available_threads() + 1 + n_jobs)
