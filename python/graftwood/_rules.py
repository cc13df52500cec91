"""The rules by which `chameleon` merges clusters."""

from dataclasses import dataclass
from typing import TypeAlias

from graftwood import _checks, _core


@dataclass(frozen=True)
class Adaptive:
    """The default rule, which needs no tuning.

    A group of fewer than `min_cluster_size` rows attaches to a neighbour low in the tree, so that
    it never uses up a cluster. None lets the data decide.
    """

    min_cluster_size: int | None = None

    def __post_init__(self) -> None:
        _core.Params(self._for_core())

    def _for_core(self) -> tuple[str, int | None]:
        return "adaptive", _checks.optional_count("min_cluster_size", self.min_cluster_size)


@dataclass(frozen=True)
class Product:
    """The published rule that merges the adjacent pair with the largest `RI * RC ** alpha`.

    RI is relative interconnectivity and RC relative closeness. An `alpha` above 1 favours RC.
    """

    alpha: float = 2.0

    def __post_init__(self) -> None:
        _core.Params(self._for_core())

    def _for_core(self) -> tuple[str, float]:
        return "product", _checks.real("alpha", self.alpha)


@dataclass(frozen=True)
class Thresholds:
    """The published rule that merges pairs while their RI and RC both reach a threshold.

    With `n_clusters=None`, the result is what is left when no pair does. `merge_scores` of any
    earlier result shows which values occur in the data.
    """

    interconnectivity: float
    closeness: float

    def __post_init__(self) -> None:
        _core.Params(self._for_core())

    def _for_core(self) -> tuple[str, float, float]:
        interconnectivity = _checks.real("interconnectivity", self.interconnectivity)
        return "thresholds", interconnectivity, _checks.real("closeness", self.closeness)


Rule: TypeAlias = Adaptive | Product | Thresholds
