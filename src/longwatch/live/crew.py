"""The threads of a watch: two for each camera, and one that gives new files to them."""

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from longwatch.clock.chains import camera_of
from longwatch.clock.names import read_name
from longwatch.errors import VideoError
from longwatch.live.camera import Brief, Camera
from longwatch.live.feed import Failure, Item, Note
from longwatch.live.files import Lane, Recorded, stamp_of
from longwatch.live.folders import Folder
from longwatch.live.streams import Stream
from longwatch.pipeline.footage import Footage
from longwatch.video.address import Address
from longwatch.wording import counted

_LOOK_SECONDS = 0.2
_MOST_CAMERAS = 10_000
_FILE_PACKETS = 64
_STREAM_PACKETS = 2000
"""A minute or more, so that a busy moment, or compiling on a first run, loses nothing."""


class _Pair:
    """One thread reads a source as fast as it comes. The other decodes and searches."""

    def __init__(
        self,
        feed: Iterable[Item],
        n_ahead: int,
        camera: Camera,
        stop: threading.Event,
        guarded: Callable[[Callable[[], None]], threading.Thread],
    ) -> None:
        self._feed, self._camera, self._stop = feed, camera, stop
        self._inbox: queue.Queue[Item] = queue.Queue(n_ahead)
        self._is_searching, self._began_seconds = True, time.monotonic()
        self.reader = guarded(self._read)
        self.searcher = guarded(self._search)

    @property
    def is_behind(self) -> bool:
        return (
            self._inbox.qsize() > _FILE_PACKETS // 2 or time.monotonic() - self._began_seconds < _LOOK_SECONDS
        )

    def _read(self) -> None:
        for item in self._feed:
            while self._is_searching:
                with suppress(queue.Full):
                    self._inbox.put(item, timeout=_LOOK_SECONDS)
                    break

    def _search(self) -> None:
        try:
            # A stream's reader may be held up by the network, and is not waited for.
            while not ((self._stop.is_set() or not self.reader.is_alive()) and self._inbox.empty()):
                try:
                    item = self._inbox.get(timeout=_LOOK_SECONDS / 2)
                except queue.Empty:
                    self._camera.wait()
                else:
                    self._camera.take(item, more_waits=not self._inbox.empty())
            self._camera.finish()
        finally:
            self._is_searching = False


class Crew:
    """`fail` is told of any exception on its threads."""

    def __init__(self, brief: Brief, stop: threading.Event, fail: Callable[[BaseException], None]) -> None:
        self._brief, self._stop, self._fail = brief, stop, fail
        self._pairs: list[_Pair] = []
        self._lanes: dict[tuple[str, ...], tuple[Lane, list[Footage]]] = {}
        self._refused: set[Path] = set()
        self._unstarted: deque[tuple[Lane, list[Footage]]] = deque()
        self._most_behind = max(4, os.cpu_count() or 1)

    def follow(self, sources: Sequence[Address | Path]) -> None:
        """Until it is stopped, or every source has come to its end."""
        folders = []
        for source in sources:
            if isinstance(source, Address):
                self._start(Stream(source, self._stop, alone=len(sources) == 1), _STREAM_PACKETS, [])
            elif source.is_dir():
                folders.append(self._first_look(Folder(source)))
            else:
                status = source.stat()
                self._unstarted.append(
                    (Lane(Recorded(source, stamp_of(status), status.st_ino), self._stop, waits=False), [])
                )
        try:
            while folders or self._pairs or self._unstarted:
                # Many files may be copied in at once, and each that is being read takes memory.
                while self._unstarted and sum(pair.is_behind for pair in self._pairs) < self._most_behind:
                    lane, last = self._unstarted.popleft()
                    self._start(lane, _FILE_PACKETS, last)
                if self._stop.wait(_LOOK_SECONDS):
                    break
                self._pairs = [pair for pair in self._pairs if pair.searcher.is_alive()]
                for folder in folders:
                    self._look(folder)
        finally:
            self._stop.set()
            for pair in self._pairs:
                pair.searcher.join()
                pair.reader.join(1)

    def _first_look(self, folder: Folder) -> Folder:
        self._look(folder)
        earlier = f" `scan` and `detect` read the {counted(folder.n_earlier, 'video')} recorded before now."
        self._brief.tell(Note(f"Watching {folder.root}.{earlier if folder.n_earlier else ''}"))
        return folder

    def _look(self, folder: Folder) -> None:
        before, was_written = folder.unlisted, folder.is_written
        for recorded in folder.look():
            self._assign(recorded)
        for path in folder.unlisted.keys() - before.keys():
            error = VideoError(
                f"{path}: cannot be read ({folder.unlisted[path]}). Check its permissions and its disk."
            )
            self._brief.tell(Failure(str(path), error))
        if was_written and not folder.is_written:
            self._brief.tell(Note(f"{folder.root}: nothing has been recorded for 10 minutes."))

    def _assign(self, recorded: Recorded) -> None:
        when, path = self._brief.when, recorded.path
        if path.suffix.lower() == ".m4s":
            recorded.is_done = True
            if path.parent not in self._refused:
                self._refused.add(path.parent)
                error = VideoError(
                    f"{path.parent}: its .m4s files cannot be read alone. Watch their playlist's address."
                )
                self._brief.tell(Failure(str(path.parent), error))
            return
        named = read_name(path, when.date_order)
        camera = camera_of(named, join=when.join)
        lane, last = self._lanes.pop(camera, (None, []))
        # Without a time in their names, cam1 and cam2 may as well be two cameras.
        if recorded.n_packets or not (named.walls or when.join):
            if lane and not recorded.n_packets and path.stem[-1].isdigit():
                self._brief.tell(Note(f"{path.parent}: if its numbered files are one camera's, add --join."))
            self._unstarted.append((own := Lane(recorded, self._stop, waits=False), []))
            lane = lane or own
        elif not (lane and lane.add(recorded)):
            self._unstarted.append((lane := Lane(recorded, self._stop, waits=True), last))
        self._lanes[camera] = lane, last
        if len(self._lanes) > _MOST_CAMERAS:
            del self._lanes[next(iter(self._lanes))]

    def _start(self, feed: Iterable[Item], n_ahead: int, last: list[Footage]) -> None:
        self._pairs.append(_Pair(feed, n_ahead, Camera(self._brief, last), self._stop, self._guarded))

    def _guarded(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._fail(error)

        (thread := threading.Thread(target=guarded, daemon=True)).start()
        return thread
