"""Errors, warnings, Ctrl-C and threads."""

import _thread
import multiprocessing.pool
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import plumetrace as pt
import pytest

LAYOUT = {"axes": "txy", "source_cell": (2, 4)}
WINDOW = {"source": (0, 0), "source_cell": (1, 1), "shape": (3, 3), "cell": 1}


class Mine(Exception):
    pass


def fail(*_):
    raise Mine("my own words")


class Unreadable:
    shape = (100, 16, 9)
    __getitem__ = fail


@pytest.mark.parametrize(
    "call",
    [
        lambda: pt.search("isotropic-19", fail),
        lambda: pt.grid((np.zeros((1, 2)) if n < 3 else fail() for n in range(9)), **WINDOW),
        lambda: pt.likelihood(Unreadable(), **LAYOUT, threshold=1),
    ],
)
def test_the_users_own_exception_comes_through(call):
    with pytest.raises(Mine, match="my own words") as caught:
        call()
    assert caught.traceback[-1].name == "fail"


def moves(answer):
    return lambda: pt.search("isotropic-19", lambda batch: answer, episodes=2)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: pt.search("isotropic-19", "greedy", max_tme=5), pt.SettingsError, "`max_time`"),
        (
            lambda: pt.search("isotropic-19", "greedy", max_time=0),
            pt.SettingsError,
            "^max_time must",
        ),
        (lambda: pt.search("isotropic-19", "greedy", episodes=-1), pt.SettingsError, "episodes"),
        (lambda: pt.search("isotropic-19", "greedy", episodes={1}), TypeError, "episodes"),
        (lambda: pt.search("isotropic-19", "greedy", threshold=1), pt.SettingsError, "needs movie"),
        (lambda: pt.search("isotropic-19", "greedy", threads=0), pt.SettingsError, "threads"),
        (lambda: pt.search("isotropic-19"), pt.SettingsError, "policy or team"),
        (lambda: pt.search("isotropic-19", 3), TypeError, "a policy is"),
        (lambda: pt.search({}, "greedy"), TypeError, "model must"),
        (lambda: pt.solve(np.full((3, 3), 2.0)), pt.DataError, "not a probability"),
        (lambda: pt.solve(np.zeros((0, 3))), pt.DataError, "no probability"),
        (moves([0]), ValueError, r"shape \(2,\)"),
        (moves([0, 4]), ValueError, "from 0 to 3, not 4"),
        (moves([0, -1]), ValueError, "not -1"),
        (moves([0.0, 1.0]), TypeError, "integers"),
        (moves(None), TypeError, "integers"),
        (lambda: pt.load("absent.h5"), FileNotFoundError, "absent.h5"),
        (lambda: pt.load(__file__), pt.DataError, "not a file that plumetrace wrote"),
        (lambda: pt.Movie(5), TypeError, "slices like an array"),
        (lambda: pt.Movie([]), pt.SettingsError, "at least one"),
        (lambda: pt.Movie(np.zeros((5, 5)), **LAYOUT), ValueError, "axes"),
        (lambda: pt.Movie(np.zeros((0, 5, 5)), **LAYOUT), ValueError, "empty"),
        (lambda: pt.Movie(np.zeros((5, 5, 5), complex), **LAYOUT)[0], TypeError, "real numbers"),
        (lambda: pt.grid(np.zeros((9, 2)), **WINDOW), ValueError, "frame 0 must have the shape"),
        (lambda: pt.grid([np.zeros((9, 2)), np.zeros((9, 3))], **WINDOW), ValueError, "frame 1"),
        (lambda: pt.grid([], **WINDOW), ValueError, "frame"),
        (lambda: pt.grid([np.zeros((9, 2))], cell=1), pt.SettingsError, "give source"),
        (lambda: pt.report({}), pt.SettingsError, "at least one"),
        (lambda: pt.report([1]), TypeError, "dict"),
    ],
)
def test_mistakes_are_ordinary_exceptions(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_wrong_questions_to_a_policy(policy, tables, movie):
    belief = np.ones(policy.shape)
    for arguments in [
        (belief.T, (1, 1)),
        (belief, (99, 1)),
        (belief, (-1, 1)),
        (belief,),
        (0 * belief, (1, 1)),
        (np.nan * belief, (1, 1)),
        ([belief] * 3, [(1, 1)] * 2),
    ]:
        with pytest.raises(ValueError):
            policy.move(*arguments)
    with pytest.raises(pt.SettingsError, match="open already"):
        pt.search(tables, policy, movie=movie, background=1)


def test_a_warning_names_the_callers_line_and_may_be_an_error(tables, movie):
    with pytest.warns(pt.DataWarning) as caught:
        pt.search(tables, "greedy", movie=movie, frames=slice(0, 500), episodes=5)
    assert caught[0].filename == __file__ and "--" not in str(caught[0].message)
    with warnings.catch_warnings(action="error"), pytest.raises(pt.DataWarning):
        pt.search(tables, "greedy", movie=movie, frames=slice(0, 500), episodes=5)


class Endless:
    shape = (10**9, 16, 9)

    def __getitem__(self, key):
        return np.ones([part.stop - part.start for part in key], np.float32)


@pytest.mark.parametrize(
    "call",
    [
        lambda: pt.solve("windy-medium", time=1e6),
        lambda: pt.solve("windy-medium", solver="network", time=1e6),
        lambda: pt.explore("grid-2d", agent="efex", unique_fraction=0.1, runs=1000),
        lambda: pt.search("windy-low", "random", episodes=10**7),
        lambda: pt.search("windy-low", lambda batch: batch.step % 2, episodes=10**7),
        lambda: pt.simulate(grid=(32, 32, 32), spin_up=10**6),
        lambda: pt.likelihood(Endless(), **LAYOUT, threshold=0.5),
        lambda: pt.grid(iter(lambda: [[0, 0]], None), **WINDOW),
    ],
)
def test_ctrl_c_stops_work_that_would_take_hours(call):
    """The timer's thread can only run if the work has let go of the GIL."""
    # A job in the background starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert short_search(1) > 0


def short_search(threads):
    return pt.search("isotropic-19", "infotaxis", episodes=50, threads=threads).summary["mean_time"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_forked_processes_give_the_same_numbers():
    expected = [short_search(2)] * 3
    with multiprocessing.pool.ThreadPool(3) as pool:
        assert pool.map(short_search, [1, 2, 3]) == expected
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(short_search, [1, 2, 3]) == expected


BESIDE_H5PY = """
import {}, {}, numpy as np
with h5py.File("movie.h5", "w") as file:
    file["c"] = np.ones((9, 4, 3))
with h5py.File("movie.h5") as still_open:
    plumetrace.likelihood("movie.h5", axes="txy", source_cell=(1, 1), threshold=1).save("tables.h5")
    assert still_open["c"][:].all() and h5py.File("tables.h5")["hit"][:].all()
"""


@pytest.mark.parametrize("order", [("h5py", "plumetrace"), ("plumetrace", "h5py")])
def test_h5py_may_be_imported_before_or_after(order):
    subprocess.run([sys.executable, "-c", BESIDE_H5PY.format(*order)], check=True)
