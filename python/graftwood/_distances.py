"""All distances between rows."""

from graftwood import _blanks, _checks, _core
from graftwood._arrays import as_rows, in_form_of
from graftwood._control import Control, Progress
from graftwood._frames import column_names, in_order_of
from graftwood._types import Doubles, Table


def distance_matrix(
    X: Table,
    Y: Table | None = None,
    *,
    metric: str = "euclidean",
    square: bool = False,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Doubles:
    """Return the distances between the rows of `X`, or from each row of `X` to each row of `Y`.

    Without `Y` the result is condensed, in the order of SciPy's `pdist`, unless `square` is set.
    With `Y` it is `len(X)` x `len(Y)`, like `cdist`'s.

    >>> gw.distance_matrix([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    >>> gw.distance_matrix([[0, 0]], [[3, 4], [6, 8]], metric="manhattan")
    array([[ 7., 14.]])
    """
    metric = _checks.metric(metric)
    if metric == _checks.PRECOMPUTED:
        raise ValueError('distance_matrix needs points, so its metric cannot be "precomputed"')
    square = _checks.flag("square", square)
    x = as_rows(X)
    y = None if Y is None else in_form_of(x, in_order_of(column_names(X), Y, as_rows(Y, "Y")))
    tables = [x] if y is None else [x, y]
    with Control(n_jobs, progress) as control:
        if blanks := _blanks.find_in_each(tables, metric, control):
            return _blanks.distance_matrix(tables, blanks, square, control)
        return _core.distance_matrix(x, y, metric, square, control)
