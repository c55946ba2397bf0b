"""Searches, and their episodes."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._call import Call
from ._errors import SettingsError
from ._inputs import Model, search_inputs
from ._movie import Movie
from ._policies import AnyPolicy, Roster
from ._result import (
    Animation,
    Figure,
    ResultWithColumns,
    described,
    ensure_made_by_engine,
    frozen,
    lists_settings,
    unpickled,
)
from ._scratch import Scratch


class Trace:
    """One whole episode: its start, and then the end of each move."""

    def __init__(self, held: _engine.Trace) -> None:
        ensure_made_by_engine(self, held)
        self._held = held
        self.summary: dict[str, Any] = json.loads(held.summary())
        """Its `episode`, `arena`, `source`, `found`, `moves`, `movie_source` and `mirrored`."""

    @property
    def position(self) -> NDArray[np.int64]:
        """[step, searcher, axis]."""
        return self._held.position()

    @property
    def observation(self) -> NDArray[np.int64]:
        """[step, searcher]."""
        return self._held.observation()

    @cached_property
    def _beliefs(self) -> list[NDArray[Any]]:
        return [frozen(array) for array in self._held.beliefs()]

    @property
    def belief_step(self) -> NDArray[np.int64]:
        """The step of each `belief`. Long traces do not keep them all."""
        return self._beliefs[0]

    @property
    def belief(self) -> NDArray[np.float32]:
        """[step, x, y, z], with the arena's axes."""
        return self._beliefs[1]

    def figure(self) -> Figure:
        """The paths in the arena."""
        with Call() as call:
            return Figure(self._held.svg(call))

    @lists_settings("animate")
    def animate(self, movie: Movie | None = None, **settings: Any) -> Animation:
        """A replay. With the `movie` that was searched, it shows the concentration too."""
        if not isinstance(movie, Movie | None):
            raise TypeError(f"movie must be a Movie, not {type(movie)}")
        with Call(settings) as call:
            return Animation(self._held.gif(call, None if movie is None else movie._held))

    def __reduce__(self) -> tuple[Any, ...]:
        scratch = Scratch()
        with Call() as call:
            self._held.save(call, scratch.path / "trace.h5")
        return unpickled, (Trace, scratch, "trace.h5")

    def __repr__(self) -> str:
        return described(self, self.summary, "episode", "found", "moves")

    def _repr_html_(self) -> str:
        return self.figure()._repr_html_()


class Paths(ResultWithColumns[_engine.Paths]):
    """A row for each step of each searcher. Each column is an attribute, such as `offset_x`."""

    _file = "result.parquet"
    _truths = ("guard",)

    def __len__(self) -> int:
        return int(self.summary["rows"])

    def __repr__(self) -> str:
        return described(self, self.summary, "rows")


class Trials(ResultWithColumns[_engine.Trials]):
    """A row for each episode of a search. Each column is an attribute, such as `time`."""

    _file = "result.parquet"
    _truths = ("found", "mirrored", "crossed_seam")

    def __len__(self) -> int:
        return int(self.summary["episodes"])

    @cached_property
    def traces(self) -> list[Trace]:
        """The episodes that the setting `traces` chose."""
        return [Trace(held) for held in self._held.traces()]

    @cached_property
    def paths(self) -> Paths:
        """Every episode's path, from a search with `traces="paths"`."""
        held = self._held.paths()
        if held is None:
            raise SettingsError('this search kept no paths: run it with traces="paths"')
        return Paths(held)

    def figure(self) -> Figure:
        """The distribution of the arrival time."""
        with Call() as call:
            return Figure(_engine.compare(call, [("search", self._held)])[1])

    def __repr__(self) -> str:
        return described(self, self.summary, "episodes", "mean_time", "failures")


@lists_settings("search")
def search(
    model: Model | None = None,
    policy: AnyPolicy | None = None,
    *,
    team: Sequence[AnyPolicy] | None = None,
    **settings: Any,
) -> Trials:
    """Runs the episodes of a searcher, or of a `team`, that believes `model`.

    A policy is a heuristic's name, a `Policy` or its file, or a function from a `Batch` to an
    array of its moves. Searches with the same `seed` have the same starts. `world` is a model,
    and `movie` a `Movie` or anything that makes one.

    With `belief=False` a function is shown no belief, and may stay in place. It then needs no
    `model`, if there are a `movie` and a `threshold`.
    """
    roster, inputs = Roster(), search_inputs(model, settings)
    names = team if isinstance(team, str | None) else [roster.name(member) for member in team]
    with Call({**settings, "policy": roster.name(policy), "team": names}) as call:
        return Trials(_engine.search(call, inputs, roster.solved, roster.own))
