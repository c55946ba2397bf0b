"""Models and worlds, as users may give them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _engine
from ._arrays import as_numbers
from ._call import AnyPath, is_path
from ._movie import Movie, take_layout
from ._tables import Tables

Model = AnyPath | Tables | ArrayLike
"""A built-in problem's name, a file, tables, or a plain map of the chance of a hit."""

# The settings of a movie's layout that describe a plain map as well.
MAP_LAYOUT = ("axes", "source_cell", "source_pixel", "wind_axis", "bin", "shape")


def model_input(model: Any, name: str) -> Any:
    if isinstance(model, Tables):
        return model._held
    if is_path(model):
        return model
    if isinstance(model, Movie) or np.asarray(model).dtype.kind == "O":
        raise TypeError(f"{name} must be a name, a path, Tables or an array, not {type(model)}")
    return as_numbers(model, np.float64, name)


@dataclass
class SearchInputs:
    model: Any
    world: Any
    movie: _engine.Movie | None


def search_inputs(model: Model | None, settings: dict[str, Any]) -> SearchInputs:
    """Takes the world and the movie out of `settings`, unless the movie is a path."""
    world = settings.pop("world", None)
    movie = None if is_path(settings.get("movie")) else settings.pop("movie", None)
    if movie is not None and not isinstance(movie, Movie):
        layout = take_layout(settings)
        movie = Movie(movie, **layout)
        if model is not None and _engine.is_plain_map(model_input(model, "model")):
            settings.update({name: layout.get(name) for name in MAP_LAYOUT})
    return SearchInputs(
        None if model is None else model_input(model, "model"),
        None if world is None else model_input(world, "world"),
        None if movie is None else movie._held,
    )
