"""Reading a planned video: grey frames at an even rate for analysis, colour pictures for drawing."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from longwatch.errors import VideoError
from longwatch.types import StrPath, UnreadSpan
from longwatch.video.cursor import Cursor
from longwatch.video.damage import Decoded
from longwatch.video.pixels import Converter
from longwatch.video.plan import VideoPlan
from longwatch.video.steps import Probe, Step, choose_probes, chunk_at, steps_around, times_around
from longwatch.video.timeline import US_PER_SECOND

DAMAGED = "the frames are damaged"
# Tables round times to milliseconds, which may put one just before the frame that it names.
_TIME_TOLERANCE_US = 500
# A keyframe takes about as long to decode as this much of the frames between.
_KEYFRAME_COST_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class GreyFrame:
    """The one frame of a step.

    Attributes:
        seconds: The frame's true time, within a step of `step / steps_per_second`.
        luma: Read-only uint8 (height_px, width_px), as displayed. Usually a view of the decoder's memory,
            so rows may be padded. It stays valid for as long as it is held.
        bgr: Makes the picture in colour, on the reader's thread.
    """

    step: int
    seconds: float
    luma: np.ndarray
    bgr: Callable[[], np.ndarray]


class FrameReader:
    """Reads ranges of one video on the calling thread. Ranges in increasing order cost least.

    Args:
        steps_per_second: At most one frame is yielded for each step; none is ever repeated to fill one.
        draft: Faster, with blockier pictures. Times and steps are the same.

    Attributes:
        unread: Spans lost to damage in the ranges read so far. They never overlap `plan.unread`.

    Raises:
        VideoError: The file can no longer be opened.
    """

    def __init__(
        self, path: StrPath, plan: VideoPlan, *, steps_per_second: float = 10, draft: bool = False
    ) -> None:
        if not 0 < steps_per_second < math.inf:
            raise ValueError(f"steps_per_second must be positive, not {steps_per_second}.")
        self._steps_per_second, self._frame_us = steps_per_second, round(plan.frame_seconds * US_PER_SECOND)
        self._usual_wait_us = max(US_PER_SECOND / steps_per_second, 1.5 * self._frame_us)
        self._converter = Converter(plan)
        self._cursor = Cursor(Path(path), plan, needed=self._adopt(plan), draft=draft)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._cursor.close()

    def reset(self, plan: VideoPlan) -> None:
        """Go on as a new reader would, by this or another part of its plan, without the cost of opening the file."""
        self._cursor.reset(plan, self._adopt(plan))

    def _adopt(self, plan: VideoPlan) -> Callable[[int], set[int]]:
        """Returns the times of the frames that a chunk's steps need."""
        self.unread: list[UnreadSpan] = []
        self._plan = plan
        self._steps = steps = lru_cache(3)(
            partial(steps_around, plan, steps_per_second=self._steps_per_second)
        )
        return lambda index: {step.first_us for step in steps(index)}

    def frames(self, start_seconds: float = 0.0, end_seconds: float = math.inf) -> Iterator[GreyFrame]:
        """Yield the first frame of each step whose first frame lies in [start_seconds, end_seconds).

        The bounds are rounded to microseconds. The plan alone says which step a frame is in, so adjacent
        ranges partition the frames of a whole read. If a step's first frame is lost, a later one of that
        step stands in, even past `end_seconds`; if there is none, the step's time goes to `unread`.
        """
        for step in self._steps_within(start_seconds, end_seconds):
            found, near_damage = None, False
            # Packets that vanished leave only a wait, so before one, read on to see whether damage is near.
            waits = step.end_us - step.last_us > self._usual_wait_us
            for decoded in self._cursor.read(step.first_us, step.end_us):
                near_damage |= decoded.near_damage
                if found is None and decoded.frame is not None:
                    luma, bgr = (
                        self._converter.luma(decoded.frame),
                        partial(self._converter.bgr, decoded.frame),
                    )
                    found = GreyFrame(step.number, decoded.time_us / US_PER_SECOND, luma, bgr)
                if found and (not waits or decoded.time_us >= step.last_us):
                    break
            if found:
                if waits and near_damage:
                    self._lose(step.last_us + self._frame_us, step.end_us)
                yield found
            elif step.first_us not in self._cursor.blank_us:
                self._lose(step.first_us, step.end_us)

    def probes(self, start_seconds: float, end_seconds: float, gap_seconds: float) -> list[Probe]:
        """Frames at most `gap_seconds` apart, from the range's first to its last or, if cheaper, the next."""
        steps = list(self._steps_within(start_seconds, end_seconds))
        if gap_seconds > _KEYFRAME_COST_SECONDS:
            steps += islice(self._steps_within(end_seconds, math.inf), 1)
        return choose_probes(self._plan, steps, gap_seconds)

    def _steps_within(self, start_seconds: float, end_seconds: float) -> Iterator[Step]:
        chunks = self._plan.chunks
        for index in range(chunk_at(self._plan, start_seconds), chunk_at(self._plan, end_seconds) + 1):
            start, end = (
                max(start_seconds, chunks[index].start_seconds),
                min(end_seconds, chunks[index].end_seconds),
            )
            if start < end:
                steps = self._steps(index)
                first, stop = (
                    bisect_left(steps, round(bound * US_PER_SECOND), key=lambda step: step.first_us)
                    for bound in (start, end)
                )
                yield from steps[first:stop]

    def _lose(self, start_us: int, end_us: int) -> None:
        start, end = start_us / US_PER_SECOND, min(end_us / US_PER_SECOND, self._plan.duration_seconds)
        end = min([end, *(gap.start_seconds for gap in self._plan.unread if gap.end_seconds > start)])
        if start < end:
            if self.unread and self.unread[-1].start_seconds <= start <= self.unread[-1].end_seconds:
                last = self.unread.pop()
                start, end = last.start_seconds, max(end, last.end_seconds)
            self.unread.append(UnreadSpan(start, end, DAMAGED))


