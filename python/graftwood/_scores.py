"""How well two labellings agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _core
from graftwood._arrays import contiguous
from graftwood._control import Control
from graftwood._frames import is_missing
from graftwood._types import Integers


@dataclass(frozen=True)
class Comparison:
    """Four indices of agreement. Equal labellings score 1 on the first three, and 0 on `mirkin`.

    `accuracy` is the share of rows that agree under the best one-to-one matching of clusters.
    `rand` is the share of pairs of rows that both put together or both put apart, `adjusted_rand`
    is that corrected so that chance scores 0, and `mirkin` is `1 - rand`.
    """

    accuracy: float
    adjusted_rand: float
    rand: float
    mirkin: float


def compare(truth: ArrayLike, labels: ArrayLike) -> Comparison:
    """Compare two labellings of the same rows.

    Labels may be numbers or text. -1 is a label like any other: to leave noise out, drop its rows.

    >>> gw.compare(["a", "a", "b", "b"], [1, 1, 1, 0])
    Comparison(accuracy=0.75, adjusted_rand=0.0, rand=0.5, mirkin=0.5)
    """
    with Control() as control:
        return Comparison(*_core.compare(_codes(truth, "truth"), _codes(labels, "labels"), control))


def _codes(labels: ArrayLike, name: str) -> Integers:
    """An integer for each row, equal where the labels are."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(
            f"{name} must hold one label for each row, but its shape is {values.shape}"
        )
    if values.dtype.kind in "biu" and not np.ma.is_masked(labels):
        return contiguous(values, np.int64)

    # Hashing, unlike sorting, copes with a mixture of types.
    items = labels if isinstance(labels, list | tuple) else np.ma.asarray(labels).tolist()
    codes = {label: code for code, label in enumerate(dict.fromkeys(items))}
    result = np.fromiter(map(codes.__getitem__, items), np.int64, len(items))
    for label, code in codes.items():
        if is_missing(label):
            raise ValueError(f"row {np.argmax(result == code)} of {name} is missing: {label!r}")
    return result
