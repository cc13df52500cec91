"""Threads, fork, Ctrl-C, progress and limits on memory."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from samples import NO_THREAD_LIMITS, both_methods, cloud, python

import graftwood as gw

X = cloud("clustered", 20_000, 2, seed=0)

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_in_a_forked_child():
    code = """
import os, signal, graftwood as gw
from samples import cloud

def fits():
    # A small fit runs on the calling thread, and a large one in the pool.
    return [
        fit(cloud("clustered", rows, 2, 0), 4).labels.tolist()
        for fit in (gw.chameleon, gw.priority_mst)
        for rows in (100, 20_000)
    ]

before = fits()
if os.fork() == 0:
    signal.alarm(120)  # Ends a child that hangs.
    os._exit(7 if fits() == before else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]), fits() == before)
"""
    assert python(code) == "7 True"


@both_methods
def test_fits_from_four_threads(fit):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: fit(X, 6).labels, range(4)))
    assert_array_equal(results, [fit(X, 6).labels] * 4)


@both_methods
def test_other_threads_run_during_a_fit(fit):
    """With switching all but off, the other thread gets a turn only if the fit gives up the GIL."""
    gate, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        assert not ran
        fit(X, 6)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


CALLS = {
    "chameleon": lambda **more: gw.chameleon(X, 6, **more).labels,
    "product": lambda **more: gw.chameleon(X[:4000], 6, rule=gw.Product(), **more).labels,
    "priority_mst": lambda **more: gw.priority_mst(X, 6, **more).labels,
    "priority_rounds": lambda **more: next(gw.priority_rounds(X, 6, **more)).merges,
    "knn": lambda **more: gw.knn(X, 6, **more).indices,
    "mst": lambda **more: gw.mst(X, **more).edges,
    "distance_matrix": lambda **more: gw.distance_matrix(X[:1000], **more),
}


@pytest.fixture
def ctrl_c():
    """A job that a script starts in the background ignores SIGINT."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_ctrl_c_in_any_phase(call, ctrl_c):
    reports = []
    expected = call(progress=lambda *report: reports.append(report))
    assert all(0 <= fraction <= 1 for _, fraction in reports)
    assert reports[-1][1] == 1
    for target in dict(reports):

        def interrupt(phase, fraction, target=target):
            if phase == target:
                signal.raise_signal(signal.SIGINT)

        with pytest.raises(KeyboardInterrupt):
            call(progress=interrupt)
    assert_array_equal(call(), expected)


@pytest.mark.parametrize(
    "call", ["knn(X, 5, metric='manhattan')", "mst(X, algorithm='prim')", "priority_mst(X, 2)"]
)
def test_ctrl_c_ends_a_call_that_would_take_many_minutes(call):
    code = f"""
import signal, threading, numpy as np, graftwood as gw
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).random((1_000_000, 40), dtype=np.float32)
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    gw.{call}
except KeyboardInterrupt:
    print(gw.mst([[0], [2]]).weights)
"""
    assert python(code) == "[2.]"


def test_an_error_in_the_callback_ends_the_call():
    with pytest.raises(ZeroDivisionError):
        gw.chameleon(X, progress=lambda phase, fraction: 1 / 0)


