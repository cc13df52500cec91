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
# Beside texts, more numeric columns than this are their embedding.
_MOST_BESIDE_TEXTS = 100

Frame = dict[str, np.ndarray | pl.Series]


def read_texts(table: Table, column: int, rows: np.ndarray) -> pl.Series:
    """The column that --text names."""
    if why_not_numeric(table, column) != "text":
        raise ValueError(f"--text needs a column of text, which {table.title(column)} is not")
    return table.cells[:, column].cast(pl.String).gather(rows)


def measurements(table: Table, selection: Selection, points: Points, *, has_texts: bool) -> Frame:
    """The numeric columns that were clustered, in the file's units."""
    sources = selection.sources()
    if has_texts and len(sources) > _MOST_BESIDE_TEXTS:
        return {}
    names, frame = _distinct_names(table), Frame()
    for source, numbers in selection.numbers.items():
        if source not in selection.categories:
            parts = [""] if numbers.ndim == 1 else [f"[{at}]" for at in range(numbers.shape[1])]
            for at, part in enumerate(parts, sources.index(source)):
                frame[names[source] + part] = points.values[:, at]
    return frame


def categories(
    table: Table, selection: Selection, rows: np.ndarray, truth: Collection[int]
) -> Frame:
    """The categories that were clustered, the true classes, and unused text that sorts the rows."""
    unused = [
        at
        for at, why in selection.left_out.items()
        if why == "text" and table.cells[:, at].n_unique() <= min(_MOST_CATEGORIES, len(rows) / 2)
    ]
    names, wanted = _distinct_names(table), sorted({*selection.categories, *truth, *unused})
    return {names[at]: read_categories(table, at).gather(rows) for at in wanted}


def _distinct_names(table: Table) -> list[str]:
    uses = Counter(table.names())
    return [name if uses[name] == 1 else table.title(at) for at, name in enumerate(table.names())]
