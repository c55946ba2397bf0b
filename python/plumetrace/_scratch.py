"""Temporary folders, and taking their files to another process."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Scratch:
    """A folder that is removed when nothing refers to this any more. It is pickled with its files."""

    def __init__(self, files: Mapping[str, bytes] | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="plumetrace-"))
        weakref.finalize(self, remove, self.path, os.getpid())
        for name, content in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)

    def __reduce__(self) -> tuple[Any, ...]:
        files = (file for file in self.path.rglob("*") if file.is_file())
        return Scratch, ({str(file.relative_to(self.path)): file.read_bytes() for file in files},)


def remove(folder: Path, owner: int) -> None:
    # A forked process has a copy of the object, but not of the folder.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
