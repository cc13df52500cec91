"""A column or a row is left out only on the evidence of its values, or of the file's metadata."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import POINTS, TRUTH

FRAME = pd.DataFrame(POINTS, columns=["x", "y"])
JOINED = pd.concat([FRAME[:100], FRAME[100:].reset_index(drop=True)])
ROWS = np.arange(len(FRAME))

INDEXED = {
    "repeating": JOINED,
    "two levels": pd.concat({7: FRAME[:100], 900: FRAME[100:]}),
    "floats": FRAME.set_axis(ROWS % 7 * 100.5),
    "read back": JOINED.reset_index(names="Unnamed: 0"),
    "reset": JOINED.reset_index(),
    "shuffled and reset": JOINED.set_axis(JOINED.index * 7 % 100).reset_index(),
    "only the outer level named": pd.concat({"a": JOINED[:100], "b": JOINED[100:]}, names=["part"]),
    "numbered columns": JOINED.set_axis(["0", "1"], axis=1),
}


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
@pytest.mark.parametrize("frame", INDEXED.values(), ids=INDEXED)
def test_a_pandas_index_is_no_measurement(graftwood, frame, write):
    getattr(frame, write)("table")
    outcome = graftwood("cluster table -k 3 -o labels.npy")
    assert f"Read 180 rows. Columns used: {', '.join(frame.columns[-2:])}." in outcome.messages
    assert np.load("labels.npy").tolist() == TRUTH.tolist()


def test_a_named_index_is_left_out_unless_it_is_asked_for(graftwood):
    FRAME.assign(plot=ROWS % 9 * 100).set_index("plot").to_parquet("table")
    assert "Not used: plot (the index)." in graftwood("cluster table").messages
    assert "used: plot, x." in graftwood("cluster table --columns plot,x").messages


def test_an_index_is_still_known_after_a_round_trip(graftwood):
    JOINED.to_parquet("table")
    graftwood("cluster table -k 3 -o first.csv")
    assert "Columns used: x, y." in graftwood("cluster first.csv").messages


def test_a_series_keeps_its_header(graftwood):
    JOINED["x"].rename(None).to_csv("table")
    assert "Read 180 rows. Columns used: 0." in graftwood("cluster table").messages


def test_a_repeating_index_without_a_header_is_asked_about(graftwood):
    JOINED.to_csv("table", header=False)
    assert "--exclude 1" in graftwood("cluster table").error


SHUFFLED = np.random.default_rng(0).permutation(ROWS)
MEASUREMENTS = {
    "key": ROWS * 7 % 12,
    "year": 1840 + SHUFFLED,
    "Year": 1840 + ROWS,
    "month": [f"{row % 12 + 1:02}" for row in ROWS],
    "bearing": [f"{row * 37 % 360:03}" for row in ROWS],
    "target": 500 + ROWS % 9 * 50,
    "index": ROWS * 5 % 11,
    "floor number": ROWS % 9,
}


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_what_may_be_a_measurement_is_used(graftwood, name, place):
    frame = FRAME.copy()
    frame.insert(place, name, MEASUREMENTS[name])
    frame.to_csv("songs.csv", index=False)
    assert f"Columns used: {', '.join(frame.columns)}." in graftwood("cluster songs.csv").messages


@pytest.mark.parametrize("depths", [20 + SHUFFLED, 5 * ROWS], ids=["filling a range", "rising"])
def test_a_later_column_that_never_repeats_is_used(graftwood, depths):
    FRAME.assign(depth=depths).to_csv("table", index=False)
    assert "Columns used: x, y, depth." in graftwood("cluster table").messages


def test_the_months_of_one_year_are_not_row_numbers(graftwood):
    FRAME[::15].assign(month=range(1, 13)).to_csv("table", index=False)
    assert "Columns used: x, y, month." in graftwood("cluster table").messages


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("case", SHUFFLED + 1, "row numbers"),
        ("key", SHUFFLED * 31, "row numbers"),
        ("user_id", ROWS % 9 * 31, "an id"),
        ("label", ROWS % 10, "labels"),
    ],
)
def test_what_cannot_be_a_measurement_is_reported(graftwood, name, values, reason):
    FRAME.assign(**{name: values}).to_csv("table", index=False)
    assert f"Not used: {name} ({reason})." in graftwood("cluster table").messages


SALES = (FRAME + 50).assign(shop="a shop")
GROUPS = [SALES[group == TRUTH] for group in range(3)]


def total(*parts):
    return pd.concat(parts)[["x", "y"]].sum().round(2).to_frame().T.assign(shop="sum")


def under(*groups):
    return [part for group in groups for part in (group, total(group))]


WITH_TOTALS = {
    "under the header": [total(SALES), SALES],
    "at the end": [SALES, total(SALES)],
    "at both ends": [total(SALES), SALES, total(SALES)],
    "subtotals": under(*GROUPS),
    "subtotals and a total": [*under(*GROUPS), total(SALES)],
    "a total and subtotals": [total(SALES), *under(*GROUPS)],
    "subtotals above their rows": [part for group in GROUPS for part in (total(group), group)],
    "a group of one row": under(SALES[:50], SALES[50:51], SALES[51:120], SALES[120:]),
    "small groups": under(*(SALES[start : start + 3] for start in range(0, 180, 3))),
    "three levels": [
        *under(SALES[:40], SALES[40:90]),
        total(SALES[:90]),
        *under(*GROUPS[1:]),
        total(SALES[90:]),
        total(SALES),
    ],
    "a sum beside a mean": [SALES, total(SALES).assign(y=SALES["y"].mean())],
    "a sum beside a gap": [SALES, total(SALES).assign(y=np.nan)],
}


@pytest.mark.parametrize("parts", WITH_TOTALS.values(), ids=WITH_TOTALS)
def test_totals_get_no_cluster_and_are_reported(graftwood, parts):
    sheet = pd.concat(parts)
    sheet.to_csv("sales.csv", index=False)
    is_total = (sheet["shop"] == "sum").to_numpy()
    outcome = graftwood("cluster sales.csv -k 3 --missing median")
    assert outcome.table["cluster"].is_null().to_list() == is_total.tolist()
    assert outcome.table["cluster"].drop_nulls().to_list() == TRUTH.tolist()
    assert f"Left out {is_total.sum()} row" in outcome.messages
    assert f" {is_total.argmax() + 2}" in outcome.messages.split("of totals:")[1]


def test_a_total_does_not_hide_row_numbers(graftwood):
    numbered = SALES[["x", "y"]].assign(n=ROWS + 1)
    numbered.loc["Total"] = numbered.sum()
    numbered.to_csv("sales.csv")
    assert graftwood("cluster sales.csv -k 3").labels == [*TRUTH, None]


@pytest.mark.parametrize("row", [0, 100, 179])
def test_a_real_row_named_total_is_data(graftwood, row):
    SALES.assign(shop=np.where(row == ROWS, "Total", "Esso")).to_csv("oil.csv", index=False)
    assert graftwood("cluster oil.csv -k 3").labels == TRUTH.tolist()


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_rows_that_add_up_by_chance_are_data(graftwood, columns):
    rng = np.random.default_rng(columns)
    for rows in [30, 200]:
        shape = (rows, columns)
        tables = [rng.integers(0, 2, shape), rng.integers(-2, 3, shape), rng.poisson(0.4, shape)]
        tables += [rng.normal(size=shape).round(1), rng.lognormal(0, 3, shape)]
        design = np.column_stack([np.tile([10, 20, 30], rows), np.arange(rows).repeat(3)])
        tables = [rng.integers(1, 6, shape), design, *tables]
        for table in [*tables, np.repeat(tables[-1], 2, axis=0), np.zeros(shape)]:
            pd.DataFrame(table).add_prefix("c").to_csv("table", index=False)
            assert None not in graftwood("cluster table -k 1").labels


def lines(separator, columns):
    table = np.column_stack([POINTS, POINTS[:, 0]])[:, :columns]
    return "".join(separator.join(map(str, row)) + "\n" for row in table)


@pytest.mark.parametrize(
    ("comment", "separator", "columns"),
    [
        ("# made by hand", " ", 3),
        ("# made by hand", ",", 1),
        ("# made by hand", ",", 2),
        ("# measured yesterday", " ", 2),
        ("#made by hand", " ", 3),
        ("# made by hand, in May", ",", 2),
        ("# from Ann\n# 180 2", " ", 2),
    ],
)
def test_a_comment_is_no_header(graftwood, comment, separator, columns):
    Path("table").write_text(f"{comment}\n{lines(separator, columns)}")
    outcome = graftwood("cluster table -k 2")
    assert outcome.table.columns[0] == "column_1"
    assert outcome.table.height == len(POINTS)
    assert "Skipped line" in outcome.messages


@pytest.mark.parametrize("header", ["", "item,x,y\n", "# made by hand\n"])
@pytest.mark.parametrize("others", ["# {}", "item {}", "{}"])
def test_a_row_may_begin_with_a_number_sign(graftwood, header, others):
    names = ["# 1", *(others.format(row + 1) for row in ROWS[1:])]
    rows = zip(names, lines(",", 2).splitlines(), strict=True)
    Path("table").write_text(header + "".join(f"{name},{row}\n" for name, row in rows))
    outcome = graftwood("cluster table -k 3")
    assert outcome.labels == TRUTH.tolist()
    assert outcome.table[0, 0] == "# 1"
