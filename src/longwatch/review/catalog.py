"""The events on the page, and the lists that its views and filters make of them."""

import hashlib
import math
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from longwatch.metrics.precision import Floats, Mask
from longwatch.metrics.scope import is_truth
from longwatch.metrics.spans import overlapping
from longwatch.pipeline.teaching import UNNAMED
from longwatch.places.layout import Layout
from longwatch.places.overlap import touching
from longwatch.places.visits import ignored
from longwatch.report.cameras import CAMERA_SECONDS, DAY_SECONDS, Cameras
from longwatch.report.columns import Columns
from longwatch.report.losses import losses_of
from longwatch.report.timeline import Timeline
from longwatch.review.given import ZONE_JOINT
from longwatch.review.offering import answered, offer_order
from longwatch.review.verdicts import id_of
from longwatch.spans import Span
from longwatch.types import Event, Reading, Results

View = Literal["events", "check", "similar", "yes", "no"]
Order = Literal["time", "score", "length"]

_NEAR_SECONDS = np.array([-5, 5])


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Which events are listed.

    Attributes:
        hidden: Classes.
        hours: Seconds since midnight; the second may be the earlier, for a night. Videos without a clock fail it.
        window: Positions on one camera's timeline.
    """

    view: View = "events"
    order: Order = "time"
    hidden: tuple[str, ...] = ()
    least_score: float = 0
    zone: str = ""
    hours: Span | None = None
    durations_seconds: Span = (0, math.inf)
    window: Span | None = None


def video_key(video: Path) -> str:
    """How the page names a video. It says nothing of the path, and stays the same when others come or go."""
    return hashlib.blake2b(os.fsencode(video), digest_size=8).hexdigest()


def verdict_of(event: Event) -> Literal["yes", "no"] | None:
    return "yes" if is_truth(event) else event.verdict


class Catalog:
    """The videos and the guesses at one moment. It is costly to make, and outlasts many verdicts."""

    def __init__(
        self,
        account: Sequence[Reading],
        guesses: Sequence[Event],
        similar: Sequence[Event],
        rows: Sequence[Event],
        layout_of: Callable[[Path], Layout | None],
    ) -> None:
        self.cameras = Cameras(account, chain(guesses, similar, rows))
        read = Results((), tuple(account))
        self.read_seconds, self.losses = read.totals.read_seconds, list(losses_of(read))
        self.videos = {video_key(video): video for video in self.cameras.numbers}
        self.layouts: dict[int, Layout] = {}
        for camera, numbers in enumerate(self.cameras.members):
            readable = [one.video for n in numbers if not (one := self.cameras.readings[n]).error]
            if readable and (layout := layout_of(readable[-1])):
                self.layouts[camera] = layout
        self.guesses, self.similar = (
            self._heeded(Columns.of(some, self.cameras)) for some in (guesses, similar)
        )
        self._moving = self.guesses.spans[self.guesses.labels == "motion"]
        self._timeline = self._timeline_of(None)
        self.has_classes = bool(set(self.guesses.labels.tolist()) - set(UNNAMED))
        named = ZONE_JOINT.join({event.extra.get("zone", "") for event in guesses}).split(ZONE_JOINT)
        self.zones = sorted(
            {*named, *(name for one in self.layouts.values() for name in one.zone_names)} - {""}
        )

    def timeline(self, window: Span | None) -> Timeline:
        return self._timeline_of(window) if window else self._timeline

    def _timeline_of(self, window: Span | None) -> Timeline:
        return Timeline(self.cameras, self._moving if len(self._moving) else None, window)

    def in_zone(self, events: Columns, name: str) -> Mask:
        """By the rule of `detect`: the event's whole box overlaps the zone."""
        named = cache(lambda zones: name in zones.split(ZONE_JOINT))
        within = np.fromiter(
            (named(one.extra.get("zone", "")) for one in events.events), np.bool_, len(events)
        )
        for camera, layout in self.layouts.items():
            for zone in (zone for zone in layout.zones if zone.name == name):
                rows = self._boxed(events, camera)
                within[rows] |= touching(events.volumes[rows, :, 1:].reshape(-1, 4), zone)
        return within

    def _heeded(self, events: Columns) -> Columns:
        kept = np.ones(len(events), np.bool_)
        for camera, layout in self.layouts.items():
            rows = self._boxed(events, camera)
            kept[rows] = ~ignored(events.volumes[rows, :, 1:].reshape(-1, 4), layout)
        return events[kept]

    def _boxed(self, events: Columns, camera: int) -> Mask:
        return np.asarray(
            (self.cameras.camera_of[events.videos] == camera) & ~np.isnan(events.volumes[:, 0, 1])
        )


