"""Comparing what `watch` told with what `scan` or `detect` finds in the same footage."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from longwatch import Event, Gap, LiveEvent
from longwatch.geometry import intersections, volume_of
from longwatch.metrics.precision import match_pairs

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
