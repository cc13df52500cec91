"""Column names, and types that only some libraries have."""

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from samples import blobs

import graftwood as gw
from graftwood.sklearn import Chameleon, KNeighborsTransformer, PriorityMST

X, TRUTH = blobs()

every_frame = pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"]
)


@every_frame
def test_columns_are_matched_by_name(frame):
    train, swapped = frame({"a": X[:, 0], "b": X[:, 1]}), frame({"b": X[:, 1], "a": X[:, 0]})
    estimators = [model.fit(train) for model in (Chameleon(3), PriorityMST(3))]
    for result in gw.chameleon(train, 3), *(model.clustering_ for model in estimators):
        assert_array_equal(result.predict(swapped), TRUTH)
        assert_array_equal(result.membership(swapped), result.membership(X))
        with pytest.raises(ValueError, match="lacks the column 'b'"):
            result.predict(frame({"a": X[:, 0], "c": X[:, 1]}))
    assert_array_equal(gw.knn(train, 1, swapped).distances, 0)
    assert_array_equal(gw.distance_matrix(train, swapped).diagonal(), 0)


def test_an_index_that_arrow_keeps_as_a_column_is_no_measurement():
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(len(X)) % 7 * 1000)
    assert_array_equal(gw.chameleon(pa.Table.from_pandas(frame), 3).labels, TRUTH)


@every_frame
@pytest.mark.parametrize("bad", [[1.0, np.nan, 3.0], [1.0, np.inf, 3.0], [1, None, 3], [*"1x3"]])
def test_errors_name_the_column(frame, bad):
    data = frame({"age": [1.0, 2.0, 3.0], "income": bad})
    good = gw.priority_mst(X, 2)
    for use in gw.chameleon, gw.mst, good.predict, Chameleon().fit, KNeighborsTransformer(1).fit:
        with pytest.raises(ValueError, match=r"row 1, column 1 \('income'\)"):
            use(data)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_narrow_floats_are_read_as_float32(dtype):
    import dask.array as da

    narrow = X.astype(dtype)
    expected = gw.knn(narrow.astype(np.float32), 3).distances
    for points in narrow, da.from_array(narrow, (100, 2)):
        assert_array_equal(gw.knn(points, 3).distances, expected)
    assert_array_equal(Chameleon(3).fit(narrow).predict(narrow), TRUTH)
