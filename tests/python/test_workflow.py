"""Runs a small sharded study through Snakemake, and compares it with a plain unsharded run."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet as pq
from conftest import BINARY

PLUMETRACE = str(BINARY)
SNAKEFILE = Path(__file__).parents[2] / "pipelines" / "Snakefile"

STUDY = """
[dumps]
dumps = ["plume.h5part"]
source = [0, 0, 0]
shape = [12, 7]
source_cell = [2, 3]
cell = 1
slab = 2

[likelihood]
threshold = 1

[solve]
iterations = 2

[search]
policy = ["solved", "thompson"]
episodes = 101
max_time = 40
"""


def write_study(folder: Path) -> None:
    random = np.random.default_rng(1)
    with h5py.File(folder / "plume.h5part", "w") as file:
        for step in range(120):
            age = random.uniform(0, 10, 20)
            file[f"Step#{step}/x"] = age
            file[f"Step#{step}/y"] = random.normal(0, 0.5 * np.sqrt(age))
            file[f"Step#{step}/z"] = random.normal(0, 0.5 * np.sqrt(age))
    (folder / "my study.toml").write_text(STUDY)


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_shards_through_snakemake_equal_a_plain_run(tmp_path: Path) -> None:
    write_study(tmp_path)
    plain, sharded = tmp_path / "plain", tmp_path / "in shards"
    shards = ["dumps.shards=3", "search.shards=2"]
    config = ["study=my study.toml", f"out={sharded}", f"plumetrace={PLUMETRACE}", f"set={shards}"]
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE), "--cores", "2"]
    run(tmp_path, *snakemake, "--config", *config)
    study = [PLUMETRACE, "run", "my study.toml", "--json"]
    run(tmp_path, *study, "--out", str(plain))

    again = run(tmp_path, *study, "--out", str(sharded), *(f"--set={flag}" for flag in shards))
    assert json.loads(again)["jobs_run"] == 0
    assert len(list(sharded.glob("jobs/grid-*.json"))) == 3
    assert (sharded / "report" / "index.html").is_file()
    whole, merged = (
        json.loads((folder / "results.json").read_text())["problems"][0]
        for folder in (plain, sharded)
    )
    with (
        h5py.File(plain / whole["movie"]["path"]) as one,
        h5py.File(sharded / merged["movie"]["path"]) as other,
    ):
        assert np.array_equal(one["concentration"], other["concentration"])
    assert len(whole["searches"]) == 2
    for ours, theirs in zip(whole["searches"], merged["searches"], strict=True):
        trials = pq.read_table(plain / ours["trials"])
        assert len(trials) == 101
        assert trials.equals(pq.read_table(sharded / theirs["trials"]))


def test_snakemake_reruns_exactly_what_a_dry_run_lists(tmp_path: Path) -> None:
    write_study(tmp_path)
    study = [PLUMETRACE, "run", "my study.toml", "--out", "out", "--json"]
    run(tmp_path, *study)

    def kinds_rerun(*assignments: str) -> list[str]:
        def to_run() -> dict[str, str]:
            flags = [f"--set={assignment}" for assignment in assignments]
            jobs = json.loads(run(tmp_path, *study, *flags, "--dry-run"))["jobs"]
            return {job["name"]: job["kind"] for job in jobs if not job["cached"]}

        listed = to_run()
        config = ["study=my study.toml", "out=out", f"plumetrace={PLUMETRACE}"]
        snakemake = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "-c1", "-p"]
        command = [*snakemake, "--config", *config, f"set={list(assignments)}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert sorted(re.findall(r"--job (\S+)", done.stdout + done.stderr)) == sorted(listed)
        assert not to_run()
        return sorted(set(listed.values()))

    assert kinds_rerun() == []
    assert "solve" not in kinds_rerun("search.episodes=50")
    for solve in (tmp_path / "out" / "jobs").glob("solve-*/"):
        shutil.rmtree(solve)
    assert kinds_rerun() == ["report", "search", "solve", "trace"]


def test_a_folder_named_like_a_number_keeps_its_name(tmp_path: Path) -> None:
    write_study(tmp_path)
    snakemake = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "-c1", "-n", "-p"]
    for name in ["2026_12_29", "1.10"]:
        config = ["study=my study.toml", f"out={name}", f"plumetrace={PLUMETRACE}"]
        assert f"--out {name} " in run(tmp_path, *snakemake, "--config", *config)
