"""`statistics` equals a plain NumPy twin, and xarray finds the axes of our files."""

import csv
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import Tool
from counts import Array
from particles import FLAGS, cloud, h5part, write

LAGS = 9
PROBE = (5, 1)


def plume(frames: int, missing: float) -> Array:
    """[source, time, x, y], correlated in time and along x, on a large mean."""
    random = np.random.default_rng(5)
    noise = random.normal(size=(2, frames + 3, 10, 5))
    movie = 300 + sum(noise[:, k : frames + k, 3 - k : 10 - k] for k in range(4)) * np.arange(1, 6)
    return np.where(random.random(movie.shape) < missing, np.nan, movie).astype("f4")


def correlations(earlier: Array, later: Array) -> Array:
    a, b = (
        (values - np.nanmean(values, (0, 1))) / np.nanstd(values, (0, 1))
        for values in (earlier, later)
    )
    return np.stack(
        [np.nanmean(a[:, : a.shape[1] - k] * b[:, k:], (0, 1)) for k in range(LAGS + 1)]
    )


def twin(movie: Array) -> dict[str, Array]:
    hits = np.where(np.isnan(movie), np.nan, movie >= 302)
    now, then = hits[:, :-1], hits[:, 1:]
    own, of_hits = correlations(movie, movie), correlations(hits, hits)

    def mean_run(state: int) -> Array:
        return np.asarray(
            ((now == state) & (then >= 0)).sum((0, 1))
            / ((now == state) & (then == 1 - state)).sum((0, 1))
        )

    def integral(rho: Array) -> Array:
        return np.asarray((rho * np.cumprod(rho > 0, axis=0)).sum(0) - 0.5)

    mean = np.nanmean(movie, (0, 1))
    return {
        "mean": mean,
        "variance": np.nanvar(movie, (0, 1)),
        "intermittency": np.nanmean(hits, (0, 1)),
        "mean_whiff": mean_run(1),
        "mean_blank": mean_run(0),
        "autocorrelation": own,
        "hit_autocorrelation": of_hits,
        "integral_time": integral(of_hits),
        "concentration_integral_time": integral(own),
        "two_point_correlation": correlations(movie[:, :, *PROBE, None, None], movie)[
            None, [0, 1, 2, 4, 8]
        ],
        "axis_mean": mean[:, 2],
        "width": np.sqrt([np.cov(np.arange(5), aweights=row, ddof=0) for row in mean]),
    }


def survival(signal: Array, state: int, durations: Array) -> list[float]:
    """Kaplan–Meier, as a product of the chances that a run of each age goes on."""
    hits = np.where(np.isnan(signal), np.nan, signal >= 302)
    alive, chances = hits == 1 - state, [1.0]
    for age in range(int(durations[-1])):
        seen = alive[:, :-1] & ~np.isnan(hits[:, 1:])
        alive = np.pad(alive[:, :-1] & (hits[:, 1:] == state), ((0, 0), (1, 0)))
        chances += [chances[-1] * alive.sum() / max(seen.sum(), 1)] if age else []
    return [chances[int(duration) - 1] for duration in durations]


@pytest.mark.parametrize("symmetry", ["none", "mirror"])
@pytest.mark.parametrize(
    ("frames", "missing", "gap"), [(700, 0, 0), (450, 0.03, 0), (500, 0.01, 211)]
)
def test_it_equals_its_twin(
    tool: Tool, frames: int, missing: float, gap: int, symmetry: str
) -> None:
    movie, times = plume(frames, missing), np.arange(frames)
    if gap:
        times[gap:] += 50
    xr.DataArray(movie, {"time": times}, ("source", "time", "x", "y"), "c").to_netcdf("c.nc")
    flags = f"--source-cell 1,2 --threshold 302 --max-lag {LAGS} --probe 5,1 --symmetry {symmetry}"
    assert tool.json(f"statistics c.nc {flags} -o s.h5")["samples"] == 2 * frames
    movie = np.insert(movie.astype(float), [gap] * 50, np.nan, axis=1)
    if symmetry == "mirror":
        movie = np.concatenate([movie, movie[..., ::-1]])
    with h5py.File("s.h5") as file:
        for name, expected in twin(movie).items():
            np.testing.assert_allclose(file[name], expected, rtol=2e-5, atol=2e-6, err_msg=name)
        signal = movie[:, :, *PROBE]
        above = [
            (signal >= level).sum() / np.isfinite(signal).sum() for level in file["concentration"]
        ]
        np.testing.assert_allclose(file["exceedance"][0], above)
        for state, name in enumerate(["blank_survival", "whiff_survival"]):
            ours = file[name][0]
            known = np.isfinite(ours)
            assert known.sum() > 4
            np.testing.assert_allclose(
                ours[known], survival(signal, state, file["duration"][:][known])
            )


