"""Following a camera's files, one after another, each as it grows."""

import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Self

from longwatch.errors import VideoError
from longwatch.live.feed import Closing, Failure, Item, Note, Opening, Outage, Resumption
from longwatch.video.arriving import Arrival, track_of
from longwatch.video.growing import Growing, Sample, access_to
from longwatch.video.source import open_video, read_packets, unreadable

FINISHED_SECONDS = 30.0
"""A file that has not grown for this long is taken to be finished. If it grows again, the rest is read then."""
_PATIENCE = 4
"""It is given this many times as long where waiting costs little: a recorder may hold back a minute or two."""
POLL_SECONDS = 0.1
HANDOVER_SECONDS, LONGEST_HANDOVER_SECONDS = 0.3, 3.0
_RENAMING_SECONDS = 3.0
_NOTE_SECONDS = 5.0
_IDLE_SECONDS = 120.0
_STOPPED = "the recorder has stopped"


@dataclass(slots=True, eq=False)
class Recorded:
    """A file, and how much of it has been read.

    Attributes:
        stamp: Its size and time of change, as last seen.
        sample: The last bytes that were read.
    """

    path: Path
    stamp: tuple[int, int]
    inode: int
    is_done: bool = False
    n_packets: int = 0
    sample: Sample | None = None
    found_seconds: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path, stamp_of(status), status.st_ino)

    def goes_on_in(self, path: Path) -> bool:
        if self.sample and self.sample.content:
            with suppress(OSError), path.open("rb") as file:
                return self.sample.is_in(file)
        return False


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