def test_the_bar_goes_to_standard_error_and_only_when_asked_for(capsys):
    phases = {}
    gw.chameleon(X)
    gw.chameleon(X, progress=phases.__setitem__)
    assert capsys.readouterr() == ("", "")
    gw.chameleon(X, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert len(phases) >= 3
    assert all(phase in err for phase in phases)
    assert err.endswith("#] 100%\n")


@on_linux
@pytest.mark.parametrize(
    ("pinned", "n_jobs"), [(True, None), (True, 64), (False, 1), (False, -999)]
)
def test_the_pool_follows_n_jobs_and_the_cores_allowed(pinned, n_jobs):
    code = f"""
import os, numpy as np, graftwood as gw, samples
if {pinned}:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
gw.knn(np.arange(1e5)[:, None], 1, n_jobs={n_jobs})
print(samples.count_workers())
"""
    assert python(code) == "1"


@on_linux
@pytest.mark.parametrize(
    ("limits", "n_jobs", "expected"),
    [
        ({"OMP_NUM_THREADS": "1"}, None, 1),
        ({"RAYON_NUM_THREADS": "1"}, None, 1),
        ({"OMP_NUM_THREADS": "3,1", "RAYON_NUM_THREADS": "0"}, None, 3),
        ({"OMP_NUM_THREADS": "1"}, 2, 2),
        ({"OMP_NUM_THREADS": "1"}, -1, 5),
    ],
)
def test_the_default_pool_follows_the_environment(limits, n_jobs, expected):
    code = f"""
import numpy as np, graftwood as gw, samples
gw.knn(np.arange(1e5)[:, None], 1, n_jobs={n_jobs})
print(samples.count_workers())
"""
    assert int(python(code, GRAFTWOOD_CORES="5", **NO_THREAD_LIMITS | limits)) == expected


@on_linux
def test_short_threads_leak_nothing():
    code = """
import threading, graftwood as gw, samples
X = samples.blobs()[0]
result, tree, labels = gw.priority_mst(X, 3), gw.mst(X), set()

def serve(requests):
    for _ in range(requests):
        thread = threading.Thread(target=answer)
        thread.start()
        thread.join()
    return samples.bytes_in_use("VmRSS")

def answer():
    gw.priorities(tree)
    labels.update(result.predict(X[-1:]).tolist())

print(-serve(200) + serve(1500), *labels)
"""
    growth, *labels = map(int, python(code).split())
    assert growth < 2_000_000
    assert labels == [2]


def test_the_memory_may_be_given_with_a_unit_and_nonsense_is_refused():
    code = """
import graftwood as gw
try:
    gw.knn([[0], [1]], 1)
    print(gw._core.memory_capacity())
except ValueError as error:
    print(error)
"""
    assert "GRAFTWOOD_MEMORY" in python(code, GRAFTWOOD_MEMORY="plenty")
    assert int(python(code, GRAFTWOOD_MEMORY="4G")) == 4 << 30


def python_with_files(code, mounts):
    """Run code where some of the system's files are replaced, for that process alone."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    script = "".join(f"mount --bind {ours} {theirs} && " for theirs, ours in mounts.items())
    command = [*private, "sh", "-c", script + 'exec "$0" -c "$1"', sys.executable, code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.stderr.startswith("mount:"):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@on_linux
def test_an_empty_meminfo_does_no_harm():
    code = """
import numpy as np, graftwood as gw
print(gw.knn(np.random.default_rng(0).random((500, 40)), 3).exact)
"""
    assert python_with_files(code, {"/proc/meminfo": "/dev/null"}) == "True"


@on_linux
def test_the_limit_of_an_enclosing_control_group_is_followed(tmp_path):
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("300000000\n")
    mounts = {"/sys/fs/cgroup": tmp_path, "/proc/$$/cgroup": tmp_path / "cgroup"}
    code = "import graftwood as gw; print(gw._core.memory_capacity())"
    assert python_with_files(code, mounts) == "300000000"


@on_linux
@pytest.mark.parametrize(("limit", "usage"), [("RLIMIT_DATA", "VmData"), ("RLIMIT_AS", "VmSize")])
@pytest.mark.parametrize(
    "call", ["chameleon(X, 4).linkage", "priority_mst(X, 4)", "mst(X)", "knn(X, 5)"]
)
def test_a_limit_on_memory_gives_a_memory_error(call, limit, usage):
    code = f"""
import os, resource, numpy as np, graftwood as gw, samples
X = np.random.default_rng(0).random((200_000, 2))
spare, outcome = 1e6, 1
while outcome == 1:
    if os.fork() == 0:
        allowed = samples.bytes_in_use("{usage}") + int(spare)
        resource.setrlimit(resource.{limit}, (allowed, resource.RLIM_INFINITY))
        try:
            gw.{call}
        except MemoryError:
            os._exit(1)
        os._exit(0)
    outcome = os.waitstatus_to_exitcode(os.wait()[1])
    spare *= 1.3
    print(outcome)
"""
    outcomes = python(code).split()
    assert (outcomes[0], outcomes[-1]) == ("1", "0")


@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize("call", ["mst(X)", "knn(X, 5)"])
def test_writing_to_the_input_during_a_call_gives_a_result_or_a_value_error(call, columns):
    code = f"""
import faulthandler, threading, time, numpy as np, graftwood as gw
rng = np.random.default_rng(0)

def spoil(X, value, delay):
    time.sleep(delay)
    X[::3] = value

faulthandler.dump_traceback_later(60, exit=True)  # Ends a call that hangs.
for value in np.nan, np.inf, 5.0:
    for delay in np.geomspace(2e-4, 3e-2, 10):
        X = rng.random(({60_000 // columns}, {columns}))
        writer = threading.Thread(target=spoil, args=(X, value, delay))
        writer.start()
        try:
            gw.{call}
        except ValueError:
            pass
        writer.join()
print(gw.mst([[0], [2]]).weights)
"""
    assert python(code) == "[2.]"
