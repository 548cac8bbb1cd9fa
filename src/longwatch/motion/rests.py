"""Joining the track of a thing that comes to rest with the one by which it sets off again."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.motion.blobs import BOTTOM, LEFT, RIGHT, SETS_OFF, SETTLES, STEP, TOP, Blobs
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.motion.tracks import area_px, extent_px, gap_px, is_one_body, shared_px

Numbers = NDArray[np.int64]

LONGEST_REST_STEPS = 15 * 60 * STEPS_PER_SECOND
"""After this a thing is part of the scene, like a parked car, and its leaving is another event."""
LEAST_MARK_PERCENT = 28
_LEAVING_STEPS = 4 * STEPS_PER_SECOND


def bridge_rests(blobs: Blobs, tracks: Numbers, proven: NDArray[np.bool_], smallest_px: int) -> Numbers:
    """Return the tracks, renumbered so that one goes on through each rest. What stirs during it gets others.

    Only something that left a mark on its place rests there: who goes in at a door is not who comes out later.
    """
    # Sorting and searching stay outside the kernels, where they would take seconds to compile.
    rows = np.flatnonzero(proven)
    rows = rows[np.argsort(tracks[rows], kind="stable")]
    goes_on = tracks[rows[1:]] == tracks[rows[:-1]]
    earlier, later = np.full((2, len(blobs)), -1)
    earlier[rows[1:][goes_on]], later[rows[:-1][goes_on]] = rows[:-1][goes_on], rows[1:][goes_on]
    arrivals = np.array([_arrival(blobs, earlier, tail) for tail in rows[later[rows] < 0]], np.int64)
    arrivals = np.sort(arrivals[arrivals >= 0])
    # A tape or a cable that the wind has shifted has not come to wait there.
    heights_px, widths_px = (
        blobs[arrivals, BOTTOM] - blobs[arrivals, TOP],
        blobs[arrivals, RIGHT] - blobs[arrivals, LEFT],
    )
    arrivals = arrivals[(heights_px >= smallest_px) | (widths_px < 2.5 * heights_px)]
    leaving = np.flatnonzero(blobs[:, SETS_OFF] >= LEAST_MARK_PERCENT)
    bridged, taken = tracks.copy(), {-1}  # a blob of no thing ends a rest, but continues nothing
    n_tracks = int(tracks.max()) + 1
    for i, (arrival, first) in enumerate(zip(arrivals, leaving.searchsorted(arrivals), strict=True)):
        last_step = _taken_over_at(blobs, arrival, arrivals[i + 1 :])
        departure = _departure(blobs, later, arrival, leaving[first:], last_step)
        if departure >= 0 and tracks[departure] not in taken and bridged[arrival] != bridged[departure]:
            _renumber(bridged, later, later[arrival], n_tracks)
            _renumber(bridged, later, departure, int(bridged[arrival]))
            if earlier[departure] >= 0:
                later[earlier[departure]] = -1
            later[arrival], n_tracks = departure, n_tracks + 1
            taken.add(tracks[departure])
    return bridged


@kernel
def _arrival(blobs: Blobs, earlier: Numbers, tail: int) -> int:
    """The row at which a track came from elsewhere and settled, whole, in its last place; -1 if it did not."""
    best, most, row = -1, 0, tail
    while row >= 0:
        mark = blobs[row, SETTLES] * area_px(blobs[row])
        # The track of someone who stands may hop from a hand to a foot.
        is_apart = gap_px(blobs[row], blobs[tail]) >= 0.1 * extent_px(blobs[row])
        if (is_apart and not is_one_body(blobs[row], blobs[tail])) or earlier[row] < 0:
            break
        if blobs[row, SETTLES] >= LEAST_MARK_PERCENT and mark > most:
            best, most = row, mark
        row = earlier[row]
    if best < 0:
        return -1
    rest, before = blobs[best], blobs[row]
    came = shared_px(rest, before) < 0.7 * max(area_px(rest), area_px(before))
    return best if came and extent_px(rest) >= 0.6 * extent_px(before) else -1


@kernel
def _taken_over_at(blobs: Blobs, arrival: int, others: Numbers) -> int:
    """The step by which a rest must have ended: the longest allowed, or when another thing settles there."""
    rest = blobs[arrival]
    for other in others:
        rest_steps = blobs[other, STEP] - rest[STEP]
        if rest_steps > LONGEST_REST_STEPS:
            break
        if rest_steps > _LEAVING_STEPS and shared_px(rest, blobs[other]) > 0.5 * area_px(rest):
            return int(blobs[other, STEP])
    return int(rest[STEP]) + LONGEST_REST_STEPS


@kernel
def _departure(blobs: Blobs, later: Numbers, arrival: int, leaving: Numbers, last_step: int) -> int:
    """The clearest of the first rows that empty an arrival's place; -1 if none of like size does."""
    rest, best, most = blobs[arrival], -1, 0
    for row in leaving:
        blob = blobs[row]
        if blob[STEP] > last_step:
            break
        mark = blob[SETS_OFF] * shared_px(rest, blob)
        share = mark / (rest[SETTLES] * area_px(rest))
        if share > 0.3 and blob[STEP] > rest[STEP] + STEPS_PER_SECOND:
            goes_away = _goes_away(blobs, later, row, rest)
            if goes_away and mark > most:
                best, most = row, mark
            # A faint mark that stays may be only a shift of the body. A clear one ends the rest in any case.
            if goes_away or share > 0.8:
                last_step = min(last_step, blob[STEP] + _LEAVING_STEPS)
    if best < 0 or extent_px(blobs[best]) > 2.5 * extent_px(rest):
        return -1
    return best if _holds_middle(rest, blobs[best]) or _holds_middle(blobs[best], rest) else -1


@kernel
def _goes_away(blobs: Blobs, later: Numbers, row: int, rest: NDArray[np.int32]) -> bool:
    last_step = blobs[row, STEP] + 2 * _LEAVING_STEPS
    while row >= 0 and blobs[row, STEP] <= last_step:
        if not _holds_middle(rest, blobs[row]):
            return True
        row = later[row]
    return False


@kernel
def _holds_middle(box: NDArray[np.int32], other: NDArray[np.int32]) -> bool:
    y, x = (other[TOP] + other[BOTTOM]) / 2, (other[LEFT] + other[RIGHT]) / 2
    return bool(box[TOP] <= y <= box[BOTTOM] and box[LEFT] <= x <= box[RIGHT])


@kernel
def _renumber(tracks: Numbers, later: Numbers, row: int, track: int) -> None:
    while row >= 0:
        tracks[row], row = track, later[row]
