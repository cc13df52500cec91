"""What `--scale` does to the columns."""

import numpy as np

SCALINGS = ("standard", "minmax", "radians")


def measure(points: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    """The shift and the scale of each column, for (points - shift) / scale."""
    if scaling == "radians":
        return np.zeros(points.shape[1]), np.full(points.shape[1], 180 / np.pi)
    # Sorted, so that the sums, and so the labels, don't depend on the order of the rows.
    columns = np.array(points.T, dtype=np.float64, order="C")
    columns.sort()
    lowest = columns[:, 0].copy()
    span = columns[:, -1] - lowest
    span[span == 0] = 1
    if scaling == "minmax":
        return lowest, span
    # Within 0 to 1, no square overflows.
    columns -= lowest[:, None]
    columns /= span[:, None]
    spread = columns.std(axis=1)
    return lowest + span * columns.mean(axis=1), span * np.where(spread > 0, spread, 1)
