"""Time comes from the data, or from a name that can be read in only one way."""

import gzip
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Tool
from particles import (
    FLAGS,
    WINDOW,
    Array,
    assert_grids,
    assert_reads_unaided,
    cloud,
    columns,
    gridded,
    h5part,
    read_movie,
    read_steps,
    warnings_of,
    write,
    write_csv,
)


def write_netcdf(name: str, variables: dict[str, tuple[str, Array]], **attributes: Any) -> None:
    """Each variable has its dimensions' names, and NaN where it is masked."""
    with netCDF4.Dataset(name, "w") as file:
        for key, (dimensions, values) in variables.items():
            for dimension, length in zip(dimensions.split(), values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, length)
            variable = file.createVariable(key, values.dtype, dimensions.split())
            variable[:] = np.ma.masked_invalid(values)
            variable.setncatts(attributes.get(key, {}))


def released(particles: int, frames: int) -> tuple[Array, list[Array]]:
    """Tracks [particle, frame, axis] that start at random frames, and the particles of each."""
    tracks = np.stack(cloud(*[particles] * frames), axis=1)
    starts = np.random.default_rng(1).integers(frames, size=particles)
    starts[0] = 0
    tracks[np.arange(frames) < starts[:, None]] = np.nan
    return tracks, [frame[~np.isnan(frame[:, 0])] for frame in tracks.swapaxes(0, 1)]


def test_trajectories_with_their_own_times(tool: Tool) -> None:
    tracks, frames = released(300, 200)
    timed = np.dstack([tracks, tracks[..., 0] * 0 + np.arange(200) / 4])
    shifted = np.stack([np.roll(rows, -np.isnan(rows[:, 0]).sum(), axis=0) for rows in timed])
    names = ["x", "y", "z", "time"]
    write_netcdf("a.nc", {n: ("trajectory obs", shifted[..., i]) for i, n in enumerate(names)})
    assert_reads_unaided(tool, "a.nc", frames)
    np.testing.assert_array_equal(read_steps(), np.arange(200) / 4)
    assert_grids(tool, "a.nc --period 99,99,99 --unwrap --frames -50: --shard 2/2", frames[-25:])
    shifted[0, 3, 3] = np.nan
    write_netcdf("b.nc", {n: ("trajectory obs", shifted[..., i]) for i, n in enumerate(names)})
    tool.fails(f"grid b.nc {FLAGS}", "b.nc", "no time")


@pytest.mark.parametrize("dimensions", ["trajectory time", "time trajectory"])
def test_a_shared_time_names_its_axis_even_in_a_square(tool: Tool, dimensions: str) -> None:
    frames = cloud(*[60] * 60)
    tracks = np.stack(frames, axis=dimensions.split().index("time"))
    variables = {n: (dimensions, tracks[..., i]) for i, n in enumerate(["lon", "lat", "depth"])}
    write_netcdf("a.nc", variables | {"time": ("time", np.arange(60) * 2.0)})
    assert_reads_unaided(tool, "a.nc", frames)
    assert "not square" in warnings_of(tool, "a.nc")


def test_files_that_count_from_different_epochs(tool: Tool) -> None:
    frames = cloud(*[50] * 4)
    for name, part, times, units in [
        ("z.nc", frames[:2], [0, 0.5], "days since 1970-01-02"),
        ("a.nc", frames[2:], [0, 12.0], "hours since 1970-01-03 00:00:00"),
    ]:
        variables = {n: ("time p", np.stack(part)[..., i]) for i, n in enumerate("xyz")}
        write_netcdf(name, variables | {"time": ("time", np.array(times))}, time={"units": units})
    assert_grids(tool, "a.nc z.nc", frames)
    np.testing.assert_array_equal(read_steps(), np.array([24, 36, 48, 60]) * 3600)


def test_ragged_arrays_by_frame_and_by_track(tool: Tool) -> None:
    frames = cloud(0, 70_000, 0, 5, 30_000)
    variables = {axis: ("data", columns(frames)[axis]) for axis in "xyz"}
    counts = np.array([len(frame) for frame in frames])
    write_netcdf("a.nc", variables | {"particle_count": ("t", counts), "t": ("t", np.arange(5.0))})
    assert_reads_unaided(tool, "a.nc", frames)
    assert_grids(tool, "a.nc --frames 1::2", frames[1::2])

    tracks, frames = released(200, 9)
    seen = ~np.isnan(tracks[..., 0])
    variables = {axis: ("obs", tracks[seen][:, i]) for i, axis in enumerate("xyz")}
    variables |= {"time": ("obs", np.nonzero(seen)[1]), "n": ("trajectory", seen.sum(axis=1))}
    write_netcdf("b.nc", variables, n={"sample_dimension": "obs"})
    assert_grids(tool, "b.nc --period 99,99,99 --unwrap", frames)


