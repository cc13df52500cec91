"""The command line. It uses only the public names of the library.

A file becomes a `Table` in `reading` (with `layout` and `parquet`). `columns` says which of its
columns to use, `points` makes points of their cells (with `numerals`, `categories` and `totals`),
and `writing` puts the table out again. `commands` declares the options, `jobs` and `demo` carry
them out, and `notes` words what happened.
"""

from importlib.util import find_spec

_PACKAGES = {
    "cli": ("charset_normalizer", "click", "matplotlib", "polars", "pyarrow"),
    "layout": ("umap",),
    "report": ("jinja2", "plotly", "sklearn", "umap"),
    "sklearn": ("sklearn",),
}


def require_extra(extra: str, feature: str) -> None:
    """Say what to install, before any work is done and at no cost of importing."""
    if missing := [package for package in _PACKAGES[extra] if not find_spec(package)]:
        raise ModuleNotFoundError(
            f'{feature} needs {", ".join(missing)}: in a clone, run pip install ".[{extra}]"'
        )
