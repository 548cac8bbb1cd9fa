"""Keeping each thread's video open between chunks. Opening decodes a frame and reads the file's whole index."""

import threading
from bisect import bisect_left, bisect_right
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from longwatch.video.decode import FrameReader
from longwatch.video.plan import Chunk, VideoPlan
from longwatch.video.steps import chunk_at

_CHUNKS_BEFORE = 5
"""Work reaches into the chunk before; a seek there may go back three keyframes; steps depend on a neighbour."""
_PACKETS_AFTER = 64
"""Work reaches into the chunk after, and a decoder may want this many more before it gives a frame."""


class Stretch(NamedTuple):
    """All that is needed to read one chunk. It is as small for a week of video as for a few minutes.

    Attributes:
        edition: The same for two stretches of a path only if they come from one plan of one file.
        plan: It lists only the chunks and gaps near the chunk.
    """

    path: Path
    edition: str
    plan: VideoPlan


def stretch_of(path: Path, stamp: str, plan: VideoPlan, chunk: Chunk) -> Stretch:
    """`stamp` changes whenever the file does."""
    chunks, number = plan.chunks, chunk_at(plan, chunk.start_seconds)
    last_packet = chunks[min(number + 2, len(chunks) - 1)].seek_points[0].number + _PACKETS_AFTER
    stop = bisect_right(chunks, last_packet, key=lambda one: one.seek_points[0].number) + 1
    near = chunks[max(number - _CHUNKS_BEFORE, 0) : stop]
    first_gap = bisect_left(plan.unread, near[0].start_seconds, key=lambda gap: gap.end_seconds)
    stop_gap = bisect_right(plan.unread, near[-1].end_seconds, key=lambda gap: gap.start_seconds)
    edition = f"{stamp} {chunks[-1].fingerprint}"
    return Stretch(path, edition, replace(plan, chunks=near, unread=plan.unread[first_gap:stop_gap]))


class ReaderPool:
    """At most one open reader for each thread."""

    def __init__(self, steps_per_second: float) -> None:
        self._steps_per_second = steps_per_second
        self._open: dict[int, tuple[tuple[Path, str, bool], FrameReader]] = {}

    def reader(self, stretch: Stretch, *, draft: bool) -> FrameReader:
        """A reader in a new one's state, good until this thread asks again."""
        thread, wanted = threading.get_ident(), (stretch.path, stretch.edition, draft)
        held, reader = self._open.pop(thread, (None, None))
        if reader and held == wanted:
            reader.reset(stretch.plan)
        else:
            if reader:
                reader.close()
            reader = FrameReader(
                stretch.path, stretch.plan, steps_per_second=self._steps_per_second, draft=draft
            )
        self._open[thread] = wanted, reader
        return reader

    def close(self) -> None:
        """To be called once no thread reads any more."""
        while self._open:
            self._open.popitem()[1][1].close()
