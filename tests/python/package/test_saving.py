"""No `save` replaces its result's input, or any file of another kind."""

from pathlib import Path

import h5py
import numpy as np
import plumetrace as pt
import pytest


def test_every_save_replaces_its_own_kind_and_no_other(puffs, tables, policy):
    trials = pt.search(tables, "infotaxis", episodes=4, traces=1)
    runs = pt.explore("grid-2d", size=3, runs=1)
    results = [
        (pt.Movie(puffs[:20], axes="txy", source_cell=(2, 4)), "h5"),
        (tables, "h5"),
        (policy, "h5"),
        (policy, "policy"),
        (trials, "csv"),
        (trials, "parquet"),
        (trials.figure(), "svg"),
        (trials.traces[0].animate(), "gif"),
        *((runs, each) for each in ["json", "csv", "parquet"]),
        (pt.learn({"observation": [0, 1] * 9, "action": [0] * 17}), "h5"),
    ]
    samples = []
    for number, (result, extension) in enumerate(results):
        for _ in range(2):
            result.save(f"{number}.{extension}")
        samples.append(Path(f"{number}.{extension}").read_bytes())
    for number, (result, extension) in enumerate(results):
        others = (
            sample
            for sample, (other, _) in zip(samples, results, strict=False)
            if other is not result
        )
        output = Path(f"{number}.{extension}")
        for other in [b"mine", *others]:
            output.write_bytes(other)
            with pytest.raises(pt.SettingsError, match=f"{output} is .* kept"):
                result.save(output)
            assert output.read_bytes() == other


def test_no_result_is_saved_over_its_input(puffs, tables):
    with h5py.File("m.h5", "w") as file, h5py.File("dump.h5", "w") as dump:
        file["c"], dump["tracers0/state"] = puffs, np.zeros((3, 5, 3))
    tables.save("t.h5")
    np.savetxt("map.csv", tables.hit, delimiter=",")
    Path("walk.csv").write_text("action,observation\n" + "on,a\non,b\n" * 9)
    layout = {"axes": "txy", "source_cell": (2, 4)}
    window = {"source": (0, 0, 0), "source_cell": (1, 1), "shape": (3, 3), "cell": 1, "slab": 1}
    pt.grid("dump.h5", output="ours.h5", **window)
    with h5py.File("ours.h5") as ours:
        for result, name in [
            (pt.likelihood(pt.Movie("m.h5", **layout), threshold=1), "m.h5"),
            (pt.grid("dump.h5", **window), "dump.h5"),
            (pt.solve("t.h5", iterations=0), "t.h5"),
            (pt.search("map.csv", "greedy", axes="xy", source_cell=(2, 4), episodes=2), "map.csv"),
            (pt.learn("walk.csv", action_timing="after"), "walk.csv"),
            (pt.Movie("ours.h5", background=1), "ours.h5"),
            (pt.Movie(ours["concentration"], axes="stxy", source_cell=(1, 1)), "ours.h5"),
        ]:
            before = Path(name).read_bytes()
            with pytest.raises(pt.SettingsError, match=name):
                result.save(name)
            assert Path(name).read_bytes() == before


def test_trials_are_not_saved_without_their_traces(tables):
    Path("t.traces.h5").write_text("mine")
    with pytest.raises(pt.SettingsError, match="traces"):
        pt.search(tables, "infotaxis", episodes=4, traces=1).save("t.parquet")
    assert not Path("t.parquet").exists()


def test_a_report_spares_the_files_in_a_users_list():
    searches = {"a": pt.search("isotropic-19", "infotaxis", episodes=20)}
    mine = {Path("raw.tif"): "x", Path("files.txt"): "files.txt\nraw.tif\n"}
    for path, text in mine.items():
        path.write_text(text)
    for _ in range(2):
        pt.report(searches, ".")
    assert {path: path.read_text() for path in mine} == mine
