"""Blobs and things from frames that are still coming. The scenery is learnt from the past alone."""

import numpy as np

from longwatch.motion.blobs import (
    BOTTOM,
    LEAD_STEPS,
    SETTLES,
    STEP,
    TOP,
    Blobs,
    no_blobs,
    segment_block,
    stack_looks,
)
from longwatch.motion.gate import Look, differ
from longwatch.motion.pictures import Picture, shrink
from longwatch.motion.rests import LEAST_MARK_PERCENT, LONGEST_REST_STEPS
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.motion.things import Thing, blobs_of, is_long_enough, trace_things

_SCENERY_STEPS = 20 * STEPS_PER_SECOND
_SCENERY_SPACING_STEPS = 4
_UNSURE_STEPS = 3 * STEPS_PER_SECOND
"""Whether something comes to rest, or sets off, shows only after this long."""
_OPEN_STEPS = 8
"""A thing's blobs are kept as they are after this long. Otherwise its end could shift once its line is due."""
_RECENT_STEPS = 20 * STEPS_PER_SECOND
_HELD_STEPS = LONGEST_REST_STEPS + 60 * STEPS_PER_SECOND
_EASY_BLOBS, _MOST_BLOBS = 5_000, 40_000
"""All are followed again at each update. Past the first number, things that are over are let go."""


class RollingBlobs:
    """Each frame is segmented again for `open_steps`, as more is known of what followed it.

    Attributes:
        blobs: All so far that the caller has not dropped. Those of the last few seconds may yet change.
    """

    def __init__(self, settings: MotionSettings, open_steps: int = _UNSURE_STEPS) -> None:
        self.blobs = no_blobs()
        self._settings, self._open_steps = settings, open_steps
        self._looks: list[Look] = []
        self._reference: Look | None = None
        self._factor = 1
        self._first_step = self._unsure_step = self._open_step = 0

    @property
    def last_step(self) -> int:
        return self._looks[-1].step

    @property
    def knows_scenery(self) -> bool:
        """In its first seconds, leaves or changing light pass for things, unless the picture has come to rest."""
        lately = [look.changed for look in self._looks if look.step > self.last_step - LEAD_STEPS]
        return self._is_warm or sum(lately) < len(lately) / 2

    def add(self, step: int, luma: Picture) -> None:
        self._factor = self._settings.shrink_factor(*luma.shape[::-1])
        look = Look(step, shrink(luma, self._factor), changed=False)
        if self._reference is None:
            self._reference = look
            self._first_step = self._unsure_step = self._open_step = step
        elif differ(self._reference, look, self._settings):
            self._reference = look = look._replace(changed=True)
        self._looks.append(look)

    def update(self) -> None:
        sure, known, _ = np.split(
            self.blobs, self.blobs[:, STEP].searchsorted([self._unsure_step, self._open_step])
        )
        if any(look.changed and look.step >= self._unsure_step - LEAD_STEPS for look in self._looks):
            steps, frames = stack_looks(self._looks)
            known = segment_block(steps, frames, self._factor, self._settings, self._open_step, known)
        self.blobs = np.concatenate([sure, known])
        if self._is_warm:
            self._unsure_step = self.last_step - _UNSURE_STEPS
            self._open_step = (
                self._unsure_step if self._has_close_up(known) else self.last_step - self._open_steps
            )
        self._thin_out()

    @property
    def _is_warm(self) -> bool:
        """The first seconds alone do not show the empty scene."""
        return self.last_step - self._first_step >= _SCENERY_STEPS // 2

    def _has_close_up(self, blobs: Blobs) -> bool:
        """Someone near the camera hides the scenery, so their shape is clear only once they have moved on."""
        height_px = self._factor * len(self._looks[-1].picture)
        return bool((blobs[:, BOTTOM] - blobs[:, TOP] > height_px / 2).any())

    def _thin_out(self) -> None:
        kept: list[Look] = []
        for look in self._looks:
            if look.step >= self._unsure_step - _UNSURE_STEPS or (
                look.step >= self.last_step - _SCENERY_STEPS
                and (not kept or look.step - kept[-1].step >= _SCENERY_SPACING_STEPS)
            ):
                kept.append(look)
        self._looks = kept


class RollingThings:
    """The things of late, and those that are at rest and may set off again.

    Attributes:
        horizon_step: What came before it is forgotten, even of a thing that is still there.
        whole_step: No thing that ends after it has been let go.
    """

    def __init__(self, settings: MotionSettings) -> None:
        self.rolling, self._settings = RollingBlobs(settings, _OPEN_STEPS), settings
        self.horizon_step = self.whole_step = self._pruned_step = -_HELD_STEPS
        self._things: list[Thing] = []
        self._followed: Blobs = no_blobs()

    def update(self, frame_seconds: float) -> list[Thing]:
        self.rolling.update()
        blobs, now = self.rolling.blobs, self.rolling.last_step
        if np.array_equal(blobs, self._followed):
            return self._things
        crowded_step = int(blobs[-_MOST_BLOBS, STEP]) if len(blobs) > _MOST_BLOBS else self.horizon_step
        self.horizon_step = max(now - _HELD_STEPS, min(crowded_step, now - 2 * _RECENT_STEPS))
        self.whole_step = max(self.horizon_step, self._pruned_step)
        blobs = blobs[blobs[:, STEP] >= self.horizon_step]
        things, tracks = trace_things(blobs, frame_seconds, self._settings)
        if len(blobs) > _EASY_BLOBS:
            resting = np.unique(tracks[blobs[:, SETTLES] >= LEAST_MARK_PERCENT])
            self._pruned_step = recent_step = now - _RECENT_STEPS
            kept = (
                one for one in things if one.steps[-1] >= recent_step or np.isin(resting, one.tracks).any()
            )
            blobs = blobs[blobs_of(kept, blobs, tracks, recent_step)]
        self.rolling.blobs = self._followed = blobs
        self._things = [one for one in things if is_long_enough(one, frame_seconds, self._settings)]
        return self._things
