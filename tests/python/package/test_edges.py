"""A picture that cuts the plume gives the race that a longer picture would."""

from pathlib import Path

import numpy as np
import plumetrace as pt
import pytest

CAMERA = Path(__file__).parents[3] / "data" / "camera.tif"


@pytest.mark.parametrize("start", ["cell:12,7", "cell:26,7"])
def test_the_edge_costs_guarded_infotaxis_nothing(start: str) -> None:
    cut = pt.Movie(CAMERA, source_pixel=(82, 22), wind_axis="-y", bin=3, background="p5")[:]
    longer = np.pad(cut, [(0, 0), (0, 30), (0, 0)], mode="edge")

    def time(frames: np.ndarray) -> float:
        movie = pt.Movie(frames, axes="txy", source_cell=(2, 7))
        tables = pt.likelihood(movie, threshold=3, frames=slice(0, 240))
        race = {"movie": movie, "guard": True, "start": start, "episodes": 300}
        return pt.search(tables, "infotaxis", **race).summary["mean_time_capped"]

    assert time(cut) == pytest.approx(time(longer), rel=0.1)
