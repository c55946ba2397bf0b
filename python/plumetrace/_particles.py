"""Simulating particles, and gridding them."""

import itertools
import json
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _engine
from ._arrays import as_numbers
from ._call import AnyPath, Call, is_path
from ._errors import SettingsError
from ._movie import Movie, open_movies
from ._result import described, ensure_made_by_engine, lists_settings, summary_table
from ._scratch import Scratch


@dataclass(frozen=True)
class Particles:
    """One source's particles in one frame, for `grid`, where each counts as its weight."""

    positions: ArrayLike
    weights: ArrayLike | None = None


Frame = ArrayLike | Particles | Sequence[ArrayLike | Particles]
Cloud = tuple[NDArray[np.float64], NDArray[np.float64] | None]


def cloud(item: Any, name: str) -> Cloud:
    particles = item if isinstance(item, Particles) else Particles(item)
    positions = as_numbers(particles.positions, np.float64, name)
    if positions.ndim != 2 or not 1 <= positions.shape[1] <= 3:
        raise ValueError(f"{name} must have the shape (particles, 1 to 3), not {positions.shape}")
    if particles.weights is None:
        return positions, None
    weights = as_numbers(particles.weights, np.float64, f"the weights of {name}")
    if weights.shape != positions.shape[:1]:
        raise ValueError(f"{name} has {len(positions)} particles, but weights {weights.shape}")
    return positions, weights


def clouds(frame: Any, number: int) -> list[Cloud]:
    if isinstance(frame, list | tuple) and frame:
        has_sources = isinstance(frame[0], Particles) or np.ndim(frame[0]) > 1
    else:
        has_sources = getattr(frame, "ndim", 2) == 3
    return [cloud(item, f"frame {number}") for item in (frame if has_sources else [frame])]


@lists_settings("grid")
def grid(
    dumps: AnyPath | Iterable[AnyPath] | Iterable[Frame],
    /,
    *,
    output: AnyPath | None = None,
    **settings: Any,
) -> Movie:
    """Counts particles in the cells of a window around their source.

    `dumps` is paths, or any iterable of frames, which are taken one at a time. A frame is an array
    (particles, 3), or `Particles` with weights, or a list of those with one for each source. The
    movie is written to `output`, or else to a temporary file that goes when the movie does.
    """
    items: Any = iter([dumps] if is_path(dumps) else dumps)  # type: ignore[arg-type]
    first = list(itertools.islice(items, 1))
    scratch = None
    if output is None:
        scratch = Scratch()
        output = scratch.path / "movie.h5"
    if first and is_path(first[0]):
        with Call({**settings, "dumps": [*first, *items]}) as call:
            return Movie._of(_engine.grid_files(call, output), output, scratch)
    frames = (clouds(frame, number) for number, frame in enumerate(itertools.chain(first, items)))
    count = len(dumps) if isinstance(dumps, Sized) else None
    with Call(settings) as call:
        held = _engine.grid(call, lambda: next(frames, None), count, output)
    return Movie._of(held, output, scratch)


class Simulation:
    """A finished simulation. Its dumps and movies stay in its `folder`."""

    def __init__(
        self, held: _engine.Simulation, folder: AnyPath, scratch: Scratch | None = None
    ) -> None:
        ensure_made_by_engine(self, held)
        self._held, self._scratch = held, scratch
        self.folder = Path(folder)
        self._absolute = self.folder.absolute()
        self.winds = held.winds()
        diagnostics = json.loads(held.diagnostics())
        self.summary: dict[str, Any] = diagnostics.pop("summary")
        """What the command prints with `--json`."""
        self.diagnostics: dict[str, dict[str, NDArray[Any]]] = {
            part: {name: np.array(values) for name, values in arrays.items()}
            for part, arrays in diagnostics.items()
        }
        """The arrays of the flow's `spectrum`, `budget` and `dispersion`."""

    def movie(self, wind: float | None = None) -> Movie:
        """The movie in that wind, if `store` was "movies" or "both"."""
        file = self._held.movie(self._chosen(wind))
        return Movie._of(open_movies(file, {})[0], file, self._scratch)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same folder. A temporary one goes along."""
        return reopened, (self._scratch or self._absolute,)

    def dumps(self, wind: float | None = None) -> list[Path]:
        """The H5Part files in that wind, if `store` was "dumps" or "both"."""
        return self._held.dumps(self._chosen(wind))

    def _chosen(self, wind: float | None) -> float:
        if wind is None and len(self.winds) > 1:
            raise SettingsError(f"name one of the winds {self.winds}")
        return self.winds[0] if wind is None else wind

    def __repr__(self) -> str:
        return described(self, self.summary, "grid", "re_lambda", "frames")

    def _repr_html_(self) -> str:
        return summary_table(self.summary)


def reopened(place: Scratch | Path) -> Simulation:
    folder, scratch = (place.path, place) if isinstance(place, Scratch) else (place, None)
    with Call() as call:
        return Simulation(_engine.load(call, folder), folder, scratch)


@lists_settings("simulate")
def simulate(output: AnyPath | None = None, **settings: Any) -> Simulation:
    """Simulates turbulence with plumes of tracers into the folder `output`.

    It goes on from the folder's checkpoint, if there is one. Without `output` the folder is a
    temporary one, which goes when the result does.
    """
    scratch = None
    if output is None:
        scratch = Scratch()
        output = scratch.path
    with Call(settings) as call:
        return Simulation(_engine.simulate(call, output), output, scratch)
