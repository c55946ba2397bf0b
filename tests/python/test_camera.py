"""A camera's movie, prepared by flags alone, gives what NumPy gives."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
import tifffile
from conftest import Tool
from numpy.typing import NDArray
from particles import write
from PIL import Image

Array = NDArray[Any]

RANDOM = np.random.default_rng(0)
LAMP = RANDOM.integers(90, 110, (40, 31))
MOVIE = (LAMP + RANDOM.integers(0, 60, (70, 40, 31))).astype("u2")
WINDOW = "--source-pixel 31,13 --wind-axis -y --bin 3 --shape 9,5 --source-cell 1,2"


def window(frames: Array) -> Array:
    """The cells of WINDOW, from frames as [time, row, column]."""
    pixels = frames[:, 35:8:-1, 6:21].astype(float)
    return np.asarray(pixels.reshape(-1, 9, 3, 5, 3).mean((2, 4)))


def assert_counts(tool: Tool, arguments: str, cells: Array, threshold: float) -> None:
    tool.json(f"likelihood {arguments} --threshold {threshold} -o tables.h5")
    hits = cells >= threshold
    assert 0.05 < hits.mean() < 0.95
    with h5py.File("tables.h5") as file:
        np.testing.assert_array_equal(file["hit_count"], hits.sum(0))
        downwind = (hits[:-1, :-1] & hits[1:, 1:]).sum(0)
        np.testing.assert_array_equal(file["hit_given_count"][1, 1, 1:], downwind)


def test_every_container(tool: Tool) -> None:
    write("chunked.h5", {"c": MOVIE}, chunks=(16, 7, 5), compression="gzip")
    np.save("fortran.npy", np.asfortranarray(MOVIE))
    np.savez_compressed("c.npz", c=MOVIE, time=np.arange(70))
    MOVIE.tofile("c.raw")
    tifffile.imwrite("stack.tif", MOVIE, imagej=True)
    tifffile.imwrite(
        "big.tiff", MOVIE.astype(">f4"), bigtiff=True, compression="zlib", tile=(16, 16)
    )
    for folder in ["png", "tif"]:
        Path(folder).mkdir()
        for index, frame in enumerate(MOVIE):
            Image.fromarray(frame).save(f"{folder}/run2_{index}.{folder}")
    listed = " ".join(sorted(map(str, Path("png").iterdir())))
    raw = "c.raw --raw-shape 70,40,31 --raw-type uint16"
    for name in ["chunked.h5", "fortran.npy", "c.npz", raw]:
        assert_counts(tool, f"{name} --axes tyx {WINDOW}", window(MOVIE), 130)
    for name in ["stack.tif", "big.tiff", "png", "tif/", "'png/run2_*.png'", listed]:
        assert_counts(tool, f"{name} {WINDOW}", window(MOVIE), 130)
    write("time-last.h5", {"c": MOVIE.transpose(2, 1, 0)})
    turned = WINDOW.replace("31,13", "13,31")
    assert_counts(tool, f"time-last.h5 --axes xyt {turned}", window(MOVIE), 130)


@pytest.mark.parametrize("wind", ["x", "-x", "y", "-y", "z", "-z"])
def test_three_axes_turn_and_bin(tool: Tool, wind: str) -> None:
    movie = RANDOM.integers(0, 9, (40, 9, 12, 15))
    np.save("c.npy", movie)
    cells = movie.reshape(40, 3, 3, 4, 3, 5, 3).mean((2, 4, 6)).transpose(0, 3, 1, 2)
    cells = np.moveaxis(cells, 1 + "xyz".index(wind[-1]), 1)[:, :: -1 if "-" in wind else 1]
    flags = f"c.npy --axes tyzx --source-pixel 4,4,7 --bin 3 --wind-axis {wind}"
    assert_counts(tool, flags, cells, 4)


def test_one_axis(tool: Tool) -> None:
    write("line.h5", {"c": MOVIE[:, 0]})
    cells = MOVIE[:, 0, 29::-1].reshape(70, 10, 3).mean(2)
    assert_counts(tool, "line.h5 --axes tx --source-pixel 28 --wind-axis -x --bin 3", cells, 130)


def test_backgrounds(tool: Tool) -> None:
    tifffile.imwrite("c.tif", MOVIE)
    np.save("lamp.npy", np.asfortranarray(LAMP))
    np.savetxt("lamp.csv", LAMP, delimiter=",")
    Image.fromarray(LAMP.astype("u1")).convert("RGBA").save("lamp.png")
    tifffile.imwrite("darks.tif", np.array([LAMP - 1, LAMP + 1], "u2"))
    low = np.percentile(MOVIE, 10, axis=0)
    backgrounds: dict[str, Any] = {"100": 100, "p10": low, "10%": low}
    backgrounds |= dict.fromkeys(["lamp.npy", "lamp.csv", "lamp.png", "darks.tif"], LAMP)
    for flag, values in backgrounds.items():
        cells = window(MOVIE.astype(float) - values)
        assert_counts(tool, f"c.tif {WINDOW} --background {flag}", cells, 27.031)
    np.save("turned.npy", LAMP.T)
    command = f"likelihood c.tif {WINDOW} --threshold 1 -o t.h5 --background"
    tool.fails(f"{command} turned.npy", "[31, 40]", "[40, 31]")
    tool.fails(f"{command} median", "median", "p5")


def test_units_and_histogram_are_stored(tool: Tool) -> None:
    tifffile.imwrite("c.tif", MOVIE)
    tool.json(
        f"likelihood c.tif {WINDOW} --pixel-size 0.25 --frame-time 0.1 --threshold 130 -o t.h5"
    )
    with h5py.File("t.h5") as file:
        assert (file.attrs["cell_cm"], file.attrs["frame_seconds"]) == (0.75, 0.1)
        counts, _ = np.histogram(window(MOVIE).astype("f4"), file.attrs["histogram_edges"])
        assert np.abs(file.attrs["histogram_counts"] - counts).sum() < 0.02 * counts.sum()
        assert file.attrs["histogram_counts"].sum() + file.attrs["histogram_beyond"] == 70 * 45


def test_frames_that_are_not_one_grey_series(tool: Tool) -> None:
    command = f"likelihood frames {WINDOW} --threshold 130 -o tables.h5"
    Path("frames").mkdir()
    tool.fails(command, "no TIFF, PNG or GIF")
    for index in [0, 1, 2, 3, 5]:
        Image.fromarray(MOVIE[index]).save(f"frames/{index:03}.png")
    assert "missing" in tool.run(command).stderr
    Image.fromarray(MOVIE[4, 1:]).save("frames/004.png")
    tool.fails(command, "004.png", "[39, 31]")
    Image.fromarray(MOVIE[:3].transpose(1, 2, 0).astype("u1")).save("frames/004.png")
    tool.fails(command, "004.png", "colour")
    Path("frames/004.png").write_bytes(Path("frames/003.png").read_bytes()[:300])
    tool.fails(command, "004.png")
    Path("frames/004.png").rename("frames/dark.png")
    tool.fails(command, "dark.png", "pattern")


def test_windows_that_cannot_be(tool: Tool) -> None:
    tifffile.imwrite("c.tif", MOVIE)
    command = "likelihood c.tif --threshold 130 -o t.h5"
    tool.fails(f"{command} {WINDOW.replace('9,5', '13,5')}", "10 after", "ask for 1 and 11")
    tool.fails(f"{command} --source-pixel 13,31", "40×31", code=2)
    tool.fails(f"{command} --source-pixel 0,13 --bin 3", "edge")
    tool.fails(f"{command} --source-cell 1,2 --bin 3", "--source-pixel", code=2)
    tool.fails(f"{command} --source-pixel 5,5 --wind-axis z", "--wind-axis", code=2)


def plume(source: tuple[int, int]) -> Array:
    """Flickering dye that drifts toward row 0, under a lamp with a hot pixel and a reflection."""
    rows, columns = np.ogrid[:60, :41]
    downwind, across = source[0] - rows, columns - source[1]
    width = 1 + 0.1 * np.abs(downwind)
    mean = (downwind >= 0) * 400 / width**2 * np.exp(-((across / width) ** 2) - downwind / 15)
    lamp = np.full((60, 41), 100.0)
    lamp[5, 5], lamp[55:, 35:] = 4000, 900
    flicker = RANDOM.exponential(size=(200, 60, 41)) ** 0.5
    return np.asarray(lamp + mean * flicker + RANDOM.normal(0, 2, flicker.shape), "u2")


@pytest.mark.parametrize(("turns", "wind"), [*enumerate(["-y", "-x", "y", "x"])])
def test_inspect_finds_the_source_and_the_wind(tool: Tool, turns: int, wind: str) -> None:
    marked = np.zeros((60, 41))
    marked[50, 17] = 1
    write("c.h5", {"dye": np.rot90(plume((50, 17)), turns, (1, 2))})
    found = tool.json("inspect c.h5")
    assert found["suggested_source_pixel"] == np.argwhere(np.rot90(marked, turns))[0].tolist()
    assert found["suggested_wind_axis"] == wind
    outcome = tool.run(found["commands"][0].removeprefix("plumetrace "))
    assert (outcome.returncode, outcome.stderr) == (0, "")
    tool.json("inspect c.h5 --axes tyx --mean-image mean.png")
    assert Image.open("mean.png").width > 500


def smoke(spread: float, lamp: float) -> Array:
    """A thread from (30, 12) that meanders along x, in light that grows by `lamp`, with dust."""
    rows, columns = np.ogrid[:61, :120]
    downwind = np.maximum(columns - 12, 0)
    phases = RANDOM.uniform(0, 7, (150, 2, 1, 1))
    path = (
        spread
        * downwind
        * (np.sin(downwind / 9 + phases[:, 0]) + np.sin(downwind / 23 + phases[:, 1]))
        / 2
    )
    width = 0.8 + downwind / 40
    thread = (columns >= 12) * np.exp(-(((rows - 30 - path) / width) ** 2)) / width
    frames = 20 + 70 * thread * (1 + lamp * downwind / 108) * RANDOM.uniform(
        0.7, 1.3, (150, 1, 120)
    )
    frames[:, 31:34, 82:85] += 120
    frames[:, 8:10, 3:5] += RANDOM.uniform(0, 200, (150, 1, 1))
    return np.asarray(np.clip(frames + RANDOM.normal(0, 1.5, frames.shape), 0, 255), "u1")


@pytest.mark.parametrize("is_dark", [False, True])
@pytest.mark.parametrize(("spread", "lamp"), [(0.1, 0), (0.25, 1.5), (0.5, 0)])
def test_dust_is_not_the_source(tool: Tool, spread: float, lamp: float, is_dark: bool) -> None:
    frames = smoke(spread, lamp)
    tifffile.imwrite("c.tif", 255 - frames if is_dark else frames)
    found = tool.json("inspect c.tif")
    assert np.abs(np.subtract(found["suggested_source_pixel"], (30, 12))).max() <= 1
    assert found["suggested_wind_axis"] == "x"
    assert ("--invert" in found["commands"][0]) == is_dark
    tool.json(found["commands"][0].removeprefix("plumetrace "))


def test_likely_mistakes_draw_warnings(tool: Tool) -> None:
    tifffile.imwrite("c.tif", plume((50, 17)))

    def warnings(flags: str) -> str:
        outcome = tool.run(f"likelihood c.tif --source-pixel 50,17 --background p5 {flags} -o t.h5")
        assert outcome.returncode == 0, outcome.stderr
        return outcome.stderr

    assert warnings("--wind-axis -y --threshold 20") == ""
    for wind, place in [("y", "upwind"), ("x", "across"), ("-x", "across")]:
        said = warnings(f"--wind-axis {wind} --threshold 20 --symmetry mirror")
        assert place in said and "--wind-axis -y" in said
    assert "inside the background" in warnings("--wind-axis -y --threshold 6")
    assert "+x edge" in warnings("--wind-axis -y --threshold 20 --shape 12,11 --source-cell 2,5")
    np.save("fine.npy", np.zeros((4, 406, 216), "u1") + np.eye(406, 216, dtype="u1"))
    fine = tool.run("likelihood fine.npy --axes txy --source-cell 0,0 --threshold 1 -o t.h5")
    assert "too fine" in fine.stderr and "--bin" in fine.stderr
