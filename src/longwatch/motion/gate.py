"""The gate: probing a chunk as seldom as the contract allows, and going back for detail where it changed."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import cv2

from longwatch.motion.pictures import Picture, above, shrink
from longwatch.motion.settings import MotionSettings
from longwatch.video.decode import FrameReader, GreyFrame
from longwatch.video.plan import Chunk

_LEAST_CHANGED_PX = 3
_HOLD_SECONDS = 0.7
"""Frames over this long are kept in case they are wanted. That is cheaper than decoding them again."""
_WARY_SECONDS = 2.5
"""For this long after a change, no GOP is left early: going back to its end would cost all of it."""
_CAPTION_SHARE = 0.15
"""Of the picture's height, at its top and its bottom: where recorders burn in their clock."""
_INSTANT_SECONDS = 1e-6


class Look(NamedTuple):
    """A shrunken frame. `changed` says that something may be moving about then."""

    step: int
    picture: Picture
    changed: bool = True


def look_through(reader: FrameReader, chunk: Chunk, factor: int, settings: MotionSettings) -> Iterator[Look]:
    """Yield, in order, every step between two probes that differ, and the probes alone elsewhere.

    Probes are closer together than the shortest movement sought, so one of them falls within each.
    """

    def look(frame: GreyFrame) -> Look:
        return Look(frame.step, shrink(frame.luma, factor))

    def only_ticks(changed: Picture, probed: Look, seconds: float) -> bool:
        """Whether all the change lies where clocks do, and does not go on in the next few frames."""
        margin_px = round(_CAPTION_SHARE * len(changed))
        if _enough(changed[margin_px : len(changed) - margin_px]):
            return False
        following = [probed, *map(look, islice(reader.frames(seconds + _INSTANT_SECONDS), 3))]
        return len(following) > 3 and sum(differ(*pair, settings) for pair in pairwise(following)) < 2

    # Known damage is read frame by frame, so that the account has all of it.
    gap_seconds = 0 if chunk.broken else 0.8 * settings.shortest_seconds
    reference, start, changed_seconds, lively = None, chunk.start_seconds, -2 * _WARY_SECONDS, False
    for seconds, direct in reader.probes(chunk.start_seconds, chunk.end_seconds, gap_seconds):
        near, wary = seconds - start < _HOLD_SECONDS, seconds - changed_seconds < _WARY_SECONDS
        held = list(reader.frames(start, seconds)) if near and (wary or not direct) else None
        probed = next(map(look, reader.frames(seconds, seconds + _INSTANT_SECONDS)), None)
        if probed is None or reference is None:
            moved, reference = start > chunk.start_seconds, probed
        elif moved := _enough(changed := _changes(reference, probed, settings)):
            reference = probed
            # What was under way at the last probe may have ended since, in the clock's margin.
            was_lively, lively = lively, near or not only_ticks(changed, probed, seconds)
            moved = lively or was_lively
        else:
            lively = False
        if moved:
            yield from map(look, reader.frames(start, seconds) if held is None else held)
            changed_seconds = seconds
        if probed and seconds < chunk.end_seconds:
            yield probed._replace(changed=moved)
        start = seconds + _INSTANT_SECONDS


def differ(before: Look, after: Look, settings: MotionSettings) -> bool:
    return _enough(_changes(before, after, settings))


def _changes(before: Look, after: Look, settings: MotionSettings) -> Picture:
    # No allowance for noise or light: a needless look costs only time.
    return above(cv2.absdiff(before.picture, after.picture), settings.contrast_levels * 3 // 4)


def _enough(changed: Picture) -> bool:
    return cv2.countNonZero(changed) >= _LEAST_CHANGED_PX
