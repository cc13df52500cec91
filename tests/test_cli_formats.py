"""Parquet's kinds of column, files that look like another format, and arbitrary bytes."""

import datetime
import decimal
import gzip
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import COMMAND, POINTS, TABLE, TRUTH
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def repeated(value, kind=None):
    return pa.array([value] * (len(TRUTH) - 1) + [None], kind)


def from_pandas(value):
    return pa.array(pd.Series([value] * (len(TRUTH) - 1) + [None]))


KINDS = {
    "struct": (repeated({"a": 1, "b": b"\xff"}), '{"a":1,"b":"ff"}'),
    "binary": (repeated(b"\xff\x00"), "ff00"),
    "list of binary": (repeated([b"\xff"]), '["ff"]'),
    "map": (repeated([("a", 1)], pa.map_(pa.string(), pa.int64())), '[["a",1]]'),
    "month": (from_pandas(pd.Period("2020-03")), "2020-03"),
    "quarter": (from_pandas(pd.Period("1969Q2")), "1969Q2"),
    "interval": (from_pandas(pd.Interval(0.5, 1.5)), '{"left":0.5,"right":1.5}'),
    "offset": (repeated(0, pa.timestamp("ms", "+05:30")), "1970-01-01 05:30:00.000+0530"),
    "zone": (repeated(0, pa.timestamp("ms", "Europe/Paris")), "1970-01-01 01:00:00.000+0100"),
    "duration": (repeated(datetime.timedelta(1)), "P1D"),
    "uuid": (repeated(bytes(16), pa.uuid()), "00" * 16),
    "flag": (repeated(True), "true"),
}


def write_with(column):
    pq.write_table(pa.table({"odd": column, "x": POINTS[:, 0], "y": POINTS[:, 1]}), "table")


@pytest.mark.parametrize(("column", "text"), KINDS.values(), ids=KINDS)
def test_any_kind_of_column_passes_through(graftwood, column, text):
    write_with(column)
    outcome = graftwood("cluster table -k 3")
    assert outcome.labels == TRUTH.tolist()
    assert pl.read_csv(outcome.output, infer_schema=False)["odd"][[0, -1]].to_list() == [text, None]
    assert graftwood("cluster table -k 3 -o out.parquet").status == 0
    assert pq.read_table("out.parquet").drop_columns("cluster").equals(pq.read_table("table"))
    assert graftwood("cluster table -k 3 --truth odd -o out.npy").status == 0


def test_a_period_is_no_measurement_where_pandas_is_not_loaded(graftwood):
    write_with(KINDS["month"][0])
    done = subprocess.run([*COMMAND, "cluster", "table"], capture_output=True, text=True)
    assert "Columns used: x, y." in done.stderr
    assert done.stdout.splitlines()[1].startswith("2020-03,")


def test_a_column_that_text_cannot_hold_is_named_before_the_fit(graftwood):
    write_with(from_pandas(pd.Period("2020-03-02", "W")))
    assert "column 1 (odd) can't be written as text" in graftwood("cluster table -k 500").error
    assert graftwood("cluster table -o out.parquet").status == 0
    assert "(odd) holds" in graftwood("cluster table --columns odd -o out.parquet").error


def test_a_tensor_column_is_an_embedding(graftwood):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.stack([POINTS, POINTS], axis=1))
    pq.write_table(pa.table({"embedding": tensors}), "table")
    assert graftwood("cluster table -k 3 --save model.npz").labels == TRUTH.tolist()
    pq.write_table(pa.table({"age": [2.5], "embedding": tensors[179:]}), "new")
    assert graftwood("predict model.npz new").labels == [2]


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.list_(pa.float64(), 2), pa.large_list(pa.int16())], ids=str
)
def test_a_missing_vector_is_a_gap(graftwood, kind):
    vectors = pa.array([None, *(100 * POINTS).astype(int).tolist()], kind)
    pq.write_table(pa.table({"embedding": vectors}), "table")
    assert graftwood("cluster table -k 3").labels == [None, *TRUTH]


@pytest.mark.parametrize("kind", [pa.decimal128(9, 4), pa.decimal256(50, 4)], ids=str)
def test_decimals_are_numbers(graftwood, kind):
    columns = [pa.array([decimal.Decimal(f"{x:.4f}") for x in xs], kind) for xs in POINTS.T]
    pq.write_table(pa.table(columns, ["x", "y"]), "table")
    assert graftwood("cluster table -k 3").labels == TRUTH.tolist()


