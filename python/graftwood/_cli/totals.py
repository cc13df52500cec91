"""Find a spreadsheet's totals and subtotals: the rows whose numbers are sums of other rows."""

from collections import Counter

import numpy as np

# Room for totals, or their terms, that were rounded for display.
_TOLERANCE = 2e-3
# Fewer rows than this add up by chance too often.
_FEWEST_TERMS = 4
_LEAST_SHARE_SUMMED = 0.7
# A grand total, or totals of totals, may stand between one group and the next.
_MOST_BETWEEN_GROUPS = 2
_FIRST_WINDOW = 64
# A running sum that is this many times any cell of its column will not come back to a total.
_PAST_RETURN = 4


def find_totals(values: np.ndarray) -> np.ndarray:
    """The rows, in order, that total the rows above or below them. NaN is an empty cell."""
    rows = np.arange(len(values))
    totals: list[int] = []
    # Each round finds one level: subtotals first, and then what totals them.
    with np.errstate(all="ignore"):
        while len(rows) > _FEWEST_TERMS:
            largest = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
            found = _closing_rows(values, largest) or [
                len(rows) - 1 - row for row in _closing_rows(values[::-1], largest)
            ]
            if not found:
                break
            totals.extend(rows[found])
            rows, values = np.delete(rows, found), np.delete(values, found, axis=0)
    return np.sort(np.array(totals, dtype=np.int64))


def _closing_rows(values: np.ndarray, largest: np.ndarray) -> list[int]:
    """The totals that stand under their rows, if they account for most of the table."""
    terms, last = values[:-1], values[-1]
    # Looking at the last row's size first spares ordinary tables a pass over every cell.
    is_large = (np.abs(last) == largest).any()
    if is_large and _add_up(last, _sums(terms), len(terms)) and _evidence(terms, last):
        return [len(terms)]

    groups, start = [], 0
    while group := _next_group(values, start, largest):
        groups.append(group)
        start = group[1] + 1
    n_terms = sum(total - first for first, total in groups)
    if n_terms < max(_FEWEST_TERMS, _LEAST_SHARE_SUMMED * (len(values) - len(groups))):
        return []
    found = Counter(_evidence(values[first:total], values[total]) for first, total in groups)
    # A column that counts 10, 20, 30 in each group gives the same sum every time.
    is_doubtful = max(found.values()) > max(len(groups) / 2, 1) or 2 * found[()] >= len(groups)
    return [] if is_doubtful else [total for _, total in groups]


def _next_group(values: np.ndarray, start: int, largest: np.ndarray) -> tuple[int, int] | None:
    """The first row and the total of the group that begins at `start`, or just after it."""
    for first in range(start, min(start + _MOST_BETWEEN_GROUPS + 1, len(values) - 1)):
        if (total := _first_total(values[first:], largest)) is not None:
            return first, first + total
    return None


def _first_total(values: np.ndarray, largest: np.ndarray) -> int | None:
    """The first row that is the sum of all above it."""
    window = _FIRST_WINDOW
    while True:
        rows = values[:window]
        sums = np.nancumsum(rows[:-1], axis=0, dtype=np.float64)
        adds_up = _add_up(rows[1:], sums, np.arange(1, len(rows))[:, None])
        if adds_up[1:].any():
            return int(adds_up[1:].argmax()) + 2
        if window >= len(values) or np.mean(np.abs(sums[-1]) > _PAST_RETURN * largest) > 0.5:
            # A group of one row is the last resort, since rows may simply repeat.
            return 1 if adds_up[0] else None
        window *= 4


def _add_up(rows: np.ndarray, sums: np.ndarray, counts: np.ndarray | int) -> np.ndarray:
    """Whether most of each row's numbers are the sums, or some are and the others the means."""
    telling = np.isfinite(rows) & ((rows != 0) | (sums != 0))
    is_sum = telling & _is_near(rows, sums)
    agree = is_sum | (telling & _is_near(rows, sums / counts))
    return np.asarray(is_sum.any(axis=-1) & (2 * agree.sum(axis=-1) > telling.sum(axis=-1)))


def _evidence(terms: np.ndarray, total: np.ndarray) -> tuple[float, ...]:
    """The sums that are hardly chance: larger than each of their terms, and not a single digit."""
    is_sum = _is_near(total, _sums(terms))
    # A lone running sum of both signs wanders among the cells, and meets one sooner or later.
    wanders = is_sum.sum() == 1 and (terms[:, is_sum] * total[is_sum] < 0).any()
    margin = 2 if wanders else 1 + 2 * _TOLERANCE
    is_larger = np.abs(total) > margin * np.fmax.reduce(np.abs(terms))
    is_digit = (np.abs(total) < 10) & (total == np.round(total))
    return tuple(total[is_sum & is_larger & ~is_digit])


def _sums(terms: np.ndarray) -> np.ndarray:
    return np.asarray(np.nansum(terms, axis=0, dtype=np.float64))


def _is_near(values: np.ndarray, exact: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(values - exact) <= _TOLERANCE * np.abs(exact))
