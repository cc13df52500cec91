"""A table as it was read: every cell untouched, and enough to point at one in a message."""

from dataclasses import dataclass, field

import polars as pl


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
    """The lines above the table that aren't empty."""

    def name(self, column: int) -> str:
        """What to call a column in messages and options."""
        return (self.header[column].strip() if self.header else "") or f"column_{column + 1}"

    def names(self) -> list[str]:
        """What to call each column."""
        return [self.name(column) for column in range(self.cells.width)]

    def place(self, row: int) -> str:
        """Where the user will find a row."""
        if self.first_line is None or self.records is None:
            return f"row {row + 1}"
        breaks = self.cells.head(row).select(pl.all().str.count_matches("\n").sum())
        return f"line {self.first_line + self.records[row] + sum(breaks.row(0))}"

    def describe(self, row: int, column: int) -> str:
        """A cell's place and content, to begin a message."""
        cell = self.cells[row, column]
        content = "an empty cell" if cell is None or not str(cell).strip() else repr(cell)
        return f"{self.place(row)}, column {column + 1} ({self.name(column)}): {content}"


def positional_names(width: int) -> list[str]:
    """Names for the columns of `Table.cells`."""
    return [str(column) for column in range(width)]
