"""Search in turbulence: from particle dumps and movies to solved policies and figures.

Each stage takes arrays or files, and the settings of its command as keywords, with `_` for `-`.
Importing this registers the Gymnasium environment `plumetrace/Search-v0`.

>>> import plumetrace as pt
>>> trials = pt.search("isotropic-19", "infotaxis", episodes=100)
>>> len(trials.time)
100
"""

import gymnasium

from . import _engine
from ._errors import DataError, DataWarning, SettingsError
from ._graphs import CloneModel, Exploration, explore, learn
from ._load import load
from ._movie import Movie
from ._particles import Particles, Simulation, grid, simulate
from ._policies import Batch, Policy, solve
from ._report import Comparison, Report, compare, report, run
from ._result import Animation, Figure
from ._search import Paths, Trace, Trials, search
from ._tables import Statistics, Tables, likelihood, statistics

__version__ = _engine.VERSION
__all__ = [
    "Animation",
    "Batch",
    "CloneModel",
    "Comparison",
    "DataError",
    "DataWarning",
    "Exploration",
    "Figure",
    "Movie",
    "Particles",
    "Paths",
    "Policy",
    "Report",
    "SettingsError",
    "Simulation",
    "Statistics",
    "Tables",
    "Trace",
    "Trials",
    "compare",
    "explore",
    "grid",
    "learn",
    "likelihood",
    "load",
    "report",
    "run",
    "search",
    "simulate",
    "solve",
    "statistics",
]

gymnasium.register(
    "plumetrace/Search-v0",
    entry_point="plumetrace.environment:SearchEnv",
    vector_entry_point="plumetrace.environment:SearchVectorEnv",
)
