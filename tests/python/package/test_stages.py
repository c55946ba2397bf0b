"""Each stage gives its command's numbers, and each reads the other's files."""

import pickle
from pathlib import Path

import h5py
import numpy as np
import plumetrace as pt
import polars
import pytest

LAYOUT = "--axes txy --source-cell 2,4"


def untimed(summary):
    return {k: v for k, v in summary.items() if k not in ("seconds", "traces_file")}


def datasets(path):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file if isinstance(file[name], h5py.Dataset)}


def test_a_simulation_and_the_gridding_of_its_dumps(tool):
    theirs = tool.json(
        "simulate --grid 16,16,16 --spin-up 3 --plume-spin-up 3 --frames 5 --winds 0,3 "
        "--store both --seed 4 -o theirs"
    )
    settings = {"grid": (16, 16, 16), "spin_up": 3, "plume_spin_up": 3, "frames": 5}
    flow = pt.simulate(**settings, winds=[0, 3], store="both", seed=4)
    assert flow.summary == theirs == pt.load("theirs").summary
    movie = flow.movie(3)
    assert flow.dumps(3)[0].exists() and flow.diagnostics["spectrum"]
    folder = flow.folder
    del flow
    expected = datasets("theirs/wind-3.h5")["concentration"]
    assert expected.any() and np.array_equal(movie.concentration, expected)
    del movie
    assert not folder.exists()


def test_tables(tool, puffs, tables):
    np.save("movie.npy", puffs)
    tool.json(f"likelihood movie.npy {LAYOUT} --threshold 0.5 --frames 0:1000 -o theirs.h5")
    assert np.array_equal(tables.hit, (puffs[:1000] >= 0.5).mean(axis=0))
    tables.save("ours.h5")
    loaded, stored = pt.load("theirs.h5"), datasets("ours.h5")
    theirs = datasets("theirs.h5")
    np.testing.assert_array_equal(stored["level_count_by_part"], theirs.pop("level_count_by_part"))
    for name in theirs.keys() - tables.to_xarray().coords.keys():
        array = theirs[name]
        for ours in (getattr(tables, name), getattr(loaded, name), stored[name]):
            np.testing.assert_array_equal(ours, array)
    assert len(tables.to_polars()) == len(tables.to_pandas()) == 16 * 9


def test_a_list_of_thresholds_or_lags_gives_a_list(movie):
    swept = pt.likelihood(movie, threshold=np.array([0.5, 1.5]), lag=range(1, 3))
    pairs = [(tables.summary["threshold"], tables.summary["lag"]) for tables in swept]
    assert pairs == [(0.5, 1), (0.5, 2), (1.5, 1), (1.5, 2)]
    assert len(pt.likelihood(movie, threshold=[0.5])) == 1


def test_a_policy(tool, tables, policy):
    tables.save("tables.h5")
    theirs = tool.json("solve tables.h5 --iterations 4 --discount 0.95 -o theirs.h5")
    assert untimed(policy.summary) == untimed(theirs)
    assert pt.load("theirs.h5").lower_bound == policy.lower_bound < policy.upper_bound
    policy.save("ours.h5")
    np.testing.assert_array_equal(datasets("ours.h5")["vectors"], datasets("theirs.h5")["vectors"])
    assert pt.solve(tables, resume=policy, iterations=2, discount=0.95).lower_bound >= (
        policy.lower_bound - 1e-6
    )


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--no-guard --history 1", {"guard": False, "history": 1}),
        ("--start edge --source-radius 1.5", {"start": "edge", "source_radius": 1.5}),
        (
            "--false-alarm 0.01 --miss 0.1 --shard 2/3",
            {"false_alarm": 0.01, "miss": 0.1, "shard": "2/3"},
        ),
        ("--world windy:rate=5 --max-time 60", {"world": "windy:rate=5", "max_time": 60}),
    ],
)
@pytest.mark.filterwarnings("ignore::plumetrace.DataWarning")
def test_searches_in_models(tool, tables, flags, keywords):
    tables.save("tables.h5")
    theirs = tool.json(f"search tables.h5 --policy infotaxis --episodes 90 --seed 3 {flags}")
    ours = pt.search(tables, "infotaxis", episodes=90, seed=3, **keywords)
    assert untimed(ours.summary) == untimed(theirs)


def test_a_mixed_team_in_a_movie_with_its_traces(tool, puffs, movie, tables, policy):
    np.save("movie.npy", puffs)
    tables.save("tables.h5")
    policy.save("policy.h5")
    theirs = tool.json(
        f"search tables.h5 --team policy.h5,infotaxis --movie movie.npy {LAYOUT} --frames 1000: "
        "--episodes 200 --seed 1 --traces 2 -o theirs.parquet"
    )
    settings = {"team": [policy, "infotaxis"], "episodes": 200, "seed": 1, "traces": 2}
    ours = pt.search(tables, movie=movie, frames=slice(1000, None), **settings)
    assert untimed(ours.summary) == untimed(theirs)
    assert ours.to_polars().equals(polars.read_parquet("theirs.parquet"))
    assert ours.time[ours.found].mean() == pytest.approx(theirs["mean_time"])
    plain = pt.search(
        tables, movie=puffs, axes="txy", source_cell=(2, 4), frames="1000:", **settings
    )
    assert np.array_equal(plain.time, ours.time)

    ours.save("ours.parquet")
    for loaded in (pt.load("theirs.parquet"), pt.load("ours.parquet")):
        assert np.array_equal(loaded.time, ours.time)
        assert np.array_equal(loaded.traces[1].belief, ours.traces[1].belief)
    trace = pt.load("theirs.traces.h5")[0]
    assert trace.position.shape == (ours.time[0] + 1, 2, 2)
    assert trace.animate(movie, width=300, max_moves=1000).gif.startswith(b"GIF89a")


