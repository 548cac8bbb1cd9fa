"""The values that every layer shares."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

StrPath = str | Path

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the stage's total work, in one unit."""

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`, for independent tasks: perhaps on several threads, and with the results in order."""

ClockSource = Literal["given", "name", "container", "previous file"]
"""Where a recording's start came from."""


def or_silent(progress: Progress | None) -> Progress:
    return progress or (lambda *_: None)


def one_or_many(given: "StrPath | Event | Iterable[StrPath | Event]") -> list[Any]:
    """A text, a path or an event by itself, or several of them, as a list."""
    return [given] if isinstance(given, str | os.PathLike | Event) else list(given)


class Box(NamedTuple):
    """Top-left corner and size, in source pixels as a player displays them."""

    x: float
    y: float
    w: float
    h: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One row of the table: a label or a detection, over [start_seconds, end_seconds).

    Attributes:
        label: The class. Empty means that the video, or the range, was watched and holds nothing unlisted.
        start_seconds: From the video's first frame. Both times are None for the whole video.
        score: A calibrated probability; None in a label that a person gave.
        verdict: A person's judgement of the row; "no" makes it a negative example.
        extra: Further columns, such as `fold`, by name.
        origin: Where the row was read, as in "labels.csv, row 7", for messages.
    """

    video: Path
    label: str
    start_seconds: float | None = None
    end_seconds: float | None = None
    score: float | None = None
    box: Box | None = None
    verdict: Literal["yes", "no"] | None = None
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)
    origin: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        start, end = self.start_seconds, self.end_seconds
        if isinstance(start, str) or isinstance(end, str):  # which would compare, but as text
            raise TypeError(f"An event's times are numbers of seconds, not {start!r} and {end!r}.")
        if (start is None) != (end is None) or (start is not None and end is not None and not start <= end):
            raise ValueError(
                f"An event needs a start and an end no earlier, or neither; not {start} and {end}."
            )
        if not isinstance(self.video, Path):
            object.__setattr__(self, "video", Path(self.video))
        if self.box is not None and not isinstance(self.box, Box):
            object.__setattr__(self, "box", Box(*self.box))


class UnreadSpan(NamedTuple):
    """A stretch of a video that was not seen, and why."""

    start_seconds: float
    end_seconds: float
    reason: str


class Outline(NamedTuple):
    """A zone, an ignored area or a line, as it was applied to a video. `kind` is "zone", "ignore" or "line"."""

    kind: str
    name: str
    points_xy: tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The account of one video: how much of it was seen.

    Attributes:
        unasked: Spans outside the clock time that was asked about. They are neither read nor unread.
        idle_seconds: Read time in which nothing moved anywhere in the picture; None if it was not measured.
        clock_start: When the first frame was recorded, with its offset from UTC; None if that is unknown.
        error: Why none of it was searched, as a whole message naming the file; else None.
        notes: Assumptions that the times rest on, such as the frame rate of a raw stream.
    """

    video: Path
    duration_seconds: float = 0.0
    unread: tuple[UnreadSpan, ...] = ()
    unasked: tuple[tuple[float, float], ...] = ()
    idle_seconds: float | None = None
    clock_start: datetime | None = None
    clock_source: ClockSource | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    outlines: tuple[Outline, ...] = ()

    @property
    def read_seconds(self) -> float:
        return max(0.0, round(self.duration_seconds - self.unread_seconds - self.unasked_seconds, 6))

    @property
    def unread_seconds(self) -> float:
        return sum(span.end_seconds - span.start_seconds for span in self.unread)

    @property
    def unasked_seconds(self) -> float:
        return sum(end - start for start, end in self.unasked)

    @property
    def complete(self) -> bool:
        return self.error is None and not self.unread


class Crossings(NamedTuple):
    """How often a line was crossed in one direction."""

    line: str
    direction: str
    n_crossings: int


class Totals(NamedTuple):
    """An account added up. Idle time is part of read time; a failed video has no known length."""

    n_videos: int
    n_failed: int
    read_seconds: float
    idle_seconds: float | None
    unread_seconds: float
    unasked_seconds: float


@dataclass(frozen=True, slots=True)
class Results:
    """Events, with the account of the videos that were searched for them. It reads as a list of the events.

    Attributes:
        columns: The extra columns that the search gives, so that a script finds them in an empty table too.
    """

    events: tuple[Event, ...]
    account: tuple[Reading, ...] = ()
    crossings: tuple[Crossings, ...] = ()
    columns: tuple[str, ...] = field(default=(), compare=False)

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)

    @overload
    def __getitem__(self, place: int) -> Event: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[Event, ...]: ...
    def __getitem__(self, place: int | slice) -> Event | tuple[Event, ...]:
        return self.events[place]

    @property
    def complete(self) -> bool:
        """Whether all that was asked about was read."""
        return all(reading.complete for reading in self.account)

    @property
    def totals(self) -> Totals:
        idle = [reading.idle_seconds for reading in self.account if not reading.error]
        return Totals(
            n_videos=len(self.account),
            n_failed=len(self.account) - len(idle),
            read_seconds=sum(reading.read_seconds for reading in self.account),
            idle_seconds=None if None in idle else sum(seconds or 0.0 for seconds in idle),
            unread_seconds=sum(reading.unread_seconds for reading in self.account),
            unasked_seconds=sum(reading.unasked_seconds for reading in self.account),
        )


def as_results(given: Event | Iterable[Event]) -> Results:
    return given if isinstance(given, Results) else Results(tuple(one_or_many(given)))
