"""One video during a run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from longwatch.spans import Span, join_spans, other_spans, shared_spans, total_seconds
from longwatch.types import ClockSource, Reading, UnreadSpan
from longwatch.video.plan import Chunk, VideoPlan


class PointKey(NamedTuple):
    """The index key of a described chunk, with the span that its points lie in."""

    chunk: Chunk
    span: Span
    key: str


@dataclass(slots=True)
class Footage:
    """A video, and what has been learnt of it so far.

    Attributes:
        plan: None if it could not be opened.
        asked: The spans that were asked about, in order.
        sought: Those with a margin, for events at their edges. Chunks outside them are not read.
        lost: Spans that a tier could not read.
        busy: The spans of its moving things, once they have been followed.
        stamp: Changes whenever the file does.
    """

    path: Path
    plan: VideoPlan | None
    error: str | None = None
    clock_start: datetime | None = None
    clock_source: ClockSource | None = None
    asked: Sequence[Span] = ((0, math.inf),)
    sought: Sequence[Span] = ((0, math.inf),)
    lost: list[UnreadSpan] = field(default_factory=list)
    busy: list[Span] | None = None
    notes: list[str] = field(default_factory=list)
    point_keys: list[PointKey] = field(default_factory=list)
    stamp: str = ""

    @property
    def duration_seconds(self) -> float:
        return self.plan.duration_seconds if self.plan else 0.0

    @property
    def chunks(self) -> list[Chunk]:
        """Those that reach into a sought span; none if the video cannot be read."""
        return [
            chunk
            for chunk in (self.plan.chunks if self.plan and not self.error else ())
            if any(start < chunk.end_seconds and end > chunk.start_seconds for start, end in self.sought)
        ]

    def point_keys_within(self, span: Span) -> list[str]:
        return [
            key
            for _, (start, end), key in self.point_keys
            if start < span[1] and end > span[0] and not self.error
        ]

    @property
    def gaps(self) -> list[UnreadSpan]:
        """All the time that was lost, in order, whether it was asked about or not."""
        # Several sources may report one loss, so overlapping spans are joined, under the first one's reason.
        reported = [*(self.plan.unread if self.plan else ()), *self.lost]
        reasons = {span.start_seconds: span.reason for span in reversed(reported)}
        lost = join_spans((span.start_seconds, span.end_seconds) for span in reported)
        return [UnreadSpan(start, end, reasons[start]) for start, end in lost]

    @property
    def reading(self) -> Reading:
        if self.plan is None or self.error:
            # With its clock time, so that a page can show where it is missing.
            return Reading(
                video=self.path,
                clock_start=self.clock_start,
                clock_source=self.clock_source,
                error=self.error,
            )
        unread = tuple(
            UnreadSpan(start, end, gap.reason)
            for gap in self.gaps
            for start, end in shared_spans([gap[:2]], self.asked)
        )
        unasked = other_spans(self.asked, self.duration_seconds)
        idle_seconds = None
        if self.busy is not None:
            spent = join_spans([*self.busy, *unasked, *(span[:2] for span in unread)])
            idle_seconds = round(total_seconds(other_spans(spent, self.duration_seconds)), 3)
        return Reading(
            video=self.path,
            duration_seconds=self.duration_seconds,
            unread=unread,
            unasked=tuple(unasked),
            idle_seconds=idle_seconds,
            clock_start=self.clock_start,
            clock_source=self.clock_source,
            notes=(*self.plan.notes, *self.notes),
        )
