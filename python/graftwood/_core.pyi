"""The Rust core. Every array passed in must be C-contiguous, aligned and in native byte order."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float32] | NDArray[np.float64]
_F64: TypeAlias = NDArray[np.float64]
_I64: TypeAlias = NDArray[np.int64]
_U32: TypeAlias = NDArray[np.uint32]

# A neighbour graph in CSR form: (indptr, indices, distances).
_Graph: TypeAlias = tuple[_I64, _I64, _F64]
# `_Floats`, or SciPy's CSR matrix of them in canonical form.
_Points: TypeAlias = Any
# Points under a metric. Under "precomputed": a square or condensed matrix, or a graph.
_Data: TypeAlias = _Points | _Graph
# (threads, or None for the default; a callback for the phase and its fraction done, or None).
_Control: TypeAlias = tuple[int | None, Callable[[str, float], object] | None]

__version__: str
MAX_ROWS: int
MAX_WEIGHT: float
NOISE_SCORE: float
STRATUM_RECALL: float
METRICS: list[str]
# Those that take no sparse rows.
DENSE_METRICS: list[str]

def require_count(name: str, count: int) -> None: ...
def instruction_set() -> str: ...
def first_copies(x: _Floats, metric: str, control: _Control) -> _I64: ...
def with_copies(
    lists: tuple[_I64, _F64], firsts: _I64, askers: _I64 | None, control: _Control
) -> tuple[_I64, _F64]: ...
def has_enough_recall(recalls: list[float]) -> bool: ...
def ranks(x: _Points, metric: str, control: _Control) -> _U32: ...
def check(data: _Data, metric: str, control: _Control) -> None: ...
def available_threads() -> int: ...
def memory_capacity() -> int: ...
def distance_matrix(
    x: _Points, y: _Points | None, metric: str, square: bool, control: _Control
) -> _F64: ...
def knn(
    data: _Data, metric: str, k: int, queries: _Points | None, exact: bool | None, control: _Control
) -> tuple[_I64, _F64, bool, tuple[_U32, _U32, _F64] | None]:
    """Return indices, distances and whether the search was exact. `exact=None` is "auto".

    If rows are repeated, the last is each row's distinct object, and the lists among those.
    """

def nearest_columns(distances: _Data, columns: int, k: int, control: _Control) -> tuple[_I64, _F64]:
    """Return the k least entries of each row of a dense or sparse table of distances.

    A sparse row with fewer entries is padded with index -1 and distance inf.
    """

def mst(data: _Data, metric: str, algorithm: str, control: _Control) -> tuple[_I64, _F64, _U32]:
    """Return the edges, their lengths, and each row's rank."""

def priorities(edges: _I64, weights: _F64, alpha: float) -> _F64: ...
def priority_mst(x: _Floats, n_clusters: int, alpha: float, control: _Control) -> Tree: ...
def predict(nearest: tuple[_I64, _F64], labels: _I64, spacing: _F64 | None) -> _I64: ...
def membership(
    nearest: tuple[_I64, _F64], labels: _I64, n_clusters: int, control: _Control
) -> _F64: ...
def medoids(
    points: _Points, metric: str, labels: _I64, weights: _F64 | None, control: _Control
) -> _I64: ...
def densest_rows(labels: _I64, spacing: _F64) -> _I64: ...
def mask_noise(
    labels: _I64, is_outlier: NDArray[np.bool_], weights: _F64 | None, fewest: int
) -> tuple[_I64, _I64]:
    """Return the masked labels and the sizes."""

def compare(truth: _I64, labels: _I64, control: _Control) -> tuple[float, float, float, float]:
    """Return the accuracy, and the adjusted Rand, Rand and Mirkin indices."""

@final
class Rounds:
    """The round loop of `priority_mst`. It copies `x`."""

    def __new__(cls, x: _Floats, n_clusters: int, alpha: float, control: _Control) -> Rounds: ...
    def advance(self, control: _Control) -> tuple[_F64, _I64, _F64, _F64, _I64] | None:
        """Play a round, and return its nodes, edges, weights, priorities and merges.

        A merge is a pair of nodes: the one visited, and one that it took.
        """

@final
class Searcher:
    """An index for about `k` neighbours. It borrows `points`, so they must not change."""

    def __new__(
        cls, points: _Points, metric: str, k: int, exact: bool | None, control: _Control
    ) -> Searcher: ...
    def nearest(self, queries: _Points, k: int, control: _Control) -> tuple[_I64, _F64]: ...

@final
class Tree:
    """A merge tree. The constructor checks its arrays, and the getters return copies."""

    def __new__(
        cls, leaves: _U32, parents: _U32, steps: _U32, weights: _F64 | None = None
    ) -> Tree: ...
    @staticmethod
    def single_linkage(leaves: _U32, edges: _U32) -> Tree: ...
    @property
    def leaves(self) -> _U32: ...
    @property
    def parents(self) -> _U32: ...
    @property
    def steps(self) -> _U32: ...
    @property
    def n_leaves(self) -> int: ...
    def cut(self, n_clusters: int) -> tuple[_I64, _I64]:
        """Return the labels and the sizes."""

    def linkage(self) -> _F64: ...

class _Fit(TypedDict):
    tree: Tree
    # The level asked for, or else the rule's own choice.
    n_clusters: int
    # The best levels and their scores, best first.
    suggested_cuts: list[tuple[int, float]]
    # Score, RI and RC of the tree's last len(merge_scores) merges, in merge order.
    merge_scores: _F64
    # Both for each row. The flag knows nothing of cuts, so it may cover a whole cluster.
    outlier_scores: _F64
    is_outlier: NDArray[np.bool_]
    # Each row's mean distance to its neighbours; inf if it has none.
    spacing: _F64
    exact: bool

@final
class Params:
    """The parameters of `chameleon`. The constructor checks their ranges."""

    def __new__(
        cls,
        # ("adaptive", min_cluster_size), ("product", alpha) or ("thresholds", RI, RC).
        rule: tuple[object, ...],
        n_neighbors: int | None = None,
        max_part_fraction: float | None = None,
        exact: bool | None = None,
    ) -> Params: ...
    @property
    def most_neighbors(self) -> int:
        """`n_neighbors`, or else the rule's default for a large input."""

def chameleon(
    data: _Data,
    weights: _F64 | None,
    metric: str,
    n_clusters: int | None,
    params: Params,
    control: _Control,
) -> _Fit: ...
def default_tuning() -> list[tuple[str, float]]: ...
def sweep(
    data: _Data,
    metric: str,
    rule: tuple[object, ...],
    changes: list[dict[str, float]],
    control: _Control,
) -> list[_Fit]:
    """Return a fit for each set of changes to the default rule's constants."""

def bisect(
    n_vertices: int,
    lower: _U32,
    upper: _U32,
    weights: NDArray[np.float32],
    halves: bool,
    control: _Control,
) -> NDArray[np.bool_]:
    """Return the sides of CHAMELEON's bisection of a graph given by its edges, for benchmarks."""
