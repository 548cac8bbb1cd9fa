"""The threads of a watch: two for each camera, and one that gives new files to them."""

import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from longwatch.clock.chains import camera_of
from longwatch.clock.names import read_name
from longwatch.live.camera import Brief, Camera
from longwatch.live.feed import Failure, Item, Note
from longwatch.live.files import Lane, Recorded
from longwatch.live.folders import Folder
from longwatch.live.handovers import Handovers
from longwatch.live.streams import Stream
from longwatch.pipeline.footage import Footage
from longwatch.video.address import Address
from longwatch.wording import counted

_LOOK_SECONDS = 0.2
_MOST_CAMERAS = 10_000
_FILE_PACKETS = 64
_STREAM_PACKETS = 2000
"""A minute or more, so that a busy moment, or compiling on a first run, loses nothing."""


class _Post(NamedTuple):
    lane: Lane
    camera: Camera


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
            if isinstance(item, Failure) and self._stop.is_set():  # the searcher may be gone
                self._camera.take(item, more_waits=False)
                continue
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
        self._posts: dict[tuple[str, ...], _Post] = {}
        self._handovers = Handovers(lambda first: self._post(first, waits=False).lane, brief.tell)
        self._unstarted: deque[_Post] = deque()
        self._most_behind = max(4, os.cpu_count() or 1)

    def follow(self, sources: Sequence[Address | Path]) -> None:
        """Until it is stopped, or every source has come to its end."""
        folders = []
        for source in sources:
            if isinstance(source, Address):
                stream = Stream(source, self._brief.trusted, self._stop, alone=len(sources) == 1)
                self._start(stream, _STREAM_PACKETS, Camera(self._brief))
            elif source.is_dir():
                folders.append(self._first_look(Folder(source)))
            else:
                self._post(Recorded.of(source), waits=False)
        try:
            while folders or self._pairs or self._unstarted:
                # Many files may be copied in at once, and each that is being read takes memory.
                while self._unstarted and sum(pair.is_behind for pair in self._pairs) < self._most_behind:
                    lane, camera = self._unstarted.popleft()
                    self._start(lane, _FILE_PACKETS, camera)
                if self._stop.wait(_LOOK_SECONDS):
                    break
                self._pairs = [pair for pair in self._pairs if pair.searcher.is_alive()]
                for folder in folders:
                    self._look(folder)
                self._handovers.look()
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
        faults, was_written = folder.unlisted | folder.refused, folder.is_written
        for recorded in folder.look():
            self._assign(recorded)
        for path, error in (folder.unlisted | folder.refused).items():
            if path not in faults:
                self._brief.tell(Failure(str(path), error))
        if was_written and not folder.is_written:
            self._brief.tell(Note(f"{folder.root}: nothing has been recorded for 10 minutes."))

    def _assign(self, recorded: Recorded) -> None:
        when = self._brief.when
        named = read_name(recorded.path, when.date_order)
        if recorded.n_packets:
            self._post(recorded, waits=False)
        elif not (named.walls or when.join):
            self._handovers.add(recorded)
        else:
            post = self._posts.pop(camera := camera_of(named, join=when.join), None)
            if not (post and post.lane.add(recorded)):
                post = self._post(recorded, waits=True, last_file=post.camera.last_file if post else None)
            self._posts[camera] = post
            if len(self._posts) > _MOST_CAMERAS:
                del self._posts[next(iter(self._posts))]

    def _post(self, first: Recorded, *, waits: bool, last_file: Footage | None = None) -> _Post:
        self._unstarted.append(
            post := _Post(Lane(first, self._stop, waits=waits), Camera(self._brief, last_file))
        )
        return post

    def _start(self, feed: Iterable[Item], n_ahead: int, camera: Camera) -> None:
        self._pairs.append(_Pair(feed, n_ahead, camera, self._stop, self._guarded))

    def _guarded(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                self._fail(error)

        (thread := threading.Thread(target=guarded, daemon=True)).start()
        return thread
