"""A small movie, and NumPy's counts of it."""

from typing import Any

import h5py
import numpy as np
from conftest import Tool
from numpy.typing import NDArray

Array = NDArray[Any]

TRUTH = np.random.default_rng(3).integers(0, 200, (40, 5, 9)).astype("u1")
"""[time, y, x]"""
FLAGS = "--source-cell 1,2 --threshold 100 -o tables.h5"


def assert_counts(
    tool: Tool, arguments: str, movie: Array = TRUTH, breaks: tuple[int, ...] = (), lag: int = 1
) -> str:
    """No pair spans one of the `breaks`, each of which is the frame after a gap. Returns the warnings."""
    outcome = tool.run(f"likelihood {arguments} {FLAGS} --lag {lag}")
    assert outcome.returncode == 0, outcome.stderr
    hits = movie.transpose(0, 2, 1) >= 100
    pairs = sum((part[:-lag, :-1] & part[lag:, 1:]).sum(0) for part in np.split(hits, breaks))
    with h5py.File("tables.h5") as file:
        np.testing.assert_array_equal(file["hit_count"], hits.sum(0))
        np.testing.assert_array_equal(file["hit_given_count"][1, 1, 1:], pairs)
    return outcome.stderr
