"""One camera's thread: from what its source hands over to the events and gaps that are told."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from longwatch.clock.when import When
from longwatch.clock.zones import stamp_at, wall_at
from longwatch.errors import LongwatchError, VideoError
from longwatch.live.dating import Anchor, date_file, dated, gap_between, instant_of
from longwatch.live.feed import Closing, Failure, Item, Note, Opening, Outage, Resumption
from longwatch.live.finders import Finder
from longwatch.live.notices import Gap, LiveEvent
from longwatch.live.reel import Reel
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.pipeline.footage import Footage
from longwatch.places.layout import Layout, layout_for
from longwatch.places.where import Where
from longwatch.types import UnreadSpan
from longwatch.video.arriving import Arrival, Decoder
from longwatch.video.decode import GreyFrame

_SILENCE_SECONDS = 2.5
_LONGEST_PAUSE_SECONDS = 60.0
_LATE_SECONDS = 30.0

Told = LiveEvent | Gap | Failure | Note


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    """What is asked of every camera."""

    when: When
    where: Where
    trusted: frozenset[str]
    draft: bool
    new_finder: Callable[[Layout], Finder]
    new_id: Callable[[], int]
    tell: Callable[[Told], None]


class Camera:
    """`last_file` is the last that was read of it, at first by an earlier thread."""

    def __init__(self, brief: Brief, last_file: Footage | None = None) -> None:
        self._brief, self.last_file = brief, last_file
        self._opening: Opening | None = None
        self._decoder: Decoder | None = None
        self._reel: Reel | None = None
        self._footage: Footage | None = None
        self._outage: Gap | None = None
        self._is_old = False
        self._frame_seconds = 0.0
        self._arrived_seconds = self._taken_seconds = time.monotonic()
        self._pauses_seconds: deque[float] = deque(maxlen=5)
        self._anchor = Anchor()

    def take(self, item: Item, *, more_waits: bool) -> None:
        match item:
            case Arrival() if self._decoder:
                self._note_arrival(item.monotonic_seconds)
                self._show(self._decoder, self._decoder.decode(item))
                if self._reel and (self._reel.is_full if more_waits else self._reel.is_due):
                    self._look()
                self._taken_seconds = time.monotonic()
            case Opening():
                self._open(item)
            case Resumption():
                self._is_old = False
                self._end_outage(None)
            case Closing():
                self._close(is_whole=True)
            case Outage():
                self._begin_outage(item)
            case Failure() | Note():
                self._brief.tell(item)

    def wait(self) -> None:
        """To be called while nothing comes. A recorder may store nothing once the movement is over."""
        usual_seconds = max(self._pauses_seconds, default=0)
        if time.monotonic() - self._taken_seconds > max(_SILENCE_SECONDS, 1.5 * usual_seconds):
            self._look(last=True)
        elif self._reel and self._reel.is_due:
            self._look()

    def finish(self) -> None:
        self._close(is_whole=False)
        self._look(last=True)
        self._reel = None

    def _look(self, *, last: bool = False) -> None:
        if self._reel:
            self._update_footage()
            for event in self._reel.look(self._frame_seconds, last=last):
                self._brief.tell(event)

    def _note_arrival(self, monotonic_seconds: float) -> None:
        if 1 < (pause_seconds := monotonic_seconds - self._arrived_seconds) < _LONGEST_PAUSE_SECONDS:
            self._pauses_seconds.append(pause_seconds)
        self._arrived_seconds = monotonic_seconds
        if (
            self._footage
            and self._opening
            and self._opening.track.is_live
            and time.monotonic() - monotonic_seconds > _LATE_SECONDS
        ):
            self._brief.tell(Note(f"{self._opening.address}: is read late, as this computer cannot keep up."))

    def _open(self, opening: Opening) -> None:
        start_seconds = 0.0
        if opening.address and self._reel:
            # The timeline goes on through the outage.
            start_seconds = self._reel.footage.duration_seconds + time.monotonic() - self._arrived_seconds
        self._opening, self._is_old, self._footage = opening, opening.resumes, None
        raw_fps, draft = self._brief.when.raw_fps, self._brief.draft
        self._decoder = Decoder(
            opening.track, STEPS_PER_SECOND, start_seconds=start_seconds, raw_fps=raw_fps, draft=draft
        )

    def _close(self, *, is_whole: bool) -> None:
        if decoder := self._decoder:
            self._show(decoder, decoder.finish())
            self._update_footage()
            if is_whole and self._opening and not (self._opening.address or decoder.plan):
                path = self._opening.video
                error = VideoError(f"{path}: holds no frame that can be decoded. Check that it plays.")
                self._brief.tell(Failure(str(path), error))
        self._decoder = None

    def _show(self, decoder: Decoder, shown: list[GreyFrame | UnreadSpan]) -> None:
        for one in () if self._is_old else shown:
            if isinstance(one, UnreadSpan):
                self._lose(one)
            elif self._decoder and (self._footage or self._begin(decoder, one.seconds)) and self._reel:
                self._frame_seconds = decoder.frame_seconds
                self._reel.add(one)
                if self._opening and self._opening.track.is_live:
                    self._anchor.note(one.seconds, self._arrived_seconds)

    def _begin(self, decoder: Decoder, seconds: float) -> bool:
        """At a file's or a connection's first frame. False if it cannot be searched."""
        assert self._opening and decoder.plan
        (_, video, address, _, after_seconds), plan, brief = self._opening, decoder.plan, self._brief
        footage = Footage(video, plan, notes=[decoder.note] if decoder.note else [])
        # A stream is in no folder, so only a zones file that is named applies to it.
        place = Path(Path.cwd().anchor, video) if address else video
        try:
            layout = layout_for(brief.where, place, plan.width_px, plan.height_px)
            follows = not address and self._follows(footage, after_seconds)
        except LongwatchError as error:
            self._decoder = None
            named = type(error)(str(error).replace(str(place), address)) if address else error
            brief.tell(Failure(address or str(video), named))
            return False
        for note in (*footage.notes, *layout.notes):
            brief.tell(Note(note if note in layout.notes else f"{address or video.parent}: {note}"))
        if self._reel and follows and layout == self._reel.layout:
            self._reel.go_on_in(footage)
        else:
            self._look(last=True)
            self._reel = Reel(footage, address, layout, brief.new_finder(layout), brief.when, brief.new_id)
        self._footage = self.last_file = footage
        self._anchor = Anchor()
        if address:
            self._end_outage(seconds)
        self._outage = None  # between files, their clock times show it
        return True

    def _end_outage(self, seconds: float | None) -> None:
        """With no `seconds`, what was missed is being made up for, so the gap is empty."""
        if outage := self._outage:
            self._outage, clock_end = None, stamp_at(instant_of(self._arrived_seconds), self._brief.when.zone)
            if seconds is None:
                seconds, clock_end = outage.start_seconds, outage.clock_start or clock_end
            end_seconds = None if outage.start_seconds is None else seconds
            self._brief.tell(replace(outage, end_seconds=end_seconds, clock_end=clock_end))

    def _follows(self, footage: Footage, after_seconds: float) -> bool:
        """Date a file, and tell of any time between it and the last."""
        when, before = self._brief.when, self.last_file
        follows = date_file(footage, before, when) or bool(before and before.duration_seconds < after_seconds)
        if before and not follows and (gap := gap_between(before, footage, when.zone)):
            self._brief.tell(gap)
        return follows

    def _update_footage(self) -> None:
        if (footage := self._footage) and footage.plan and self._decoder:
            footage.plan = replace(footage.plan, duration_seconds=self._decoder.end_seconds)
            if (instant := self._anchor.instant) is not None:
                footage.clock_start = wall_at(instant, self._brief.when.zone)

    def _lose(self, span: UnreadSpan) -> None:
        assert self._opening
        self._update_footage()
        if self._footage:
            self._footage.lost.append(span)
        elif self._outage:
            return  # it is part of that
        source, (start_seconds, end_seconds, reason) = self._opening.address or str(self._opening.video), span
        gap = Gap(source=source, reason=reason, start_seconds=start_seconds, end_seconds=end_seconds)
        self._brief.tell(dated(gap, self._footage, self._brief.when.zone))

    def _begin_outage(self, outage: Outage) -> None:
        if self._outage:
            return
        self._look(last=True)
        gap, zone = Gap(source=outage.source, reason=outage.reason), self._brief.when.zone
        if self._reel:
            self._outage = dated(
                replace(gap, start_seconds=self._reel.footage.duration_seconds), self._reel.footage, zone
            )
        else:
            self._outage = replace(gap, clock_start=stamp_at(time.time(), zone))
        self._brief.tell(self._outage)
