"""What `--scale` does to the columns."""

import numpy as np

SCALINGS = ("standard", "minmax", "radians")


def measure(
    points: np.ndarray, scaling: str, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The shift and the scale of each column, for (points - shift) / scale."""
    if scaling == "radians":
        return np.zeros(points.shape[1]), np.full(points.shape[1], 180 / np.pi)
    columns, shares = _sorted_columns(points, weights)
    lowest = columns[:, 0].copy()
    span = columns[:, -1] - lowest
    span[span == 0] = 1
    if scaling == "minmax":
        return lowest, span
    # Within 0 to 1, no square overflows.
    columns -= lowest[:, None]
    columns /= span[:, None]
    mean = np.average(columns, axis=1, weights=shares)
    spread = np.sqrt(np.average((columns - mean[:, None]) ** 2, axis=1, weights=shares))
    return lowest + span * mean, span * np.where(spread > 0, spread, 1)


def _sorted_columns(
    points: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Sorted, so that the sums, and so the labels, don't depend on the order of the rows."""
    columns = np.array(points.T, dtype=np.float64, order="C")
    if weights is None:
        columns.sort()
        return columns, None
    rows = np.argsort(weights)[np.count_nonzero(weights == 0) :]
    order = rows[np.argsort(columns[:, rows], axis=1, kind="stable")]
    return np.take_along_axis(columns, order, axis=1), (weights / weights.max())[order]
