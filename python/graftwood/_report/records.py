"""The rows of the data that a report holds."""

from collections.abc import Sequence

import numpy as np

from graftwood._description import Profile
from graftwood._explain.columns import Categories, Column
from graftwood._explain.profiles import Profiler
from graftwood._report.encoding import TEXT_WIDTH, Json, as_json, brief
from graftwood._types import Integers
from graftwood._wording import numbers

# With plotly.js and a million labels, these keep a page under 20 MB.
_MOST_ROWS = 30_000
_MOST_BYTES = 6_000_000
_MOST_COLUMNS = 10
_DIGITS = 4


def choose_records(profiler: Profiler, profiles: Sequence[Profile]) -> tuple[Integers, Json]:
    """The rows that there is room for, examples first, and their texts and cells."""
    is_example = np.isin(profiler.rows, [row for profile in profiles for row in profile.examples])
    places = np.argsort(~is_example, kind="stable")[:_MOST_ROWS]
    columns = _most_telling(profiler.columns, profiles)
    cells = [_cells(column, places) for column in columns]
    texts = [brief(profiler.texts[at], TEXT_WIDTH) if profiler.texts else "" for at in places]

    sizes = [len(as_json(record).encode()) for record in zip(texts, *cells, strict=True)]
    count = int(np.searchsorted(np.cumsum(sizes), _MOST_BYTES))
    named = zip((brief(column.name) for column in columns), cells, strict=True)
    return profiler.rows[places[:count]], {
        "columns": [{"name": name, "cells": own[:count]} for name, own in named],
        "texts": texts[:count] if profiler.texts else None,
    }


def _most_telling(columns: Sequence[Column], profiles: Sequence[Profile]) -> list[Column]:
    """A few of the columns, in their own order."""
    telling = {measure.column for profile in profiles for measure in profile.measures[:2]}
    telling |= {category.column for profile in profiles for category in profile.categories}
    best = np.argsort([column.name not in telling for column in columns], kind="stable")
    return [columns[at] for at in sorted(best[:_MOST_COLUMNS])]


def _cells(column: Column, places: Integers) -> list[str]:
    if isinstance(column, Categories):
        texts, codes = [*map(brief, column.texts), ""], column.codes[places]
    else:
        values, codes = np.unique(column.values[places], return_inverse=True)
        texts = ["" if np.isnan(v) else numbers(v, digits=_DIGITS)[0] for v in values.tolist()]
    return list(np.array(texts, object)[codes])