class Lane:
    """Files to be read in order. If it `waits`, more may be added until it has been empty for two minutes.

    Attributes:
        is_held: It stays open for now, whether it waits or not.
    """

    def __init__(self, first: Recorded, stop: threading.Event, *, waits: bool) -> None:
        self._pending, self._stop, self._waits = deque([first]), stop, waits
        self.is_held, self._is_open, self._lock = False, True, threading.Lock()
        self._after_seconds: dict[Recorded, float] = {}
        self._stamp, self._changed_seconds, self._grew_seconds = first.stamp, 0.0, 0.0

    def add(self, recorded: Recorded, after_seconds: float = 0.0) -> bool:
        """False if it takes no more. `after_seconds` is as for `Opening`."""
        with self._lock:
            if self._is_open:
                self._after_seconds[recorded] = after_seconds
                self._pending.append(recorded)
            return self._is_open

    def __iter__(self) -> Iterator[Item]:
        idle_seconds, outage = time.monotonic(), None
        while not self._stop.is_set() and self._is_open:
            if self._pending:
                recorded = self._pending.popleft()
                try:
                    yield from self._read(recorded)
                except VideoError as error:
                    self._after_seconds.clear()
                    if not self._stop.is_set():
                        yield Failure(str(recorded.path), error)
                recorded.is_done, idle_seconds = recorded not in self._pending, time.monotonic()
                was_recording = self._grew_seconds > recorded.found_seconds + _NOTE_SECONDS
                outage = Outage(str(recorded.path), _STOPPED) if self._waits and was_recording else None
            elif outage and time.monotonic() - self._changed_seconds > _PATIENCE * FINISHED_SECONDS:
                # An MP4 is read as soon as it is closed, which may be before the next is found.
                yield outage
                outage = None
            elif self.is_held or (self._waits and time.monotonic() - idle_seconds <= _IDLE_SECONDS):
                self._stop.wait(POLL_SECONDS)
            else:
                with self._lock:
                    self._is_open = bool(self._pending)

    def _read(self, recorded: Recorded) -> Iterator[Item]:
        self._stamp = recorded.stamp
        # A file server's clock may be wrong, so a file that has already grown against it is judged by ours alone.
        age_seconds = 0 if recorded.n_packets else max(time.time() - recorded.stamp[1] / 1e9, 0)
        self._changed_seconds = time.monotonic() - age_seconds
        in_order = yield from self._await(recorded)
        recorded.stamp = self._stamp
        try:
            if not in_order:
                yield from self._packets(recorded, None)
                with recorded.path.open("rb") as whole:
                    recorded.sample = Sample.before(whole, recorded.stamp[0])
                return
            with recorded.path.open("rb", buffering=0) as file:
                growing = Growing(file, lambda: self._may_grow(recorded, file))
                try:
                    yield from self._packets(recorded, growing)
                finally:
                    # Whatever was added after the last read makes it differ from this, and is read in its turn.
                    recorded.stamp, recorded.sample = self._stamp, growing.tail
                    if growing.is_overwritten:
                        recorded.n_packets, recorded.found_seconds = 0, time.monotonic()
                        self._pending.append(recorded)
        except FileNotFoundError as error:
            if not recorded.n_packets:
                raise VideoError(f"{recorded.path}: was deleted before it could be read.") from error
        except OSError as error:
            raise unreadable(recorded.path, error) from error

    def _await(self, recorded: Recorded) -> Generator[Item, None, bool]:
        """Wait until it can be read, or never will. Returns whether it is read as it grows."""
        is_noted = False
        while True:
            try:
                self._note_change(recorded.path.stat())
                access = access_to(recorded.path)
            except OSError:
                access = "not yet"  # if it is not being renamed, opening it names the cause
            now = time.monotonic()
            if access != "not yet":
                return access == "in order"
            # Once the next has begun, this one may still get its index, so it is given some time.
            patience_seconds = _RENAMING_SECONDS if self._pending else _PATIENCE * FINISHED_SECONDS
            if (
                now - self._changed_seconds > patience_seconds
                and now - recorded.found_seconds > _RENAMING_SECONDS
            ):
                return False
            if not is_noted and self._stamp[0] and now - recorded.found_seconds > _NOTE_SECONDS:
                is_noted = True
                yield Note(
                    "An ordinary MP4 can be read only once it is finished, so its events come late. "
                    "Record to MPEG-TS, Matroska or fragmented MP4 to get them within seconds."
                )
            if self._stop.wait(POLL_SECONDS):
                if self._stamp[0]:
                    error = VideoError(f"{recorded.path}: was not read, as it was still unfinished.")
                    yield Failure(str(recorded.path), error)
                return False

    def _packets(self, recorded: Recorded, growing: Growing | None) -> Iterator[Item]:
        container, stream = open_video(recorded.path, growing)
        n_old, n_packets = recorded.n_packets, 0
        with container:
            track, after_seconds = (
                track_of(container, stream, is_live=False),
                self._after_seconds.pop(recorded, 0),
            )
            yield Opening(track, recorded.path, resumes=bool(n_old), after_seconds=after_seconds)
            try:
                for n_packets, packet in enumerate(read_packets(container, stream), 1):
                    if self._stop.is_set():
                        return
                    if n_packets == n_old + 1 and n_old:
                        yield Resumption()
                    yield Arrival(packet, time.monotonic())
            except OSError:
                yield Closing()
                raise
        if self._stop.is_set():
            return
        recorded.n_packets = max(n_packets, n_old)
        yield Closing()

    def _note_change(self, status: os.stat_result) -> None:
        if stamp_of(status) != self._stamp:
            self._stamp = stamp_of(status)
            self._changed_seconds = self._grew_seconds = time.monotonic()

    def _may_grow(self, recorded: Recorded, file: BinaryIO) -> bool:
        self._note_change(status := os.fstat(file.fileno()))
        now = time.monotonic()
        still_seconds = now - self._changed_seconds
        # If both go on growing they are two cameras' files, and the rest of this one gets a lane of its own.
        is_followed = bool(self._pending) and (
            still_seconds > HANDOVER_SECONDS
            or now - self._pending[0].found_seconds > LONGEST_HANDOVER_SECONDS
        )
        patience_seconds = FINISHED_SECONDS * (_PATIENCE if self._waits else 1)
        if still_seconds > 1 and inode_of(recorded.path) not in (None, status.st_ino):
            return False  # another has taken its name
        return not (is_followed or still_seconds > patience_seconds or self._stop.wait(POLL_SECONDS))
