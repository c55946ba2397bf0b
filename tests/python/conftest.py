"""Runs the binary named by the environment variable PLUMETRACE in a scratch folder."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

import hdf5plugin  # noqa: F401, since netCDF4 would offer h5py its own filters if it came first
import pytest


class Tool:
    def __init__(self, binary: Path) -> None:
        self.binary = binary

    def run(self, line: str, **options: Any) -> subprocess.CompletedProcess[str]:
        command = [str(self.binary), *shlex.split(line)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def json(self, line: str) -> Any:
        outcome = self.run(f"{line} --json")
        assert outcome.returncode == 0, outcome.stderr
        return json.loads(outcome.stdout)

    def fails(self, line: str, *words: str, code: int = 1, **options: Any) -> None:
        """The command exits with `code`, says each of `words`, and leaves no new file."""
        before = set(Path().iterdir())
        outcome = self.run(line, **options)
        assert outcome.returncode == code, outcome.stderr
        assert all(word in outcome.stderr for word in words), outcome.stderr
        assert set(Path().iterdir()) == before


BINARY = Path(os.environ.get("PLUMETRACE", "target/release/plumetrace")).resolve()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> None:
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def tool(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Tool:
    monkeypatch.chdir(tmp_path)
    return Tool(BINARY)
