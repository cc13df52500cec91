"""Text columns as categories: a column of 0 and 1 for each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graftwood._cli.table import Table

# Each costs a column of the points. Text with more is names or prose, and no row is near another.
_MOST_CATEGORIES = 1000
# Fewer than for numbers, since "none" or "-" is often a category.
_GAP = r"(?i)^(?:|\?|n/?a|nan|null|<na>|\\N|#n/a)$"


def read_categories(table: Table, column: int) -> pl.Series:
    """Each row's category, or null for a gap. Text that looks the same is the same."""
    cells = table.cells[:, column]
    if cells.dtype.is_nested():
        raise ValueError(f"{table.title(column)} must hold one value for each row")
    text = cells.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.strip_chars("\0")
    return text.set(text.str.contains(_GAP).fill_null(False), None)


def distinct(table: Table, column: int, text: pl.Series) -> tuple[str, ...]:
    """The categories of a column that is being fitted, in order."""
    found = text.drop_nulls().unique().sort()
    if not 0 < len(found) <= _MOST_CATEGORIES:
        raise ValueError(
            f"{table.title(column)} has {len(found)} different texts, but a column of categories "
            f"takes 1 to {_MOST_CATEGORIES}: leave it out of --columns"
        )
    return tuple(found)


def indicators(text: pl.Series, categories: Sequence[str]) -> np.ndarray:
    """A column for each category. A gap gives a row of NaN, and any other text a row of zeros."""
    n = len(categories)
    patterns = np.vstack([np.eye(n), np.zeros(n), np.full(n, np.nan)]).astype(np.float32)
    codes = text.cast(pl.Enum(categories), strict=False).to_physical().cast(pl.Int64).fill_null(n)
    return patterns[np.where(text.is_null().to_numpy(), n + 1, codes.to_numpy())]
