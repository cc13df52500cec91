"""Threads, fork, Ctrl-C and progress."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from samples import both_methods, cloud, python

import graftwood as gw

X = cloud("clustered", 20_000, 2, seed=0)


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


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_ctrl_c_in_any_phase(call):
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


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("pinned", "n_jobs"), [(True, None), (True, 64), (False, 1), (False, -999)]
)
def test_the_pool_follows_n_jobs_and_the_cores_allowed(pinned, n_jobs):
    code = f"""
import os, pathlib, numpy as np, graftwood as gw
if {pinned}:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
gw.knn(np.arange(1e5)[:, None], 1, n_jobs={n_jobs})
names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
print(sum(name.startswith("graftwood") for name in names))
"""
    assert python(code) == "1"