@pytest.mark.parametrize("space", ["x", "xy", "xyz"])
def test_figures_and_tables_in_the_users_units(tool: Tool, space: str) -> None:
    np.save("c.npy", np.random.default_rng(0).exponential(size=(300, 9, 5, 3)[: len(space) + 1]))
    source = ",".join("121"[: len(space)])
    flags = f"--axes t{space} --source-cell {source} --pixel-size 0.5 --frame-time 0.1"
    summary = tool.json(f"statistics c.npy {flags} -o s.h5 --report plume")
    assert 0.45 < summary["integral_time"] < 0.55 and summary["max_lag"] == 32
    assert "The plume" in Path("plume/index.html").read_text()
    assert "1/s" in Path("plume/plume-durations.svg").read_text()
    tool.json("export s.h5 -o cells.csv")
    cell = next(csv.DictReader(Path("cells.csv").read_text().splitlines()))
    assert float(cell["x_cm"]) == -0.5
    assert float(cell["mean_whiff_seconds"]) == pytest.approx(0.1 * float(cell["mean_whiff"]))
    tool.json("export s.h5 --array whiff_survival -o whiffs.csv")
    assert Path("whiffs.csv").read_text().startswith("probe,duration,whiff_survival\n0,1")
    tool.fails("export s.h5 --array whif -o w.npy", "no array `whif`")
    tool.fails(f"statistics c.npy {flags} --probe 9,9,9 -o t.h5", "--probe", code=2)


def test_a_plume_with_no_whiff_and_a_slow_one(tool: Tool) -> None:
    np.save("c.npy", np.zeros((50, 6, 3)))
    flags = "--axes txy --source-cell 5,1 --threshold 1 -o s.h5"
    assert tool.json(f"statistics c.npy {flags} --report plume")["integral_time"] is None
    np.save("c.npy", np.broadcast_to((np.arange(4000) // 200 % 2)[:, None, None], (4000, 6, 3)))
    # The triangle wave's ρ falls to zero in 100 frames.
    assert tool.json(f"statistics c.npy {flags}")["integral_time"] == pytest.approx(50, rel=0.1)
    assert "--max-lag" in tool.run(f"statistics c.npy {flags} --max-lag 5").stderr


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_finds_the_axes_of_each_file(tool: Tool, engine: Any) -> None:
    write("dumps.h5", h5part(cloud(*[200] * 40), range(0, 400, 10)))
    tool.json(f"grid dumps.h5 {FLAGS}")
    tool.json("likelihood movie.h5 --levels 1,2 --history 2 --pixel-size 2 -o tables.h5")
    tool.json("statistics movie.h5 -o statistics.h5")
    movie, tables, statistics = (
        xr.load_dataset(f"{name}.h5", engine=engine) for name in ["movie", "tables", "statistics"]
    )
    assert movie.concentration.dims == ("source", "time", "x", "y")
    assert movie.time[3] == 30 and movie.x.values.tolist() == [n / 4 for n in range(-2, 7)]
    assert tables.hit.dims == statistics.intermittency.dims == ("x", "y") and tables.y.units == "cm"
    assert tables.hit.sel(x=2, y=-2) == (movie.concentration.sel(x=0.25, y=-0.25) >= 1).mean()
    assert tables.hit_given.sel(previous_hit=1, move="+x").equals(tables.hit_given[1, 1])
    assert tables.level_given_2.dims[:3] == ("previous_level_2", "move_2", "previous_level")
    np.testing.assert_allclose(
        statistics["mean"], movie.concentration.mean(["source", "time"]), rtol=1e-6
    )
    assert statistics.mean_whiff.units == "frames"
