"""A result in a few lines, for a terminal and for Jupyter."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graftwood._clustering import Clustering

_MOST_LINES = 11
_HEADER = ("cluster", "rows", "share")


def text(result: "Clustering") -> str:
    table = [_HEADER, *_table(result)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  " + "  ".join(map(str.rjust, row, widths)) for row in table]
    return "\n".join([_title(result), *lines, *_notes(result)])


def html(result: "Clustering") -> str:
    # Here, since its table of entities would slow down `import graftwood`.
    from html import escape

    def tagged(tag: str, texts: tuple[str, ...] | list[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in _table(result))
    return (
        f"<div><p>{tagged('b', [_title(result)])}</p>"
        f"<table><thead><tr>{tagged('th', _HEADER)}</tr></thead><tbody>{rows}</tbody></table>"
        f"{tagged('p', _notes(result))}</div>"
    )


def _title(result: "Clustering") -> str:
    rows, clusters = _counted(len(result.labels), "row"), _counted(result.n_clusters, "cluster")
    return f"Clustering of {rows} into {clusters}"


def _table(result: "Clustering") -> list[tuple[str, str, str]]:
    n_shown = _MOST_LINES if result.n_clusters <= _MOST_LINES else _MOST_LINES - 1
    shown, rest = result.sizes[:n_shown], result.sizes[n_shown:]
    groups = [(str(label), size) for label, size in enumerate(shown.tolist())]
    if len(rest):
        groups.append((f"{len(rest):,} more", int(rest.sum())))
    if result.noise:
        groups.append(("noise", result.n_noise))
    return [(name, f"{size:,}", f"{size / len(result.labels):.1%}") for name, size in groups]


def _notes(result: "Clustering") -> list[str]:
    search = "" if result.exact else ", approximate neighbours"
    notes = [f"{result.method}, {result._fit.settings}, {result.metric} distances{search}"]
    if cuts := result.suggested_cuts:
        levels = ", ".join(f"{cut.n_clusters} ({cut.score:.3g})" for cut in cuts)
        notes.append(f"suggested cuts (score): {levels}")
    return notes


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
