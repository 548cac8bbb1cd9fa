"""What label formats need to know of a video: the times of its frames, its size and its length."""

import math
import os
from array import array
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from longwatch.errors import LabelError, OptionError, VideoError
from longwatch.labels.notes import Notes

if TYPE_CHECKING:
    from longwatch.video.glance import Glance
    from longwatch.video.plan import VideoPlan

Size = tuple[float, float]
"""A picture's width and height in pixels."""


class Frames(NamedTuple):
    """Frame numbers, from 0, to seconds and back: by `starts_seconds` as far as they go, then at `fps`."""

    fps: float
    starts_seconds: Sequence[float] = (0.0,)

    @classmethod
    def of(cls, plan: "VideoPlan") -> Self:
        from longwatch.video.steps import frame_times_us
        from longwatch.video.timeline import US_PER_SECOND

        starts = frame_times_us(plan.chunks) / US_PER_SECOND
        return cls(round(1 / plan.frame_seconds, 5), array("d", starts.tobytes()))

    @property
    def steady(self) -> bool:
        """Whether the rate alone puts every frame in its place."""
        return all(abs(start * self.fps - frame) < 0.4 for frame, start in enumerate(self.starts_seconds))

    def seconds(self, frame: float) -> float:
        known = max(0, min(int(frame), len(self.starts_seconds) - 1))
        return self.starts_seconds[known] + (frame - known) / self.fps

    def nearest(self, seconds: float) -> int:
        starts = self.starts_seconds
        if seconds >= starts[-1]:
            return len(starts) - 1 + round((seconds - starts[-1]) * self.fps)
        after = max(1, bisect(starts, seconds))
        return after - (seconds - starts[after - 1] < starts[after] - seconds)


class Media:
    """Reads through each video at most once, and only when asked about it. A video need not be there."""

    def __init__(self, fps: float | None, notes: Notes) -> None:
        if fps is not None and not 0 < fps < math.inf:
            raise OptionError(f"--fps {fps:g} is no frame rate. Give a number above 0, such as 25.")
        self.fps, self._notes = fps, notes
        self._plans: dict[Path, VideoPlan | None] = {}
        self._frames: dict[Path, Frames | None] = {}

    def size(self, video: Path) -> Size | None:
        return (plan.width_px, plan.height_px) if (plan := self._plan(video)) else None

    def duration_seconds(self, video: Path) -> float | None:
        return plan.duration_seconds if (plan := self._plan(video)) else None

    def glance(self, video: Path) -> "Glance | None":
        if os.path.isfile(video):  # noqa: PTH113
            from longwatch.video.glance import glance_at

            with suppress(VideoError):
                return glance_at(video)
        return None

    def own_frames(self, video: Path) -> Frames | None:
        """From the video's timestamps; None if it is absent, unreadable or has no rate."""
        if video not in self._frames:
            plan = self._plan(video)
            self._frames[video] = Frames.of(plan) if plan and not plan.rate_is_guessed else None
        return self._frames[video]

    def frames(self, video: Path, where: object, stated_fps: float | None = None) -> Frames:
        """By the rate that the user gave, else the video's timestamps, else the rate that a file states."""
        own = self.own_frames(video)
        if self.fps and own and not math.isclose(self.fps, own.fps, rel_tol=1e-4):
            self._notes.add(f"Frames are counted at --fps {self.fps:g}, though a video has another rate.")
        if own and not self.fps:
            return own
        if not (fps := self.fps or stated_fps):
            fault = "gives none" if os.path.isfile(video) else "is not there"  # noqa: PTH113
            raise LabelError(
                f"{where}: counts frames, so it needs the frame rate, and {video} {fault}. "
                "Give the videos' folder with --videos, or the rate with --fps."
            )
        return Frames(checked_rate(fps))

    def _plan(self, video: Path) -> "VideoPlan | None":
        if video not in self._plans:
            self._plans[video] = None
            if os.path.isfile(video):  # noqa: PTH113 - Path.is_file raises on an overlong or forbidden path.
                from longwatch.video.plan import plan_video

                try:
                    self._plans[video] = plan_video(video, raw_fps=self.fps)
                except VideoError:
                    self._notes.count("Nothing could be taken from {} that cannot be read.", "video")
        return self._plans[video]


def checked_rate(fps: float | str) -> float:
    if not 0 < float(fps) < math.inf:
        raise ValueError(f"{fps} is no frame rate")
    return float(fps)
