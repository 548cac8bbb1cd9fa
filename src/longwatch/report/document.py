"""The report: one page that needs nothing beside it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, islice, zip_longest
from pathlib import Path, PurePath

import numpy as np

from longwatch.errors import OutputError
from longwatch.files import check_writable
from longwatch.labels.faults import abridged
from longwatch.labels.joins import group_rows
from longwatch.labels.read import read_labels
from longwatch.labels.write import write_files
from longwatch.metrics.scope import is_detection
from longwatch.metrics.scores import HIT_IOU
from longwatch.motion.settings import MotionSettings
from longwatch.pipeline.evaluate import Evaluation, evaluate
from longwatch.pipeline.library import open_library
from longwatch.pipeline.mistakes import mistakes
from longwatch.report.cameras import Cameras, wall_at_position
from longwatch.report.columns import Columns
from longwatch.report.hours import tally_hours
from longwatch.report.losses import losses_of
from longwatch.report.pages import colour_of, render
from longwatch.report.pictures import Pictures, inline
from longwatch.report.scores import summary
from longwatch.report.timeline import Timeline
from longwatch.types import Event, Progress, Results, StrPath, as_results

_MOST_THUMBNAILS = 96
_MOST_MISTAKES = 12
_MOST_LINES = 200
_SIGN = b'<meta name="generator" content="longwatch report">'


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """The page that was written.

    Attributes:
        errors: A line for each video or event whose picture could not be shown.
        evaluation: If true labels were given.
    """

    path: Path
    errors: tuple[str, ...]
    evaluation: Evaluation | None


def report(
    events: StrPath | Event | Iterable[Event],
    out: StrPath,
    *,
    truth: StrPath | Event | Iterable[Event] | None = None,
    title: str | None = None,
    videos: StrPath | None = None,
    fps: float | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Write one self-contained HTML page. A video that is gone costs its pictures, and stops nothing.

    Args:
        events: A file for `read_labels`, or events. Rows with the verdict "no" are not counted.
        out: An .html file. Only an earlier report is overwritten.
        truth: True labels. They add curves, the confusion matrix and the worst errors.
        videos: The folder that the files' video names are relative to.
        fps: The rate at which a file counts frames, and that of streams without timestamps.

    Raises:
        LabelError: A file cannot be read, or the truth does not fit the events.
        OutputError: `out` cannot be written, or is a file of another kind.
    """
    _check_path(path := Path(out))
    results = _loaded(events, videos, fps)
    labelled = None if truth is None else _loaded(truth, videos, fps)
    evaluation = None if labelled is None else evaluate(labelled, results)
    false, missed = ([], []) if labelled is None else mistakes(labelled, results)
    groups = group_rows(filter(is_detection, results))
    cameras = Cameras(results.account, chain(results, false, missed))
    columns = Columns.of(list(chain.from_iterable(groups)), cameras)
    first = np.array([not number for rows in groups for number in range(len(rows))], np.bool_)
    classes, whole = columns.by_label(), columns.joined(first)
    labels = sorted(
        {*classes, *(evaluation.classes if evaluation else ()), *(e.label for e in false + missed)}
    )
    colours = {label: colour_of(number) for number, label in enumerate(labels)}
    with open_library(index, jobs, MotionSettings(), progress) as library:
        pictures = Pictures(library, cameras, colours, fps)
        gallery = pictures.cards(_telling(whole))
        worst = [pictures.cards(some[:_MOST_MISTAKES]) for some in (false, missed)]
        maps = pictures.heat_maps(whole)
    folders = _shared_folders(one.video.absolute() for one in cameras.readings)

    def lines(texts: Iterable[str]) -> list[str]:
        """Without the sender's folders, and few enough to read."""
        return abridged(
            (reduce(lambda rest, one: rest.replace(one, ""), folders, text) for text in texts), _MOST_LINES
        )

    page = render(
        "report.html",
        title=title or (Path(events).name if isinstance(events, str | Path) else "Events"),
        recorded=_recorded(cameras),
        zones=sorted(
            {zone for row in results if (zone := row.extra.get("zone"))}
            | {one.name for reading in results.account for one in reading.outlines if one.kind == "zone"}
        ),
        n_cameras=len(set(cameras.camera_of[cameras.durations_seconds > 0].tolist())),
        n_videos=len(cameras.readings),
        n_events=int(first.sum()),
        n_rejected=sum(row.verdict == "no" for row in results),
        totals=results.totals if results.account else None,
        crossings=results.crossings,
        colours=colours,
        classes=[
            (label, int(first[rows].sum()), float(columns.durations_seconds[rows].sum()))
            for label, rows in classes.items()
        ],
        hours=[
            tally_hours(cameras, columns, first, timed=timed) for timed in sorted(set(cameras.timed))[::-1]
        ],
        timeline=Timeline(cameras).draw(columns, colours),
        maps=maps,
        gallery=gallery,
        losses=lines(losses_of(results)),
        notes=lines(dict.fromkeys(note for reading in results.account for note in reading.notes)),
        unshown=lines(pictures.errors),
        evaluation=evaluation,
        verdict=evaluation and summary(evaluation),
        hit_iou=HIT_IOU,
        plots=evaluation and _plots(evaluation, colours),
        worst=zip(
            ("The surest false alarms", "The longest misses"), worst, (len(false), len(missed)), strict=True
        ),
    )
    write_files({path: page.encode(errors="replace")}, results)
    return Report(path=path.absolute(), errors=tuple(pictures.errors), evaluation=evaluation)


