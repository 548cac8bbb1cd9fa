"""Cutting a clip of each judged event, behind the click, so that it outlives its video."""

import os
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from longwatch.errors import LongwatchError, VideoError
from longwatch.files import atomic_path
from longwatch.labels.kept import CLIP, CLIP_END, CLIP_START, FINGERPRINT, fingerprint_of, kept_clip
from longwatch.pipeline.library import Library
from longwatch.pipeline.teaching import LONGEST_EVENT_SECONDS
from longwatch.spans import Span
from longwatch.types import Event
from longwatch.video.cut import copy_excerpts
from longwatch.video.discover import KEPT_SUFFIX
from longwatch.video.excerpt import excerpts_of
from longwatch.video.plan import VideoPlan
from longwatch.video.recode import recode_excerpts
from longwatch.video.timeline import US_PER_SECOND

# Enough for the background to be learnt, and for what the event is not.
_PADDING_SECONDS = 5.0
_MARK = "Kept by longwatch review"


class Keeper:
    """The clips beside one label file. `faults` says why any could not be cut."""

    def __init__(self, labels: Path, library: Library, raw_fps: float | None) -> None:
        self.folder = labels.with_suffix(KEPT_SUFFIX)
        self.faults: dict[Path, str] = {}
        self._labels, self._library, self._raw_fps = labels, library, raw_fps
        self._worker, self._made = ThreadPoolExecutor(1), set[Path]()

    def columns(self, video: Path, plan: VideoPlan, span: Span) -> dict[str, str]:
        """What a row says of its clip. It is written before the clip is, so that a crash loses neither."""
        padded = span[0] - _PADDING_SECONDS, min(span[1], span[0] + LONGEST_EVENT_SECONDS) + _PADDING_SECONDS
        start_us, end_us = (seconds * US_PER_SECOND for seconds in span)
        excerpts, fingerprint = list(excerpts_of(video, plan, padded)), fingerprint_of(video)
        if not (excerpts and fingerprint):
            raise VideoError(f"{video}: has no frames at {span[0]:.1f} s. Check that it is still there.")
        # A clip across a gap in the recording would not keep its times.
        best = max(excerpts, key=lambda one: min(one.end_us, end_us) - max(one.start_us, start_us))
        start, end = (f"{time_us / US_PER_SECOND:.3f}" for time_us in (best.start_us, best.end_us))
        clip = f"{self.folder.name}/{fingerprint}_{start}_{end}.mp4"
        return {FINGERPRINT: fingerprint, CLIP: clip, CLIP_START: start, CLIP_END: end}

    def keep(self, rows: Iterable[Event]) -> None:
        """Cut, in the background, those of their clips that are not there."""
        for row in rows:
            if (kept := kept_clip(row, self._labels)) and kept[0].parent == self.folder:
                self._worker.submit(self._cut, row, *kept)

    def close(self, rows: Collection[Event]) -> None:
        """Finish cutting. Clips of this run's undone and trimmed verdicts go."""
        self._worker.shutdown()
        for clip in self._made - {kept[0] for row in rows if (kept := kept_clip(row, self._labels))}:
            with suppress(OSError):
                clip.unlink()

    def _cut(self, row: Event, clip: Path, span: Span) -> None:
        if os.path.lexists(clip) or fingerprint_of(row.video) != row.extra.get(FINGERPRINT):
            return
        try:
            (footage,) = self._library.open([row.video], self._raw_fps)
            if not (excerpts := list(excerpts_of(row.video, footage.plan, span))[:1] if footage.plan else []):
                raise VideoError(footage.error or f"{row.video}: has no frames at {span[0]:.1f} s.")
            with atomic_path(clip) as scratch:
                if not copy_excerpts(excerpts, scratch, comment=_MARK, known_sound=lambda _: False):
                    recode_excerpts(excerpts, scratch, comment=_MARK, paint=None, threads=1)
        except (LongwatchError, OSError) as error:
            self.faults[clip] = f"No clip was kept of a verdict. {error}"
        else:
            self._made.add(clip)
            self.faults.pop(clip, None)
