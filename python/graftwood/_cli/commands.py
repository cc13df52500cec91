"""The commands and their options, and one line for whatever goes wrong."""

import codecs
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import click

import graftwood as gw
from graftwood._cli import jobs
from graftwood._cli.demo import run_demo
from graftwood._cli.layout import SEPARATORS
from graftwood._cli.scaling import SCALINGS
from graftwood._cli.writing import table_format

_Command = TypeVar("_Command", bound=Callable[..., None])

_INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_COUNT = click.IntRange(min=1)
_METRICS = [*gw.METRICS, "precomputed"]
_RULES: dict[str, Any] = {
    "adaptive": gw.Adaptive,
    "product": gw.Product,
    "thresholds": gw.Thresholds,
}


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        return graftwood.main(arguments, "graftwood", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", 130)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except (ValueError, TypeError, MemoryError, ModuleNotFoundError) as error:
        return _fail(str(error) or "out of memory", 1)


def _fail(message: str, status: int) -> int:
    click.echo(f"graftwood: {' '.join(message.splitlines())}", err=True)
    return status


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(gw.__version__, message="%(prog)s %(version)s")
def graftwood() -> None:
    """Graph-based hierarchical clustering of tables."""


def _table_options(command: _Command) -> _Command:
    """The options of every command that reads a table and writes it with labels."""
    options = [
        click.option(
            "-o",
            "--output",
            type=_OUTPUT,
            default="-",
            help="Write here, not to standard output: .csv, .tsv, .parquet, or .npy (labels only).",
        ),
        click.option(
            "--columns",
            metavar="LIST",
            help="Use these columns, as in x,y or 2-5,8. Those of text count as categories.",
        ),
        click.option("--exclude", metavar="LIST", help="Leave these columns out."),
        click.option("--truth", metavar="COLUMN", help="Score the labels against this column."),
        click.option(
            "--missing",
            type=click.Choice(["skip", "median", "error"]),
            default="skip",
            show_default=True,
            help="For a row with a gap: leave its cluster empty, fill the gap, or stop.",
        ),
        click.option(
            "--header/--no-header", default=None, help="Whether the first row names the columns."
        ),
        click.option(
            "--separator",
            metavar="NAME",
            callback=_parse_separator,
            help=f"{', '.join(SEPARATORS)}, or any one character.",
        ),
        click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
        click.option(
            "--encoding",
            metavar="NAME",
            callback=_parse_encoding,
            help="The text's encoding, if not UTF-8, UTF-16 or cp1252.",
        ),
        click.option("-j", "--jobs", "n_jobs", type=_COUNT, metavar="N", help="Threads to use."),
        click.option("-q", "--quiet", is_flag=True, help="Print nothing but errors."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _parse_separator(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    separator = {**SEPARATORS, r"\t": "\t"}.get(value, value) if value is not None else None
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise click.BadParameter(f"give one character, or one of {', '.join(SEPARATORS)}.")
    return separator


def _parse_encoding(_: click.Context, __: click.Parameter, value: str | None) -> str:
    try:
        "text".encode(value or "utf-8")
    except LookupError as error:
        raise click.BadParameter(str(error)) from error
    return codecs.lookup(value).name if value else ""


class _ClusterCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In `--scale p.csv`, click would take the file for the option's value."""
        for at, (argument, following) in enumerate(pairwise(args)):
            if argument != "--scale" or following in SCALINGS:
                continue
            # A bare word that names no file is more likely a misspelt scaling.
            if not following.isalpha() or Path(following).exists():
                args[at] = "--scale=standard"
        return super().parse_args(ctx, args)


@graftwood.command(cls=_ClusterCommand)
@click.argument("file", type=_INPUT)
@click.option(
    "-k",
    "--n-clusters",
    type=_COUNT,
    metavar="K",
    help="How many clusters. Without it, CHAMELEON decides.",
)
@click.option(
    "--method",
    type=click.Choice(["chameleon", "priority-mst"]),
    default="chameleon",
    show_default=True,
)
@click.option(
    "--scale",
    type=click.Choice(SCALINGS),
    is_flag=False,
    flag_value="standard",
    help="Give the columns unit variance (--scale alone), the range 0 to 1, or turn degrees "
    "into radians.",
)
@click.option(
    "--metric",
    type=click.Choice(_METRICS),
    default="euclidean",
    metavar="NAME",
    help=f"{', '.join(_METRICS)}.  [default: euclidean]",
)
@click.option("--weights", metavar="COLUMN", help="How many rows each row counts as.")
@click.option("--noise", is_flag=True, default=None, help="Label outliers -1.")
@click.option(
    "--rule", type=click.Choice(_RULES), help="How CHAMELEON merges.  [default: adaptive]"
)
@click.option("--min-cluster-size", type=_COUNT, metavar="N", help="For the adaptive rule.")
@click.option("--alpha", type=float, help="For the product rule, or for priority-mst.")
@click.option("--interconnectivity", type=float, help="For the thresholds rule.")
@click.option("--closeness", type=float, help="For the thresholds rule.")
@click.option("--n-neighbors", type=_COUNT, metavar="N", help="Neighbours in CHAMELEON's graph.")
@click.option("--max-part-fraction", type=float, help="The largest share of rows in one part.")
@click.option(
    "--exact/--approximate",
    default=None,
    help="The neighbour search.  [default: whichever should be faster]",
)
@click.option("--save", type=_OUTPUT, help="Save the model, for `graftwood predict`.")
@click.option("--plot", type=_OUTPUT, help="Draw the clusters, as .png, .jpg, .pdf or .svg.")
@click.option("--dendrogram", type=_OUTPUT, help="Draw the last merges.")
@click.option("--layout", is_flag=True, help="Draw the rows where UMAP places them.")
@click.option(
    "--report",
    type=_OUTPUT,
    help="Write an HTML page about the clusters, which holds rows of the data.",
)
@click.option(
    "--text", metavar="COLUMN", help="Describe the clusters by keywords from this column."
)
@_table_options
def cluster(method: str, n_clusters: int | None, **given: Any) -> None:
    """Write the rows of FILE with a cluster column added.

    FILE is CSV, TSV or a table aligned with spaces (gzipped or not), Parquet or .npy, or - for
    standard input.
    """
    options = jobs.Options(**{field.name: given.pop(field.name) for field in fields(jobs.Options)})
    metric, scaling = options.metric, options.scale
    if scaling and metric in ("precomputed", "jaccard"):
        raise click.UsageError(f"--scale would change the meaning of --metric {metric}")
    if metric == "haversine" and scaling not in (None, "radians"):
        raise click.UsageError("--metric haversine takes no scaling but --scale radians")
    if metric == "precomputed" and options.missing == "median":
        raise click.UsageError("--missing median can't fill a table of distances")
    if metric == "precomputed" and options.plot:
        raise click.UsageError("--plot needs points: for distances, use --dendrogram")
    if options.layout and not (options.plot or options.report):
        raise click.UsageError("--layout applies to --plot and --report")
    if method == "priority-mst" and n_clusters is None:
        raise click.UsageError("--method priority-mst needs the number of clusters, -k")
    fit = _method(method, options, {name: v for name, v in given.items() if v is not None})
    progress = sys.stderr.isatty() and not options.quiet
    jobs.cluster(partial(fit, n_clusters=n_clusters, progress=progress), options)


def _method(method: str, options: jobs.Options, given: dict[str, Any]) -> jobs.Fit:
    """The fit with the `given` parameters. Those left out keep the library's defaults."""

    def take(*names: str) -> dict[str, Any]:
        return {name: given.pop(name) for name in names if name in given}

    if method == "priority-mst":
        fit, chosen = partial(gw.priority_mst, **take("alpha")), f"--method {method}"
        asked = {"metric": options.metric != "euclidean", "weights": options.weights}
        given |= {name: value for name, value in asked.items() if value}
    else:
        name = given.pop("rule", "adaptive")
        parameters = take(*(field.name for field in fields(_RULES[name])))
        if name == "thresholds" and len(parameters) < 2:
            raise click.UsageError("--rule thresholds needs --interconnectivity and --closeness")
        rule, chosen = _RULES[name](**parameters), f"--rule {name}"
        others = take("noise", "n_neighbors", "max_part_fraction", "exact")
        fit = partial(gw.chameleon, rule=rule, metric=options.metric, **others)
    if given:
        raise click.UsageError(f"--{min(given).replace('_', '-')} doesn't apply to {chosen}")
    return fit


@graftwood.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("file", type=_INPUT)
@click.option(
    "--confidence",
    is_flag=True,
    help="Add a column: how much of each row's neighbourhood its cluster holds, from 0 to 1.",
)
@_table_options
def predict(model: Path, confidence: bool, **options: Any) -> None:
    """Write the rows of FILE with the clusters that MODEL gives them.

    MODEL comes from `graftwood cluster --save`, and knows its columns, scaling and categories.
    """
    if confidence and table_format(options["output"]) == "npy":
        raise click.UsageError("an .npy file holds only the labels, and no --confidence")
    jobs.predict(model, jobs.Options(**options), confidence=confidence)


@graftwood.command()
@click.option(
    "--plot", type=_OUTPUT, default="graftwood-demo.png", show_default=True, help="The picture."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the shapes.")
def demo(plot: Path, seed: int) -> None:
    """Run both methods on odd shapes in noise, and save a picture."""
    run_demo(plot, seed)
