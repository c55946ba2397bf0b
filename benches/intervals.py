"""Counts how often 95% intervals hold the truth, over independent synthetic movies of one plume.

Usage: python benches/intervals.py target/release/plumetrace [--plume meandering] [--policy solved]

The truth is the result's mean over all the movies. `hit` and α are counted on the whole movie, and
judged in the cells with a hit in 1% of the frames. The searches have the tables of its first half
and the frames of its second. The paired difference is the policy's time less that of infotaxis.
Each entry is the share of intervals that held, and in brackets the share of cases that had one.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal, stats

Array = NDArray[Any]

SHAPE, SOURCE = (17, 9), (2, 4)
X, Y = (axis - at for axis, at in zip(np.indices(SHAPE), SOURCE, strict=True))
PATCH_CELLS = 1.2
LEAST_HIT = 0.01
STUDY = """
movie = {{ path = "movie.npy", axes = "stxy", source_cell = {source} }}
likelihood.threshold = 1
solve.iterations = 4
search = {{ policy = ["{policy}", "infotaxis"], episodes = {episodes}, history = {history} }}
"""


def chance(centre: Array | float = 0.0) -> Array:
    """Of a hit, in a plume that widens downwind and whose axis has this slope."""
    width = 0.8 + 0.12 * np.maximum(X, 0)
    across = np.exp(-(((Y - centre * np.maximum(X, 0)) / width) ** 2) / 2)
    return np.asarray(0.6 * across * np.exp(-np.where(X < 0, -1.5 * X, X / 6)))


def wandering(random: np.random.Generator, shape: tuple[int, ...], time: float) -> Array:
    """Standard normal values whose correlation falls by e in `time` frames."""
    memory, noise = np.exp(-1 / time), random.standard_normal(shape)
    noise[1:] *= np.sqrt(1 - memory**2)
    return np.asarray(signal.lfilter([1], [1, -memory], noise, axis=0))


def patchy(random: np.random.Generator, frames: int, time: float) -> Array:
    """A hit is where a smooth random field is high."""

    def smooth(field: Array) -> Array:
        return np.asarray(ndimage.gaussian_filter(field, PATCH_CELLS, mode="wrap", axes=(1, 2)))

    scale = np.linalg.norm(smooth(1.0 * ((X == 0) & (Y == 0))[None]))
    field = smooth(wandering(random, (frames, *SHAPE), time)) / scale
    return np.asarray(field > stats.norm.isf(chance()))


def meandering(random: np.random.Generator, frames: int, time: float) -> Array:
    """The whole plume swings slowly, and within it hits are independent."""
    slopes = 0.3 * wandering(random, (frames, 1, 1), time)
    return np.asarray(random.random((frames, *SHAPE)) < chance(slopes))


def record(arguments: argparse.Namespace, frames: int, time: float, seed: int) -> dict[str, Array]:
    """Each estimate as [value, low, high, …], and the counts behind the tables' truth."""
    plume = {"patchy": patchy, "meandering": meandering}[arguments.plume]
    random = np.random.default_rng([seed, frames, int(time)])
    movie = np.array([plume(random, frames, time) for _ in range(arguments.sources)])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(line: str) -> None:
            command = [arguments.binary.resolve(), *line.split(), "--threads", "1"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        np.save(folder / "movie.npy", movie.astype(np.uint8))
        source = ",".join(map(str, SOURCE))
        run(f"likelihood movie.npy --axes stxy --source-cell {source} --threshold 1 -o tables.h5")
        with h5py.File(folder / "tables.h5") as tables:
            results = {
                key: np.array([tables[key + end][()] for end in ("", "_low", "_high")])
                for key in ("hit", "alpha")
            }
            results["pairs"] = np.array([tables[f"hit_given_{n}"][1] for n in ("count", "samples")])
        study = STUDY.format(source=list(SOURCE), **vars(arguments))
        (folder / "study.toml").write_text(study)
        run(f"run study.toml --out out --seed {seed}")
        return results | searched(folder / "out")


def searched(results: Path) -> dict[str, Array]:
    search = json.loads((results / "results.json").read_text())["problems"][0]["searches"][0]
    job = (results / search["trials"]).parent.with_suffix(".json")
    summary = json.loads(job.read_text())["summary"]
    margins = np.genfromtxt(results / "report/margins.csv", delimiter=",", names=True)
    gap = dict(zip(margins.dtype.names or (), margins.tolist(), strict=True))
    ends = ("", "_low", "_high")
    # The report takes a heuristic from a solved policy, and otherwise the worse from the better.
    first = (results / "report/margins.csv").read_text().splitlines()[1].startswith("infotaxis")
    difference = np.array([gap.get(f"difference_with_failures{end}", np.nan) for end in ends])
    return {
        "capped mean": np.array([summary[f"mean_time_capped{end}"] for end in ends], float),
        "paired difference": difference if first else -difference[[0, 2, 1]],
    }


def coverage(estimates: Array, truth: Array, judged: Array | bool = True) -> str:
    low, high = estimates[:, 1], estimates[:, 2]
    judged = np.broadcast_to(judged, low.shape)
    given = judged & np.isfinite(low) & np.isfinite(high)
    held = given & (low <= truth) & (truth <= high)
    share = f"{100 * held.sum() / given.sum():.0f}%" if given.any() else "none"
    return f"{share} ({100 * given.sum() / judged.sum():.0f}%)"


def row(movies: list[dict[str, Array]]) -> list[str]:
    every = {key: np.array([movie[key] for movie in movies]) for key in movies[0]}
    hit, (pairs, tried) = every["hit"][:, 0].mean(0), every["pairs"].sum(0)
    with np.errstate(all="ignore"):
        alpha = np.log(pairs / tried) / np.log(hit)
    common = hit >= LEAST_HIT
    entries = [coverage(every["hit"], hit, common), coverage(every["alpha"], alpha, common)]
    for key in ("capped mean", "paired difference"):
        entries.append(coverage(every[key], every[key][:, 0].mean()))
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--plume", choices=["patchy", "meandering"], default="patchy")
    parser.add_argument("--policy", default="space-aware")
    parser.add_argument("--history", type=int, default=0)
    parser.add_argument("--sources", type=int, default=1)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--movies", type=int, default=100)
    parser.add_argument("--frames", type=int, nargs="+", default=[250, 1000, 10_000])
    parser.add_argument("--times", type=float, nargs="+", default=[1, 5, 30])
    arguments = parser.parse_args()
    print("| Frames | Correlation time | `hit` | α | Capped mean | Paired difference |")
    for frames, time in itertools.product(arguments.frames, arguments.times):
        with ThreadPoolExecutor(2) as pool:
            work = [
                pool.submit(record, arguments, frames, time, n) for n in range(arguments.movies)
            ]
        entries = row([movie.result() for movie in work])
        print(f"| {frames:,} | {time:g} | {' | '.join(entries)} |", flush=True)


if __name__ == "__main__":
    main()