def read_pictures(path: StrPath, plan: VideoPlan, seconds: Sequence[float]) -> Iterator[np.ndarray]:
    """Yield the BGR picture on screen at each time: always one each. Increasing times cost least.

    Times outside the video give its first or last picture. For a lost frame the next sound one stands in
    or, if there is none, the last one before it.

    Raises:
        VideoError: The file cannot be opened, or no frame in it can be decoded.
    """
    times = lru_cache(2)(partial(times_around, plan))
    targets_us = []
    for time in seconds:
        time_us = round(min(max(time, 0), plan.duration_seconds) * US_PER_SECOND) + _TIME_TOLERANCE_US
        times_us = times(chunk_at(plan, time_us / US_PER_SECOND))
        targets_us.append(int(times_us[np.searchsorted(times_us, time_us, "right") - 1]))
    needed, converter = set(targets_us), Converter(plan)
    with closing(Cursor(Path(path), plan, needed=lambda _: needed)) as cursor:
        frame, first_us, last_us = None, 0, -1
        for target_us in targets_us:
            if not first_us <= target_us <= last_us:
                first_us = target_us
                last_us, frame, _ = _nearest_sound_frame(cursor, plan, target_us)
            if frame is None:
                raise VideoError(
                    f"{path}: no frame can be decoded. Check that it plays, and export it again."
                )
            yield converter.bgr(frame)


def _nearest_sound_frame(cursor: Cursor, plan: VideoPlan, time_us: int) -> Decoded:
    """The frame to show at `time_us`, with the last time for which it is the one to show."""
    for decoded in cursor.read(time_us, math.inf):
        if decoded.frame is not None:
            return decoded
    last = None
    for chunk in reversed(plan.chunks[: chunk_at(plan, time_us / US_PER_SECOND) + 1]):
        for decoded in cursor.read(chunk.seek_points[0].time_us, time_us):
            last = decoded.frame or last
        if last is not None:
            break
    return Decoded(round(plan.duration_seconds * US_PER_SECOND), last)
