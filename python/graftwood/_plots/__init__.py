"""Pictures, by matplotlib. Import this only when one is asked for."""

from collections.abc import Iterable, Mapping

from graftwood._extras import needs_extra

with needs_extra("plot", "Plotting"):
    from matplotlib.axes import Axes


def new_axes(size: tuple[float, float] | None = None) -> Axes:
    # pyplot starts a backend, which a caller with its own axes may not want.
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def checked_names(names: Iterable[object] | None, n_clusters: int) -> list[str] | None:
    if isinstance(names, str | Mapping):
        raise TypeError(f"names must be a list of names, not {type(names).__name__}")
    texts = None if names is None else list(map(str, names))
    if texts is not None and len(texts) != n_clusters:
        raise ValueError(f"there are {len(texts)} names, but {n_clusters} clusters")
    return texts
