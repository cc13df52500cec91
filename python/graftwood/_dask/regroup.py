"""From a Dask array's chunks to a block of distinct rows for each cell.

Identical rows fall in the same cell, so each cell can find its copies alone.
"""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np

from graftwood import _blanks, _core
from graftwood._arrays import as_points
from graftwood._dask import is_array
from graftwood._dask.cells import Cells, in_row_order
from graftwood._dask.jobs import Job, call, chunks_of, compute, persist
from graftwood._dask.lists import ONE_THREAD, Block, only
from graftwood._dask.shuffle import Parcel, deliver
from graftwood._types import Integers

# The chunks show how much a worker can hold, so there is a cell for each, within these limits on
# the bytes of its points and lists. Exact search may take a task for each pair of cells, so only a
# few are allowed to be small.
_MAX_CELL_BYTES = 128 << 20
_MIN_CELL_BYTES = 8 << 20
_MAX_SMALL_CELLS = 16


@dataclass(frozen=True)
class Rows:
    """An array's distinct rows on the workers, and pairs (row, an earlier copy) for the others.

    Under the cosine metric, a row of zeros is paired with -1.
    """

    n_rows: int
    blocks: list[Job[Block]]
    copies: list[Job[Integers]]


def by_rows(array: Any, name: str) -> Any:
    """The array in chunks of whole rows, with a known size."""
    if not is_array(array):
        array = da.from_array(as_points(array, name), ("auto", -1), name=False)
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, with a row for each point, not {array.ndim}-D")
    if any(map(math.isnan, array.shape)):
        array = array.copy().compute_chunk_sizes()
    if not 0 < array.shape[0] <= _core.MAX_ROWS:
        raise ValueError(f"{name} has {array.shape[0]} rows, but needs 1 to {_core.MAX_ROWS}")
    if array.numblocks[1] == 1:
        return array
    # Rechunking would cut a block of the wrong shape to size without a word.
    checked = array.map_blocks(_require_declared, name, meta=array._meta)
    return checked.rechunk({0: "auto", 1: -1})


def count_cells(array: Any, k: int) -> int:
    """How many cells to divide an array into."""
    n_bytes = array.shape[0] * (array.shape[1] * max(array.dtype.itemsize, 4) + 16 * k)
    most = max(_MAX_SMALL_CELLS, n_bytes // _MIN_CELL_BYTES)
    return int(max(min(array.numblocks[0], most), math.ceil(n_bytes / _MAX_CELL_BYTES)))


def read(array: Any, metric: str, name: str) -> Rows:
    """Check each chunk, and set aside the copies within it."""
    starts = np.cumsum([0, *array.chunks[0]]).tolist()
    chunks = zip(chunks_of(array), starts, array.chunks[0], strict=False)
    checked = [
        call(_read_chunk, chunk, start, (size, array.shape[1]), metric, name)
        for chunk, start, size in chunks
    ]
    rows = _kept(starts[-1], checked, [])
    # Dask evaluates a chunk again when a worker is lost, and the work so far rests on the first.
    pairs = zip(rows.blocks, compute(call(_checksum, block) for block in rows.blocks), strict=True)
    same = persist(call(_require_same, block, checksum, name) for block, checksum in pairs)
    return Rows(rows.n_rows, same, rows.copies)


def regroup(rows: Rows, cells: Job[Cells], n_cells: int, metric: str) -> Rows:
    """Move each row to its cell."""
    parcels = deliver([call(_address, block, cells) for block in rows.blocks], range(n_cells))
    return _kept(rows.n_rows, [call(_unpack, metric, *some) for some in parcels], rows.copies)


def _kept(
    n_rows: int, results: Sequence[Job[tuple[Block, Integers]]], copies: list[Job[Integers]]
) -> Rows:
    kept = persist(result.item(part) for result in results for part in (0, 1))
    return Rows(n_rows, kept[0::2], copies + kept[1::2])


def _require_declared(block: Any, name: str, block_info: Any = None) -> Any:
    _require_shape(
        block, tuple(end - start for start, end in block_info[0]["array-location"]), name
    )
    return block


def _require_shape(block: Any, declared: tuple[int, ...], name: str) -> None:
    if np.shape(block) != declared:
        raise ValueError(
            f"a block of {name} has the shape {np.shape(block)}, but the array declares {declared}."
            " If its blocks differ from one evaluation to the next, call persist() on it; if its "
            "chunks are declared wrongly, call compute_chunk_sizes()"
        )


def _checksum(block: Block) -> int:
    return zlib.crc32(block.points.data, zlib.crc32(block.rows.data))


def _require_same(block: Block, checksum: int, name: str) -> Block:
    if _checksum(block) != checksum:
        raise ValueError(
            f"a block of {name} was lost, and came out different when it was evaluated again; "
            "seed its random steps, or write it to storage first"
        )
    return block


def _read_chunk(
    chunk: Any, start: int, shape: tuple[int, int], metric: str, name: str
) -> tuple[Block, Integers]:
    _require_shape(chunk, shape, name)
    try:
        points = as_points(chunk, name)
        return _without_copies(Block(np.arange(start, start + len(points)), points), metric)
    except ValueError as error:
        # The message counts rows from the start of the chunk.
        message = re.sub(r"(?<=\brow )\d+", lambda row: str(start + int(row[0])), str(error))
        raise ValueError(message) from None


def _address(block: Block, cells: Cells) -> Parcel:
    return cells.homes(block.points), *block


def _unpack(metric: str, *parcels: Parcel) -> tuple[Block, Integers]:
    return _without_copies(in_row_order(*(parcel[1:] for parcel in parcels)), metric)


def _without_copies(block: Block, metric: str) -> tuple[Block, Integers]:
    is_blank, firsts = _blanks.find(block.points, metric, ONE_THREAD), np.full(len(block.rows), -1)
    places = slice(None) if is_blank is None else ~is_blank
    if len(rows := block.rows[places]):
        firsts[places] = rows[_core.first_copies(block.points[places], metric, ONE_THREAD)]
    is_first = firsts == block.rows
    distinct = block if is_first.all() else only(block, np.flatnonzero(is_first))
    return distinct, np.c_[block.rows, firsts][~is_first]
