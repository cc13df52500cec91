"""The way to the plots, which checks their input and imports matplotlib only when it is used."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _checks
from graftwood._arrays import as_points
from graftwood._extras import needs_extra
from graftwood._types import Doubles, Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_scatter(
    X: ArrayLike, labels: Integers, names: tuple[str, ...] | None, ax: "Axes | None"
) -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._plots import scatter
    return scatter(_points(X, len(labels)), labels, names=names, ax=ax)


def draw_map(
    places: Floats, labels: Integers, names: tuple[str, ...] | None, ax: "Axes | None"
) -> "Axes":
    """Draw (latitude, longitude) rows, given in radians, as a map shows them."""
    latitude, longitude = (f"{name} (degrees)" for name in names or ("latitude", "longitude"))
    return draw_scatter(np.degrees(places[:, ::-1]), labels, (longitude, latitude), ax)


def draw_dendrogram(linkage: Doubles, labels: Integers, n_leaves: int, ax: "Axes | None") -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._plots import dendrogram
    return dendrogram(linkage, labels, n_leaves=_checks.count("n_leaves", n_leaves), ax=ax)


def draw_graph(
    X: ArrayLike, n_rows: int, edges: Integers, labels: ArrayLike | None, ax: "Axes | None"
) -> "Axes":
    with needs_extra("plot", "Plotting"):
        from graftwood._plots import graph
    colors = None if labels is None else np.asarray(labels)
    if colors is not None and (colors.shape != (n_rows,) or colors.dtype.kind not in "iu"):
        raise ValueError(f"labels must be {n_rows} integers, one for each row")
    return graph(_points(X, n_rows), edges, labels=colors, ax=ax)


def _points(X: ArrayLike, n_rows: int) -> Floats:
    points = as_points(X)
    if len(points) != n_rows:
        raise ValueError(f"X has {len(points)} rows, but there are {n_rows} to draw")
    return points
