"""What a searcher senses in a movie, against the movie's own arrays."""

import pickle

import gymnasium
import h5py
import numpy as np
import pytest
import xarray
from gymnasium.utils.env_checker import check_env
from scipy.ndimage import map_coordinates

pt = pytest.importorskip("plumetrace")

PLACE = {"axes": "txy", "source_cell": (2, 4)}
STAY = 4


@pytest.fixture(scope="module")
def wind(puffs):
    """[axis, time, x, y]"""
    noise = np.random.default_rng(1).normal(size=(2, *puffs.shape))
    return (noise + np.reshape([3, 0.5], (2, 1, 1, 1))).astype(np.float32)


@pytest.fixture(scope="module")
def windy(puffs, wind):
    return pt.Movie(puffs, velocity=wind, **PLACE)


class Recorder:
    """Moves at random, and keeps what it is shown by episode and step."""

    def __init__(self):
        self.random, self.seen = np.random.default_rng(0), {}

    def __call__(self, batch):
        self.latest = batch
        for row, key in enumerate(zip(batch.episode, batch.step, strict=True)):
            wind = None if batch.wind is None else batch.wind[row]
            self.seen[key] = (batch.concentration[row], wind, batch.last_move[row])
        return self.random.integers(batch.allowed.shape[1], size=len(batch))


def test_senses_are_the_movie_s_values_and_are_reflected_with_it(puffs, wind, windy):
    tables = pt.likelihood(windy, threshold=0.5, frames=slice(0, 1000), symmetry="mirror")
    race = {"movie": windy, "episodes": 60, "max_time": 40, "antennae": 2, "traces": "paths"}
    policy = Recorder()
    trials = pt.search(tables, policy, belief=False, **race)
    assert policy.latest.belief is None
    assert 0 < trials.mirrored.sum() < 60
    mean, outside = wind[:, 1000:].mean(axis=(1, 2, 3)), 0
    for row in trials.paths.to_polars().iter_rows(named=True):
        sign = -1 if trials.mirrored[row["episode"]] else 1
        x, y = row["offset_x"] + 2, sign * row["offset_y"] + 4
        cells = [(x, y + sign * side) for side in (0, -2, 2)]
        inside = [0 <= i < 16 and 0 <= j < 9 for i, j in cells]
        dye = [puffs[row["frame"], *c] if ok else 0 for c, ok in zip(cells, inside, strict=True)]
        assert [row[key] for key in ("concentration", "antenna_minus_y", "antenna_plus_y")] == dye
        if row["step"] < trials.time[row["episode"]]:
            concentration, felt, last_move = policy.seen[row["episode"], row["step"]]
            expected = wind[:, row["frame"], x, y] if inside[0] else mean
            assert (concentration.tolist(), last_move) == (dye, row["move"])
            np.testing.assert_allclose(felt, expected * [1, sign], rtol=1e-4)
            outside += not inside[0]
    assert outside > 0


def sensed(movie, **layout):
    policy = Recorder()
    pt.search(policy=policy, movie=movie, threshold=0.5, episodes=20, max_time=9, **layout)
    return np.array([np.concatenate(seen[:2]) for seen in policy.seen.values()])


def test_a_file_s_wind_is_turned_flipped_and_saved_with_its_movie(puffs, wind, windy):
    expected = sensed(windy)
    # The camera's rows run against the wind, and its columns are our y.
    with h5py.File("camera.h5", "w") as file:
        file["dye"], file["u"], file["v"] = (a[:, ::-1] for a in (puffs, wind[1], -wind[0]))
    camera = {"dataset": "dye", "axes": "tyx", "source_pixel": (13, 4), "wind_axis": "-y"}
    np.testing.assert_array_equal(sensed("camera.h5", velocity=["u", "v"], **camera), expected)
    pt.Movie("camera.h5", velocity="u,v", **camera).save("saved.h5")
    np.testing.assert_array_equal(sensed("saved.h5"), expected)
    np.testing.assert_array_equal(sensed(pickle.loads(pickle.dumps(windy))), expected)
    # Here y falls as its index rises, so v points toward lower indices.
    fields = {"c": puffs, "u": wind[0], "v": -wind[1]}
    fields = {name: (("time", "x", "y"), values) for name, values in fields.items()}
    xarray.Dataset(fields, {"y": -np.arange(9.0)}).to_netcdf("model.nc")
    model = {"velocity": ["u", "v"], "source_cell": (2, 4)}
    np.testing.assert_array_equal(sensed("model.nc", **model), expected)


def test_a_wrong_velocity_is_refused(puffs, wind):
    np.save("dye.npy", puffs)
    for data, velocity, words in [
        (puffs, wind[:1], "each of the movie's 2 axes"),
        (puffs, wind[:, :, 1:], "one grid"),
        (puffs, ["u", "v"], "names datasets"),
        ("dye.npy", ["u", "v"], "names datasets"),
    ]:
        with pytest.raises(ValueError, match=words):
            pt.Movie(data, velocity=velocity, **PLACE)


