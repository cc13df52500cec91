"""Puts a report's content, styles and scripts together in one file."""

import os
from contextlib import AbstractContextManager, nullcontext
from importlib.resources import files
from typing import BinaryIO

from graftwood import _core
from graftwood._extras import needs_extra
from graftwood._fit import Fit
from graftwood._report.encoding import Json, as_json
from graftwood._wording import counted, one_line
from graftwood.files import replacing

with needs_extra("report", "A report"):
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    _PLOTLY = files("plotly") / "package_data" / "plotly.min.js"


def opened(target: str | os.PathLike[str] | BinaryIO) -> AbstractContextManager[BinaryIO]:
    """The file to write. It is opened first, so that a wrong path costs no work."""
    return replacing(target) if isinstance(target, str | os.PathLike) else nullcontext(target)


def render(fit: Fit, content: Json, n_clusters: int, title: str) -> bytes:
    """The page, which opens at the level of `n_clusters`."""
    counts = [len(level["clusters"]) for level in content["levels"]]
    loader = PackageLoader("graftwood._report", "assets")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = environment.get_template("page.html").render(
        title=one_line(title),
        content=content,
        counted=counted,
        counts=counts,
        n_clusters=n_clusters,
        n_rows=fit.n_rows,
        how_fitted=one_line(fit.description),
        version=_core.__version__,
        data=Markup(as_json(content)),
        plotly=Markup(_PLOTLY.read_text(encoding="utf-8") if content["map"] else ""),
    )
    return page.encode()
