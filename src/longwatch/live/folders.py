"""Noticing the files that a recorder adds to a folder, or changes there."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from longwatch.clock.chains import natural_order
from longwatch.errors import VideoError
from longwatch.live.files import Recorded, inode_of, stamp_of
from longwatch.video.discover import is_fragment, is_hidden, may_be_video
from longwatch.video.source import unreadable

RECENT_SECONDS = 60.0
"""Of the files that are there at the start, those that changed within this time are read."""
_COARSE_SECONDS = 3.0
"""Some file systems keep a folder's time of change only to 2 s."""
_LATELY_SECONDS = 600.0
_SWEEP_SHARE = 0.01
"""Of the time, what is spent on checking every file, since one may be overwritten in its place."""


@dataclass(slots=True)
class _Listing:
    changed_ns: int = -1
    changed_seconds: float = 0.0
    folders: list[Path] = field(default_factory=list)
    files: dict[str, Recorded] = field(default_factory=dict)


class Folder:
    """A folder and all below it. Most looks cost a `stat` for each folder and each lately changed file.

    Attributes:
        n_earlier: The videos that were finished before the watch began.
        unlisted: The folders that the last look could not list, with the cause.
        refused: Those that have had files of a kind that cannot be followed.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.n_earlier = root, 0
        self.unlisted: dict[Path, VideoError] = {}
        self.refused: dict[Path, VideoError] = {}
        self._listings: dict[Path, _Listing] = {}
        self._lately: dict[Recorded, float] = {}
        self._gone: list[Recorded] = []
        self._sweep_seconds: float | None = None

    @property
    def is_written(self) -> bool:
        """Whether a file has changed in the last ten minutes."""
        return bool(self._lately)

    def look(self) -> list[Recorded]:
        """The files that have something new to read, in the order of their names."""
        began_seconds, is_first = time.monotonic(), self._sweep_seconds is None
        is_sweep = began_seconds >= (self._sweep_seconds or 0)
        added: list[Path] = []
        gone: list[Recorded] = []
        self.unlisted = {}
        folders = set(self._walk(self.root, set(), is_sweep, added, gone))
        for folder in set(self._listings) - folders:
            # A disk that is away for a while must not bring all its files back as new.
            if not any(folder.is_relative_to(unlisted) for unlisted in self.unlisted):
                gone += self._listings.pop(folder).files.values()
        # What was seen to go at the last look may only now be seen to come, and a name may be taken again at once.
        suspects, self._gone = (*self._lately, *self._gone, *gone), gone
        moved = {one.inode: one for one in suspects if one.inode} if added else {}
        found = [one for path in added if (one := self._add(path, moved, is_first))]
        known = (one for folder in folders for one in self._listings[folder].files.values())
        found += [
            one
            for one in (known if is_sweep and not is_first else list(self._lately))
            if self._has_changed(one)
        ]
        now = time.monotonic()
        self._lately.update(dict.fromkeys(found, now))
        self._lately = {
            one: seconds if one.is_done else now
            for one, seconds in self._lately.items()
            if now - seconds < _LATELY_SECONDS
        }
        if is_sweep:
            self._sweep_seconds = now + (now - began_seconds) / _SWEEP_SHARE
        for one in (one for one in found if is_fragment(one.path)):
            one.is_done, folder = True, one.path.parent
            self.refused[folder] = VideoError(
                f"{folder}: its .m4s files cannot be read alone. Watch their playlist's address."
            )
        return sorted((one for one in found if not one.is_done), key=lambda one: natural_order(one.path))

    def _walk(
        self, folder: Path, visited: set[object], is_sweep: bool, added: list[Path], gone: list[Recorded]
    ) -> Iterator[Path]:
        listing, now = self._listings.setdefault(folder, _Listing()), time.monotonic()
        try:
            status = folder.stat()
            if (identity := (status.st_dev, status.st_ino or folder)) in visited:
                return
            visited.add(identity)
            if status.st_mtime_ns != listing.changed_ns:
                listing.changed_ns, listing.changed_seconds = status.st_mtime_ns, now
            if is_sweep or now - listing.changed_seconds < _COARSE_SECONDS:
                with os.scandir(folder) as entries:
                    kinds = {entry.name: entry.is_dir() for entry in entries if not is_hidden(entry.name)}
                listing.folders = [folder / name for name, is_folder in kinds.items() if is_folder]
                added += [folder / name for name in kinds.keys() - listing.files.keys() if not kinds[name]]
                gone += [listing.files.pop(name) for name in listing.files.keys() - kinds.keys()]
        except OSError as error:
            if folder == self.root or not isinstance(error, FileNotFoundError):
                self.unlisted[folder] = unreadable(folder, error)
            return
        yield folder
        for below in listing.folders:
            yield from self._walk(below, visited, is_sweep, added, gone)

    def _add(self, path: Path, moved: dict[int, Recorded], is_first: bool) -> Recorded | None:
        """Note a new name. Returns the file if it is to be read."""
        try:
            recorded = Recorded.of(path)
        except OSError:
            return None
        files, old = self._listings[path.parent].files, moved.pop(recorded.inode, None)
        # A deleted file's number is soon given to another, so the number alone shows nothing.
        is_same = old and (
            not old.is_done
            or old.stamp == recorded.stamp
            or (recorded.stamp[0] > old.stamp[0] and old.goes_on_in(path))
        )
        if old and is_same and (old.path == path or inode_of(old.path) != old.inode):
            if (listing := self._listings.get(old.path.parent)) and listing.files.get(old.path.name) is old:
                del listing.files[old.path.name]
            old.path, files[path.name] = path, old
            return None
        files[path.name], recorded.is_done, (size_bytes, changed_ns) = recorded, True, recorded.stamp
        if not may_be_video(path):
            self._lately |= {} if size_bytes else {recorded: time.monotonic()}  # it may yet become one
        elif is_first and time.time() - changed_ns / 1e9 > RECENT_SECONDS:
            self.n_earlier += 1
        else:
            recorded.is_done = False
            return recorded
        return None

    def _has_changed(self, recorded: Recorded) -> bool:
        with suppress(OSError):
            if recorded.is_done and stamp_of(status := recorded.path.stat()) != recorded.stamp:
                if not recorded.goes_on_in(recorded.path):
                    recorded.n_packets = 0
                recorded.stamp, recorded.inode = stamp_of(status), status.st_ino
                recorded.found_seconds = time.monotonic()
                recorded.is_done = not may_be_video(recorded.path)
                return not recorded.is_done
        return False
