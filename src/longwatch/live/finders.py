"""What is looked for in frames as they come: moving things, or an event model's classes."""

import math
from typing import Protocol

import numpy as np

from longwatch.events.model import Hypotheses, Model, propose_and_verify
from longwatch.features.pieces import CORE_STEPS, MARGIN_STEPS, cut_pieces
from longwatch.features.points import POINT, find_points
from longwatch.live.ledger import Outlook
from longwatch.motion.blobs import STEP
from longwatch.motion.candidates import find_candidates
from longwatch.motion.rolling import RollingBlobs, RollingThings
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.pipeline.findings import findings_of_thing
from longwatch.pipeline.sweep import SLACK_SECONDS, findings_of, joined, longest_seconds_of, owned
from longwatch.places.layout import Layout
from longwatch.video.decode import GreyFrame

_PAUSE_SECONDS = 2.1
"""A thing that pauses for less is the same thing, so its end is not known sooner."""
_LOOK_SECONDS, _LEAST_LOOK_SECONDS = 1.0, 0.3
_HELD_SECONDS = 30
_JITTER_SECONDS = 0.3
_HELD_PX = 200_000_000


class Finder(Protocol):
    """For one unbroken recording, on one thread."""

    def add(self, frame: GreyFrame) -> None: ...

    def is_due(self, next_end_seconds: float) -> bool:
        """Whether a look would tell something new, given when the next event seems to end."""

    def is_full(self) -> bool:
        """Whether it must look now, even though more frames are waiting."""

    def look(self, frame_seconds: float, *, last: bool) -> Outlook:
        """With `last`, no frames may follow for now, so all that there are count."""


class ThingFinder:
    def __init__(self, layout: Layout, settings: MotionSettings) -> None:
        self._layout, self._things = layout, RollingThings(settings)
        self._seconds, self._looked_seconds, self._pause_seconds = 0.0, -math.inf, _PAUSE_SECONDS
        self._n_new = 0

    def add(self, frame: GreyFrame) -> None:
        self._things.rolling.add(frame.step, frame.luma)
        self._seconds, self._n_new = (frame.step + 1) / STEPS_PER_SECOND, self._n_new + 1

    def is_due(self, next_end_seconds: float) -> bool:
        ending_seconds = max(
            next_end_seconds + self._pause_seconds, self._looked_seconds + _LEAST_LOOK_SECONDS
        )
        return self._seconds >= min(ending_seconds, self._looked_seconds + _LOOK_SECONDS)

    def is_full(self) -> bool:
        return self._n_new >= 10 * STEPS_PER_SECOND

    def look(self, frame_seconds: float, *, last: bool) -> Outlook:
        self._looked_seconds, self._n_new = self._seconds, 0
        self._pause_seconds = max(_PAUSE_SECONDS, 2 * frame_seconds)
        things = self._things.update(frame_seconds)
        findings = [finding for thing in things for finding in findings_of_thing(thing, self._layout)]
        over_seconds = self._seconds if last else self._seconds - self._pause_seconds + 1e-6
        if not (last or self._things.rolling.knows_scenery):
            over_seconds = -math.inf
        horizon_step, whole_step = self._things.horizon_step, self._things.whole_step
        return Outlook(findings, horizon_step / STEPS_PER_SECOND, whole_step / STEPS_PER_SECOND, over_seconds)


class EventFinder:
    """Describes each piece once its frames have come, and searches the last points again and again."""

    def __init__(self, layout: Layout, model: Model, least_score: float) -> None:
        self._layout, self._model, self._least_score = layout, model, least_score
        self._rolling, self._longest_seconds = (
            RollingBlobs(model.motion),
            longest_seconds_of(model),
        )
        self._frames: list[GreyFrame] = []
        self._points = np.empty(0, POINT)
        self._settled: list[Hypotheses] = []
        self._start_seconds, self._over_seconds = math.inf, -math.inf
        self._described_step = 0

    def add(self, frame: GreyFrame) -> None:
        if self._start_seconds == math.inf:
            self._start_seconds = frame.seconds
            self._described_step = frame.step // CORE_STEPS * CORE_STEPS
        self._rolling.add(frame.step, frame.luma)
        self._frames.append(frame)

    def is_due(self, next_end_seconds: float) -> bool:
        return self._whole_step > self._described_step

    def is_full(self) -> bool:
        held_px = len(self._frames) * self._layout.width_px * self._layout.height_px
        is_many = held_px > _HELD_PX or len(self._frames) > 10 * STEPS_PER_SECOND
        return is_many and self.is_due(math.inf)

    def look(self, frame_seconds: float, *, last: bool) -> Outlook:
        model, end_step = self._model, self._rolling.last_step + 1
        self._describe(end_step if last else self._whole_step, frame_seconds)
        end_seconds, layout = end_step / STEPS_PER_SECOND, self._layout
        limits = np.array([[self._start_seconds, 0, 0], [end_seconds, layout.height_px, layout.width_px]])
        found = owned(
            propose_and_verify(model, self._points, limits), (-math.inf, math.inf), self._least_score
        )
        found = joined(
            [*self._settled, found.where(found.volumes[:, 1, 0] > self._over_seconds - _JITTER_SECONDS)]
        )
        # A better hypothesis that would suppress one ends within about two thirds of its length after it.
        self._over_seconds = self._described_step / STEPS_PER_SECOND - 0.65 * self._longest_seconds
        horizon_seconds = self._over_seconds - _HELD_SECONDS - 4 * self._longest_seconds
        # Those that are over are kept as they are, or the same votes on a shifted grid would undo what was told.
        ends_seconds = found.volumes[:, 1, 0]
        self._settled = [found.where((horizon_seconds < ends_seconds) & (ends_seconds <= self._over_seconds))]
        first_seconds = self._over_seconds - self._longest_seconds - SLACK_SECONDS
        self._points = self._points[self._points["step"] >= first_seconds * STEPS_PER_SECOND]
        return Outlook(
            list(findings_of(found, model.labels, model.repeats, self._least_score, layout)),
            horizon_seconds,
            horizon_seconds + _HELD_SECONDS / 2,
            end_seconds if last else self._over_seconds,
        )

    @property
    def _whole_step(self) -> int:
        """The end of the last core whose frames have all come."""
        return (self._rolling.last_step - MARGIN_STEPS) // CORE_STEPS * CORE_STEPS

    def _describe(self, stop_step: int, frame_seconds: float) -> None:
        rolling, model = self._rolling, self._model
        rolling.update()
        candidates = find_candidates(rolling.blobs, frame_seconds, model.motion)
        shape_px = self._layout.height_px, self._layout.width_px
        pieces = list(
            cut_pieces(candidates, range(self._described_step, stop_step), shape_px, model.features)
        )
        # The points of an unfinished core are replaced when more of it comes.
        kept = self._points[self._points["step"] < self._described_step]
        points = np.concatenate([kept, find_points(self._frames, pieces, model.features)])
        self._points = points[np.argsort(points["step"], kind="stable")]
        self._described_step = max(self._described_step, self._whole_step)
        self._frames = [one for one in self._frames if one.step >= self._described_step - MARGIN_STEPS]
        recent = rolling.blobs[:, STEP] >= self._described_step - _HELD_SECONDS * STEPS_PER_SECOND
        rolling.blobs = rolling.blobs[recent]
