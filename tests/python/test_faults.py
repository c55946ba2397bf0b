"""Damaged series and failing machines give a named error or the right movie, never a wrong one."""

import resource
import shlex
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
from particles import (
    FLAGS,
    assert_grids,
    cloud,
    columns,
    gridded,
    h5part,
    read_movie,
    write,
    write_csv,
)


@pytest.mark.parametrize("kept", [0, 4, 3000, -1])
def test_a_truncated_file_in_a_series_is_named(tool: Tool, kept: int) -> None:
    for step in range(3):
        write(f"d{step}.h5", h5part(cloud(1000), [step]))
        pq.write_table(pa.table(columns(cloud(1000)) | {"time": [step] * 1000}), f"d{step}.parquet")
    for kind in ["h5", "parquet"]:
        Path(f"d1.{kind}").write_bytes(Path(f"d1.{kind}").read_bytes()[:kept])
        tool.fails(f"grid d*.{kind} {FLAGS}", f"d1.{kind}")


def test_a_damaged_chunk_or_a_short_dataset_is_named(tool: Tool) -> None:
    write("a.h5", h5part(cloud(5000, 5000)), compression="gzip")
    with h5py.File("a.h5") as file:
        address = file["Step#1/y"].id.get_chunk_info(1).byte_offset
    with open("a.h5", "r+b") as raw:
        raw.seek(address + 40)
        raw.write(b"damage")
    tool.fails(f"grid a.h5 {FLAGS}", "a.h5", "/Step#1/y")
    write("b.h5", h5part(cloud(50, 50)) | {"Step#1/z": np.zeros(49)})
    tool.fails(f"grid b.h5 {FLAGS}", "/Step#1/z", "[49]")


def test_duplicate_steps_are_refused(tool: Tool) -> None:
    write("a.h5", h5part(cloud(9, 9, 9)))
    write("b.h5", h5part(cloud(9, 9), [2, 3]))
    tool.fails(f"grid a.h5 b.h5 {FLAGS}", "duplicate step 2", "a.h5", "b.h5")
    write("padded.h5", h5part(cloud(9, 9), ["7", "07"]))
    tool.fails(f"grid padded.h5 {FLAGS}", "duplicate step 7")
    table = columns(cloud(9, 9, 9))
    write_csv(
        "restart.csv",
        {name: np.concatenate([values, values[18:]]) for name, values in table.items()},
    )
    tool.fails(f"grid restart.csv {FLAGS}", "duplicate step 0.2")


def test_missing_steps_are_reported_at_each_stage(tool: Tool) -> None:
    frames = cloud(500, 500, 0, 500)
    write("a.h5", h5part([frames[0], frames[1], frames[3]], [10, 20, 40]))
    assert "step 30 is missing" in tool.run(f"grid a.h5 {FLAGS}").stderr
    assert "step 30 is missing" in tool.run("likelihood movie.h5 --threshold 1 -o tables.h5").stderr
    assert assert_grids(tool, "a.h5 --fill-gaps", frames)["missing_steps"] == 1


@pytest.mark.parametrize("room", [1000, 7000, 20_000])
def test_a_full_disk_keeps_the_old_movie(tool: Tool, room: int) -> None:
    def limit_file_size() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    write("a.h5", {"tracers0/state": np.stack(cloud(*[200] * 3000))})
    tool.json(f"grid a.h5 {FLAGS} --frames :2")
    old = Path("movie.h5").read_bytes()
    tool.fails(f"grid a.h5 {FLAGS}", "movie.h5", "too large", preexec_fn=limit_file_size)
    assert Path("movie.h5").read_bytes() == old


def test_a_kill_leaves_a_whole_movie_or_none(tool: Tool) -> None:
    frames = cloud(*[2000] * 200)
    write("a.h5", h5part(frames), compression="gzip")
    dumps = Path("a.h5").read_bytes()
    for delay in np.geomspace(0.002, 0.2, 8):
        with subprocess.Popen([tool.binary, *shlex.split(f"grid a.h5 {FLAGS}")]) as process:
            time.sleep(delay)
            process.kill()
        if Path("movie.h5").exists():
            np.testing.assert_array_equal(read_movie(), [gridded(frames)])
    assert_grids(tool, "a.h5", frames)
    assert Path("a.h5").read_bytes() == dumps
