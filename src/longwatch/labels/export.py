"""Results on their way into another tool's format."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from longwatch.labels.check import require_within
from longwatch.labels.details import Details, details_of
from longwatch.labels.document import RESULTS_FORMAT, document_of
from longwatch.labels.media import Frames, Media
from longwatch.labels.notes import Notes
from longwatch.labels.paths import namer
from longwatch.spans import Span
from longwatch.types import Event, Results

Files = dict[Path, bytes]

NO_DATE = "2000-01-01T00:00:00"
"""For formats that need a date. Today's would make the same results give another file."""


class Shown(NamedTuple):
    """An event that the tool will show. A writer pops from `details` what its format has a field for."""

    label: str
    span: Span
    details: Details
    event: Event

    def lasting(self, instant_seconds: float) -> Span:
        """The span to the millisecond, with an instant stretched for a tool that cannot show one."""
        start, end = (round(seconds, 3) for seconds in self.span)
        if start < end:
            return start, end
        self.details["instant"] = f"{instant_seconds:g}"
        return start, round(start + instant_seconds, 3)

    def in_frames(self, frames: Frames) -> tuple[int, int]:
        """The frames [first, stop), from 0: at least one."""
        first, stop = map(frames.nearest, self.span)
        if self.span[0] == self.span[1]:
            self.details["instant"] = f"{frames.seconds(first + 1) - frames.seconds(first):.4f}"
        return first, max(stop, first + 1)

    def score_field(self, name: str) -> dict[str, float]:
        """The score, where a format needs one. A person's label gets 1, and a detail to say that it has none."""
        if score := self.details.pop("score", None):
            return {name: float(score)}
        self.details["score"] = ""
        return {name: 1.0}


class Export:
    """One file to be written.

    Attributes:
        shown: Each video's events, in order of time. Rows that are no events are left to `aside`,
            so that a tool never counts a rejected row.
    """

    def __init__(self, results: Results, path: Path, media: Media, notes: Notes) -> None:
        self.path, self.media, self.notes, self.name_of = path, media, notes, namer(path.parent)
        self._results = results
        self.durations = {one.video: one.duration_seconds for one in results.account if not one.error}
        self.errors = {one.video: one.error for one in results.account if one.error}
        self._hidden: dict[Path, Results] = {}
        self.shown: dict[Path, list[Shown]] = {}
        for video, part in by_video(results).items():
            shown, hidden = [], []
            for event in part:
                if span := self._span(event):
                    shown.append(Shown(event.label, span, details_of(event), event))
                else:
                    hidden.append(event)
            self.shown[video] = sorted(shown, key=lambda one: one.span)
            self._hidden[video] = replace(part, events=tuple(hidden))

    def _span(self, event: Event) -> Span | None:
        if not event.label or event.verdict == "no":
            self.notes.count(
                "Kept in the file, but not shown by the tool: {} rejected or without a label.", "row"
            )
        elif event.start_seconds is not None and event.end_seconds is not None:
            return event.start_seconds, event.end_seconds
        elif duration := self.duration_seconds(event.video):
            self.notes.count("Given the times of the whole video: {} without times.", "row")
            return 0.0, duration
        else:
            self.notes.count("Kept in the file, but not shown by the tool: {} without times or video.", "row")
        return None

    def __iter__(self) -> Iterator[Shown]:
        return (one for shown in self.shown.values() for one in shown)

    @property
    def labels(self) -> list[str]:
        return sorted({one.label for one in self})

    @property
    def scored(self) -> bool:
        """Whether these are a search's results, and not labels alone."""
        return any(one.event.score is not None for one in self) or bool(
            self._results.account and not self.labels
        )

    def duration_seconds(self, video: Path) -> float | None:
        return self.durations.get(video) or self.media.duration_seconds(video)

    def require_within(self, video: Path, duration_seconds: float | None) -> None:
        """For tools that cannot hold an event past the video's end."""
        if duration_seconds:
            require_within((one.event for one in self.shown[video]), {video: duration_seconds})

    def beside(self, ending: str) -> Path:
        return self.path.with_name(f"{self.path.stem}.{ending}")

    def aside(self, video: Path | None = None, /, **more: object) -> dict[str, Any]:
        """The rows that are not shown and the account, of one video or of all, for `Source.restore`."""
        hidden = tuple(event for part in self._hidden.values() for event in part) if video is None else ()
        results = self._hidden[video] if video else replace(self._results, events=hidden)
        return document_of(results, self.name_of, RESULTS_FORMAT) | more


def by_video(results: Results) -> dict[Path, Results]:
    events: dict[Path, list[Event]] = defaultdict(list)
    for event in results:
        events[event.video].append(event)
    account = {reading.video: (reading,) for reading in results.account}
    return {video: Results(tuple(events[video]), account.get(video, ())) for video in [*(account | events)]}
