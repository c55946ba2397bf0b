"""A search takes what it must from its tables, and refuses data that do not belong with them."""

import json
import os
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
import tifffile
from conftest import Tool

DATA = Path(__file__).parents[2] / "data"
CAMERA = tifffile.imread(DATA / "camera.tif")
PLACE = "--source-pixel 82,22"
PREPARED = f"{PLACE} --wind-axis -y --bin 3 --background p5"
WINDOW = "--source 1,2,0.5 --source-cell 2,4 --shape 15,9"
RUN = "--policy infotaxis --episodes 60 --max-time 200"


def trials(tool: Tool, arguments: str) -> dict[str, Any]:
    tool.json(f"search {arguments} {RUN} -o trials.parquet")
    return pq.read_table("trials.parquet").to_pydict()


def gridded(tool: Tool, name: str, cell: float, slab: float = 0.25) -> None:
    tool.json(f"grid {DATA}/tracers.h5 {WINDOW} --cell {cell} --slab {slab} -o {name}.h5")
    tool.json(f"likelihood {name}.h5 --threshold 1 --frames :300 -o {name}-tables.h5")


@pytest.fixture
def camera(tool: Tool) -> None:
    tifffile.imwrite("a.tif", CAMERA[:240])
    tifffile.imwrite("b.tif", CAMERA[240:])
    tool.json(f"likelihood a.tif {PREPARED} --threshold 6 -o t.h5")


def test_cells_of_two_sizes_are_combined_only_when_that_is_asked_for(tool: Tool) -> None:
    gridded(tool, "fine", 0.0625)
    gridded(tool, "coarse", 0.125)
    for line in [
        "likelihood fine.h5 coarse.h5 --threshold 1 -o pooled.h5",
        f"search fine-tables.h5 --movie coarse.h5 {RUN}",
        f"search fine-tables.h5 --world coarse-tables.h5 {RUN}",
        f"search fine-tables.h5 --movie fine.h5 --bin 2 {RUN}",
    ]:
        tool.fails(line, "fine", "0.0625", "0.125", "--allow-mismatch")
        tool.json(f"{line} --allow-mismatch")
    tool.json(f"search coarse-tables.h5 --movie fine.h5 --bin 2 {RUN}")


def test_a_threshold_is_not_carried_into_another_slab(tool: Tool) -> None:
    gridded(tool, "thin", 0.125, slab=0.1)
    gridded(tool, "thick", 0.125)
    tool.fails("likelihood thin.h5 thick.h5 --threshold 1 -o pooled.h5", "slab", "0.1", "0.25")
    tool.fails(f"search thin-tables.h5 --movie thick.h5 {RUN}", "slab", "0.1", "0.25")
    tool.json(f"search thin-tables.h5 --movie thick.h5 --threshold 2 {RUN}")


@pytest.mark.parametrize("kind", ["dumps", "movie", "model"])
def test_a_study_refuses_another_cell_size_before_any_job(tool: Tool, kind: str) -> None:
    study = "likelihood.threshold = 1\n"
    study += "search = { policy = 'infotaxis', episodes = 20, trained_on = 'all' }\n"
    for name, cell in [("fine", 0.0625), ("coarse", 0.125)]:
        gridded(tool, name, cell)
        window = f"source = [1, 2, 0.5]\nsource_cell = [2, 4]\nshape = [15, 9]\ncell = {cell}"
        table = {
            "dumps": f"wind = '{name}'\ndumps = '{DATA}/tracers.h5'\nslab = 0.25\n{window}",
            "movie": f"wind = '{name}'\npath = '{name}.h5'",
            "model": f"name = '{name}-tables.h5'",
        }
        study += f"[[{kind}]]\n{table[kind]}\n"
    Path("study.toml").write_text(study)
    tool.fails("run study.toml", "0.0625", "0.125", "allow_mismatch")
    tool.json("run study.toml --set search.allow_mismatch=true")


