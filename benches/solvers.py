"""Races `plumetrace solve` against APPL's pomdpsol, and measures long runs.

Usage: python benches/solvers.py target/release/plumetrace race POMDP_FOLDER POMDPSOL
       python benches/solvers.py target/release/plumetrace small CLASSIC_FOLDER POMDPSOL
       python benches/solvers.py target/release/plumetrace bounds

POMDP_FOLDER holds the 2dsearch files of rheinonen/PerseusPOMDP, and APPL's Hallway and TagAvoid.
CLASSIC_FOLDER holds small .pomdp files, such as those of JuliaPOMDP/POMDPFiles.jl.
"""

import argparse
import math
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import measure, median_of

# Each file with its built-in twin, and the seconds that APPL gets.
FILES = [
    ("2dsearch_19x19", "isotropic-19", 100),
    ("2dsearch_53x53", "isotropic-53", 100),
    ("2dsearch_windy", "windy-medium", 100),
    ("2dsearch_windy_low_emission", "windy-low", 100),
    ("Hallway", None, 30),
    ("TagAvoid", None, 30),
]
AS_PUBLISHED = ["--discount", "0.98"]
VECTORS_ALONE = ["--solver", "guided", "--no-opening"]
PROBLEMS = [problem for _, problem, _ in FILES if problem]
# pomdpsol's progress: time, trials, backups, lower bound, and four more numbers.
PROGRESS = re.compile(r"^ *([\d.]+) +\d+ +\d+ +(\S+)(?: +\S+){4} *$", re.MULTILINE)


def race(binary: Path, folder: Path, pomdpsol: Path, policy: Path) -> None:
    for name, problem, allowed in FILES:
        file, theirs = folder / f"{name}.pomdp", policy.with_suffix(".policy")
        command = [str(pomdpsol), str(file), "--timeout", str(allowed), "-o", str(theirs)]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        seconds, lower = map(float, PROGRESS.findall(log)[-1])
        print(f"{name}: APPL reaches {lower} in {seconds:.0f} s", flush=True)
        for model in [file, problem] if problem else [file]:
            goal = ["--target-lower", lower, "--time", allowed]
            same = [] if model == file else AS_PUBLISHED
            ours = median_of(5, binary, "solve", model, *goal, *same, "-o", policy)
            print(
                f"  {'file' if model == file else 'built in'}: {ours.seconds:.3f} s "
                f"({ours.summary['stop_reason']}), {seconds / ours.seconds:.0f} times sooner"
            )


def small(binary: Path, folder: Path, pomdpsol: Path, policy: Path) -> None:
    """Whole processes to APPL's default gap of 0.001, on the files that it closes in 2 s."""
    for file in sorted(folder.glob("*.pomdp")):
        appl = [appl_seconds(pomdpsol, file, policy.with_name("appl.policy"))]
        if math.isinf(appl[0]):
            continue
        goal, ours = ["--precision", 0.001, "--time", 5, "-o", policy.with_suffix(".policy")], []
        for _ in range(6):
            ours.append(measure(binary, "solve", file, *goal))
            appl.append(appl_seconds(pomdpsol, file, policy.with_name("appl.policy")))
        assert ours[0].summary["stop_reason"] == "precision", file
        theirs, own = statistics.median(appl), statistics.median(run.seconds for run in ours)
        print(f"{file.stem}: APPL {1e3 * theirs:.1f} ms, ours {1e3 * own:.1f} ms", flush=True)


def appl_seconds(pomdpsol: Path, file: Path, policy: Path) -> float:
    command = [str(pomdpsol), str(file), "--timeout", "2", "-o", str(policy)]
    start = time.perf_counter()
    log = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return time.perf_counter() - start if "target precision reached" in log else math.inf


def bounds(binary: Path, seconds: float, policy: Path) -> None:
    for problem in PROBLEMS:
        # The bounds are those of the vectors alone.
        run = measure(
            binary, "solve", problem, *AS_PUBLISHED, "--time", seconds, *VECTORS_ALONE, "-o", policy
        )
        episodes = ["--first-hit", 1, "--episodes", 10_000]
        earned = measure(binary, "search", problem, "--policy", policy, *episodes).summary
        print(
            f"{problem}: [{run.summary['lower_bound']:.4f}, {run.summary['upper_bound']:.4f}] in "
            f"{run.seconds:.0f} s and {run.megabytes:.0f} MB, in a file of "
            f"{policy.stat().st_size / 1e6:.0f} MB; earns "
            f"{earned['mean_discounted_reward']:.4f} ± {earned['mean_discounted_reward_stderr']:.4f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parts = parser.add_subparsers(dest="part", required=True)
    for racing in map(parts.add_parser, ["race", "small"]):
        racing.add_argument("folder", type=Path)
        racing.add_argument("pomdpsol", type=Path)
    parts.add_parser("bounds").add_argument("--seconds", type=float, default=120)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder) / "policy.h5"
        if arguments.part in ("race", "small"):
            part = race if arguments.part == "race" else small
            part(arguments.binary, arguments.folder, arguments.pomdpsol, policy)
        else:
            bounds(arguments.binary, arguments.seconds, policy)


if __name__ == "__main__":
    main()
