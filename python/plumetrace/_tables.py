"""What is measured from a movie: likelihood tables, and the plume's statistics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._call import Call
from ._movie import Movie, MovieData, open_movies, take_layout
from ._result import Figure, Result, as_xarray, described, frozen, lists_settings

if TYPE_CHECKING:
    import xarray

Held = TypeVar("Held", bound=_engine.Tables | _engine.Statistics)


class Maps(Result[Held]):
    """A result whose arrays are its attributes, and whose table has a row for each cell."""

    def __getattr__(self, name: str) -> NDArray[np.float64]:
        array = None if name.startswith("_") else self._held.array(name)
        if array is None:
            raise AttributeError(
                f"these {type(self).__name__.lower()} have no {name!r}", name=name, obj=self
            )
        vars(self)[name] = frozen(array)
        return array

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._held.array_names()})

    def figure(self) -> Figure:
        """The likelihood as a map; or for statistics, the mean and the standard deviation."""
        with Call() as call:
            return Figure(self._held.svg(call))

    def to_xarray(self) -> "xarray.Dataset":
        """Every array with its dimensions and coordinates. This needs xarray and netCDF4."""
        return as_xarray(self.save)

    def _repr_html_(self) -> str:
        return self.figure()._repr_html_()


class Tables(Maps[_engine.Tables]):
    """The chance of a hit in each cell, with its conditionals, intervals and fit.

    Each estimate and count is an attribute, such as `hit` [x, y], `hit_given` [observation,
    move, x, y], `alpha` [move, x, y] and `level` [level, x, y]. Their table has a row for each cell.
    """

    def __repr__(self) -> str:
        return described(self, self.summary, "shape", "source_cell", "threshold", "lag")


class Statistics(Maps[_engine.Statistics]):
    """A plume's moments, whiffs and blanks, correlations and profiles.

    Each is an attribute, such as `mean`, `intermittency` and `mean_whiff` [x, y], with times in
    frames. `plumetrace.report` draws them all.
    """

    def __repr__(self) -> str:
        return described(self, self.summary, "shape", "threshold", "integral_time")


@lists_settings("statistics", "movie")
def statistics(
    movie: Movie | MovieData | Sequence[Movie | MovieData], **settings: Any
) -> Statistics:
    """Measures a movie, or a list of movies of one plume.

    A movie that is not yet a `Movie` takes its layout from the settings.
    """
    movies = open_movies(movie, take_layout(settings))
    with Call(settings) as call:
        return Statistics(_engine.statistics(call, movies))


@lists_settings("likelihood", "movie")
def likelihood(movie: Movie | MovieData | Sequence[Movie | MovieData], **settings: Any) -> Any:
    """Counts the hits in a movie, or in a list of movies of one plume, and returns `Tables`.

    If `threshold`, `relative_threshold` or `lag` is a list, so is the result, by threshold and
    then by lag. A movie that is not yet a `Movie` takes its layout from the settings.
    """
    movies = open_movies(movie, take_layout(settings))
    with Call(settings) as call:
        tables = [Tables(held) for held in _engine.likelihood(call, movies)]
    swept = any(
        np.ndim(settings.get(name, 0)) for name in ("threshold", "relative_threshold", "lag")
    )
    return tables if swept or len(tables) > 1 else tables[0]
