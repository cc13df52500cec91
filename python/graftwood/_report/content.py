"""What a report shows, as the plain data that its scripts read."""

import base64
import json
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graftwood._control import Control, Progress
from graftwood._description import Measure, Profile
from graftwood._explain import columns, layout
from graftwood._explain.profiles import Profiler
from graftwood._explain.stability import stabilities, why_no_stability
from graftwood._fit import Fit
from graftwood._palette import centres_of, colors_at
from graftwood._projection import Plane, fitted_plane, given_plane
from graftwood._rows import members
from graftwood._types import AnyArray, Integers
from graftwood._wording import numbers, one_line, shortened

Json = dict[str, Any]

# With plotly.js and a million labels, these keep a page under 20 MB.
_MOST_ROWS = 30_000
_MOST_ROW_BYTES = 6_000_000
_TEXT_WIDTH = 500
_CELL_WIDTH = 60
_MOST_COLUMNS = 10
# Coordinates are rounded to this many steps across the map.
_GRID = 100_000


def gather(
    fit: Fit,
    levels: Sequence[Integers],
    *,
    frame: object,
    texts: object,
    places: ArrayLike | None,
    row_numbers: ArrayLike | None,
    n_jobs: int | None,
    progress: Progress,
) -> Json:
    """Describe some labellings of a fit's rows, of which each splits the clusters of the last."""
    # Bad input fails here, before the slow steps.
    numbers = _row_numbers(row_numbers, fit.n_rows)
    given = None if places is None else given_plane(places, fit.n_rows, levels[-1], "layout")
    profiler = Profiler(fit, levels[-1], frame, texts)

    described = [profiler.describe(labels) for labels in levels]
    shown, records = _records(profiler, [p for description in described for p in description])
    rows = profiler.rows[shown]
    plane, caption = _plane(fit, rows, levels[-1], given, n_jobs, progress)
    scores: Sequence[Any] = [None] * len(levels)
    if not (no_stability := why_no_stability(fit)):
        with Control(n_jobs, progress) as control:
            scores = stabilities(fit, levels, control)

    groups, group_labels = _groups(levels)
    place_of_row = dict(zip(rows.tolist(), range(len(rows)), strict=True))
    parents = _parents(fit, [len(description) for description in described])
    content = []
    for at, description in enumerate(described):
        clusters = [_cluster(profile, place_of_row) for profile in description]
        spots = _spots(plane, levels[at][rows], len(clusters))
        stability = [None] * len(clusters) if no_stability else scores[at].round(2).tolist()
        for cluster, spot, parent, score in zip(
            clusters, spots, parents[at], stability, strict=True
        ):
            cluster.update(spot, parent=parent, stability=score)
        content.append({"clusters": clusters, "labelOfGroup": group_labels[at].tolist()})
    return {
        "levels": content,
        "rows": {**records, "numbers": numbers[rows].tolist(), "groups": groups[rows].tolist()},
        "all": {"groups": _packed(groups), "steps": _packed(np.diff(numbers, prepend=0))},
        "map": plane and {"places": plane.places.T.tolist(), "oneScale": plane.has_one_scale},
        "caption": caption,
        "noStability": no_stability,
    }


