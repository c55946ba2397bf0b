"""Measures the independent samples that a simulation gives in a second, with and without slabs
at several angles and more sources.

Usage: python benches/samples.py target/release/plumetrace MOVIE THRESHOLD

MOVIE is the strongest wind's movie of pipelines/turbulence.toml. The plain set-up is its first
slab of 16 sources. A cell's samples are p(1 − p) over the variance of p, which the scatter between
20 blocks of frames gives. The set-ups are timed in short runs, from the end of their spin-ups.
"""

import argparse
import tempfile
import tomllib
from pathlib import Path

import h5py
import numpy as np
from measure import measure

STUDY = Path(__file__).parents[1] / "pipelines" / "turbulence.toml"
PLAIN = {"sources": 16, "slab_angles": 1}
FEWER_TRACERS = {"emission": [15, 25, 60, 150, 250]}
BLOCKS = 20
TIMED_FRAMES = 40


def seconds_a_frame(binary: Path, settings: dict[str, object]) -> float:
    flags = []
    short = {"spin_up": 6, "plume_spin_up": 44, "checkpoint_every": 100, "frames": None}
    for key, value in (settings | short).items():
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        flags += [f"--{key.replace('_', '-')}={text}"] * (value is not None)
    with tempfile.TemporaryDirectory() as folder:
        run = ["simulate", *flags, "-o", folder, "--frames"]
        measure(binary, *run, 2)
        return measure(binary, *run, 2 + TIMED_FRAMES).seconds / TIMED_FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("movie", type=Path)
    parser.add_argument("threshold", type=float)
    arguments = parser.parse_args()
    ours = tomllib.loads(STUDY.read_text())["simulate"]
    angles = ours["slab_angles"]
    with h5py.File(arguments.movie) as file:
        # As [view, block, x, y].
        shares = np.array(
            [
                [
                    block.mean(axis=0)
                    for block in np.array_split(view >= arguments.threshold, BLOCKS)
                ]
                for view in file["concentration"]
            ]
        )
    # Evenly spaced sources, since neighbours in the list are neighbours in the box.
    plain, whole = shares[:: angles * ours["sources"] // 16].mean(axis=0), shares.mean(axis=0)
    seen = (plain > 0).sum(axis=0) >= BLOCKS // 2
    seen &= whole.mean(axis=0) < 0.9
    gains = plain.var(axis=0)[seen] / whole.var(axis=0)[seen]
    low, middle, high = np.quantile(gains, [0.1, 0.5, 0.9])
    print(f"{middle:.1f} times the samples in the median of {seen.sum()} cells,", end=" ")
    print(f"and {low:.1f} to {high:.1f} in 80% of them", flush=True)
    seconds = seconds_a_frame(arguments.binary, ours)
    for name, settings in [("as many", PLAIN), ("fewer", PLAIN | FEWER_TRACERS)]:
        plain_seconds = seconds_a_frame(arguments.binary, ours | settings)
        print(
            f"{seconds:.2f} s a frame against {plain_seconds:.2f} with {name} tracers from each "
            f"source: {middle * plain_seconds / seconds:.1f} times the samples in a second"
        )


if __name__ == "__main__":
    main()