def test_pandas_gets_its_frame_back(graftwood):
    frame = pd.DataFrame(POINTS, np.arange(180) % 7, ["x", "y"]).astype({"y": "Float64"})
    frame.to_parquet("table")
    graftwood("cluster table -k 3 -o out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.assign(cluster=TRUTH))


def test_text_becomes_numbers_in_parquet_where_nothing_is_lost(graftwood):
    Path("table").write_text(
        "id;x;n;spare;zip;serial;mass;note\n"
        "9007199254740993;1,5;1;0,25;02134;123456789012345678901;5 kg;7\n"
        "2;1.002,5;NA;;90210;5;6 kg;seven\n"
        "7;3;12;1;10001;6;7 kg;8\n"
    )
    graftwood("cluster table -k 1 --columns x,n,mass -o out.parquet")
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == {
        "id": [9007199254740993, 2, 7],
        "x": [1.5, 1002.5, 3],
        "n": [1, None, 12],
        "spare": [0.25, None, 1],
        "zip": ["02134", "90210", "10001"],
        "serial": ["123456789012345678901", "5", "6"],
        "mass": ["5 kg", "6 kg", "7 kg"],
        "note": ["7", "seven", "8"],
        "cluster": [0, None, 0],
    }


@pytest.mark.parametrize("start", ["PAR1", "x^2", "x\x01", "PK"])
@pytest.mark.parametrize("has_header", [True, False])
def test_text_is_not_taken_for_another_format(graftwood, start, has_header):
    table = TABLE.select(pl.lit(start).alias(start), "x", "y", last=pl.lit("PAR1"))
    Path("table").write_text(table.write_csv(include_header=has_header).rstrip())
    assert graftwood("cluster table -k 3 -o labels.npy").status == 0
    assert np.load("labels.npy").tolist() == TRUTH.tolist()


def test_an_arrays_text_that_is_not_unicode_costs_one_line(graftwood):
    rows = np.array([(0xFFFFFF, 65, 1.5)] * 3, "u4,u4,f8").view([("name", "U2"), ("x", "f8")])
    np.save("table.npy", rows)
    assert "damaged" in graftwood("cluster table.npy").error


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


FEW = TABLE[::30]
SOUND_FILES = [
    FEW.write_csv().encode(),
    FEW.write_csv(separator=" ").encode("utf-16"),
    gzip.compress(FEW.write_csv().encode(), mtime=0),
    saved(FEW.with_columns(vector=POINTS[::30]).write_parquet),
    saved(lambda file: np.save(file, POINTS[::30])),
    saved(lambda file: np.save(file, np.zeros(3, "f4,U2,M8[D],c8,2i2"))),
]


@st.composite
def damaged_files(draw):
    data = bytearray(draw(st.sampled_from(SOUND_FILES)))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(data) - 1))
        data[at : at + draw(st.integers(0, 1))] = draw(st.binary(max_size=1))
    return bytes(data)


CELLS = ["1", "0", "-2.5", "3,5", "1,234", "1e308", "1e-320", "inf", "NA", "", " ", "x", "id"]
CELLS += [
    "# 1",
    "#",
    "# a",
    '"',
    '"a\nb"',
    "$5",
    "5 kg",
    "007",
    "9" * 30,
    "\0",
    "é",
    "\uff15",
    "\r",
]
ragged_tables = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)).encode(),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=8),
    st.sampled_from(",;\t |"),
)
OPTIONS = ["", "--missing median --scale", "--columns 1,2", "-o out.parquet", "--truth 1"]
OPTIONS += ["--header", "--no-header", "--metric precomputed", "--save out.npz --columns 1"]


@pytest.mark.filterwarnings("error")
@settings(
    max_examples=400,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.binary() | ragged_tables | damaged_files(), options=st.sampled_from(OPTIONS))
def test_any_bytes_give_a_result_or_one_line(graftwood, data, options):
    Path("table").write_bytes(data)
    outcome = graftwood(f"cluster table --quiet {options}")
    if outcome.status:
        assert outcome.error.startswith("graftwood: ")
    else:
        assert outcome.messages == ""
        assert "-o " in options or b"cluster" in outcome.output
