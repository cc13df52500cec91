"""Two coordinates for each row, by UMAP (McInnes, Healy and Melville, 2018) on our neighbours."""

import warnings

import numpy as np

from graftwood._control import Progress
from graftwood._extras import needs_extra
from graftwood._fit import Fit
from graftwood._neighbors import knn
from graftwood._rows import distinct_rows
from graftwood._types import Doubles, Integers

# UMAP's default, which counts the row itself.
_NEIGHBORS = 15
# UMAP fails on fewer distinct rows.
FEWEST_ROWS = 4


def lay_out(fit: Fit, rows: Integers, n_jobs: int | None, progress: Progress) -> Doubles:
    """Place the given rows. Identical rows get one place, and their order doesn't matter."""
    leaves, copy_of = np.unique(fit.tree.leaves[rows], return_inverse=True)
    # An inactive row lies with the active one whose leaf it shares.
    firsts = fit.active_rows[distinct_rows(fit.active_part.tree)[leaves]]
    points, count = fit.require_points("layout")[firsts], len(firsts)
    if count < FEWEST_ROWS:
        raise ValueError(f"a layout needs {FEWEST_ROWS} distinct rows, but there are {count}")
    with needs_extra("layout", "A layout"):
        from umap import UMAP

    k = min(_NEIGHBORS, count - 1)
    found = knn(points, k - 1, metric=fit.metric, exact="auto", n_jobs=n_jobs, progress=progress)
    # UMAP works in float32, and only the ratios of the distances matter to it.
    distances = found.distances / (found.distances.max() or 1)
    lists = np.c_[np.arange(count), found.indices], np.c_[np.zeros(count), distances]
    mapper = UMAP(
        k, precomputed_knn=lists, compatibility_layout=False, random_state=0, n_jobs=n_jobs or -1
    )
    with warnings.catch_warnings():
        # It warns that it could not place new rows, which it is never asked to.
        warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")
        places = mapper.fit_transform(points)
    return np.asarray(places[copy_of], np.float64)
