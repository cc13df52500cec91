"""A result in a few lines, for a terminal and for Jupyter."""

from graftwood._fit import Fit
from graftwood._types import Integers
from graftwood._wording import counted, html_table

_MOST_LINES = 11


def summarize(fit: Fit, sizes: Integers, noise: bool, *, html: bool) -> str:
    n_shown = _MOST_LINES if len(sizes) <= _MOST_LINES else _MOST_LINES - 1
    groups = [(str(label), size) for label, size in enumerate(sizes[:n_shown].tolist())]
    if len(rest := sizes[n_shown:]):
        groups.append((f"{len(rest):,} more", int(rest.sum())))
    if (n_noise := fit.n_rows - int(sizes.sum())) or noise:
        groups.append(("noise", n_noise))
    header = "cluster", "rows", "share"
    rows = [(name, f"{size:,}", f"{size / fit.n_rows:.1%}") for name, size in groups]

    title = f"Clustering of {counted(fit.n_rows, 'row')} into {counted(len(sizes), 'cluster')}"
    notes = [fit.description]
    if cuts := [f"{n_clusters} ({score:.3g})" for n_clusters, score in fit.suggested_cuts]:
        notes.append(f"suggested cuts (score): {', '.join(cuts)}")
    if html:
        return html_table(header, rows, notes, title)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ["  " + "  ".join(map(str.rjust, row, widths)) for row in (header, *rows)]
    return "\n".join([title, *lines, *notes])
