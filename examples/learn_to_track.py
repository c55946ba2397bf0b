"""Trains a searcher that has no belief, only a short memory of what two antennae smelt.

Usage, in a clone: python examples/learn_to_track.py [UPDATES]

It learns on the frames of the quickstart's flow that the tables were counted on, and is then raced
on the others. The learner is an actor and a critic that are linear in a few indicator features.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import plumetrace as pt
from numpy.typing import NDArray

SENSES: dict[str, Any] = {"belief": False, "antennae": 1, "max_time": 600}
SEARCHERS, ROLLOUT, MOVES = 2048, 32, 5
DISCOUNT, TRACE_DECAY = 0.995, 0.9
# In thresholds, and in moves.
STRENGTHS, BLANKS = [0.01, 0.4, 1, 2, 4, 8, 16], [1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 64, 100]
# Each feature is one of this many cases.
CASES = [8 * 3 * 6, 13 * 8 * 6, 13 * 7 * 9]

Array = NDArray[Any]


class Memory:
    """For each searcher: a fading mean of the smell, and its time and drift since the last hit."""

    def __init__(self, searchers: int, threshold: float) -> None:
        self.threshold = threshold
        self.mean, self.blank = np.zeros(searchers), np.zeros(searchers, int)
        self.drift = np.zeros((searchers, 2), int)

    def features(self, who: Array, concentration: Array, last_move: Array) -> Array:
        centre, left, right = concentration.T / self.threshold
        fresh = last_move < 0
        is_blank = (centre < 1) & ~fresh
        step = np.array([[-1, 0], [1, 0], [0, -1], [0, 1], [0, 0]])[last_move]
        self.mean[who] = mean = np.where(fresh, centre, 0.7 * self.mean[who] + 0.3 * centre)
        self.blank[who] = blank = (self.blank[who] + 1) * is_blank
        self.drift[who] = drift = (self.drift[who] + step) * is_blank[:, None]
        now, lately = np.digitize(centre, STRENGTHS), np.digitize(mean, STRENGTHS)
        waited, side = np.digitize(blank, BLANKS), np.sign(right - left).astype(int) + 1
        along = np.digitize(drift[:, 0], [-12, -6, -3, -1, 1, 4])
        across = np.digitize(drift[:, 1], [-6, -3, -1, 0, 1, 2, 4, 7])
        cases = [
            (now * 3 + side) * 6 + last_move + 1,
            (waited * 8 + lately) * 6 + last_move + 1,
            (waited * 7 + along) * 9 + across,
        ]
        return np.array([case + sum(CASES[:index]) for index, case in enumerate(cases)])


class Agent:
    def __init__(self) -> None:
        # For each case, a preference for each move, and then the critic's value.
        self.weights = np.zeros((sum(CASES), MOVES + 1))
        self.squares = np.zeros_like(self.weights)
        self.random = np.random.default_rng(0)

    def act(self, features: Array) -> tuple[Array, Array, Array]:
        """The moves, their chances, and the values."""
        outputs = self.weights[features].sum(axis=0)
        chances = np.exp(outputs[:, :MOVES])
        chances /= chances.sum(axis=1, keepdims=True)
        passed = chances[:, :-1].cumsum(axis=1) < self.random.random((len(chances), 1))
        return passed.sum(axis=1), chances, outputs[:, MOVES]

    def learn(self, features: Array, slopes: Array, rate: float) -> None:
        """A step of RMSProp."""
        sums = [[np.bincount(row, own, sum(CASES)) for own in slopes.T] for row in features]
        gradient = np.array(sums).sum(axis=0).T
        self.squares = 0.95 * self.squares + 0.05 * gradient**2
        self.weights += (
            rate * np.array([1] * MOVES + [10]) * gradient / (np.sqrt(self.squares) + 30)
        )


def train(updates: int, threshold: float, **task: Any) -> Agent:
    envs = gymnasium.make_vec("plumetrace/Search-v0", SEARCHERS, threshold=threshold, **task)
    agent, memory, everyone = Agent(), Memory(SEARCHERS, threshold), np.arange(SEARCHERS)
    seen = envs.reset(seed=0)[0]
    features = memory.features(everyone, seen["concentration"], seen["last_move"])
    for update in range(updates):
        rollout = []
        for _ in range(ROLLOUT):
            moves, chances, values = agent.act(features)
            seen, rewards, found, _, _ = envs.step(moves)
            rollout.append((features, np.eye(MOVES)[moves] - chances, values, rewards, found))
            features = memory.features(everyone, seen["concentration"], seen["last_move"])
        later, advantage, slopes = agent.act(features)[2], np.zeros(SEARCHERS), []
        for _, score, values, rewards, found in reversed(rollout):
            ahead = DISCOUNT * ~found * (later + TRACE_DECAY * advantage)
            # A step without a reward only restarts an episode.
            later, advantage = values, (rewards + ahead - values) * (rewards != 0)
            slopes.append(np.c_[score, np.ones(SEARCHERS)] * advantage[:, None])
        cases = np.hstack([step[0] for step in reversed(rollout)])
        agent.learn(cases, np.vstack(slopes), 0.05 * (1 - update / updates))
    return agent


def main() -> None:
    results = pt.run(Path(__file__).parents[1] / "pipelines/quickstart.toml").index.parents[1]
    [problem] = json.loads((results / "results.json").read_text())["problems"]
    tables, movie = (
        pt.load(results / file) for file in (problem["tables"], problem["movie"]["path"])
    )
    threshold, updates = tables.summary["threshold"], int(sys.argv[1]) if sys.argv[1:] else 600
    agent = train(updates, threshold, movie=movie, frames=slice(0, len(movie) // 2), **SENSES)
    episodes = 10_000
    memory = Memory(episodes, threshold)

    def learned(batch: pt.Batch) -> Array:
        assert batch.concentration is not None
        return agent.act(memory.features(batch.episode, batch.concentration, batch.last_move))[0]

    rivals: dict[str, Any] = {name: name for name in ("random", "cast-and-surge", "tuned")}
    for name, policy in {**rivals, "learned": learned}.items():
        result = pt.search(tables, policy, movie=movie, episodes=episodes, seed=1, **SENSES).summary
        print(
            f"{name}: {result['mean_time_capped']:.1f} ± {result['mean_time_capped_stderr']:.1f} "
            f"moves, and {100 * result['failure_rate']:.1f}% fail"
        )


if __name__ == "__main__":
    main()
