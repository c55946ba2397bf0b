"""A table of tracks gives its own frames: all of them, and no others."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Tool
from particles import FLAGS, assert_grids, cloud, columns, read_steps, write_csv


def tracks(steps: list[int], unit: float) -> list[np.ndarray]:
    """Writes a table with particles at these steps, and returns every frame."""
    frames = cloud(*(40 * (step in steps) for step in range(steps[-1] + 1)))
    table = columns(frames)
    write_csv("a.csv", table | {"time": 5 + np.round(10 * table["time"]) * unit})
    return frames


@pytest.mark.parametrize("unit", [1, 0.1, 250])
@pytest.mark.parametrize("steps", [[0, 1, 3, 5, 7, 9, 10, 12, 14, 16, 17, 19], [0, 2, 5, 7, 10]])
def test_gaps_are_filled_by_the_true_step(tool: Tool, steps: list[int], unit: float) -> None:
    frames = tracks(steps, unit)
    summary = assert_grids(tool, "a.csv --fill-gaps", frames)
    assert summary["missing_steps"] == len(frames) - len(steps)
    np.testing.assert_allclose(read_steps(), 5 + unit * np.arange(len(frames)))


def test_a_step_in_doubt_is_asked_for(tool: Tool) -> None:
    frames = tracks([0, 10, 20, 30, 33], 1)
    tool.fails(f"grid a.csv --fill-gaps {FLAGS}", "a.csv", "38 follows 35", "--step")
    tool.fails(f"grid a.csv --fill-gaps --step 2 {FLAGS}", "38 follows 35")
    assert_grids(tool, "a.csv --fill-gaps --step 1", frames)


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Grand Total", "sum", "mean", "3 Total"])
@pytest.mark.parametrize("key", ["id", ""])
def test_a_row_of_totals_is_no_frame(tool: Tool, key: str, label: str) -> None:
    frames = cloud(30, 30, 30)
    table = columns(frames)
    write_csv("a.csv", {key: table.pop("id"), **table})
    header, *rows = Path("a.csv").read_text().splitlines(keepends=True)
    total = ",".join([label, *(str(values.sum()) for values in table.values())]) + "\n"
    for lines in [[*rows, total], [total, *rows], [*rows[:30], total, *rows[30:], total]]:
        Path("a.csv").write_text("".join([header, *lines]))
        assert_grids(tool, "a.csv", frames)


def test_a_label_is_kept_and_a_doubtful_one_is_named(tool: Tool) -> None:
    frames = cloud(30, 30)
    table = columns(frames)
    write_csv("a.csv", table | {"kind": np.tile(["raw", "mean", "total"], 20)})
    assert_grids(tool, "a.csv", frames)
    write_csv("a.csv", table | {"kind": ["dye"] * 59 + ["Total"]})
    tool.fails(f"grid a.csv {FLAGS}", "line 61, column kind", "totals")
    write_csv("a.csv", table | {"id": [*range(59), "Summe"]})
    tool.fails(f"grid a.csv {FLAGS}", "line 61, column id", "totals")
    pq.write_table(pa.table(table | {"id": [*map(str, range(59)), "Total"]}), "a.parquet")
    tool.fails(f"grid a.parquet {FLAGS}", "a.parquet", "totals")
