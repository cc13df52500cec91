"""Write the labelled table and pictures, and keep them off the input."""

import csv
import errno
import gzip
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import combinations, count
from pathlib import Path
from stat import S_ISREG
from typing import IO, TYPE_CHECKING, BinaryIO, cast

import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.columns import CODE
from graftwood._cli.floats import read_numbers
from graftwood._cli.points import Selection
from graftwood._cli.reading import STANDARD_STREAM
from graftwood._cli.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELLS_AT_ONCE = 1 << 19
_PICTURE_FORMATS = ("png", "jpg", "jpeg", "pdf", "svg")


def check_targets(inputs: Iterable[Path], table: Path, others: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, outputs that can't be written or would destroy a file."""
    outputs = [table, *filter(None, others)]
    if table.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
        raise ValueError(f"{table}: the table can be written as .csv, .tsv, .parquet or .npy")
    read = {_identity(path, sys.stdin) for path in inputs} - {None}
    for path in outputs:
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if _identity(path, sys.stdout) in read:
            raise ValueError(f"{path} is also an input: write to another file")
        if path != STANDARD_STREAM and (path.is_file() or not path.exists()):
            _check_writable(path)
    for one, other in combinations(outputs, 2):
        if one.resolve() == other.resolve():
            raise ValueError(f"{one} is named for two outputs")


def _check_writable(path: Path) -> None:
    """Find out now that a folder is read-only or its disk full."""
    try:
        with tempfile.TemporaryFile(dir=path.resolve().parent) as probe:
            probe.write(b"-")
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}") from error


def _identity(path: Path, stream: IO[str]) -> tuple[int, int] | None:
    """What a regular file has in common with every link to it, and with a stream open on it."""
    with suppress(OSError):
        status = os.fstat(stream.fileno()) if path == STANDARD_STREAM else path.stat()
        if S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """Standard output, as a binary file that is named in its errors."""
    try:
        yield sys.stdout.buffer
    except OSError as error:
        # Python would try the rest of the buffer again as it exits, and print a second error.
        with suppress(OSError):
            sys.stdout.close()
        # This is how Windows reports a pipe whose reader has gone.
        is_closed = sys.platform == "win32" and error.errno == errno.EINVAL
        number = errno.EPIPE if is_closed else error.errno
        raise OSError(number, error.strerror, "standard output") from error


def table_format(path: Path) -> str:
    """The format that a table's name asks for: csv, tsv, parquet or npy."""
    ending = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    return ending if ending in ("tsv", "parquet", "npy") and "." in path.name else "csv"


def write_table(
    table: Table | None, selection: Selection, added: pl.DataFrame, path: Path, file: BinaryIO
) -> None:
    """Write the rows with the `added` columns, in the format that the ending of `path` names."""
    if path.suffix.lower() == ".gz":
        # Level 1 is several times faster than the default, for a file about a tenth larger.
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
            write_table(table, selection, added, path.with_suffix(""), cast(BinaryIO, packed))
    elif (ending := table_format(path)) == "npy":
        # Given the file, NumPy would write to it directly, and lose the number of any error.
        np.save(labels := io.BytesIO(), added["cluster"].fill_null(-1).to_numpy())
        file.write(labels.getbuffer())
    else:
        names = [] if table is None else table.header or table.names()
        taken = [name.strip() for name in names]
        names = [*names, *(_unused(name, taken) for name in added.columns)]
        if ending == "parquet":
            _write_parquet(table, selection, added, names, file)
        else:
            frame = added if table is None else table.cells.hstack(added)
            _write_text(frame, names, "\t" if ending == "tsv" else ",", file)
    file.flush()


def _write_parquet(
    table: Table | None, selection: Selection, added: pl.DataFrame, names: list[str], file: BinaryIO
) -> None:
    from graftwood._cli import parquet

    distinct: list[str] = []
    for name in names:
        distinct.append(_unused(name, distinct))
    stored = table.stored if table else None
    if table and stored is None:
        cells = [_typed(table, selection, at) for at in range(table.cells.width)]
        added = pl.DataFrame([*cells, *added])
    parquet.write(stored, added, distinct[-added.width :], file)


def _typed(table: Table, selection: Selection, column: int) -> pl.Series:
    """A column of text as numbers, if that loses nothing."""
    cells = table.cells[:, column]
    if cells.dtype != pl.String or not numerals.holds_numerals(cells):
        return cells
    is_measured = column in selection.numbers and column not in selection.categories
    if numerals.column_unit(cells) or (
        not is_measured and cells.str.contains(rf"{CODE}|^\s*0\d").any()
    ):
        return cells
    n_gaps = numerals.gaps(cells).sum()
    for kind in (pl.Int64, pl.UInt64):
        if (whole := cells.str.strip_chars().cast(kind, strict=False)).null_count() == n_gaps:
            return whole
    # A float would round these.
    if cells.str.contains(r"^\s*[-+]?\d{16,}\s*$").any() and not is_measured:
        return cells
    with suppress(ValueError):
        numbers = selection.numbers if is_measured else None
        numbers = numbers or read_numbers(table, [column], selection.decimal)[0]
        floats = pl.Series(cells.name, numbers[column], nan_to_null=True)
        if floats.null_count() == n_gaps:
            return floats
    return cells


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def _write_text(frame: pl.DataFrame, names: list[str], separator: str, file: BinaryIO) -> None:
    # polars can't write a header whose names repeat.
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names)
    file.write(header.getvalue().encode())
    flat = frame.select(_as_one_cell(name, dtype) for name, dtype in frame.schema.items())
    # Given the file, polars would write to it directly, and lose the number of any error.
    for rows in flat.iter_slices(max(1, _CELLS_AT_ONCE // flat.width)):
        text = io.BytesIO()
        rows.write_csv(text, include_header=False, separator=separator)
        file.write(text.getbuffer())


def _as_one_cell(name: str, dtype: pl.DataType) -> pl.Expr:
    """Spell out a column of vectors, which CSV lacks, as JSON."""
    if not dtype.is_nested():
        return pl.col(name)
    as_json = pl.struct(pl.col(name).alias("cell")).struct.json_encode()
    return as_json.str.strip_prefix('{"cell":').str.strip_suffix("}").alias(name)


def picture_format(path: Path) -> str:
    """The format that a picture's name asks for."""
    ending = path.suffix.lower().removeprefix(".")
    if ending not in _PICTURE_FORMATS:
        raise ValueError(f"{path}: pictures can be saved as {', '.join(_PICTURE_FORMATS)}")
    return ending


def new_figure(width: float, height: float) -> "Figure":
    """A figure that needs no display."""
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=130, layout="constrained")


def write_picture(figure: "Figure", ending: str, file: BinaryIO) -> None:
    """Write a figure in the format that `picture_format` gave."""
    from matplotlib import rc_context

    # Text that stays text is drawn by the SVG's viewer, which may have fonts that we lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(file, format=ending)
    file.flush()
