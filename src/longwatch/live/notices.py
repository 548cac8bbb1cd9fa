"""What a watch tells: events, and gaps in which it saw nothing."""

from dataclasses import dataclass

from longwatch.labels.rows import round_seconds, row_of
from longwatch.types import Event

Values = dict[str, object]


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveEvent(Event):
    """An event, told as it ended.

    Attributes:
        source: The file's absolute path, or the stream's address without its password. For a stream, times count
            from the first frame of the watch, and `video` names no file.
        event_id: Shared by an event's rows, one for each file that it lies in, and by its revisions.
        revision: 1, or more if the event has turned out to go on. The last replaces those before it.
        replaces: Earlier events that have turned out to be parts of this one.
    """

    source: str
    event_id: int
    revision: int
    replaces: tuple[int, ...] = ()

    def to_dict(self) -> Values:
        numbers = {"event_id": self.event_id, "revision": self.revision, "replaces": list(self.replaces)}
        return {"type": "event", **row_of(self, self.source), **self.extra, **numbers}


@dataclass(frozen=True, slots=True, kw_only=True)
class Gap:
    """Time that was not seen. An outage is told twice: with no end as it begins, and whole once it is over.

    Attributes:
        start_seconds: None if the source has given no frame, or the gap lies between two files.
    """

    source: str
    reason: str
    start_seconds: float | None = None
    end_seconds: float | None = None
    clock_start: str | None = None
    clock_end: str | None = None

    def to_dict(self) -> Values:
        return {
            "type": "gap",
            "video": self.source,
            "start": round_seconds(self.start_seconds),
            "end": round_seconds(self.end_seconds),
            "clock_start": self.clock_start,
            "clock_end": self.clock_end,
            "reason": self.reason,
        }
