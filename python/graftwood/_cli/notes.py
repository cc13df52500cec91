"""What the commands say on standard error about what they read and found."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

import graftwood as gw
from graftwood._cli.categories import read_categories
from graftwood._cli.points import Missing, Points, Selection
from graftwood._cli.table import Table, listing

_NEARLY_ALL = 0.95
_MOST_DESCRIBED = 10


def on_reading(
    table: Table, selection: Selection, points: Points, missing: Missing
) -> Iterator[str]:
    """Which lines, columns and rows were used, and why the others weren't."""
    if table.encoding not in (None, "utf-8"):
        yield f"Read the text as {table.encoding}."
    if table.skipped:
        lines = "line" if len(table.skipped) == 1 else "lines"
        yield f"Skipped {lines} {listing(map(str, table.skipped))}, not part of the table."
    used = [_used_as(table, selection, at) for at in selection.numbers]
    yield f"Read {_counted(table.cells.height, 'row')}. Columns used: {listing(used)}."
    if left_out := sorted(selection.left_out.items()):
        yield f"Not used: {listing(f'{table.name(at)} ({why})' for at, why in left_out)}."
    for at in selection.categories:
        yield from _on_categories(table, at, selection.categories[at], points.rows)
    if totals := selection.totals.tolist():
        yield f"Left out {_counted(len(totals), 'row')} of totals: {table.place(*totals)}."
    if points.gaps:
        rows = np.unique(np.concatenate(list(points.gaps.values()))).tolist()
        where = listing(f"{table.name(at)} ({len(gaps)})" for at, gaps in points.gaps.items())
        count, place = _counted(len(rows), "row"), table.place(*rows)
        if missing == "median":
            yield f"Filled the gaps of {count}: {place}. Gaps by column: {where}."
        else:
            yield f"Gave no cluster to {count} with gaps: {place}."
            yield f"Gaps by column: {where}. --missing median fills them."


def on_variance(table: Table, selection: Selection, points: np.ndarray) -> Iterator[str]:
    """Say so if one column drowns the others."""
    with np.errstate(all="ignore"):
        variances = np.bincount(selection.sources(), points.var(axis=0))
        shares = variances / variances.sum()
    if np.count_nonzero(variances) > 1 and shares.max() >= _NEARLY_ALL:
        yield (
            f"{table.name(int(shares.argmax()))} holds {shares.max():.1%} of the variance, so the "
            "other columns hardly count. --scale gives each the same weight."
        )


def on_result(result: gw.Clustering, description: gw.Description, seconds: float) -> Iterator[str]:
    """The sizes, what sets the largest clusters apart, and other numbers of clusters to try."""
    yield f"Found {describe_sizes(result.labels)} in {seconds:.2f} s."
    largest = description[:_MOST_DESCRIBED]
    if any(profile.keywords or profile.measures or profile.categories for profile in largest):
        for profile in largest:
            yield f"  {profile.cluster} ({_counted(profile.size, 'row')}): {profile.summary}"
    if cuts := [f"-k {cut.n_clusters} ({cut.score:.2g})" for cut in result.suggested_cuts]:
        yield f"Suggested cuts (score): {', '.join(cuts)}."


def on_truth(truth: pl.Series | None, labels: np.ndarray) -> Iterator[str]:
    """Score the labels of the rows that have a class."""
    if truth is None:
        return
    if truth.has_nulls():
        yield f"Not scored: {_counted(truth.null_count(), 'row')} with no class."
    if len(classes := truth.drop_nulls().rank("dense").to_numpy()):
        scores = describe_scores(classes, labels[truth.is_not_null().to_numpy()])
        yield f"Against the truth: {scores}."


def describe_sizes(labels: np.ndarray) -> str:
    """As in "2 clusters of 60, 38 rows, and 2 of noise"."""
    n_noise, *counts = np.bincount(labels + 1, minlength=1).tolist()
    sizes = [str(size) for size in counts if size]
    shown = ", ".join(sizes if len(sizes) <= 12 else [*sizes[:10], "...", sizes[-1]])
    noise = f" and {n_noise} of noise" if n_noise else ""
    return f"{_counted(len(sizes), 'cluster')} of {shown or 0} rows{noise}"


def describe_scores(truth: np.ndarray, labels: np.ndarray) -> str:
    """The four indices."""
    scores = gw.compare(truth, labels)
    return (
        f"accuracy {scores.accuracy:.3f}, adjusted Rand {scores.adjusted_rand:.3f}, "
        f"Rand {scores.rand:.3f}, Mirkin {scores.mirkin:.3f}"
    )


def _used_as(table: Table, selection: Selection, column: int) -> str:
    if column not in selection.categories:
        return table.name(column)
    count = len(selection.categories[column])
    return f"{table.name(column)} ({count} {'category' if count == 1 else 'categories'})"


def _on_categories(
    table: Table, column: int, known: tuple[str, ...], rows: np.ndarray
) -> Iterator[str]:
    found = read_categories(table, column).gather(rows).drop_nulls().unique().sort().to_list()
    if new := sorted(set(found) - set(known)):
        yield (
            f"New in {table.name(column)}, and so equally far from each known category: "
            f"{listing(map(repr, new))}."
        )
    # They can't be joined unasked: Aa and aa are different genotypes.
    folded = {name: name.casefold().rstrip(".") for name in found}
    spellings = Counter(folded.values())
    if alike := [repr(name) for name in found if spellings[folded[name]] > 1]:
        yield f"Alike in {table.name(column)}, but different categories: {listing(alike)}."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
