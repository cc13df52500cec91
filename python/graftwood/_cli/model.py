"""What a saved model knows about the table that it came from, and how it meets another."""

from itertools import groupby

import numpy as np

import graftwood as gw
from graftwood._cli.points import Categories, Selection
from graftwood._cli.scaling import measure
from graftwood._cli.table import Table


def features_of(
    table: Table,
    selection: Selection,
    points: np.ndarray,
    scaling: str | None,
    weights: np.ndarray | None,
) -> gw.Features:
    """Where each column of the points came from, and how to scale it."""
    sources = [table.name(at) for at in selection.sources()]
    categories = [""] * len(sources)
    for at, found in selection.categories.items():
        start = selection.sources().index(at)
        categories[start : start + len(found)] = found
    shift = scale = None
    if scaling:
        shift, scale = measure(points, scaling, weights)
        # Scaled, the rarest category would weigh the most.
        is_indicator = np.array(categories) != ""
        shift[is_indicator], scale[is_indicator] = 0, 1

    is_distinct = len(set(sources)) == len(selection.numbers)
    if not (is_distinct and (table.header or selection.categories)):
        if selection.categories:
            raise ValueError("two of the columns have the same name: rename one")
        return gw.Features(shift=shift, scale=scale)
    names = tuple(f"{s}={c}" if c else s for s, c in zip(sources, categories, strict=True))
    return gw.Features(
        names=names if len(set(names)) == len(names) else None,
        shift=shift,
        scale=scale,
        sources=tuple(sources),
        categories=tuple(categories) if selection.categories else None,
    )


def find_sources(table: Table, features: gw.Features) -> list[int] | None:
    """The model's columns in a table, unless they can't be told by name."""
    names = features.sources or features.names
    if not names or not (table.header or features.categories):
        return None
    return [table.find(name) for name in dict.fromkeys(names)]


def known_categories(features: gw.Features, columns: list[int]) -> Categories:
    """The categories of the fit, by the columns that stand in for its own."""
    if not (features.sources and features.categories):
        return {}
    pairs = zip(features.sources, features.categories, strict=True)
    each = [tuple(name for _, name in group) for _, group in groupby(pairs, lambda pair: pair[0])]
    if len(each) != len(columns):
        raise ValueError(f"the model needs {len(each)} columns, not {len(columns)}")
    return {at: names for at, names in zip(columns, each, strict=True) if names[0]}
