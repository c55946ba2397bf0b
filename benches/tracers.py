"""Times a tracer's step on one core, with and without diffusion, beside an older binary's.

Usage: python benches/tracers.py target/release/plumetrace OLD

A run without tracers is subtracted, which leaves their emission, steps, retirement and gridding.
"""

import argparse
import tempfile
from pathlib import Path

from measure import Measurement, measure

FLOW = "--spin-up 5 --plume-spin-up 0 --frames 40 --winds 3 --store movies --threads 1"
REPEATS = 3


def simulate(binary: Path, flags: str) -> Measurement:
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(measure(binary, "simulate", *f"{FLOW} {flags}".split(), "-o", folder))
    return min(runs, key=lambda run: run.seconds)


def steps_per_second(binary: Path, flags: str, flow_seconds: float) -> float:
    run = simulate(binary, f"{flags} --emission 3000")
    steps = run.summary["frames"] * run.summary["steps_per_frame"]
    return float(steps * run.summary["winds"][0]["mean_tracers"] / (run.seconds - flow_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("old", type=Path)
    arguments = parser.parse_args()
    for grid in ["64,32,32", "128,64,64"]:
        flags = f"--grid {grid}"
        new_flow, old_flow = (
            simulate(binary, f"{flags} --emission 0").seconds
            for binary in (arguments.binary, arguments.old)
        )
        old = steps_per_second(arguments.old, flags, old_flow)
        sharp, diffusing = (
            steps_per_second(arguments.binary, f"{flags} --schmidt {number}", new_flow)
            for number in ["inf", 1]
        )
        print(
            f"{grid}, millions of steps a second: old {old / 1e6:.1f}, without diffusion "
            f"{sharp / 1e6:.1f}, with it {diffusing / 1e6:.1f}, at {old / diffusing:.2f} times the old cost"
        )


if __name__ == "__main__":
    main()
