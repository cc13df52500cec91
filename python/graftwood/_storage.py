"""The saved format: an .npz file of plain arrays, described in docs/limits-and-files.md.

Every later release must read what this one writes. An array may be added at will, since readers
ignore those that they don't know. Any other change needs a new version, and a fixture for it.
"""

import os
from dataclasses import dataclass

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import contiguous, read_only
from graftwood._fit import Features, Fit, Outliers
from graftwood._types import AnyArray

_FORMAT = "graftwood.Clustering"
_VERSION = 1


def encode(fit: Fit, n_clusters: int, noise: bool) -> dict[str, AnyArray]:
    values = {
        "format": _FORMAT,
        "version": np.int64(_VERSION),
        "method": fit.method,
        "settings": fit.settings,
        "metric": fit.metric,
        "exact": fit.exact,
        "n_clusters": np.int64(n_clusters),
        "noise": noise,
        "leaves": fit.tree.leaves,
        "parents": fit.tree.parents,
        "steps": fit.tree.steps,
        "merge_scores": fit.merge_scores,
        "suggested_cuts": np.array([level for level, _ in fit.suggested_cuts], np.int64),
        "suggested_scores": np.array([score for _, score in fit.suggested_cuts], np.float64),
        "points": fit.points,
        "column_names": fit.features.names,
        "column_shift": fit.features.shift,
        "column_scale": fit.features.scale,
        "column_sources": fit.features.sources,
        "column_categories": fit.features.categories,
        "column_fill": fit.features.fill,
    }
    if fit.outliers is not None:
        values["outlier_scores"] = fit.outliers.scores
        values["is_outlier"] = fit.outliers.flags
        values["spacing"] = fit.outliers.spacing
    return {name: np.asarray(value) for name, value in values.items() if value is not None}


def decode(arrays: dict[str, AnyArray]) -> tuple[Fit, int, bool]:
    """The fit, its number of clusters and its noise setting, or a ValueError."""
    saved = _Saved(arrays)
    if "format" not in arrays or arrays["format"].tolist() != _FORMAT:
        raise ValueError("it is not a saved graftwood result")
    if (version := saved.array("version", np.int64).item()) != _VERSION:
        raise ValueError(
            f"it has format version {version}, and this release reads version {_VERSION}; "
            "upgrade graftwood"
        )

    leaves, parents, steps = (
        saved.array(n, np.uint32, None) for n in ("leaves", "parents", "steps")
    )
    levels = saved.array("suggested_cuts", np.int64, None)
    scores = saved.array("suggested_scores", np.float64, len(levels))
    points = saved.points(len(leaves))
    fit = Fit(
        method=saved.array("method", np.str_).item(),
        settings=saved.array("settings", np.str_).item(),
        metric=_checks.metric(saved.array("metric", np.str_).item()),
        exact=saved.array("exact", np.bool_).item(),
        tree=_core.Tree(leaves, parents, steps),
        points=points,
        features=saved.features(None if points is None else points.shape[1]),
        suggested_cuts=tuple(zip(levels.tolist(), scores.tolist(), strict=True)),
        merge_scores=saved.array("merge_scores", np.float64, None, 3),
        outliers=saved.outliers(len(leaves)),
    )
    n_clusters = _checks.count("n_clusters", saved.array("n_clusters", np.int64).item())
    return fit, n_clusters, saved.array("noise", np.bool_).item()


def write(path: str | os.PathLike[str], arrays: dict[str, AnyArray]) -> None:
    # Here, since pathlib and shutil would add several milliseconds to `import graftwood`.
    from graftwood._files import replacing

    with replacing(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read(path: str | os.PathLike[str]) -> dict[str, AnyArray]:
    with open(os.fspath(path), "rb") as file:  # noqa: PTH123
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: np.asarray(archive[name]) for name in archive.files}
        except MemoryError:
            raise
        # zipfile, zlib and NumPy's header parser each have errors of their own for damaged bytes.
        except Exception as error:
            raise ValueError(f"it is cut off, damaged or not a saved result ({error})") from error


@dataclass(frozen=True)
class _Saved:
    """Arrays from outside, each checked as it is taken."""

    arrays: dict[str, AnyArray]

    def array(self, name: str, dtype: type[np.generic], *shape: int | None) -> AnyArray:
        """None in `shape` stands for any length."""
        if name not in self.arrays:
            raise ValueError(f"its array {name!r} is missing")
        array = self.arrays[name]
        has_shape = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        if not has_shape or not np.can_cast(array.dtype, dtype):
            raise ValueError(f"its array {name!r} can't be {array.dtype} of shape {array.shape}")
        return read_only(contiguous(array, dtype))

    def points(self, rows: int) -> AnyArray | None:
        if "points" not in self.arrays:
            return None
        dtype = np.float32 if self.arrays["points"].itemsize == 4 else np.float64
        return self.array("points", dtype, rows, None)

    def features(self, columns: int | None) -> Features:
        def texts(name: str) -> tuple[str, ...] | None:
            is_saved = name in self.arrays
            return tuple(self.array(name, np.str_, columns).tolist()) if is_saved else None

        shift = scale = fill = None
        if "column_shift" in self.arrays:
            shift = self.array("column_shift", np.float64, columns)
            scale = self.array("column_scale", np.float64, len(shift))
        if "column_fill" in self.arrays:
            fill = self.array("column_fill", np.float64, columns)
        sources, categories = texts("column_sources"), texts("column_categories")
        return Features(texts("column_names"), shift, scale, sources, categories, fill)

    def outliers(self, rows: int) -> Outliers | None:
        if "outlier_scores" not in self.arrays:
            return None
        return Outliers(
            self.array("outlier_scores", np.float64, rows),
            self.array("is_outlier", np.bool_, rows),
            self.array("spacing", np.float64, rows),
        )
