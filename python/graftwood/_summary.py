"""A result in a few lines, for a terminal and for Jupyter."""

from typing import NamedTuple

from graftwood._fit import Fit
from graftwood._types import Integers
from graftwood._wording import counted, html_table

_MOST_LINES = 11
_HEADER = ("cluster", "rows", "share")


class Summary(NamedTuple):
    fit: Fit
    sizes: Integers
    noise: bool

    def text(self) -> str:
        table = [_HEADER, *self._table()]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  " + "  ".join(map(str.rjust, row, widths)) for row in table]
        return "\n".join([self._title(), *lines, *self._notes()])

    def html(self) -> str:
        title, notes = self._title(), self._notes()
        return html_table(_HEADER, self._table(), numeric_columns=3, title=title, notes=notes)

    def _title(self) -> str:
        rows, clusters = counted(self.fit.n_rows, "row"), counted(len(self.sizes), "cluster")
        return f"Clustering of {rows} into {clusters}"

    def _table(self) -> list[tuple[str, str, str]]:
        n_shown = _MOST_LINES if len(self.sizes) <= _MOST_LINES else _MOST_LINES - 1
        shown, rest, n_rows = self.sizes[:n_shown], self.sizes[n_shown:], self.fit.n_rows
        groups = [(str(label), size) for label, size in enumerate(shown.tolist())]
        if len(rest):
            groups.append((f"{len(rest):,} more", int(rest.sum())))
        if self.noise:
            groups.append(("noise", n_rows - int(self.sizes.sum())))
        return [(name, f"{size:,}", f"{size / n_rows:.1%}") for name, size in groups]

    def _notes(self) -> list[str]:
        notes = [how_fitted(self.fit)]
        if cuts := self.fit.suggested_cuts:
            levels = ", ".join(f"{n_clusters} ({score:.3g})" for n_clusters, score in cuts)
            notes.append(f"suggested cuts (score): {levels}")
        return notes


def how_fitted(fit: Fit) -> str:
    search = "" if fit.exact else ", approximate neighbours"
    return f"{fit.method}, {fit.settings}, {fit.metric} distances{search}"
