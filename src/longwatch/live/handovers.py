"""Files with only a counter in their names: which of them take over from the one before."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from longwatch.clock.chains import natural_order
from longwatch.live.feed import Note
from longwatch.live.files import HANDOVER_SECONDS, LONGEST_HANDOVER_SECONDS, Lane, Recorded, stamp_of

_LEAST_WRITING_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 120.0
_REMEMBERED_PATHS = 16
_MOST_PACE = 2.0
"""Footage that comes faster than this many times real time is being copied, and not recorded."""


class _Writing:
    """How a file has grown since it was found. `heir` has come since, with the next number."""

    def __init__(self, recorded: Recorded, lane: Lane) -> None:
        self.recorded, self.lane, self.first_path = recorded, lane, recorded.path
        self.heir: Recorded | None = None
        self.began_seconds = self.changed_seconds = recorded.found_seconds
        self._first_bytes, self._stamp, self._pause_seconds = recorded.stamp[0], recorded.stamp, 0.0

    @property
    def is_gradual(self) -> bool:
        return self.changed_seconds - self.began_seconds >= _LEAST_WRITING_SECONDS

    @property
    def still_seconds(self) -> float:
        return time.monotonic() - self.changed_seconds

    @property
    def has_stopped(self) -> bool:
        """For longer than it ever paused."""
        return self.still_seconds > 1.1 * self._pause_seconds + HANDOVER_SECONDS

    @property
    def most_seconds(self) -> float:
        """The most footage that it can hold if it was recorded. Some may date from before the watch."""
        seen_share = max(1 - self._first_bytes / max(self._stamp[0], 1), 1e-6)
        return _MOST_PACE * (self.changed_seconds - self.began_seconds) / seen_share

    def note_growth(self) -> None:
        with suppress(OSError):
            if (stamp := stamp_of(self.recorded.path.stat())) != self._stamp:
                self._pause_seconds = max(self._pause_seconds, self.still_seconds)
                self._stamp, self.changed_seconds = stamp, time.monotonic()


class Handovers:
    """cam1 and cam2 may as well be two cameras. They are one if the second comes just as the first stops growing.

    Any other file gets a lane of its own, from `new_lane`.
    """

    def __init__(self, new_lane: Callable[[Recorded], Lane], tell: Callable[[Note], None]) -> None:
        self._new_lane, self._tell = new_lane, tell
        self._last_paths: deque[Path] = deque(maxlen=_REMEMBERED_PATHS)
        self._writings: list[_Writing] = []

    def add(self, recorded: Recorded) -> None:
        for one in self._writings:
            if one.is_gradual and not one.heir and _is_next(one.first_path, recorded.path):
                one.heir = recorded
                return
        if any(_is_next(path, recorded.path) for path in self._last_paths):
            self._tell(Note(f"{recorded.path.parent}: if its numbered files are one camera's, add --join."))
        self._last_paths.append(recorded.path)
        self._writings.append(_Writing(recorded, self._new_lane(recorded)))

    def look(self) -> None:
        self._writings = [kept for one in self._writings if (kept := self._advanced(one))]

    def _advanced(self, writing: _Writing) -> _Writing | None:
        """Itself, its heir's once that is settled, or None if no heir can come any more."""
        writing.note_growth()
        lane, heir = writing.lane, writing.heir
        if heir is None:
            patience_seconds = (
                LONGEST_HANDOVER_SECONDS if writing.recorded.is_done else _LONGEST_PAUSE_SECONDS
            )
            is_over = writing.still_seconds > patience_seconds
            lane.is_held = writing.is_gradual and not is_over
            return None if is_over else writing
        if abs(writing.changed_seconds - heir.found_seconds) <= LONGEST_HANDOVER_SECONDS:
            if not writing.has_stopped:
                return writing
            if lane.add(heir, after_seconds=writing.most_seconds):
                return _Writing(heir, lane)
        lane.is_held = False
        return _Writing(heir, self._new_lane(heir))


def _is_next(path: Path, following: Path) -> bool:
    """Whether the names differ in just one number, by one."""
    parts, others = natural_order(path), natural_order(following)
    differing = [pair for pair in zip(parts, others, strict=False) if pair[0] != pair[1]]
    match differing:
        case [(int(number), int(other))]:
            return other == number + 1 and len(parts) == len(others)
    return False
