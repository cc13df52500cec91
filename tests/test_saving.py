"""Saved and pickled results."""

import io
import json
import pickle
import re
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import TESTS, blobs, blobs_with_strays, python
from scipy.sparse import csr_array

import graftwood as gw

X = blobs_with_strays()
NEW = np.array([[0.5, 0.5], [41, 0], [60, 70], [79, 1]])


@pytest.fixture(scope="module")
def result():
    return gw.chameleon(pd.DataFrame(X, columns=["x", "y"]), 3, noise=True)


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "saved")
    return tmp_path / "saved"


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    with path.open("wb") as file:
        np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


@pytest.mark.parametrize(
    ("fit", "new"),
    [
        (lambda: gw.chameleon(X, noise=True), NEW),
        (lambda: gw.chameleon(X.astype(np.float32), 3, rule=gw.Product(), metric="cosine"), NEW),
        (lambda: gw.chameleon(gw.knn(X, 10), 3), gw.distance_matrix(NEW, X)),
        (
            lambda: gw.priority_mst(pd.DataFrame(X, columns=["x", "y"]), 3).cut(5),
            pd.DataFrame(NEW, columns=["y", "x"]),
        ),
    ],
)
def test_round_trips(fit, new, tmp_path):
    before = fit()
    before.save(tmp_path / "result.npz")
    for after in gw.load(tmp_path / "result.npz"), pickle.loads(pickle.dumps(before)):
        assert repr(after) == repr(before)
        for name in ("labels", "sizes", "linkage", "medoids", "outlier_scores", "suggested_cuts"):
            assert_array_equal(getattr(after, name), getattr(before, name))
        assert after.merge_scores.tobytes() == before.merge_scores.tobytes()
        assert_array_equal(after.cut(9).labels, before.cut(9).labels)
        assert_array_equal(after.predict(new), before.predict(new))
        assert_array_equal(after.membership(new), before.membership(new))


def test_another_process_predicts_the_same(result, saved, tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps(result))
    code = f"""
import pickle, sys, graftwood as gw
for result in gw.load(sys.argv[1]), pickle.load(open(sys.argv[2], "rb")):
    print(result.predict({NEW.tolist()}).tolist())
"""
    assert python(code, saved, tmp_path / "pickled").splitlines() == ["[0, 1, -1, 2]"] * 2


@pytest.mark.parametrize("method", ["chameleon", "priority_mst"])
def test_files_of_format_1_still_open(method):
    answers = json.loads((TESTS / "fixtures/format-1-answers.json").read_text())[method]
    result = gw.load(TESTS / f"fixtures/format-1-{method}.npz")
    assert result.method == method
    assert result.labels.tolist() == answers["labels"]
    assert result.cut(5).labels.tolist() == answers["labels_at_5"]
    assert result.predict(pd.DataFrame(answers["new_rows"])).tolist() == answers["predicted"]
    assert [list(cut) for cut in result.suggested_cuts] == answers["suggested_cuts"]


def test_files_of_format_2_still_open():
    answers = json.loads((TESTS / "fixtures/format-2-answers.json").read_text())
    result = gw.load(TESTS / "fixtures/format-2-sparse-weighted.npz")
    assert result.labels.tolist() == answers["labels"]
    assert result.cut(5).labels.tolist() == answers["labels_at_5"]
    assert result.predict(answers["new_rows"]).tolist() == answers["predicted"]
    assert result.medoids.tolist() == answers["medoids"]


def test_only_what_format_1_cannot_hold_is_saved_in_format_2(tmp_path):
    def version(result):
        result.save(tmp_path / "result.npz")
        with np.load(tmp_path / "result.npz") as archive:
            return archive["version"]

    assert version(gw.chameleon(X)) == 1
    assert version(gw.chameleon(X, sample_weight=2)) == version(gw.chameleon(csr_array(X))) == 2


