"""Measures what networks, lookahead and rounding gain and cost, on paired episodes.

Usage: python benches/policies.py target/release/plumetrace networks SECONDS MODEL …
       python benches/policies.py target/release/plumetrace lookahead SECONDS MODEL …
       python benches/policies.py target/release/plumetrace rounding ITERATIONS MODEL …

Each row is a capped mean, and its difference from the row above it with a 95% interval.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from measure import measure

Search = Sequence[object]
# An opening would hide what lookahead and rounding do to the vectors.
VECTORS_ALONE = ["--solver", "guided", "--no-opening"]


class Bench:
    def __init__(self, binary: Path, model: str, episodes: int, folder: Path) -> None:
        self.binary, self.model, self.episodes, self.folder = binary, model, episodes, folder

    def solve(self, name: str, *flags: object) -> Path:
        policy = self.folder / f"{name}.h5"
        run = measure(self.binary, "solve", self.model, *flags, "-o", policy)
        size = policy.stat().st_size / 1e6
        print(f"  {name}: {run.seconds:.0f} s in {run.megabytes:.0f} MB, a file of {size:.1f} MB")
        return policy

    def race(self, *searches: Search) -> None:
        trials, before = self.folder / "trials.csv", None
        for search in searches:
            flags = ["--policy", *search, "--episodes", self.episodes, "--seed", 7, "-o", trials]
            summary = measure(self.binary, "search", self.model, *flags).summary
            times = np.genfromtxt(trials, delimiter=",", names=True)["time"]
            row = f"{times.mean():.2f} ± {summary['mean_time_capped_stderr']:.2f}"
            if before is not None:
                gain = times - before
                row += f", {gain.mean():+.2f} ± {1.96 * gain.std() / len(gain) ** 0.5:.2f}"
            name = " ".join(Path(str(word)).stem for word in search)
            print(
                f"  {name}: {row}; failures {summary['failure_rate']:.5f}, guard "
                f"{summary['guard_share']:.4f}, "
                f"{1e6 * summary['seconds'] / summary['decisions']:.0f} µs a decision",
                flush=True,
            )
            before = times

    def networks(self, seconds: int) -> None:
        network = self.solve("network", "--solver", "network", "--time", seconds)
        self.race(["guarded:infotaxis"], ["guarded:space-aware"], [network])

    def lookahead(self, seconds: int) -> None:
        for heuristic in ["guarded:infotaxis", "guarded:space-aware"]:
            self.race(*([heuristic, "--lookahead", depth] for depth in [1, 2, 3]))
        vectors = self.solve("vectors", *VECTORS_ALONE, "--time", seconds)
        self.race([vectors], [vectors, "--lookahead", 1])
        network = self.solve("network", "--solver", "network", "--time", seconds)
        self.race([network], [network, "--lookahead", 2])

    def rounding(self, iterations: int) -> None:
        flags = [*VECTORS_ALONE, "--iterations", iterations]
        self.race([self.solve("exact", *flags, "--exact")], [self.solve("rounded", *flags)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("part", choices=["networks", "lookahead", "rounding"])
    parser.add_argument("budget", type=int, help="of each solve")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--episodes", type=int, default=20_000)
    arguments = parser.parse_args()
    for model in arguments.models:
        print(model)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments.binary, model, arguments.episodes, Path(folder))
            getattr(bench, arguments.part)(arguments.budget)


if __name__ == "__main__":
    main()
