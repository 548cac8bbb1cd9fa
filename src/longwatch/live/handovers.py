"""Files with only a counter in their names: which of them take over from the one before."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from longwatch.clock.chains import natural_order
from longwatch.live.feed import Note
from longwatch.live.files import HANDOVER_SECONDS, LONGEST_HANDOVER_SECONDS, Lane, Recorded, stamp_of

Name = tuple[str | int, ...]

_LEAST_WRITING_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 120.0
_REMEMBERED_NAMES = 16
_MOST_PACE = 2.0
"""Footage that comes faster than this many times real time is being copied, and not recorded."""


class _Writing:
    """How a file has grown since it was found. `heir` has come since, with the next number."""

    def __init__(self, recorded: Recorded, lane: Lane) -> None:
        self.recorded, self.lane = recorded, lane
        self.heir: Recorded | None = None
        self._heir_empty_seconds = 0.0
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
    def is_holding_up_heir(self) -> bool:
        """After one long stall, `has_stopped` would keep the heir's footage waiting for as long."""
        assert self.heir
        written_seconds = max(self._heir_empty_seconds, self.heir.found_seconds)
        return time.monotonic() - written_seconds > LONGEST_HANDOVER_SECONDS

    @property
    def is_over(self) -> bool:
        """Whether no heir can come any more."""
        return self.still_seconds > (
            LONGEST_HANDOVER_SECONDS if self.recorded.is_done else _LONGEST_PAUSE_SECONDS
        )

    @property
    def most_seconds(self) -> float:
        """The most footage that it can hold if it was recorded. Some may date from before the watch."""
        seen_share = max(1 - self._first_bytes / max(self._stamp[0], 1), 1e-6)
        return _MOST_PACE * (self.changed_seconds - self.began_seconds) / seen_share

    def note_growth(self) -> None:
        with suppress(OSError):
            if (stamp := stamp_of(self.recorded.path.stat())) != self._stamp:
                # A write at the very moment that the heir comes is its closing, however long that was held back.
                if not (self.heir and time.monotonic() - self.heir.found_seconds < HANDOVER_SECONDS):
                    self._pause_seconds = max(self._pause_seconds, self.still_seconds)
                self._stamp, self.changed_seconds = stamp, time.monotonic()
            if self.heir and not self.heir.path.stat().st_size:
                self._heir_empty_seconds = time.monotonic()


class Handovers:
    """cam1 and cam2 may as well be two cameras. They are one if the second comes just as the first stops growing.

    Any other file gets a lane of its own, from `new_lane`.
    """

    def __init__(self, new_lane: Callable[[Recorded], Lane], tell: Callable[[Note], None]) -> None:
        self._new_lane, self._tell = new_lane, tell
        self._writings: dict[Name, _Writing] = {}
        self._last_names: deque[Name] = deque(maxlen=_REMEMBERED_NAMES)

    def add(self, recorded: Recorded) -> None:
        for before in filter(None, map(self._writings.get, _names_before(_name_of(recorded)))):
            if not before.heir and recorded.found_seconds - before.began_seconds >= _LEAST_WRITING_SECONDS:
                before.heir = recorded
                return
        self._set_apart(recorded)

    def look(self) -> None:
        for name, writing in list(self._writings.items()):
            if self._writings.get(name) is not writing:
                continue
            writing.note_growth()
            if writing.heir and not self._settle(writing, writing.heir):
                continue
            if writing.heir or writing.is_over:
                self._forget(name)
            else:
                writing.lane.is_held = writing.is_gradual or not writing.recorded.is_done

    def _settle(self, writing: _Writing, heir: Recorded) -> bool:
        """Give the heir its lane. False if it is too soon to tell which."""
        if (
            writing.is_gradual
            and abs(writing.changed_seconds - heir.found_seconds) <= LONGEST_HANDOVER_SECONDS
        ):
            if not writing.has_stopped:
                if not writing.is_holding_up_heir:
                    return False
            elif writing.lane.add(heir, after_seconds=writing.most_seconds):
                self._follow(heir, writing.lane)
                return True
        self._set_apart(heir)
        return True

    def _set_apart(self, recorded: Recorded) -> None:
        name = _name_of(recorded)
        if next(_names_before(name), None) in self._last_names:
            self._tell(Note(f"{recorded.path.parent}: if its numbered files are one camera's, add --join."))
        self._last_names.append(name)
        self._follow(recorded, self._new_lane(recorded))

    def _follow(self, recorded: Recorded, lane: Lane) -> None:
        if overwritten := self._writings.get(name := _name_of(recorded)):
            self._forget(name)
            if overwritten.heir:
                self._set_apart(overwritten.heir)
        self._writings[name] = _Writing(recorded, lane)

    def _forget(self, name: Name) -> None:
        self._writings.pop(name).lane.is_held = False


def _name_of(recorded: Recorded) -> Name:
    return (*natural_order(recorded.path), recorded.path.suffix)


def _names_before(name: Name) -> Iterator[Name]:
    """Those in which one number is less by one, from the last number to the first."""
    for place, part in reversed(list(enumerate(name))):
        if isinstance(part, int):
            yield (*name[:place], part - 1, *name[place + 1 :])
