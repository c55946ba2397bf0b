"""Searches as Gymnasium environments: `plumetrace/Search-v0`."""

import operator
import warnings
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _engine
from ._arrays import as_moves
from ._call import Call
from ._errors import DataWarning, SettingsError
from ._inputs import Model, search_inputs

Observation = dict[str, Any]
Info = dict[str, Any]

RENDERING = {"render_modes": ["rgb_array"], "render_fps": 10}


class Episodes:
    """The engine's episodes. A copy or a pickle plays them again, up to where they are."""

    def __init__(self, model: Model | None, count: int, settings: dict[str, Any]) -> None:
        self._given = (model, count, dict(settings))
        inputs = search_inputs(model, settings)
        with Call(settings) as call:
            self.held = _engine.Episodes(call, inputs, count)

    def __deepcopy__(self, _: object) -> Self:
        twin = object.__new__(type(self))
        twin._given, twin.held = self._given, self.held.replayed(self.held.state())
        return twin

    def __getstate__(self) -> tuple[Any, ...]:
        return self._given, self.held.state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            Episodes.__init__(self, *state[0])
        self.held = self.held.replayed(state[1])


def open_episodes(
    model: Model | None, count: int, render_mode: str | None, settings: dict[str, Any]
) -> tuple[Episodes, spaces.Dict, spaces.Space[Any]]:
    """`count` episodes at a time, and the spaces of one's observations and actions."""
    if render_mode not in (None, "rgb_array"):
        raise SettingsError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
    if count < 1:
        raise SettingsError("num_envs must be at least 1")
    has_belief = settings.get("belief", True) and not settings.get("no_belief")
    if model is None and (has_belief or settings.get("movie") is None):
        model = "windy-medium"
    opened = Episodes(model, count, settings)
    episodes = opened.held
    parts: dict[str, spaces.Space[Any]] = {
        "observation": spaces.Discrete(episodes.levels),
        "position": spaces.MultiDiscrete(episodes.shape),
    }
    if episodes.has_belief:
        parts["belief"] = spaces.Box(0, 1, tuple(episodes.shape), np.float32)
    if episodes.sensors or not episodes.has_belief:
        parts["last_move"] = spaces.Discrete(episodes.moves + 1, start=-1)
    if episodes.sensors:
        parts["concentration"] = spaces.Box(-np.inf, np.inf, (episodes.sensors,), np.float32)
    if episodes.has_wind:
        parts["wind"] = spaces.Box(-np.inf, np.inf, (len(episodes.shape),), np.float32)
    return opened, spaces.Dict(dict(sorted(parts.items()))), spaces.Discrete(episodes.moves)


def restart(
    episodes: _engine.Episodes,
    seed: int | None,
    options: dict[str, Any] | None,
    random: np.random.Generator,
) -> None:
    options = dict(options or {})
    number = options.pop("episode", None if seed is None else 0)
    if "reset_mask" in options:
        raise SettingsError("the batch resets itself, and takes no reset_mask")
    if seed is None and not episodes.begun:
        seed = int(random.integers(2**63))
    episodes.reset(seed, number)


class SearchEnv(gymnasium.Env[Observation, Any]):
    """One search at a time.

    `model` and the keywords are those of `plumetrace.search`, without the ones for its searchers.
    An action is a move, in the order −x, +x, −y, +y, −z, +z; one into a wall stays put. The reward
    is −1 a step. An episode terminates at the source and is truncated at `max_time`. The
    observation has `belief`, `position` and `observation`, and `info["action_mask"]` the moves
    that stay inside.

    With `belief=False` there is no belief, one more move stays in place, and a `movie` with a
    `threshold` needs no model. The observation then has `last_move`, and in a movie
    `concentration` and any `wind`. `antennae` adds those beside a belief too. Otherwise the model
    is windy-medium unless one is given.

    After `reset(seed=s)` the episodes are those of `search(..., seed=s)`, in order.
    `options={"episode": k}` skips to number k.
    """

    metadata = RENDERING

    def __init__(
        self, model: Model | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        opened = open_episodes(model, 1, render_mode, settings)
        self._episodes, self.observation_space, self.action_space = opened
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        restart(self._episodes.held, seed, options, self.np_random)
        return self._episodes.held.observe_first()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        terminated, truncated = self._episodes.held.step_first(operator.index(action))
        observation, info = self._episodes.held.observe_first()
        return observation, -1.0, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each move stays in the arena, for maskable learners."""
        return self._episodes.held.allowed()

    def render(self) -> Any:
        """The belief and the searcher, as pixels [row, column, colour]."""
        return self._episodes.held.render(0) if self.render_mode else None


class SearchVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """`num_envs` searches, as in `SearchEnv`, stepped in one call.

    A search that has ended ignores its next action and begins the next unused episode.
    """

    metadata = {**RENDERING, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        model: Model | None = None,
        num_envs: int = 1,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        if max_episode_steps not in (None, -1):
            limits = (settings.get("max_time"), max_episode_steps)
            settings["max_time"] = min(limit for limit in limits if limit is not None)
        opened = open_episodes(model, num_envs, render_mode, settings)
        self._episodes, self.single_observation_space, self.single_action_space = opened
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.num_envs, self.render_mode = num_envs, render_mode
        self._moves = self._episodes.held.moves

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        restart(self._episodes.held, seed, options, self.np_random)
        return self._episodes.held.observe()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        return self._episodes.held.step(
            as_moves(actions, self.num_envs, self._moves, "the actions")
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """[search, move]: whether the move stays in the arena."""
        return self._episodes.held.allowed().reshape(self.num_envs, self._moves)

    def render(self) -> Any:
        """One picture for each search."""
        return (
            tuple(map(self._episodes.held.render, range(self.num_envs)))
            if self.render_mode
            else None
        )
