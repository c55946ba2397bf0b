"""Each committed report has the files and columns that its study, run in miniature, writes."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import Tool

ROOT = Path(__file__).parents[2]
REPORTS = sorted(folder.name for folder in (ROOT / "reports").iterdir())
SMALL = {
    "grid": "[32,16,16]",
    "frames": 240,
    "spin_up": 20,
    "plume_spin_up": 20,
    "sources": 2,
    "slab_angles": 2,
    "cell": 2,
    "iterations": 1,
    "time": 0.1,
    "episodes": 40,
    "max_time": 100,
    "solver_seeds": 2,
    "runs": 2,
    "budget": 3000,
    "score_at": 1000,
    "checkpoints": "[500,1000]",
}
# Whether a table has these depends on its results.
OPTIONAL = {
    "alpha.csv": {"value"},
    "alpha-by-threshold.csv": {"value"},
    "alpha-summary.csv": {"median_alpha", "correlated", "anticorrelated"},
    "arrival-times.csv": {"episodes"},
    "margins.csv": {"published_margin_percent"},
    "steps-to-cover.csv": {"worst_over_median"},
}


def shrunk(node: Any, path: str = "") -> Iterator[str]:
    """A `--set` for each of the study's keys that makes it long."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if key in SMALL:
            yield f"--set {path}{key}={SMALL[key]}"
        elif key in ("shape", "source_cell"):
            small = ",".join(str(side // 4 | 1) for side in value)
            yield f"--set {path}{key}=[{small}]"
        elif isinstance(value, dict | list):
            yield from shrunk(value, f"{path}{key}.")


def contents(report: Path) -> dict[str, set[str]]:
    """The columns of each file. Those of errors are left out, since few episodes may have none."""
    files = {}
    for name in {file.name for file in report.iterdir()} - {"plumetrace-files.json"}:
        head = (report / name).read_text().partition("\n")[0] if name.endswith(".csv") else ""
        files[name] = {re.sub("_(stderr|low|high)$", "", key) for key in head.split(",")}
        files[name] -= OPTIONAL.get(name, set())
    return files


@pytest.mark.parametrize("name", REPORTS)
def test_a_committed_report_is_what_the_code_writes(tool: Tool, name: str) -> None:
    text = (ROOT / "pipelines" / f"{name}.toml").read_text()
    Path("study.toml").write_text(text)
    study = tomllib.loads(text)
    flags = [*shrunk(study), *(["--set search.max_time=100"] if "search" in study else [])]
    tool.json(f"run study.toml --out out {' '.join(flags)}")
    written = contents(Path("out/report"))
    assert contents(ROOT / "reports" / name) == written, "run the study, and commit its report"
