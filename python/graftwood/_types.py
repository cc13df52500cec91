"""Names for the types that the modules share."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class SparseMatrix(Protocol):
    """Any of SciPy's sparse arrays and matrices."""

    def tocsr(self) -> Any: ...


Floats: TypeAlias = NDArray[np.float32] | NDArray[np.float64]
Doubles: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
AnyArray: TypeAlias = NDArray[Any]

# A neighbour graph in CSR form: where each row starts, the neighbours, their distances.
Graph: TypeAlias = tuple[Integers, Integers, Doubles]
# Checked rows: `Floats`, or SciPy's CSR matrix in canonical form and with no stored zeros.
Points: TypeAlias = Any
# For each query, the numbers of its nearest rows and their distances.
Lists: TypeAlias = tuple[Integers, Doubles]
# What a caller may pass: points, or under metric="precomputed" a table of distances.
Table: TypeAlias = ArrayLike | SparseMatrix
