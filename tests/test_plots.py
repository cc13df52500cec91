"""The pictures show the rows, edges and merges that they claim to."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import graftwood as gw
from graftwood._palette import COLORS
from graftwood._plots.scatter import scatter as draw
from graftwood._projection import plane_of

LABELS = np.repeat([0, 1, 2], [50, 30, 20])
POINTS = np.random.default_rng(0).normal(np.array([[0, 0], [20, 0], [0, 50]])[LABELS])


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def scatter(points, labels, *, ax, columns=None, names=None):
    return draw(ax, plane_of(points, labels, columns), labels, names)


def drawn_tags(ax):
    ax.figure.draw_without_rendering()
    return [tag for tag in ax.texts if tag.extent]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_row_is_drawn_in_its_clusters_colour(ax):
    labels = np.where(np.arange(100) % 10, LABELS, -1)
    scatter(POINTS, labels, ax=ax)
    for label, line in enumerate(ax.lines, -1):
        np.testing.assert_array_equal(line.get_xydata(), POINTS[labels == label])
    colors = [line.get_color() for line in ax.lines]
    assert len(set(colors)) == 4
    assert legend(ax) == ["0: 45", "1: 27", "2: 18", "noise: 10"]
    assert [key.get_color() for key in ax.get_legend().legend_handles] == [*colors[1:], colors[0]]


def test_the_projection_recovers_a_plane_in_many_columns(ax):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(9, 2)))[0]
    scatter(POINTS @ rotation.T + 1000, LABELS, ax=ax)
    drawn = np.vstack([line.get_xydata() for line in ax.lines])
    np.testing.assert_allclose(pdist(drawn), pdist(POINTS), atol=1e-9)


def test_many_clusters_keep_the_legend_short(ax):
    scatter(POINTS, np.arange(100), ax=ax)
    assert legend(ax)[-2:] == ["11: 1", "88 more"]
    assert sum(len(line.get_xydata()) for line in ax.lines) == 100


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 5), (7, 1)])
def test_tiny_results_can_be_drawn(ax, shape):
    result = gw.priority_mst(np.random.default_rng(0).normal(size=shape), 1)
    assert len(result.plot(ax=ax).lines[0].get_xydata()) == shape[0]
    tree = result.plot_dendrogram(ax=ax.figure.add_subplot())
    assert len(tree.get_yticks()) == shape[0]


def test_the_tree_is_drawn_edge_by_edge(ax):
    tree = gw.mst(POINTS)
    path = tree.plot(POINTS, labels=LABELS, ax=ax).lines[0].get_xydata().reshape(-1, 3, 2)
    np.testing.assert_array_equal(path[:, :2], POINTS[tree.edges])
    assert np.isnan(path[:, 2]).all()


def test_the_projection_shows_clusters_that_the_widest_directions_hide(ax):
    points = np.random.default_rng(0).normal(size=(600, 12)) * [30, 30, *[1] * 10]
    labels = np.repeat([0, 1], 300)
    points[labels == 1, 5] += 25
    one, other = (line.get_xdata() for line in scatter(points, labels, ax=ax).lines)
    assert one.max() < other.min() or other.max() < one.min()


def test_each_name_stands_on_its_cluster(ax):
    gw.chameleon(POINTS, 3).plot(names=["$a$", "b", "c"], ax=ax)
    tags = drawn_tags(ax)
    assert [tag.get_text() for tag in tags] == ["#0 $a$", "#1 b", "#2 c"]
    assert not tags[0].get_parse_math()
    for label, tag in enumerate(tags):
        assert list(tag.get_position()) in POINTS[label == LABELS].tolist()
    with pytest.raises(ValueError, match="2 names, but 3 clusters"):
        gw.priority_mst(POINTS, 3).plot_dendrogram(names=["a", "b"], ax=ax)


def test_in_a_crowd_neighbours_differ_in_colour_and_names_keep_apart(ax):
    # Colours that simply repeat would fill each column of this grid with one.
    grid = np.column_stack(np.divmod(np.arange(8 * len(COLORS)), len(COLORS))).astype(float)
    scatter(grid, np.arange(len(grid)), names=["a fairly long name"] * len(grid), ax=ax)
    assert min(pdist(line.get_xydata()).min(initial=9) for line in ax.lines) > 1.5
    rooms = [tag.get_window_extent() for tag in drawn_tags(ax)]
    assert 5 < len(rooms) < len(grid)
    assert all(room.count_overlaps(rooms) == 1 for room in rooms)


def test_the_dendrogram_has_scipys_branches(ax):
    result = gw.priority_mst(POINTS, 3)
    linkage = result.linkage
    result.plot_dendrogram(12, names=["ash", "elm", "oak"], ax=ax)
    expected = hierarchy.dendrogram(linkage, 12, "lastp", no_plot=True)["leaves"]
    sizes = [1 if leaf < 100 else int(linkage[leaf - 100, 3]) for leaf in expected]
    texts = [label.get_text() for label in ax.get_yticklabels()]
    assert [int(re.search(r"(\d+) row", text)[1]) for text in texts] == sizes
    assert sorted(re.findall(r"#\d \w+", " ".join(texts))) == ["#0 ash", "#1 elm", "#2 oak"]

    branches, _ = ax.collections
    rows_in_color = {}
    for line, color in zip(branches.get_segments(), branches.get_colors(), strict=True):
        height, y = line[0]
        if height == 0:
            rows_in_color[to_hex(color)] = rows_in_color.get(to_hex(color), 0) + sizes[int(y)]
    dots = result.plot(ax=ax.figure.add_subplot()).lines
    assert rows_in_color == {line.get_color(): len(line.get_xydata()) for line in dots}


def test_strong_splits_stand_apart_from_weak_ones(ax):
    points = np.random.default_rng(0).normal(np.repeat([[0, 0], [40, 0], [0, 40]], 400, axis=0))
    branches, _ = gw.chameleon(points, 3).plot_dendrogram(8, ax=ax).collections
    steps = np.diff([line[1, 0] for line in branches.get_segments()[::2]])
    assert (steps >= 0).all()
    assert steps[-2] > 2 * np.median(steps[:-2]) > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a\x01b\x1b", "tab\tand\uffff", "身高", "ऊंचाई 🌳", "<a>--&$x$"])
def test_any_column_name_is_drawn_quietly_as_valid_svg(ax, name):
    gw.priority_mst(pd.DataFrame(POINTS, columns=[name, "y"]), 3).plot(ax=ax)
    picture = io.BytesIO()
    ax.figure.savefig(picture, format="svg")
    ElementTree.fromstring(picture.getvalue())
    assert ax.get_xlabel() == "".join(c if c.isprintable() else " " for c in name)


def test_a_character_that_the_usual_font_lacks_comes_from_another(ax):
    scatter(POINTS, LABELS, columns=["\N{SCRIPT SMALL G}", "y"], ax=ax)
    _, added = ax.xaxis.label.get_fontfamily()
    assert "Last Resort" not in added
    assert len(ax.yaxis.label.get_fontfamily()) == 1


def test_places_are_drawn_as_a_map(ax):
    result = gw.chameleon(np.radians(POINTS), 3, metric="haversine")
    drawn = np.vstack([line.get_xydata() for line in result.plot(ax=ax).lines])
    np.testing.assert_allclose(drawn, POINTS[:, ::-1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("longitude (degrees)", "latitude (degrees)")
