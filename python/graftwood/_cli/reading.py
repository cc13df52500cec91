"""Read a file, or standard input, into a `Table`."""

import csv
import gzip
import io
import math
import re
import sys
import zlib
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.layout import SPACES, Layout, find_layout, lines_of
from graftwood._cli.table import Table, positional_names

STANDARD_STREAM = Path("-")

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_BYTES = 4096
# Narrower than a comment above the table, since among rows "#12" or "#ff0000" is a name.
_COMMENT = r"^(?:# +\D|##|#\w+:|```)"


@dataclass(frozen=True)
class TextOptions:
    """What the user said about a text file. None leaves it to be worked out."""

    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None


def read_table(path: Path, options: TextOptions) -> Table:
    """Read text, Parquet or .npy, gzipped or not. The content tells which: a pipe has no name."""
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data)
    # Text may begin with these letters too, but has no NUL.
    if data.startswith(b"PAR1") and b"\0" in data[:_SNIFFED_BYTES]:
        from graftwood._cli import parquet

        table = parquet.read(data)
    elif data.startswith(np.lib.format.MAGIC_PREFIX):
        table = _from_npy(data)
    elif data.startswith(_WORKBOOKS):
        raise ValueError("this is a workbook or another archive: save the table as CSV")
    else:
        text, encoding = _decode(data, options.encoding)
        layout, data = _locate_rows(text, options)
        # A large file takes less memory with one copy of it alive.
        del text
        table = replace(_from_text(data, layout), encoding=encoding)
    if table.cells.is_empty():
        raise ValueError("there are no rows")
    return table


def _unpack(data: bytes) -> bytes:
    try:
        return gzip.decompress(data)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the file is damaged or cut off ({error})") from error


def _from_npy(data: bytes) -> Table:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
        names = list(array.dtype.names or []) if array.ndim == 1 else []
        fields = [_field(name, array[name]) for name in names]
    # NumPy has errors of many kinds for a damaged header, or damaged text.
    except Exception as error:
        raise ValueError(f"the file is damaged or cut off ({error})") from error
    if not names and (array.ndim not in (1, 2) or array.dtype.kind not in "biuf"):
        raise ValueError(f"expected rows of numbers, not {array.dtype} of shape {array.shape}")
    if not array.size:
        raise ValueError("there are no rows")
    if fields:
        frame = pl.DataFrame(fields)
    else:
        frame = pl.DataFrame(_native(array.reshape(len(array), -1)), orient="row")
    frame.columns = positional_names(frame.width)
    return Table(frame, names or None)


def _field(name: str, cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind in "biuf":
        return pl.Series(name, _native(cells))
    # NumPy would pass on characters that Unicode doesn't have.
    return pl.Series(name, np.char.decode(np.char.encode(cells.astype(str))).tolist())


def _native(array: np.ndarray) -> np.ndarray:
    """Numbers in a type that polars has."""
    kind = array.dtype.kind
    wide = np.float64 if kind == "f" and array.itemsize > 8 else array.dtype.newbyteorder("=")
    return array.astype(np.uint8 if kind == "b" else wide, copy=False)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if encoding:
        try:
            return data.decode(encoding), encoding
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(f"line {line} is not {encoding} text") from error
    # A table is no prose, so how natural it looks must not count: the first that fits is taken.
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise ValueError("this is not UTF-8, UTF-16 or cp1252 text: name its --encoding")
    return str(match), match.encoding.replace("_", "-")


def _locate_rows(text: str, options: TextOptions) -> tuple[Layout, bytes]:
    """The layout, and the lines from the first row on, as UTF-8."""
    text = text.removeprefix("\ufeff")
    if 3 * (start := text[:_SNIFFED_BYTES]).count("\0") > len(start):
        raise ValueError("this is not text, or needs an option such as --encoding utf-16-le")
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
    cells = cells if len(records) == cells.height else cells[records]
    table = Table(cells, layout.names, layout.separator, layout.first_line, records)
    skipped = layout.skipped
    if remarks := _remarks(cells, layout):
        skipped = skipped + table.locate(remarks)
        is_row = pl.repeat(True, cells.height, eager=True).scatter(remarks, False)
        cells, records = cells.filter(is_row), records.filter(is_row)

    # A separator at the end of each line makes a column with no name and no cells.
    names = layout.names or [""] * layout.width
    width = layout.width
    while width > 1 and not names[width - 1].strip() and _blank(cells[:, width - 1]).all():
        width -= 1
    header = layout.names and layout.names[:width]
    return replace(table, cells=cells[:, :width], header=header, records=records, skipped=skipped)


def _remarks(cells: pl.DataFrame, layout: Layout) -> list[int]:
    """The rows that hold no data: comments, units, a repeated header and a closing remark."""
    numeric = [at for at in layout.numeric if at < cells.width]
    if not numeric:
        return []
    # Only a row without a digit at the start of any numeric column needs a closer look.
    suspects = cells.with_row_index("row")
    for at in numeric:
        if not suspects.is_empty():
            suspects = suspects.filter(~pl.col(str(at)).str.contains(r"^\W*\d").fill_null(False))
    suspects = suspects.filter(
        pl.col("0").str.contains(_COMMENT)
        | pl.any_horizontal(~numerals.gaps(suspects[str(at)]) for at in numeric)
    )
    remarks: list[int] = []
    below = cells.height
    for row, *texts in suspects.reverse().iter_rows():
        texts = [(text or "").strip() for text in texts]
        filled = {at for at, text in enumerate(texts) if not numerals.is_gap(text)}
        is_comment = re.match(_COMMENT, texts[0])
        if not (is_comment or all(numerals.is_word(texts[at]) for at in filled & set(numeric))):
            continue
        is_header = layout.names and texts[numeric[-1]] == layout.names[numeric[-1]].strip()
        is_units = layout.names and row == 0 and filled <= set(numeric)
        is_footer = row == below - 1 and filled == {0} and cells.width > 1
        if is_comment or is_header or is_units or is_footer:
            remarks.append(row)
            below -= row == below - 1
    return remarks[::-1]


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
    line_end = "\n" if b"\n" in data else "\r"
    return pl.read_csv(
        # Without a line before them, polars takes rows that begin "x^" for compressed data.
        b"-" + line_end.encode() + data,
        skip_lines=1,
        has_header=False,
        separator=layout.separator,
        eol_char=line_end,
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
            if len(cells) > layout.width and re.match(_COMMENT, whole := " ".join(cells)):
                cells = [whole]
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
