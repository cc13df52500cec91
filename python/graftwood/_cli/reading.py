"""Read a file, or standard input, into a `Table`."""

import csv
import gzip
import io
import sys
import zlib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from graftwood._cli.layout import SPACES, Layout, find_layout, lines_of
from graftwood._cli.table import Table, positional_names

STANDARD_STREAM = Path("-")


@dataclass(frozen=True)
class TextOptions:
    """What the user said about a text file. None leaves it to be worked out."""

    separator: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"


def read_table(path: Path, options: TextOptions) -> Table:
    """Read text, Parquet or .npy, gzipped or not. The content tells which: a pipe has no name."""
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        if data.startswith(b"PAR1"):
            table = _from_frame(pl.read_parquet(data), named=True)
        elif data.startswith(np.lib.format.MAGIC_PREFIX):
            table = _from_array(np.load(io.BytesIO(data), allow_pickle=False))
        elif data.startswith(b"PK\x03\x04"):
            raise ValueError("this is a workbook or another zip archive: save the table as CSV")
        else:
            # A large file takes less memory with one copy of it alive.
            layout, data = _locate_rows(_decode(data, options.encoding), options)
            table = _from_text(data, layout)
    except (EOFError, gzip.BadGzipFile, zlib.error, pl.exceptions.PolarsError) as error:
        raise ValueError(f"the file is damaged or cut off ({error})") from error
    if table.cells.is_empty():
        raise ValueError("there are no rows")
    return table


def _from_frame(frame: pl.DataFrame, *, named: bool) -> Table:
    header = frame.columns if named else None
    frame.columns = positional_names(frame.width)
    return Table(frame, header)


def _from_array(array: np.ndarray) -> Table:
    if array.ndim not in (1, 2) or (array.dtype.kind not in "biuf" and not array.dtype.names):
        raise ValueError(f"expected rows of numbers, not {array.dtype} of shape {array.shape}")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
    frame = pl.DataFrame(array, orient="row" if array.ndim == 2 else None)
    return _from_frame(frame, named=array.dtype.names is not None)


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text: name the file's encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from error


def _locate_rows(text: str, options: TextOptions) -> tuple[Layout, bytes]:
    """The layout, and the lines from the first row on, as UTF-8."""
    # The default of 128 KiB would refuse a column of documents.
    csv.field_size_limit(2**31 - 1)
    layout = find_layout(text, separator=options.separator, header=options.header)
    text = text[sum(map(len, islice(lines_of(text), layout.first_line - 1))) :]
    return layout, _squeeze_spaces(text.encode()) if layout.separator == SPACES else text.encode()


def _from_text(data: bytes, layout: Layout) -> Table:
    try:
        cells = _split_regular(data, layout)
    except pl.exceptions.PolarsError:
        cells = _split_irregular(data.decode(), layout)

    records = _filled_rows(cells)
    # A separator at the end of each line makes a column with no name and no cells.
    names = layout.names or [""] * layout.width
    width = layout.width
    while width > 1 and not names[width - 1].strip() and _blank(cells[:, width - 1]).all():
        width -= 1
    cells = cells[:, :width] if len(records) == cells.height else cells[records, :width]
    header = layout.names and layout.names[:width]
    return Table(cells, header, layout.separator, layout.first_line, records, layout.skipped)


def _blank(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars_start() == "").fill_null(True)


def _filled_rows(cells: pl.DataFrame) -> pl.Series:
    empty = _blank(cells[:, 0])
    for column in cells[:, 1:]:
        if empty.any():
            empty &= _blank(column)
    return (~empty).arg_true()


def _split_regular(data: bytes, layout: Layout) -> pl.DataFrame:
    """Split rows that follow RFC 4180, in parallel. polars refuses any others."""
    return pl.read_csv(
        data,
        has_header=False,
        separator=layout.separator,
        eol_char="\n" if b"\n" in data else "\r",
        schema=dict.fromkeys(positional_names(layout.width), pl.String),
        missing_columns="insert",
    )


def _squeeze_spaces(data: bytes) -> bytes:
    """Leave one space between the cells of a line, and none around them."""
    codes = np.frombuffer(bytearray().join([b"\n", data, b"\n"]), np.uint8)
    controls = np.flatnonzero(codes <= ord(" "))
    blanks = controls[np.isin(codes[controls], list(b" \t"))]
    if b'"' in data:
        blanks = blanks[np.searchsorted(np.flatnonzero(codes == ord('"')), blanks) % 2 == 0]
    starts = blanks[np.diff(blanks, prepend=-1) > 1]
    stops = blanks[np.diff(blanks, append=len(codes)) > 1] + 1
    at_edge = np.isin(codes[starts - 1], list(b"\r\n")) | np.isin(codes[stops], list(b"\r\n"))
    separators = starts[~at_edge]
    # UTF-8 never has this byte.
    codes[blanks] = 0xFF
    codes[separators] = ord(" ")
    return codes[1:-1].tobytes().replace(b"\xff", b"")


def _split_irregular(body: str, layout: Layout, quote: str | None = '"') -> pl.DataFrame:
    """Split rows with a stray quote or spare separators, or say which line is at fault."""
    reader = csv.reader(lines_of(body), delimiter=layout.separator, quotechar=quote, strict=True)
    rows, line = [], layout.first_line
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[layout.width :]):
                raise ValueError(
                    f"line {line} has {len(cells)} cells, but the table has {layout.width} columns"
                )
            rows.append([cell or None for cell in (cells + [""] * layout.width)[: layout.width]])
            line = layout.first_line + reader.line_num
    except csv.Error as error:
        # Plain TSV has no quoting: its cells may hold anything but a tab or a line end.
        if layout.separator == "\t" and quote:
            return _split_irregular(body, layout, quote=None)
        raise ValueError(f"line {line} has a quote that doesn't enclose a whole cell") from error
    schema = dict.fromkeys(positional_names(layout.width), pl.String)
    return pl.DataFrame(rows, schema=schema, orient="row")
