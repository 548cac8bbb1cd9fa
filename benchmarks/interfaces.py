"""Every command, through the command line and the API, on a 5 s clip and on 40 minutes of 1080p.

The command line's times include its start. The API's are in a process that has made the call before.
`eval`, `convert`, `report` and `review` are given a made-up table of results.
Cold is with an empty index. Kernels are compiled, and footage is made, before any timing.
"""

import random
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

import longwatch
from benchmarks.common import PLAZA, WORK, made, parser, print_machine, print_table, repeated, require_data
from benchmarks.speed import LONGWATCH
from longwatch.showcase.scene import render_scene

_CLIP_SECONDS = 5
_CLIP_ROWS = 10


class Case(NamedTuple):
    """One command, as its arguments and as a call. One that `reads_all` decodes all of the footage when cold."""

    arguments: tuple[object, ...]
    call: Callable[..., object]
    indexed: bool = True
    reads_all: bool = False


def rendered(seed: int) -> tuple[Path, Path]:
    """A model, and a 5 s clip of its scene's busiest stretch, with the labels beside it."""
    folder = WORK / f"interfaces-{seed}"
    model, clip = folder / "scene.model", folder / "clip.mp4"
    if not clip.with_suffix(".csv").is_file():
        events = render_scene(folder / "scene.mp4", seed=seed, actions=("jump", "wave"), size_px=(1280, 720))
        longwatch.train(events, out=model, index=folder)

        def within(start: float) -> list[longwatch.Event]:
            return [e for e in events if start <= e.start_seconds and e.end_seconds <= start + _CLIP_SECONDS]

        start = max((event.start_seconds for event in events), key=lambda start: len(within(start)))
        stretch = replace(events[0], start_seconds=start, end_seconds=start + _CLIP_SECONDS)
        longwatch.clips([stretch], folder, padding_seconds=0, reencode=True, index=folder).made[
            0
        ].path.replace(clip)
        # One class, since a class needs two examples.
        labels = [
            replace(
                e,
                video=clip,
                label="act",
                start_seconds=e.start_seconds - start,
                end_seconds=e.end_seconds - start,
            )
            for e in within(start)
        ]
        longwatch.write_results(labels, clip.with_suffix(".csv"))
    return model, clip


def write_guesses(labels: Path, out: Path, n_rows: int) -> None:
    """Made-up results: the labels' classes and lengths, at any time and place."""
    rng, truth = random.Random(0), longwatch.read_labels(labels).events
    guesses = []
    for true in rng.choices(truth, k=n_rows):
        start = rng.uniform(0, truth[-1].start_seconds)
        end, box = (
            start + true.end_seconds - true.start_seconds,
            (rng.uniform(0, 1000), rng.uniform(0, 450), 200, 260),
        )
        guesses.append(replace(true, start_seconds=start, end_seconds=end, score=rng.random(), box=box))
    longwatch.write_results(guesses, out)


def first_screen(browser: Browser, url: str) -> None:
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.goto(url, wait_until="commit")
        page.wait_for_selector(".card", timeout=120_000)


