"""What a search returns: its rows in order, with the account of every video."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from longwatch.errors import UnreadWarning
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.recordings import Recording
from longwatch.places.layout import Layout
from longwatch.types import Crossings, Event, Results
from longwatch.wording import counted


def results_of(
    found: Iterable[list[Event]],
    videos: Sequence[Footage],
    recordings: Sequence[Recording] = (),
    more_columns: Iterable[str] = (),
    *,
    lines: bool = False,
) -> Results:
    """Put rows in the order of their videos and times.

    Args:
        found: Each event's rows. If any files were joined, every row gets the `event_id` that those share.
        lines: Whether the recordings' lines were applied.
    """
    joined = any(len(recording.parts) > 1 for recording in recordings)
    order = {footage.path: number for number, footage in enumerate(videos)}
    events = [
        replace(row, extra={**row.extra, "event_id": str(number)}) if joined else row
        for number, rows in enumerate(found, 1)
        for row in rows
    ]
    events.sort(key=lambda event: (order[event.video], event.start_seconds, event.label))
    layouts = [one.layout if lines else replace(one.layout, lines=()) for one in recordings]
    outlines = {
        part.path: layout.outlines
        for one, layout in zip(recordings, layouts, strict=True)
        for part in one.parts
    }
    asked = {
        ("clock_start", "clock_end"): any(footage.clock_start for footage in videos),
        ("zone",): any(layout.zones for layout in layouts),
        ("line", "direction"): any(layout.lines for layout in layouts),
        tuple(more_columns): True,
        ("event_id",): joined,
    }
    results = Results(
        tuple(events),
        tuple(replace(footage.reading, outlines=outlines.get(footage.path, ())) for footage in videos),
        _count_crossings(events, layouts),
        tuple(name for names, is_asked in asked.items() if is_asked for name in names),
    )
    if lacking := [reading for reading in results.account if not reading.complete]:
        first = lacking[0].error or f"{lacking[0].video}: {lacking[0].unread[0].reason} in places."
        warnings.warn(
            f"{counted(len(lacking), 'video')} not read in full; see `account`. {first}",
            UnreadWarning,
            stacklevel=3,
        )
    return results


def _count_crossings(events: Iterable[Event], layouts: Iterable[Layout]) -> tuple[Crossings, ...]:
    """By line and direction, including those that nothing took."""
    counts = Counter((event.extra.get("line"), event.extra.get("direction")) for event in events)
    ways = ((line, way) for layout in layouts for line, both in layout.directions.items() for way in both)
    return tuple(Crossings(line, way, counts[line, way]) for line, way in dict.fromkeys(ways))