def test_each_forgotten_flag_is_taken_from_the_tables(tool: Tool, camera: None) -> None:
    flags = [PLACE, "--wind-axis -y", "--bin 3", "--background p5"]
    for movie in ["a.tif --frames 0:", "b.tif"]:
        right = trials(tool, f"t.h5 --movie {movie} {PREPARED}")
        for given in ["", *(PREPARED.replace(flag, "") for flag in flags)]:
            assert trials(tool, f"t.h5 --movie {movie} {given}") == right, given
        assert trials(tool, f"t.h5 --movie {movie} --background 0") != right
    tool.fails(f"search t.h5 --movie b.tif --bin 5 {RUN}", "3 px", "5 px")
    tool.json(f"search t.h5 --movie b.tif {RUN} --traces 1")
    tool.json("animate traces.h5 -o search.gif")


def test_frames_of_another_size_keep_the_treatment_but_not_the_place(
    tool: Tool, camera: None
) -> None:
    tifffile.imwrite("cropped.tif", CAMERA[240:, 6:])
    right = trials(tool, f"t.h5 --movie cropped.tif {PREPARED.replace('82', '76')}")
    assert trials(tool, "t.h5 --movie cropped.tif --source-pixel 76,22") == right
    tool.fails(f"search t.h5 --movie cropped.tif {RUN}", "where the source is")


def test_a_background_is_taken_where_the_source_was_given_by_its_cell(
    tool: Tool, camera: None
) -> None:
    place = "--source-cell 22,82 --wind-axis -y"
    tool.json(f"likelihood a.tif {place} --background p5 --threshold 20 -o t.h5")
    right = trials(tool, f"t.h5 --movie b.tif {place} --background p5")
    assert trials(tool, f"t.h5 --movie b.tif {place}") == right


def test_tables_that_record_their_layout_only_in_their_settings(tool: Tool, camera: None) -> None:
    right = trials(tool, f"t.h5 --movie b.tif {PREPARED}")
    with h5py.File("t.h5", "r+") as file:
        (counted,) = json.loads(file.attrs["counted"])
        del counted["layout"], file.attrs["bin"], file.attrs["frame_pixels"]
        file.attrs["counted"] = json.dumps([counted])
    assert trials(tool, f"t.h5 --movie b.tif {PLACE}") == right
    own = "t.h5 --movie a.tif --frames 0:"
    assert trials(tool, own) == trials(tool, f"{own} {PREPARED}")


def test_a_background_image_must_still_be_the_one_that_was_used(tool: Tool, camera: None) -> None:
    np.save("dark.npy", CAMERA.min(0))
    flags = PREPARED.replace("p5", "dark.npy")
    tool.json(f"likelihood a.tif {flags} --threshold 9 -o t.h5")
    assert trials(tool, "t.h5 --movie b.tif") == trials(tool, f"t.h5 --movie b.tif {flags}")
    np.save("dark.npy", 0 * CAMERA[0])
    tool.fails(f"search t.h5 --movie b.tif {RUN}", "dark.npy", "--background")
    os.remove("dark.npy")
    tool.fails(f"search t.h5 --movie b.tif {RUN}", "dark.npy", "--background")


def test_a_study_reads_each_movie_by_its_own_keys_alone(tool: Tool, camera: None) -> None:
    np.save("clean.npy", CAMERA - np.percentile(CAMERA, 5, axis=0))
    Path("study.toml").write_text("""
        likelihood.threshold = 6
        search = { policy = 'infotaxis', episodes = 40, trained_on = 'all' }
        [[movie]]
        wind = 'raw'
        path = 'a.tif'
        background = 1e2
        source_pixel = [82, 22]
        wind_axis = '-y'
        bin = 3
        [[movie]]
        wind = 'clean'
        path = 'clean.npy'
        axes = 'tyx'
        source_pixel = [82, 22]
        wind_axis = '-y'
        bin = 3
    """)
    tool.json("run study.toml --out out")
    searches = json.loads(Path("out/results.json").read_text())["problems"][1]["searches"]
    own, visitor = (pq.read_table(Path("out", search["trials"])) for search in searches)
    assert own["start_frame"] == visitor["start_frame"] and own["start_x"] == visitor["start_x"]
    tool.fails("run study.toml --out out --set movie.1.bin=5", "3 px", "5 px")


