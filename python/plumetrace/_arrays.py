"""Users' arrays, checked and converted to what the engine reads."""

import contextlib
import operator
import os
import threading
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Number = TypeVar("Number", bound=np.generic)


class Sliceable(Protocol):
    """Anything that slices like a NumPy array, such as an h5py, Zarr or xarray one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def as_numbers(values: ArrayLike, dtype: type[Number], name: str) -> NDArray[Number]:
    """Aligned floats in C order. What is masked becomes NaN."""
    array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if isinstance(array, np.ma.MaskedArray):
        array = np.ma.filled(array.astype(dtype), np.nan)
    return np.require(array, dtype, ["C", "A", "E"])


def as_indices(values: ArrayLike, name: str) -> NDArray[np.uintp]:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.size and array.min() < 0:
        raise ValueError(f"{name} must not be negative, but one is {array.min()}")
    return array.astype(np.uintp, order="C")


def as_moves(values: ArrayLike, count: int, choices: int, name: str) -> NDArray[np.uintp]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.shape != (count,):
        raise ValueError(f"{name} must have the shape ({count},), not {array.shape}")
    # A negative number wraps around to a large one.
    moves = array.astype(np.uintp)
    if moves.max() >= choices:
        raise ValueError(f"{name} must be from 0 to {choices - 1}, not {array[moves.argmax()]}")
    return moves


class BlockReader:
    """Reads blocks of an array for the engine's threads, unpacked as the CF conventions say."""

    def __init__(self, data: Sliceable) -> None:
        if not (hasattr(data, "shape") and hasattr(data, "__getitem__")):
            raise TypeError(
                f"a movie is a path, or has a shape and slices like an array: not {type(data)}"
            )
        self.data = data
        self.shape = [operator.index(side) for side in data.shape]
        self.chunks = chunk_shape(data)
        self.file = file_of(data)
        self.packing = dict(getattr(data, "attrs", {}))
        # Nothing says that another library's array may be read by two threads at once.
        self.lock = contextlib.nullcontext() if isinstance(data, np.ndarray) else threading.Lock()

    def read(self, ends: list[tuple[int, int]]) -> NDArray[np.float32]:
        with self.lock:
            stored = self.data[tuple(slice(*pair) for pair in ends)]
            # Another library may read lazily, or into a buffer that it uses again.
            block = stored if isinstance(self.data, np.ndarray) else np.array(stored, subok=True)
        wanted = tuple(end - start for start, end in ends)
        if block.shape != wanted:
            raise ValueError(f"a slice of the movie has the shape {block.shape}, not {wanted}")
        for key in ("_FillValue", "missing_value"):
            if isinstance(self.packing.get(key, ""), int | float | list | np.number | np.ndarray):
                block = np.ma.masked_where(np.isin(block, self.packing[key]), block)
        if "scale_factor" in self.packing or "add_offset" in self.packing:
            scale = np.asarray(self.packing.get("scale_factor", 1), float).item()
            block = (
                block.astype(float) * scale + np.asarray(self.packing.get("add_offset", 0)).item()
            )
        return as_numbers(block, np.float32, "the movie").reshape(-1)


def file_of(data: Any) -> str | None:
    """The file behind an h5py dataset, a memory map or an xarray array."""
    name = getattr(getattr(data, "file", data), "filename", None)
    name = name or getattr(data, "encoding", {}).get("source")
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def chunk_shape(data: Any) -> list[int] | None:
    """h5py and Zarr give a side for each axis, Dask a list of sides, and xarray its file's."""
    stored = getattr(data, "encoding", {})
    chunks = getattr(data, "chunks", None) or stored.get("chunksizes") or stored.get("chunks")
    return [int(np.max(side)) for side in chunks] if isinstance(chunks, tuple | list) else None