def test_without_points(result, tmp_path):
    result.save(tmp_path / "small.npz", points=False)
    with np.load(tmp_path / "small.npz") as archive:
        assert "points" not in archive
    loaded = gw.load(tmp_path / "small.npz")
    assert_array_equal(loaded.cut(7).labels, result.cut(7).labels)
    with pytest.raises(ValueError, match=r"predict needs the points.*points=False"):
        loaded.predict(NEW)


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(OSError, match="disk full"):
        gw.priority_mst(blobs()[0], 2).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_missing_paths_are_named(result, tmp_path):
    for call in result.save, gw.load:
        with pytest.raises(FileNotFoundError, match=r"result\.npz"):
            call(tmp_path / "nowhere" / "result.npz")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data[:5000] + bytes(200) + data[5200:],
        lambda data: b"x,y\n1,2\n",
        lambda data: pickle.dumps([1, 2]),
    ],
)
def test_damaged_and_foreign_files_are_named(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match=re.escape(str(saved))):
        gw.load(saved)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": None}, "not a saved graftwood result"),
        ({"version": 3}, "version 3.*upgrade"),
        ({"weights": -np.ones(len(X))}, "weight of row 0"),
        ({"weights": np.zeros(len(X))}, "weights leave"),
        ({"steps": None}, "'steps' is missing"),
        ({"parents": np.ones(len(X), np.uint32)}, "merge tree"),
        ({"points": np.zeros((3, 2))}, "'points'"),
        ({"is_outlier": np.zeros(3, bool)}, "'is_outlier'"),
        ({"n_clusters": -1}, "n_clusters"),
        ({"metric": "furlongs"}, "furlongs"),
        ({"settings": np.array([print], object)}, "pickle"),
    ],
)
def test_wrong_contents_are_named(saved, changes, cause):
    rewrite(saved, **changes)
    with pytest.raises(ValueError, match=f"{re.escape(str(saved))}.*{cause}"):
        gw.load(saved)


def test_unknown_arrays_are_ignored_and_text_stays_text(saved):
    rewrite(saved, added_later=np.ones(3), settings="<script>")
    assert "&lt;script&gt;" in gw.load(saved)._repr_html_()


@pytest.mark.parametrize("name", ["added_later", "format", "spacing", "parents", "merge_scores"])
def test_an_array_that_inflates_is_not_read(saved, name):
    with np.load(saved) as archive:
        like = archive.get(name, np.zeros(1))
        huge = np.zeros((), "U8000000") if like.ndim == 0 else like[:1].repeat(8_000_000, axis=0)
        np.savez_compressed(saved.with_suffix(".npz"), **{**archive, name: huge})
    tracemalloc.start()
    try:
        if name == "added_later":
            gw.load(saved.with_suffix(".npz"))
        else:
            with pytest.raises(ValueError, match=name):
                gw.load(saved.with_suffix(".npz"))
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def damaged_bytes(data, rng):
    """Some bytes overwritten, cut out or put in, most often in the headers at either end."""
    at = rng.choice(
        [
            rng.integers(min(128, len(data))),
            len(data) - rng.integers(min(1500, len(data))),
            rng.integers(len(data)),
        ]
    )
    removed, added = rng.choice([[1, 1], [4, 4], [9, 0], [0, 9]])
    return data[:at] + rng.bytes(added) + data[at + removed :]


def damaged_member(data, rng):
    """A sound archive, in which one array has wrong bytes, a wrong shape or a wrong type."""
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w") as new:
        victim = rng.choice(old.namelist())
        for name in old.namelist():
            content = old.read(name)
            if name == victim and rng.random() < 0.6:
                content = damaged_bytes(content, rng)
            elif name == victim:
                header = io.BytesIO()
                shape = [(), (0,), (10**12,), (len(X), 10**10), (-1,), (len(X), 0)][rng.integers(6)]
                descr = rng.choice(["<f8", "<u4", "|b1", "<U0", "<U3", "|V8", "<M8[s]"]).item()
                fields = {"descr": descr, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(header, fields)
                content = header.getvalue() + rng.bytes(rng.choice([0, 1, 8, 12]))
            new.writestr(name, content)
    return output.getvalue()


@pytest.mark.parametrize("damage", [damaged_bytes, damaged_member])
@pytest.mark.filterwarnings("ignore")
def test_any_damage_gives_a_result_or_a_value_error(saved, damage):
    data, rng, n_opened = saved.read_bytes(), np.random.default_rng(0), 0
    for _ in range(400):
        saved.write_bytes(damage(data, rng))
        with suppress(ValueError):
            result = gw.load(saved)
            n_opened += 1
            repr(result), result.linkage, result.merge_scores, result.cut(5)
            result.predict(NEW), result.membership(NEW), result.medoids
    assert 0 < n_opened < 400
