"""A description says what sets each cluster apart, in numbers that the data bears out."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from command_line import POINTS, TRUTH

import graftwood as gw

RNG = np.random.default_rng(2)
RESULT = gw.chameleon(POINTS, 3)
COLUMNS = {
    "chance": RNG.normal(size=len(TRUTH)),
    "coin": RNG.choice(["heads", "tails"], len(TRUTH)).tolist(),
    "year": np.array([2008, 2007, 2009])[TRUTH],
    "mass": RNG.normal(np.array([3000, 3000, 5000])[TRUTH], 100).round(),
    "kind": np.array(["oak", "ash", "elm"])[TRUTH].tolist(),
}
TOPICS = ["Why did my top up fail?", "I lost my card.", "What is the exchange rate?"]
TEXTS = [f"Hello, {TOPICS[label]} {'Thanks' * (row % 2)}" for row, label in enumerate(TRUTH)]


def test_telling_columns_are_named_and_chance_ones_are_not():
    description = RESULT.describe(COLUMNS)
    assert [(p.cluster, p.size) for p in description] == [(0, 90), (1, 60), (2, 30)]
    assert str(description[0].measures[0]) == "year 2008 (others 2007 to 2009)"
    assert description[2].name == "year 2009, high mass"
    assert [p.categories for p in description] == [
        (("kind", kind, 1, 0),) for kind in ("oak", "ash", "elm")
    ]
    assert "chance" not in repr(description)


@pytest.mark.parametrize("decimals", [0, 3])
def test_spreads_are_those_of_the_cluster_and_of_the_rest(decimals):
    values = np.random.default_rng(0).normal(2 * TRUTH).round(decimals)
    values[::7] = np.nan
    for profile in RESULT.describe({"v": values}):
        (measure,) = profile.measures
        assert measure.side == ["low", "mid", "high"][profile.cluster]
        is_inside = profile.cluster == TRUTH
        for spread, rows in (measure.inside, is_inside), (measure.others, ~is_inside):
            expected = np.nanquantile(values[rows], [0.1, 0.5, 0.9], method="nearest")
            assert list(spread) == expected.tolist()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_every_kind_of_frame_gives_the_same(make):
    odd = {
        "gaps": [None if row % 5 == 0 else 10 * int(label) for row, label in enumerate(TRUTH)],
        "flag": [None if row % 9 == 0 else bool(label == 1) for row, label in enumerate(TRUTH)],
        "day": np.datetime64("2024-05-01", "ms") + TRUTH * np.timedelta64(1, "D"),
        "vector": POINTS.tolist(),
        "empty": [None] * len(TRUTH),
    }
    frame = make(COLUMNS | odd)
    description = RESULT.describe(frame, make({"text": TEXTS})["text"])
    assert list(description) == list(RESULT.describe(COLUMNS | odd, TEXTS))
    assert {"day 2024-05-02", "flag True"} < {
        f"{c.column} {c.value}" for c in description[1].categories
    }
    assert "gaps 20 (others 0)" in map(str, description[2].measures)


def test_pandas_rows_go_by_position_and_categories_stay_categories():
    frame = pd.DataFrame({"ward": pd.Categorical(TRUTH + 7)}, index=np.arange(len(TRUTH))[::-1])
    assert RESULT.describe(frame)[0].summary == "ward 7 100% (others 0%)"


def test_fitted_columns_are_told_in_their_own_units_also_after_loading(tmp_path):
    features = gw.Features(("x", "y"), shift=np.array([100.0, 0]), scale=np.array([10.0, 1]))
    gw.priority_mst(POINTS, 3).with_features(features).save(tmp_path / "saved")
    measure = gw.load(tmp_path / "saved").describe()[1].measures[0]
    assert (measure.column, measure.side) == ("x", "high")
    assert measure.inside.median == pytest.approx(400, abs=5)


def test_close_values_get_the_digits_that_tell_them_apart():
    latitude = np.where(TRUTH == 0, 51.5074, 51.5012) + np.linspace(0, 1e-6, len(TRUTH))
    assert RESULT.describe({"lat": latitude})[0].summary == "lat 51.51 (others 51.5)"


def test_examples_are_central_and_differ():
    result = gw.chameleon(np.repeat(POINTS, 2, axis=0), 3)
    for profile, medoid in zip(result.describe(), result.medoids, strict=True):
        rows = np.array(profile.examples)
        assert (result.labels[rows] == profile.cluster).all()
        assert len(set(rows // 2)) == 4
        assert rows[0] // 2 == medoid // 2


def test_keywords_are_what_other_clusters_lack():
    description = RESULT.describe(texts=[None, *TEXTS[1:]])
    words = [set(" ".join(profile.keywords).split()) for profile in description]
    expected = [{"top", "up", "fail"}, {"lost", "card"}, {"exchange", "rate"}]
    assert words == expected
    assert description[2].name == "exchange rate"
    assert description[1].texts == tuple(TEXTS[row] for row in description[1].examples)


@pytest.mark.parametrize(
    ("topics", "keywords"),
    [
        (["汇率", "密码", "退款"], ("汇率",)),
        (["किताब", "पानी", "घर"], ("किताब",)),
        (["", "?", "the"], ()),
    ],
)
def test_keywords_in_other_scripts_or_none(topics, keywords):
    assert RESULT.describe(texts=np.array(topics)[TRUTH])[0].keywords == keywords


def test_a_large_result_describes_even_its_smallest_cluster():
    points = np.random.default_rng(0).normal(size=(200_000, 1))
    points[:12] += 1000
    description = gw.chameleon(points, 2, rule=gw.Adaptive(5)).describe()
    assert [profile.size for profile in description] == [199_988, 12]
    assert description[1].measures[0].inside.median == pytest.approx(1000, abs=2)


def test_a_fit_on_distances_is_described_by_what_is_given():
    result = gw.chameleon(gw.knn(POINTS, 15), 3)
    assert result.describe()[0].summary == "nothing sets it apart"
    profile = result.describe(COLUMNS)[1]
    assert profile.categories[0].value == "ash"
    assert TRUTH[list(profile.examples)].tolist() == [1] * 4


def test_it_prints_text_as_text_and_becomes_a_frame():
    hostile = "<img src=x>\x1b[2J\n"
    description = RESULT.describe({hostile: TRUTH}, [hostile] * len(TRUTH))
    assert "<img" not in description._repr_html_()
    assert "&lt;img src=x&gt;" in description._repr_html_()
    assert "\x1b" not in repr(description) + description[0].summary
    assert "and 10 more" in repr(RESULT.cut(30).describe())
    frame = RESULT.describe(COLUMNS).to_frame()
    assert frame.loc[2, ["size", "categories"]].tolist() == [30, "kind elm 100% (others 0%)"]


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"frame": pd.DataFrame(COLUMNS)[:100]}, ValueError, "frame has 100 rows, .* has 180"),
        ({"texts": TEXTS * 2}, ValueError, "texts has 360 rows, .* has 180"),
        ({"frame": TEXTS}, TypeError, "frame must be .* not list"),
        ({"texts": "text"}, TypeError, "texts must be .* not str"),
        ({"texts": TRUTH}, TypeError, "which is not text"),
    ],
)
def test_bad_input_is_named(given, error, message):
    with pytest.raises(error, match=message):
        RESULT.describe(**given)


def test_the_command_line_describes_in_the_files_units(graftwood):
    messages = graftwood("cluster trees.csv --exclude id --scale -k 3").messages
    median = np.quantile(POINTS[TRUTH == 1, 0], 0.5, method="nearest")
    assert f"  1 (60 rows): x {median:.3g} (others " in messages
    assert "kind ash, grey 100% (others 0%)" in messages
    assert "ash" not in graftwood("cluster trees.csv --exclude id,kind -k 3").messages
    assert "  0 (90 rows): oak; " in graftwood("cluster trees.csv --text kind -k 3").messages
    assert "column 2 (x) is not" in graftwood("cluster trees.csv --text x").error