def test_plain_maps_as_the_model_and_the_world(tool, tables):
    np.save("map.npy", tables.hit.T)
    np.save("weak.npy", tables.hit / 2)
    theirs = tool.json(
        "search map.npy --axes yx --source-cell 2,4 --world weak.npy --world-axes xy "
        "--policy greedy --episodes 50"
    )
    layout = {"axes": "yx", "source_cell": (2, 4)}
    ours = pt.search(
        tables.hit.T, "greedy", **layout, world=tables.hit / 2, world_axes="xy", episodes=50
    )
    assert untimed(ours.summary) == untimed(theirs)
    solved = tool.json("solve map.npy --axes yx --source-cell 2,4 --iterations 1 -o policy.h5")
    assert pt.solve(tables.hit.T, **layout, iterations=1).lower_bound == solved["lower_bound"]


def test_a_study_shares_the_commands_cache(tool):
    Path("study.toml").write_text('[[model]]\nname = "isotropic-19"\n[search]\npolicy = "greedy"\n')
    settings = {"search.episodes": 30, "search.policy": ["infotaxis", "greedy"]}
    assert pt.run("study.toml", set=settings, dry_run=True).summary["jobs_cached"] == 0
    report = pt.run("study.toml", set=settings)
    theirs = tool.json(
        """run study.toml --set search.episodes=30 --set 'search.policy=["infotaxis","greedy"]'"""
    )
    assert (theirs["jobs_run"], theirs["jobs_cached"]) == (0, report.summary["jobs_run"])
    assert len(report.table("arrival-times")) == 2
    report.index.unlink()
    assert pt.report("results/study").index.exists()


def test_the_first_releases_files_load():
    formats = Path(__file__).parents[2] / "formats" / "results-1"
    kinds = {
        "tables.h5": pt.Tables,
        "policy.h5": pt.Policy,
        "trials.parquet": pt.Trials,
        "wind-3.h5": pt.Movie,
    }
    for name, kind in kinds.items():
        loaded = pt.load(formats / name)
        loaded.save(name)
        assert isinstance(loaded, kind) and pt.load(name).summary == loaded.summary


def test_results_can_go_to_another_process(tables, policy):
    trials = pt.search(tables, policy, episodes=20, traces=1)
    copies = pickle.loads(pickle.dumps([tables, policy, trials]))
    assert np.array_equal(pt.search(*copies[:2], episodes=20).time, copies[2].time)
    assert np.array_equal(copies[2].traces[0].position, trials.traces[0].position)


def test_results_show_themselves(movie, tables, policy):
    trials = pt.search(tables, policy, episodes=20, traces=1)
    report = pt.report({"<b>": trials}, "report", tables=tables)
    for result in [tables, trials.figure(), trials.traces[0], pt.compare({"<b>": trials}), report]:
        assert "data:image/svg+xml" in result._repr_html_() and "<b>" not in result._repr_html_()
    for result in [movie, policy, trials]:
        assert "<table>" in result._repr_html_() and "=" in repr(result)
    assert "source_radius:" in pt.search.__doc__ and "pixel_size:" in pt.likelihood.__doc__


def test_statistics_and_xarray(puffs, tables):
    movie = pt.Movie(puffs, axes="txy", source_cell=(2, 4), pixel_size=0.5, frame_time=0.25)
    found = pt.statistics(movie, threshold=0.5, probe=[(5, 4), (9, 2)])
    np.testing.assert_allclose(found.mean, puffs.mean(0, dtype=float), atol=1e-6)
    assert found.summary["probes"] == [[5, 4], [9, 2]] and len(found.to_polars()) == 16 * 9
    found.save("statistics.h5")
    np.testing.assert_array_equal(pt.load("statistics.h5").mean_blank, found.mean_blank)
    frames = movie.to_xarray().concentration
    assert (frames.time[4], frames.time.units, frames.x[0], frames.x.units) == (1, "s", -1, "cm")
    assert found.to_xarray().intermittency.sel(x=1, y=0) == (frames.sel(x=1, y=0) >= 0.5).mean()
    assert tables.to_xarray().hit.sel(x=0, y=0) == tables.hit[2, 4]
    assert "plume-durations" in pt.report(found, "alone").names()
    trials = {"greedy": pt.search(tables, "greedy", episodes=20)}
    assert {"plume-whiffs", "likelihood"} <= {
        *pt.report(trials, tables=tables, statistics=found).names()
    }
