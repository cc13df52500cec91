"""Numbers and users' text, made fit to show."""

import math
import re
from collections.abc import Sequence

# Terminals obey some of these, no font draws them, and most may not appear in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_DIGITS = 10


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def cluster_title(label: int, name: str, width: int) -> str:
    """A cluster's number and name, unless the name is only its number."""
    return name if name == f"cluster {label}" else shortened(f"#{label} {name}", width)


def numbers(*values: float, digits: int = 3) -> list[str]:
    """Values of one column, with no more digits than it takes to tell the first from the others."""
    for tried in range(digits, _MOST_DIGITS + 1):
        texts = [_number(value, tried) for value in values]
        if texts.count(texts[0]) == values.count(values[0]):
            break
    return texts


def _number(value: float, digits: int) -> str:
    if 1 <= abs(value) < 1e15:
        digits = max(digits, int(math.log10(abs(value))) + 1)
    # A year has no comma.
    return f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}.{digits}g}"


def html_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str], title: str = ""
) -> str:
    """A table of clusters for Jupyter: their label, rows and share, and then any lines of text."""
    # Here, since its table of entities would slow down `import graftwood`.
    from html import escape

    # Jupyter's MathJax would set what stands between two dollar signs as a formula.
    block = '<div class="tex2jax_ignore mathjax_ignore">'
    as_text = ' style="text-align: left; white-space: pre-line"'

    def line(tag: str, cells: Sequence[str]) -> str:
        styled = (
            f"<{tag}{as_text * (at >= 3)}>{escape(cell)}</{tag}>" for at, cell in enumerate(cells)
        )
        return f"<tr>{''.join(styled)}</tr>"

    heading = f"<p><b>{escape(title)}</b></p>" if title else ""
    body = "".join(line("td", row) for row in rows)
    ending = "".join(f"<p>{escape(note)}</p>" for note in notes)
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    return f"{block}{heading}{table}{ending}</div>"
