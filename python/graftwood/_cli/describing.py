"""What a table offers to describe its clusters by."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl

from graftwood._cli.categories import read_categories
from graftwood._cli.columns import why_not_numeric
from graftwood._cli.points import Points, Selection
from graftwood._cli.table import Table

# An unused column of text with more values than this holds names or prose.
_MOST_CATEGORIES = 100

Frame = dict[str, np.ndarray | pl.Series]


def read_texts(table: Table, column: int, rows: np.ndarray) -> pl.Series:
    """The column that --text names."""
    if why_not_numeric(table, column) != "text":
        raise ValueError(f"--text needs a column of text, which {table.title(column)} is not")
    return table.cells[:, column].cast(pl.String).gather(rows)


def frame_of(
    table: Table, selection: Selection, points: Points, truth: Collection[int], *, measured: bool
) -> Frame:
    """The columns to describe clusters by, in the file's units.

    They are the numbers (if `measured`) and categories that were clustered, the true classes, and
    any unused text that sorts the rows into a few kinds.
    """
    uses, sources, frame = Counter(table.names()), selection.sources(), Frame()
    names = [name if uses[name] == 1 else table.title(at) for at, name in enumerate(table.names())]
    for source, numbers in selection.numbers.items():
        if measured and source not in selection.categories:
            parts = [""] if numbers.ndim == 1 else [f"[{at}]" for at in range(numbers.shape[1])]
            for at, part in enumerate(parts, sources.index(source)):
                frame[names[source] + part] = points.values[:, at]
    most = min(_MOST_CATEGORIES, len(points.rows) / 2)
    texts = (at for at, why in selection.left_out.items() if why == "text")
    unused = (at for at in texts if table.cells[:, at].n_unique() <= most)
    wanted = sorted({*selection.categories, *truth, *unused})
    return frame | {names[at]: read_categories(table, at).gather(points.rows) for at in wanted}
