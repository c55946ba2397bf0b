"""Times a batch of Gymnasium environments without beliefs, on one core.

Usage: python benches/senses.py MOVIE THRESHOLD

The searchers have two antennae, move at random and restart after 200 steps.
"""

import argparse
import resource
import statistics
import time

import gymnasium
import numpy as np

ROUNDS, STEPS = 7, 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("movie")
    parser.add_argument("threshold", type=float)
    task = {**vars(parser.parse_args()), "belief": False, "antennae": 1, "max_time": 200}
    for size in (16, 64, 256, 1024):
        envs = gymnasium.make_vec("plumetrace:plumetrace/Search-v0", size, **task)
        senses, rates = sorted(envs.reset(seed=0)[0]), []
        moves = np.random.default_rng(0).integers(5, size=(STEPS // size, size))
        for _ in range(ROUNDS):
            start = time.process_time()
            # A restart has no reward, and is not counted as a step.
            rewards = [envs.step(row)[1] for row in moves]
            rates.append(-np.sum(rewards) / (time.process_time() - start))
        print(f"batch of {size}: {statistics.median(rates) / 1e6:.2f} million steps a second")
        del envs
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"with {', '.join(senses)}, in {peak:.0f} MB")


if __name__ == "__main__":
    main()
