"""Cutting events out as files that play anywhere."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import UnreadWarning, VideoError
from longwatch.files import atomic_path, check_writable
from longwatch.labels.joins import group_rows
from longwatch.labels.paths import absolute
from longwatch.labels.read import read_labels
from longwatch.motion.settings import MotionSettings
from longwatch.pipeline.clipnames import Namer, clip_stem, video_names
from longwatch.pipeline.library import open_library
from longwatch.pipeline.shots import Shot, box_painter, fault_of, reel_painter, shots_of
from longwatch.types import Event, Progress, StrPath, UnreadSpan, as_results
from longwatch.video.cut import copy_excerpts
from longwatch.video.plan import Chunk
from longwatch.video.recode import Painter, Picture, recode_excerpts
from longwatch.video.timeline import US_PER_SECOND

_STAGE = "Cutting"


@dataclass(frozen=True, slots=True, kw_only=True)
class Clip:
    """One file that was written.

    Attributes:
        events: The rows that it shows.
        copied: Whether its pictures are the source's own, not encoded again.
        unread: Time that it should show and cannot, with the video that lacks it.
    """

    path: Path
    events: tuple[Event, ...]
    duration_seconds: float
    copied: bool
    unread: tuple[tuple[Path, UnreadSpan], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Clips:
    """The files that were written, and a line for each video or event that could not be shown."""

    made: tuple[Clip, ...]
    errors: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return not self.errors and not any(clip.unread for clip in self.made)


class _Order(NamedTuple):
    """A file to be written."""

    path: Path
    mark: str
    events: Sequence[Event]


def clips(
    events: StrPath | Event | Iterable[Event],
    out: StrPath,
    *,
    padding_seconds: float = 2.0,
    box: bool = False,
    reel: bool = False,
    reencode: bool = False,
    videos: StrPath | None = None,
    fps: float | None = None,
    raw_fps: float | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Clips:
    """Write an MP4 of each event into the folder `out`. A bad video or time is listed, and stops nothing.

    Args:
        events: A file or folder for `read_labels`, or events. Those without a label or with the verdict
            "no" are skipped. The rows of an event that spans files make one clip.
        padding_seconds: Shown before and after each event, as far as its video goes.
        box: Draw each event's box and label while it lasts.
        reel: Write one captioned file, `reel.mp4`, in place of many.
        reencode: Give H.264 with nothing hidden before its start, even where the pictures could be copied.
        videos: The folder that a file's video names are relative to.
        fps: The rate at which a file counts frames, if it does. By default, each video's timestamps.
        raw_fps: The frame rate of streams without timestamps, as it was given when the events were found.

    Raises:
        LabelError: The events cannot be read.
        OutputError: The folder or the index cannot be written.
    """
    if not 0 <= padding_seconds < math.inf:
        raise ValueError(f"padding_seconds must be 0 or more, not {padding_seconds}.")
    folder = Path(out).absolute()
    check_writable(folder / "clip.mp4")
    given = read_labels(events, videos=videos, fps=fps) if isinstance(events, str | Path) else events
    rows = [replace(row, video=absolute(row.video)) for row in as_results(given)]
    namer = Namer(folder, {row.video for row in rows})
    rows = [row for row in rows if row.label and row.verdict != "no"]
    names = video_names(row.video for row in rows)
    with open_library(index, jobs, MotionSettings(), progress) as library:
        footage = dict(zip(names, library.open(list(names), raw_fps), strict=True))
        faults = [fault_of(row, footage[row.video]) for row in rows]
        rows = [row for row, fault in zip(rows, faults, strict=True) if not fault]
        if reel:
            orders = [_Order(*namer.claim("reel", None), rows)] if rows else []
        else:
            orders = [_order(group, names, namer) for group in group_rows(rows)]
        threads = math.ceil(library.runner.jobs / max(1, len(orders)))

        def known_sound(chunk: Chunk) -> bool:
            return not chunk.broken and library.store.known_sound(chunk.fingerprint)

        def make(order: _Order) -> Clip | str:
            shots, gaps = shots_of(order.events, footage, padding_seconds)
            paint = box_painter(shots) if box else None
            if reel:
                paint = _reporting(reel_painter(shots, names, padding_seconds, box), shots, library.progress)
            try:
                clip = _cut(order, shots, paint, None if paint or reencode else known_sound, threads)
            except VideoError as error:
                return str(error)
            return replace(
                clip,
                unread=tuple(
                    gap for gap in (*gaps, *clip.unread) if gap[1].end_seconds - gap[1].start_seconds > 0.001
                ),
            )

        made = []
        for number, result in enumerate(map(make, orders) if reel else library.runner.map(make, orders), 1):
            if isinstance(result, Clip):
                made.append(result)
            else:
                faults.append(result)
            library.progress(_STAGE, number, len(orders))
    result_of_all = Clips(made=tuple(made), errors=tuple(dict.fromkeys(filter(None, faults))))
    if not result_of_all.complete:
        warnings.warn(
            "Some events are not shown in full; see `errors` and each clip's `unread`.",
            UnreadWarning,
            stacklevel=2,
        )
    return result_of_all


def _order(rows: Sequence[Event], names: Mapping[Path, str], namer: Namer) -> _Order:
    first = rows[0]
    subject = os.path.realpath(first.video), first.label, round((first.start_seconds or 0) * 1000)
    return _Order(*namer.claim(clip_stem(names[first.video], first), subject), rows)


def _cut(
    order: _Order,
    shots: Sequence[Shot],
    paint: Painter | None,
    known_sound: Callable[[Chunk], bool] | None,
    threads: int,
) -> Clip:
    """Without `known_sound`, no copy is tried."""
    excerpts, lost = [shot.excerpt for shot in shots], []
    with atomic_path(order.path) as scratch:
        copied_seconds = known_sound and copy_excerpts(
            excerpts, scratch, comment=order.mark, known_sound=known_sound
        )
        if not copied_seconds:
            lost = recode_excerpts(excerpts, scratch, comment=order.mark, paint=paint, threads=threads)
    return Clip(
        path=order.path,
        events=tuple(order.events),
        duration_seconds=copied_seconds or sum(excerpt.duration_us for excerpt in excerpts) / US_PER_SECOND,
        copied=bool(copied_seconds),
        unread=tuple(lost),
    )


def _reporting(paint: Painter, shots: Sequence[Shot], progress: Progress) -> Painter:
    """A reel is one long task, so its progress is told by its pictures."""
    offsets_us = [0, *accumulate(shot.excerpt.duration_us for shot in shots)]

    def reporting(index: int, seconds: float, picture: Picture) -> Picture:
        done_us = offsets_us[index] + seconds * US_PER_SECOND - shots[index].excerpt.start_us
        progress(_STAGE, done_us / offsets_us[-1], 1)
        return paint(index, seconds, picture)

    return reporting
