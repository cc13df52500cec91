"""The saved format: an .npz file of plain arrays, described in docs/limits-and-files.md.

Every later release must read what this one writes. An array may be added at will, since readers
ignore those that they don't know. Any other change needs a new version, and a fixture for it.
"""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graftwood import _checks, _core
from graftwood._arrays import contiguous, is_sparse, read_only, sparse_rows
from graftwood._fit import Features, Fit, Outliers, Parameters
from graftwood._types import AnyArray, Points

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_FORMAT = "graftwood.Clustering"
# Version 2 adds weights and sparse points. A result with neither is still written as version 1.
_VERSIONS = (1, 2)

# No name or setting is longer, and deflate shrinks nothing by more.
_MAX_TEXT_BYTES = 1 << 20
_MAX_INFLATION = 1032


def encode(fit: Fit, n_clusters: int, noise: bool) -> dict[str, AnyArray]:
    is_plain = fit.weights is None and not is_sparse(fit.points)
    values: dict[str, Any] = {
        "format": _FORMAT,
        "version": np.int64(1 if is_plain else 2),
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
        "weights": fit.weights,
        "unlabelled": fit.unlabelled,
        **{f"column_{name}": entries for name, entries in vars(fit.features).items()},
    }
    if (points := fit.points) is not None and is_sparse(points):
        values["sparse_values"], values["sparse_columns"] = points.data, np.int64(points.shape[1])
        values["sparse_indices"], values["sparse_offsets"] = points.indices, points.indptr
    else:
        values["points"] = points
    if fit.outliers is not None:
        values["outlier_scores"] = fit.outliers.scores
        values["is_outlier"] = fit.outliers.flags
        values["spacing"] = fit.outliers.spacing
    if fit.parameters is not None:
        (values["rule"], *of_rule), *of_graph = fit.parameters
        values["parameters"] = np.array([*of_rule, *of_graph], np.float64)
    return {name: np.asarray(value) for name, value in values.items() if value is not None}


def decode(arrays: Mapping[str, "AnyArray | Stored"]) -> tuple[Fit, int, bool]:
    """The fit, its number of clusters and its noise setting, or a ValueError."""
    saved = _Saved(arrays)
    if "format" not in arrays or saved.array("format", np.str_).item() != _FORMAT:
        raise ValueError("it is not a saved graftwood result")
    if (version := saved.array("version", np.int64).item()) not in _VERSIONS:
        raise ValueError(
            f"it has format version {version}, and this release reads versions up to "
            f"{_VERSIONS[-1]}; upgrade graftwood"
        )

    leaves = saved.array("leaves", np.uint32, None)
    at_most_rows = range(len(leaves) + 1)
    parents = saved.array("parents", np.uint32, at_most_rows)
    steps = saved.array("steps", np.uint32, len(parents))
    levels = saved.array("suggested_cuts", np.int64, at_most_rows)
    scores = saved.array("suggested_scores", np.float64, len(levels))
    points = saved.points(len(leaves))
    weights = saved.optional("weights", np.float64, len(leaves))
    fit = Fit(
        method=saved.array("method", np.str_).item(),
        settings=saved.array("settings", np.str_).item(),
        metric=_checks.metric(saved.array("metric", np.str_).item()),
        exact=saved.array("exact", np.bool_).item(),
        tree=_core.Tree(leaves, parents, steps, weights),
        points=points,
        features=saved.features(None if points is None else points.shape[1]),
        suggested_cuts=tuple(zip(levels.tolist(), scores.tolist(), strict=True)),
        merge_scores=saved.array("merge_scores", np.float64, at_most_rows, 3),
        outliers=saved.outliers(len(leaves)),
        parameters=saved.parameters(),
        weights=weights,
        unlabelled=saved.optional("unlabelled", np.bool_, len(leaves)),
    )
    if weights is not None and not np.bincount(leaves, weights).all():
        raise ValueError("its weights leave a leaf of the tree empty")
    n_clusters = _checks.count("n_clusters", saved.array("n_clusters", np.int64).item())
    return fit, n_clusters, saved.array("noise", np.bool_).item()


def write(path: str | os.PathLike[str], arrays: dict[str, AnyArray]) -> None:
    # Here, since pathlib and shutil would add several milliseconds to `import graftwood`.
    from graftwood.files import replacing

    with replacing(path) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[dict[str, "Stored"]]:
    """The arrays of a file. None is read before it is asked for."""
    from zipfile import ZipFile

    with open(os.fspath(path), "rb") as file:  # noqa: PTH123
        size = os.fstat(file.fileno()).st_size
        with _reporting_damage():
            archive = ZipFile(file)
        with archive:
            members = archive.infolist()
            yield {m.filename.removesuffix(".npy"): Stored(archive, m, size) for m in members}


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    # zipfile, zlib and NumPy's header parser each have errors of their own for damaged bytes.
    except Exception as error:
        raise ValueError(f"it is cut off, damaged or not a saved result ({error})") from error


