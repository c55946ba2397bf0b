"""A movie that is open already is searched as the tables were counted, and prepared only once."""

from pathlib import Path

import numpy as np
import plumetrace as pt
import pytest
import tifffile

CAMERA = tifffile.imread(Path(__file__).parents[3] / "data/camera.tif")
PLACE = {"axes": "tyx", "source_pixel": (82, 22)}
TURNED = {**PLACE, "wind_axis": "-y", "bin": 3}


def times(tables, movie, **settings):
    race = {"movie": movie, "episodes": 60, "max_time": 200, **settings}
    return pt.search(tables, "infotaxis", **race).time.tolist()


@pytest.mark.parametrize("background", [100, "p5"])
def test_every_form_of_a_movie_gives_one_search(background):
    first, second = (
        pt.Movie(half, **TURNED, background=background) for half in np.split(CAMERA, 2)
    )
    tables = pt.likelihood(first, threshold=6)
    second.save("prepared.h5")
    forms = [
        pt.Movie(CAMERA[240:], **PLACE),
        pt.Movie(CAMERA[240:], **TURNED),
        pt.Movie(second[:], axes="txy", source_cell=second.source_cell),
        "prepared.h5",
        pt.load("prepared.h5"),
    ]
    if background == 100:
        pt.Movie(CAMERA[240:], **TURNED).save("binned.h5")
        forms.append("binned.h5")
    for number, movie in enumerate(forms):
        assert times(tables, movie) == times(tables, second), number


def test_pooled_movies_with_their_own_backgrounds_offer_none_to_a_third():
    days = [
        pt.Movie(part, **TURNED, background=c)
        for part, c in zip(np.split(CAMERA, 3), (99, 101), strict=False)
    ]
    tables = pt.likelihood(days, threshold=6)
    again = [pt.Movie(CAMERA[160:320], **PLACE), days[1]]
    with pytest.warns(pt.DataWarning):
        first, second = (times(tables, movie, frames=slice(0, 160)) for movie in again)
    assert first == second
    with pytest.raises(pt.DataError, match="differ in background"):
        times(tables, pt.Movie(CAMERA[320:], **PLACE))


def test_a_saved_movie_keeps_its_cell_size():
    window = {"source_cell": (1, 3), "shape": (12, 7), "wind_axis": "-y", **PLACE}
    for name, pixel_size in [("fine.h5", 0.5), ("coarse.h5", 1), ("unknown.h5", None)]:
        pt.Movie(CAMERA, **window, pixel_size=pixel_size).save(name)
    pt.likelihood(["unknown.h5", "fine.h5"], threshold=110)
    with pytest.raises(pt.DataError, match=r"fine.h5 has cells of 0.5 and coarse.h5 of 1,"):
        pt.likelihood(["unknown.h5", "fine.h5", "coarse.h5"], threshold=110)
    with pytest.raises(pt.DataError, match="1 px .* 2 px"):
        pt.likelihood([pt.Movie(CAMERA, **window, bin=b) for b in (1, 2)], threshold=110)