class Standing:
    """A catalog with the verdicts as they now stand. `rows` are the label file's, by id."""

    def __init__(self, catalog: Catalog, rows: Mapping[str, Event]) -> None:
        self.catalog, self.rows = catalog, rows
        filed = Columns.of(list(rows.values()), catalog.cameras)
        verdicts = np.array([verdict_of(row) or "" for row in rows.values()], object)
        filed.scores[verdicts == "yes"] = 1  # whatever the model thought
        self._judged, self._accepted = filed[verdicts != ""], verdicts[verdicts != ""] == "yes"
        self.n_examples = Counter(self._judged.labels[self._accepted].tolist())
        self.n_rejected = int((~self._accepted).sum())
        self._unjudged = filed[verdicts == ""]

    @cached_property
    def labels(self) -> list[str]:
        sides = self.catalog.guesses, self.catalog.similar, self._judged, self._unjudged
        return sorted({label for side in sides for label in side.by_label()})

    def listed(self, wanted: Filter) -> tuple[Columns, dict[str, int]]:
        """The events in order, and how many of each class pass the other filters."""
        events = self._view(wanted.view)
        shown, counts = self._passing(events, wanted), {}
        for label, rows in events.by_label().items():
            counts[label] = int(shown[rows].sum())
            shown[rows] &= label not in wanted.hidden
        events = events[shown]
        if wanted.view == "check":
            order = offer_order(events, self._judged[self._accepted])
        else:
            order = np.argsort(
                self._keys(events, "score" if wanted.view == "similar" else wanted.order), kind="stable"
            )
        return events[order], counts

    def answered_by(self, name: str) -> list[str]:
        """The ids of the other guesses that a row's verdict makes needless."""
        if (row := self.rows.get(name)) is None:
            return []
        judged, accepted = Columns.of([row], self.catalog.cameras), np.array([is_truth(row)])
        near = (
            side[side.videos == judged.videos[0]] for side in (self.catalog.guesses, self.catalog.similar)
        )
        ids = (id_of(event) for side in near for event in side.events[answered(side, judged, accepted)])
        return [other for other in ids if other not in self.rows]

    def _keys(self, events: Columns, order: Order) -> Floats:
        if order != "time":
            return -events.scores if order == "score" else -events.durations_seconds
        starts = events.spans[:, 0]
        return np.where(
            self.catalog.cameras.is_timed(events.videos), starts % CAMERA_SECONDS, starts + CAMERA_SECONDS
        )

    @cached_property
    def _open_guesses(self) -> Columns:
        return self._open(self.catalog.guesses) + self._unjudged

    def _view(self, view: View) -> Columns:
        if view in ("yes", "no"):
            return self._judged[self._accepted == (view == "yes")]
        if view == "events":
            return self._open_guesses + self._judged[self._accepted]
        similar = self._open(self.catalog.similar)
        return similar if view == "similar" else self._open_guesses + similar

    def _open(self, guesses: Columns) -> Columns:
        closed = answered(guesses, self._judged, self._accepted)
        # A verdict that was trimmed or renamed may no longer look like its guess, but it has its id.
        filed = self._judged + self._unjudged
        for number in np.unique(overlapping(guesses.spans + _NEAR_SECONDS, filed.spans + _NEAR_SECONDS)[0]):
            closed[number] |= id_of(guesses.events[number]) in self.rows
        return guesses[~closed]

    def _passing(self, events: Columns, wanted: Filter) -> Mask:
        shortest, longest = wanted.durations_seconds
        lengths = events.durations_seconds.round(2)
        passing = (shortest <= lengths) & (lengths <= longest)
        if wanted.least_score:
            passing &= events.scores >= wanted.least_score
        if wanted.window:
            passing &= (events.spans[:, 0] < wanted.window[1]) & (events.spans[:, 1] >= wanted.window[0])
        if wanted.hours:
            since, until = wanted.hours
            into = (events.spans[:, 0] - since) % DAY_SECONDS
            within = (into < ((until - since) % DAY_SECONDS or DAY_SECONDS)) | (into + lengths > DAY_SECONDS)
            passing &= within & self.catalog.cameras.is_timed(events.videos)
        if wanted.zone:
            passing[passing] = self.catalog.in_zone(events[passing], wanted.zone)
        return np.asarray(passing)
