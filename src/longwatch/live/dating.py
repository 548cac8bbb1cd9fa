"""The clock times of live footage, and of the gaps in it."""

import math
import time
from collections import deque
from dataclasses import replace

from longwatch.clock.chains import File, chain_files
from longwatch.clock.when import When
from longwatch.clock.zones import Zone, stamp_at, wall_at
from longwatch.errors import VideoError
from longwatch.live.notices import Gap
from longwatch.pipeline.footage import Footage
from longwatch.video.timeline import UNRECORDED

_ANCHOR_SECONDS = 60.0


def instant_of(monotonic_seconds: float) -> float:
    return time.time() - (time.monotonic() - monotonic_seconds)


class Anchor:
    """The instant of a stream's second 0. A frame is never early, so the promptest one shows it best.

    Only the last two minutes count, since the camera's clock drifts from ours.
    """

    def __init__(self) -> None:
        self._by_minute: deque[tuple[int, float]] = deque(maxlen=2)

    @property
    def instant(self) -> float | None:
        return min((instant for _, instant in self._by_minute), default=None)

    def note(self, seconds: float, arrived_monotonic_seconds: float) -> None:
        minute, instant = (
            math.floor(seconds / _ANCHOR_SECONDS),
            instant_of(arrived_monotonic_seconds) - seconds,
        )
        if self._by_minute and self._by_minute[-1][0] == minute:
            instant = min(instant, self._by_minute.pop()[1])
        self._by_minute.append((minute, instant))


def date_file(footage: Footage, before: Footage | None, when: When) -> bool:
    """Give a file its start, if it has one. Returns whether it follows the one before without a break."""
    files = [
        File(one.path, one.duration_seconds, one.plan.creation_time)
        for one in (before, footage)
        if one and one.plan
    ]
    chains = chain_files(files, when)
    start = next(start for chain in chains for number, start in chain if number == len(files) - 1)
    footage.notes += [start.note] if start.note else []
    if start.instant is not None:
        footage.clock_start = wall_at(start.instant, when.zone)
    elif when.period:
        raise VideoError(f"{footage.path}: cannot be searched by clock time, as its start is unknown.")
    return [link.number for link in chains[0]] == [0, 1]


def gap_between(before: Footage, after: Footage, zone: Zone) -> Gap | None:
    if not (before.clock_start and after.clock_start):
        return None
    if before.clock_start.timestamp() + before.duration_seconds >= after.clock_start.timestamp():
        return None
    clock_start, clock_end = _stamp(before, before.duration_seconds, zone), _stamp(after, 0, zone)
    return Gap(source=str(after.path), reason=UNRECORDED, clock_start=clock_start, clock_end=clock_end)


def dated(gap: Gap, footage: Footage | None, zone: Zone) -> Gap:
    """A gap within some footage, with its clock times if they are known."""
    clock_start, clock_end = (
        _stamp(footage, seconds, zone) for seconds in (gap.start_seconds, gap.end_seconds)
    )
    return replace(gap, clock_start=clock_start, clock_end=clock_end)


def _stamp(footage: Footage | None, seconds: float | None, zone: Zone) -> str | None:
    if seconds is None or not (footage and footage.clock_start):
        return None
    return stamp_at(footage.clock_start.timestamp() + seconds, zone)
