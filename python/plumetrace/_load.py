"""Reading any of our files."""

from typing import Any

from . import _engine
from ._call import AnyPath, Call
from ._graphs import CloneModel, Exploration
from ._movie import Movie
from ._particles import Simulation
from ._policies import Policy
from ._search import Paths, Trace, Trials
from ._tables import Statistics, Tables


def load(path: AnyPath) -> Any:
    """Reads what a command or a `save` wrote.

    The result is a `Simulation`, `Movie`, `Statistics`, `Tables`, `Policy`, `Trials`, `Paths`,
    `Exploration` or `CloneModel`, or a list of `Trace`.
    """
    with Call() as call:
        held = _engine.load(call, path)
    classes: dict[type, Any] = {
        _engine.Simulation: lambda held: Simulation(held, path),
        _engine.Movie: lambda held: Movie._of(held, path),
        _engine.Tables: Tables,
        _engine.Statistics: Statistics,
        _engine.Policy: Policy,
        _engine.Trials: Trials,
        _engine.Paths: Paths,
        _engine.Exploration: Exploration,
        _engine.CloneModel: CloneModel,
        list: lambda traces: [Trace(trace) for trace in traces],
    }
    return classes[type(held)](held)