def as_json(value: object) -> str:
    """JSON that can neither end the script element that holds it, nor open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _row_numbers(given: ArrayLike | None, n_rows: int) -> Integers:
    numbers = np.arange(n_rows) if given is None else np.asarray(given)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise TypeError("row_numbers must be a list of integers")
    columns.check_length("row_numbers", len(numbers), n_rows)
    if numbers.min() < 0 or numbers.max() >= 2**31:
        raise ValueError(f"row_numbers must be from 0 to {2**31 - 1}")
    return numbers.astype(np.int64)


def _records(profiler: Profiler, profiles: Sequence[Profile]) -> tuple[Integers, Json]:
    """The places in the sample that there is room for, examples first, and what to show of them."""
    is_example = np.isin(profiler.rows, [row for p in profiles for row in p.examples])
    shown = np.argsort(~is_example, kind="stable")[:_MOST_ROWS]
    telling = {measure.column for p in profiles for measure in p.measures[:2]}
    telling |= {category.column for p in profiles for category in p.categories}
    wanted = sorted(
        range(len(profiler.columns)), key=lambda at: profiler.columns[at].name not in telling
    )
    kept = [profiler.columns[at] for at in sorted(wanted[:_MOST_COLUMNS])]
    cells = [_cells(column, shown) for column in kept]
    texts = (
        [shortened(one_line(profiler.texts[at]), _TEXT_WIDTH) for at in shown]
        if profiler.texts
        else []
    )

    sizes = [len(as_json(row).encode()) for row in zip(*cells, *[texts] * bool(texts), strict=True)]
    count = int(np.searchsorted(np.cumsum(sizes), _MOST_ROW_BYTES)) if sizes else len(shown)
    named = [
        {"name": _brief(c.name), "cells": own[:count]} for c, own in zip(kept, cells, strict=True)
    ]
    return shown[:count], {"columns": named, "texts": texts[:count] or None}


def _cells(column: columns.Column, places: Integers) -> list[str]:
    if isinstance(column, columns.Categories):
        texts = np.array([*map(_brief, column.texts), ""], object)
        return list(texts[column.codes[places]])
    values, which = np.unique(column.values[places], return_inverse=True)
    texts = np.array(
        ["" if np.isnan(v) else numbers(v, digits=4)[0] for v in values.tolist()], object
    )
    return list(texts[which])


def _plane(
    fit: Fit,
    rows: Integers,
    labels: Integers,
    given: Plane | None,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[Plane | None, str]:
    """The map of the given rows, and a line on how to read it."""
    if given:
        return _on_grid(given, rows), ""
    if fit.points is None:
        return None, "There is no map, since this result has no points and was given no layout."
    if fit.points.shape[1] <= 2 or fit.tree.n_leaves < layout.FEWEST_ROWS:
        plane = fitted_plane(fit.points, labels, fit.features.names, fit.metric)
        return _on_grid(plane, rows), "Across: {}. Up: {}.".format(*map(_brief, plane.names))
    plane = Plane(layout.lay_out(fit, rows, n_jobs, progress), ("", ""))
    caption = "Similar rows lie close together (UMAP). Long distances and areas mean little."
    return _on_grid(plane, np.arange(len(rows))), caption


def _on_grid(plane: Plane, rows: Integers) -> Plane:
    places = plane.places[rows]
    if not np.isfinite(places).all():
        raise ValueError("layout must be finite, not NaN or inf")
    places = places - places.min(axis=0)
    spans = places.max() if plane.has_one_scale else places.max(axis=0)
    return plane._replace(
        places=np.rint(_GRID * (places / np.where(spans > 0, spans, 1))).astype(np.int64)
    )


def _spots(plane: Plane | None, labels: Integers, n_clusters: int) -> list[Json]:
    """Each cluster's colour, its centre, and the height that most of its rows are below."""
    if not plane:
        in_a_row = np.arange(n_clusters, dtype=np.float64)[:, None]
        return [{"color": color} for color in colors_at(in_a_row)]
    groups = members(labels, n_clusters)
    centres = centres_of(plane.places, groups)
    tops = [int(np.quantile(plane.places[rows, 1], 0.9)) if len(rows) else 0 for rows in groups]
    spots = zip(colors_at(centres), centres.tolist(), tops, strict=True)
    return [{"color": color, "centre": centre, "top": top} for color, centre, top in spots]


def _groups(levels: Sequence[Integers]) -> tuple[Integers, list[Integers]]:
    """Each row's group, of rows that are alike at every level, and each level's label for it."""
    is_noise = sum((labels < 0) << at for at, labels in enumerate(levels))
    finest = np.full(len(levels[0]), -1)
    for labels in levels:
        finest = np.where(labels < 0, finest, labels)
    _, firsts, groups = np.unique(
        (finest << len(levels)) + is_noise, return_index=True, return_inverse=True
    )
    return groups, [labels[firsts] for labels in levels]


def _parents(fit: Fit, counts: Sequence[int]) -> list[list[int | None]]:
    """For each cluster of each level, the cluster of the level before that holds it."""
    parents: list[list[int | None]] = [[None] * counts[0]]
    for coarse, fine in pairwise(fit.tree.cut(count)[0] for count in counts):
        parents.append(coarse[np.unique(fine, return_index=True)[1]].tolist())
    return parents


def _cluster(profile: Profile, place_of_row: dict[int, int]) -> Json:
    # The line under the name need not say it again.
    more = (
        profile.summary.removeprefix(one_line(profile.name)).lstrip(",; ")
        if profile.keywords
        else profile.summary
    )
    return {
        "name": shortened(one_line(profile.name), 2 * _CELL_WIDTH),
        "more": shortened(more, _TEXT_WIDTH),
        "size": profile.size,
        "keywords": [*map(_brief, profile.keywords)],
        "measures": [*map(_measure, profile.measures)],
        "categories": [
            [_brief(c.column), _brief(c.value), round(c.share, 3), round(c.others, 3)]
            for c in profile.categories
        ],
        "examples": [place_of_row[row] for row in profile.examples if row in place_of_row],
    }


def _measure(measure: Measure) -> list[Any]:
    """Its column, both medians, and both spreads in percent of the range that they cover."""
    spreads = np.array([measure.inside, measure.others])
    percents = np.rint(100 * (spreads - spreads.min()) / (np.ptp(spreads) or 1)).astype(np.int64)
    return [_brief(measure.column), *measure.typical, *percents.tolist()]


def _brief(text: str) -> str:
    return shortened(one_line(text), _CELL_WIDTH)


def _packed(values: AnyArray) -> str:
    return base64.b64encode(zlib.compress(values.astype("<i4").tobytes())).decode()
