"""One row of the table to an Event and back, whichever file holds it."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from longwatch.errors import LabelError
from longwatch.labels.cells import parse_number, parse_score, parse_seconds, round_score
from longwatch.types import Box, Event

NUMBER_COLUMNS = ("start", "end", "score", *Box._fields)
COLUMNS = ("video", "label", *NUMBER_COLUMNS)

Locate = Callable[[str, str], Path]
"""Gives the path for a video's name as written; the second argument is the row, for messages."""


def event_from(
    cells: Mapping[str, str], extra: Mapping[str, str], origin: str, locate: Locate, marks: frozenset[str]
) -> Event:
    """Check a row's cells, keyed by standard column name, and make its event."""
    if not cells.get("video"):
        raise LabelError(f"{origin}: names no video. Give the video in every row, or delete this row.")
    start, end = (parse_seconds(cells.get(name, ""), f"{origin}: {name}", marks) for name in ("start", "end"))
    if (start is None) != (end is None):
        raise LabelError(
            f"{origin}: has no {'end' if end is None else 'start'}. "
            "Give both times (equal for an instant), or neither for the whole video."
        )
    if start is not None and end is not None and end < start:
        raise LabelError(
            f"{origin}: end {cells['end']} is before start {cells['start']}. Correct or swap them."
        )
    return Event(
        video=locate(cells["video"], origin),
        label=cells.get("label", ""),
        start_seconds=start,
        end_seconds=end,
        score=parse_score(cells.get("score", ""), f"{origin}: score", marks),
        box=_box(cells, origin, marks),
        verdict=parse_verdict(cells.get("verdict", ""), origin),
        extra=extra,
        origin=origin,
    )


def _box(cells: Mapping[str, str], origin: str, marks: frozenset[str]) -> Box | None:
    sides = {
        name: number
        for name in Box._fields
        if (number := parse_number(cells.get(name, ""), f"{origin}: {name}", marks)) is not None
    }
    if not sides:
        return None
    if missing := [name for name in Box._fields if name not in sides]:
        raise LabelError(f"{origin}: the box lacks {', '.join(missing)}. Give all of x, y, w and h, or none.")
    if min(sides["w"], sides["h"]) < 1:
        raise LabelError(f"{origin}: the box is under one pixel wide or high. Give w and h in pixels.")
    return Box(**sides)


def parse_verdict(cell: str, origin: str) -> Literal["yes", "no"] | None:
    if cell in ("", "NA"):
        return None
    if cell.lower() in ("y", "yes", "true", "1"):
        return "yes"
    if cell.lower() in ("n", "no", "false", "0"):
        return "no"
    raise LabelError(f"{origin}: verdict {cell!r} is not understood. Write yes or no, or leave it empty.")


def wall_of(event: Event) -> datetime | None:
    """When a row starts by the clock; None if it does not say, or not in ISO 8601."""
    try:
        return datetime.fromisoformat(event.extra.get("clock_start", ""))
    except ValueError:
        return None


def round_seconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(float(seconds), 3) + 0.0  # Adding zero turns -0.0 into 0.0.


def row_of(event: Event, video_name: str) -> dict[str, str | float | None]:
    """The values of the standard columns, rounded as they are written."""
    box = event.box
    sides = (round(box.x), round(box.y), max(1, round(box.w)), max(1, round(box.h))) if box else (None,) * 4
    score = None if event.score is None else round_score(float(event.score))
    times = round_seconds(event.start_seconds), round_seconds(event.end_seconds)
    return dict(zip(COLUMNS, (video_name, event.label, *times, score, *sides), strict=True))
