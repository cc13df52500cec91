"""What a report shows, as the plain data that its scripts read."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graftwood._control import Control, Progress
from graftwood._description import Measure, Profile
from graftwood._explain.columns import check_length
from graftwood._explain.profiles import Profiler
from graftwood._explain.stability import stabilities, why_no_stability
from graftwood._fit import Fit
from graftwood._projection import given_plane
from graftwood._report.chart import chart_of
from graftwood._report.encoding import CELL_WIDTH, TEXT_WIDTH, Json, brief, packed
from graftwood._report.records import choose_records
from graftwood._types import Integers


def gather(
    fit: Fit,
    levels: Sequence[Integers],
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
    counts = [len(description) for description in described]
    rows, records = choose_records(profiler, [p for description in described for p in description])
    chart = chart_of(fit, rows, levels[-1], given, n_jobs, progress)
    scores = [[None] * count for count in counts]
    if not (no_stability := why_no_stability(fit)):
        with Control(n_jobs, progress) as control:
            scores = [found.round(2).tolist() for found in stabilities(fit, levels, control)]

    groups, in_each_group = _groups(levels)
    place_of_row = dict(zip(rows.tolist(), range(len(rows)), strict=True))
    parents, of_levels = _parents(fit, counts), []
    for at, labels in enumerate(levels):
        spots = chart.spots(labels[rows], counts[at])
        facts = zip(described[at], spots, parents[at], scores[at], strict=True)
        clusters = [
            {**_cluster(profile, place_of_row), **spot, "parent": parent, "stability": score}
            for profile, spot, parent, score in facts
        ]
        of_levels.append({"clusters": clusters, "labelOfGroup": labels[in_each_group].tolist()})
    return {
        "levels": of_levels,
        "rows": {**records, "numbers": numbers[rows].tolist(), "groups": groups[rows].tolist()},
        "all": {"groups": packed(groups), "steps": packed(np.diff(numbers, prepend=0))},
        "map": chart.as_data(),
        "caption": chart.caption,
        "noStability": no_stability,
    }


def _row_numbers(given: ArrayLike | None, n_rows: int) -> Integers:
    numbers = np.arange(n_rows) if given is None else np.asarray(given)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise TypeError("row_numbers must be a list of integers")
    check_length("row_numbers", len(numbers), n_rows)
    if numbers.min() < 0 or numbers.max() >= 2**31:
        raise ValueError(f"row_numbers must be from 0 to {2**31 - 1}")
    return numbers.astype(np.int64)


def _groups(levels: Sequence[Integers]) -> tuple[Integers, Integers]:
    """Each row's group, of rows that have the same labels at every level, and a row of each."""
    # A row may be noise at one level only, since the mask empties no cluster.
    is_noise = sum((labels < 0) << at for at, labels in enumerate(levels))
    finest = levels[0]
    for labels in levels[1:]:
        finest = np.where(labels < 0, finest, labels)
    keys = (finest << len(levels)) + is_noise
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return groups, firsts


def _parents(fit: Fit, counts: Sequence[int]) -> list[list[int | None]]:
    """For each cluster of each level, the cluster of the level before that holds it."""
    parents: list[list[int | None]] = [[None] * counts[0]]
    for coarse, fine in pairwise(fit.tree.cut(count)[0] for count in counts):
        parents.append(coarse[np.unique(fine, return_index=True)[1]].tolist())
    return parents


def _cluster(profile: Profile, place_of_row: dict[int, int]) -> Json:
    name, more = brief(profile.name, 2 * CELL_WIDTH), brief(profile.summary, TEXT_WIDTH)
    return {
        "name": name,
        # The line under a name of keywords need not say them again.
        "more": more.removeprefix(name).lstrip(",; ") if profile.keywords else more,
        "size": profile.size,
        "keywords": [*map(brief, profile.keywords)],
        "measures": [*map(_measure, profile.measures)],
        "categories": [
            [brief(c.column), brief(c.value), round(c.share, 3), round(c.others, 3)]
            for c in profile.categories
        ],
        "examples": [place_of_row[row] for row in profile.examples if row in place_of_row],
    }


def _measure(measure: Measure) -> list[Any]:
    """Its column, both medians, and both spreads in percent of the range that they cover."""
    spreads = np.array([measure.inside, measure.others])
    percents = np.rint(100 * (spreads - spreads.min()) / (np.ptp(spreads) or 1)).astype(np.int64)
    return [brief(measure.column), *measure.typical, *percents.tolist()]
