"""Which rows are one event, that goes on from one file into the next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC

from longwatch.labels.rows import wall_of
from longwatch.types import Event

_LONGEST_JUMP_SECONDS = 120
"""Well over what the clocks of joined files may differ by."""


def group_rows(events: Iterable[Event]) -> list[list[Event]]:
    """The rows of each event, in order. Each run numbers its events from 1, so pasted results share ids."""
    namesakes = defaultdict(list)
    for number, event in enumerate(events):
        namesakes[event.label, event.extra.get("event_id") or number].append(event)
    return [group for rows in namesakes.values() for group in (_divided(rows) if rows[1:] else [rows])]


def _divided(rows: list[Event]) -> Iterator[list[Event]]:
    # The table may have been sorted otherwise.
    if all(map(wall_of, rows)):
        rows = sorted(rows, key=lambda row: _clock_seconds(row) or 0)
    elif sum(map(_starts_late, rows)) == 1:
        rows = sorted(rows, key=_starts_late, reverse=True)
    group = rows[:1]
    for row in rows[1:]:
        if not _goes_on(group[-1], row):
            yield group
            group = []
        group.append(row)
    yield group


def _goes_on(last: Event, row: Event) -> bool:
    if row.video == last.video:
        return False
    before, now = _clock_seconds(last), _clock_seconds(row)
    if before is None or now is None:
        return not _starts_late(row)
    jump_seconds = now - before - ((last.end_seconds or 0) - (last.start_seconds or 0))
    # A file whose beginning is damaged has a late row, but with the whole event's box.
    return abs(jump_seconds) <= _LONGEST_JUMP_SECONDS and (not _starts_late(row) or row.box == last.box)


def _starts_late(row: Event) -> bool:
    return (row.start_seconds or 0) >= 1


def _clock_seconds(row: Event) -> float | None:
    wall = wall_of(row)
    return None if wall is None else wall.replace(tzinfo=wall.tzinfo or UTC).timestamp()