def test_a_simulation_s_wind_carries_its_tracers():
    flow = {"grid": (32, 16, 16), "spin_up": 10, "plume_spin_up": 4, "frames": 6, "winds": [2]}
    window = {"shape": (41, 21, 21), "source_cell": (2, 10, 10), "cell": 0.5, "sources": 2}
    tracers = {"schmidt": "inf", "frame_interval": 0.02, "wind_direction": (1, 0.3, 0.2)}
    run = pt.simulate(velocity=True, checkpoint_every=4, **flow, **window, **tracers)
    with h5py.File(run.dumps()[1]) as dump, h5py.File(run.folder / "wind-2.h5") as movie:
        steps = [dump[f"Step#{frame}"] for frame in (4, 5)]
        ids, *rows = np.intersect1d(*(step["id"] for step in steps), return_indices=True)
        before, after = (
            np.array([step[axis][()][own] for axis in "xyz"])[:, ids % 2 == 1]
            for step, own in zip(steps, rows, strict=True)
        )
        fields = [movie[f"velocity_{axis}"][1, 4:].mean(axis=0) for axis in "xyz"]
    cells = (before + after) / 2 / 0.5 + np.reshape(window["source_cell"], (3, 1))
    stored = np.array([map_coordinates(field, cells, order=1, cval=np.nan) for field in fields])
    known = np.isfinite(stored[0])
    error = (stored - (after - before) / 0.02)[:, known]
    assert known.sum() > 20
    assert np.sqrt((error**2).mean()) < 0.03 * np.std(fields[1])


@pytest.mark.parametrize(("blowing", "surge"), [((1, 0.2), 0), ((-1, 0.2), 1), ((0.5, -2), 3)])
def test_cast_and_surge_surges_against_the_local_wind(puffs, blowing, surge):
    movie = pt.Movie(puffs, velocity=[np.full_like(puffs, part) for part in blowing], **PLACE)
    race = {"threshold": 0.5, "episodes": 100, "max_time": 6, "margin": 9, "traces": "paths"}
    paths = pt.search(policy="cast-and-surge", movie=movie, **race).paths
    moves, after_a_hit = paths.move[1:], paths.observation[:-1] > 0
    assert set(moves[after_a_hit]) == {surge}
    assert set(moves[moves >= 0]) == {0, 1, 2, 3} - {surge ^ 1}


def test_an_environment_without_tables_has_the_episodes_of_a_search(windy):
    task = {"movie": windy, "threshold": 0.5, "belief": False, "antennae": 1, "max_time": 12}
    env = gymnasium.make("plumetrace/Search-v0", **task)
    with pytest.warns(UserWarning, match="infinity"):
        check_env(env.unwrapped)
    envs = gymnasium.make_vec("plumetrace/Search-v0", 3, **task)
    policy = Recorder()
    trials = pt.search(policy=policy, episodes=3, seed=4, traces="paths", **task)
    moves = trials.paths.move[trials.paths.episode == 0]
    seen, all_seen = env.reset(seed=4)[0], envs.reset(seed=4)[0]
    assert set(seen) == {"concentration", "wind", "last_move", "observation", "position"}
    assert STAY in moves
    for step, move in enumerate(moves[1:]):
        for key, value in zip(
            ("concentration", "wind", "last_move"), policy.seen[0, step], strict=True
        ):
            np.testing.assert_array_equal([seen[key], all_seen[key][0]], [value, value])
        place = seen["position"]
        seen, all_seen = env.step(move)[0], envs.step([move] * 3)[0]
        assert (move == STAY) == np.array_equal(place, seen["position"])
        assert all_seen in envs.observation_space


def test_a_belief_comes_with_senses_only_if_they_are_asked_for(tables, movie):
    def keys(**settings):
        env = gymnasium.make("plumetrace/Search-v0", model=tables, movie=movie, **settings)
        return set(env.reset(seed=0)[0]), env.action_space.n

    plain = {"belief", "observation", "position"}
    assert keys() == (plain, 4)
    assert keys(antennae=0) == (plain | {"concentration", "last_move"}, 4)


def test_what_needs_a_belief_needs_tables(movie):
    for settings, words in [
        ({"policy": "infotaxis", "threshold": 1}, "infotaxis` needs a belief"),
        ({"policy": "random", "threshold": 1, "guard": True}, "guard needs a belief"),
        ({"policy": "random"}, "threshold must say"),
    ]:
        with pytest.raises(pt.SettingsError, match=words):
            pt.search(movie=movie, **settings)
    with pytest.raises(pt.SettingsError, match="give a model"):
        pt.search(policy="random")
