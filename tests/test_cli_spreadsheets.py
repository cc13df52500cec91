"""Gaps, encodings, units and categories."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command_line import POINTS, TABLE, TRUTH

import graftwood as gw


def with_cells(column, cells, table=TABLE):
    text = table[column].cast(pl.String).scatter(list(cells), list(cells.values()))
    return table.with_columns(text)


def blanked(rows):
    return [None if row in rows else label for row, label in enumerate(TRUTH)]


GAPS = {0: None, 5: "NA", 100: "#DIV/0!", 179: "NaN"}


def test_a_row_with_a_gap_stays_without_a_cluster(graftwood):
    with_cells("kind", {7: None}, with_cells("y", GAPS)).write_csv("trees.csv")
    outcome = graftwood("cluster trees.csv -k 3 --truth kind")
    assert outcome.labels == blanked(GAPS)
    assert outcome.table["y"][100] == "#DIV/0!"
    assert "4 rows with gaps: lines 2, 7, 102, 181." in outcome.messages
    assert "Not scored: 1 row with no class." in outcome.messages
    assert "adjusted Rand 1.000" in outcome.messages
    graftwood("cluster trees.csv -k 3 -o labels.npy")
    assert np.flatnonzero(np.load("labels.npy") == -1).tolist() == list(GAPS)
    assert "line 2, column 3 (y)" in graftwood("cluster trees.csv --missing error").error


@pytest.mark.parametrize("row", ["oak,NA,NA", "oak,,1.5", ",?,?"])
def test_a_first_row_with_gaps_is_no_header(graftwood, row):
    rows = TABLE.select("kind", "x", "y").write_csv(include_header=False)
    Path("bare.csv").write_text(f"{row}\n{rows}")
    assert graftwood("cluster bare.csv -k 3").labels == [None, *TRUTH]


@pytest.mark.parametrize("cell", ["about 10", "inf", "1O.5"])
@pytest.mark.parametrize("missing", ["skip", "median"])
def test_a_mistake_is_no_gap(graftwood, cell, missing):
    with_cells("y", {3: None, 8: cell}).write_csv("trees.csv")
    error = graftwood(f"cluster trees.csv --missing {missing}").error
    assert f"line 10, column 3 (y): {cell!r}" in error


def test_medians_fill_gaps_and_the_model_keeps_them(graftwood):
    with_cells("y", {170: None}).write_csv("trees.csv")
    filled = graftwood("cluster trees.csv -k 3 --missing median --scale --save model.npz")
    assert filled.labels[165:175] == [2] * 5 + [0] + [2] * 4
    assert filled.table["y"][170] is None
    assert gw.load("model.npz").features.fill[1] == np.median(np.delete(POINTS[:, 1], 170))

    Path("new.csv").write_text("x,y\n0,30\n0,\n0,31\n")
    assert graftwood("predict model.npz new.csv").labels == [2, None, 2]
    assert graftwood("predict model.npz new.csv --missing median").labels == [2, 0, 2]
    Path("new.csv").write_text("x,y\nNA,NA\n")
    assert graftwood("predict model.npz new.csv").labels == [None]
    assert graftwood("predict model.npz new.csv --missing median").labels == [0]


def test_a_table_with_no_whole_row_says_what_to_do(graftwood):
    Path("table").write_text("x,y\n1.5,\n,2.5\n3.5,\n")
    assert "every row has a gap, in y (2), x (1)" in graftwood("cluster table").error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["señor", "£", "“20 °C” €", "ÀÉÎÕÜ"])
def test_text_comes_through_in_any_usual_encoding(graftwood, encoding, name):
    for table in [TABLE.head(2), TABLE]:
        Path("table").write_bytes(with_cells("kind", {1: name}, table).write_csv().encode(encoding))
        outcome = graftwood("cluster table -k 1")
        assert outcome.table["kind"][1] == name
        is_named = f"Read the text as {encoding}." in outcome.messages
        assert is_named == ("Read the text" in outcome.messages) == ("utf-8" not in encoding)


def test_another_encoding_can_be_named(graftwood):
    Path("table").write_bytes("name,x\n身高,1.5\n".encode("gbk"))
    assert graftwood("cluster table --encoding gbk").table["name"][0] == "身高"
    assert "line 2 is not utf-8" in graftwood("cluster table --encoding utf8").error


@pytest.mark.parametrize("form", ["{} kg", "{}kg", "${}", "{} €", "{}%", "R$ {}", "{} sq ft"])
def test_a_column_in_one_unit_is_numeric(graftwood, form):
    written = pl.format(form, "y").alias("y")
    with_cells("y", {4: "n/a"}, TABLE.with_columns(written)).write_csv("trees.csv")
    outcome = graftwood("cluster trees.csv -k 3")
    assert outcome.labels == blanked({4})
    assert outcome.table["y"][0] == form.format(POINTS[0, 1])
    TABLE.select(written).write_csv("alone.csv")
    assert graftwood("cluster alone.csv -k 2").labels == (TRUTH // 2).tolist()


# Only the kind tells the groups apart.
KINDS = TABLE.select("kind", size=np.random.default_rng(2).normal(5, 0.05, len(TRUTH)))


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
def test_named_text_counts_as_categories(graftwood, write):
    table = with_cells("kind", {1: " oak ", 2: "NA"}, KINDS).cast({"kind": pl.Categorical})
    getattr(table, write)("table")
    outcome = graftwood("cluster table -k 3 --columns size,kind --save model.npz")
    assert outcome.labels == blanked({2})
    assert "Columns used: size, kind (3 categories)." in outcome.messages

    Path("new.csv").write_text("kind,size\n=elm,5\nyew,5\n,5\noak,5\n")
    outcome = graftwood("predict model.npz new.csv")
    elm, yew, gap, oak = outcome.labels
    assert (elm, gap, oak) == (2, None, 0)
    assert yew in (0, 1, 2)
    assert "New in kind, and so equally far from each known category: 'yew'." in outcome.messages
    assert graftwood("predict model.npz new.csv --missing median").labels[2] == 0


def test_scaling_leaves_categories_alone_and_python_can_use_the_model(graftwood):
    KINDS.write_csv("table")
    graftwood("cluster table -k 3 --columns kind,size --scale --save model.npz")
    gw.load("model.npz").cut(2).save("again.npz")
    features = gw.load("again.npz").features
    assert features.names == ("kind==elm", "kind=ash, grey", "kind=oak", "size")
    assert features.categories == ("=elm", "ash, grey", "oak", "")
    np.testing.assert_allclose(features.scale, [1, 1, 1, KINDS["size"].std(ddof=0)])


def test_a_table_of_text_alone_can_be_clustered(graftwood):
    TABLE.select("kind", bark=pl.format("like {}", "kind")).write_csv("table")
    command = "cluster table -k 3 --columns kind,bark --metric hamming --save model.npz"
    assert graftwood(command).labels == TRUTH.tolist()
    Path("new.csv").write_text("bark;kind\nlike =elm;=elm\n")
    assert graftwood("predict model.npz new.csv").labels == [2]


def test_categories_that_differ_only_in_spelling_are_named(graftwood):
    with_cells("kind", {1: "Oak."}, KINDS).write_csv("table")
    messages = graftwood("cluster table --columns kind,size").messages
    assert "Alike in kind, but different categories: 'Oak.', 'oak'." in messages


def test_prose_is_refused_as_categories(graftwood):
    pl.DataFrame({"note": [f"note {row}" for row in range(1500)], "x": 1.5}).write_csv("table")
    assert "1500 different texts" in graftwood("cluster table --columns note,x").error


def test_features_must_fit_the_points():
    result = gw.priority_mst(POINTS, 3)
    with pytest.raises(ValueError, match="names must have an entry for each of the 2 columns"):
        result.with_features(gw.Features(names=("x",)))
    with pytest.raises(ValueError, match="both shift and scale"):
        result.with_features(gw.Features(shift=np.zeros(2)))
