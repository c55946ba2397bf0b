"""Runs a published finite-state controller as a Python policy, in its authors' protocol.

The controller and its measured plume are those of kyrellverano/Finite-Memory-Controller. Its
simulated value is compared with the stored one, with the exact one, and with our solved policy's.

Usage: python benches/controller.py PATH/TO/Finite-Memory-Controller
"""

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np
import plumetrace as pt
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

Floats = NDArray[np.float64]

DISCOUNT = 0.99975
# Their grid, turned so that the wind blows toward +x. The source lies between two cells.
SHAPE, SOURCE, SHIFT, RADIUS = (131, 92), (39, 45), (0.0, 0.5), 1.1
PROTOCOL: dict[str, Any] = {
    "axes": "xy",
    "source_cell": SOURCE,
    "source_shift": SHIFT,
    "source_radius": RADIUS,
    "start": "edge",
    "prior": "starts",
}
# Our number for each of their moves: left, right, upwind, downwind.
MOVES = np.array([2, 3, 0, 1])
STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def plume(folder: Path) -> Floats:
    measured = np.loadtxt(folder / "data/exp_plume_symmetric_threshold5.dat")
    hit = np.zeros(SHAPE)
    hit[30:] = measured[5:97, :101].T
    return hit


def controller(folder: Path, states: int) -> tuple[Floats, float]:
    """Pr(next state, move) for each observation and state, and the stored value."""
    saved = folder / f"saved_policies/A4M{states}TH5sub0co0"
    weights = np.exp(np.loadtxt(saved / "file_theta.out")).reshape(2, states, states, 4)
    values = re.findall(r"value: (\S+)", (saved / "values.dat").read_text())
    return weights / weights.sum(axis=(2, 3), keepdims=True), float(values[-1])


def exact_value(hit: Floats, chances: Floats) -> float:
    """−(1 − E[γ^T]), from the Markov chain of cell and state."""
    (x, y), cells, states = np.indices(SHAPE), hit.size, chances.shape[1]
    searching = (np.hypot(x - SOURCE[0], y - SOURCE[1] - SHIFT[1]) > RADIUS).ravel()
    system = sparse.eye(cells * states)
    for action, move in enumerate(MOVES):
        to = np.ravel_multi_index((x + STEPS[move][0], y + STEPS[move][1]), SHAPE, mode="clip")
        for seen, chance in enumerate([1 - hit.ravel(), hit.ravel()]):
            entries = (chance * searching, (np.arange(cells), to.ravel()))
            moved = sparse.csr_matrix(entries, (cells, cells))
            system -= DISCOUNT * sparse.kron(moved, chances[seen, :, :, action])
    values = spsolve(system.tocsc(), np.repeat(searching * (DISCOUNT - 1), states))
    return float(np.average(values[::states].reshape(SHAPE)[-1], weights=hit[-1]))


def as_policy(chances: Floats, episodes: int) -> Any:
    state, random = np.zeros(episodes, int), np.random.default_rng(0)
    sums = chances.reshape(2, chances.shape[1], -1).cumsum(axis=2)

    def policy(batch: Any) -> NDArray[np.int64]:
        below = sums[batch.observation, state[batch.episode], :-1]
        drawn = (below < random.random((len(below), 1))).sum(axis=1)
        state[batch.episode] = drawn // 4
        moves: NDArray[np.int64] = MOVES[drawn % 4]
        return moves

    return policy


def describe(name: str, trials: Any) -> None:
    values, summary = DISCOUNT ** trials.time.astype(float) - 1, trials.summary
    print(
        f"{name}: value {values.mean():.4f} ± {values.std() / len(values) ** 0.5:.4f}, capped mean "
        f"{summary['mean_time_capped']:.1f} ± {summary['mean_time_capped_stderr']:.1f}, "
        f"failures {summary['failure_rate']:.4f}, guard {summary['guard_share']:.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--states", type=int, default=4, choices=[1, 2, 3, 4])
    parser.add_argument("--episodes", type=int, default=2000)
    parser.add_argument("--iterations", type=int, default=30, help="of our solver")
    arguments = parser.parse_args()
    folder = arguments.checkout / "FSC/FSC_requisites"
    hit, (chances, stored) = plume(folder), controller(folder, arguments.states)
    print(f"stored value {stored:.4f}, exact value {exact_value(hit, chances):.4f}")

    race = {**PROTOCOL, "walls": True, "episodes": arguments.episodes, "max_time": 20_000}
    # The controller knows no arena, so the margin keeps the arena's walls outside the tank's.
    policy = as_policy(chances, arguments.episodes)
    describe("controller", pt.search(hit, policy=policy, margin=47, **race))
    solving = {"iterations": arguments.iterations, "discount": 0.998, "no_opening": True}
    solved = pt.solve(hit, **solving, **PROTOCOL)
    describe("solved", pt.search(hit, policy=solved, **race))
    describe("space-aware", pt.search(hit, policy="space-aware", guard=True, **race))


if __name__ == "__main__":
    main()
