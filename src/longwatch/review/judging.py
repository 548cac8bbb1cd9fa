"""Turning a click into a row of the label file, and taking it back."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from longwatch.errors import LabelError, OptionError
from longwatch.labels.kept import FINGERPRINT, KEPT_COLUMNS, kept_clip
from longwatch.labels.names import fold
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.teaching import UNNAMED, require_brief, span_of
from longwatch.review.keeping import Keeper
from longwatch.review.verdicts import ID, Verdicts
from longwatch.types import Event, Reading

# These describe one search's row, and would be wrong in another file or after a trim.
_PASSING_COLUMNS = ("event_id", "clock_start", "clock_end")


class Judge:
    """Use it on one thread at a time."""

    def __init__(self, verdicts: Verdicts, keeper: Keeper, open_video: Callable[[Path], Footage]) -> None:
        self._verdicts, self._keeper, self._open = verdicts, keeper, open_video
        self._history: list[tuple[str, Event | None, Event | None]] = []

    def judge(self, name: str, event: Event, reading: Reading) -> int:
        """Save an event under the id `name` or, if it has no verdict, remove that row. Returns the undo number."""
        row = self._row(event, reading) if event.verdict else None
        with self._verdicts.editing() as rows:
            before = rows.get(name)
            if row:
                spelt = (
                    other.label
                    for key, other in rows.items()
                    if key != name and fold(other.label) == fold(row.label)
                )
                own = before.extra if before else {}
                if own.get(FINGERPRINT) not in (None, "", row.extra[FINGERPRINT]):
                    self._verdicts.version += 1  # so that the page shows the clip
                    raise OptionError(
                        f"{row.video}: has been overwritten. Choose the event again, in its kept clip if it has one."
                    )
                row = replace(row, label=next(spelt, row.label), extra={**own, **row.extra, ID: name})
            _put(rows, name, row)
        self._keeper.keep([row] if row else [])
        self._history.append((name, before, row))
        return len(self._history) - 1

    def undo(self, number: int) -> str:
        """Returns the row's id."""
        name, before, after = self._history[number]
        with self._verdicts.editing() as rows:
            if _gist(rows.get(name)) != _gist(after):
                raise OptionError("That event has been changed elsewhere since, so this is not undone.")
            _put(rows, name, before)
        return name

    def _row(self, event: Event, reading: Reading) -> Event:
        footage, (start, end) = self._open(event.video), span_of(event)
        assert footage.plan
        if event.verdict == "yes":
            if event.label in UNNAMED:
                raise LabelError(
                    f"{event.label!r} is what any movement is called. Give the event a name of its own."
                )
            require_brief(event)
        if start >= footage.duration_seconds:
            raise LabelError(f"{event.video}: ends before {start:.1f} s.")
        end = min(end, round(footage.duration_seconds, 3))
        extra = {key: text for key, text in event.extra.items() if key not in _PASSING_COLUMNS}
        if reading.clock_start:
            for key, seconds in (("clock_start", start), ("clock_end", end)):
                extra[key] = (reading.clock_start + timedelta(seconds=seconds)).isoformat(
                    timespec="milliseconds"
                )
        for row in self._verdicts.rows.values():
            if (kept := kept_clip(row, self._verdicts.path)) and kept[0] == event.video:
                # Judged in a kept clip: the row still names the video that is gone, and its times.
                start, end = (round(seconds + kept[1][0], 3) for seconds in (start, end))
                extra |= {key: row.extra.get(key, "") for key in KEPT_COLUMNS}
                return replace(event, video=row.video, start_seconds=start, end_seconds=end, extra=extra)
        extra |= self._keeper.columns(event.video, footage.plan, (start, end))
        return replace(event, end_seconds=end, extra=extra)


def _put(rows: dict[str, Event], name: str, row: Event | None) -> None:
    if row:
        rows[name] = row
    else:
        rows.pop(name, None)


def _gist(row: Event | None) -> object:
    return row and (row.label, row.verdict, row.start_seconds, row.end_seconds, row.box)
