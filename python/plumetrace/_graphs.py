"""Exploring aliased graphs, and learning them from recorded walks."""

import os
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _engine
from ._call import AnyPath, Call, is_path
from ._errors import DataError
from ._result import Figure, Result, ResultWithColumns, described, frozen, lists_settings, unpickled

if TYPE_CHECKING:
    import polars

Walk = Any
"""A CSV file, or a data frame or dict with the columns `observation`, `action` and `episode`."""

Columns = tuple[list[str], list[str], list[str] | None]


class Exploration(ResultWithColumns[_engine.Exploration]):
    """A row for each run of an agent. Each column is an attribute, such as `steps_to_cover`."""

    _file = "result.json"

    def __repr__(self) -> str:
        return described(self, self.summary, "states", "mean_steps_to_cover", "nll_bits")


@lists_settings("explore")
def explore(room: AnyPath, **settings: Any) -> Exploration:
    """Sends an agent through a built-in room, a drawing or an edge list."""
    with Call(settings) as call:
        return Exploration(_engine.explore(call, os.fspath(room)))


class CloneModel(Result[_engine.CloneModel]):
    """A learned graph. Its table has a row for each edge.

    A loaded one has no walk, and so no table or figure: give it to `learn` with a walk.
    """

    # What `learn` was given: the walks' files and columns, and the settings that read them.
    _walks: tuple[list[Path] | None, list[Columns], dict[str, Any]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Its file has no walk, so another process decodes the walks again."""
        load, arguments, state = super().__reduce__()
        if self._walks is None:
            return load, arguments, state
        return decoded, (arguments, *self._walks), {**state, "_walks": self._walks}

    @cached_property
    def _steps(self) -> dict[str, Any]:
        return self._held.states()

    @property
    def state(self) -> NDArray[np.str_]:
        """The decoded state at each step, such as `red#3`."""
        return frozen(self._steps["state"])

    @property
    def probability(self) -> NDArray[np.float64]:
        """The probability of each step's state, given the whole walk."""
        return frozen(self._steps["probability"])

    def steps(self) -> "polars.DataFrame":
        """A row for each step of the walk, with its `state` and `probability`."""
        import polars

        return polars.DataFrame(self._steps)

    def figure(self) -> Figure:
        """The graph."""
        with Call() as call:
            return Figure(self._held.svg(call))

    def __repr__(self) -> str:
        return described(self, self.summary, "states", "edges", "clones", "nll_bits")


def decoded(
    stored: tuple[Any, ...],
    files: list[Path] | None,
    columns: list[Columns],
    reading: dict[str, Any],
) -> CloneModel:
    with warnings.catch_warnings(action="ignore"), Call({**reading, "walks": files}) as call:
        return CloneModel(_engine.learn(call, columns, [], unpickled(*stored)._held))


def names(values: ArrayLike, column: str) -> list[str]:
    """None, NaN and pandas' NA are missing, and so empty."""
    array = np.asarray(values, dtype=object)
    if array.ndim != 1:
        raise ValueError(f"the column {column!r} must have one axis, not the shape {array.shape}")
    # Neither NaN nor pandas' NA equals itself.
    known = (value is not None and (value == value) is True for value in array)  # noqa: PLR0124
    return [str(value) if is_known else "" for value, is_known in zip(array, known, strict=True)]


def columns_of(walk: Walk, settings: dict[str, Any]) -> Columns:
    held = walk.keys() if hasattr(walk, "keys") else getattr(walk, "columns", None)
    if held is None:
        raise TypeError(f"a walk is a path, a data frame or a dict of columns, not {type(walk)}")

    def column(role: str) -> list[str]:
        name = settings.get(f"{role}_column") or role
        if name not in held:
            raise DataError(f"the walk has no column {name!r}: give {role}_column")
        return names(np.asarray(walk[name]).tolist(), name)

    has_episodes = settings.get("episode_column") or "episode" in held
    return column("observation"), column("action"), column("episode") if has_episodes else None


def sorted_walks(
    walks: Any, settings: dict[str, Any]
) -> tuple[list[AnyPath] | None, list[Columns]]:
    """The files, and the walks in memory."""
    each = walks if isinstance(walks, list | tuple) else [walks]
    files = [walk for walk in each if is_path(walk)]
    return files or None, [columns_of(walk, settings) for walk in each if not is_path(walk)]


@lists_settings("learn")
def learn(
    walks: Walk | Sequence[Walk],
    *,
    held_out: Walk | Sequence[Walk] = (),
    model: CloneModel | AnyPath | None = None,
    **settings: Any,
) -> CloneModel:
    """Finds the smallest graph behind walks, or decodes them with `model`.

    A walk is a CSV file, or a data frame or dict with the columns `observation` and `action`, and
    optionally `episode`. In a dict, the actions may be one fewer and lie between the observations.
    """
    (files, columns), (held_files, held) = (sorted_walks(w, settings) for w in (walks, held_out))
    known = model._held if isinstance(model, CloneModel) else None
    inputs = {"walks": files, "held_out": held_files, "model": None if known else model}
    with Call({**settings, **inputs}) as call:
        learned = CloneModel(_engine.learn(call, columns, held, known))
    reading = {k: v for k, v in settings.items() if k.endswith("_column") or k == "action_timing"}
    learned._walks = ([Path(file).absolute() for file in files or []] or None, columns, reading)
    return learned