def _check_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"{path}: a report is a web page. End the name with .html.")
    check_writable(path)
    if os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113 - Path.is_file raises on an overlong name.
        with path.open("rb") as stream:
            if _SIGN not in stream.read(1000):
                raise OutputError(
                    f"{path}: is no report, and is not overwritten. Choose another name, or delete it."
                )


def _loaded(source: StrPath | Event | Iterable[Event], videos: StrPath | None, fps: float | None) -> Results:
    if isinstance(source, str | Path):
        return read_labels(source, videos=videos, fps=fps)
    if isinstance(source, Results):
        return source
    return Results(
        tuple(replace(row, video=Path(videos or "", row.video).absolute()) for row in as_results(source))
    )


def _telling(events: Columns) -> list[Event]:
    """The best-scored of each class in turn, and among equals the longest. Each class is then in order of time."""
    events = events[np.lexsort((-events.durations_seconds, -events.scores))]
    turns = chain.from_iterable(zip_longest(*(events.events[rows] for rows in events.by_label().values())))
    return sorted(
        islice(filter(None, turns), _MOST_THUMBNAILS),
        key=lambda event: (
            event.label,
            event.extra.get("clock_start", ""),
            event.video,
            event.start_seconds or 0,
        ),
    )


def _recorded(cameras: Cameras) -> str:
    timed = cameras.is_timed(np.arange(len(cameras.readings)))
    starts, lengths = cameras.positions_seconds[timed], cameras.durations_seconds[timed]
    walls = [wall_at_position(position) for position in (*starts, *(starts + lengths))]
    return f"{min(walls):%Y-%m-%d %H:%M} to {max(walls):%Y-%m-%d %H:%M}" if walls else ""


def _shared_folders(videos: Iterable[PurePath]) -> list[str]:
    """The deepest folder that holds all of a drive's videos, for each drive, as their paths begin."""
    by_drive = defaultdict(list)
    for video in videos:
        by_drive[video.drive.casefold()].append(video.parent)
    return [f"{os.path.commonpath(folders)}{os.sep}" for folders in by_drive.values()]


def _plots(evaluation: Evaluation, colours: dict[str, str]) -> list[str]:
    from longwatch.report.plots import evaluation_panels  # Matplotlib is slow to import.

    return [inline(png, "png") for png in evaluation_panels(evaluation, colours)]
