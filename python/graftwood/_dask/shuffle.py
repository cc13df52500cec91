"""Move rows to the cells that they are addressed to."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from graftwood._dask.jobs import Job, call
from graftwood._types import AnyArray

# Arrays with a row in common. The first holds each row's cells, padded with -1.
Parcel: TypeAlias = tuple[AnyArray, ...]

# Splitting every parcel for every cell would take a quadratic number of tasks. Past this many
# cells, rows travel in stages.
_MAX_BRANCHES = 32


def deliver(parcels: Sequence[Job[Parcel]], cells: range) -> list[Sequence[Job[Parcel]]]:
    """For each of `cells`, some parcels to `join`. Those of a lone cell are not looked into."""
    if len(cells) == 1:
        return [parcels]
    n_stages = math.ceil(math.log2(len(cells)) / math.log2(_MAX_BRANCHES))
    n_branches = math.ceil(len(cells) ** (1 / n_stages))
    edges = [cells.start + len(cells) * branch // n_branches for branch in range(n_branches + 1)]
    splits = [call(_split, parcel, edges) for parcel in parcels]
    delivered = []
    for branch, (first, stop) in enumerate(pairwise(edges)):
        pieces = [split.item(branch) for split in splits]
        n_cells = stop - first
        if 1 < n_cells < len(pieces):
            pieces = [call(join, *pieces[start::n_cells]) for start in range(n_cells)]
        delivered += deliver(pieces, range(first, stop))
    return delivered


def join(*parcels: Parcel) -> Parcel:
    return tuple(np.concatenate(arrays) for arrays in zip(*parcels, strict=True))


def _split(parcel: Parcel, edges: list[int]) -> list[Parcel]:
    cells, *arrays = parcel
    places = [np.nonzero((first <= cells) & (cells < stop)) for first, stop in pairwise(edges)]
    return [(cells[rows, nth, None], *(array[rows] for array in arrays)) for rows, nth in places]
