"""An output replaces an earlier one of its kind, and every other file is kept."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Tool
from particles import WINDOW, cloud, h5part, write
from PIL import Image

GRID = f"grid dump.h5 --source 1,2,3 {WINDOW}"
SEARCH = "search isotropic-19 --policy infotaxis --episodes 4"
EXPLORE = "explore grid-2d --size 3 --runs 2"
LEARN = "learn walk.csv --action-timing after"
SIMULATE = "simulate --grid 16,16,16 --spin-up 2 --plume-spin-up 2 --winds 3 --sources 1"
SIMULATE += " --checkpoint-every 4 --store both"
INPUTS = [
    f"{GRID} -o movie.h5",
    "likelihood movie.h5 --threshold 1 -o tables.h5",
    "solve tables.h5 --iterations 1 -o policy.h5",
    f"{SEARCH} --traces 1 -o trials.parquet",
    "export tables.h5 -o model.pomdp",
    *(f"{GRID} --shard {k}/2 -o part{k}.h5" for k in (1, 2)),
    *(f"{SEARCH} --shard {k}/2 -o part{k}.parquet" for k in (1, 2)),
    *(f"{EXPLORE} --shard {k}/2 -o part{k}.json" for k in (1, 2)),
]
# Each command without its output's name, the kind that it writes, and the extensions it may have.
WRITERS = [
    (f"{GRID} -o", "movie", "h5"),
    ("merge part1.h5 part2.h5 -o", "movie", "h5"),
    ("likelihood movie.h5 --threshold 1 -o", "tables", "h5"),
    ("solve tables.h5 --iterations 0 -o", "policy", "h5 policy"),
    ("export policy.h5 -o", "policy", "policy"),
    ("export policy.h5 -o", "bounds", "csv parquet"),
    ("export tables.h5 -o", "cells", "csv parquet npy"),
    ("export tables.h5 -o", "model", "pomdp"),
    ("export model.pomdp -o", "model", "pomdp"),
    (f"{SEARCH} -o", "trials", "csv parquet"),
    ("merge part1.parquet part2.parquet -o", "trials", "csv parquet"),
    ("export trials.parquet -o", "trials", "csv parquet"),
    (f"{EXPLORE} -o", "runs", "json csv parquet"),
    ("merge part1.json part2.json -o", "runs", "json csv"),
    (f"{LEARN} -o", "clone model", "h5"),
    (f"{LEARN} --svg", "figure", "svg"),
    (f"{LEARN} --dot", "graph", "dot"),
    (f"{LEARN} --edges", "edges", "csv parquet"),
    (f"{LEARN} --states", "states", "csv parquet"),
    ("inspect movie.h5 -o", "figure", "png svg pdf"),
    ("animate trials.traces.h5 -o", "animation", "gif"),
]
STUDY = "[model]\nname = 'isotropic-19'\n[search]\npolicy = 'infotaxis'\nepisodes = 20\n"


def someone_elses(extension: str) -> bytes:
    """A file of that type as its usual program writes it."""
    name = f"theirs.{extension}"
    match extension:
        case "h5":
            with h5py.File(name, "w") as file:
                file["c"], file.attrs["format"] = np.ones(3), "movie"
        case "parquet":
            pq.write_table(pa.table({"episode": [0], "x": [1], "hit": [1]}), name)
        case "npy":
            np.save(name, np.ones((9, 7)))
        case "png" | "gif" | "pdf":
            Image.new("RGB", (4, 4)).save(name, dpi=(300, 300))
        case _:
            return {
                "csv": b"episode,step,action,observation\n0,0,left,red\n",
                "json": b'{"format_version": 1, "runs": []}',
                "svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>',
                "dot": b'digraph mine { 0 [label="a"] }',
                "pomdp": b"# The tiger\ndiscount: 0.95\n",
                "policy": b'<?xml version="1.0"?><Policy model="Tiger.pomdp"/>',
            }[extension]
    return Path(name).read_bytes()


def contents(folder: str = ".") -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def refuses(tool: Tool, line: str, *words: str) -> None:
    before = contents()
    tool.fails(line, *words, code=2)
    assert contents() == before


def test_every_command_replaces_its_own_kind_and_no_other(tool: Tool) -> None:
    write("dump.h5", h5part(cloud(*[60] * 12)))
    Path("walk.csv").write_text("action,observation\n" + "on,a\non,b\n" * 20)
    for line in INPUTS:
        tool.json(line)
    cases = [(line, kind, each) for line, kind, types in WRITERS for each in types.split()]
    samples = {}
    for line, kind, extension in cases:
        output = Path(f"out.{extension}")
        output.write_bytes(b"")
        tool.json(f"{line} {output}")
        samples[line, kind, extension] = output.read_bytes()
    for line, kind, extension in cases:
        output = Path(f"out.{extension}")
        others = [someone_elses(extension), b"notes\n"]
        for (_, other, its_extension), sample in samples.items():
            if its_extension == extension and other == kind:
                output.write_bytes(sample)
                tool.json(f"{line} {output}")
            elif its_extension == extension:
                others.append(sample)
        for other in others:
            output.write_bytes(other)
            refuses(tool, f"{line} {output}", str(output), "kept")


def test_a_forgotten_name_costs_no_input(tool: Tool) -> None:
    for step in range(3):
        write(f"d{step}.h5", h5part(cloud(60, 60), [2 * step, 2 * step + 1]))
        tool.json(f"grid d{step}.h5 --source 1,2,3 {WINDOW} -o m{step}.h5")
    refuses(tool, f"grid --source 1,2,3 {WINDOW} -o d0.h5 d1.h5 d2.h5", "d0.h5", "another program")
    refuses(tool, "likelihood --threshold 1 -o m0.h5 m1.h5 m2.h5", "m0.h5", "movie")
    refuses(tool, "merge -o m0.h5 m1.h5 m2.h5", "m0.h5", "name the output")
    for _ in range(2):
        assert tool.json("merge m0.h5 m1.h5 -o m01.h5")["frames"] == 4


def test_an_input_of_the_outputs_own_kind_is_kept(tool: Tool) -> None:
    np.save("c.npy", np.ones((9, 6, 5)))
    tool.json("inspect c.npy --axes txy --source-cell 1,2 -o mean.png")
    refuses(tool, "inspect c.npy --axes txy --background mean.png -o mean.png", "is an input")
    tool.json(f"{SEARCH} -o trials.parquet")
    os.symlink("trials.parquet", "link.parquet")
    refuses(tool, "export link.parquet -o trials.parquet", "is an input")


def test_the_refusal_comes_before_the_work(tool: Tool) -> None:
    Path("mine.h5").write_text("mine")
    Path("t.traces.h5").write_text("mine")
    os.mkfifo("pipe.h5")
    os.symlink("unmounted/p.h5", "link.h5")
    for name in ["mine.h5", "pipe.h5", "link.h5"]:
        tool.fails(f"solve windy-low --time 600 -o {name}", name, code=2, timeout=60)
    long = "search windy-low --policy infotaxis --episodes 10000000 --traces 1 -o t.parquet"
    tool.fails(long, "t.traces.h5", code=2, timeout=60)


@pytest.mark.parametrize(
    "name", ["results.json", "excerpts.json.gz", "report/index.html", "jobs/report.json"]
)
def test_a_study_runs_no_job_while_a_users_file_is_in_its_way(tool: Tool, name: str) -> None:
    Path("study.toml").write_text(STUDY)
    Path("lab", name).parent.mkdir(parents=True)
    Path("lab", name).write_text('{"mine": 1}')
    refuses(tool, "run study.toml --out lab", name, "kept")


def test_a_report_deletes_only_what_it_wrote_and_is_unchanged(tool: Tool) -> None:
    Path("study.toml").write_text(STUDY)
    report = Path("out/report")
    report.mkdir(parents=True)
    mine = {"raw.tif": "x", "files.txt": "files.txt\nraw.tif\n", ".partial-download": "x"}
    for name, text in mine.items():
        (report / name).write_text(text)
        os.utime(report / name, (0, 0))
    tool.json("run study.toml --out out --set report.formats=[pdf]")
    edited, *unchanged = sorted(report.glob("*.pdf"))
    table = (report / "arrival-times.tex").read_text()
    mine |= {edited.name: "annotated", "arrival-times.tex.1.bak": "reworded"}
    edited.write_text("annotated")
    (report / "arrival-times.tex").write_text("reworded")
    for line in ["run study.toml --out out", "report out"]:
        tool.json(line)
        assert {name: (report / name).read_text() for name in mine} == mine
        assert unchanged and not any(path.exists() for path in unchanged)
        assert (report / "arrival-times.tex").read_text() == table
    unchanged[0].write_text("another of mine")
    before = contents("out/report")
    tool.fails("run study.toml --out out --set report.formats=[pdf]", unchanged[0].name, code=2)
    assert contents("out/report") == before


def test_a_report_without_hashes_is_redrawn_and_loses_nothing(tool: Tool) -> None:
    Path("study.toml").write_text(STUDY)
    tool.json("run study.toml --out out")
    report = Path("out/report")
    (report / "plumetrace-files.json").unlink()
    (report / "raw.tif").write_text("x")
    (report / "files.txt").write_text("\n".join(path.name for path in report.iterdir()))
    before = contents("out/report")
    tool.json("run study.toml --out out --set search.episodes=30")
    after = contents("out/report")
    assert after[report / "index.html"] != before[report / "index.html"]
    assert set(before.values()) <= set(after.values())


def test_a_stale_job_keeps_what_was_put_in_its_folder(tool: Tool) -> None:
    Path("study.toml").write_text(STUDY)
    tool.json("run study.toml --out out")
    (trials,) = Path("out/jobs").glob("search-*/trials.parquet")
    trials.write_text("changed")
    trials.with_name("notes.txt").write_text("mine")
    tool.json("run study.toml --out out")
    assert pq.read_table(trials).num_rows == 20
    (kept,) = Path("out/jobs").glob("*.bak")
    assert sorted(contents(str(kept)).values()) == [b"changed", b"mine"]


def test_a_simulation_writes_over_no_other_run(tool: Tool) -> None:
    tool.json(f"{SIMULATE} --frames 10 -o flow")
    tool.json(f"{SIMULATE} --frames 4 --seed 1 -o other")
    refuses(tool, f"{SIMULATE} --frames 9 -o flow", "already at 10 frames")
    Path("flow/checkpoint.h5").unlink()
    again = f"{SIMULATE} --frames 4 --seed 1 -o flow"
    refuses(tool, again, "dumps-000000.h5part", "no checkpoint")
    for name in ["diagnostics.json", "checkpoint.h5", "wind-3/dumps-000000.h5part"]:
        shutil.copy(Path("other", name), Path("flow", name))
    refuses(tool, again, "dumps-000004.h5part", "seed = 0, not 1")
    joined = "grid flow/wind-3/*.h5part --source 0,0,0 --source-cell 1,1 --shape 3,3 --cell 9"
    joined += " --slab 9 -o movie.h5"
    tool.fails(joined, "different simulations", "seed = 1 and 0")
    assert tool.json(f"{joined} --files-are consecutive")["frames"] == 10


@pytest.mark.parametrize("name", ["diagnostics.json", "wind-3.h5", "checkpoint.h5"])
def test_a_simulation_keeps_a_users_file_of_one_of_its_names(tool: Tool, name: str) -> None:
    Path(name).write_text('{"mine": 1}')
    tool.fails(f"{SIMULATE} --frames 4 -o .", name, code=1 if name == "checkpoint.h5" else 2)
    assert contents() == {Path(name): b'{"mine": 1}'}


def terminated(tool: Tool, line: str) -> subprocess.CompletedProcess[str]:
    """Sends SIGTERM twice, as `timeout` does, once the solver listens for it."""
    command = [str(tool.binary), *shlex.split(line), "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        for _ in range(3000):
            status = Path(f"/proc/{run.pid}/status").read_text()
            if int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGTERM - 1) & 1:
                break
            time.sleep(0.01)
        time.sleep(0.5)
        for _ in range(2):
            run.send_signal(signal.SIGTERM)
            time.sleep(0.002)
        output, errors = run.communicate(timeout=60)
    return subprocess.CompletedProcess(command, run.returncode, output, errors)


@pytest.mark.parametrize("solver", ["guided", "sarsop", "perseus", "network"])
def test_sigterm_leaves_a_policy_that_searches(tool: Tool, solver: str) -> None:
    outcome = terminated(tool, f"solve isotropic-53 --solver {solver} --time 600 -o p.h5")
    assert json.loads(outcome.stdout)["stop_reason"] == "interrupted"
    assert tool.json("search isotropic-53 --policy p.h5 --episodes 3")["episodes"] == 3


def test_a_study_does_not_cache_a_terminated_solve(tool: Tool) -> None:
    Path("study.toml").write_text("model.name = 'isotropic-53'\nsolve.time = 600")
    outcome = terminated(tool, "run study.toml --out out")
    (policy,) = Path("out/jobs").glob("solve-*/policy.h5")
    assert outcome.returncode == 128 + signal.SIGTERM and policy.parent.name in outcome.stderr
    assert tool.json("run study.toml --out out --dry-run")["jobs_cached"] == 0
