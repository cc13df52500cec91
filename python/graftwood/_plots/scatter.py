"""Pictures of points and graphs."""

import textwrap
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation
from numpy.typing import ArrayLike

from graftwood._palette import COLORS, GREY, INK, centres_of, colors_at
from graftwood._plots import checked_names, new_axes
from graftwood._plots.lettering import literal
from graftwood._projection import Plane, given_plane
from graftwood._rows import members
from graftwood._wording import cluster_title

_LEGEND_ENTRIES = 12
# No more than this would fit.
_MOST_TAGS = 150
_TAG_WIDTH = 26
# A tag would hide a cluster of under this share of the height, so it goes above.
_LOW_CLUSTER = 0.06
_ROWS_PER_BLOCK = 20_000
# Past this many marks, a PDF or SVG file is better served by an image of them.
_MAX_VECTOR_MARKS = 5_000


def scatter(ax: Axes | None, plane: Plane, labels: np.ndarray, names: Iterable[str] | None) -> Axes:
    """Draw the points, coloured by label, and each cluster's number and name on it."""
    names = checked_names(names, int(labels.max()) + 1)
    ax = _axes_for(plane, ax)
    _draw_clusters(ax, plane.places, labels, names, _dot_size(len(labels)))
    return ax


def graph(
    ax: Axes | None, X: ArrayLike, n_rows: int, edges: np.ndarray, labels: ArrayLike | None
) -> Axes:
    """Draw the points, and a line for each pair of row numbers in `edges`."""
    labels = None if labels is None else np.asarray(labels)
    if labels is not None and (labels.shape != (n_rows,) or labels.dtype.kind not in "iu"):
        raise ValueError(f"labels must be {n_rows} integers, one for each row")
    plane = given_plane(X, n_rows, labels)
    ax, places = _axes_for(plane, ax), plane.places
    # One path broken by NaN draws many times faster than a line for each edge. The renderer
    # limits a path's complexity, hence the blocks.
    width = float(np.clip(40 / np.sqrt(len(places)), 0.15, 1))
    for start in range(0, len(edges), _ROWS_PER_BLOCK):
        ends = places[edges[start : start + _ROWS_PER_BLOCK]]
        path = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)
        ax.plot(*path.T, color=INK, linewidth=width, rasterized=len(edges) > _MAX_VECTOR_MARKS)
    # Dots of the usual size would hide the short edges.
    size = _dot_size(len(places)) / 2
    if labels is None:
        _draw_dots(ax, places, COLORS[0], size)
    else:
        _draw_clusters(ax, places, labels, None, size)
    return ax


class _Tag(Text):
    """Text that keeps inside the axes, and stays away if an earlier tag has taken its place.

    That is settled at each drawing, so more tags appear as the figure grows or is zoomed.
    """

    earlier: Sequence["_Tag"] = ()
    extent: Bbox | None = None

    def draw(self, renderer: RendererBase) -> None:
        self.extent = None
        if not self.axes or not self.axes.bbox.contains(
            *self.get_transform().transform(self.get_position())
        ):
            return
        self.set_horizontalalignment("center")
        extent, frame = self.get_window_extent(renderer), self.axes.bbox
        if extent.x0 < frame.x0 or extent.x1 > frame.x1:
            self.set_horizontalalignment("left" if extent.x0 < frame.x0 else "right")
        extent = self.get_window_extent(renderer).padded(2.5 / 72 * self.axes.figure.dpi)
        if not any(tag.extent and tag.extent.overlaps(extent) for tag in self.earlier):
            self.extent = extent
            super().draw(renderer)


def _axes_for(plane: Plane, ax: Axes | None) -> Axes:
    ax = ax or new_axes()
    ax.xaxis.label.set(**literal(plane.names[0]))
    ax.yaxis.label.set(**literal(plane.names[1]))
    if plane.has_one_scale:
        ax.set_aspect("equal", adjustable="datalim")
    return ax


def _draw_clusters(
    ax: Axes, places: np.ndarray, labels: np.ndarray, names: Sequence[str] | None, dot_size: float
) -> None:
    n_noise, *sizes = np.bincount(labels + 1).tolist()
    present = np.flatnonzero(sizes).tolist()
    groups = members(labels, len(sizes))
    centres = centres_of(places, [groups[label] for label in present])
    colors = dict(zip(present, colors_at(centres), strict=True))

    # One line of markers for each colour is far quicker than a scatter that colours each point.
    if n_noise:
        _draw_dots(ax, places[labels < 0], GREY, dot_size)
    for color in dict.fromkeys(colors.values()):
        rows = np.concatenate([groups[label] for label in present if colors[label] == color])
        _draw_dots(ax, places[rows], color, dot_size)

    spots = dict(zip(present[:_MOST_TAGS], centres, strict=False))
    heights = {label: np.ptp(np.quantile(places[groups[label], 1], [0.1, 0.9])) for label in spots}
    least = _LOW_CLUSTER * np.ptp(places[:, 1])
    _draw_tags(ax, spots, {label for label in spots if heights[label] < least}, colors, names)

    entries = {f"{label}: {sizes[label]:,}": colors[label] for label in present[:_LEGEND_ENTRIES]}
    if len(present) > _LEGEND_ENTRIES:
        entries[f"{len(present) - _LEGEND_ENTRIES:,} more"] = "none"
    if n_noise:
        entries[f"noise: {n_noise:,}"] = GREY
    _draw_legend(ax, entries)


def _draw_tags(
    ax: Axes,
    centres: dict[int, np.ndarray],
    low: set[int],
    colors: dict[int, str],
    names: Sequence[str] | None,
) -> None:
    is_crowded = len(centres) > _LEGEND_ENTRIES
    raised = ax.transData + ScaledTranslation(0, 5 / 72, ax.figure.dpi_scale_trans)
    tags: list[_Tag] = []
    for label, centre in centres.items():
        text = cluster_title(label, names[label], 3 * _TAG_WIDTH) if names else str(label)
        tag = _Tag(*centre, **literal(text), va="center", in_layout=False)
        if label in low:
            tag.set(va="bottom", transform=raised)
        lines = textwrap.wrap(tag.get_text(), _TAG_WIDTH)
        tag.set_text(_first_phrases(lines) if is_crowded else "\n".join(lines))
        if is_crowded:
            # Boxes would hide small clusters.
            halo = withStroke(linewidth=2, foreground="white")
            tag.set(
                size="x-small", color=0.35 * np.array(to_rgb(colors[label])), path_effects=[halo]
            )
        else:
            box = {"boxstyle": "round,pad=0.2", "fc": "#ffffffd0", "ec": colors[label], "lw": 0.8}
            tag.set(size="small", bbox=box)
        tag.earlier = tuple(tags)
        tags.append(tag)
        ax.add_artist(tag)


def _first_phrases(lines: list[str]) -> str:
    """The first line of a name, less any phrase that goes on in the next."""
    return lines[0] if len(lines) == 1 else lines[0].rpartition(",")[0] or f"{lines[0]}…"


def _draw_legend(ax: Axes, entries: dict[str, str]) -> None:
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


def _draw_dots(ax: Axes, places: np.ndarray, color: str, size: float) -> None:
    ax.plot(
        *places.T,
        color=color,
        linestyle="",
        marker="o",
        markersize=size,
        markeredgewidth=0,
        rasterized=len(places) > _MAX_VECTOR_MARKS,
    )


def _dot_size(n_points: int) -> float:
    return float(np.clip(220 / np.sqrt(n_points), 0.8, 6))
