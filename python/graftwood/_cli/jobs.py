"""What `graftwood cluster` and `graftwood predict` do, once their options are parsed."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

import graftwood as gw
from graftwood._cli import describing, model, notes, writing
from graftwood._cli.categories import read_categories
from graftwood._cli.floats import read_numbers
from graftwood._cli.numerals import Decimal
from graftwood._cli.points import (
    Missing,
    Points,
    Selection,
    as_points,
    select_measurements,
    select_named,
    typical,
)
from graftwood._cli.reading import STANDARD_STREAM, TextOptions, read_table
from graftwood._cli.table import Table, listing
from graftwood._extras import require_extra
from graftwood._files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Say = Callable[[str], None]

# The metrics under which the widest column decides, and --scale helps.
_METRICS_TO_SCALE = ("euclidean", "manhattan", "chebyshev", "cosine")
_PLACE = re.compile(r"\brows? (\d+)(?: and (\d+)|, column (\d+))?")


@dataclass(frozen=True)
class Source:
    """A file, and what the user said about reading it."""

    path: Path
    text: TextOptions
    decimal: Decimal | None
    columns: str | None
    exclude: str | None
    truth: str | None
    missing: Missing
    texts: str | None = None
    weights: str | None = None


@dataclass(frozen=True)
class Targets:
    """Where the results go."""

    table: Path
    model: Path | None = None
    plot: Path | None = None
    dendrogram: Path | None = None
    report: Path | None = None


@dataclass(frozen=True)
class _Data:
    table: Table
    selection: Selection
    points: Points
    truth: pl.Series | None
    """Each point's class."""
    notes: list[str]
    truth_columns: list[int]
    texts: pl.Series | None
    weights: np.ndarray | None

    def frame(self, *, with_measurements: bool) -> describing.Frame:
        """The columns to describe clusters by."""
        table, selection, has_texts = self.table, self.selection, self.texts is not None
        frame = describing.categories(table, selection, self.points.rows, self.truth_columns)
        if not with_measurements:
            return frame
        return describing.measurements(table, selection, self.points, has_texts=has_texts) | frame

    def spread(self, name: str, values: np.ndarray) -> pl.Series:
        """A column of the table from a value for each point. Other rows get null."""
        column = pl.Series(name, values, nan_to_null=True)
        if len(self.points.rows) == self.table.cells.height:
            return column
        return column.clear(self.table.cells.height).scatter(self.points.rows, column)


def cluster(
    source: Source,
    targets: Targets,
    fit: Callable[..., gw.Clustering],
    *,
    scaling: str | None,
    metric: str,
    layout: bool,
    n_jobs: int | None,
    say: Say,
) -> None:
    """Read, fit and write. Nothing is said until the fit has worked, so an error stands alone."""
    pictures = [path for path in (targets.plot, targets.dendrogram) if path]
    writing.check_targets([source.path], targets.table, [targets.model, targets.report, *pictures])
    for is_wanted, extra, option in (
        (targets.report, "report", "--report"),
        (layout, "layout", "--layout"),
        (source.texts, "sklearn", "--text"),
    ):
        if is_wanted:
            require_extra(extra, option)
    formats = {path: writing.picture_format(path) for path in pictures}
    figures = {path: writing.new_figure(8, 5.5) for path in pictures}
    distances = metric == "precomputed"
    with _naming(source.path):
        data = _read(source, targets.table, distances=distances)
        table, points = data.table, data.points.values
        _check_some_points(data)
        if metric == "haversine":
            _check_places(data, in_degrees=bool(scaling), advice="pass --scale radians")
        features = model.features_of(table, data.selection, points, scaling, data.weights)
    scaled = points if features.shift is None else (points - features.shift) / features.scale
    condensed = distances and points.shape[1] == 1 and len(points) > 1

    if data.weights is not None:
        fit = partial(fit, sample_weight=data.weights)
    start = time.perf_counter()
    with _in_the_files_terms(data):
        result = fit(scaled[:, 0] if condensed else scaled)
    seconds = time.perf_counter() - start

    if not distances:
        fill = typical(table, data.selection, points) if targets.model else None
        result = result.with_features(replace(features, fill=fill))
    frame = {} if condensed else data.frame(with_measurements=not distances)
    description = result.describe(frame, data.texts)
    places = result.layout(n_jobs=n_jobs) if layout else None
    if targets.plot:
        _draw(result, data, places, description, figures[targets.plot].subplots())
    if targets.dendrogram:
        result.plot_dendrogram(names=description.names, ax=figures[targets.dendrogram].subplots())
    unscaled = not scaling and metric in _METRICS_TO_SCALE
    said = [
        *data.notes,
        *(notes.on_variance(table, data.selection, points) if unscaled else ()),
        f"Found {notes.describe_sizes(result.labels)} in {seconds:.2f} s.",
        *notes.on_clusters(description),
        *notes.on_cuts(result),
        *notes.on_truth(data.truth, result.labels),
    ]
    labels = pl.Series("cluster", result.labels)
    added = (labels if condensed else data.spread("cluster", result.labels)).to_frame()
    rows = None if condensed else table
    write = partial(writing.write_table, rows, data.selection, added, targets.table)

    # No file takes its place until all are written.
    with ExitStack() as drafts:
        for path, figure in figures.items():
            writing.write_picture(figure, formats[path], drafts.enter_context(replacing(path)))
        if targets.table != STANDARD_STREAM:
            write(drafts.enter_context(replacing(targets.table)))
        if targets.report:
            result.report(
                drafts.enter_context(replacing(targets.report)),
                frame,
                data.texts,
                places,
                title="Clusters" if source.path == STANDARD_STREAM else source.path.name,
                row_numbers=1 + (np.arange(len(labels)) if condensed else data.points.rows),
                n_jobs=n_jobs,
            )
        if targets.model:
            result.save(targets.model)
    # Last, since its reader may stop early, as `head` does.
    if targets.table == STANDARD_STREAM:
        with writing.standard_output() as output:
            write(output)
    say("\n".join(said))


