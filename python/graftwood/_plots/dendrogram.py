"""A picture of the top of a merge tree."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from graftwood import _checks
from graftwood._palette import COLORS, GREY, INK, colors_at
from graftwood._plots import checked_names, new_axes
from graftwood._plots.lettering import literal
from graftwood._types import Doubles, Integers
from graftwood._wording import cluster_title, counted

_NAME_WIDTH = 52
_INCHES_PER_LEAF = 0.17


def dendrogram(
    ax: Axes | None,
    linkage: Doubles,
    scores: Doubles,
    labels: Integers,
    n_leaves: int,
    names: Iterable[str] | None,
) -> Axes:
    """Draw the last merges of a SciPy linkage matrix, coloured by the cut that gave `labels`.

    `scores` are those of the very last merges, and the lower one is, the stronger the split.
    """
    n_rows, n_clusters = len(labels), int(labels.max()) + 1
    n_leaves = min(_checks.count("n_leaves", n_leaves), n_rows)
    names = checked_names(names, n_clusters)
    ax = ax or new_axes((8, max(3, 1 + _INCHES_PER_LEAF * n_leaves)))
    children = linkage[:, :2].astype(np.int64)
    first_shown = 2 * n_rows - n_leaves
    leaves = _leaves_in_order(children, first_shown)
    leaf_of_row = _ancestors(children[: first_shown - n_rows], n_rows)
    sizes = [np.bincount(labels[leaf_of_row == leaf]) for leaf in leaves]
    # Clusters are numbered by size, so a leaf's first is its largest.
    clusters = {
        leaf: set(np.flatnonzero(s).tolist()) for leaf, s in zip(leaves, sizes, strict=True)
    }
    color_of = _colors([min(clusters[leaf]) for leaf in leaves])
    heights = _heights(scores, n_leaves - 1)

    position = {leaf: (heights[0], float(y)) for y, leaf in enumerate(leaves)}
    lines, colors = [], []
    for height, node in zip(heights[1:], range(first_shown, 2 * n_rows - 1), strict=True):
        pair = children[node - n_rows].tolist()
        position[node] = (height, (position[pair[0]][1] + position[pair[1]][1]) / 2)
        clusters[node] = clusters[pair[0]] | clusters[pair[1]]
        for child in pair:
            lines.append([position[child], (height, position[child][1]), position[node]])
            is_mixed = len(clusters[child]) > 1 and child >= first_shown
            colors.append(GREY if is_mixed else color_of[min(clusters[child])])
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=2))
    dots = [color_of[min(clusters[leaf])] for leaf in leaves]
    areas = 12 + 90 * np.sqrt([size.sum() / n_rows for size in sizes])
    ax.scatter(np.full(n_leaves, heights[0]), range(n_leaves), areas, dots, clip_on=False, zorder=3)
    if 1 < n_clusters <= n_leaves:
        cut = heights[n_leaves - n_clusters :][:2].mean()
        ax.axvline(cut, color=INK, linestyle=":", linewidth=1)
        ax.text(cut, -1, counted(n_clusters, "cluster"), ha="center", va="bottom", size="small")

    ax.yaxis.tick_right()
    texts = list(_leaf_names(sizes, names))
    ax.set_yticks(range(n_leaves), texts, fontsize="small")
    for tick, text in zip(ax.get_yticklabels(), texts, strict=True):
        tick.set(**literal(text))
    ax.set(xlim=(heights[-1] + 0.03 * (np.ptp(heights) or 1), heights[0]), ylim=(n_leaves, -1))
    ax.tick_params(axis="y", length=0, pad=8)
    ax.spines[["top", "left", "right"]].set_visible(False)
    if len(scores):
        ax.set_xlabel("strength of the split (-log10 of its merge score)")
    else:
        ax.set(xticks=[], xlabel="the order of the merges, which this fit did not score")
    return ax


def _heights(scores: Doubles, n_merges: int) -> Doubles:
    """Where the leaves stand, and then each of the last merges, no lower than those before it."""
    if not (len(scores) and n_merges):
        return np.arange(n_merges + 1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        strengths = -np.log10(scores[-n_merges:])
    known = strengths[np.isfinite(strengths)]
    weakest, strongest = (known.min(), known.max()) if len(known) else (0, 0)
    margin = max(strongest - weakest, 1) / 10
    # Sides with no edge between them have no score, and stand beyond all that do.
    strengths = np.nan_to_num(strengths, nan=weakest, neginf=weakest, posinf=strongest + 3 * margin)
    unscored = np.full(n_merges - len(strengths), weakest - margin / 2)
    return np.maximum.accumulate(np.r_[weakest - margin, unscored, strengths])


def _colors(cluster_of_leaf: list[int]) -> dict[int, str]:
    """As in a scatter plot while the colours last, and otherwise unlike those of nearby leaves."""
    clusters, places = np.unique(cluster_of_leaf, return_index=True)
    if clusters[-1] < len(COLORS):
        return dict(enumerate(COLORS))
    return dict(zip(clusters.tolist(), colors_at(places[:, None].astype(float)), strict=True))


def _leaf_names(sizes: list[Integers], names: Sequence[str] | None) -> Iterator[str]:
    """From each leaf's number of rows in each cluster. Of a cluster's parts, the first is named."""
    largests = [int(np.flatnonzero(of_leaf)[0]) for of_leaf in sizes]
    for at, (largest, of_leaf) in enumerate(zip(largests, sizes, strict=True)):
        name = names[largest] if names else f"cluster {largest}"
        title, rows = cluster_title(largest, name, _NAME_WIDTH), counted(of_leaf.sum(), "row")
        if n_others := np.count_nonzero(of_leaf) - 1:
            yield f"{title} + {n_others:,} more ({rows})"
        elif largests.count(largest) == 1:
            yield f"{title} ({rows})"
        else:
            yield f"{rows} of {title}" if largests.index(largest) == at else rows


def _leaves_in_order(children: np.ndarray, first_shown: int) -> list[int]:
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
