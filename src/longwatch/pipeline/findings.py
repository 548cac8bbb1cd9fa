"""From what was found on a recording's timeline to rows: one for each file, with clock times."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from longwatch.clock.zones import Zone, stamp_at
from longwatch.geometry import Extents
from longwatch.motion.things import Thing
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.inputs import event_of
from longwatch.pipeline.recordings import Recording
from longwatch.places.layout import Layout
from longwatch.places.visits import sightings
from longwatch.spans import Span
from longwatch.types import Event


class Finding(NamedTuple):
    """One event, on the timeline of its recording."""

    label: str
    volume: Extents
    score: float
    extra: Mapping[str, str]


def findings_of_thing(thing: Thing, layout: Layout) -> list[Finding]:
    return [Finding(seen.label, seen.volume, 1.0, seen.extra) for seen in sightings(thing, layout)]


def rows_of(recording: Recording, findings: Iterable[Finding], zone: Zone) -> list[list[Event]]:
    """The rows of each finding that reaches into the time asked about, in order of time."""
    gaps = [part.gaps for part in recording.parts]
    found = []
    for label, volume, score, extra in sorted(findings, key=lambda one: (one.volume[0, 0], one.label)):
        shares = recording.split((float(volume[0, 0]), float(volume[1, 0])))
        if not any(_is_asked(recording.parts[number], span) for number, span in shares):
            continue
        rows = []
        for number, span in shares:
            part, own = recording.parts[number], volume.copy()
            own[:, 0] = span
            row = event_of(part, label, own, score, gaps[number])
            rows.append(replace(row, extra={**_clock_columns(part, row, zone), **extra}))
        found.append(rows)
    return found


def _is_asked(footage: Footage, span: Span) -> bool:
    start, end = (round(seconds, 3) for seconds in span)
    return any(start < last and (end > first or start >= first) for first, last in footage.asked)


def _clock_columns(footage: Footage, row: Event, zone: Zone) -> dict[str, str]:
    if footage.clock_start is None or row.start_seconds is None or row.end_seconds is None:
        return {}
    instant = footage.clock_start.timestamp()
    return {
        "clock_start": stamp_at(instant + row.start_seconds, zone),
        "clock_end": stamp_at(instant + row.end_seconds, zone),
    }
