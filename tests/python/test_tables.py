"""Missing data, levels, three axes and plain maps, against NumPy."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pyarrow.csv
import pytest
from conftest import Tool

RANDOM = np.random.default_rng(0)
MOVIE = RANDOM.random((80, 6, 5)).astype("f4")
FLAGS = "--axes txy --source-cell 1,2 -o tables.h5"
SEARCH = "--policy infotaxis --episodes 20 --max-time 30"


def test_missing_values_add_no_sample(tool: Tool) -> None:
    movie = np.where(RANDOM.random(MOVIE.shape) < 0.2, np.nan, MOVIE)
    movie[:, 4, 3] = movie[76:] = np.nan
    np.save("nan.npy", movie)
    with h5py.File("packed.h5", "w") as file:
        packed = file.create_dataset("c", movie.shape, "i2", chunks=(4, 6, 5))
        packed[:76] = np.nan_to_num(np.floor(movie[:76] * 64) + 128, nan=-1)
        packed.attrs.update(_FillValue=np.int16(-1), scale_factor=1 / 64, add_offset=-2.0)
    known, hits = ~np.isnan(movie), movie >= 0.5
    for name in ["nan.npy", "packed.h5"]:
        warning = tool.run(f"likelihood {name} --threshold 0.5 {FLAGS}").stderr
        assert f"{(~known).sum()} missing" in warning and "76 to 79" in warning
        with h5py.File("tables.h5") as file:
            np.testing.assert_array_equal(file["hit_samples"], known.sum(0))
            np.testing.assert_array_equal(file["hit_count"], hits.sum(0))
            pairs = (hits[:-1, :-1] & known[1:, 1:]).sum(0)
            np.testing.assert_array_equal(file["hit_given_samples"][1, 1, 1:], pairs)
            assert np.isnan(file["hit"][4, 3])
        tool.json(
            f"search tables.h5 --aware {SEARCH} --movie {name} --frames 0: --axes txy --source-cell 1,2"
        )


def test_levels_and_history(tool: Tool) -> None:
    np.save("c.npy", MOVIE)
    summary = tool.json(f"likelihood c.npy --levels 0.5,0.8 --history 2 {FLAGS}")
    assert len(summary["tables"][0]["held_out_log_likelihood"]) == 3
    level = np.digitize(MOVIE, np.array([0.5, 0.8], "f4"))
    with h5py.File("tables.h5") as file:
        np.testing.assert_allclose(file["level"], [(level == own).mean(0) for own in range(3)])
        np.testing.assert_allclose(file["hit"], (level > 0).mean(0))
        # Level 2, a move of +x, level 0, a move of -y, and then level 1.
        walk = (level[:-2, :-1, 1:] == 2) & (level[1:-1, 1:, 1:] == 0) & (level[2:, 1:, :-1] == 1)
        np.testing.assert_array_equal(
            file["level_given_2_count"][2, 1, 0, 2, 1, 1:, :-1], walk.sum(0)
        )
        after = level[:-1, :-1] == 2
        given = (after & (level[1:, 1:] == 1)).sum(0) / after.sum(0)
        np.testing.assert_allclose(file["level_given"][2, 1, 1, 1:], given)
    tool.json("export tables.h5 -o tables.csv")
    column = pyarrow.csv.read_csv("tables.csv")["level_1_given_2_plus_x"].to_numpy()
    np.testing.assert_allclose(column.reshape(6, 5)[1:], given)
    tool.json("export tables.h5 --array level -o level.npy")
    assert np.load("level.npy").shape == (3, 6, 5)
    tool.fails("export tables.h5 --array levle -o l.npy", "did you mean `level`")
    tool.fails(f"likelihood c.npy --levels 0.8,0.5 {FLAGS}", "--levels", code=2)
    tool.fails(f"likelihood c.npy --levels 0.5,2 {FLAGS}", "2 gives no hits")


def test_the_symmetries_about_the_wind(tool: Tool) -> None:
    movie = RANDOM.random((30, 4, 3, 3))
    np.save("c.npy", movie)
    flags = "--axes txyz --source-cell 0,1,1 --threshold 0.5 --symmetry mirror"
    tool.json(f"likelihood c.npy {flags} -o tables.h5")
    hit = (movie >= 0.5).mean(0)
    images = [np.rot90(side, k, (1, 2)) for side in [hit, hit[:, ::-1]] for k in range(4)]
    with h5py.File("tables.h5") as file:
        np.testing.assert_allclose(file["hit"], np.mean(images, 0))
        assert file["hit_given"].shape == (2, 6, 4, 3, 3)
    tool.json("export tables.h5 -o tables.csv")
    assert pyarrow.csv.read_csv("tables.csv")["offset_z"].to_pylist()[:3] == [-1, 0, 1]
    tool.json(
        f"search tables.h5 {SEARCH} --movie c.npy --frames 0: --axes txyz --source-cell 0,1,1"
    )
    tool.fails(f"likelihood c.npy {flags.replace('0,1,1', '0,1')} -o t.h5", "3 axes", code=2)


def test_tables_too_large_are_refused_at_once(tool: Tool) -> None:
    with h5py.File("c.h5", "w") as file:
        file.create_dataset("c", (1000, 129, 99, 99), "f4", chunks=(1, 129, 99, 99))
    flags = "--axes txyz --source-cell 9,49,49 --threshold 1 --history 3"
    tool.fails(f"likelihood c.h5 {flags} -o t.h5", "GB", "--history", code=2)


@pytest.mark.parametrize("name", ["hit_count", "hit_given_samples", "level_count"])
@pytest.mark.parametrize("count", [-1, np.nan])
def test_impossible_counts_are_refused(tool: Tool, name: str, count: float) -> None:
    shutil.copy(Path(__file__).parents[1] / "formats/tables-v2.h5", "t.h5")
    with h5py.File("t.h5", "a") as file:
        file[name][(1,) * file[name].ndim] = count
    tool.fails(f"search t.h5 {SEARCH}", "t.h5", f"/{name}[1, 1")


def test_a_plain_map_is_turned_and_exported(tool: Tool) -> None:
    x, y = np.ogrid[-2:13, -3:4]
    plume = (x >= 0) * 0.8 * np.exp(-x / 8 - y**2 / 2)
    np.savetxt("minus.dat", plume[::-1])
    np.savez("rows.npz", plume.T)
    minus = "minus.dat --axes xy --source-cell 12,3"
    warning = tool.run(f"search {minus} {SEARCH}").stderr
    assert "upwind" in warning and "--wind-axis -x" in warning
    for turned in [f"{minus} --wind-axis -x", "rows.npz --axes yx --source-pixel 3,2"]:
        assert tool.run(f"export {turned} -o map.npy").stderr == ""
        np.testing.assert_array_equal(np.load("map.npy"), plume)
    tool.json("export rows.npz --axes yx --source-pixel 3,1 --bin 3 -o map.csv")
    table = pyarrow.csv.read_csv("map.csv")
    np.testing.assert_allclose(table["hit"], plume[:, 2:5].reshape(5, 9).mean(1))
    Path("na.csv").write_text("NA,NA,0.1\n0.2,0.5,0.2\n")
    tool.fails(f"search na.csv --axes xy --source-cell 0,1 {SEARCH}", "line 1", "NA")
