"""Image files as cameras and libraries write them give the counts of their true frames."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
import tifffile
from conftest import Tool
from counts import FLAGS, TRUTH, Array, assert_counts
from PIL import Image

OTHER = TRUTH[::-1, ::-1]
TWO = np.stack([OTHER, TRUTH], axis=1)
COLOUR = np.stack([OTHER, TRUTH, OTHER // 2], axis=-1)
RAMP = np.tile(np.arange(256, dtype="u2") * 257, (3, 1))


def write_frames(names: Iterable[str], frames: Iterable[Array] = TRUTH) -> None:
    Path("frames").mkdir(exist_ok=True)
    for name, frame in zip(names, frames, strict=True):
        Image.fromarray(frame).save(f"frames/{name}.png")


def assert_asks_for_a_channel(tool: Tool, name: str) -> None:
    refusal = tool.run(f"likelihood {name} {FLAGS}")
    assert refusal.returncode == 1
    assert (
        tool.run(refusal.stderr.splitlines()[-1].strip().removeprefix("plumetrace ")).returncode
        == 0
    )
    assert_counts(tool, f"{name} --channel 0", OTHER)
    assert_counts(tool, f"{name} --channel 1")
    tool.fails(f"likelihood {name} --channel 3 {FLAGS}", "no channel 3")


@pytest.mark.parametrize(
    "name", [lambda n: f"f_{n - 30}", lambda n: f"t{n / 4:g}", lambda n: f"{n / 8 - 2:+.3f}s"]
)
def test_names_put_frames_in_order(tool: Tool, name: Any) -> None:
    write_frames(map(name, range(40)))
    assert "missing" not in assert_counts(tool, "frames")


@pytest.mark.parametrize("lag", [1, 3])
def test_no_pair_spans_a_missing_frame(tool: Tool, lag: int) -> None:
    write_frames(f"f{n + (n >= 7) + 5 * (n >= 31)}" for n in range(40))
    assert "missing" in assert_counts(tool, "frames", breaks=(7, 31), lag=lag)
    assert_counts(tool, "frames --frames 2::2", TRUTH[2::2], breaks=(3, 15), lag=lag)


def test_two_channels_in_the_names(tool: Tool) -> None:
    write_frames((f"img_t{t:02}_c{c}" for t in range(40) for c in range(2)), TWO.reshape(80, 5, 9))
    assert_asks_for_a_channel(tool, "frames")


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TWO, {"ome": True, "metadata": {"axes": "TCYX"}}),
        (TWO.swapaxes(0, 1), {"ome": True, "metadata": {"axes": "CTYX"}}),
        (TWO, {"imagej": True, "metadata": {"axes": "TCYX"}}),
        (TWO, {"imagej": True}),
        (TWO, {"imagej": True, "truncate": True}),
        (TWO, {}),
        (TWO.swapaxes(0, 1), {}),
        (COLOUR, {}),
        (COLOUR, {"ome": True, "metadata": {"axes": "TYXS"}}),
        (COLOUR.transpose(0, 3, 1, 2), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_channels_of_a_stack(tool: Tool, data: Array, options: dict[str, Any]) -> None:
    tifffile.imwrite("c.tif", data, **options)
    assert_asks_for_a_channel(tool, "c.tif")


def test_a_file_for_each_frame_with_its_channels(tool: Tool) -> None:
    Path("frames").mkdir()
    for number, frame in enumerate(TWO):
        tifffile.imwrite(f"frames/{number}.tif", frame, imagej=True, metadata={"axes": "CYX"})
    assert_asks_for_a_channel(tool, "frames")


def test_an_arrays_channels(tool: Tool) -> None:
    np.save("c.npy", COLOUR)
    assert_asks_for_a_channel(tool, "c.npy --axes tyxc")


@pytest.mark.parametrize("kind", ["ome", "imagej", "shaped"])
def test_planes_are_a_third_axis(tool: Tool, kind: str) -> None:
    tifffile.imwrite("c.tif", TWO, **{kind: True}, metadata={"axes": "TZYX"})
    tool.fails(f"likelihood c.tif {FLAGS}", "3 axes", code=2)
    tool.json("likelihood c.tif --source-cell 1,2,0 --threshold 100 -o tables.h5")
    with h5py.File("tables.h5") as file:
        np.testing.assert_array_equal(file["hit_count"], (TWO >= 100).sum(0).T)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u1", {"photometric": "miniswhite"}),
        (">f4", {"photometric": "miniswhite", "bigtiff": True}),
        ("u1", {"truncate": True}),
        (">u2", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("u1", {"ome": True}),
        ("u2", {"compression": "zstd", "predictor": True}),
        ("u2", {"compression": "lzw", "tile": (16, 16)}),
        ("u2", {"bitspersample": 12}),
        ("u2", {"bitspersample": 10, "rowsperstrip": 2}),
        ("u2", {"bitspersample": 14, "bigtiff": True, "tile": (16, 16)}),
        ("u1", {"colormap": RAMP}),
        ("u1", {"colormap": (RAMP // 257 * [[1], [0], [0]]).astype("u1"), "imagej": True}),
    ],
)
def test_stored_values_are_read(tool: Tool, dtype: str, options: dict[str, Any]) -> None:
    tifffile.imwrite("c.tif", TRUTH.astype(dtype), **options)
    assert_counts(tool, "c.tif")


def test_a_grey_palette_in_any_order(tool: Tool) -> None:
    tifffile.imwrite("c.tif", 255 - TRUTH, colormap=RAMP[:, ::-1])
    assert_counts(tool, "c.tif")


def test_a_stack_that_is_cut_short_is_refused(tool: Tool) -> None:
    tifffile.imwrite("c.tif", TRUTH, truncate=True)
    Path("c.tif").write_bytes(Path("c.tif").read_bytes()[:-500])
    tool.fails(f"likelihood c.tif {FLAGS}", "c.tif", "truncated")


@pytest.mark.parametrize("place", [0, 1, 40])
def test_a_thumbnail_is_no_frame(tool: Tool, place: int) -> None:
    pages = [(frame, 0) for frame in TRUTH]
    pages.insert(place, (COLOUR[0, :3, :4], 1))
    with tifffile.TiffWriter("c.tif") as file:
        for page, kind in pages:
            file.write(page, subfiletype=kind, metadata=None)
    assert_counts(tool, "c.tif")


def test_no_data_is_missing(tool: Tool) -> None:
    movie = np.where(TRUTH % 7 == 0, 9999, TRUTH.astype("i2"))
    tifffile.imwrite("c.tif", movie, extratags=[(42113, "s", 0, "9999", True)])
    assert "missing" in assert_counts(tool, "c.tif", np.where(movie == 9999, 0, movie))


def test_a_split_recording(tool: Tool) -> None:
    Path("run").mkdir()
    names = [f"run/run{ending}.tif" for ending in ["", *(f"_{n}" for n in range(1, 12))]]
    for name, part in zip(names, np.array_split(TRUTH, 12), strict=True):
        tifffile.imwrite(name, part, photometric="minisblack")
    assert_counts(tool, "run")
    assert_counts(tool, " ".join(sorted(names)))
    Path(names[2]).unlink()
    assert_counts(tool, "run", np.delete(TRUTH, range(8, 12), axis=0), breaks=(8,))


@pytest.mark.parametrize("name", ["c.gif", "c.png"])
def test_animations(tool: Tool, name: str) -> None:
    movie = TRUTH.copy()
    movie[5:9], movie[20, 1:] = movie[5], movie[19, 1:]
    first, *rest = map(Image.fromarray, movie)
    first.save(name, save_all=True, append_images=rest, duration=40)
    assert_counts(tool, name, movie)
    first, *rest = map(Image.fromarray, COLOUR)
    first.save(name, save_all=True, append_images=rest)
    assert_asks_for_a_channel(tool, name)


@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u2", 12), ("u2", 16)])
def test_dark_dye(tool: Tool, dtype: str, bits: int) -> None:
    white = 2**bits - 1
    tifffile.imwrite("c.tif", (white - TRUTH.astype(int) - 9).astype(dtype), bitspersample=bits)
    tifffile.imwrite("ground.tif", np.full((5, 9), white - 9, dtype))
    assert_counts(tool, "c.tif --invert", TRUTH + 9)
    assert_counts(tool, "c.tif --invert --background 9")
    assert_counts(tool, "c.tif --invert --background ground.tif --frames :20", TRUTH[:20])
    search = tool.run("search tables.h5 --movie c.tif --policy greedy --episodes 5")
    assert search.returncode == 0 and "--invert" in search.stderr
    assert_counts(tool, "c.tif --invert --background p0", TRUTH - TRUTH.min(0))


def test_what_is_not_read_has_a_recipe(tool: Tool) -> None:
    tifffile.imwrite("c.tif", TRUTH, compression="lzma")
    tool.fails(f"likelihood c.tif {FLAGS}", 'tifffile.imread("', 'axes="tyx"')
    Path("frames").mkdir()
    Image.fromarray(TRUTH[0]).save("frames/0.jpg")
    tool.fails(f"likelihood frames {FLAGS}", "JPEG", "PIL.Image.open")
