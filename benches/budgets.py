"""Races what `plumetrace solve` returns against `tuned`, on paired episodes in the model.

Usage: python benches/budgets.py target/release/plumetrace MODEL … --seconds 1 10 120
       python benches/budgets.py target/release/plumetrace MODEL … --beside OLD --iterations 9
       python benches/budgets.py target/release/plumetrace MODEL … --iterations 9

A MODEL is one word with its flags, such as "map.npy --axes xy --source-cell 9,16".
Each solve starts with an empty cache, so its time includes choosing its own heuristic.
With --beside, the older binary solves on one thread, and ours gets a fifth of its time on one.
With --iterations alone, the same solve is timed on one thread and on two.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from measure import Measurement, measure
from numpy.typing import NDArray


class Bench:
    def __init__(self, binary: Path, model: str, episodes: int, folder: Path) -> None:
        self.binary, self.model, self.episodes = binary, model.split(), episodes
        self.folder, self.policy = folder, folder / "policy.h5"

    def solve(self, *flags: object, binary: Path | None = None) -> Measurement:
        os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=self.folder)
        self.policy.unlink(missing_ok=True)
        return measure(binary or self.binary, "solve", *self.model, *flags, "-o", self.policy)

    def times(self, policy: object) -> NDArray[np.float64]:
        trials = self.folder / "trials.csv"
        flags = ["--policy", policy, "--episodes", self.episodes, "--seed", 7, "-o", trials]
        summary = measure(self.binary, "search", *self.model, *flags).summary
        if "tuned" in summary:
            print(
                f"{self.model[0]}: tuned is {summary['tuned']}, and takes "
                f"{summary['mean_time_capped']:.2f} ± {summary['mean_time_capped_stderr']:.2f}"
            )
        return np.asarray(np.genfromtxt(trials, delimiter=",", names=True)["time"])

    def describe(self, run: Measurement, tuned: NDArray[np.float64]) -> None:
        times = self.times(self.policy)
        error, gain = times.std() / len(times) ** 0.5, 100 * (tuned - times) / tuned.mean()
        print(
            f"  {run.seconds:.1f} s, {run.megabytes:.0f} MB, {run.summary.get('chosen', 'solved')}: "
            f"{times.mean():.2f} ± {error:.2f}, a margin of "
            f"{gain.mean():.1f} ± {1.96 * gain.std() / len(gain) ** 0.5:.1f}%",
            flush=True,
        )

    def budgets(self, budgets: list[float]) -> None:
        tuned = self.times("tuned")
        for seconds in budgets:
            self.describe(self.solve("--time", seconds), tuned)

    def beside(self, older: Path, iterations: int) -> None:
        tuned, flags = self.times("tuned"), ["--threads", 1, "--discount", "auto"]
        theirs = self.solve(*flags, "--iterations", iterations, binary=older)
        self.describe(theirs, tuned)
        self.describe(self.solve(*flags, "--time", theirs.seconds / 5), tuned)

    def threads(self, iterations: int) -> None:
        one, two = (self.solve("--iterations", iterations, "--threads", n).seconds for n in [1, 2])
        print(
            f"{self.model[0]}: {one:.1f} s on one thread, {two:.1f} s on two, ratio {one / two:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--seconds", type=float, nargs="+", default=[1, 10, 120])
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--iterations", type=int)
    parser.add_argument("--episodes", type=int, default=20_000)
    arguments = parser.parse_args()
    for model in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = folder
            bench = Bench(arguments.binary, model, arguments.episodes, Path(folder))
            if arguments.beside:
                bench.beside(arguments.beside, arguments.iterations)
            elif arguments.iterations:
                bench.threads(arguments.iterations)
            else:
                bench.budgets(arguments.seconds)


if __name__ == "__main__":
    main()
