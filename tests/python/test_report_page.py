"""The HTML index in headless Chromium, at a phone's size and a laptop's."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY

NAME = """<script>window.injected = 1</script> & "wind's" <b>"""
SCREENS = {"phone": (360, 700), "laptop": (1280, 720)}
STUDY = Path(__file__).parents[1] / "cli" / "report.toml"

# Opens the index in a frame, works its controls, and writes what it saw into its own page.
PROBE = """<!doctype html><pre></pre>
<iframe src="out/report/index.html" width="WIDTH" height="HEIGHT"></iframe>
<script>
const frame = document.querySelector("iframe");
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const all = (selector) => [...frame.contentDocument.querySelectorAll(selector)];
const box = (selector) => all(selector)[0].getBoundingClientRect();
const status = () => all("#replay output")[0].value;
frame.onload = async () => {
  frame.onload = null;
  const page = frame.contentDocument;
  const [slider] = all("#replay input");
  const pictureAt = (step) => {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    return all("#replay canvas").map((canvas) => canvas.toDataURL());
  };
  const [first, last, again] = [0, slider.max, 0].map(pictureAt);
  all("#replay button")[0].click();
  await pause(40000);
  const seen = {
    titles: [page.title, all("h1")[0].textContent],
    injected: "injected" in frame.contentWindow,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: all("main img").map((image) => image.naturalWidth),
    uncaptioned: all("figure:not(:has(figcaption))").length,
    addresses: all("[src], [href]").map((e) => e.getAttribute("src") ?? e.getAttribute("href")),
    changed: first.map((picture, index) => picture !== last[index]),
    restored: first.map((picture, index) => picture === again[index]),
    status: status(),
    steps: slider.max,
    provenance: all("#provenance")[0].textContent,
    opening: all("header p")[0].textContent,
    unlisted: all("figure").filter(({ id }) => !all(`nav a[href="#${id}"]`).length).length,
    replayHeight: box("#replay").height,
    panels: all("#replay canvas").map((canvas) => [canvas.width, canvas.height]),
  };

  const [choice] = all("#replay select");
  const before = pictureAt(slider.max).at(-1);
  choice.selectedIndex = choice.length - 1;
  choice.dispatchEvent(new Event("input"));
  seen.switched = [choice.length, pictureAt(slider.max).at(-1) !== before];

  const [headline] = all("#table-arrival-times .scroll");
  seen.hiddenOfHeadline = headline.scrollWidth - headline.clientWidth;
  const [wide] = all("#table-searches .scroll");
  wide.scrollIntoView();
  wide.scrollLeft = 400;
  seen.firstColumn = [wide.scrollLeft, box("#table-searches td").left - wide.getBoundingClientRect().left];
  const fullName = (cell) => cell.textContent + getComputedStyle(cell, "::after").content;
  seen.rowNames = all(".scroll.cut").map((table) => [...table.querySelectorAll("td:first-child")].map(fullName));
  seen.leastScale = Math.min(...all("figure > a > img").map((image) => image.width / image.naturalWidth));
  seen.listTop = box("nav").top;

  all("#figure-likelihood img")[0].click();
  seen.opened = box("dialog img").width / all("#figure-likelihood img")[0].getAttribute("width");
  all("dialog")[0].click();

  pictureAt(3);
  frame.contentWindow.location.href = "out/report/likelihood.svg";
  await pause(2000);
  frame.contentWindow.history.back();
  await pause(2000);
  seen.afterBack = [all("#replay input")[0].value, status()];
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("page")
    study = STUDY.read_text().replace('name = "tiny"', f"name = {json.dumps(NAME)}")
    (folder / "study.toml").write_text(study)

    subprocess.run([BINARY, "run", "study.toml", "--out", "out"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module", params=SCREENS)
def screen(request: pytest.FixtureRequest) -> tuple[int, int]:
    return SCREENS[request.param]


@pytest.fixture(scope="module")
def seen(folder: Path, screen: tuple[int, int]) -> Any:
    chromium = shutil.which("chromium")
    assert chromium, "this test needs chromium on the path"
    probe = folder / "probe.html"
    probe.write_text(PROBE.replace("WIDTH", str(screen[0])).replace("HEIGHT", str(screen[1])))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
        "--no-first-run",
        "--allow-file-access-from-files",
        "--virtual-time-budget=60000",
        f"--user-data-dir={folder / 'profile'}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [chromium, *flags, "--dump-dom", probe.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    found = re.search(r"<pre>(.+?)</pre>", page, re.DOTALL)
    assert found, "the probe did not finish"
    return json.loads(html.unescape(found[1]))


def test_the_study_name_stays_text(seen: Any) -> None:
    assert seen["titles"] == [NAME, NAME]
    assert not seen["injected"]


def test_the_page_fits_the_screen(seen: Any) -> None:
    assert seen["overflow"] == 0


def test_every_figure_loads_offline_with_a_caption(seen: Any, folder: Path) -> None:
    assert len(seen["images"]) > 15 and all(seen["images"])
    assert seen["uncaptioned"] == 0
    for address in seen["addresses"]:
        assert address.startswith(("#", "data:")) or (folder / "out/report" / address).is_file()


def test_the_slider_and_the_button_move_the_replay(seen: Any) -> None:
    assert seen["changed"] == seen["restored"] == [True, True]
    assert seen["status"].startswith(f"Move {seen['steps']} of {seen['steps']}")


def test_the_page_opens_with_its_result(seen: Any) -> None:
    verdicts = "The best policy.*95% interval|The policy.*No winner is named"
    assert re.match(verdicts, seen["opening"]) and "moves on average" in seen["opening"]


def test_the_list_of_figures_is_whole_and_stays_in_reach(seen: Any) -> None:
    assert (seen["unlisted"], seen["listTop"]) == (0, 0)


def test_tables_keep_their_first_column_in_view(seen: Any, screen: tuple[int, int]) -> None:
    assert seen["firstColumn"] == [400, 0]
    assert seen["hiddenOfHeadline"] == 0 or screen == SCREENS["phone"]


def test_a_table_that_scrolls_still_tells_its_rows_apart(seen: Any) -> None:
    assert seen["rowNames"] and all(len(set(names)) == len(names) for names in seen["rowNames"])


def test_figure_text_stays_legible(seen: Any) -> None:
    pixels_in_8_points = 8 * 96 / 72
    assert seen["leastScale"] * pixels_in_8_points >= 10


def test_a_tap_opens_a_figure_at_full_size(seen: Any) -> None:
    assert seen["opened"] >= 1


def test_the_replay_fits_one_screen_in_equal_panels(seen: Any, screen: tuple[int, int]) -> None:
    assert seen["replayHeight"] <= screen[1]
    assert seen["panels"][0] == seen["panels"][1]


def test_the_replay_switches_policy_and_follows_its_slider_after_back(seen: Any) -> None:
    assert seen["switched"] == [4, True]
    value, status = seen["afterBack"]
    assert status.startswith(f"Move {value} of")


def test_the_page_says_what_made_it(seen: Any) -> None:
    for fact in ["plumetrace 0.", "seed = 7", "simulate.frames = 160"]:
        assert fact in seen["provenance"]
