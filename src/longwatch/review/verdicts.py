"""The label file that every click is saved to. It is an ordinary table, and others may change it meanwhile."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from filelock import FileLock

from longwatch.errors import OutputError
from longwatch.files import atomic_path, check_writable
from longwatch.labels.kept import FINGERPRINT, fingerprint_of
from longwatch.labels.media import Media
from longwatch.labels.notes import Notes
from longwatch.labels.paths import namer
from longwatch.labels.read import load_noting
from longwatch.labels.recognise import OWN_TABLE, recognise
from longwatch.labels.sheet import row_origin
from longwatch.labels.source import Source
from longwatch.labels.table import csv_bytes, table_rows
from longwatch.labels.write import write_files
from longwatch.review.given import same_videos
from longwatch.types import Event, Results

ID = "review_id"
_PATIENCE_SECONDS = 20


def id_of(event: Event) -> str:
    """A verdict keeps the id of the guess that it is on, however it is renamed or trimmed."""
    if known := event.extra.get(ID):
        return known
    content = f"{event.video!s} {event.label} {event.start_seconds} {event.end_seconds} {event.box}"
    return "e" + hashlib.blake2b(content.encode(errors="replace"), digest_size=7).hexdigest()


class Verdicts:
    """Use it on one thread at a time.

    Attributes:
        rows: By id, in the file's order, as of the last `refresh`.
        version: Rises with every change to them.
    """

    def __init__(self, path: Path, videos: Collection[Path]) -> None:
        if path.suffix.lower() != ".csv":
            raise OutputError(
                f"{path}: verdicts are saved as CSV. End the name with .csv; `longwatch convert` makes one."
            )
        check_writable(path)
        self.path, self.version = path, 0
        self.rows: dict[str, Event] = {}
        self._file, self._stamp, self._is_ours = Results(()), self._stamp_now(), True
        self.follow(videos)

    def follow(self, videos: Collection[Path]) -> None:
        """Read the file again, and look among these videos for any that have moved."""
        self._videos = videos
        self._read()
        if self._is_ours and [row.video for row in self.rows.values()] != [row.video for row in self._file]:
            with self.editing():
                pass

    def refresh(self) -> None:
        if self._stamp_now() != self._stamp:
            self._read()

    @contextmanager
    def editing(self) -> Iterator[dict[str, Event]]:
        """Yield the newest rows, with other programs of ours locked out, and save what becomes of them."""
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), timeout=_PATIENCE_SECONDS)
        try:
            with lock:
                self.refresh()
                rows = dict(self.rows)
                yield rows
                self._keep_original()
                table = csv_bytes(table_rows(rows.values(), namer(self.path.parent)))
                write_files({self.path: table}, Results(tuple(rows.values())))
                self.rows, self._stamp, self._is_ours = self._as_saved(rows), self._stamp_now(), True
                self.version += 1
        except OSError as error:
            raise OutputError(f"{self.path}: cannot be written ({error.strerror or error}).") from error

    def _as_saved(self, rows: dict[str, Event]) -> dict[str, Event]:
        """Messages name a row by its place in the file, which saving may change."""
        origins = (row_origin(self.path, number) for number in count(2))
        return {
            name: row if row.origin == origin else replace(row, origin=origin)
            for (name, row), origin in zip(rows.items(), origins, strict=False)
        }

    def _stamp_now(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None

    def _read(self) -> None:
        """A file that has vanished is written again from memory, with the next verdict."""
        if (stamp := self._stamp_now()) is not None:
            if recognise(Source.alone(self.path))[0] != OWN_TABLE:
                raise OutputError(
                    f"{self.path}: is another tool's file, and is not overwritten. Make a table of it with `convert`."
                )
            self._file = load_noting(self.path, None, Media(None, Notes()), Notes())
            self._is_ours = any(ID in row.extra for row in self._file) or not self._file.events
            self.rows = {}
            for row in _followed(self._file.events, self._videos):
                name = id_of(row)
                while name in self.rows:  # a row that was copied in a spreadsheet
                    name += "x"
                self.rows[name] = replace(row, extra={**row.extra, ID: name})
            self.version += 1
        self._stamp = stamp

    def _keep_original(self) -> None:
        """Saving tidies a typed table, and drops its titles and comments."""
        if not self._is_ours and self._stamp:
            names = (self.path.with_suffix(f".before-review{f'-{n}' * (n > 1)}.csv") for n in count(1))
            with atomic_path(next(name for name in names if not os.path.lexists(name))) as scratch:
                scratch.write_bytes(self.path.read_bytes())


def _followed(rows: Collection[Event], videos: Collection[Path]) -> Iterable[Event]:
    """Rows with their videos as they are now called: known by fingerprint if they have one, else by name.

    The others get one, so that they too can follow later.
    """
    fingerprint = cache(fingerprint_of)
    by_fingerprint = cache(lambda: {fingerprint(video): video for video in videos})
    same = same_videos({row.video for row in rows}, videos)
    for row in rows:
        video = same.get(row.video, row.video)
        if (judged := row.extra.get(FINGERPRINT)) and fingerprint(video) != judged:
            video = by_fingerprint().get(judged, row.video)
        own = None if judged else fingerprint(video)
        yield replace(row, video=video, extra={**row.extra, FINGERPRINT: own} if own else row.extra)
