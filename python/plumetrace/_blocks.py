"""Reading another library's array a block at a time, as the engine would read its file."""

import contextlib
import operator
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Sliceable, as_numbers
from ._dimensions import dimensions_of
from ._packing import Packing, library_of


class BlockReader:
    """Serves the engine's threads with numbers that are unpacked, and NaN where missing."""

    def __init__(self, data: Sliceable) -> None:
        if not (hasattr(data, "shape") and hasattr(data, "__getitem__")):
            raise TypeError(
                f"a movie is a path, or has a shape and slices like an array: not {type(data)}"
            )
        self.data = data
        self.shape = [operator.index(side) for side in data.shape]
        self.chunks = chunk_shape(data)
        self.file = file_of(data)
        self.dimensions = dimensions_of(data)
        self.packing = Packing(data)
        self.largest = self.packing.largest
        self.written = written_chunks(data) if library_of(data) == "h5py" else None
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
        block = self.packing.unpack(block)
        if self.written is not None:
            sides = zip(ends, self.chunks or self.shape, strict=True)
            chunks = np.ix_(*(np.arange(*pair) // side for pair, side in sides))
            block = np.ma.masked_where(~self.written[chunks], block)
        return as_numbers(block, np.float32, "the movie").reshape(-1)


def written_chunks(dataset: Any) -> NDArray[np.bool_] | None:
    """Which chunks of an h5py dataset are in its file, unless all are."""
    sides = dataset.chunks or dataset.shape
    written = np.zeros(
        [-(-n // max(side, 1)) for n, side in zip(dataset.shape, sides, strict=True)], bool
    )
    if dataset.chunks:
        # Chunks that wait in libhdf5's cache have no place in the file yet.
        dataset.flush()
        dataset.id.chunk_iter(
            lambda chunk: written.__setitem__(tuple(np.array(chunk.chunk_offset) // sides), True)
        )
    else:
        written[...] = dataset.id.get_storage_size() > 0
    return None if written.all() else written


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
