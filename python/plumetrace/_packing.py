"""What the stored numbers of an h5py, Zarr or xarray array mean, by netCDF's and CF's rules."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT_FILL = 9.969209968386869e36


def library_of(data: object) -> str:
    return type(data).__module__.partition(".")[0]


def text(value: Any) -> str:
    value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def numbers(value: Any) -> list[float]:
    array = np.ravel(value)
    return array.astype(float).tolist() if array.dtype.kind in "iuf" else []


def default_fill(dtype: np.dtype[Any]) -> float | None:
    """What netCDF writes for a masked value, unless the variable names another. Bytes have none."""
    if dtype.kind == "f":
        return FLOAT_FILL if dtype.itemsize > 2 else None
    if dtype.kind not in "iu" or dtype.itemsize == 1:
        return None
    return float(np.iinfo(dtype).min + 1 if dtype.kind == "i" else np.iinfo(dtype).max)


def fill_values(data: Any, attributes: dict[str, Any], dtype: np.dtype[Any]) -> list[float]:
    """Those that the attributes name, or else the one that the array's format implies."""
    named, library = attributes.get("_FillValue"), library_of(data)
    if library == "zarr" and isinstance(named, str):
        named = np.frombuffer(base64.b64decode(named), "<f8")
    implied = None
    if library == "zarr":
        # Zarr leaves out a chunk of zeros as it does an unwritten one.
        implied = data.fill_value if data.fill_value or "_ARRAY_DIMENSIONS" in attributes else None
    elif library == "h5py" and any(
        name.startswith("_Netcdf4") or name == "DIMENSION_LIST" for name in attributes
    ):
        # Other writers have dimensions too, and may mean the greatest integer.
        is_set = dtype.kind == "f" or data.fillvalue == default_fill(dtype)
        implied = default_fill(dtype) if is_set else None
    elif library == "xarray" and data.encoding.get("fill_value"):
        implied = data.encoding["fill_value"]
    elif library == "xarray" and (dtype.kind == "f" or "zlib" in data.encoding):
        implied = default_fill(dtype)
    return numbers(implied if named is None else named) + numbers(attributes.get("missing_value"))


class Packing:
    """Turns blocks of an array into the numbers that they stand for."""

    def __init__(self, data: Any) -> None:
        own, encoding = dict(getattr(data, "attrs", {})), getattr(data, "encoding", {})
        attributes = {**encoding, **own}
        self.dtype = np.dtype(encoding.get("dtype", getattr(data, "dtype", float)))
        fills = fill_values(data, attributes, self.dtype)
        is_unsigned = text(attributes.get("_Unsigned")).lower() == "true" and self.dtype.kind == "i"
        if is_unsigned:
            self.dtype = np.dtype(f"u{self.dtype.itemsize}")
        self.makes_unsigned = is_unsigned and "_Unsigned" in own
        self.missing = [self.as_stored(fill) for fill in fills if not np.isnan(fill)]
        low, high = (
            numbers(attributes.get("valid_range"))[end : end + 1] + numbers(attributes.get(name))
            for end, name in enumerate(["valid_min", "valid_max"])
        )
        self.valid = (
            self.as_stored(low[0]) if low else -np.inf,
            self.as_stored(high[0]) if high else np.inf,
        )
        self.scale, self.offset = (
            float(np.ravel(attributes.get(name, usual))[0])
            for name, usual in [("scale_factor", 1), ("add_offset", 0)]
        )
        self.scales = (self.scale, self.offset) != (1, 0)
        # xarray has scaled its values already, but has not applied the valid range.
        self.is_scaled = self.scales and not {"scale_factor", "add_offset"} & own.keys()
        is_plain = self.dtype.kind in "iu" and not self.scales
        self.largest = float(np.iinfo(self.dtype).max) if is_plain else None

    def as_stored(self, value: float) -> float:
        if self.dtype.kind == "f":
            return float(np.float32(value)) if self.dtype.itemsize == 4 else value
        return value + 256.0**self.dtype.itemsize if self.dtype.kind == "u" and value < 0 else value

    def unpack(self, block: NDArray[Any]) -> NDArray[Any]:
        if self.makes_unsigned:
            block = block.astype(self.dtype)
        if self.missing or self.valid != (-np.inf, np.inf):
            stored = block.astype(float)
            if self.is_scaled:
                stored = (stored - self.offset) / self.scale
                stored = stored.round() if self.dtype.kind in "iu" else stored.astype(self.dtype)
            is_outside = (stored < self.valid[0]) | (stored > self.valid[1])
            block = np.ma.masked_where(np.isin(stored, self.missing) | is_outside, block)
        if self.scales and not self.is_scaled:
            block = block.astype(float) * self.scale + self.offset
        return block
