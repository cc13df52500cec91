"""Read a file, or standard input, into a `Table`."""

import csv
import gzip
import io
import math
import re
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import polars as pl

from graftwood._cli import numerals
from graftwood._cli.layout import SPACES, Layout, find_layout, lines_of
from graftwood._cli.table import Table, positional_names, reporting_damage

STANDARD_STREAM = Path("-")

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_BYTES = 4096
# Narrower than a comment above the table, since among rows "#12" or "#ff0000" is a name.
_COMMENT = r"^(?:# +\D|##|#\w+:|```)"


def read_table(
    path: Path, separator: str | None = None, header: bool | None = None, encoding: str = ""
) -> Table:
    """Read text, Parquet or .npy, gzipped or not. The content tells which: a pipe has no name."""
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        with reporting_damage():
            data = gzip.decompress(data)
    # Text may begin with these letters too, but has no NUL.
    if data.startswith(b"PAR1") and b"\0" in data[:_SNIFFED_BYTES]:
        from graftwood._cli import parquet

        table = parquet.read(data)
    elif data.startswith(np.lib.format.MAGIC_PREFIX):
        table = _from_npy(data)
    elif data.startswith(_WORKBOOKS):
        raise ValueError("this is a workbook or another archive: save the table as CSV")
    else:
        text, encoding = _decode(data, encoding)
        layout, data = _locate_rows(text, separator, header)
        # A large file takes less memory with one copy of it alive.
        del text
        table = replace(_from_text(data, layout), encoding=encoding)
    if table.cells.is_empty():
        raise ValueError("there are no rows")
    return table


def _from_npy(data: bytes) -> Table:
    with reporting_damage():
        array = np.load(io.BytesIO(data), allow_pickle=False)
        names = list(array.dtype.names or []) if array.ndim == 1 else []
        fields = [pl.Series(name, _for_polars(array[name])) for name in names]
    if not names and (array.ndim not in (1, 2) or array.dtype.kind not in "biuf"):
        raise ValueError(f"expected rows of numbers, not {array.dtype} of shape {array.shape}")
    if not array.size:
        raise ValueError("there are no rows")
    rows = fields or _for_polars(array.reshape(len(array), -1))
    frame = pl.DataFrame(rows, orient="col" if fields else "row")
    frame.columns = positional_names(frame.width)
    return Table(frame, names or None)


def _for_polars(array: np.ndarray) -> np.ndarray | list[str]:
    """Numbers in a type that polars has, and anything else as text."""
    if (kind := array.dtype.kind) not in "biuf":
        # NumPy would pass on characters that Unicode doesn't have.
        return list(np.char.decode(np.char.encode(array.astype(str))).tolist())
    wide = np.float64 if kind == "f" and array.itemsize > 8 else array.dtype.newbyteorder("=")
    return array.astype(np.uint8 if kind == "b" else wide, copy=False)


def _decode(data: bytes, encoding: str) -> tuple[str, str]:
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


def _locate_rows(text: str, separator: str | None, header: bool | None) -> tuple[Layout, bytes]:
    """The layout, and the lines from the first row on, as UTF-8."""
    text = text.removeprefix("\ufeff")
    if 3 * (start := text[:_SNIFFED_BYTES]).count("\0") > len(start):
        raise ValueError("this is not text, or needs an option such as --encoding utf-16-le")
    # The default of 128 KiB would refuse a column of documents.
    csv.field_size_limit(2**31 - 1)
    layout = find_layout(text, separator=separator, header=header)
    text = text[sum(map(len, islice(lines_of(text), layout.first_line - 1))) :]
    if layout.separator == SPACES:
        # Leave one space between the cells of a line, and none around them.
        cells = pl.Series([text]).str.extract_all(r'(?:"[^"]*"|[^ \t])+').list.join(SPACES)
        text = cells.str.replace_all(r'("[^"]*")| ?([\r\n]+) ?', "$1$2").item()
    return layout, text.encode()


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
    # With a header of ours, polars knows the width, and takes no row "x^" for compressed data.
    header = layout.separator.join(f'"{name}"' for name in positional_names(layout.width))
    data = (header + line_end).encode() + data
    return pl.read_csv(data, separator=layout.separator, eol_char=line_end, infer_schema=False)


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
