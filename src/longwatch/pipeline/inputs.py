"""What the commands that read videos share: listing the paths, and turning volumes into events."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np

from longwatch.geometry import Extents
from longwatch.pipeline.footage import Footage
from longwatch.types import Box, Event, StrPath, UnreadSpan, one_or_many
from longwatch.video.discover import find_videos

Paths = StrPath | Iterable[StrPath]

_START = attrgetter("start_seconds")


def list_paths(paths: Paths) -> list[Path]:
    """The videos among files and folders."""
    return [path.absolute() for path in find_videos(one_or_many(paths))]


def limits_of(footage: Footage) -> Extents:
    """The whole of a video, as a volume."""
    assert footage.plan is not None
    return np.array(
        [[0, 0, 0], [footage.duration_seconds, footage.plan.height_px, footage.plan.width_px]], np.float64
    )


def event_of(
    footage: Footage, label: str, volume: Extents, score: float, gaps: Sequence[UnreadSpan] | None = None
) -> Event:
    """A volume as an event of one video. Pass `footage.gaps` when making many, to work them out only once."""
    (start, top, left), (end, bottom, right) = np.clip(volume, *limits_of(footage)).tolist()
    gaps = footage.gaps if gaps is None else gaps
    # Nothing is claimed about time that was not seen.
    if (after := bisect_right(gaps, start, key=_START)) and start < gaps[after - 1].end_seconds < end:
        start = gaps[after - 1].end_seconds
    if (after := bisect_left(gaps, end, key=_START)) and end <= gaps[after - 1].end_seconds:
        end = gaps[after - 1].start_seconds if start < gaps[after - 1].start_seconds else end
    top, left, bottom, right = map(round, (top, left, bottom, right))
    box = Box(left, top, max(right - left, 1), max(bottom - top, 1))
    return Event(
        video=footage.path,
        label=label,
        start_seconds=round(start, 3),
        end_seconds=round(end, 3),
        score=float(score),
        box=box,
    )