def predict(
    saved: Path, source: Source, target: Path, *, confidence: bool, n_jobs: int | None, say: Say
) -> None:
    """Label the rows of a file with a saved model."""
    writing.check_targets([saved, source.path], target, [])
    result = gw.load(saved)
    with _naming(source.path):
        data = _read(source, target, distances=result.metric == "precomputed", fit=result.features)
        if result.metric == "haversine":
            in_degrees = result.features.scale is not None
            _check_places(data, in_degrees=in_degrees, advice="fit the model with --scale radians")
    points = data.points.values
    labels, shares = np.empty(0, np.int64), np.empty(0)
    if len(points):
        with _in_the_files_terms(data):
            labels = result.predict(points, n_jobs=n_jobs)
            if confidence:
                shares = result.membership(points, n_jobs=n_jobs).max(axis=1)
    added = [data.spread("cluster", labels)]
    if confidence:
        added.append(data.spread("confidence", np.where(labels < 0, np.nan, shares.round(4))))
    outcome = f"Assigned them to {notes.describe_sizes(labels)}."
    said = [*data.notes, outcome, *notes.on_truth(data.truth, labels)]
    with writing.standard_output() if target == STANDARD_STREAM else replacing(target) as output:
        writing.write_table(data.table, data.selection, pl.DataFrame(added), target, output)
    say("\n".join(said))


def _read(
    source: Source, target: Path, *, distances: bool, fit: gw.Features | None = None
) -> _Data:
    """Read the columns that the user chose, else those of the fit, else the measurements."""
    table = read_table(source.path, source.text)
    truth = _one_column(table, "--truth", source.truth)
    of_texts = _one_column(table, "--text", source.texts)
    of_weights = _one_column(table, "--weights", source.weights)
    excluded = table.find_all(source.exclude) if source.exclude else []
    unwanted = {*truth, *of_texts, *of_weights, *excluded}

    chosen = table.find_all(source.columns) if source.columns else None
    if fit and not chosen:
        chosen = model.find_sources(table, fit)
    columns = [at for at in chosen or range(table.cells.width) if at not in unwanted]
    if not columns:
        raise ValueError("no column is left to cluster")
    if chosen:
        known = model.known_categories(fit, columns) if fit else None
        selection = select_named(table, columns, source.decimal, distances=distances, known=known)
    else:
        selection = select_measurements(table, columns, source.decimal, distances=distances)
    # Without one of its rows, a table of distances would not be square.
    missing = "error" if distances else source.missing
    points = as_points(table, selection, missing, fit.fill if fit else None)

    texts = describing.read_texts(table, of_texts[0], points.rows) if of_texts else None
    decimal = selection.decimal
    weights = _read_weights(table, of_weights[0], decimal, points.rows) if of_weights else None
    if table.stored is not None:
        from graftwood._cli.parquet import spell_out

        as_text = writing.table_format(target) in ("csv", "tsv")
        table = spell_out(table, range(table.cells.width) if as_text else truth)
    classes = read_categories(table, truth[0]).gather(points.rows) if truth else None
    said = list(notes.on_reading(table, selection, points, missing))
    return _Data(table, selection, points, classes, said, truth, texts, weights)


