"""Comparing what `watch` told with what `scan` or `detect` finds in the same footage."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import longwatch
from longwatch import Event, Gap, LiveEvent
from longwatch.geometry import intersections, volume_of
from longwatch.live import files
from longwatch.live.camera import Camera
from longwatch.live.feed import Item
from longwatch.live.reel import Reel
from longwatch.metrics.precision import match_pairs
from longwatch.video.arriving import Arrival

TOLERANCE_SECONDS = 1.0


class Agreement(NamedTuple):
    """Counts of events. `matched` are one to one, with both ends within 1 s; `covered` are overlapped at all."""

    offline: int
    live: int
    matched: int
    covered: int
    live_covered: int


def last_revisions(told: Iterable[LiveEvent | Gap]) -> list[LiveEvent]:
    events = [one for one in told if isinstance(one, LiveEvent)]
    last = {event.event_id: event.revision for event in events}
    replaced = {event_id for event in events for event_id in event.replaces}
    return [one for one in events if one.revision == last[one.event_id] and one.event_id not in replaced]


def agreement(offline: Sequence[Event], live: Sequence[Event]) -> Agreement:
    ours, theirs = (
        np.reshape([volume_of(e.start_seconds, e.end_seconds + 0.1, e.box) for e in events], (-1, 2, 3))
        for events in (live, offline)
    )
    alike = np.reshape([a.label == b.label for a in live for b in offline], (len(live), len(offline)))
    touching = (intersections(ours, theirs) > 0) & alike.astype(bool)
    errors_seconds = np.abs(ours[:, None, :, 0] - theirs[:, :, 0]).max(axis=2)
    pairs = np.nonzero(touching & (errors_seconds <= TOLERANCE_SECONDS + 1e-6))
    matched = match_pairs(*pairs, -errors_seconds[pairs], np.zeros(len(live))) >= 0
    counts = matched.sum(), touching.any(axis=0).sum(), touching.any(axis=1).sum()
    return Agreement(len(offline), len(live), *map(int, counts))


def replayed(
    video: Path, model: object = None, **options: object
) -> tuple[list[LiveEvent | Gap], list[float]]:
    """What a watch that keeps up tells of a finished video, and how much footage had come after each event."""
    take, look, came_seconds, delays_seconds = Camera.take, Reel.look, [], []

    def take_alone(camera: Camera, item: Item, *, more_waits: bool) -> None:
        if isinstance(item, Arrival) and item.packet:
            came_seconds.append(float((item.packet.dts or 0) * item.packet.time_base))
        take(camera, item, more_waits=False)

    def timed_look(reel: Reel, *arguments: float, **more: bool) -> Iterator[LiveEvent]:
        for event in look(reel, *arguments, **more):
            delays_seconds.append(came_seconds[-1] - came_seconds[0] - event.end_seconds)
            yield event

    with (
        patch.object(Camera, "take", take_alone),
        patch.object(Reel, "look", timed_look),
        patch.object(files, "FINISHED_SECONDS", 0),
        longwatch.watch(video, model, **options) as watch,
    ):
        return list(watch), delays_seconds
