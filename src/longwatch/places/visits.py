"""What a layout makes of a moving thing or a detection: visits, crossings, or nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.motion.things import Thing
from longwatch.places.crossings import crossings_of
from longwatch.places.layout import Layout
from longwatch.places.overlap import Boxes, Flags, covered_shares, gaps_px, swept, touching
from longwatch.places.routes import routes_of
from longwatch.places.shapes import Shape

_IGNORED_SHARE = 0.9
_LEAST_STEPS_SEEN = 3
_ABSENCE_STEPS = 2 * STEPS_PER_SECOND
_ROUNDING_SECONDS = 1e-6


class Sighting(NamedTuple):
    """One row to report.

    Attributes:
        label: "motion" or "crossing".
        volume: [[start_seconds, top, left], [end_seconds, bottom, right]]. A crossing ends as it starts.
        extra: `zone` for a visit; `line` and `direction` for a crossing.
    """

    label: str
    volume: Extents
    extra: dict[str, str]


def sightings(thing: Thing, layout: Layout) -> list[Sighting]:
    """A thing's visits to zones and crossings of lines, in order of time; with neither, the thing itself."""
    if not len(thing.steps):
        return []
    if not (layout.zones or layout.lines or layout.ignore):
        volume = _enclosure(thing)
        return [Sighting("motion", volume, {})] if _lasts(volume, layout) else []

    seen = ~ignored(thing.boxes_tlbr, layout)
    if not seen.all():
        # Swaying leaves poke out of their area now and then.
        if len(np.unique(thing.steps[seen])) < _LEAST_STEPS_SEEN:
            return []
        # A track's hidden rows are kept, to hold its visit together, unless it has no others.
        shown = np.isin(thing.tracks, thing.tracks[seen])
        thing, seen = _rows(thing, shown), seen[shown]

    if layout.zones:
        found = [
            Sighting("motion", volume, {"zone": zone.name})
            for zone, volume in _visits(thing, seen, layout.zones)
            if _lasts(volume, layout)
        ]
    elif _lasts(volume := _enclosure(_rows(thing, seen)), layout):
        found = [] if layout.lines else [Sighting("motion", volume, {})]
    else:
        return []
    found += _crossings(thing, seen, layout.lines)
    return sorted(found, key=lambda sighting: sighting.volume[0, 0])


def placed(volume: Extents, layout: Layout) -> list[dict[str, str]]:
    """The extra columns of each row that a detection gives: one per zone touched, or none if it is left out."""
    box = np.reshape(volume[:, 1:], (1, 4))
    if not _lasts(volume, layout) or ignored(box, layout)[0]:
        return []
    return [{"zone": zone.name} for zone in layout.zones if touching(box, zone)[0]] if layout.zones else [{}]


def _rows(thing: Thing, rows: Flags | NDArray[np.intp]) -> Thing:
    return Thing(thing.steps[rows], thing.boxes_tlbr[rows], thing.tracks[rows])


def _enclosure(thing: Thing) -> Extents:
    volume = np.empty((2, 3))
    volume[0, 0], volume[1, 0] = thing.steps[0] / STEPS_PER_SECOND, (thing.steps[-1] + 1) / STEPS_PER_SECOND
    volume[0, 1:], volume[1, 1:] = thing.boxes_tlbr[:, :2].min(axis=0), thing.boxes_tlbr[:, 2:].max(axis=0)
    return volume


def _lasts(volume: Extents, layout: Layout) -> bool:
    return bool(volume[1, 0] - volume[0, 0] >= layout.min_duration_seconds - _ROUNDING_SECONDS)


def ignored(boxes: Boxes, layout: Layout) -> Flags:
    if not layout.ignore:
        return np.zeros(len(boxes), np.bool_)
    return covered_shares(boxes, layout.ignore, layout.width_px, layout.height_px) >= _IGNORED_SHARE


def _visits(thing: Thing, seen: Flags, zones: tuple[Shape, ...]) -> Iterator[tuple[Shape, Extents]]:
    boxes = thing.boxes_tlbr
    order = np.argsort(thing.tracks, kind="stable")
    before, after = order[:-1], order[1:]
    leaps = (thing.tracks[before] == thing.tracks[after]) & (gaps_px(boxes[before], boxes[after]) >= 0)
    before, after = before[leaps], after[leaps]
    for zone in zones:
        within = touching(boxes, zone)
        if len(before):
            over = ~within[before] & ~within[after] & swept(boxes[before], boxes[after], zone)
            within[before[over]] = within[after[over]] = True
        rows = np.flatnonzero(within)
        if not len(rows):
            continue
        for visit in np.split(rows, np.flatnonzero(np.diff(thing.steps[rows]) > _ABSENCE_STEPS + 1) + 1):
            if len(shown := visit[seen[visit]]):
                yield zone, _enclosure(_rows(thing, shown))


def _crossings(thing: Thing, seen: Flags, lines: tuple[Shape, ...]) -> Iterator[Sighting]:
    if not lines:
        return
    bounds = _enclosure(thing)[:, 1:].reshape(1, 4)
    lines = tuple(line for line in lines if touching(bounds, line)[0])
    routes = routes_of(thing) if lines else []
    for line in lines:
        for step, row, direction in crossings_of(routes, line):
            if seen[row]:
                volume = np.full((2, 3), step / STEPS_PER_SECOND)
                volume[:, 1:] = thing.boxes_tlbr[row].reshape(2, 2)
                yield Sighting("crossing", volume, {"line": line.name, "direction": direction})
