"""Solved policies, and those written in Python."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _engine
from ._arrays import as_indices, as_moves, as_numbers
from ._call import AnyPath, Call, is_path
from ._inputs import Model, model_input
from ._result import Result, described, lists_settings


@dataclass(frozen=True)
class Batch:
    """What n searchers know, each in its own episode or its own place in a team.

    The arrays are the policy's to keep or to change.
    """

    belief: NDArray[np.float32]
    """[n, x, y, z], with the arena's axes: the chance that the source is in each cell.

    It is None with `belief=False`. There is then one more move, the last, which stays in place.
    """
    position: NDArray[np.int64]
    """[n, axis]."""
    allowed: NDArray[np.bool_]
    """[n, move]: whether each of −x, +x, −y, +y, −z, +z stays in the arena, or would stay put."""
    observation: NDArray[np.int64]
    """[n]: the latest level of concentration."""
    episode: NDArray[np.int64]
    """[n]: the episode's number, by which a policy may keep a memory."""
    step: NDArray[np.int64]
    """[n]: the moves made so far."""
    searcher: NDArray[np.int64]
    """[n]: the place in the team."""
    last_move: NDArray[np.int64]
    """[n]: the move really made, perhaps by the loop guard; −1 at the start.

    It is −1 after staying put too, unless that is a move.
    """
    concentration: NDArray[np.float32] | None = None
    """[n, sensor], in a movie: at the searcher's cell, and with `antennae` toward −y, +y, −z, +z."""
    wind: NDArray[np.float32] | None = None
    """[n, axis]: the local wind, if the movie has one."""

    def __len__(self) -> int:
        return len(self.episode)


class Policy(Result[_engine.Policy]):
    """A solver's policy. Its table has the bounds against time, or a network's learning curve."""

    @property
    def lower_bound(self) -> float:
        """The discounted reward that it is sure to earn on average. NaN if it does not say."""
        return self._bound("lower_bound")

    @property
    def upper_bound(self) -> float:
        """What no policy can exceed. NaN if it does not say."""
        return self._bound("upper_bound")

    def _bound(self, name: str) -> float:
        return math.nan if self.summary.get(name) is None else float(self.summary[name])

    @property
    def shape(self) -> tuple[int, ...]:
        """A belief's shape: that of the arena, or the number of a .pomdp file's states."""
        return tuple(self._held.shape())

    def move(
        self,
        belief: ArrayLike,
        position: ArrayLike = (),
        observations: ArrayLike = (),
        moves: ArrayLike = (),
    ) -> Any:
        """Its move at a belief, or an array of them at beliefs [n, x, y] and positions [n, 2].

        A belief need not sum to 1. A policy with a history also needs the latest `observations`,
        oldest first, and the `moves` between them. No loop guard acts here.
        """
        return self._answer(belief, position, observations, moves)[0]

    def value(
        self,
        belief: ArrayLike,
        position: ArrayLike = (),
        observations: ArrayLike = (),
        moves: ArrayLike = (),
    ) -> Any:
        """The discounted reward that it expects from there, with the arguments of `move`.

        That is the value of its vectors, or NaN if it has none. A network gives the moves that it
        expects to need.
        """
        return self._answer(belief, position, observations, moves)[1]

    def _answer(self, belief: ArrayLike, *known: ArrayLike) -> tuple[Any, Any]:
        beliefs, shape = as_numbers(belief, np.float32, "belief"), self.shape
        is_single = beliefs.shape == shape
        if not is_single and beliefs.shape[1:] != shape:
            raise ValueError(f"a belief has the shape {shape}, not {beliefs.shape}")
        count = 1 if is_single else len(beliefs)

        def rows(values: ArrayLike, name: str) -> Any:
            array = as_indices(values, name)
            if array.size == 0:
                return [[]] * count
            if not is_single and (array.shape[:1] != (count,) or array.ndim > 2):
                raise ValueError(f"{name} needs a row for each of {count} beliefs: {array.shape}")
            return array.reshape(count, -1).tolist()

        columns = map(rows, known, ["position", "observations", "moves"])
        flat = beliefs.reshape(count, math.prod(shape))
        with Call({"threads": 1 if is_single else None}) as call:
            moves, values = self._held.answer(call, flat, list(zip(*columns, strict=True)))
        return (int(moves[0]), float(values[0])) if is_single else (moves, values)

    def __repr__(self) -> str:
        return described(self, self.summary, "lower_bound", "upper_bound", "discount")


@lists_settings("solve")
def solve(model: Model, *, resume: Policy | AnyPath | None = None, **settings: Any) -> Policy:
    """Solves a model: `Tables`, a plain map, a built-in problem's name, or a file."""
    held = resume._held if isinstance(resume, Policy) else None
    with Call({**settings, "resume": None if held else resume}) as call:
        return Policy(_engine.solve(call, model_input(model, "model"), held))


OwnPolicy = Callable[[Batch], ArrayLike]
AnyPolicy = AnyPath | Policy | OwnPolicy


class Roster:
    """Gives each policy in memory a name, by which the engine's settings refer to it."""

    def __init__(self) -> None:
        self.solved: list[tuple[str, _engine.Policy]] = []
        self.own: list[tuple[str, Callable[..., NDArray[np.uintp]]]] = []
        self._names: list[tuple[object, str]] = []

    def name(self, policy: Any) -> Any:
        if policy is None or is_path(policy):
            return policy
        for known, name in self._names:
            if known is policy:
                return name
        name = f"<policy {len(self._names) + 1}>"
        if isinstance(policy, Policy):
            self.solved.append((name, policy._held))
        elif callable(policy):
            self.own.append((name, checked(policy)))
        else:
            raise TypeError(f"a policy is a name, a path, a Policy or a function: not {policy!r}")
        self._names.append((policy, name))
        return name


def checked(policy: OwnPolicy) -> Callable[..., NDArray[np.uintp]]:
    def moves(*arrays: NDArray[Any]) -> NDArray[np.uintp]:
        batch = Batch(*arrays)
        count, choices = batch.allowed.shape
        return as_moves(policy(batch), count, choices, "the policy's moves")

    return moves
