"""A group model's classes, in frames as they come."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from longwatch.errors import OptionError
from longwatch.groups.model import GroupModel, encoded
from longwatch.groups.moments import Moment, moments_in, name_people
from longwatch.live.ledger import Outlook
from longwatch.people.extra import require_extra
from longwatch.people.networks import Network
from longwatch.people.settings import People
from longwatch.people.watching import DETECTION_SECONDS, Sighted, watch_people
from longwatch.pipeline.census import load_backbone, load_detector, looker_of
from longwatch.pipeline.findings import Finding
from longwatch.pipeline.groups import findings_in
from longwatch.places.layout import Layout
from longwatch.video.decode import GreyFrame

_HELD_SECONDS = 120
_SMOOTHING_SECONDS = 3
"""A second's score rests on this much of what follows it."""


class GroupFinder:
    """Finds the people of each block once it is whole, and judges the last two minutes of them again."""

    def __init__(
        self,
        layout: Layout,
        model: GroupModel,
        least_score: float,
        look: Callable[[GreyFrame], Sighted],
        backbone: Network,
    ) -> None:
        self._layout, self._model, self._least_score = layout, model, least_score
        self._look, self._backbone = look, backbone
        self._frames: list[GreyFrame] = []
        self._moments: list[Moment] = []
        self._seen_second = -1
        # It gives one for each that it is given, and remembers who is who.
        self._unnamed: deque[Moment] = deque()
        self._named = name_people(iter(self._unnamed.popleft, None))

    def add(self, frame: GreyFrame) -> None:
        if self._seen_second < 0:
            self._seen_second = round(frame.seconds)
        self._frames.append(frame)

    def is_due(self, next_end_seconds: float) -> bool:
        return self.is_full()

    def is_full(self) -> bool:
        return bool(self._frames) and self._frames[-1].seconds >= self._seen_second + DETECTION_SECONDS

    def look(self, frame_seconds: float, *, last: bool) -> Outlook:
        end_seconds = self._frames[-1].seconds + frame_seconds
        while self.is_full() or (last and end_seconds > self._seen_second + 0.5):
            self._watch(
                min(self._seen_second + DETECTION_SECONDS, max(round(end_seconds), self._seen_second + 1))
            )
        horizon_seconds = self._seen_second - _HELD_SECONDS
        self._moments = [one for one in self._moments if one.start_seconds >= horizon_seconds]
        model, limits = (
            self._model,
            np.array([[0, 0, 0], [end_seconds, self._layout.height_px, self._layout.width_px]]),
        )
        moments = encoded(self._moments, model.person_codes, model.scene_codes)
        findings: list[Finding] = list(
            findings_in(moments, model, frame_seconds, self._least_score, limits, self._layout)
        )
        over_seconds = end_seconds if last else self._seen_second - _SMOOTHING_SECONDS
        return Outlook(findings, horizon_seconds, horizon_seconds + _HELD_SECONDS / 4, over_seconds)

    def _watch(self, stop_second: int) -> None:
        block = [frame for frame in self._frames if frame.seconds < stop_second - 1e-3]
        if block and block[-1].seconds >= self._seen_second - 1e-3:
            rows = watch_people(
                block, range(self._seen_second, stop_second), self._look, DETECTION_SECONDS, self._backbone
            )
            for moment in moments_in(rows, ()):
                self._unnamed.append(moment)
                self._moments.append(next(self._named))
        # The last frame is kept, for the flow that leads into the next block.
        self._frames = self._frames[max(len(block) - 1, 0) :]
        self._seen_second = stop_second


def group_finders(model: GroupModel, least_score: float, people: People) -> Callable[[Layout], GroupFinder]:
    require_extra("Recognising groups")
    if people.boxes is not None:
        raise OptionError("`watch` finds the people itself, and takes no boxes.")
    detector, backbone = load_detector(people, model, None), load_backbone(people, model, None)
    finder = partial(GroupFinder, model=model, least_score=least_score, backbone=backbone)
    return lambda layout: finder(layout, look=looker_of(detector))
