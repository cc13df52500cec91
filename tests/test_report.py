"""What a report's file holds. test_report_in_browser.py uses the page."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from command_line import POINTS, TABLE, TRUTH
from samples import TESTS

import graftwood as gw

RESULT = gw.chameleon(POINTS, 3)


def content_of(path):
    found = re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))
    return json.loads(found[1])


def test_each_level_is_a_cut_with_its_own_description_and_stability(tmp_path):
    result = gw.priority_mst(POINTS, 6)
    result.report(tmp_path / "page.html")
    content = content_of(tmp_path / "page.html")
    rows, above = content["rows"], None
    assert [len(level["clusters"]) for level in content["levels"]] == [2, 6, 12]
    for level in content["levels"]:
        cut = result.cut(len(clusters := level["clusters"]))
        assert (
            np.take(level["labelOfGroup"], rows["groups"]).tolist()
            == cut.labels[rows["numbers"]].tolist()
        )
        assert [cluster["stability"] for cluster in clusters] == cut.stability().round(2).tolist()
        assert [cluster["name"] for cluster in clusters] == cut.describe().names
        if above:
            assert [clusters[label]["parent"] for label in cut.labels] == above.labels.tolist()
        above = cut


def test_many_long_texts_are_sampled(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40_000, 2))
    points[:12] += 1000
    gw.chameleon(points, 2, rule=gw.Adaptive(5)).report(
        tmp_path / "page.html", texts=["<" * 3000] * len(points)
    )
    assert (tmp_path / "page.html").stat().st_size < 12e6
    assert set(content_of(tmp_path / "page.html")["rows"]["numbers"]) > set(range(12))
    assert "a sample of" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (3, 5), (7, 1)])
def test_tiny_results_have_one(tmp_path, shape):
    gw.chameleon(np.random.default_rng(0).normal(size=shape)).report(tmp_path / "page.html")
    assert len(content_of(tmp_path / "page.html")["map"]["places"][0]) == shape[0]


def test_an_old_file_has_one_that_says_what_it_lacks(tmp_path):
    result = gw.load(TESTS / "fixtures/format-1-chameleon.npz")
    result.report(tmp_path / "page.html", layout=np.zeros((len(result.labels), 2)))
    assert "no stability, since the result was saved" in (tmp_path / "page.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"layout": POINTS[:5]}, "layout has 5 rows, but there are 180"),
        ({"layout": POINTS * [1, np.nan]}, "layout must be finite"),
        ({"texts": ["a"]}, "texts has 1 rows, but the result has 180"),
        ({"row_numbers": TRUTH - 1}, "row_numbers must be from 0"),
    ],
)
def test_bad_input_leaves_the_old_file(tmp_path, given, message):
    (page := tmp_path / "page.html").write_text("old")
    with pytest.raises(ValueError, match=message):
        RESULT.report(page, **given)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_command_line_numbers_rows_as_the_file_does(graftwood, tmp_path):
    TABLE.with_columns(TABLE["x"].clone().scatter(1, None)).write_csv("gaps.csv")
    assert graftwood("cluster gaps.csv -k 3 --text kind --report page.html").status == 0
    rows = content_of(tmp_path / "page.html")["rows"]
    assert sorted(rows["numbers"]) == [1, *range(3, 181)]
    assert rows["texts"] == [TABLE["kind"][number - 1] for number in rows["numbers"]]
    assert [column["name"] for column in rows["columns"]] == ["x", "y"]
    assert "also an input" in graftwood("cluster gaps.csv --report gaps.csv").error


def test_a_missing_extra_is_named():
    code = """
import io, sys
for package in "jinja2 pandas plotly scipy sklearn umap".split():
    sys.modules[package] = None
import graftwood as gw
from graftwood._cli.commands import run
result = gw.chameleon([[0], [1], [8], [9]], 2)
uses = result.layout, result.describe().to_frame, lambda: result.describe(texts=list("abcd"))
for use in *uses, lambda: result.report(io.BytesIO()):
    try:
        use()
    except ImportError as error:
        print(error, file=sys.stderr)
run(["cluster", "-", "--report", "page.html"])
"""
    said = subprocess.run(
        [sys.executable, "-c", code], input="", capture_output=True, text=True
    ).stderr
    assert re.findall(r'install "\.\[(\w+)\]"', said) == [
        "layout",
        "pandas",
        "sklearn",
        "report",
        "report",
    ]
