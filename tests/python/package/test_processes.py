"""Our objects in other processes: pickled, copied, forked and spawned."""

import copy
import gc
import multiprocessing
import pickle
from functools import partial
from pathlib import Path

import dask
import gymnasium
import h5py
import joblib
import numpy as np
import plumetrace as pt
import pytest
import tifffile
from plumetrace.environment import SearchEnv

PLACE = {"source_cell": (2, 4)}


def again(thing):
    return pickle.loads(pickle.dumps(thing))


def hits(movie):
    return pt.likelihood(movie, threshold=0.5, threads=1).hit_count


def gridded():
    frames = np.random.default_rng(0).uniform(-2, 5, (30, 50, 2))
    return pt.grid(frames, source=(0, 0), source_cell=(2, 2), shape=(8, 5), cell=1)


@pytest.fixture
def stack(puffs):
    tifffile.imwrite("c.tif", puffs[:300])
    return pt.Movie("c.tif", axes="xy", **PLACE)


def test_forked_readers_share_no_position(stack):
    expected, context = hits(stack), multiprocessing.get_context("fork")

    def count():
        assert all(np.array_equal(hits(stack), expected) for _ in range(10))

    children = [context.Process(target=count) for _ in range(4)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 4


def test_each_kind_of_movie_is_pickled(stack, puffs, monkeypatch):
    with h5py.File("c.h5", "w") as file:
        file["c"] = puffs[:50]
    np.save("ground.npy", puffs[0])
    movies = [
        stack,
        gridded(),
        pt.Movie(puffs[:50], axes="txy", background=puffs[1], **PLACE),
        pt.Movie("c.h5", axes="txy", background="ground.npy", **PLACE),
        pt.Movie(h5py.File("c.h5")["c"], axes="txy", background="p20", **PLACE),
    ]
    expected = [(movie.summary, movie.concentration) for movie in movies]
    pickled = pickle.dumps(movies)
    del movies
    gc.collect()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for movie, (summary, values) in zip(pickle.loads(pickled), expected, strict=True):
        assert again(movie).summary == summary
        np.testing.assert_array_equal(movie.concentration, values)


def test_results_are_pickled_whole(tables, policy):
    trials = pt.search(tables, policy, episodes=5, traces=2)
    walk = {"observation": list("abcabcabcabc" * 9), "action": ["go"] * 108}
    model, flow = (
        pt.learn(walk, action_timing="after"),
        pt.simulate(grid=(32, 16, 16), frames=3, spin_up=1, store="movies"),
    )
    for result in [tables, pt.statistics(gridded()), policy, trials, trials.traces[1], model, flow]:
        assert again(result).summary == copy.deepcopy(result).summary == result.summary
    np.testing.assert_array_equal(again(trials.traces[1]).belief, trials.traces[1].belief)
    np.testing.assert_array_equal(again(again(model)).state, model.state)
    wind = flow.winds[0]
    np.testing.assert_array_equal(again(flow).movie(wind)[:], again(flow.movie(wind))[:])


def test_joblib_and_dask(stack):
    movies = [stack, gridded()]
    expected = [hits(movie) for movie in movies]
    by_joblib = joblib.Parallel(2)(
        joblib.delayed(pt.likelihood)(movie, threshold=0.5) for movie in movies
    )
    tasks = [dask.delayed(pt.likelihood)(movie, threshold=0.5) for movie in movies]
    for found in [by_joblib, dask.compute(*tasks, scheduler="processes", num_workers=2)]:
        np.testing.assert_equal([tables.hit_count for tables in found], expected)


@pytest.mark.parametrize("twin", [again, copy.deepcopy])
@pytest.mark.parametrize("count", [None, 3])
def test_a_copied_environment_goes_on_alike_and_alone(twin, count, tables, movie):
    settings = {"model": tables, "movie": movie, "max_time": 9}
    name = "plumetrace/Search-v0"
    env = gymnasium.make_vec(name, count, **settings) if count else gymnasium.make(name, **settings)
    twin(env).reset(seed=1)
    env.reset(seed=1)
    actions = [env.action_space.sample() for _ in range(30)]
    for action in actions[:5]:
        env.step(action)
    futures = [[*map(one.step, actions[5:]), one.reset()] for one in (twin(env), env)]
    np.testing.assert_equal(*futures)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_asynchronous_environments(context, tables, stack):
    makers = [partial(SearchEnv, tables, movie=stack, max_time=9)] * 2
    runs = []
    for envs in [
        gymnasium.vector.AsyncVectorEnv(makers, context=context),
        gymnasium.vector.SyncVectorEnv(makers),
    ]:
        runs.append([envs.reset(seed=4), *(envs.step(np.array([n % 4, 0])) for n in range(20))])
        envs.close()
    np.testing.assert_equal(*runs)
