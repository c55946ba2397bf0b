"""Measures the independent samples that a simulation gives in a second, with and without slabs
at several angles and more sources.

Usage: python benches/samples.py target/release/plumetrace

It simulates five winds in a flow of 192×96×96 points, which takes 40 core-minutes, and counts the
strongest one's hits at twice the mean non-zero count. The plain set-up is the first
slab of 16 sources. A cell's samples are p(1 − p) over the variance of p, which the scatter between
20 blocks of frames gives. The set-ups are timed in short runs, from the end of their spin-ups.
"""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
from measure import measure

SOURCES, ANGLES, THRESHOLD = 48, 12, 48
FLOW: dict[str, object] = {
    "grid": [192, 96, 96],
    "spin_up": 70,
    "plume_spin_up": 60,
    "winds": [0, 1.5, 3, 6, 9],
    "wind_direction": [1, 0.2, 0.15],
    "emission": [50, 65, 110, 260, 520],
    "schmidt": "inf",
    "sources": SOURCES,
    "slab_angles": ANGLES,
    "store": "movies",
    "shape": [99, 33],
    "source_cell": [9, 16],
    "cell": 4,
    "slab": 4,
    "margin": 0.25,
    "seed": 1,
}
FRAMES = 1200
PLAIN: dict[str, object] = {"sources": 16, "slab_angles": 1}
FEWER_TRACERS: dict[str, object] = {"emission": [15, 25, 60, 150, 250]}
BLOCKS = 20
TIMED_FRAMES = 40


def command(settings: dict[str, object], folder: str) -> list[str]:
    """It lacks only the number of frames."""
    flags = []
    for key, value in settings.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        flags.append(f"--{key.replace('_', '-')}={text}")
    return ["simulate", *flags, "-o", folder, "--frames"]


def seconds_a_frame(binary: Path, settings: dict[str, object]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run = command(settings | {"spin_up": 6, "plume_spin_up": 44}, folder)
        measure(binary, *run, 2)
        return measure(binary, *run, 2 + TIMED_FRAMES).seconds / TIMED_FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.binary, *command(FLOW, folder), FRAMES)
        with h5py.File(Path(folder) / "wind-9.h5") as file:
            # As [view, block, x, y].
            shares = np.array(
                [
                    [block.mean(axis=0) for block in np.array_split(view >= THRESHOLD, BLOCKS)]
                    for view in file["concentration"]
                ]
            )
    # Evenly spaced sources, since neighbours in the list are neighbours in the box.
    plain, whole = shares[:: ANGLES * SOURCES // 16].mean(axis=0), shares.mean(axis=0)
    seen = (plain > 0).sum(axis=0) >= BLOCKS // 2
    seen &= whole.mean(axis=0) < 0.9
    gains = plain.var(axis=0)[seen] / whole.var(axis=0)[seen]
    low, middle, high = np.quantile(gains, [0.1, 0.5, 0.9])
    print(f"{middle:.1f} times the samples in the median of {seen.sum()} cells,", end=" ")
    print(f"and {low:.1f} to {high:.1f} in 80% of them", flush=True)
    seconds = seconds_a_frame(arguments.binary, FLOW)
    for name, settings in [("as many", PLAIN), ("fewer", PLAIN | FEWER_TRACERS)]:
        plain_seconds = seconds_a_frame(arguments.binary, FLOW | settings)
        print(
            f"{seconds:.2f} s a frame against {plain_seconds:.2f} with {name} tracers from each "
            f"source: {middle * plain_seconds / seconds:.1f} times the samples in a second"
        )


if __name__ == "__main__":
    main()
