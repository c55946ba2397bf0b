"""netCDF's dimensions and coordinates give a movie's axes, scales and gaps."""

from typing import Any

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import Tool
from counts import FLAGS, TRUTH, assert_counts

TIMES = np.arange(40) / 10


def labelled(**changes: Any) -> xr.DataArray:
    coordinates = {
        "time": ("time", TIMES, {"units": "minutes since 2020-1-1"}),
        "y": ("y", np.arange(5, dtype="f4")[::-1] * 2.2, {"units": "mm"}),
        "x": ("x", np.arange(9) * 0.0022 + 7, {"units": "m"}),
    }
    return xr.DataArray(TRUTH, coordinates | changes, ("time", "y", "x"), name="dye")


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_axes_and_scales_come_from_the_file(tool: Tool, engine: Any) -> None:
    labelled().transpose("x", "time", "y").to_netcdf("c.nc", engine=engine)
    assert_counts(tool, "c.nc --axes xty --pixel-size 0.22 --frame-time 6")
    assert_counts(tool, "c.nc")
    with h5py.File("tables.h5") as file:
        assert (file.attrs["cell_cm"], file.attrs["frame_seconds"]) == (0.22, 6)
    for flag, said in [
        ("--axes tyx", "(x, time, y)"),
        ("--pixel-size 1", "0.22"),
        ("--frame-time 1", "6 s"),
    ]:
        tool.fails(f"likelihood c.nc {flag} {FLAGS}", flag.split()[0], said)


def test_other_names_of_axes(tool: Tool) -> None:
    xr.DataArray(TRUTH[:, None], dims=("ocean_time", "member", "z", "xc"), name="c").to_netcdf(
        "c.nc"
    )
    assert_counts(tool, "c.nc")
    xr.DataArray(TRUTH, dims=("time", "a", "b"), name="c").to_netcdf("c.nc")
    tool.fails(f"likelihood c.nc {FLAGS}", "--axes")
    tool.fails(f"likelihood c.nc --axes xyt {FLAGS}", "contradicts")
    assert_counts(tool, "c.nc --axes tyx")
    with h5py.File("c.h5", "w") as file:
        for axis, name in zip(file.create_dataset("c", data=TRUTH.T).dims, "xyt", strict=True):
            axis.label = name
    assert_counts(tool, "c.h5")


def test_times_that_jump_repeat_or_fall(tool: Tool) -> None:
    labelled(time=TIMES + 3 * (TIMES > 1.65)).to_netcdf("c.nc")
    assert "missing" in assert_counts(tool, "c.nc", breaks=(17,))
    for times in [TIMES[::-1], TIMES - 0.2 * (TIMES > 1.65)]:
        labelled(time=times).to_netcdf("c.nc")
        tool.fails(f"likelihood c.nc {FLAGS}", "c.nc", "does not rise", "sortby")


def test_cells_that_are_not_even_or_square(tool: Tool) -> None:
    labelled(x=1.1 ** np.arange(9)).to_netcdf("c.nc")
    tool.fails(f"likelihood c.nc {FLAGS}", "x is not evenly spaced", "interp")
    labelled(x=("x", np.arange(9), {"units": "mm"})).to_netcdf("c.nc")
    assert "not square" in assert_counts(tool, "c.nc")


@pytest.mark.parametrize("frames", [slice(None), slice(0, 40)])
def test_a_virtual_dataset_with_a_short_source(tool: Tool, frames: slice) -> None:
    layout = h5py.VirtualLayout(TRUTH.shape, "u1")
    layout[:] = h5py.VirtualSource(
        "source.h5", "c", TRUTH.shape if frames.stop is None else (50, 5, 9)
    )[frames]
    with h5py.File("c.h5", "w") as file, h5py.File("source.h5", "w") as source:
        file.create_virtual_dataset("c", layout)
        source["c"] = TRUTH
    assert_counts(tool, "c.h5 --axes tyx")
    with h5py.File("source.h5", "w") as source:
        source["c"] = TRUTH[:30]
    tool.fails(f"likelihood c.h5 --axes tyx {FLAGS}", "source.h5", "[30, 5, 9]")


def test_external_storage_that_is_short(tool: Tool) -> None:
    with h5py.File("c.h5", "w") as file:
        file.create_dataset("c", TRUTH.shape, "u1", external="c.raw")
    TRUTH.tofile("c.raw")
    assert_counts(tool, "c.h5 --axes tyx")
    TRUTH[:30].tofile("c.raw")
    tool.fails(f"likelihood c.h5 --axes tyx {FLAGS}", "c.raw", "1350 of 1800 bytes")
