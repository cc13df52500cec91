"""The commands, from the arguments to the files and messages."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from command_line import COMMAND, POINTS, TABLE, TRUTH, Outcome

import graftwood as gw


@pytest.mark.parametrize("options", ["", "-k 3", "-k 3 --method priority-mst", "-k 3 --scale"])
def test_rows_come_back_with_their_cluster(graftwood, options):
    outcome = graftwood(f"cluster trees.csv {options}")
    header, *rows = Path("trees.csv").read_text().splitlines()
    expected = [f"{row},{label}" for row, label in zip(rows, TRUTH, strict=True)]
    assert outcome.output.decode().splitlines() == [f"{header},cluster", *expected]
    assert "Columns used: x, y." in outcome.messages
    assert "Not used: id (an id), kind (text)." in outcome.messages
    assert "3 clusters of 90, 60, 30 rows" in outcome.messages


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("--rule product --alpha 0.5", {"rule": gw.Product(alpha=0.5)}),
        (
            "--rule thresholds --interconnectivity 0.3 --closeness 0.9",
            {"rule": gw.Thresholds(interconnectivity=0.3, closeness=0.9)},
        ),
        ("--min-cluster-size 15", {"rule": gw.Adaptive(min_cluster_size=15)}),
        ("--n-neighbors 4 --max-part-fraction 0.2", {"n_neighbors": 4, "max_part_fraction": 0.2}),
        ("--metric cosine --exact -j 1", {"metric": "cosine"}),
        ("--noise", {"noise": True}),
    ],
)
def test_options_reach_the_method(graftwood, options, parameters):
    points = np.vstack([POINTS, [[15, 15]]])
    np.save("points.npy", points)
    expected = gw.chameleon(points, 7, **parameters).labels.tolist()
    assert expected != gw.chameleon(points, 7).labels.tolist()
    assert graftwood(f"cluster points.npy -k 7 {options}").labels == expected


def test_columns_can_be_chosen(graftwood):
    by_x = gw.chameleon(POINTS[:, :1], 2).labels.tolist()
    for options in ["--columns X", "--columns 2", "--exclude y", "--columns 2-3 --exclude 3"]:
        assert graftwood(f"cluster trees.csv -k 2 {options}").labels == by_x
    assert "used: id, x." in graftwood("cluster trees.csv -k 2 --columns id,x").messages


def test_truth_is_scored_and_not_clustered(graftwood):
    TABLE.with_columns(kind=TRUTH // 2 * 1000.5).write_csv("trees.csv")
    messages = graftwood("cluster trees.csv -k 3 --truth kind").messages
    scores = gw.compare(TRUTH // 2, TRUTH)
    assert "Columns used: x, y." in messages
    assert f"accuracy 0.667, adjusted Rand {scores.adjusted_rand:.3f}, " in messages
    assert f"Rand {scores.rand:.3f}, Mirkin {scores.mirkin:.3f}" in messages


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_a_saved_model_knows_its_columns_and_their_scale(graftwood, scaling):
    stretched = TABLE.with_columns(pl.col("y") * 1e6, constant=0.1)
    stretched.write_csv("trees.csv")
    fitted = graftwood(f"cluster trees.csv -k 3 --scale {scaling} --save model.npz")
    assert fitted.labels == TRUTH.tolist()

    stretched.select("y", "constant", "x", age=2.5)[[170, 100, 0]].write_parquet("new.parquet")
    assert graftwood("predict model.npz new.parquet").labels == [2, 1, 0]
    stretched.select("x", "y", "constant").tail(2).write_csv("bare.csv", include_header=False)
    assert graftwood("predict model.npz bare.csv").labels == [2, 2]
    stretched.drop("y").write_csv("short.csv")
    assert "no column is named 'y'" in graftwood("predict model.npz short.csv").messages


def test_a_model_saved_from_python_predicts(graftwood):
    gw.priority_mst(POINTS, 3).save("model.npz")
    assert graftwood("predict model.npz trees.csv").labels == TRUTH.tolist()


def test_degrees_can_be_turned_into_radians(graftwood):
    across_date_line = np.column_stack([POINTS[:, 1], (POINTS[:, 0] + 360) % 360 - 180])
    np.save("places.npy", across_date_line)
    command = "cluster places.npy -k 3 --metric haversine"
    assert "pass --scale radians" in graftwood(command).messages
    assert graftwood(f"{command} --scale radians").labels == TRUTH.tolist()


def test_errors_about_places_name_the_cell_and_the_fix(graftwood):
    TABLE.select(lat="x", lon=pl.col("y") + 100).write_csv("degrees.csv")
    swapped = graftwood("cluster degrees.csv --metric haversine --scale radians --columns lon,lat")
    assert "line 2, column 2 (lon)" in swapped.error
    assert "is no latitude: give --columns as latitude,longitude" in swapped.error
    TABLE.select(lat=pl.col("x") / 100, lon=pl.col("y") / 100).write_csv("radians.csv")
    graftwood("cluster radians.csv --metric haversine --save model.npz")
    assert "fit the model with --scale radians" in graftwood("predict model.npz degrees.csv").error


def test_the_librarys_errors_point_into_the_file(graftwood):
    Path("huge.csv").write_text("name,x,y\na,,1\nb,1.5,2\nc,2.5,1e200\nd,3.5,1\n")
    assert "line 4" in graftwood("cluster huge.csv").error
    Path("tiny.csv").write_text("name,x,y\na,,1\nb,0,2\nc,1e-200,2\nd,3.5,1\n")
    assert "lines 3, 4" in graftwood("cluster tiny.csv").error


@pytest.mark.parametrize(
    "arguments", ["--scale trees.csv -k 3", "-k 3 --scale trees", "--scale standard trees.csv -k 3"]
)
def test_scale_does_not_swallow_the_file(graftwood, arguments):
    for name in ["trees.csv", "trees"]:
        TABLE.with_columns(pl.col("y") * 1e6).write_csv(name)
    assert graftwood(f"cluster {arguments}").labels == TRUTH.tolist()


def test_the_suggested_cuts_are_printed(graftwood):
    best = gw.chameleon(POINTS).suggested_cuts[0]
    line = f"Suggested cuts (score): -k {best.n_clusters} ({best.score:.2g})"
    assert line in graftwood("cluster trees.csv").messages


def test_a_column_that_drowns_the_others_is_named(graftwood):
    assert "variance" not in graftwood("cluster trees.csv").messages
    TABLE.with_columns(pl.col("y") * 100).write_csv("trees.csv")
    assert "y holds 100.0% of the variance" in graftwood("cluster trees.csv").messages
    for options in ["--scale", "--columns y"]:
        assert "variance" not in graftwood(f"cluster trees.csv {options}").messages


def test_predict_can_add_its_confidence(graftwood):
    graftwood("cluster trees.csv -k 3 --save model.npz")
    Path("new.csv").write_text("x,y\n0,0\n15,0\n,3\n")
    written = graftwood("predict model.npz new.csv --confidence").table
    expected = gw.load("model.npz").membership([[0, 0], [15, 0]]).max(axis=1)
    assert written["confidence"].to_list() == [*expected.round(4), None]
    assert expected[0] > expected[1]


def test_distances_can_be_square_or_condensed(graftwood):
    np.save("condensed.npy", gw.distance_matrix(POINTS))
    square = pl.DataFrame(gw.distance_matrix(POINTS, square=True))
    square.with_row_index().write_csv("square.csv")
    for name in ["condensed.npy", "square.csv"]:
        command = f"cluster {name} -k 3 --metric precomputed --save model.npz"
        assert graftwood(command).labels == TRUTH.tolist()
    square.tail(2).write_csv("new.csv")
    assert graftwood("predict model.npz new.csv").labels == [2, 2]


def test_the_ending_chooses_the_output_format(graftwood):
    for name in ["out.csv", "out.tsv", "out.csv.gz", "out.parquet", "out.npy"]:
        outcome = graftwood(f"cluster trees.csv -k 3 --quiet -o {name}")
        assert outcome == Outcome(0, b"", "")
    expected = TABLE.with_columns(cluster=TRUTH)
    assert pl.read_csv("out.csv").equals(expected)
    assert pl.read_csv("out.tsv", separator="\t").equals(expected)
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == Path("out.csv").read_bytes()
    assert pl.read_parquet("out.parquet").schema == expected.schema
    assert pl.read_parquet("out.parquet").equals(expected)
    assert np.load("out.npy").tolist() == TRUTH.tolist()


def test_an_earlier_cluster_column_is_kept(graftwood):
    graftwood("cluster trees.csv -k 3 -o first.csv")
    second = pl.read_csv(graftwood("cluster first.csv -k 1").output)
    assert second["cluster"].to_list() == TRUTH.tolist()
    assert second["cluster_2"].to_list() == [0] * len(TRUTH)


def test_a_column_of_vectors_is_clustered_and_written(graftwood):
    pl.DataFrame({"vector": POINTS}).write_parquet("vectors.parquet")
    written = pl.read_csv(graftwood("cluster vectors.parquet -k 3").output)
    assert written["vector"].str.json_decode(pl.List(pl.Float64)).to_list() == POINTS.tolist()
    assert written["cluster"].to_list() == TRUTH.tolist()


def test_pictures_are_saved(graftwood):
    TABLE.rename({"x": r"$\price$"}).write_csv("trees.csv")
    assert graftwood("cluster trees.csv --plot rows.png --dendrogram tree.svg").status == 0
    assert Path("rows.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in Path("tree.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["bell\x07", "身高"])
def test_any_name_gives_valid_pictures_and_no_warning(graftwood, recwarn, name):
    TABLE.rename({"x": name}).write_csv("trees.csv")
    for ending in ["svg", "png", "pdf"]:
        outcome = graftwood(f"cluster trees.csv -q -o out.csv --plot rows.{ending}")
        assert outcome == Outcome(0, b"", "")
    assert not recwarn.list
    assert name.strip("\x07") in "".join(ElementTree.parse("rows.svg").getroot().itertext())


def test_places_are_drawn_with_longitude_across(graftwood):
    TABLE.rename({"x": "lat", "y": "lon"}).write_csv("places.csv")
    graftwood("cluster places.csv --metric haversine --scale radians --plot map.svg")
    across = ElementTree.parse("map.svg").find(".//*[@id='matplotlib.axis_1']")
    assert "lon (degrees)" in "".join(across.itertext())


def test_the_demo_finds_its_shapes(graftwood):
    report = graftwood("demo").output.decode()
    chameleon_score = float(report.split("adjusted Rand ")[1].split(",")[0])
    assert chameleon_score > 0.95
    assert "Priority merging, in" in report
    assert Path("graftwood-demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster absent.csv", "absent.csv"),
        ("cluster trees.csv -k 0", "--n-clusters"),
        ("cluster trees.csv -k 500 -o old.csv --plot new.png --save new.npz", "180"),
        ("cluster trees.csv --columns z -o old.csv", "trees.csv: no column is named 'z'"),
        ("cluster --scale minmx trees.csv", "'minmx' is not one of"),
        ("cluster trees.csv --metric precomputed --missing median", "distances"),
        ("predict old.csv trees.csv --confidence -o new.npy", "only the labels"),
        ("cluster trees.csv --exclude 1-4", "no column is left"),
        ("cluster trees.csv --method priority-mst", "-k"),
        ("cluster trees.csv --method priority-mst -k 2 --noise", "--noise doesn't apply"),
        ("cluster trees.csv --alpha 2", "--alpha doesn't apply to --rule adaptive"),
        ("cluster trees.csv --rule thresholds --closeness 1", "--interconnectivity"),
        ("cluster trees.csv --metric precomputed", "square"),
        ("cluster trees.csv --encoding morse", "morse"),
        ("cluster trees.csv --separator ::", "one character"),
        ("cluster trees.csv -o trees.csv", "also an input"),
        ("cluster trees.csv -o link.csv", "also an input"),
        ("cluster trees.csv --save ./trees.csv", "also an input"),
        ("cluster trees.csv -o old.csv --save old.csv", "two outputs"),
        ("cluster trees.csv -o absent/new.csv", "no folder absent"),
        ("cluster trees.csv -o new.xlsx", ".parquet"),
        ("cluster trees.csv --plot new.txt", "png"),
        ("predict old.csv trees.csv", "cannot load old.csv"),
        ("predict old.csv trees.csv -o old.csv", "also an input"),
    ],
)
def test_a_mistake_costs_one_line_and_no_file(graftwood, arguments, cause):
    Path("old.csv").write_text("precious")
    os.link("trees.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = graftwood(arguments)
    assert outcome.status != 0
    assert outcome.output == b""
    assert outcome.messages.count("\n") == 1
    assert cause in outcome.messages
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_interrupted_write_leaves_the_old_file(graftwood, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    Path("old.csv").write_text("precious")
    monkeypatch.setattr(pl.DataFrame, "write_csv", interrupt)
    assert graftwood("cluster trees.csv -o old.csv --plot new.png").status == 130
    assert sorted(path.name for path in Path().iterdir()) == ["old.csv", "trees.csv"]
    assert Path("old.csv").read_text() == "precious"


STALLED_WRITES = {
    "command": "from graftwood._cli.commands import run; "
    "run('cluster trees.csv -o old.csv --save new.npz'.split())",
    "save": "import graftwood as gw; gw.priority_mst([[0], [1]], 1).save('old.csv')",
}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("write", STALLED_WRITES.values(), ids=STALLED_WRITES)
def test_a_terminated_write_leaves_no_draft(graftwood, write):
    Path("old.csv").write_text("precious")
    stall = "import os, time; os.fsync = lambda _: (print(flush=True), time.sleep(60))"
    script = [sys.executable, "-c", f"{stall}; {write}"]
    with subprocess.Popen(script, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert list(Path().glob(".graftwood-*"))
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert sorted(path.name for path in Path().iterdir()) == ["old.csv", "trees.csv"]
    assert Path("old.csv").read_text() == "precious"


def test_a_write_leaves_the_programs_signal_handlers_as_they_were(graftwood):
    for handler in [signal.default_int_handler, signal.SIG_DFL]:
        signal.signal(signal.SIGTERM, handler)
        assert graftwood("cluster trees.csv -o out.csv --save model.npz").status == 0
        assert signal.getsignal(signal.SIGTERM) is handler


needs_a_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")


@needs_a_full_device
@pytest.mark.parametrize(
    "target",
    ["-o a.csv", "-o a.csv.gz", "-o a.parquet", "-o a.npy", "--save a.npz", "--plot a.pdf"],
)
def test_a_full_disk_costs_one_line_that_names_the_file(graftwood, target):
    name = target.split()[1]
    Path(name).symlink_to("/dev/full")
    error = graftwood(f"cluster trees.csv {target}").error
    assert error == f"graftwood: {name}: No space left on device\n"


@needs_a_full_device
def test_a_full_disk_behind_standard_output_costs_one_line(graftwood):
    TABLE.head(20).write_csv("few.csv")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, "cluster", "few.csv"], stdout=full, stderr=subprocess.PIPE)
    assert done.stderr == b"graftwood: standard output: No space left on device\n"
    assert done.returncode == 1


def test_a_disk_that_takes_no_byte_is_found_before_the_fit(graftwood):
    resource = pytest.importorskip("resource")
    limited = subprocess.run(
        # The fit would fail too, with another message.
        [*COMMAND, "cluster", "trees.csv", "-k", "500", "-o", "out.parquet"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
    )
    assert limited.stderr == b"graftwood: out.parquet: File too large\n"


def test_it_works_in_a_pipe(graftwood):
    packed = gzip.compress(Path("trees.csv").read_bytes())
    done = subprocess.run([*COMMAND, "cluster", "-", "-k3"], input=packed, capture_output=True)
    assert Outcome(done.returncode, done.stdout, done.stderr).labels == TRUTH.tolist()
    assert b"\r" not in done.stderr.replace(os.linesep.encode(), b"\n")


def test_a_redirected_input_is_not_overwritten(graftwood):
    with Path("trees.csv").open() as file:
        arguments = [*COMMAND, "cluster", "-", "-o", "trees.csv"]
        done = subprocess.run(arguments, stdin=file, capture_output=True)
    assert b"also an input" in done.stderr
    assert pl.read_csv("trees.csv").equals(TABLE)


def test_a_reader_that_stops_early_is_no_error(graftwood):
    pl.concat([TABLE] * 200).write_csv("long.csv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "cluster", "long.csv", "--save=m.npz"], **pipes) as process:
        assert process.stdout.readline() == b"id,x,y,kind,cluster\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert len(gw.load("m.npz").labels) == 200 * len(TABLE)


def test_a_terminal_gets_progress(graftwood, monkeypatch):
    np.save("many.npy", np.random.default_rng(0).normal(size=(20_000, 2)))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "100%" in graftwood("cluster many.npy -k 2 -o out.npy").messages


def test_without_its_libraries_it_says_what_to_install():
    script = "import sys; sys.modules['polars'] = None; import graftwood.__main__ as m; m.main()"
    done = subprocess.run([sys.executable, "-c", script, "demo"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert 'pip install ".[cli]"' in done.stderr