def _read_weights(table: Table, at: int, decimal: Decimal | None, rows: np.ndarray) -> np.ndarray:
    weights: np.ndarray = read_numbers(table, [at], decimal)[0][at][rows].astype(np.float64)
    if weights.ndim != 1:
        raise ValueError(f"--weights takes one number a row, but {table.title(at)} has several")
    if not (is_usable := np.isfinite(weights) & (weights >= 0)).all():
        cell = table.describe(int(rows[is_usable.argmin()]), at)
        raise ValueError(f"{cell} is no weight: --weights takes finite numbers of at least 0")
    if len(weights) and not weights.any():
        raise ValueError(f"every weight in {table.title(at)} is zero")
    return weights


def _one_column(table: Table, option: str, wanted: str | None) -> list[int]:
    found = table.find_all(wanted) if wanted else []
    if len(found) > 1:
        raise ValueError(f"{option} takes one column, not {len(found)}")
    return found


def _check_some_points(data: _Data) -> None:
    if not len(data.points.rows):
        gaps = sorted(data.points.gaps.items(), key=lambda item: -len(item[1]))
        where = listing(f"{data.table.name(at)} ({len(rows)})" for at, rows in gaps)
        raise ValueError(f"every row has a gap, in {where}: pass --missing median, or --exclude")


def _check_places(data: _Data, *, in_degrees: bool, advice: str) -> None:
    """Tell degrees from radians in the file's own terms, and name the option that is needed."""
    places = data.points.values
    if places.shape[1] != 2:
        return
    # A pole in radians may have been rounded up.
    limits = np.array([90, 360]) if in_degrees else np.radians([90, 360]) * (1 + 1e-7)
    if len(outside := np.argwhere(np.abs(places) > limits)):
        point, axis = outside[0].tolist()
        cell = data.table.describe(int(data.points.rows[point]), data.selection.sources()[axis])
        angle = ("latitude", "longitude")[axis]
        if in_degrees:
            raise ValueError(f"{cell} is no {angle}: give --columns as latitude,longitude")
        raise ValueError(f"{cell} is no {angle} in radians: for degrees, {advice}")


def _draw(
    result: gw.Clustering,
    data: _Data,
    places: np.ndarray | None,
    description: gw.Description,
    ax: "Axes",
) -> None:
    # A projection should show what was clustered, and named axes the file's own units.
    points, axes = data.points.values, list(map(data.table.name, data.selection.sources()))
    names = description.names
    if places is not None:
        result.plot(pl.DataFrame(places, ["UMAP 1", "UMAP 2"], orient="row"), names=names, ax=ax)
    elif len(axes) > 2 or len(set(axes)) < len(axes) or result.metric == "haversine":
        result.plot(names=names, ax=ax)
    else:
        # Names made of these two columns would only repeat the axes.
        of_texts = None if data.texts is None else names
        result.plot(pl.DataFrame(points, axes, orient="row"), names=of_texts, ax=ax)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        name = "standard input" if path == STANDARD_STREAM else path
        raise ValueError(f"{name}: {error}") from error


@contextmanager
def _in_the_files_terms(data: _Data) -> Iterator[None]:
    """The library's errors count points from 0, which is not where the user will look."""

    def place(match: re.Match[str]) -> str:
        points, axis = [int(point) for point in match.group(1, 2) if point], int(match[3] or 0)
        rows, sources = data.points.rows, data.selection.sources()
        if max(points) >= len(rows) or axis >= len(sources):
            return match[0]
        column = f", {data.table.title(sources[axis])}" if match[3] else ""
        return data.table.place(*rows[points].tolist()) + column

    try:
        yield
    except ValueError as error:
        raise ValueError(_PLACE.sub(place, str(error))) from error
