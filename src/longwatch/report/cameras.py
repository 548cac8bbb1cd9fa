"""Videos sorted into cameras, each with a place on its camera's line of time."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from longwatch.clock.names import read_name
from longwatch.labels.rows import wall_of
from longwatch.metrics.precision import Floats
from longwatch.pipeline.clipnames import video_names
from longwatch.spans import Span, join_spans, other_spans
from longwatch.types import Event, Reading
from longwatch.video.discover import KEPT_SUFFIX
from longwatch.wording import clock, printable

DAY_SECONDS = 86400
CAMERA_SECONDS = 4_000_000 * DAY_SECONDS
"""Cameras lie this far apart on one line: more than a calendar's years, and a whole number of days."""

_FIRST_DAY = datetime.min
_LONE_FAILURE_SECONDS = 60.0


class Cameras:
    """A video's *position* is what its clock showed at its first frame, in seconds, plus its camera's offset.

    Videos without a clock time make cameras of their own, in which they lie end to end.

    Attributes:
        readings: One a video. Those that the account lacks are made from the events, as never searched.
        names: One a camera, as is `timed`.
        camera_of: One a video, as are `video_names` and `positions_seconds`.
        durations_seconds: One a video. For one that failed, it is a guess.
    """

    def __init__(self, account: Sequence[Reading], events: Iterable[Event] = ()) -> None:
        self.readings = [*account, *_unaccounted(account, events)]
        self.numbers = {reading.video: number for number, reading in enumerate(self.readings)}
        self.video_names = [printable(name) for name in video_names(self.numbers).values()]
        members = defaultdict(list)
        for number, reading in enumerate(self.readings):
            folder = reading.video.parent
            key = (
                (*folder.parts, "") if folder.name.endswith(KEPT_SUFFIX) else read_name(reading.video).camera
            )
            members[reading.clock_start is None, key].append(number)
        self.members = [members[key] for key in sorted(members)]
        self.timed = [not untimed for untimed, _ in sorted(members)]
        self.names = self._names([parts for _, parts in sorted(members)])
        self.durations_seconds = np.zeros(len(self.readings))
        self.camera_of = np.zeros(len(self.readings), np.intp)
        self.positions_seconds = np.zeros(len(self.readings))
        for camera, numbers in enumerate(self.members):
            starts = np.array([_wall_seconds(self.readings[number].clock_start) for number in numbers])
            lengths = _lengths_seconds([self.readings[number] for number in numbers], starts)
            self.camera_of[numbers], self.durations_seconds[numbers] = camera, lengths
            self.positions_seconds[numbers] = camera * CAMERA_SECONDS + (
                starts if self.timed[camera] else np.cumsum(lengths) - lengths
            )

    def spans(self, kind: str) -> Floats:
        """The positions of the time that was `read`, `unread` or `unasked`, (n, 2)."""
        spans = [
            (position + start, position + end)
            for position, length, reading in zip(
                self.positions_seconds.tolist(), self.durations_seconds.tolist(), self.readings, strict=True
            )
            for start, end in _spans_of(reading, length, kind)
        ]
        return np.array(spans, np.float64).reshape(-1, 2)

    def is_timed(self, videos: NDArray[np.intp]) -> NDArray[np.bool_]:
        return np.array(self.timed, np.bool_)[self.camera_of[videos]]

    def moment(self, video: int, seconds: float) -> str:
        """A time in a video, by the clock if that is known."""
        if not self.timed[self.camera_of[video]]:
            return clock(seconds)
        return f"{wall_at_position(self.positions_seconds[video] + seconds):%Y-%m-%d %H:%M:%S}"

    def _names(self, keys: Sequence[tuple[str, ...]]) -> list[str]:
        """From the folders and the parts of file names that tell the cameras apart."""
        choices = []
        for (*parts, extension), numbers in zip(keys, self.members, strict=True):
            first, own = self.readings[numbers[0]], self.video_names[numbers[0]]
            for shared in first.video.parts[: -own.count("/") - 1]:
                parts = parts[1:] if parts[:1] == [shared] else parts
            told = [printable(part).strip("-_. ") for part in parts]
            name = "/".join(filter(None, told)) or printable(first.video.parent.name) or "videos"
            lone = not numbers[1:] and not first.clock_start
            choices.append((own,) if lone else (name, f"{name} ({printable(extension).lstrip('.')})", own))
        counts = Counter(name for names in choices for name in names)
        return [next((name for name in names if counts[name] == 1), names[-1]) for names in choices]


def wall_at_position(position_seconds: float) -> datetime:
    seconds = min(position_seconds % CAMERA_SECONDS, (datetime.max - _FIRST_DAY).days * DAY_SECONDS)
    return _FIRST_DAY + timedelta(seconds=seconds)


def _wall_seconds(wall: datetime | None) -> float:
    return (wall.replace(tzinfo=None) - _FIRST_DAY).total_seconds() if wall else math.nan


def _lengths_seconds(readings: Sequence[Reading], starts_seconds: Floats) -> Floats:
    """Of one camera's files. One that failed lasts as its name says, or as the others do, up to the next one."""
    lengths, later = np.array([one.duration_seconds for one in readings], np.float64), np.sort(starts_seconds)
    usual = np.median(lengths[lengths > 0]) if lengths.any() else _LONE_FAILURE_SECONDS
    for number, reading in enumerate(readings):
        if reading.error:
            start = starts_seconds[number]
            room = later[np.searchsorted(later, start, "right") :][:1] - start
            lengths[number] = min([max(read_name(reading.video).length_seconds or usual, 1), *room])
    return lengths


def _spans_of(reading: Reading, length_seconds: float, kind: str) -> Sequence[Span]:
    unread = [(0, length_seconds)] if reading.error else [span[:2] for span in reading.unread]
    if kind == "read":
        return other_spans(join_spans([*unread, *reading.unasked]), reading.duration_seconds)
    return unread if kind == "unread" else reading.unasked


def _unaccounted(account: Sequence[Reading], events: Iterable[Event]) -> list[Reading]:
    known, rows_of = {reading.video for reading in account}, defaultdict(list)
    for event in events:
        if event.video not in known:
            rows_of[event.video].append(event)
    readings = []
    for video, rows in sorted(rows_of.items()):
        seconds, start = max(1.0, *(row.end_seconds or 0 for row in rows)), None
        with suppress(OverflowError):
            start = (wall := wall_of(rows[0])) and wall - timedelta(seconds=rows[0].start_seconds or 0)
        readings.append(
            Reading(video=video, duration_seconds=seconds, unasked=((0, seconds),), clock_start=start)
        )
    return readings
