"""Users' arrays, checked and converted to what the engine reads."""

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
