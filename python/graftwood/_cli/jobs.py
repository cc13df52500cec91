"""What `graftwood cluster` and `graftwood predict` do, once their options are parsed."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import graftwood as gw
from graftwood._cli.columns import (
    Selection,
    find_column,
    find_columns,
    listing,
    select_measurements,
    select_named,
)
from graftwood._cli.numerals import Decimal
from graftwood._cli.reading import STANDARD_STREAM, TextOptions, read_table
from graftwood._cli.scaling import measure
from graftwood._cli.table import Table
from graftwood._cli.writing import (
    check_targets,
    new_figure,
    picture_format,
    write_picture,
    write_table,
)
from graftwood._files import replacing
from graftwood._fit import Features

Say = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """A file, and what the user said about reading it."""

    path: Path
    text: TextOptions
    decimal: Decimal | None
    columns: str | None
    exclude: str | None
    truth: str | None


@dataclass(frozen=True)
class Targets:
    """Where the results go."""

    table: Path
    model: Path | None = None
    plot: Path | None = None
    dendrogram: Path | None = None


@dataclass(frozen=True)
class _Data:
    table: Table
    selection: Selection
    truth: np.ndarray | None

    def names(self) -> list[str]:
        return [self.table.name(column) for column in self.selection.columns]

    def column_names(self) -> tuple[str, ...] | None:
        """The names to find the points by in another table, if each of their columns has one."""
        names = tuple(self.names())
        one_each = len(set(names)) == len(names) == self.selection.points.shape[1]
        return names if self.table.header and one_each else None


def cluster(
    source: Source,
    targets: Targets,
    fit: Callable[[np.ndarray], gw.Clustering],
    *,
    scaling: str | None,
    distances: bool,
    say: Say,
) -> None:
    """Read, fit and write. Nothing is said until the fit has worked, so an error stands alone."""
    check_targets([source.path], targets.table, [targets.model, targets.plot, targets.dendrogram])
    formats = {path: picture_format(path) for path in (targets.plot, targets.dendrogram) if path}
    figures = {path: new_figure(8, 5.5) for path in formats}
    data = _read(source, distances=distances)
    points = data.selection.points
    features = Features(data.column_names(), *(measure(points, scaling) if scaling else ()))
    scaled = features.align(points, points.shape[1]) if scaling else points
    condensed = distances and points.shape[1] == 1 and len(points) > 1

    start = time.perf_counter()
    result = fit(scaled[:, 0] if condensed else scaled)
    seconds = time.perf_counter() - start

    if targets.plot and result.metric == "haversine":
        result._replace_fit(features=features).plot(ax=figures[targets.plot].subplots())
    elif targets.plot:
        from graftwood._plots import scatter

        # A projection should show what was clustered, and named axes the file's own units.
        shown = points if points.shape[1] <= 2 else scaled
        names = data.names() if len(data.names()) == points.shape[1] else None
        scatter(shown, result.labels, names=names, ax=figures[targets.plot].subplots())
    if targets.dendrogram:
        result.plot_dendrogram(ax=figures[targets.dendrogram].subplots())
    notes = _notes(data, result.labels, f"Found {{}} in {seconds:.2f} s.")
    write = partial(write_table, None if condensed else data.table, result.labels, targets.table)

    # No file takes its place until all are written.
    with ExitStack() as drafts:
        for path, figure in figures.items():
            write_picture(figure, formats[path], drafts.enter_context(replacing(path)))
        if targets.table != STANDARD_STREAM:
            write(drafts.enter_context(replacing(targets.table)))
        if targets.model:
            (result if distances else result._replace_fit(features=features)).save(targets.model)
    # Last, since its reader may stop early, as `head` does.
    if targets.table == STANDARD_STREAM:
        write(sys.stdout.buffer)
    say(notes)


def predict(model: Path, source: Source, target: Path, *, n_jobs: int | None, say: Say) -> None:
    """Label the rows of a file with a saved model."""
    check_targets([model, source.path], target, [])
    result = gw.load(model)
    distances = result.metric == "precomputed"
    data = _read(source, distances=distances, names=result._fit.features.names)
    labels = result.predict(data.selection.points, n_jobs=n_jobs)
    notes = _notes(data, labels, "Assigned them to {}.")
    opened = nullcontext(sys.stdout.buffer) if target == STANDARD_STREAM else replacing(target)
    with opened as output:
        write_table(data.table, labels, target, output)
    say(notes)


def describe_sizes(labels: np.ndarray) -> str:
    """As in "2 clusters of 60, 38 rows, and 2 of noise"."""
    n_noise, *counts = np.bincount(labels + 1).tolist()
    sizes = [str(size) for size in counts if size]
    shown = ", ".join(sizes if len(sizes) <= 12 else [*sizes[:10], "...", sizes[-1]])
    noise = f" and {n_noise} of noise" if n_noise else ""
    return f"{len(sizes)} cluster{'s' * (len(sizes) != 1)} of {shown or 0} rows{noise}"


def describe_scores(truth: np.ndarray, labels: np.ndarray) -> str:
    """The four indices."""
    scores = gw.compare(truth, labels)
    return (
        f"accuracy {scores.accuracy:.3f}, adjusted Rand {scores.adjusted_rand:.3f}, "
        f"Rand {scores.rand:.3f}, Mirkin {scores.mirkin:.3f}"
    )


def _read(source: Source, *, distances: bool, names: Sequence[str] | None = None) -> _Data:
    """Read the columns that the user chose, else those in `names`, else the measurements."""
    with _naming(source.path):
        table = read_table(source.path, source.text)
        truth = find_columns(table, source.truth) if source.truth else []
        if len(truth) > 1:
            raise ValueError(f"--truth takes one column, not {len(truth)}")
        unwanted = {*truth, *(find_columns(table, source.exclude) if source.exclude else [])}

        chosen = None
        if source.columns:
            chosen = find_columns(table, source.columns)
        elif names and table.header:
            chosen = [find_column(table, name) for name in names]
        columns = [at for at in chosen or range(table.cells.width) if at not in unwanted]
        if not columns:
            raise ValueError("no column is left to cluster")
        if chosen:
            selection = select_named(table, columns, source.decimal)
        else:
            selection = select_measurements(table, columns, source.decimal, distances=distances)
        return _Data(table, selection, _read_truth(table, truth[0]) if truth else None)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        name = "standard input" if path == STANDARD_STREAM else path
        raise ValueError(f"{name}: {error}") from error


def _read_truth(table: Table, column: int) -> np.ndarray:
    if table.cells.dtypes[column].is_nested():
        raise ValueError(f"{table.name(column)} must hold one class for each row, for --truth")
    classes = table.cells[:, column].cast(pl.String).str.strip_chars().fill_null("")
    if len(missing := (classes == "").arg_true()):
        raise ValueError(f"{table.describe(missing[0], column)} gives no class for --truth")
    return classes.rank("dense").to_numpy()


def _notes(data: _Data, labels: np.ndarray, outcome: str) -> str:
    """What was read, and what came of it. `outcome` has a place for the clusters' sizes."""
    table, notes = data.table, []
    if table.skipped:
        lines = "line" if len(table.skipped) == 1 else "lines"
        notes.append(f"Skipped {lines} {listing(map(str, table.skipped))}, above the table.")
    notes.append(f"Read {table.cells.height} rows. Columns used: {listing(data.names())}.")
    if left_out := sorted(data.selection.left_out.items()):
        notes.append(f"Not used: {listing(f'{table.name(at)} ({why})' for at, why in left_out)}.")
    notes.append(outcome.format(describe_sizes(labels)))
    if data.truth is not None:
        notes.append(f"Against the truth: {describe_scores(data.truth, labels)}.")
    return "\n".join(notes)
