"""An h5py, netCDF4, xarray or Zarr array gives what its file gives by path."""

import h5py
import netCDF4
import numpy as np
import plumetrace as pt
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

STORED = np.random.default_rng(0).integers(-100, 100, (12, 5, 8))
PLACE = {"source_cell": (1, 2)}


def write(dtype, attributes, fill=None, times=range(12)):
    with netCDF4.Dataset("c.nc", "w") as file:
        for name, values, units in [
            ("time", times, "days since 2000-01-01"),
            ("y", range(5), "m"),
            ("x", range(8), "m"),
        ]:
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = list(values)
            file[name].units = units
        c = file.createVariable(
            "c", dtype, ("time", "y", "x"), fill_value=fill, chunksizes=(3, 5, 4)
        )
        c.set_auto_maskandscale(False)
        c[:9] = STORED[:9]
        c[9:11, :, :4] = STORED[9:11, :, :4]
        c.setncatts(attributes)


def each_library():
    yield h5py.File("c.nc")["c"]
    yield xr.open_dataset("c.nc")["c"]
    yield xr.open_dataset("c.nc", chunks={"time": 4})["c"]
    yield xr.open_dataset("c.nc", decode_cf=False)["c"]
    yield netCDF4.Dataset("c.nc")["c"]


@pytest.mark.parametrize(
    ("dtype", "attributes", "fill"),
    [
        ("f4", {}, None),
        ("f8", {"valid_min": -50.0, "missing_value": 7.0}, None),
        ("i2", {"scale_factor": 0.25, "add_offset": 3.0, "valid_range": np.int16([-60, 70])}, None),
        ("i1", {"_Unsigned": "true"}, -1),
        ("i2", {"_Unsigned": "true", "scale_factor": 0.5, "valid_max": np.int16(-50)}, -1),
    ],
)
def test_missing_and_packed_values(dtype, attributes, fill):
    write(dtype, attributes, fill)
    by_path = pt.Movie("c.nc", **PLACE).concentration
    assert np.isnan(by_path[0, 11]).all() and not np.isnan(by_path[0, 0]).all()
    for data in each_library():
        np.testing.assert_array_equal(pt.Movie(data, **PLACE).concentration, by_path, str(data))


def test_coordinates_give_the_same_scales_gaps_and_refusals():
    write("f4", {}, times=[*range(5), *range(9, 16)])
    by_path = pt.likelihood("c.nc", threshold=1, **PLACE)
    arrays = list(each_library())
    for version in [2, 3]:
        xr.open_dataset("c.nc").where(lambda data: data.c < 1e30).to_zarr(
            f"{version}.zarr", zarr_format=version
        )
        arrays.append(zarr.open_group(f"{version}.zarr")["c"])
    for data in arrays:
        tables = pt.likelihood(data, threshold=1, **PLACE)
        np.testing.assert_array_equal(tables.hit_given_count, by_path.hit_given_count)
        for flag in [{"axes": "txy"}, {"pixel_size": 1}, {"frame_time": 1}]:
            with pytest.raises(pt.DataError, match=next(iter(flag))):
                pt.Movie(data, **flag, **PLACE)
    pt.Movie("c.nc", **PLACE).save("saved.h5")
    saved = pt.likelihood("saved.h5", threshold=1)
    np.testing.assert_array_equal(saved.hit_given_count, by_path.hit_given_count)


def test_chunks_that_were_never_written():
    with h5py.File("c.h5", "w") as file:
        open_now = file.create_dataset("c", STORED.shape, "i2", chunks=(3, 5, 4))
        open_now[:9] = STORED[:9]
        while_open = pt.Movie(open_now, axes="tyx", **PLACE).concentration
    stored = zarr.create_array(
        "c.zarr", shape=STORED.shape, chunks=(3, 5, 4), dtype="i2", fill_value=-999
    )
    stored[:9] = STORED[:9]
    by_path = pt.Movie("c.h5", axes="tyx", **PLACE).concentration
    assert np.isnan(by_path[0, 9:]).all()
    np.testing.assert_array_equal(while_open, by_path)
    np.testing.assert_array_equal(pt.Movie(stored, axes="tyx", **PLACE).concentration, by_path)


def test_short_external_storage_is_refused():
    with h5py.File("c.h5", "w") as file:
        file.create_dataset("c", STORED.shape, "i8", external="c.raw")
    STORED[:8].tofile("c.raw")
    with pytest.raises(pt.DataError, match=r"c\.raw"):
        pt.Movie(h5py.File("c.h5")["c"], axes="tyx", **PLACE)


def test_dark_dye_in_an_array():
    movie = pt.Movie((155 - STORED).astype("u1"), axes="txy", invert=True, **PLACE)
    np.testing.assert_array_equal(movie[:], STORED + 100)


def test_the_recipe_for_parcels_runs():
    time = np.array(
        [[0, 60, 120, 180, 240], [60, 120, 150, np.nan, np.nan], [120, 180, 240, np.nan, np.nan]]
    )
    columns = {"time": time, "lon": 0 * time + [[0], [1], [2]], "lat": 0 * time, "z": 0 * time}
    xr.Dataset({name: (("trajectory", "obs"), values) for name, values in columns.items()}).to_zarr(
        "run.zarr"
    )
    window = {"source": (0, 0, 0), "source_cell": (0, 0), "shape": (3, 1), "cell": 1, "slab": 1}
    with pytest.raises(pt.DataError) as refusal:
        pt.grid("run.zarr", **window)
    scope = dict.fromkeys("XYZIJ", 0) | {"NX": 3, "NY": 1, "D": 1, "H": 1}
    exec("if True:" + str(refusal.value).partition("brings it in:")[2], scope)  # noqa: S102
    assert scope["movie"][:][..., 0].tolist() == [
        [1, 0, 0],
        [1, 1, 0],
        [1, 1, 1],
        [1, 0, 1],
        [1, 0, 1],
    ]
