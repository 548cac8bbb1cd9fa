"""Which rows are one event, that goes on from one file into the next."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC

from longwatch.labels.rows import wall_of
from longwatch.types import Box, Event

_LONGEST_JUMP_SECONDS = 120
"""Well over what the clocks of joined files may differ by."""


def group_rows(events: Iterable[Event]) -> list[list[Event]]:
    """The rows of each event, in order. Each run numbers its events from 1, so pasted results share ids."""
    namesakes = defaultdict(list)
    for number, event in enumerate(events):
        namesakes[event.label, event.extra.get("event_id") or number].append(event)
    return [group for rows in namesakes.values() for group in (_divided(rows) if rows[1:] else [rows])]


def _divided(rows: list[Event]) -> list[list[Event]]:
    # The table may have been sorted otherwise. Files may overlap a little, so they are ordered by their own starts.
    if all(map(wall_of, rows)):
        rows = sorted(rows, key=lambda row: (_clock_seconds(row) or 0) - (row.start_seconds or 0))
    elif sum(map(_starts_late, rows)) == 1:
        rows = sorted(rows, key=_starts_late, reverse=True)
    groups: list[list[Event]] = []
    by_box: dict[Box | None, list[Event]] = {}
    for row in rows:
        # All rows of an event have its box, unless someone has edited one.
        likely = [*filter(None, [by_box.get(row.box)]), *groups[-1:]]
        if not (group := next((one for one in likely if _goes_on(one[-1], row)), [])):
            groups.append(group)
        group.append(row)
        by_box[row.box] = group
    return groups


def _goes_on(last: Event, row: Event) -> bool:
    if row.video == last.video:
        return False
    # A file whose beginning is damaged has a late row, with the whole event's box. In a copy, the times agree too.
    if _starts_late(row) and not (row.box and row.box == last.box and row.end_seconds != last.end_seconds):
        return False
    before, now = _clock_seconds(last), _clock_seconds(row)
    if before is None or now is None:
        return True
    return abs(now - before - ((last.end_seconds or 0) - (last.start_seconds or 0))) <= _LONGEST_JUMP_SECONDS


def _starts_late(row: Event) -> bool:
    return (row.start_seconds or 0) >= 1


def _clock_seconds(row: Event) -> float | None:
    wall = wall_of(row)
    return None if wall is None else wall.replace(tzinfo=wall.tzinfo or UTC).timestamp()
