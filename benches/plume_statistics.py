"""Times `plumetrace statistics` beside h5py with NumPy, and measures its peak memory.

Usage: python benches/plume_statistics.py target/release/plumetrace [--frames 4000] [--lags 32]

NumPy streams the movie in blocks, in single precision, and makes only the sums: the moments, the
runs, both autocorrelations and the two-point correlations. It does not allow for missing values.
"""

import argparse
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from measure import median_of
from numpy.typing import NDArray

SHAPE = (160, 80)
PROBES = [(20, 40), (50, 40), (100, 40)]
BLOCK = 256


def write_movie(path: Path, frames: int) -> None:
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        movie = file.create_dataset("c", (frames, *SHAPE), "f4")
        for start in range(0, frames, 100):
            movie[start : start + 100] = random.exponential(size=(25, *SHAPE)).repeat(4, 0)[
                : frames - start
            ]


def with_numpy(path: Path, lags: int) -> NDArray[np.float64]:
    """Returns the mean whiff, to compare."""
    cells, probes = SHAPE[0] * SHAPE[1], np.ravel_multi_index(np.transpose(PROBES).tolist(), SHAPE)
    sums, products = np.zeros((2, cells)), np.zeros((2, lags + 1, cells))
    two_point = {
        lag: np.zeros((len(probes), cells)) for lag in range(lags + 1) if lag.bit_count() < 2
    }
    with h5py.File(path) as file:
        for start in range(0, len(file["c"]), BLOCK):
            old = min(start, lags)
            values = file["c"][start - old : start + BLOCK].reshape(-1, cells)
            for series, total, own in zip(
                [values, (values >= 1).astype("f4")], sums, products, strict=True
            ):
                total += series[old:].sum(0)
                for lag in range(lags + 1):
                    first = max(old, lag)
                    own[lag] += np.einsum(
                        "tc,tc->c", series[first:], series[first - lag : len(series) - lag]
                    )
            for lag, total in two_point.items():
                first = max(old, lag)
                total += values[first - lag : len(values) - lag, probes].T @ values[first:]
    followed = sums[1] - (values[-1] >= 1)
    return np.asarray(followed / (followed - products[1, 1])).reshape(SHAPE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--frames", type=int, default=4000)
    parser.add_argument("--lags", type=int, default=32)
    arguments = parser.parse_args()
    flags = [
        "--axes",
        "txy",
        "--source-cell",
        "4,40",
        "--threshold",
        1,
        "--max-lag",
        arguments.lags,
    ]
    flags += [f"--probe={x},{y}" for x, y in PROBES]
    with tempfile.TemporaryDirectory() as folder:
        movie, output = Path(folder, "movie.h5"), Path(folder, "statistics.h5")
        for frames in [arguments.frames, 4 * arguments.frames]:
            write_movie(movie, frames)
            ours = median_of(3, arguments.binary, "statistics", movie, *flags, "-o", output)
            start = time.perf_counter()
            whiffs = with_numpy(movie, arguments.lags)
            theirs = time.perf_counter() - start
            with h5py.File(output) as file:
                np.testing.assert_allclose(file["mean_whiff"], whiffs)
            print(
                f"{frames} frames: {ours.seconds:.2f} s in {ours.megabytes:.0f} MB, "
                f"NumPy {theirs:.2f} s, ratio {theirs / ours.seconds:.1f}"
            )


if __name__ == "__main__":
    main()
