"""Paths, starts, and what reports and studies make of them."""

import pickle
from pathlib import Path

import numpy as np
import polars
import pytest

pt = pytest.importorskip("plumetrace")

STEPS = np.array([[-1, 0], [1, 0], [0, -1], [0, 1], [0, 0]])


def test_paths_agree_with_the_trials_and_the_whole_traces(tables, movie):
    race = {"movie": movie, "team": ["greedy", "infotaxis"], "guard": True, "walls": True}
    race |= {"episodes": 200, "miss": 0.2}
    trials, whole = (pt.search(tables, traces=which, **race) for which in ("paths", 200))
    assert trials.to_polars().equals(whole.to_polars())
    paths = trials.paths
    for name, sums in [("hits", paths.observation > 0), ("guard_moves", paths.guard)]:
        assert np.bincount(paths.episode, sums).tolist() == getattr(trials, name).tolist()
    assert paths.guard.any()
    for trace in whole.traces:
        own = paths.episode == trace.summary["episode"]
        offsets = np.c_[paths.offset_x, paths.offset_y][own].reshape(-1, 2, 2)
        np.testing.assert_array_equal(offsets, trace.position - trace.summary["source"])
        np.testing.assert_array_equal(paths.observation[own], trace.observation.ravel())
        np.testing.assert_array_equal(
            np.diff(offsets, axis=0), STEPS[paths.move[own].reshape(-1, 2)[1:]]
        )


def test_paths_are_small_and_are_saved_beside_their_trials():
    trials = pt.search("windy-medium", "infotaxis", episodes=2000, traces="paths")
    trials.save("trials.parquet")
    assert len(trials.paths) == (trials.time + 1).sum()
    assert Path("trials.paths.parquet").stat().st_size < 3 * len(trials.paths)
    table = trials.paths.to_polars()
    copies = [pt.load("trials.paths.parquet"), pt.load("trials.parquet").paths]
    assert all(copy.to_polars().equals(table) for copy in copies)
    assert pickle.loads(pickle.dumps(trials)).paths.to_polars().equals(table)
    trials.paths.save("paths.csv")
    assert polars.read_csv("paths.csv")["move"].equals(table["move"])


def test_far_starts_are_the_hits_beyond_that_distance(puffs, tables, movie):
    x, y = np.ix_(np.arange(16) - 2, np.arange(9) - 4)
    distance = abs(x) + abs(y)
    for world, hits in [({"movie": movie}, (puffs[1000:] > 0).sum(axis=0)), ({}, tables.hit)]:
        trials = pt.search(
            tables, "random", start="hit-beyond:5", episodes=8000, max_time=2, **world
        )
        assert (trials.distance.min(), trials.first_hit.min()) == (6, 1)
        expected = np.average(distance, weights=hits * (distance > 5))
        assert trials.distance.mean() == pytest.approx(expected, abs=0.1)


def test_a_region_is_the_same_for_a_reflected_searcher_and_the_solver_knows_it(movie):
    tables = pt.likelihood(movie, threshold=0.5, frames=slice(0, 1000), symmetry="mirror")
    start = {"start": "region:12:14,6:9"}
    trials = pt.search(tables, "infotaxis", movie=movie, episodes=300, **start)
    assert (set(trials.start_x), set(trials.start_y)) == ({10, 11}, {2, 3, 4})
    # The six sources are 13.5 moves away on average, and a blind sweep of them takes 14.5.
    solved = pt.search(tables, pt.solve(tables, iterations=3, **start), episodes=2000, **start)
    assert 13.5 < solved.summary["mean_time_capped"] < 14.6


def test_a_report_shows_behaviour_and_the_margin_by_distance(tables, movie):
    race = {"movie": movie, "episodes": 1000, "traces": "paths", "guard": True}
    trials = {name: pt.search(tables, name, **race) for name in ("infotaxis", "cast-and-surge")}
    report = pt.report(trials, tables=tables)
    assert "(&lt;tables" not in report.index.read_text()
    headings = report.table("headings").filter(series="infotaxis", panel="a", x=1)
    paths = trials["infotaxis"].paths
    upwind = (paths.move[1:][paths.observation[:-1] > 0] == 0).mean()
    assert headings["y"].item() == pytest.approx(upwind)
    spent = report.table("time-spent").filter(series="map", panel="a")["value"].sum()
    assert 0.95 < spent / trials["infotaxis"].time.mean() <= 1 + 1e-6
    margins = report.table("margin-by-distance").filter(series="infotaxis")
    distance = trials["infotaxis"].distance
    nearest = [one.time[distance <= np.quantile(distance, 1 / 8)].mean() for one in trials.values()]
    assert margins["y"][0] == pytest.approx(100 * (1 - nearest[0] / nearest[1]))


def upwind(batch):
    return np.zeros(len(batch), int)


def test_a_sweep_of_a_number_gives_a_curve_for_each_policy():
    misses, task = [0, 0.1, 0.4], {"episodes": 200, "max_time": 50}
    trials = {
        f"{name}, miss={miss}": pt.search("isotropic-19", policy, miss=miss, guard=True, **task)
        for name, policy in {"greedy": "greedy", "mine": upwind}.items()
        for miss in misses
    }
    search = {"policy": "greedy", "miss": misses, **task}
    study = {"model": {"name": "isotropic-19"}, "search": search}
    for report in (pt.report(trials), pt.run(study, policies={"mine": upwind})):
        assert "excess-by-conditions" not in report.names()
        for name in ("greedy", "mine"):
            curve = report.table("time-against-miss").filter(series=name)
            summaries = [trials[f"{name}, miss={miss}"].summary for miss in misses]
            assert curve["x"].to_list() == misses
            for column, key in [("y", "mean_time_capped"), ("high", "mean_time_capped_high")]:
                assert curve[column].to_list() == pytest.approx([one[key] for one in summaries])


def test_a_policy_of_one_s_own_enters_a_study_and_is_never_stale(puffs):
    np.save("dye.npy", puffs)
    study = {
        "movie": {"path": Path("dye.npy"), "axes": "txy", "source_cell": (2, 4)},
        "likelihood": {"threshold": 0.5},
        "search": {"policy": ["infotaxis", "v1.2"], "episodes": 50, "max_time": 30},
    }
    study["search"] |= {"no_belief": True, "antennae": 1}
    move, failures = [0], []

    def mine(batch):
        assert (batch.belief, batch.concentration.shape[1]) == (None, 3)
        return np.full(len(batch), move[0])

    for move[0] in (0, 4):
        report = pt.run(study, policies={"v1.2": mine})
        failures.append(report.table("searches").filter(policy="v1.2")["failure_rate"].item())
        assert "v1.2" in report.figure("trajectories").svg
        assert "v1.2" in report.figure("headings").svg
    assert failures[0] < 0.9 < failures[1]
    assert report.summary["jobs_cached"] >= 2
    with pytest.raises(pt.SettingsError, match="built-in"):
        pt.run(study, policies={"infotaxis": mine})
    with pytest.raises(pt.SettingsError, match="did you mean `episodes`"):
        pt.run({**study, "search": {"episods": 3}})


def test_slips_get_short_messages_at_once():
    with pytest.raises(pt.SettingsError, match=r"^.{20,300}$"):
        pt.search("isotropic-19", "infotaxis", prior=np.ones((19, 19)))
    with pytest.raises(TypeError, match="just its name"):
        pt.Policy("infotaxis")
