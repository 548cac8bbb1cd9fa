"""What a scene does by itself, learnt from one block of frames: noise, swaying, flutter, rain and snow."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.motion.background import estimate_background, spot_levels, spread_samples
from longwatch.motion.flutter import find_crowns, find_flutter, spread_foliage
from longwatch.motion.pictures import Picture, above, square
from longwatch.motion.settings import MotionSettings
from longwatch.motion.weather import speck_width_px

_CALM_REACH_PX, _SWAY_REACH_PX = 1, 2
_RELIT_SHARE = 0.15


class Scenery(NamedTuple):
    """The empty scene, and the changes to it that are no event.

    Attributes:
        darkest: Per pixel, the least level that the scenery itself can bring there; `lightest` is the most.
        flutter: 1 where fine detail keeps changing in place; 2 in a tree, and in what the wind stirs with it.
        floors: Per frame, the greatest change that noise explains.
        turmoil: Per frame, whether the exposure changes, or the camera shakes, more than can be made up for.
        speck_px: Whatever is light and thinner than this is weather. 1 where none falls.
    """

    background: Picture
    darkest: Picture
    lightest: Picture
    flutter: Picture
    floors: NDArray[np.int64]
    turmoil: NDArray[np.bool_]
    speck_px: int


def learn_scenery(steps: NDArray[np.intp], frames: Picture, settings: MotionSettings) -> Scenery:
    """The frames (t, y, x) are levelled and steadied in place."""
    chosen = spread_samples(steps)
    background, gains, shaken = estimate_background(steps, frames, chosen, settings.contrast_levels)
    floors = np.maximum(_noise_floors(spot_levels(frames)), settings.change_levels)
    contrast = max(settings.contrast_levels, int(np.median(floors)))
    lighter = [above(cv2.subtract(frames[t], background), contrast) for t in chosen]
    darker = [above(cv2.subtract(background, frames[t]), contrast) for t in chosen]
    # A sample in which next to nothing differs adds nothing to any sum below.
    pairs = [pair for pair in zip(lighter, darker, strict=True) if sum(map(cv2.countNonZero, pair)) > 8]
    # Changing again and again: what stood in one place and then in another is no scenery.
    n_changes = np.zeros_like(background)
    for earlier, later in pairwise(chosen if pairs else ()):
        n_changes += cv2.absdiff(frames[earlier], frames[later]) > contrast
    restless = cv2.dilate(cv2.blur(n_changes, (3, 3)), square(9)) > 2
    darkest, lightest = (
        extreme(background, square(2 * _CALM_REACH_PX + 1)) for extreme in (cv2.erode, cv2.dilate)
    )
    flutter, speck_px = np.zeros_like(background), 1
    if restless.any():
        for bound, extreme in ((darkest, cv2.erode), (lightest, cv2.dilate)):
            np.copyto(bound, extreme(background, square(2 * _SWAY_REACH_PX + 1)), where=restless)
        textured = lightest - darkest > 3 * contrast
        flutter, usual = find_flutter(pairs, len(chosen), background, textured)
        if (crowns := find_crowns(flutter, pairs, n_changes)).any():
            stirred = (textured & restless) | (n_changes > 0.2 * len(chosen))
            foliage = spread_foliage(crowns, flutter, stirred, textured)
            leafy = foliage & (flutter > 0)
            np.copyto(darkest, cv2.subtract(cv2.erode(darkest, square(5)), usual), where=leafy)
            np.copyto(lightest, cv2.add(cv2.dilate(lightest, square(5)), usual), where=leafy)
            flutter[foliage] = 2
    if len(pairs) > 2:
        plain = (cv2.subtract(lightest, darkest) < 4 * contrast) & (flutter == 0)
        speck_px = speck_width_px(pairs[:: 1 + len(pairs) // 12], plain.view(np.uint8))
    before, after = (
        gains[np.searchsorted(steps, steps + reach).clip(max=len(steps) - 1)] for reach in (-5, 5)
    )
    turmoil = shaken | (np.abs(np.log(after / before)) > _RELIT_SHARE)
    return Scenery(background, np.asarray(darkest), np.asarray(lightest), flutter, floors, turmoil, speck_px)


def _noise_floors(spots: Picture) -> NDArray[np.int64]:
    """Four robust deviations of the change between frames, taken over the block's calmer frames."""
    changes = np.abs(np.diff(spots.astype(np.int16), axis=0))
    medians = np.sort(changes, axis=1)[:, changes.shape[1] // 2]
    # Capped by the block's own level: someone who fills the frame raises the median too, but is no noise.
    medians = np.minimum(medians, np.sort(medians)[len(medians) // 4] + 1)
    return np.asarray(np.minimum(4 * 1.4826 * np.r_[medians[0], medians], 40), np.int64)
