"""Neighbour search over a Dask array. The points stay on the workers; only the lists come back.

Rows are regrouped into cells (`cells`, `regroup`), whose lists are found by the `exact` or the
`approximate` route. `search` imports Dask, so it is imported only once it has an array.
"""


def is_array(X: object) -> bool:
    return type(X).__module__.startswith("dask.array")
