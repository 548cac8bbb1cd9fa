"""Motion segmentation: the patches of each frame that differ from the background and have lately moved."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.motion.background import find_switches, spot_levels
from longwatch.motion.gate import Look
from longwatch.motion.masks import AMID, LEAP, LEAST_AREA_PX, SLIGHT, STIR, SUDDEN, SURE, sort_pixels
from longwatch.motion.pictures import Picture, square
from longwatch.motion.scenery import learn_scenery
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings

Blobs = NDArray[np.int32]
"""One row a blob, in step order, with the columns below. Lengths are source pixels."""
STEP, TOP, LEFT, BOTTOM, RIGHT = range(5)
MOVING = slice(1, 5)
"""The box of what moves. Tracks follow it, so that a parked car does not glue passers-by together."""
OUTLINE = slice(5, 9)
"""Top, left, bottom and right of the whole thing, resting parts included: the body behind a waving arm."""
KIND = 9
"""One of the kinds in `masks`."""
SETTLES, SETS_OFF = 10, 11
"""The percentage of the box in which something comes to rest, and in which something at rest leaves."""
N_COLUMNS = 12

LEAD_STEPS = 2 * STEPS_PER_SECOND
_BLOCK_FRAMES = 20 * STEPS_PER_SECOND
_CLOSING = square(3)
_SURE_SHARE = 0.2
_BULK_PX = 2500
"""Flutter makes no sure patch this large."""
_TURMOIL_SHARE, _TURMOIL_PX = 0.02, 1000
_IN_TURMOIL = np.isin(np.arange(256), (SURE, STIR, AMID)) * np.uint8(AMID)
_REST_STEPS = np.array([-3, -2, -1, 1, 2, 3]) * STEPS_PER_SECOND


def find_blobs(looks: Iterable[Look], factor: int, settings: MotionSettings) -> Blobs:
    """Segment a stream of frames, shrunk by `factor`, holding at most 40 s of them."""
    found = [no_blobs()]
    for block in _blocks(iter(looks)):
        if any(look.changed for look in block):
            steps, frames = stack_looks(block)
            block.clear()
            found.append(segment_block(steps, frames, factor, settings))
    return np.concatenate(found)


def no_blobs() -> Blobs:
    return np.empty((0, N_COLUMNS), np.int32)


def stack_looks(looks: Sequence[Look]) -> tuple[NDArray[np.intp], Picture]:
    return np.array([look.step for look in looks]), np.array([look.picture for look in looks])


def segment_block(
    steps: NDArray[np.intp],
    frames: Picture,
    factor: int,
    settings: MotionSettings,
    first_step: int = 0,
    known: Blobs | None = None,
) -> Blobs:
    """The frames are changed in place. Those before `first_step` only show the scenery.

    `known` blobs of those frames are returned too, with their signs of resting measured anew.
    """
    found = [known := no_blobs() if known is None else known.copy()]
    known[:, TOP:KIND] //= factor
    switches = find_switches(steps, spot_levels(frames), settings.contrast_levels)
    for first, stop in pairwise([0, *switches, len(steps)]):
        if stop - first > 2 and steps[stop - 1] >= known[:, STEP].min(initial=first_step):
            found += _segment(steps[first:stop], frames[first:stop], settings, first_step, known)
    blobs = np.concatenate(found)
    blobs[:, TOP:KIND] *= factor
    return blobs


def _blocks(looks: Iterator[Look]) -> Iterator[list[Look]]:
    block = list(islice(looks, _BLOCK_FRAMES))
    # A block is kept back until the next is full, so that the last is never too short to show a background.
    while len(following := list(islice(looks, _BLOCK_FRAMES))) == _BLOCK_FRAMES:
        yield block
        block = following
    block += following
    following.clear()
    yield block


def _segment(
    steps: NDArray[np.intp], frames: Picture, settings: MotionSettings, first_step: int, known: Blobs
) -> Iterator[Blobs]:
    scenery = learn_scenery(steps, frames, settings)
    around = np.searchsorted(steps, steps[:, None] + _REST_STEPS).clip(max=len(steps) - 1)
    # At the block's ends, stillness is still judged from two different frames.
    around[:, 2], around[:, 3] = (
        around[:, 2].clip(min(np.searchsorted(steps, steps[0] + 6), len(steps) - 1)),
        around[:, 3].clip(max=np.searchsorted(steps, steps[-1] - 6, "right") - 1).clip(0),
    )

    def measure_rests(blobs: Blobs, t: int) -> None:
        contrast = max(settings.contrast_levels, scenery.floors[t])
        _measure_rests(blobs, frames, scenery.background, around[t], contrast)

    for t in np.flatnonzero(np.isin(steps, known[:, STEP])).tolist():
        measure_rests(known[slice(*known[:, STEP].searchsorted([steps[t], steps[t] + 1]))], t)
    # Slow changes add up over a while, so sorting begins a little before it is wanted.
    skipped = max(int(steps.searchsorted(first_step - LEAD_STEPS)) - 1, 0)
    later = scenery._replace(floors=scenery.floors[skipped:])
    doubtful_frame = -2
    for t, whole, kinds in sort_pixels(steps[skipped:], frames[skipped:], later, settings):
        t += skipped
        if steps[t] < first_step or not cv2.hasNonZero(kinds):
            continue
        x, y, width, height = cv2.boundingRect(whole)
        top, left = max(y - 1, 0), max(x - 1, 0)
        window = np.s_[top : y + height + 1, left : x + width + 1]
        blobs, is_doubtful = _blobs_of(
            whole[window],
            np.ascontiguousarray(kinds[window]),
            whole.size,
            scenery.turmoil[t],
            doubtful_frame == t - 1,
        )
        doubtful_frame = t if is_doubtful else -2
        blobs[:, STEP] = steps[t]
        blobs[:, TOP:KIND] += [top, left] * 4
        measure_rests(blobs, t)
        yield blobs


def _blobs_of(
    whole: Picture, kinds: Picture, picture_px: int, turmoil: bool, was_doubtful: bool
) -> tuple[Blobs, bool]:
    """The blobs, and whether most of the change is doubtful."""
    wholes = _components(whole)
    blobs, sure_px, doubtful_px = _measure(*wholes, *_components(kinds), kinds, _BULK_PX)
    if was_doubtful:
        # A cloud's shadow that has reached a thing makes one blob with it, which must not pass for sure.
        doubtful_px = int(np.count_nonzero((kinds == SLIGHT) | (kinds == SUDDEN)))
    outweighed_px = sure_px if was_doubtful else 3 * sure_px
    is_doubtful = doubtful_px > max(_TURMOIL_SHARE * picture_px, _TURMOIL_PX, outweighed_px)
    if turmoil or is_doubtful:
        # The light is changing or the camera shakes. Only sure pixels show where a thing is then.
        kinds = cv2.LUT(kinds, _IN_TURMOIL)
        blobs = _measure(*wholes, *_components(kinds), kinds, picture_px)[0]
    return blobs, is_doubtful


def _components(mask: Picture) -> tuple[int, NDArray[np.int32]]:
    count, labels = cv2.connectedComponents(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _CLOSING))
    return count, np.asarray(labels, np.int32)


@kernel
def _measure(
    n_wholes: int,
    wholes: NDArray[np.int32],
    n_parts: int,
    parts: NDArray[np.int32],
    kinds: Picture,
    bulk_px: int,
) -> tuple[Blobs, int, int]:
    """The blobs, their sure pixels, and the pixels of those that are doubtful."""
    outlines = np.zeros((n_wholes, 4), np.int32)
    boxes = np.zeros((n_parts, 4), np.int32)
    outlines[:, :2] = boxes[:, :2] = 1 << 30
    areas, owners = np.zeros((n_parts, LEAP + 1), np.int32), np.zeros(n_parts, np.int32)
    for y in range(wholes.shape[0]):
        row = wholes[y]
        occupied = np.int32(0)
        for x in range(len(row)):
            occupied |= row[x]
        for x in range(len(row) if occupied else 0):
            if row[x]:
                _enclose(outlines, row[x], y, x)
                _enclose(boxes, parts[y, x], y, x)
                areas[parts[y, x], kinds[y, x]] += 1
                owners[parts[y, x]] = row[x]
    blobs = np.zeros((n_parts, N_COLUMNS), np.int32)
    kept = sure_px = doubtful_px = 0
    for part in range(1, n_parts):
        area = areas[part]
        total, sure = area.sum(), area[SURE:SLIGHT].sum()
        if total >= LEAST_AREA_PX:
            sure_px += sure
            if sure >= _SURE_SHARE * total:
                blobs[kept, KIND] = SURE if sure >= bulk_px else SURE + area[SURE:SLIGHT].argmax()
            elif area[LEAP] + sure >= _SURE_SHARE * total:
                blobs[kept, KIND], sure_px = LEAP, sure_px + area[LEAP]
            else:
                blobs[kept, KIND] = SLIGHT if area[SLIGHT] > area[SUDDEN] else SUDDEN
                doubtful_px += total
            for side in range(4):
                blobs[kept, TOP + side] = boxes[part, side]
                blobs[kept, RIGHT + 1 + side] = outlines[owners[part], side]
            kept += 1
    return blobs[:kept].copy(), sure_px, doubtful_px


@kernel
def _enclose(boxes: NDArray[np.int32], label: int, y: int, x: int) -> None:
    boxes[label, 0] = min(boxes[label, 0], y)
    boxes[label, 1] = min(boxes[label, 1], x)
    boxes[label, 2] = y + 1
    boxes[label, 3] = max(boxes[label, 3], x + 1)


@kernel
def _measure_rests(
    blobs: Blobs, frames: Picture, background: Picture, around: NDArray[np.intp], contrast: int
) -> None:
    """Fill SETTLES and SETS_OFF: something is still there 2 s later that was not there before, and the reverse."""
    levels = np.empty(6)
    for blob in blobs:
        stride = 1 + min(blob[BOTTOM] - blob[TOP], blob[RIGHT] - blob[LEFT]) // 8
        total = settles = sets_off = 0
        for y in range(blob[TOP], blob[BOTTOM], stride):
            for x in range(blob[LEFT], blob[RIGHT], stride):
                for i in range(6):
                    levels[i] = frames[around[i], y, x]
                total += 1
                settles += (
                    abs(levels[3] - levels[4])
                    <= contrast
                    < min(abs(levels[4] - levels[0]), abs(levels[4] - background[y, x]))
                )
                sets_off += (
                    abs(levels[2] - levels[1])
                    <= contrast
                    < min(abs(levels[1] - levels[5]), abs(levels[1] - background[y, x]))
                )
        blob[SETTLES], blob[SETS_OFF] = 100 * settles // total, 100 * sets_off // total