@dataclass(frozen=True)
class Stored:
    """An array in a file. Its shape and type can be checked before any memory is spent on it."""

    archive: "ZipFile"
    member: "ZipInfo"
    file_size: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self._header[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._header[1]

    def __array__(self, dtype: object = None, copy: object = None) -> AnyArray:
        with _reporting_damage(), self.archive.open(self.member) as data:
            return np.lib.format.read_array(data, allow_pickle=False)

    @cached_property
    def _header(self) -> tuple[tuple[int, ...], np.dtype[Any]]:
        npy = np.lib.format
        with _reporting_damage(), self.archive.open(self.member) as data:
            is_short = npy.read_magic(data) == (1, 0)
            header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, _, dtype = header(data)
            if dtype.hasobject:
                raise ValueError(f"{self.member.filename} holds pickled objects")
            size = data.tell() + math.prod(shape) * dtype.itemsize
            # Reading up to the member's very end also makes zipfile compare its checksum.
            if size != self.member.file_size or size > _MAX_INFLATION * self.file_size:
                raise ValueError(f"{self.member.filename} does not have the size that it claims")
        return shape, dtype


@dataclass(frozen=True)
class _Saved:
    """Arrays from outside, each checked as it is taken."""

    arrays: Mapping[str, AnyArray | Stored]

    def array(self, name: str, dtype: type[np.generic], *shape: int | range | None) -> AnyArray:
        """`shape` gives each length or its range, or None for any."""
        if name not in self.arrays:
            raise ValueError(f"its array {name!r} is missing")
        array = self.arrays[name]
        has_shape = len(array.shape) == len(shape) and all(
            length in wanted if isinstance(wanted, range) else wanted in (None, length)
            for wanted, length in zip(shape, array.shape, strict=True)
        )
        has_type = np.can_cast(array.dtype, dtype) and 0 < array.dtype.itemsize <= _MAX_TEXT_BYTES
        if not (has_shape and has_type):
            raise ValueError(f"its array {name!r} can't be {array.dtype} of shape {array.shape}")
        values = contiguous(np.asarray(array), dtype)
        if dtype is np.str_ and (values.reshape(-1).view(np.uint32) > sys.maxunicode).any():
            raise ValueError(f"its array {name!r} holds something other than text")
        return read_only(values)

    def optional(self, name: str, dtype: type[np.generic], length: int | None) -> AnyArray | None:
        return self.array(name, dtype, length) if name in self.arrays else None

    def floats(self, name: str, *shape: int | None) -> AnyArray:
        """In the precision in which they were saved."""
        is_single = self.arrays[name].dtype.itemsize == 4
        return self.array(name, np.float32 if is_single else np.float64, *shape)

    def points(self, rows: int) -> Points | None:
        if "points" in self.arrays:
            return self.floats("points", rows, None)
        if "sparse_values" not in self.arrays:
            return None
        offsets = self.array("sparse_offsets", np.int64, rows + 1)
        indices = self.array("sparse_indices", np.int64, int(offsets[-1]))
        values = self.floats("sparse_values", len(indices))
        shape = rows, self.array("sparse_columns", np.int64).item()
        points = sparse_rows((values, indices, offsets), shape, copy=True)
        # SciPy's own routines trust the indices.
        points.check_format(full_check=True)
        return points

    def features(self, columns: int | None) -> Features:
        def texts(name: str) -> tuple[str, ...] | None:
            is_saved = name in self.arrays
            return tuple(self.array(name, np.str_, columns).tolist()) if is_saved else None

        shift = scale = None
        if "column_shift" in self.arrays:
            shift = self.array("column_shift", np.float64, columns)
            scale = self.array("column_scale", np.float64, len(shift))
        fill = self.optional("column_fill", np.float64, columns)
        sources, categories = texts("column_sources"), texts("column_categories")
        return Features(texts("column_names"), shift, scale, sources, categories, fill)

    def parameters(self) -> Parameters | None:
        if "rule" not in self.arrays:
            return None
        *of_rule, n_neighbors, fraction = (
            None if math.isnan(value) else int(value) if value.is_integer() else value
            for value in self.array("parameters", np.float64, range(3, 5)).tolist()
        )
        return Parameters((self.array("rule", np.str_).item(), *of_rule), n_neighbors, fraction)

    def outliers(self, rows: int) -> Outliers | None:
        if "outlier_scores" not in self.arrays:
            return None
        return Outliers(
            self.array("outlier_scores", np.float64, rows),
            self.array("is_outlier", np.bool_, rows),
            self.array("spacing", np.float64, rows),
        )
