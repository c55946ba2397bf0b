"""The names and coordinates of the axes of an xarray, h5py, netCDF4 or Zarr array."""

import datetime
import posixpath
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._packing import Packing, library_of, text

Dimension = tuple[str, str, str, list[float]]
"""A name, CF's axis, units and coordinates. Each is empty where the array does not say."""


def dimensions_of(data: Any) -> list[Dimension]:
    match library_of(data):
        case "xarray":
            known = getattr(data, "coords", {})
            scales = [(name, known[name] if name in known else None) for name in data.dims]  # noqa: SIM401
        case "h5py":
            scales = [(axis.label, axis[0] if len(axis) else None) for axis in data.dims]
            scales = [
                (name or posixpath.basename(getattr(own, "name", "")), own) for name, own in scales
            ]
        case "netCDF4":
            scales = [(name, data.group().variables.get(name)) for name in data.dimensions]
        case "zarr":
            names = getattr(data.metadata, "dimension_names", None)
            names = names or data.attrs.get("_ARRAY_DIMENSIONS", [])
            scales = [(name or "", beside_in_zarr(data, name)) for name in names]
        case _:
            return []
    return [described(str(name), scale) for name, scale in scales]


def beside_in_zarr(data: Any, name: str | None) -> Any:
    import zarr

    if not (name and data.path):
        return None
    try:
        return zarr.open_array(
            data.store, path=posixpath.join(posixpath.dirname(data.path), name), mode="r"
        )
    except FileNotFoundError:
        return None


def described(name: str, scale: Any) -> Dimension:
    if scale is None or len(scale.shape) != 1:
        return name, "", "", []
    attributes: Mapping[str, Any] = scale.attrs if hasattr(scale, "attrs") else scale.__dict__
    if text(attributes.get("NAME")).startswith("This is a netCDF dimension"):
        return name, "", "", []
    axis, units = (text(attributes.get(key, "")) for key in ("axis", "units"))
    values = np.array(scale[:], subok=True)
    if values.dtype.kind in "mM" and values.size:
        return name, "T", "s", ((values - np.nanmin(values)) / np.timedelta64(1, "s")).tolist()
    if values.size and hasattr(values[0], "timetuple"):
        second = datetime.timedelta(seconds=1)
        return name, "T", "s", [(value - values[0]) / second for value in values]
    if values.dtype.kind not in "iuf":
        return name, axis, units, []
    return (
        name,
        axis,
        units,
        np.ma.filled(Packing(scale).unpack(values).astype(float), np.nan).tolist(),
    )
