"""A table as it was read: every cell untouched, and enough to point at one in a message."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import pyarrow as pa

_MOST_LISTED = 12


@dataclass(frozen=True)
class Table:
    """The columns of `cells` are known by position, since a file's names may repeat."""

    cells: pl.DataFrame
    header: list[str] | None
    separator: str | None = None
    first_line: int | None = None
    """The line of a text file on which the first record starts."""
    records: pl.Series | None = None
    """Each row's position among the text's records, which include the empty ones."""
    skipped: list[int] = field(default_factory=list)
    """The lines that are neither empty nor part of the table."""
    encoding: str | None = None
    stored: "pa.Table | None" = None
    """A Parquet file's own columns. `cells` has only those of numbers or text."""
    index: frozenset[int] = frozenset()
    """The columns that a Parquet file declares to be its index."""

    def name(self, column: int) -> str:
        """What to call a column in messages and options."""
        return (self.header[column].strip() if self.header else "") or f"column_{column + 1}"

    def names(self) -> list[str]:
        """What to call each column."""
        return [self.name(column) for column in range(self.cells.width)]

    def find_all(self, wanted: str | None) -> list[int]:
        """Look up a list such as "width,height" or "2-5,8", whose numbers count from 1."""
        if not wanted or wanted in self.names():
            return [self.find(wanted)] if wanted else []
        found: list[int] = []
        for item in map(str.strip, wanted.split(",")):
            span = re.fullmatch(r"(\d+)(?:-(\d+))?", item)
            if span and item not in self.names():
                first, last = int(span[1]), int(span[2] or span[1])
                if not 1 <= first <= last <= self.cells.width:
                    raise ValueError(f"no column {item}: they run from 1 to {self.cells.width}")
                found.extend(range(first - 1, last))
            else:
                found.append(self.find(item))
        return list(dict.fromkeys(found))

    def find(self, name: str) -> int:
        """Look up one name, in any letter case unless that matters."""
        names, folded = self.names(), name.casefold()
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if other.casefold() == folded]
        if not found:
            raise ValueError(f"no column is named {name!r}: there are {listing(names)}")
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}: give the number of one")
        return found[0]

    def locate(self, rows: list[int]) -> list[int]:
        """The line of a text file on which each of the rows starts, or else its number from 1."""
        if self.first_line is None or self.records is None or not rows:
            return [row + 1 for row in rows]
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n"))
        above = self.cells.head(max(rows) + 1).select(breaks.cum_sum() - breaks).to_series()
        return (self.records.gather(rows) + above.gather(rows) + self.first_line).to_list()

    def place(self, *rows: int) -> str:
        """Where the user will find the rows."""
        noun = "row" if self.first_line is None else "line"
        return f"{noun}{'s' * (len(rows) > 1)} {listing(map(str, self.locate(list(rows))))}"

    def title(self, column: int) -> str:
        """A column's number and name, for a message."""
        return f"column {column + 1} ({self.name(column)})"

    def describe(self, row: int, column: int) -> str:
        """A cell's place and content, to begin a message."""
        cell = self.cells[row, column]
        if isinstance(cell, pl.Series):
            cell = cell.to_list()
        content = "an empty cell" if cell is None or not str(cell).strip() else f"{cell!r:.60}"
        return f"{self.place(row)}, {self.title(column)}: {content}"


def positional_names(width: int) -> list[str]:
    """Names for the columns of `Table.cells`."""
    return [str(column) for column in range(width)]


def listing(names: Iterable[str]) -> str:
    """Names for a message, shortened if they are many."""
    names = list(names)
    if len(names) > _MOST_LISTED:
        return f"{', '.join(names[: _MOST_LISTED - 2])}, ..., {names[-1]} ({len(names)} in all)"
    return ", ".join(names)


@contextmanager
def reporting_damage() -> Iterator[None]:
    """zlib, NumPy and pyarrow have errors of many kinds for a damaged file."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"the file is damaged or cut off ({error})") from error
