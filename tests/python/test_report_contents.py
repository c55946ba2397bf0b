"""A report's numbers against NumPy, its tables under pdflatex, and GIFs as Pillow reads them."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest
from conftest import Tool
from PIL import Image, ImageSequence

SMALL = {1: "n=1,lambda=2,rate=2", 2: "n=2,lambda=1,rate=1", 3: "n=3,lambda=1,rate=2"}


def run(tool: Tool, study: str) -> Any:
    Path("study.toml").write_text(study)
    tool.json("run study.toml --out out")
    return json.loads(Path("out/results.json").read_text())["problems"]


def rows(name: str) -> list[dict[str, Any]]:
    return list(pyarrow.csv.read_csv(f"out/report/{name}.csv").to_pylist())


def times(search: Any) -> Any:
    return pyarrow.parquet.read_table(f"out/{search['trials']}")["time"].to_numpy()


def write_plume(name: str, width: float, shape: tuple[int, ...] = (14, 9), count: int = 300) -> Any:
    """Puffs round a source at x = 2, in the middle of the other axes, as `[time, …]`."""
    x, *across = np.indices(shape) - np.reshape(source_of(shape), (-1,) + (1,) * len(shape))
    mean = (x >= 0) * np.exp(-sum(a**2 for a in across) / (width * (1 + abs(x))) - x / 9)
    frames = np.random.default_rng(1).exponential(mean, (count, *shape)).astype("f4")
    np.save(name, frames)
    return frames


def source_of(shape: tuple[int, ...]) -> list[int]:
    return [2] + [side // 2 for side in shape[1:]]


def movie_table(name: str, shape: tuple[int, ...] = (14, 9)) -> str:
    axes = "txyz"[: 1 + len(shape)]
    return f'[[movie]]\npath = "{name}"\naxes = "{axes}"\nsource_cell = {source_of(shape)}\n'


def test_the_drawn_episode_follows_the_stated_rule(tool: Tool) -> None:
    study = """model = { name = "isotropic-19" }
        search = { policy = ["greedy", "infotaxis", "qmdp"], episodes = 300, max_time = 80 }"""
    [problem] = run(tool, study)
    table = np.array(sorted(map(times, problem["searches"]), key=np.mean), dtype=float)
    misfit = (np.log(table / table.mean(axis=1, keepdims=True)) ** 2).sum(axis=0)
    episode = np.argmin(np.where((np.diff(table, axis=0) >= 0).all(axis=0), misfit, np.inf))
    assert f"It is episode {episode}: of 300" in Path("out/report/index.html").read_text()
    paths = [row["panel"] for row in rows("trajectories") if row["series"] == "path"]
    assert [paths.count(panel) - 1 for panel in "abc"] == list(table[:, episode])


def test_the_matrix_pairs_each_visitor_with_the_native_searcher(tool: Tool) -> None:
    study = ""
    for name, width in [("narrow", 0.2), ("wide", 3.0), ("aside", 1.0)]:
        write_plume(f"{name}.npy", width, count=1500)
        study += movie_table(f"{name}.npy") + f'wind = "{name}"\n'
    study += """[likelihood]\nthreshold = 0.5
        [search]\npolicy = "infotaxis"\nepisodes = 300\nmax_time = 80
        [sweeps.crossed]\ntrained_on = ["narrow", "wide"]\ntested_on = ["narrow", "wide"]"""
    problems = run(tool, study)[:2]
    cells = {(row["trained_on"], row["tested_on"]): row for row in rows("transfer-times")}
    assert len(cells) == 4 and Path("out/report/transfer.svg").exists()
    for problem, trained in zip(problems, ["wide", "narrow"], strict=True):
        native, visitor = sorted(problem["searches"], key=lambda s: s["trained_on"] is not None)
        cell = cells[trained, problem["label"]]
        reach = (cell["difference_capped_high"] - cell["difference_capped_low"]) / 2
        gap = (times(visitor) - times(native)).mean()
        assert cell["difference_capped"] == pytest.approx(gap, abs=reach / 3)


@pytest.mark.parametrize("shape", [(14,), (14, 9), (10, 7, 5)])
def test_a_lab_movie_is_drawn_in_its_own_units(tool: Tool, shape: tuple[int, ...]) -> None:
    frames = write_plume("lab.npy", 1.0, shape)
    study = movie_table("lab.npy", shape) + "pixel_size = 0.5\nframe_time = 0.25\n"
    study += """[likelihood]\nthreshold = [0.3, 0.6]\nhistory = 2
        [search]\npolicy = "infotaxis"\nepisodes = 100\nmax_time = 60"""
    problem = run(tool, study)[0]

    # The last slice holds the wind and the last axis.
    drawn = [row for row in rows("likelihood") if row["series"] == "map"]
    drawn = [row for row in drawn if row["panel"] == "ab"[len(shape) == 3]]
    hit = (frames[:150] >= 0.3).mean(axis=0)
    hit = hit[:, shape[1] // 2] if len(shape) == 3 else hit
    assert [row["value" if len(shape) > 1 else "y"] for row in drawn] == pytest.approx(hit.ravel())
    assert (drawn[0]["x"], drawn[-1]["x"]) == (-1, 0.5 * (shape[0] - 3))

    [row] = rows("arrival-times")
    seconds = 0.25 * times(problem["searches"][0]).mean()
    assert row["mean_seconds_capped"] == pytest.approx(
        seconds, abs=row["mean_seconds_capped_stderr"] / 3
    )
    marks = {row["x"] for row in rows("concentration-histogram") if row["series"] == "threshold"}
    assert marks == {0.3, 0.6} == {row["x"] for row in rows("time-against-threshold")}
    assert [row["history"] for row in rows("history")] == [0, 1, 2] * 2


def test_residuals_are_log_ratios_and_a_grid_of_problems_gets_few_maps(tool: Tool) -> None:
    study = ""
    for name, width in [("narrow", 0.5), ("wide", 3.0)]:
        write_plume(f"{name}.npy", width)
        study += movie_table(f"{name}.npy") + f'wind = "{name}"\n'
    run(tool, study + "[likelihood]\nthreshold = [0.2, 0.3, 0.4, 0.5]\n[search]\npolicy = []")
    hit, law, residual = (
        np.array([row["value"] for row in rows(name) if row["series"] == "map"], dtype=float)
        for name in ["likelihood", "fitted-likelihood", "fit-residual"]
    )
    seen = hit * 150 > 5.5
    assert len(hit) == 2 * 14 * 9 and seen.sum() > 50
    assert residual[seen] == pytest.approx(np.log10(hit[seen] / law[seen]), abs=1e-5)
    assert np.isnan(residual[np.maximum(hit, law) * 150 < 4.5]).all()


def test_captions_state_the_protocol_and_a_team_has_all_its_paths(tool: Tool) -> None:
    study = """model = { name = "isotropic-19" }
        [search]\nteam = ["infotaxis", "greedy"]\nepisodes = 50\nmax_time = 80
        start = "distance:6"\nmiss = [0.25, 0.5]"""
    run(tool, study)
    assert "starts 6 cells away, miss rate 0.25" in Path("out/report/arrival-times.md").read_text()
    assert [row["conditions"][-3:] for row in rows("conditions")] == [".25", "0.5"]
    assert {"searcher 1", "searcher 2"} <= {row["series"] for row in rows("trajectories")}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_sets_every_table_without_a_package(tool: Tool) -> None:
    greek = "".join(map(chr, [*range(0x391, 0x3A2), *range(0x3A3, 0x3AA), *range(0x3B1, 0x3CA)]))
    label = json.dumps(greek + " é ñ ø µ ° – “a” ≥ $x$_{2} 50% & #_^~\\{}<>|[*")
    study = (Path(__file__).parents[1] / "cli" / "report.toml").read_text()
    run(tool, f"{study}labels = {{ infotaxis = {label} }}\n")
    tables = "\n\n".join(f"\\input{{{path}}}" for path in Path("out/report").glob("*.tex"))
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    outcome = subprocess.run(command, capture_output=True, errors="replace", check=False)
    assert outcome.returncode == 0, outcome.stdout
    assert not re.search("Missing character", Path("paper.log").read_text(errors="replace"))


@pytest.mark.parametrize("axes", SMALL)
def test_a_gif_has_a_frame_for_each_step(tool: Tool, axes: int) -> None:
    search = f"search isotropic:{SMALL[axes]} --team infotaxis,random --start distance:4"
    tool.json(f"{search} --episodes 3 --max-time 9 --traces 3 -o t.parquet")
    tool.json("animate t.traces.h5 --episode 2 --width 400 --fps 5 -o t.gif")
    with h5py.File("t.traces.h5") as file:
        steps = len(file["episode_2/position"])
    with Image.open("t.gif") as gif:
        assert (gif.width, gif.info["duration"]) == (400, 200)
        frames = [frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif)]
    assert len(frames) == len(set(frames)) == steps
    tool.fails("animate t.traces.h5 --episode 7 -o u.gif", "--episode 7", "0, 1, 2", code=2)
    tool.fails("animate t.parquet -o u.gif", "t.parquet")


def test_a_gif_finds_the_movie_that_was_searched(tool: Tool) -> None:
    write_plume("lab.npy", 1.0)
    layout = "--axes txy --source-cell 2,4"
    tool.json(f"likelihood lab.npy {layout} --threshold 0.5 -o t.h5")
    tool.json(
        f"search t.h5 --policy greedy --movie lab.npy {layout} --frames 0: --max-time 5 --traces 1"
    )
    tool.json("animate traces.h5 --width 300 -o both.gif")
    Path("lab.npy").rename("moved.npy")
    assert "give --movie" in tool.run("animate traces.h5 --width 300 -o belief.gif").stderr
    tool.json("animate traces.h5 --movie moved.npy --width 300 -o again.gif")
    assert Path("again.gif").read_bytes() == Path("both.gif").read_bytes()
    assert Image.open("both.gif").height > 1.8 * Image.open("belief.gif").height
