"""Times two builds in turn on the work of each benchmark beside this file, without the peers.

Usage: python benches/versions.py OLD NEW POMDP_FOLDER [--packages OLD NEW] [--only WORD]

OLD and NEW are binaries. The packages are folders that `pip install --target` filled with each
build's wheel. POMDP_FOLDER is that of solvers.py. Each time is the least of the rounds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import clone_model
import grid
import likelihood
import numpy as np
from measure import measure

WINDOW = "--source 0.125,0.5,0.5 --source-cell 9,16 --shape 99,33 --cell 0.0078125 --slab 0.015625"
FLOW = "simulate --grid 128,64,64 --spin-up 1 --store movies"
ROOM = "explore grid-2d --size 20 --unique-fraction 0.15 --budget 20000"
GAMMA = "--discount 0.98"
WALK = "learn walk.csv --action-timing after"
# The command line of each piece of work, by its benchmark. OUT is a new name each time.
COMMANDS = {
    "aliasing, adaptive": f"{ROOM} --agent adaptive --runs 4",
    "aliasing, efex": f"{ROOM} --agent efex --runs 2",
    "clone_model": f"{WALK} --clones 10 --iterations 100 --threads 1",
    "cscg_rooms": WALK,
    "flow": f"{FLOW} --frames 16 --plume-spin-up 0 --winds 0 --emission 0 -o OUT",
    "samples": f"{FLOW} --frames 6 --plume-spin-up 8 --winds 3 --emission 900 --sources 16 -o OUT",
    "grid, plain": f"grid plain.h5 {WINDOW} -o OUT.h5",
    "grid, gzip": f"grid gzip.h5 {WINDOW} -o OUT.h5",
    "grid, text": f"grid tracks.csv {WINDOW} -o OUT.h5",
    "likelihood, six tables": f"likelihood movie.h5 {likelihood.PLAIN} --threshold 0.5,0.9 "
    "--lag 1,2,4 -o OUT",
    "likelihood, camera": f"likelihood camera.h5 {likelihood.CAMERA} --threshold 33 "
    "--background p5 -o OUT.h5",
    "search, infotaxis": "search windy-medium --policy infotaxis --episodes 10000 --threads 1",
    "search, space-aware": "search windy-medium --policy space-aware --episodes 6000 --threads 1",
    "search, cube": "search isotropic:n=3,lambda=2,rate=2 --policy infotaxis --episodes 100",
    "search, line": "search isotropic:n=1 --policy infotaxis --episodes 3000000 -o OUT.parquet",
    "policies, network": "solve isotropic-19 --solver network --iterations 20 -o OUT.h5",
    "policies, lookahead": "search isotropic-19 --policy infotaxis --lookahead 3 --episodes 8000",
    "solvers, guided": f"solve windy-medium {GAMMA} --iterations 5 -o OUT.h5",
    "solvers, sarsop": f"solve isotropic-19 --solver sarsop {GAMMA} --iterations 9 -o OUT.h5",
    "solvers, file": "solve POMDPS/2dsearch_53x53.pomdp --iterations 2 -o OUT.h5",
    "controller": f"solve windy-low --no-opening {GAMMA} --iterations 4 -o OUT.h5",
}
# Each prints its own seconds.
SCRIPTS = {"environment, single": "single()", "environment, batch": "batched(64)"}
SCRIPT = """
import time, environment
steps = environment.{}
start = time.process_time()
[steps() for _ in range(5)]
print(time.process_time() - start)
"""


def write_inputs() -> None:
    random = np.random.default_rng(1)
    grid.write_dumps(Path("plain.h5"), 80)
    grid.write_dumps(Path("gzip.h5"), 12, compression="gzip")
    tracks = np.c_[np.repeat(np.arange(20), 100_000), random.random((2_000_000, 3))]
    np.savetxt("tracks.csv", tracks, "%d,%.6f,%.6f,%.6f", header="time,x,y,z", comments="")
    cells = random.random((likelihood.SLAB, likelihood.SIDE, likelihood.SIDE), dtype=np.float32)
    likelihood.write_movie(Path("movie.h5"), 2000, cells)
    pixels = random.integers(90, 170, (likelihood.SLAB, *likelihood.PIXELS), dtype=np.uint16)
    likelihood.write_movie(Path("camera.h5"), 6000, pixels)
    actions = random.integers(clone_model.ACTIONS, size=clone_model.STEPS)
    walk = np.c_[actions, clone_model.room_walk(actions, random)]
    np.savetxt("walk.csv", walk, "%d,%d", header="action,observation", comments="")
    os.sync()


def command_seconds(line: str, binary: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return measure(binary, *line.replace("OUT", f"{folder}/out").split()).seconds


def script_seconds(steps: str, package: Path) -> float:
    path = {"PYTHONPATH": os.pathsep.join(map(str, [package, Path(__file__).parent]))}
    command = [sys.executable, "-c", SCRIPT.format(steps)]
    return float(subprocess.check_output(command, env=os.environ | path))


def compare(name: str, seconds: Callable[[Path], float], builds: list[Path], rounds: int) -> None:
    old, new = np.min([[seconds(build) for build in builds] for _ in range(rounds)], axis=0)
    print(f"{name}: {old:.2f} s, then {new:.2f} s, {100 * (new / old - 1):+.1f}%", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, nargs=2)
    parser.add_argument("pomdps", type=Path)
    parser.add_argument("--packages", type=Path, nargs=2, default=[])
    parser.add_argument("--only", nargs="+", default=[""], help="a part of each name to run")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    binaries = [path.resolve() for path in arguments.binaries]
    packages = [path.resolve() for path in arguments.packages]
    pomdps = str(arguments.pomdps.resolve())
    work: dict[str, tuple[Callable[[Path], float], list[Path]]] = {}
    for name, line in COMMANDS.items():
        work[name] = partial(command_seconds, line.replace("POMDPS", pomdps)), binaries
    for name, steps in SCRIPTS.items() if packages else []:
        work[name] = partial(script_seconds, steps), packages
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        for name, (seconds, builds) in work.items():
            if any(word in name for word in arguments.only):
                compare(name, seconds, builds, arguments.rounds)


if __name__ == "__main__":
    main()