def test_a_given_time_is_never_ignored(tool: Tool) -> None:
    frames, times = cloud(40, 40, 40, 40), [0, 1, 2, 7]
    timed = np.dstack([np.stack(frames), np.repeat(times, 40).reshape(4, 40)])
    write("column.h5", {"a": timed})
    write("list.h5", {"a": timed[..., :3], "tau": times})
    write("steps.h5", h5part(frames) | {f"Step#{n}/tau": time for n, time in enumerate(times)})
    with h5py.File("steps.h5", "a") as file:
        for step, time in enumerate(times):
            file[f"Step#{step}"].attrs["TimeValue"] = time
    for dumps in [
        "column.h5 --positions a --axes tpc --columns 0,1,2 --time-column 3",
        "list.h5 --positions a --time-column tau",
        "steps.h5 --time-column tau",
        "steps.h5 --time-column TimeValue",
    ]:
        assert assert_grids(tool, dumps, frames)["missing_steps"] == 4
        assert list(read_steps()) == times
    tool.fails(f"grid steps.h5 --time-column clock {FLAGS}", "clock")


def test_times_that_differ_by_rounding(tool: Tool) -> None:
    frames = cloud(*[30] * 40)
    table = columns(frames)
    summed = np.repeat(np.cumsum([0] + [0.1] * 39), 30)
    spellings = [table["time"], summed, table["time"].astype("f4").astype("f8")]
    write_csv("a.csv", table | {"time": np.choose(table["id"] % 3, spellings)})
    assert_reads_unaided(tool, "a.csv", frames)
    np.testing.assert_array_equal(read_steps(), np.arange(40) / 10)
    write_csv("b.csv", table | {"time": np.choose(table["id"] % 2, spellings), "id": [0, 0] * 600})
    tool.fails(f"grid b.csv {FLAGS}", "duplicate step")


def test_tables_as_pandas_and_r_save_them(tool: Tool) -> None:
    frames = cloud(20_000, 20_000, 9)
    table = columns(frames)
    dates = np.datetime64("2024-01-31T23:59:59.900") + np.rint(table["time"] * 1000).astype(int)
    write_csv("dates.csv", table | {"time": dates})
    pq.write_table(pa.table(table | {"time": dates.astype(str)}), "dates.parquet")
    write_csv("a.csv", table)
    header, *rows = Path("a.csv").read_text().splitlines()
    Path("a.csv.gz").write_bytes(gzip.compress(Path("a.csv").read_bytes(), 1))
    named = [header, *(f'"{number}",{row}' for number, row in enumerate(rows, 1))]
    Path("r.txt").write_text("\n".join(named).replace(",", " "))
    twice = [f"{row.split(',')[0]},{row}" for row in [header, *rows]]
    Path("twice.csv").write_bytes(b"# at 20 \xb0C\n" + "\n".join(twice).encode())
    for name in ["dates.csv", "dates.parquet", "a.csv.gz", "r.txt", "twice.csv"]:
        assert_grids(tool, name, frames)

    Path("cut.csv.gz").write_bytes(Path("a.csv.gz").read_bytes()[:-9])
    tool.fails(f"grid cut.csv.gz {FLAGS}", "cut.csv.gz", "truncated")
    for text, fault in [
        ("t,t,x,y\n0,1,2,3\n", "differs"),
        ("t,x,y\n01/02/2024,2,3\n", "`01/02/2024`"),
        ("t,x,y\n#DIV/0!,2,3\n1,2,3\n", "`#DIV/0!`"),
    ]:
        Path("bad.csv").write_text(text)
        tool.fails(f"grid bad.csv {FLAGS}", "line 2", fault)
    Path("bare.txt").write_text("# Made by our code\n# <x> <y> <id>\n1 2 1\n1.5 2 2\n")
    assert_grids(tool, "bare.txt --columns 0,1 --time-column none", [np.array([[1, 2], [1.5, 2]])])


@pytest.mark.parametrize(
    "times", [[0, 1, 2, 3], [-5e-7, 0, 5e-7, 1e-6], np.arange(4).astype("datetime64[s]")]
)
def test_parquet_partitioned_by_time(tool: Tool, times: Any) -> None:
    frames = cloud(400, 500, 300, 200)
    table = columns(frames) | {"time": np.repeat(times, [400, 500, 300, 200])}
    del table["id"]
    for half in [0, 1]:
        pq.write_to_dataset(pa.table({k: v[half::2] for k, v in table.items()}), "run", ["time"])
    Path("run/_SUCCESS").touch()
    assert_reads_unaided(tool, "run", frames)
    assert_grids(tool, "run/*/*.parquet", frames)


