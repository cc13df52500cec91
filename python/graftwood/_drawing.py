"""The way to the plots, which checks their input and imports matplotlib only when it is used."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _checks
from graftwood._extras import needs_extra
from graftwood._projection import Plane, given_plane
from graftwood._types import Doubles, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES_PER_LEAF = 0.17


def draw_scatter(
    plane: Plane, labels: Integers, names: Iterable[object] | None, ax: "Axes | None"
) -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._plots import scatter
    names = _cluster_names(names, labels)
    return scatter(ax or _new_axes(), plane, labels, names)


def draw_dendrogram(
    linkage: Doubles,
    scores: Doubles,
    labels: Integers,
    n_leaves: int,
    names: Iterable[object] | None,
    ax: "Axes | None",
) -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._dendrogram import dendrogram
    n_leaves = min(_checks.count("n_leaves", n_leaves), len(labels))
    names = _cluster_names(names, labels)
    ax = ax or _new_axes((8, max(3, 1 + _INCHES_PER_LEAF * n_leaves)))
    return dendrogram(ax, linkage, scores, labels, n_leaves, names)


def draw_graph(
    X: ArrayLike, n_rows: int, edges: Integers, labels: ArrayLike | None, ax: "Axes | None"
) -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._plots import graph
    colors = None if labels is None else np.asarray(labels)
    if colors is not None and (colors.shape != (n_rows,) or colors.dtype.kind not in "iu"):
        raise ValueError(f"labels must be {n_rows} integers, one for each row")
    plane = given_plane(X, n_rows, colors)
    return graph(ax or _new_axes(), plane, edges, colors)


def _cluster_names(names: Iterable[object] | None, labels: Integers) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, str | Mapping):
        raise TypeError(f"names must be a list of names, not {type(names).__name__}")
    texts, n_clusters = list(map(str, names)), int(labels.max()) + 1
    if len(texts) != n_clusters:
        raise ValueError(f"there are {len(texts)} names, but {n_clusters} clusters")
    return texts


def _new_axes(size: tuple[float, float] | None = None) -> "Axes":
    # pyplot starts a backend, which a caller with its own axes may not want.
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]
