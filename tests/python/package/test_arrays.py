"""Particles from iterables, and movies from anything that slices like an array."""

import subprocess
import sys

import h5py
import numpy as np
import plumetrace as pt
import pytest
import xarray
import zarr

WINDOW = {"source": (0, 0, 0), "source_cell": (2, 3), "shape": (8, 7), "cell": 0.5, "slab": 1}
LAYOUT = {"axes": "txy", "source_cell": (2, 4)}


def counted(positions, weights=None):
    edges = [(np.arange(9) - 2.5) / 2, (np.arange(8) - 3.5) / 2, [-0.5, 0.5]]
    return np.histogramdd(positions, edges, weights=weights)[0][..., 0]


@pytest.fixture
def frames():
    return np.random.default_rng(0).normal((0.7, 0, 0), 0.7, (6, 500, 3))


def test_any_iterable_is_gridded_as_numpy_and_the_command_do(tool, frames):
    expected = np.array([counted(frame) for frame in frames])
    with h5py.File("dump.h5", "w") as file:
        file["position"] = frames
    tool.json(
        "grid dump.h5 --positions position --axes tpc "
        "--source 0,0,0 --source-cell 2,3 --shape 8,7 --cell 0.5 --slab 1 -o theirs.h5"
    )
    assert np.array_equal(pt.load("theirs.h5")[:], expected)
    with h5py.File("dump.h5") as file:
        for dumps in [
            frames,
            frames.tolist(),
            (np.asfortranarray(frame)[::-1] for frame in frames.astype(">f8")),
            file["position"],
            zarr.array(frames),
            xarray.DataArray(frames),
        ]:
            movie = pt.grid(dumps, **WINDOW)
            assert np.array_equal(movie[:], expected)
    assert np.array_equal(
        pt.grid("dump.h5", positions="position", axes="tpc", **WINDOW)[:], expected
    )
    movie.save("ours.h5")
    assert tool.json("likelihood ours.h5 --threshold 1 -o tables.h5")["samples"] == 6
    assert np.array_equal(pt.grid(frames, **WINDOW, frames=slice(-2, None))[::-1], expected[:3:-1])


def test_sources_and_weights(frames):
    weights = np.linspace(0, 2, 500)
    pairs = [[pt.Particles(frame, weights), pt.Particles(frame + 1, weights)] for frame in frames]
    movie = pt.grid(pairs, **{**WINDOW, "source": [(0, 0, 0), (1, 1, 1)]}, output="movie.h5")
    for source in (0, 1):
        np.testing.assert_allclose(movie.read(2, source), counted(frames[2], weights), rtol=1e-5)


def test_array_likes_give_the_arrays_tables(puffs, tables):
    with h5py.File("movie.h5", "w") as file:
        stored = file.create_dataset("c", data=puffs, chunks=(64, 8, 9), compression="gzip")
        for data in [
            stored,
            zarr.create_array("movie.zarr", data=puffs.astype("u1"), chunks=(300, 16, 4)),
            xarray.DataArray(puffs, dims=["t", "x", "y"]),
            np.asfortranarray(puffs.astype(">f8")),
            np.repeat(puffs, 2, axis=2)[:, :, ::2],
        ]:
            ours = pt.likelihood(data, **LAYOUT, threshold=0.5, frames=slice(0, 1000))
            np.testing.assert_array_equal(ours.hit_given, tables.hit_given)


def test_masked_and_packed_values(puffs):
    expected = puffs[:20].copy()
    expected[3, 4, 5] = np.nan
    with h5py.File("packed.h5", "w") as file:
        packed = file.create_dataset(
            "c", data=np.nan_to_num(2 * (expected - 1), nan=-99).astype("i2")
        )
        packed.attrs.update(scale_factor=[0.5], add_offset=[1.0], _FillValue=np.int16([-99]))
        masked = np.ma.array(puffs[:20].astype(int), mask=np.isnan(expected))
        for data in (packed, masked):
            np.testing.assert_array_equal(pt.Movie(data, **LAYOUT)[:], expected)


def test_a_camera_movie_is_prepared_and_saved(tool):
    images = np.random.default_rng(1).integers(0, 100, (12, 30, 15)).astype(np.uint16)
    background = np.random.default_rng(2).integers(0, 9, (30, 15))
    movie = pt.Movie(
        images, axes="tyx", source_pixel=(25, 7), wind_axis="-y", bin=3, background=background
    )
    np.save("images.npy", images)
    np.save("background.npy", background)
    tool.json(
        "likelihood images.npy --axes tyx --source-pixel 25,7 --wind-axis -y --bin 3 "
        "--background background.npy --threshold 45 -o theirs.h5"
    )
    assert movie[0][movie.source_cell] == pytest.approx((images[0] - background)[24:27, 6:9].mean())
    movie.save("prepared.h5")
    for ours in (movie, "prepared.h5"):
        assert np.array_equal(pt.likelihood(ours, threshold=45).hit, pt.load("theirs.h5").hit)


PEAK = """
import sys, warnings, zlib, h5py, numpy as np, xarray, zarr, plumetrace as pt
warnings.simplefilter("ignore")
kind, frames = sys.argv[1], int(sys.argv[2])
shape, chunks = (frames, 64, 64), (50, 64, 64)
zeros = zlib.compress(bytes(4 * 50 * 64 * 64))
if kind == "particles":
    cloud = np.random.default_rng(0).normal(size=(700, 3))
    pt.grid((cloud + 0 for _ in range(frames)), source=(0, 0, 0), source_cell=(32, 32),
            shape=(64, 64), cell=0.1, slab=1, threads=2)
else:
    if kind == "h5py":
        data = h5py.File(f"{frames}.h5", "w").create_dataset("c", shape, "f4", chunks=chunks, compression=1)
        for first in range(0, frames, 50):
            data.id.write_direct_chunk((first, 0, 0), zeros)
    else:
        group = zarr.open_group(f"{frames}.zarr", mode="w")
        data = group.create_array("c", shape=shape, dtype="f4", chunks=(500, 64, 64),
                                  dimension_names=["t", "x", "y"])
    if kind == "xarray":
        data = xarray.open_zarr(f"{frames}.zarr", chunks=None, consolidated=False)["c"]
    tables = pt.likelihood(data, axes="txy", source_cell=(4, 32), background=-1, threshold=0.5, threads=2)
    assert tables.summary["samples"] == frames and (tables.hit == 1).all()
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("kind", ["particles", "h5py", "zarr", "xarray"])
def test_memory_stays_flat(kind):
    """The longer movie is 440 MB larger, and so are its particles."""
    short, long = (
        int(subprocess.check_output([sys.executable, "-c", PEAK, kind, frames])) / 1000
        for frames in ("3000", "30000")
    )
    print(f"{kind}: {short:.0f} MB, then {long:.0f} MB")
    assert long < short + 60
