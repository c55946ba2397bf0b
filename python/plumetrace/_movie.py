"""Concentration movies."""

import json
import operator
import os
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._arrays import Sliceable, as_numbers
from ._blocks import BlockReader
from ._call import AnyPath, Call, is_path
from ._errors import DataWarning, SettingsError
from ._packing import library_of
from ._result import as_xarray, described, lists_settings, summary_table
from ._scratch import Scratch

if TYPE_CHECKING:
    import xarray

MovieData = AnyPath | Sequence[AnyPath] | Sliceable
LAYOUT = [name for name, _ in _engine.settings_help("movie")]


class Movie:
    """Frames of concentration around a source, cropped, turned and binned as they are read.

    `movie[t]` and `movie[a:b]` are frames of the first source, as arrays [x, y, z].
    """

    @lists_settings("movie")
    def __init__(self, data: MovieData, **layout: Any) -> None:
        """Opens a file, numbered images, or anything that slices like an array.

        An array is read a block at a time, so it may be larger than memory. It needs the
        source's place, and `axes` unless it names its own. NaN and masked values are missing.
        `background` may be an array too. Beside an array, `velocity` is an array like it for each
        of its x, y and z.
        """
        held = open_movies(data, layout)
        if len(held) > 1:
            raise SettingsError(f"these files are {len(held)} movies: open one at a time")
        self._held = held[0]
        self._summary = json.loads(self._held.summary())
        self._data: Any = lasting(data)
        self._layout = {**layout, "background": lasting_background(layout.get("background"))}

    @classmethod
    def _of(cls, held: _engine.Movie, file: AnyPath, scratch: Scratch | None = None) -> Self:
        """`file` is in `scratch`, if there is one."""
        movie = cls.__new__(cls)
        movie._held, movie._summary, movie._layout = held, json.loads(held.summary()), {}
        movie._data = lasting(file)
        if scratch:
            movie._data = ScratchFile(scratch, Path(file).relative_to(scratch.path))
        return movie

    def __getstate__(self) -> tuple[Any, ...]:
        """Another process opens the same data. A temporary file goes along."""
        velocity = [*map(portable, velocity_arrays(self._layout))] or self._layout.get("velocity")
        return portable(self._data), {**self._layout, "velocity": velocity}, self._summary

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._data, self._layout, self._summary = state
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            self._held = open_movies(self._data, self._layout)[0]

    @property
    def summary(self) -> dict[str, Any]:
        """Its `sources`, `frames`, `shape` and `source_cell`, and what `grid` counted."""
        return dict(json.loads(json.dumps(self._summary)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The window's cells along each axis."""
        return tuple(self.summary["shape"])

    @property
    def source_cell(self) -> tuple[int, ...]:
        """The source's cell in the window."""
        return tuple(self.summary["source_cell"])

    @property
    def sources(self) -> int:
        """The number of sources, each with its own frames."""
        return int(self.summary["sources"])

    @property
    def concentration(self) -> NDArray[np.float32]:
        """The whole movie, read into memory as [source, time, x, y, z]."""
        return np.stack([self.read(source=source) for source in range(self.sources)])

    def __deepcopy__(self, _: object) -> Self:
        """It never changes, and Gymnasium copies an environment's keywords."""
        return self

    def __len__(self) -> int:
        return int(self.summary["frames"])

    def read(self, frames: int | slice = slice(None), source: int = 0) -> NDArray[np.float32]:
        """One frame or a slice of the frames of one source."""
        source = range(self.sources)[source]
        if not isinstance(frames, slice):
            frame = range(len(self))[operator.index(frames)]
            return self._held.read(source, frame, frame + 1).reshape(self.shape)
        chosen = range(len(self))[frames]
        if chosen.step == 1 or not chosen:
            return self._held.read(source, max(chosen.start, 0), max(chosen.start, 0) + len(chosen))
        return np.concatenate([self._held.read(source, frame, frame + 1) for frame in chosen])

    def __getitem__(self, frames: int | slice) -> NDArray[np.float32]:
        return self.read(frames)

    def save(self, path: AnyPath) -> None:
        """Writes the frames as they are read, in the format of the `grid` command."""
        with Call() as call:
            self._held.save(call, path)

    def to_xarray(self) -> "xarray.Dataset":
        """The whole movie in memory, with its coordinates. This needs xarray and netCDF4."""
        return as_xarray(self.save)

    def __repr__(self) -> str:
        return described(self, self.summary, "sources", "frames", "shape", "source_cell")

    def _repr_html_(self) -> str:
        return summary_table(self.summary)


@dataclass(frozen=True)
class ScratchFile:
    scratch: Scratch
    name: Path

    def __fspath__(self) -> str:
        return str(self.scratch.path / self.name)


@dataclass(frozen=True)
class Hdf5Dataset:
    """Stands for an h5py dataset in a pickle, and is that dataset again when it is loaded."""

    file: str
    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return open_dataset, (self.file, self.name)


def open_dataset(file: str, name: str) -> Any:
    import h5py

    return h5py.File(file, locking=False)[name]


def lasting(data: Any) -> Any:
    """With paths that a change of the working folder leaves right."""
    if isinstance(data, list | tuple):
        return [lasting(item) for item in data]
    return Path(data).absolute() if is_path(data) else data


def lasting_background(background: Any) -> Any:
    return lasting(background) if is_path(background) and os.path.exists(background) else background


def portable(data: Any) -> Any:
    if library_of(data) == "h5py" and data.file.driver != "fileobj":
        data.file.flush()
        return Hdf5Dataset(os.path.abspath(data.file.filename), data.name)
    return data


def open_movies(data: Any, layout: dict[str, Any]) -> list[_engine.Movie]:
    """The movies in a path, an array or a `Movie`, or in a list of them."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    given = [name for name in LAYOUT if layout.get(name) is not None]
    if given and any(isinstance(item, Movie) for item in items):
        raise SettingsError(f"the movie is open already: give {given[0]} to Movie")
    if np.ndim(layout.get("background", 0)) > 0:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "background.npy")
            np.save(file, as_numbers(layout["background"], np.float64, "background"))
            return open_movies(data, {**layout, "background": file})
    velocity = velocity_arrays(layout)
    if velocity and (len(items) > 1 or is_path(items[0])):
        raise SettingsError("velocity takes arrays beside one array, and datasets' names in a file")
    with Call({**layout, "velocity": None} if velocity else layout) as call:
        if all(map(is_path, items)):
            return _engine.open_movies(call, items)

        def opened(item: Any) -> _engine.Movie:
            if isinstance(item, Movie):
                return item._held
            if is_path(item):
                return _engine.open_movies(call, [item])[0]
            if library_of(item) == "h5py" and (item.is_virtual or item.external):
                # Only the engine checks the other files that these are read from.
                item.file.flush()
                names = {"dataset": item.name, "velocity": [one.name for one in velocity] or None}
                return open_movies(item.file.filename, {**layout, **names})[0]
            return _engine.open_array(call, BlockReader(item), [*map(BlockReader, velocity)])

        return [opened(item) for item in items]


def velocity_arrays(layout: dict[str, Any]) -> list[Any]:
    """The components of the local wind, unless they are named or there are none."""
    given = layout.get("velocity")
    parts = [] if given is None or isinstance(given, str | bool) else list(given)
    return [] if all(isinstance(part, str) for part in parts) else parts


def take_layout(settings: dict[str, Any]) -> dict[str, Any]:
    """Moves the settings that say how to read a movie out of `settings`."""
    layout = {name: settings.pop(name) for name in LAYOUT if name in settings}
    return {**layout, "threads": settings.get("threads")}
