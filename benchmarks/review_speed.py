"""The review page in Chromium, and the report, with a week of made-up events in links to one 1080p video."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

import longwatch
from benchmarks.common import PLAZA, WORK, made, parser, print_machine, print_table, require_data
from longwatch import Box, Event, Reading, Results, UnreadSpan
from longwatch.video.plan import plan_video

_LABELS = ("carry", "fall", "loiter", "run", "wave", "wheels")
_N_CAMERAS = 4
_RUNS = 5
_TIMED = """async ([act, done]) => {
    const start = act ? performance.now() : 0;
    const before = document.querySelector("#grid")?.dataset.list;
    if (act) eval(act);
    while (!eval(done)) await new Promise(requestAnimationFrame);
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return (performance.now() - start) / 1000;
}"""
_N_ACCEPTED = "document.querySelectorAll('[data-verdict=yes]').length"
# A video counts as playing once it has shown a second frame.
_COUNT_FRAMES = """{ const video = document.querySelector("video"); window.playing = false;
    video.requestVideoFrameCallback(() => video.requestVideoFrameCallback(() => (window.playing = true))) }"""
_LISTED = "document.querySelector('#grid').dataset.list !== before"


def recorder(folder: Path, source: Path, n_files: int, n_events: int) -> Path:
    """Fill a folder with four cameras' files, spread over a week, and return the file of their events."""
    rng, seconds = random.Random(0), plan_video(source).duration_seconds
    account, events = [], []
    folder.mkdir()
    for number in range(n_files):
        start = datetime(2026, 3, 9, tzinfo=UTC) + timedelta(days=7) * (
            number // _N_CAMERAS * _N_CAMERAS / n_files
        )
        video = folder / f"cam{number % _N_CAMERAS + 1}_{start:%Y%m%d_%H%M%S}.mp4"
        video.hardlink_to(source)
        unread = (UnreadSpan(0, seconds / 2, "the frames are damaged"),) if number % 199 == 0 else ()
        account.append(
            Reading(
                video=video,
                duration_seconds=seconds,
                unread=unread,
                idle_seconds=rng.uniform(0, seconds / 2),
                clock_start=start,
            )
        )
        for _ in range(n_events // n_files):
            at, box = rng.uniform(0, seconds - 8), Box(rng.gauss(800, 250), rng.gauss(450, 120), 200, 260)
            label, end = rng.choice(_LABELS), at + rng.uniform(1, 6)
            events.append(
                Event(
                    video=video, label=label, start_seconds=at, end_seconds=end, score=rng.random(), box=box
                )
            )
    (folder / "longwatch-zones.txt").write_text("zone door = 100,100,600,900\n")
    longwatch.write_results(Results(tuple(events), tuple(account)), folder / "found.csv")
    return folder / "found.csv"


def page_seconds(page: Page, url: str) -> Iterator[tuple[str, list[float]]]:
    def timed(act: str, done: str = _LISTED) -> float:
        return page.evaluate(_TIMED, [act, done])

    def settle() -> float:
        return timed(
            "", "[...document.querySelectorAll('.picture')].slice(0, 8).every((one) => one.urls.length)"
        )

    def load() -> float:
        page.goto(url, wait_until="commit")
        return timed("", "document.querySelector('.card')")

    def setting(name: str, value: object) -> str:
        return f"const f = document.forms.limits; f.{name}.value = '{value}'; f.parentNode.oninput()"

    def play(number: int) -> float:
        click = f"document.querySelectorAll('.card')[{number}].click()"
        return timed(f"{click}; {_COUNT_FRAMES}", "window.playing")

    def judge(_: int) -> float:
        click = f"window.n = {_N_ACCEPTED}; document.querySelector('.yes').click()"
        return timed(click, f"{_N_ACCEPTED} > window.n")

    first = load(), settle()
    yield "First screen: timeline and cards", [first[0], *(load() for _ in range(_RUNS - 1))]
    yield "Its first 8 pictures, once", [first[1]]
    actions: dict[str, Callable[[int], float]] = {
        "Filter by class": lambda _: timed("document.querySelector('#classes .chip').click()"),
        "Filter by score": lambda run: timed(setting("score", 0.4 - run / 10)),
        "Filter by zone": lambda run: timed(setting("zone", "door" * (run % 2 == 0 and run < _RUNS - 1))),
        "Filter by clock time": lambda run: timed(setting("since", f"0{_RUNS - 1 - run}:00")),
        "Filter by duration": lambda run: timed(setting("shortest", _RUNS - 1 - run)),
        "Order for checking": lambda _: timed("document.querySelector('[data-view=check]').click()"),
        "From a click to playing": play,
        "A verdict, saved and shown": judge,
    }
    for name, action in actions.items():
        times = []
        for run in range(_RUNS):
            settle()
            time.sleep(1)
            times.append(action(run))
        yield name, times


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--files", type=int, default=2000)
    options.add_argument("--events", type=int, default=50_000)
    options.add_argument("--profile", default="noisy-cbr", help="the footage: noisy-cbr, quiet-vbr or hevc")
    arguments = options.parse_args()
    require_data()
    source = made(
        "long_footage.py",
        [PLAZA],
        f"long-{arguments.profile}-0",
        "--profile",
        arguments.profile,
        "--minutes",
        4,
    )
    print_machine()
    with TemporaryDirectory(dir=WORK) as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "recorder")
        # A copy, since a new link changes a file's times, and other benchmarks would open it anew.
        found = recorder(folder, Path(shutil.copy(source, scratch)), arguments.files, arguments.events)
        index = Path(scratch, "index")
        longwatch.scan(next(folder.glob("*.mp4")), index=index)
        command = [sys.executable, "-m", "longwatch", "review", folder, "--events", found, "--index", index]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True)
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--no-browser", "-q"], cwd=scratch, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                url = server.stdout.readline().strip()
                rows = [
                    ("From the command to its address", [time.perf_counter() - start]),
                    *page_seconds(page, url),
                ]
                peak_mb = (
                    int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])
                    / 1000
                )
            finally:
                server.terminate()
        browser.close()
        start = time.perf_counter()
        report = longwatch.report(found, Path(scratch, "report.html"), index=index)
        rows.append(
            (f"The report, of {report.path.stat().st_size / 1e6:.1f} MB", [time.perf_counter() - start])
        )
    print_table(
        ("Seconds", "Median", "Most"), ((name, f"{median(t):.2f}", f"{max(t):.2f}") for name, t in rows)
    )
    print(f"\nThe server's memory peaked at {peak_mb:.0f} MB. Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
