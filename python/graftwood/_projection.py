"""A flat view of points, chosen to show their clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graftwood._arrays import as_rows
from graftwood._frames import column_names
from graftwood._rows import dense
from graftwood._types import Doubles, Floats, Integers

# The directions come from a sample of at most this many rows and this many cells.
_SAMPLE_ROWS = 5_000
_SAMPLE_CELLS = 4_000_000
_ROWS_PER_BLOCK = 20_000
# Left alone, discriminants part any labelling of few rows in many columns. So the spread within
# clusters is taken to be at least this share of its mean in each direction.
_SHRINKAGE = 0.5
# Where the clusters' centres leave a direction free, as two of them do, the widest one is taken.
_WEIGHT_OF_WIDTH = 1e-3


class Plane(NamedTuple):
    """Two coordinates for each row, and the names of the axes."""

    places: Doubles
    names: tuple[str, str]

    @property
    def has_one_scale(self) -> bool:
        """Whether the axes are alike enough in extent to be drawn to one scale."""
        narrow, wide = sorted(np.ptp(self.places, axis=0).tolist())
        return self.names[1] != "row" and wide < 5 * narrow


def plane_of(points: Floats, labels: Integers | None, names: tuple[str, ...] | None) -> Plane:
    """The points themselves if they have up to two columns, and otherwise a projection."""
    n_rows, n_columns = points.shape
    if n_columns > 2:
        return Plane(_project(points, labels), ("projection 1", "projection 2"))
    places, names = dense(points).astype(np.float64), names or ("column 0", "column 1")
    if n_columns == 1:
        return Plane(np.column_stack([places, np.arange(n_rows)]), (names[0], "row"))
    return Plane(places, (names[0], names[1]))


def fitted_plane(
    points: Floats, labels: Integers, names: tuple[str, ...] | None, metric: str
) -> Plane:
    """The same, but that places on the globe lie as a map shows them."""
    if metric != "haversine":
        return plane_of(points, labels, names)
    latitude, longitude = (f"{name} (degrees)" for name in names or ("latitude", "longitude"))
    return plane_of(np.degrees(points[:, ::-1]), labels, (longitude, latitude))


def given_plane(X: ArrayLike, n_rows: int, labels: Integers | None, name: str = "X") -> Plane:
    """Where a caller's coordinates put the rows."""
    points = as_rows(X, name)
    if points.shape[0] != n_rows:
        raise ValueError(f"{name} has {points.shape[0]} rows, but there are {n_rows} to draw")
    return plane_of(points, labels, column_names(X))


def _project(points: Floats, labels: Integers | None) -> Doubles:
    """Project at right angles, with no copy of all the points."""
    n_rows, n_columns = points.shape
    size = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // n_columns, 200))
    rows = np.sort(np.random.default_rng(0).permutation(n_rows)[:size])
    sample = dense(points[rows]).astype(np.float64)
    centre = sample.mean(axis=0)
    directions = _telling_directions(sample - centre, 0 * rows if labels is None else labels[rows])
    blocks = (points[at : at + _ROWS_PER_BLOCK] for at in range(0, n_rows, _ROWS_PER_BLOCK))
    return np.asarray(np.vstack([block @ directions for block in blocks]) - centre @ directions)


def _telling_directions(sample: Doubles, labels: Integers) -> Doubles:
    """Two unit columns that span the plane of Fisher's first linear discriminants."""
    directions = np.zeros((sample.shape[1], 2))
    if not sample.any():
        return directions
    # In the basis of its principal axes, a sample has no more columns than rows.
    scores, widths, basis = np.linalg.svd(sample / np.abs(sample).max(), full_matrices=False)
    scores *= widths
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centres = np.zeros((len(sizes), len(widths)))
    np.add.at(centres, groups, scores / sizes[groups, None])
    total, between = np.diag(widths**2), centres.T * sizes @ centres
    within = total - between
    floor = (_SHRINKAGE * np.trace(within) + 1e-9 * np.trace(total)) / len(widths)
    whitening = np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(widths))))
    _, axes = np.linalg.eigh(whitening @ (between + _WEIGHT_OF_WIDTH * total) @ whitening.T)
    return np.asarray(np.linalg.qr(basis.T @ whitening.T @ axes[:, [-1, -2]])[0])
