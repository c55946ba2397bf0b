"""Reports, and whole studies."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _engine
from ._call import AnyPath, Call, is_path, plain
from ._errors import SettingsError
from ._policies import OwnPolicy, checked
from ._result import Figure, image, lists_settings, summary_table
from ._search import Trials
from ._tables import Statistics, Tables

if TYPE_CHECKING:
    import polars


class Report:
    """A folder of figures and tables. In Jupyter it shows its page."""

    def __init__(self, index: AnyPath, summary: Mapping[str, Any] | None = None) -> None:
        self.index = Path(index).absolute()
        """The HTML page."""
        self.summary = dict(summary or {"report": str(index)})
        """What the command prints with `--json`."""

    def names(self) -> list[str]:
        """The names of its figures and tables."""
        return sorted(file.stem for file in self.index.parent.glob("*.csv"))

    def figure(self, name: str) -> Figure:
        """The figure of that name."""
        return Figure(self._file(name, "svg").read_text(encoding="utf-8"))

    def table(self, name: str) -> "polars.DataFrame":
        """The table of that name, or the numbers that a figure draws."""
        import polars

        return polars.read_csv(self._file(name, "csv"), infer_schema_length=None, glob=False)

    def _file(self, name: str, extension: str) -> Path:
        files = {file.stem: file for file in self.index.parent.glob(f"*.{extension}")}
        if name not in files:
            raise KeyError(f"the report has no {name}.{extension}, but has {sorted(files)}")
        return files[name]

    def __repr__(self) -> str:
        return f"<plumetrace.Report {self.index}>"

    def _repr_html_(self) -> str:
        if not self.index.exists() or "jobs" in self.summary:
            return summary_table({k: v for k, v in self.summary.items() if k != "jobs"})

        def embedded(match: re.Match[str]) -> str:
            return f'<img src="{image((self.index.parent / match[1]).read_bytes(), "svg+xml")}"'

        page = re.sub(r'<img src="([\w.-]+\.svg)"', embedded, self.index.read_text("utf-8"))
        # Without this, the page's links to its own parts would load the notebook into the frame.
        page = page.replace('href="#', 'href="about:srcdoc#')
        return (
            f'<div><iframe srcdoc="{html.escape(page)}" width="100%" height="700"></iframe></div>'
        )


class Comparison:
    """Searches side by side: a table with paired intervals, and a figure of arrival times."""

    def __init__(self, table: str, figure: Figure) -> None:
        self.html, self.figure = table, figure

    def _repr_html_(self) -> str:
        return self.html + self.figure._repr_html_()


def named(searches: Mapping[str, Trials]) -> list[tuple[str, _engine.Trials]]:
    if not isinstance(searches, Mapping) or not all(
        isinstance(t, Trials) for t in searches.values()
    ):
        raise TypeError("give a dict from names to Trials")
    return [(str(name), trials._held) for name, trials in searches.items()]


def compare(searches: Mapping[str, Trials]) -> Comparison:
    """The main tables and figure of `report`, to show in a notebook. It writes no file."""
    with Call() as call:
        table, svg = _engine.compare(call, named(searches))
    return Comparison(table, Figure(svg))


def report(
    results: Mapping[str, Trials] | Statistics | AnyPath,
    folder: AnyPath | None = None,
    *,
    tables: Tables | None = None,
    statistics: Statistics | None = None,
    **style: Any,
) -> Report:
    """Writes a report on named searches into `folder` [default: report].

    Searches with the same starts get paired intervals. `tables` and `statistics` add the figures of
    the plume, and `style` has the keys of a study's `[report]`. In place of the searches it takes
    `Statistics` alone, or a study's results folder, whose report it draws again.
    """
    if isinstance(results, Statistics):
        with Call(style) as call:
            return Report(results._held.report(call, folder or "report"))
    if not isinstance(statistics, Statistics | None):
        raise TypeError(f"statistics must be Statistics, not {type(statistics)}")
    if isinstance(results, Mapping) or not is_path(results):
        if not isinstance(tables, Tables | None):
            raise TypeError(f"tables must be Tables, not {type(tables)}")
        held = (None if tables is None else tables._held, statistics and statistics._held)
        with Call(style) as call:
            return Report(_engine.report(call, named(results), *held, folder or "report"))  # type: ignore[arg-type]
    if folder or tables or statistics or style:
        raise SettingsError("a study's report has its own folder and style: set them in the study")
    with Call() as call:
        return Report(_engine.redraw(call, results))


def as_toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(assignments(value)) + "}"
    return json.dumps(value, ensure_ascii=False)


def assignments(table: dict[str, Any]) -> list[str]:
    return [f"{as_toml(key)} = {as_toml(value)}" for key, value in table.items()]


@lists_settings("run")
def run(
    study: AnyPath | Mapping[str, Any],
    *,
    policies: Mapping[str, OwnPolicy] | None = None,
    set: Mapping[str, Any] | Sequence[str] | None = None,
    **settings: Any,
) -> Report:
    """Runs the jobs of a study that are not up to date, and then its report.

    `study` is a file, or a dict with a file's tables and keys. `set` may be a dict, such as
    `{"search.episodes": 100}`.

    `policies` gives names to your own functions, for the keys `policy` and `team`. One that no key
    names joins the policies of `[search]`. Their searches run every time, and are never cached.
    """
    if isinstance(set, Mapping):
        set = [f"{key}={as_toml(plain(key, value))}" for key, value in set.items()]
    if not isinstance(policies, Mapping | None) or not all(
        map(callable, (policies or {}).values())
    ):
        raise TypeError(
            "policies is a dict from names to functions; a solved policy goes by its file"
        )
    own = [(name, checked(policy)) for name, policy in (policies or {}).items()]
    with Call({**settings, "set": set}) as call:
        if isinstance(study, Mapping):
            summary = _engine.run(call, None, "\n".join(assignments(plain("study", study))), own)
        else:
            summary = _engine.run(call, study, "", own)
    return Report(json.loads(summary)["report"], json.loads(summary))