@pytest.mark.parametrize("searcher", ["--aware", ""])
def test_the_flow_time_is_the_lag_unless_it_is_given(tool: Tool, searcher: str) -> None:
    gridded(tool, "m", 0.125)
    search = f"t.h5 --movie m.h5 --frames 300: {searcher}"
    for counted, searched in [
        ("--lag 8 --frames :300", ""),
        ("--lag 2 --frames :300:4", ""),
        ("--lag 4 --frames :300 --frame-time 0.2", "--frame-time 0.1"),
    ]:
        tool.json(f"likelihood m.h5 --threshold 1 {counted} -o t.h5")
        plain = trials(tool, f"{search} {searched}")
        recorded = json.loads(pq.read_metadata("trials.parquet").metadata[b"plumetrace"])
        assert recorded["settings"]["flow_time"] == 8
        assert plain == trials(tool, f"{search} --flow-time 8")
        assert plain != trials(tool, f"{search} --flow-time 1")


def test_a_study_runs_an_aware_visitor_at_the_lag_of_its_tables(tool: Tool) -> None:
    gridded(tool, "m", 0.125)
    tool.json("likelihood m.h5 --threshold 1 --lag 8 -o t.h5")
    Path("study.toml").write_text("""
        movie = { path = 'm.h5', wind = 1 }
        model.name = 't.h5'
        likelihood.threshold = 1
        search = { policy = 'infotaxis', aware = true, trained_on = 't.h5', tested_on = 1 }
    """)
    for flags, is_lagged in [("", True), ("--set search.flow_time=1", False)]:
        jobs = tool.json(f"run study.toml --dry-run {flags}")["jobs"]
        (visit,) = {job["label"] for job in jobs if "trained on" in job["label"]}
        assert ("c 8" in visit) == is_lagged


@pytest.mark.parametrize(
    "protocol", ["", "--start anywhere", "--false-alarm 0.05", "--flow-time 2.5"]
)
def test_missing_frames_give_the_search_of_the_movie_without_them(
    tool: Tool, protocol: str
) -> None:
    gridded(tool, "m", 0.125)
    with h5py.File("m.h5") as file:
        frames = file["concentration"][0, 300:].astype("f4")
    present = np.random.default_rng(0).random(len(frames)) < 0.6
    present[:5] = present[100:150] = False
    np.save("without.npy", frames[present])
    np.save("with.npy", np.where(present[:, None, None], frames, np.nan))
    flags = f"--axes txy --source-cell 2,4 {protocol}"
    expected = trials(tool, f"m-tables.h5 --movie without.npy {flags}")
    expected["start_frame"] = np.flatnonzero(present)[expected["start_frame"]].tolist()
    assert trials(tool, f"m-tables.h5 --movie with.npy {flags}") == expected


def test_each_source_skips_its_own_missing_frames(tool: Tool) -> None:
    gridded(tool, "m", 0.125)
    movie = np.ones((3, 40, 15, 9), "f4")
    movie[0] = movie[1, ::2] = movie[2, 10:30] = np.nan
    np.save("c.npy", movie)
    line = "m-tables.h5 --movie c.npy --axes stxy --source-cell 2,4"
    tool.json(f"search {line} --start anywhere {RUN} --traces 60")
    with h5py.File("traces.h5") as file:
        for episode in (file[f"episode_{number}"] for number in range(60)):
            assert np.isfinite(movie[episode.attrs["movie_source"], episode["frame"][()]]).all()
    np.save("c.npy", movie[:1])
    tool.fails(f"search {line} --start anywhere {RUN}", "c.npy", "missing")
