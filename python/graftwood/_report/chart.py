"""The map of a report: where its rows lie, and each cluster's colour and name."""

from typing import NamedTuple

import numpy as np

from graftwood._control import Progress
from graftwood._explain.layout import FEWEST_ROWS, lay_out
from graftwood._fit import Fit
from graftwood._palette import centres_of, colors_at
from graftwood._projection import Plane, fitted_plane
from graftwood._report.encoding import Json, brief
from graftwood._rows import members
from graftwood._types import Integers

# Coordinates are rounded to this many steps across the map.
_GRID = 100_000
_ON_UMAP = "Similar rows lie close together (UMAP). Long distances and areas mean little."
_ON_NO_MAP = "There is no map, since this result has no points and was given no layout."


class Chart(NamedTuple):
    plane: Plane | None
    # A line on how to read it.
    caption: str

    def as_data(self) -> Json | None:
        if not self.plane:
            return None
        places = self.plane.places.astype(np.int64).T.tolist()
        return {"places": places, "oneScale": self.plane.has_one_scale}

    def spots(self, labels: Integers, n_clusters: int) -> list[Json]:
        """Each cluster's colour, its centre, and the height that most of its rows are below."""
        if not self.plane:
            in_a_row = np.arange(n_clusters, dtype=np.float64)[:, None]
            return [{"color": color} for color in colors_at(in_a_row)]
        places, groups = self.plane.places, members(labels, n_clusters)
        centres = centres_of(places, groups)
        tops = [int(np.quantile(places[rows, 1], 0.9)) if len(rows) else 0 for rows in groups]
        spots = zip(colors_at(centres), centres.tolist(), tops, strict=True)
        return [{"color": color, "centre": centre, "top": top} for color, centre, top in spots]


def chart_of(
    fit: Fit,
    rows: Integers,
    labels: Integers,
    given: Plane | None,
    n_jobs: int | None,
    progress: Progress,
) -> Chart:
    """The map of some rows: as given, else the points if they are flat, else by UMAP."""
    if given:
        return Chart(_on_grid(given, rows), "")
    if fit.points is None:
        return Chart(None, _ON_NO_MAP)
    if fit.points.shape[1] <= 2 or fit.tree.n_leaves < FEWEST_ROWS:
        plane = fitted_plane(fit.points, labels, fit.features.names, fit.metric)
        return Chart(_on_grid(plane, rows), "Across: {}. Up: {}.".format(*map(brief, plane.names)))
    plane = Plane(lay_out(fit, rows, n_jobs, progress), ("UMAP 1", "UMAP 2"))
    return Chart(_on_grid(plane, np.arange(len(rows))), _ON_UMAP)


def _on_grid(plane: Plane, rows: Integers) -> Plane:
    places = plane.places[rows]
    if not np.isfinite(places).all():
        raise ValueError("layout must be finite, not NaN or inf")
    places = places - places.min(axis=0)
    spans = places.max() if plane.has_one_scale else places.max(axis=0)
    return Plane(np.rint(_GRID * (places / np.where(spans > 0, spans, 1))), plane.names)
