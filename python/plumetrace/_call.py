"""One call into the engine: its keywords on the way in, its warnings and progress on the way out."""

import json
import logging
import math
import operator
import os
import sys
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from ._errors import DataWarning, SettingsError

AnyPath = str | os.PathLike[str]

QUIET_SECONDS = 2.0
MOST_THREADS = 1024


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def plain(name: str, value: Any) -> Any:
    """A keyword's value as JSON, in a form that the flag of that name takes."""
    if is_path(value):
        return os.fspath(value)
    if isinstance(value, slice) or (isinstance(value, range) and name == "frames"):
        parts = [value.start, value.stop] + ([] if value.step in (None, 1) else [value.step])
        return ":".join("" if part is None else str(operator.index(part)) for part in parts)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(name, item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(key, item) for key, item in value.items() if item is not None}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, int | float):
        return value
    raise TypeError(f"{name} cannot be a {type(value).__name__}")


class Call:
    """Used as `with Call(keywords) as call`. A keyword that is None keeps its default."""

    def __init__(self, keywords: Mapping[str, Any] | None = None) -> None:
        given = {name: value for name, value in (keywords or {}).items() if value is not None}
        self.threads = 0
        if "threads" in given:
            self.threads = operator.index(given.pop("threads"))
            if not 1 <= self.threads <= MOST_THREADS:
                raise SettingsError(f"threads must be from 1 to {MOST_THREADS}")
        self.settings = json.dumps({name: plain(name, value) for name, value in given.items()})
        self.listener = self
        self._quiet_until = time.monotonic() + QUIET_SECONDS
        self._line = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._show("")

    def note(self, text: str) -> None:
        logging.getLogger("plumetrace").info("%s", text)

    def warning(self, text: str) -> None:
        self._show("")
        warnings.warn(text, DataWarning, stacklevel=callers_level())

    def progress(self, name: str, done: int, total: int) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        if watched and time.monotonic() > self._quiet_until:
            self._show(f"{name}: {100 * done // total}%" if done < total else "")

    def _show(self, line: str) -> None:
        if line != self._line:
            print(f"\r{' ' * len(self._line)}\r{line}", end="", file=sys.stderr, flush=True)
            self._line = line


def callers_level() -> int:
    """The stack level of the user's own line, so that a warning points there."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    return level
