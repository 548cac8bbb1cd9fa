"""One unbroken recording as it grows: its files, what is found in them, and the rows to tell."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace

from longwatch.clock.when import When
from longwatch.live.finders import Finder
from longwatch.live.ledger import Entry, Ledger
from longwatch.live.notices import LiveEvent
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.pipeline.findings import rows_of
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.recordings import Recording
from longwatch.places.layout import Layout
from longwatch.types import Event
from longwatch.video.decode import GreyFrame

_KEPT_SECONDS = 3600
"""Files, and gaps, are remembered for this long, and for as long as an event reaches back to them."""


class Reel:
    """`address` is a stream's, as it may be shown; None for files."""

    def __init__(
        self,
        first: Footage,
        address: str | None,
        layout: Layout,
        finder: Finder,
        when: When,
        new_id: Callable[[], int],
    ) -> None:
        self.layout, self._address, self._finder, self._when, self._new_id = (
            layout,
            address,
            finder,
            when,
            new_id,
        )
        self._parts, self._ledger = [first], Ledger()
        self._first_steps = [0]
        self._last_step = self._flushed_step = -1

    @property
    def footage(self) -> Footage:
        """The file that is being read."""
        return self._parts[-1]

    @property
    def is_due(self) -> bool:
        return self._finder.is_due(self._ledger.next_end_seconds)

    @property
    def is_full(self) -> bool:
        return self._finder.is_full()

    def go_on_in(self, footage: Footage) -> None:
        offset_seconds = Recording([self.footage, footage], self.layout).offsets_seconds[1]
        self._first_steps.append(self._first_steps[-1] + round(offset_seconds * STEPS_PER_SECOND))
        self._parts.append(footage)

    def add(self, frame: GreyFrame) -> None:
        if (step := frame.step + self._first_steps[-1]) > self._last_step:
            self._last_step = step
            self._finder.add(replace(frame, step=step, seconds=frame.seconds + self._start_seconds(-1)))

    def look(self, frame_seconds: float, *, last: bool = False) -> Iterator[LiveEvent]:
        """Yield what is over and is news. With `last`, whatever is under way is taken to end here."""
        if self._last_step == self._flushed_step:
            return
        self._flushed_step = self._last_step if last else -1
        if due := self._ledger.enter(self._finder.look(frame_seconds, last=last)):
            yield from self._rows(due)
        self._forget(min(self._ledger.first_seconds, self._last_step / STEPS_PER_SECOND - _KEPT_SECONDS))

    def _start_seconds(self, part: int) -> float:
        return self._first_steps[part] / STEPS_PER_SECOND

    def _rows(self, entries: list[Entry]) -> Iterator[LiveEvent]:
        recording = self._recording()
        for entry in entries:
            volume = entry.finding.volume - [self._start_seconds(0), 0, 0]
            for rows in rows_of(recording, [entry.finding._replace(volume=volume)], self._when.zone):
                entry.event_id, entry.revision = entry.event_id or self._new_id(), entry.revision + 1
                yield from (self._live(row, entry) for row in rows)

    def _recording(self) -> Recording:
        first_seconds = self._ledger.first_seconds - self._start_seconds(0)
        recording = Recording(self._parts, self.layout)
        for part, offset_seconds in zip(self._parts, recording.offsets_seconds, strict=True):
            if self._when.period and part.clock_start:
                within = (first_seconds - offset_seconds - 1, part.duration_seconds + 1)
                part.asked = self._when.period.spans_in(part.clock_start.timestamp(), within)
        return recording

    def _live(self, row: Event, entry: Entry) -> LiveEvent:
        values = {field.name: getattr(row, field.name) for field in fields(row)}
        return LiveEvent(
            **values,
            source=self._address or str(row.video),
            event_id=entry.event_id,
            revision=entry.revision,
            replaces=tuple(part.event_id for part in entry.parts if part.event_id),
        )

    def _forget(self, before_seconds: float) -> None:
        while len(self._parts) > 1 and self._start_seconds(1) <= before_seconds:
            del self._parts[0], self._first_steps[0]
        own_seconds = before_seconds - self._start_seconds(-1)
        self.footage.lost[:] = [span for span in self.footage.lost if span.end_seconds > own_seconds]