def test_parquet_partitioned_by_source(tool: Tool) -> None:
    runs = [cloud(400, 500), cloud(300, 200, seed=1)]
    for name, run in enumerate(runs):
        table = columns(run)
        label = [name] * len(table["id"])
        pq.write_to_dataset(pa.table(table | {"source": label}), "a", ["source"])
        pq.write_to_dataset(pa.table(table | {"plume": label}), "b", ["time", "plume"])
    for dumps in ["a", "b --source-column plume"]:
        tool.json(f"grid {dumps} --source 1,2,3 {WINDOW} -o movie.h5")
        np.testing.assert_array_equal(read_movie(), [gridded(run) for run in runs])
    tool.fails(f"grid b --id-column none {FLAGS}", "duplicate step")


@pytest.mark.parametrize("names", ["p-{step}.{rank}.txt", "r{rank}_s{step}.csv"])
def test_a_file_for_each_step_and_rank(tool: Tool, names: str) -> None:
    frames = cloud(300, 200, 100)
    Path("run").mkdir()
    for step, rank in np.ndindex(3, 2):
        name = names.format(step=f"{step:05}", rank=f"{rank:04}")
        write_csv(f"run/{name}", dict(zip("xyz", frames[step][rank::2].T, strict=True)))
    tool.fails(f"grid run {FLAGS}", "is the step?", names)
    tool.fails(f"grid run --files-are pieces {FLAGS}", "is the step?")
    assert_grids(tool, f"run --file-names {names}", frames)


def test_one_frame_from_a_whole_run_draws_a_warning(tool: Tool) -> None:
    write("a.h5", {"r": cloud(500)[0]})
    assert "only one frame" in warnings_of(tool, "a.h5 --positions r")
    assert not warnings_of(tool, "a.h5 --positions r --time-column none")


def test_time_values_are_times_unless_they_are_unset(tool: Tool) -> None:
    frames = cloud(40, 40, 40, 40)
    for times, steps, missing in [([0, 0.5, 1, 3], [0, 0.5, 1, 3], 3), ([0] * 4, [0, 1, 2, 3], 0)]:
        write("steps.h5", h5part(frames))
        with h5py.File("steps.h5", "a") as file:
            for step, time in enumerate(times):
                file[f"Step#{step}"].attrs["TimeValue"] = time
        assert assert_grids(tool, "steps.h5", frames)["missing_steps"] == missing
        assert list(read_steps()) == steps


@pytest.mark.parametrize("dimensions", ["trajectory obs", "obs trajectory"])
def test_records_between_output_times_make_no_frames(tool: Tool, dimensions: str) -> None:
    tracks = np.dstack([np.stack(cloud(*[30] * 12), axis=1), np.tile(np.arange(12.0), (30, 1))])
    ends = np.random.default_rng(2).integers(3, 14, 30)
    for track, end in zip(tracks, ends, strict=True):
        track[end + 1 :] = np.nan
        track[end : end + 1, 3] -= end / 20
    frames = [tracks[tracks[:, n, 3] == n, n, :3] for n in range(12)]
    tracks = tracks if dimensions.startswith("t") else tracks.swapaxes(0, 1)
    variables = {
        name: (dimensions, tracks[..., i]) for i, name in enumerate(["x", "y", "z", "time"])
    }
    write_netcdf("a.nc", variables, time={"units": "h since 1970-1-1 0:0:0"})
    assert_grids(tool, "a.nc", frames)
    assert list(read_steps()) == [3600 * n for n in range(12)]


def test_parquet_times_in_any_unit_and_null_positions(tool: Tool) -> None:
    frames = cloud(9, 9, 9, 9)
    for number, (frame, unit) in enumerate(zip(frames, ["ns", "s", "us", "ms"], strict=True)):
        rows = [dict(zip("xyz", row, strict=True)) for row in frame] + [None]
        kind = pa.struct([pa.field(axis, pa.float64(), nullable=False) for axis in "xyz"])
        times = np.full(10, np.datetime64("2024-05-01", unit) + np.timedelta64(number, "s"))
        pq.write_table(
            pa.table({"time": times, "position": pa.array(rows, kind)}), f"{unit}.parquet"
        )
    summary = tool.json(f"grid ns.parquet s.parquet us.parquet ms.parquet {FLAGS}")
    assert (summary["particles_not_finite"], summary["missing_steps"]) == (4, 0)
    np.testing.assert_array_equal(read_movie(), [gridded(frames)])
