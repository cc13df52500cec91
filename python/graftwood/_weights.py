"""Checks of `sample_weight`."""

import numpy as np
from numpy.typing import ArrayLike

from graftwood import _core
from graftwood._arrays import as_numbers
from graftwood._types import Doubles, Flags


def as_weights(sample_weight: ArrayLike | None, n_rows: int, is_blank: Flags | None) -> Doubles:
    """Each row's checked weight, as a count of rows. A blank row's is 0."""
    weights = np.ones(n_rows) if sample_weight is None else _checked(sample_weight, n_rows)
    if is_blank is not None:
        if not weights[~is_blank].any():
            which = "row" if is_blank.all() else "row with a weight above zero"
            raise ValueError(f"every {which} is all zeros, so none has a direction to cluster by")
        weights[is_blank] = 0
    # Weights that are mostly below 1 are shares and not counts. Taken as counts, they would leave
    # every group too light to be a cluster.
    with np.errstate(over="ignore"):
        weights /= min(float(np.median(weights[weights > 0])), 1.0)
    if weights.max() > _core.MAX_WEIGHT:
        raise ValueError(
            f"the weight of row {weights.argmax()} is over {_core.MAX_WEIGHT:g}, or over that many "
            "times the median; rescale or cap sample_weight"
        )
    return weights


def _checked(sample_weight: ArrayLike, n_rows: int) -> Doubles:
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = as_numbers(sample_weight, "sample_weight").astype(np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have one number for each of the {n_rows} rows, "
            f"but its shape is {weights.shape}"
        )
    if not (is_usable := np.isfinite(weights) & (weights >= 0)).all():
        row = is_usable.argmin()
        raise ValueError(
            f"the weight of row {row} is {weights[row]}, but must be finite and at least 0"
        )
    if not weights.any():
        raise ValueError("every weight is zero, so there is nothing to cluster")
    return weights
