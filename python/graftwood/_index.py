"""An index that is built for the first query and kept for the next."""

from typing import Any

from graftwood import _core
from graftwood._control import Settings
from graftwood._types import Lists, Points


class KeptIndex:
    """Searches `points`, which must not change. `exact=None` stands for "auto"."""

    def __init__(self, points: Points, metric: str, exact: bool | None) -> None:
        self._points, self._metric, self._exact = points, metric, exact
        self._searchers: dict[int, _core.Searcher] = {}

    def nearest(self, rows: Points, k: int, control: Settings) -> Lists:
        # The best exact index depends on k, but one graph serves all.
        built_for = k if self._exact else 1
        if built_for not in self._searchers:
            self._searchers[built_for] = _core.Searcher(
                self._points, self._metric, built_for, self._exact, control
            )
        return self._searchers[built_for].nearest(rows, k, control)

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptIndex, (self._points, self._metric, self._exact)
