"""What results share: a summary, a table, a file, and a way to show themselves."""

import base64
import html
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _engine
from ._call import AnyPath, Call
from ._scratch import Scratch

if TYPE_CHECKING:
    import pandas
    import polars
    import xarray

Function = TypeVar("Function", bound=Callable[..., Any])


def lists_settings(*stages: str) -> Callable[[Function], Function]:
    """Ends a docstring with the help of the stages' settings."""

    def decorate(function: Function) -> Function:
        settings = dict(pair for stage in stages for pair in _engine.settings_help(stage))
        settings["threads"] = "Worker threads [default: one per core]"
        lines = "".join(f"\n        {name}: {text}" for name, text in settings.items())
        function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n    Settings:{lines}\n"
        return function

    return decorate


def image(data: bytes, kind: str) -> str:
    """An image as a URL that holds it."""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def summary_table(summary: Mapping[str, Any]) -> str:
    def row(name: str, value: object) -> str:
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
        return f"<tr><th>{html.escape(name)}</th><td>{html.escape(text)}</td></tr>"

    rows = (row(name, value) for name, value in summary.items() if value is not None)
    return f"<table>{''.join(rows)}</table>"


def as_xarray(save: Callable[[Path], None]) -> "xarray.Dataset":
    """What xarray makes of the file that `save` writes."""
    import xarray

    scratch = Scratch()
    save(scratch.path / "data.h5")
    return xarray.load_dataset(scratch.path / "data.h5", decode_timedelta=False)


def described(result: object, summary: Mapping[str, Any], *names: str) -> str:
    facts = ", ".join(f"{name}={summary[name]!r}" for name in names if name in summary)
    return f"<plumetrace.{type(result).__name__} {facts}>"


def ensure_made_by_engine(result: object, held: object) -> None:
    """Results look like classes to call, and would otherwise fail only when they are used."""
    if type(held) is not getattr(_engine, type(held).__name__, None):
        kind = type(result).__name__
        hint = ' A built-in policy is just its name, as in search(model, "infotaxis").'
        raise TypeError(
            f"{kind} is made by a stage, or by load(path), and not by calling it."
            + (hint if kind == "Policy" else "")
        )


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure as SVG. It shows itself in Jupyter."""

    svg: str

    def save(self, path: AnyPath) -> None:
        """Writes the SVG."""
        _engine.save_svg(path, self.svg)

    def _repr_html_(self) -> str:
        # As an image of its own, since the ids of inline figures would clash on one page.
        return f'<img src="{image(self.svg.encode(), "svg+xml")}">'


@dataclass(frozen=True, repr=False)
class Animation:
    """An animated GIF. It shows itself in Jupyter."""

    gif: bytes

    def save(self, path: AnyPath) -> None:
        """Writes the GIF."""
        _engine.save_gif(path, self.gif)

    def _repr_html_(self) -> str:
        return f'<img src="{image(self.gif, "gif")}">'


class Saved(Protocol):
    def summary(self) -> str: ...
    def save(self, call: Call, path: AnyPath) -> None: ...
    def columns(self) -> dict[str, Any]: ...


Held = TypeVar("Held", bound=Saved)


class Result(Generic[Held]):
    """A stage's result. Stages and `load` make these."""

    _file = "result.h5"

    def __init__(self, held: Held) -> None:
        ensure_made_by_engine(self, held)
        self._held = held

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(json.loads(self._held.summary()))

    def save(self, path: AnyPath) -> None:
        """Writes the file that the command would."""
        with Call() as call:
            self._held.save(call, path)

    def to_polars(self) -> "polars.DataFrame":
        """The result's table."""
        import polars

        return polars.DataFrame(self._held.columns())

    def to_pandas(self) -> "pandas.DataFrame":
        """The result's table, if pandas is installed."""
        import pandas

        return pandas.DataFrame(self._held.columns())

    def __deepcopy__(self, _: object) -> Self:
        """It never changes, and Gymnasium copies an environment's keywords."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to another process as its file."""
        scratch = Scratch()
        self.save(scratch.path / self._file)
        return unpickled, (type(self), scratch, self._file), {"summary": self.summary}

    def _repr_html_(self) -> str:
        return summary_table(self.summary)


def unpickled(kind: Callable[[Any], Any], scratch: Scratch, file: str) -> Any:
    with Call() as call:
        held = _engine.load(call, scratch.path / file)
    return kind(held[0] if isinstance(held, list) else held)


class ResultWithColumns(Result[Held]):
    """A result whose table's columns are its attributes, as arrays."""

    # The columns of 0 and 1 that serve as masks.
    _truths: tuple[str, ...] = ()

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return {
            name: frozen(values.astype(bool) if name in self._truths else values)
            for name, values in self._held.columns().items()
        }

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_") or name not in self._columns:
            raise AttributeError(f"{type(self).__name__} has no {name!r}", name=name, obj=self)
        return self._columns[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._columns})


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The array is a copy, so a write to it would change neither the result nor its file."""
    array = np.asarray(array)
    array.flags.writeable = False
    return array
