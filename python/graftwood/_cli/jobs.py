"""What `graftwood cluster` and `graftwood predict` do, once their options are parsed."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np
import polars as pl

import graftwood as gw
from graftwood._cli import describing, model, notes, require_extra, writing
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
from graftwood._cli.reading import STANDARD_STREAM, read_table
from graftwood._cli.table import Table, listing
from graftwood.files import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Fit = Callable[..., gw.Clustering]

# The metrics under which the widest column decides, and --scale helps.
_METRICS_TO_SCALE = ("euclidean", "manhattan", "chebyshev", "cosine")
# Beside texts, more numeric columns than this are their embedding.
_MOST_BESIDE_TEXTS = 100
_PLACE = re.compile(r"\brows? (\d+)(?: and (\d+)|, column (\d+))?")


@dataclass(frozen=True)
class Options:
    """The command's options, less the method's parameters. Only `cluster` has the last ones."""

    file: Path
    output: Path
    columns: str | None
    exclude: str | None
    truth: str | None
    missing: Missing
    header: bool | None
    separator: str | None
    decimal: Decimal | None
    encoding: str
    n_jobs: int | None
    quiet: bool
    metric: str = "euclidean"
    scale: str | None = None
    weights: str | None = None
    text: str | None = None
    layout: bool = False
    save: Path | None = None
    plot: Path | None = None
    dendrogram: Path | None = None
    report: Path | None = None


@dataclass(frozen=True)
class _Data:
    table: Table
    selection: Selection
    points: Points
    truth: list[int]
    """The column that holds the `classes`, if there is one."""
    classes: pl.Series | None
    texts: pl.Series | None
    weights: np.ndarray | None

    def tell(self, options: Options, labels: np.ndarray, *outcome: str) -> None:
        """Say what was read and found. This comes last, so that an error stands alone."""
        if not options.quiet:
            read = notes.on_reading(self.table, self.selection, self.points, options.missing)
            scores = notes.on_truth(self.classes, labels)
            click.echo("\n".join([*read, *outcome, *scores]), err=True)

    def spread(self, name: str, values: np.ndarray) -> pl.Series:
        """A column of the table from a value for each point. Other rows get null."""
        column = pl.Series(name, values, nan_to_null=True)
        if len(self.points.rows) == self.table.cells.height:
            return column
        return column.clear(self.table.cells.height).scatter(self.points.rows, column)


def cluster(fit: Fit, options: Options) -> None:
    """Read, fit and write."""
    output, metric, n_jobs = options.output, options.metric, options.n_jobs
    pictures = [path for path in (options.plot, options.dendrogram) if path]
    writing.check_targets([options.file], output, [options.save, options.report, *pictures])
    for option, extra in ("report", "report"), ("layout", "layout"), ("text", "sklearn"):
        if getattr(options, option):
            require_extra(extra, f"--{option}")
    formats = {path: writing.picture_format(path) for path in pictures}
    figures = {path: writing.new_figure(8, 5.5) for path in pictures}
    distances = metric == "precomputed"
    with _naming(options.file):
        data = _read(options, distances=distances)
        table, selection, points = data.table, data.selection, data.points.values
        _check_some_points(data)
        if metric == "haversine":
            _check_places(data, in_degrees=bool(options.scale), advice="pass --scale radians")
        features = model.features_of(table, selection, points, options.scale, data.weights)
    scaled = points if features.shift is None else (points - features.shift) / features.scale
    condensed = distances and points.shape[1] == 1 and len(points) > 1

    if data.weights is not None:
        fit = partial(fit, sample_weight=data.weights)
    start = time.perf_counter()
    with _in_the_files_terms(data):
        result = fit(scaled[:, 0] if condensed else scaled, n_jobs=n_jobs)
    seconds = time.perf_counter() - start

    if not distances:
        fill = typical(table, selection, points) if options.save else None
        result = result.with_features(replace(features, fill=fill))
    measured = not (distances or (options.text and points.shape[1] > _MOST_BESIDE_TEXTS))
    frame = (
        {}
        if condensed
        else describing.frame_of(table, selection, data.points, data.truth, measured=measured)
    )
    description = result.describe(frame, data.texts)
    places = result.layout(n_jobs=n_jobs) if options.layout else None
    if options.plot:
        _draw(result, data, places, description.names, figures[options.plot].subplots())
    if options.dendrogram:
        result.plot_dendrogram(names=description.names, ax=figures[options.dendrogram].subplots())
    labels = pl.Series("cluster", result.labels)
    added = (labels if condensed else data.spread("cluster", result.labels)).to_frame()
    write = partial(writing.write_table, None if condensed else table, selection, added, output)

    # No file takes its place until all are written.
    with ExitStack() as files:
        for path, figure in figures.items():
            writing.write_picture(figure, formats[path], files.enter_context(replacing(path)))
        if output != STANDARD_STREAM:
            write(files.enter_context(replacing(output)))
        if options.report:
            page = files.enter_context(replacing(options.report))
            title = "Clusters" if options.file == STANDARD_STREAM else options.file.name
            rows = 1 + (np.arange(len(labels)) if condensed else data.points.rows)
            result.report(
                page, frame, data.texts, places, title=title, row_numbers=rows, n_jobs=n_jobs
            )
        if options.save:
            result.save(options.save)
    # Last, since its reader may stop early, as `head` does.
    if output == STANDARD_STREAM:
        with writing.standard_output() as stream:
            write(stream)
    is_unscaled = not options.scale and metric in _METRICS_TO_SCALE
    warning = notes.on_variance(table, selection, points) if is_unscaled else ()
    data.tell(options, result.labels, *warning, *notes.on_result(result, description, seconds))


def predict(saved: Path, options: Options, *, confidence: bool) -> None:
    """Label the rows of a file with a saved model."""
    output = options.output
    writing.check_targets([saved, options.file], output, [])
    result = gw.load(saved)
    with _naming(options.file):
        data = _read(options, distances=result.metric == "precomputed", fit=result.features)
        if result.metric == "haversine":
            in_degrees = result.features.scale is not None
            _check_places(data, in_degrees=in_degrees, advice="fit the model with --scale radians")
    labels, shares = np.empty(0, np.int64), np.empty(0)
    if len(points := data.points.values):
        with _in_the_files_terms(data):
            labels = result.predict(points, n_jobs=options.n_jobs)
            if confidence:
                shares = result.membership(points, n_jobs=options.n_jobs).max(axis=1)
    added = [data.spread("cluster", labels)]
    if confidence:
        added.append(data.spread("confidence", np.where(labels < 0, np.nan, shares.round(4))))
    with writing.standard_output() if output == STANDARD_STREAM else replacing(output) as file:
        writing.write_table(data.table, data.selection, pl.DataFrame(added), output, file)
    data.tell(options, labels, f"Assigned them to {notes.describe_sizes(labels)}.")


def _read(options: Options, *, distances: bool, fit: gw.Features | None = None) -> _Data:
    """Read the columns that the user chose, else those of the fit, else the measurements."""
    table = read_table(options.file, options.separator, options.header, options.encoding)
    truth = _one_column(table, "--truth", options.truth)
    of_texts = _one_column(table, "--text", options.text)
    of_weights = _one_column(table, "--weights", options.weights)
    unwanted = {*truth, *of_texts, *of_weights, *table.find_all(options.exclude)}

    chosen = table.find_all(options.columns) or (model.find_sources(table, fit) if fit else None)
    columns = [at for at in chosen or range(table.cells.width) if at not in unwanted]
    if not columns:
        raise ValueError("no column is left to cluster")
    if chosen:
        known = model.known_categories(fit, columns) if fit else None
        selection = select_named(table, columns, options.decimal, distances=distances, known=known)
    else:
        selection = select_measurements(table, columns, options.decimal, distances=distances)
    # Without one of its rows, a table of distances would not be square.
    missing = "error" if distances else options.missing
    points = as_points(table, selection, missing, fit.fill if fit else None)

    texts = describing.read_texts(table, of_texts[0], points.rows) if of_texts else None
    decimal = selection.decimal
    weights = _read_weights(table, of_weights[0], decimal, points.rows) if of_weights else None
    if table.stored is not None:
        from graftwood._cli.parquet import spell_out

        as_text = writing.table_format(options.output) in ("csv", "tsv")
        table = spell_out(table, range(table.cells.width) if as_text else truth)
    classes = read_categories(table, truth[0]).gather(points.rows) if truth else None
    return _Data(table, selection, points, truth, classes, texts, weights)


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
    if len(found := table.find_all(wanted)) > 1:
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
    result: gw.Clustering, data: _Data, places: np.ndarray | None, names: list[str], ax: "Axes"
) -> None:
    # A projection should show what was clustered, and named axes the file's own units.
    points, axes = data.points.values, list(map(data.table.name, data.selection.sources()))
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
