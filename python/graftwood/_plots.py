"""Pictures of points, merge trees and graphs. Import this only when one is asked for."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from graftwood._lettering import literal

# Grey is kept for noise, and for what belongs to no single cluster.
_GREY = "#b4b4b4"
_INK = "#444444"
_COLORS = [to_hex(colormaps["tab20"](shade)) for shade in (*range(0, 20, 2), *range(1, 20, 2))]
_COLORS = [color for color in _COLORS if color not in ("#7f7f7f", "#c7c7c7")]

_LEGEND_ENTRIES = 12
_ROWS_FOR_AXES = 2_000
_ROWS_PER_BLOCK = 20_000
# Past this many marks, a PDF or SVG file is better served by an image of them.
_MAX_VECTOR_MARKS = 5_000


def scatter(
    points: np.ndarray,
    labels: np.ndarray,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the points, coloured by label. `names` are those of their columns."""
    ax = ax or _new_axes()
    _draw_points(ax, _on_plane(ax, points, names), labels, _dot_size(len(points)))
    return ax


def graph(
    points: np.ndarray,
    edges: np.ndarray,
    *,
    labels: np.ndarray | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the points, and a line for each pair of row numbers in `edges`."""
    ax = ax or _new_axes()
    plane = _on_plane(ax, points, None)
    # One path broken by NaN draws many times faster than a line for each edge. The renderer
    # limits a path's complexity, hence the blocks.
    width = float(np.clip(40 / np.sqrt(len(points)), 0.15, 1))
    for start in range(0, len(edges), _ROWS_PER_BLOCK):
        ends = plane[edges[start : start + _ROWS_PER_BLOCK]]
        path = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)
        ax.plot(*path.T, color=_INK, linewidth=width, rasterized=len(edges) > _MAX_VECTOR_MARKS)
    # Dots of the usual size would hide the short edges.
    size = _dot_size(len(plane)) / 2
    if labels is None:
        _draw_dots(ax, plane, _COLORS[0], size)
    else:
        _draw_points(ax, plane, labels, size)
    return ax


def dendrogram(
    linkage: np.ndarray, labels: np.ndarray, *, n_leaves: int = 30, ax: Axes | None = None
) -> Axes:
    """Draw the last merges of a SciPy linkage matrix, coloured by the cut that gave `labels`."""
    if n_leaves < 1:
        raise ValueError(f"n_leaves must be at least 1, not {n_leaves}")
    ax = ax or _new_axes()
    n_rows = len(labels)
    n_leaves = min(n_leaves, n_rows)
    children = linkage[:, :2].astype(np.int64)
    first_shown = 2 * n_rows - n_leaves

    leaves = _leaves_from_left(children, first_shown)
    leaf_of_row = _ancestors(children[: first_shown - n_rows], n_rows)
    position = {leaf: (float(x), 0) for x, leaf in enumerate(leaves)}
    clusters, sizes = {}, []
    for leaf in leaves:
        members = labels[leaf_of_row == leaf]
        clusters[leaf] = set(np.flatnonzero(np.bincount(members + 1)[1:]).tolist())
        sizes.append(f"{len(members):,}")

    lines, colors = [], []
    for height, node in enumerate(range(first_shown, 2 * n_rows - 1), 1):
        pair = children[node - n_rows].tolist()
        middle = (position[pair[0]][0] + position[pair[1]][0]) / 2
        position[node] = (middle, height)
        clusters[node] = clusters[pair[0]] | clusters[pair[1]]
        for child in pair:
            lines.append([position[child], (position[child][0], height), (middle, height)])
            colors.append(_branch_color(clusters[child]))
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=1.8))

    n_clusters = int(labels.max()) + 1
    if n_clusters <= n_leaves:
        ax.axhline(n_leaves - n_clusters + 0.5, color=_INK, linestyle=":", linewidth=1)
    # Merge scores need not rise, so the merges stand in their order, at equal steps.
    remaining = np.arange(1, n_leaves, -(-n_leaves // 15))
    ax.set_yticks(n_leaves - remaining, [str(count) for count in remaining])
    ax.set_xticks(range(n_leaves), sizes, rotation=90, fontsize="small")
    ax.set(xlim=(-1, n_leaves), ylim=(0, n_leaves), xlabel="rows in the branch")
    ax.set_ylabel("clusters after the merge")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _new_axes() -> Axes:
    # pyplot starts a backend, which a caller with its own axes may not want.
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def _on_plane(ax: Axes, points: np.ndarray, names: Sequence[str] | None) -> np.ndarray:
    """Two coordinates for each point. Also labels the axes."""
    n_rows, n_columns = points.shape
    names = list(names or [f"column {column}" for column in range(n_columns)])
    if n_columns == 1:
        plane, names = np.column_stack([points[:, 0], np.arange(n_rows)]), [*names, "row"]
    elif n_columns == 2:
        plane = np.asarray(points, dtype=np.float64)
    else:
        plane, names = _project(points), ["principal component 1", "principal component 2"]
    ax.xaxis.label.set(**literal(names[0]))
    ax.yaxis.label.set(**literal(names[1]))
    spans = sorted(float(np.ptp(column)) for column in plane.T)
    if n_columns > 1 and spans[1] < 5 * spans[0]:
        ax.set_aspect("equal", adjustable="datalim")
    return plane


def _project(points: np.ndarray) -> np.ndarray:
    """Project on the two widest directions of a sample, with no copy of all the points."""
    rows = np.random.default_rng(0).permutation(len(points))[:_ROWS_FOR_AXES]
    sample = points[np.sort(rows)].astype(np.float64)
    centre = sample.mean(axis=0)
    directions = np.zeros((2, points.shape[1]))
    directions[: len(sample)] = np.linalg.svd(sample - centre, full_matrices=False)[2][:2]
    starts = range(0, len(points), _ROWS_PER_BLOCK)
    return np.vstack([(points[at : at + _ROWS_PER_BLOCK] - centre) @ directions.T for at in starts])


def _draw_points(ax: Axes, plane: np.ndarray, labels: np.ndarray, dot_size: float) -> None:
    # One line of markers for each colour is far quicker than a scatter that colours each point.
    shades = np.where(labels < 0, -1, labels % len(_COLORS))
    for shade in (np.flatnonzero(np.bincount(shades + 1)) - 1).tolist():
        _draw_dots(ax, plane[shades == shade], _color(shade), dot_size)

    n_noise, *sizes = np.bincount(labels + 1).tolist()
    entries = {f"{label}: {size:,}": _color(label) for label, size in enumerate(sizes) if size}
    n_clusters = len(entries)
    entries = dict(list(entries.items())[:_LEGEND_ENTRIES])
    if n_clusters > _LEGEND_ENTRIES:
        entries[f"{n_clusters - _LEGEND_ENTRIES:,} more"] = "none"
    if n_noise:
        entries[f"noise: {n_noise:,}"] = _GREY
    ax.legend(
        [Line2D([], [], color=color, marker="o", linestyle="") for color in entries.values()],
        list(entries),
        title="cluster: rows",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        handletextpad=0,
    )


def _draw_dots(ax: Axes, plane: np.ndarray, color: str, size: float) -> None:
    ax.plot(
        *plane.T,
        color=color,
        linestyle="",
        marker="o",
        markersize=size,
        markeredgewidth=0,
        rasterized=len(plane) > _MAX_VECTOR_MARKS,
    )


def _dot_size(n_points: int) -> float:
    return float(np.clip(220 / np.sqrt(n_points), 0.8, 6))


def _color(label: int) -> str:
    return _GREY if label < 0 else _COLORS[label % len(_COLORS)]


def _branch_color(clusters: set[int]) -> str:
    return _INK if len(clusters) > 1 else _color(min(clusters, default=-1))


def _leaves_from_left(children: np.ndarray, first_shown: int) -> list[int]:
    """The nodes that hang from the merges numbered `first_shown` and up."""
    n_rows = len(children) + 1
    leaves, waiting = [], [2 * n_rows - 2]
    while waiting:
        node = waiting.pop()
        if node < first_shown:
            leaves.append(node)
        else:
            waiting.extend(children[node - n_rows, ::-1].tolist())
    return leaves


def _ancestors(children: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's highest node after the given merges, by pointer jumping."""
    parents = np.arange(n_rows + len(children))
    parents[children] = np.arange(n_rows, len(parents))[:, None]
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents[:n_rows]