def cases(video: Path, model: Path, out: Path, browser: Browser, n_rows: int) -> list[Case]:
    """In an order in which each finds its inputs."""
    labels, found, clips = video.with_suffix(".csv"), out / "found.csv", out / "clips"
    true = next(event for event in longwatch.read_labels(labels) if event.box)
    like = f"{video}@{true.start_seconds}-{true.end_seconds}@{','.join(f'{px:g}' for px in true.box)}"
    verdicts, page, taught = out / "verdicts.csv", out / "report.html", out / "taught.model"

    write_guesses(labels, found, n_rows)

    def review(index: Path) -> None:
        with longwatch.review(video, events=found, labels=verdicts, browser=False, index=index) as served:
            first_screen(browser, served.url)

    searches = [
        Case(("scan", video), partial(longwatch.scan, video)),
        Case(("train", labels, "--out", taught), partial(longwatch.train, labels, out=taught)),
        Case(("detect", model, video), partial(longwatch.detect, model, video)),
        Case(("find", video, "--like", like), partial(longwatch.find, video, like)),
    ]
    return [
        *(case._replace(reads_all=True) for case in searches),
        Case(("clips", labels, "--out", clips), partial(longwatch.clips, labels, clips)),
        Case(("classify", model, clips), partial(longwatch.classify, model, clips), reads_all=True),
        Case(("eval", labels, found), partial(longwatch.evaluate, labels, found), indexed=False),
        Case(
            ("convert", found, out / "found.json", "--force"),
            partial(longwatch.convert, found, out / "found.json", force=True),
            indexed=False,
        ),
        Case(("report", found, "--out", page), partial(longwatch.report, found, page)),
        Case(("review", video, "--events", found, "--labels", verdicts, "--no-browser"), review),
        Case(("index",), longwatch.index_summary),
    ]


def command_seconds(case: Case, index: Path, browser: Browser) -> float:
    command = list(map(str, (*LONGWATCH, *case.arguments, *(("--index", index) if case.indexed else ()))))
    started = time.perf_counter()
    if case.arguments[0] != "review":
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"Failed: {' '.join(command)}\n{done.stderr}")
        return time.perf_counter() - started
    with subprocess.Popen([*command, "--quiet"], stdout=subprocess.PIPE, text=True) as server:
        try:
            first_screen(browser, server.stdout.readline().strip())
            return time.perf_counter() - started
        finally:
            server.terminate()


def call_seconds(case: Case, index: Path) -> float:
    started = time.perf_counter()
    case.call(index=index) if case.indexed else case.call()
    return time.perf_counter() - started


def rows(timed: list[Case], out: Path, browser: Browser, *, all_cold: bool) -> Iterator[list[str]]:
    """A command's cold run fills the index for its warm ones. `index` is shown that of `detect`."""
    for case in timed:
        name = str(case.arguments[0])
        index = out / ("detect" if name == "index" else name)
        has_cold = case.indexed and name != "index"
        seconds = [
            command_seconds(case, index, browser) if has_cold else None,
            command_seconds(case, index, browser),
            call_seconds(case, out / f"{name}-api")
            if has_cold and (all_cold or not case.reads_all)
            else None,
            call_seconds(case, index),
        ]
        yield [name, *("" if one is None else f"{one:.2f}" for one in seconds)]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--small", action="store_true", help="only the 5 s clip")
    options.add_argument("--all-cold", action="store_true", help="time cold calls on the long video too")
    options.add_argument("--rows", type=int, default=500_000, help="of the long video's table of results")
    options.add_argument("--seed", type=int, default=7301, help="of the footage")
    arguments = options.parse_args()
    warnings.simplefilter("ignore", longwatch.LabelWarning)
    model, clip = rendered(arguments.seed)
    videos = [clip]
    if not arguments.small:
        require_data()
        choices = "--profile", "quiet-vbr", "--seed", arguments.seed
        videos.append(
            repeated(made("long_footage.py", [PLAZA], f"long-quiet-vbr-{arguments.seed}", *choices), 10)
        )
    print_machine()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        with TemporaryDirectory(dir=WORK) as out:
            for case in cases(clip, model, Path(out), browser, _CLIP_ROWS):
                call_seconds(case, Path(out))
        for video in videos:
            with TemporaryDirectory(dir=WORK) as out:
                header = (
                    f"Seconds, on {'5 s' if video == clip else '40 min'}",
                    "Command, cold",
                    "Warm",
                    "API, cold",
                    "Warm",
                )
                timed = cases(
                    video, model, Path(out), browser, _CLIP_ROWS if video == clip else arguments.rows
                )
                print_table(
                    header, rows(timed, Path(out), browser, all_cold=arguments.all_cold or video == clip)
                )


if __name__ == "__main__":
    main()
