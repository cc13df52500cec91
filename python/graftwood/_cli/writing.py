"""Write the labelled table and pictures, and keep them off the input."""

import csv
import gzip
import io
import os
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations, count
from pathlib import Path
from stat import S_ISREG
from typing import IO, TYPE_CHECKING, BinaryIO, cast

import numpy as np
import polars as pl

from graftwood._cli.reading import STANDARD_STREAM
from graftwood._cli.table import Table
from graftwood._extras import needs_extra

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
    for one, other in combinations(outputs, 2):
        if one.resolve() == other.resolve():
            raise ValueError(f"{one} is named for two outputs")


def _identity(path: Path, stream: IO[str]) -> tuple[int, int] | None:
    """What a regular file has in common with every link to it, and with a stream open on it."""
    with suppress(OSError):
        status = os.fstat(stream.fileno()) if path == STANDARD_STREAM else path.stat()
        if S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def write_table(table: Table | None, labels: np.ndarray, path: Path, file: BinaryIO) -> None:
    """Write the rows with their labels, in the format that the ending of `path` names."""
    name = path.name.lower()
    if name.endswith(".gz"):
        # Level 1 is several times faster than the default, for a file about a tenth larger.
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
            write_table(table, labels, Path(name.removesuffix(".gz")), cast(BinaryIO, packed))
        return
    if name.endswith(".npy"):
        np.save(file, labels)
        return

    names = [] if table is None else table.header or table.names()
    names = [*names, _unused("cluster", [name.strip() for name in names])]
    cells = pl.DataFrame() if table is None else table.cells
    frame = pl.DataFrame([*cells, pl.Series("cluster", labels)])
    if name.endswith(".parquet"):
        distinct: list[str] = []
        for name in names:
            distinct.append(_unused(name, distinct))
        frame.columns = distinct
        frame.write_parquet(file)
    else:
        _write_text(frame, names, "\t" if name.endswith(".tsv") else ",", file)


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
    file.flush()


def _as_one_cell(name: str, dtype: pl.DataType) -> pl.Expr:
    """Spell out the kinds of Parquet column that CSV lacks."""
    column = pl.col(name)
    if dtype.is_nested():
        as_json = pl.struct(column.alias("cell")).struct.json_encode()
        return as_json.str.strip_prefix('{"cell":').str.strip_suffix("}").alias(name)
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.bin.encode("hex") if dtype == pl.Binary else column


def picture_format(path: Path) -> str:
    """The format that a picture's name asks for."""
    ending = path.suffix.lower().removeprefix(".")
    if ending not in _PICTURE_FORMATS:
        raise ValueError(f"{path}: pictures can be saved as {', '.join(_PICTURE_FORMATS)}")
    return ending


def new_figure(width: float, height: float) -> "Figure":
    """A figure that needs no display."""
    with needs_extra("plot", "Plotting"):
        from matplotlib.figure import Figure
    return Figure((width, height), dpi=130, layout="constrained")


def write_picture(figure: "Figure", ending: str, file: BinaryIO) -> None:
    """Write a figure in the format that `picture_format` gave."""
    from matplotlib import rc_context

    # Text that stays text is drawn by the SVG's viewer, which may have fonts that we lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(file, format=ending)
