"""Linking blobs through time into tracks."""

import math

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.motion.blobs import BOTTOM, KIND, LEFT, OUTLINE, RIGHT, STEP, TOP, Blobs
from longwatch.motion.masks import LEAP, SURE

_LEAST_IOU = 0.1
_LEAP_SIZES = 3
_LEAST_LEAPER_PX = 12
_BODY_IOU = 0.5
_TO_OUTLINE: int = OUTLINE.start - TOP
"""Without this many of its first columns, a blob has its outline in the place of its moving box."""


@kernel
def _extent_px(height_px: int, width_px: int) -> float:
    """A size that holds for someone upright or lying down, a vehicle, or an animal seen from above."""
    return max(float(height_px), 0.75 * width_px)


@kernel
def extent_px(blob: NDArray[np.int32]) -> float:
    return _extent_px(blob[BOTTOM] - blob[TOP], blob[RIGHT] - blob[LEFT])


@kernel
def extents_px(boxes: NDArray[np.int32]) -> NDArray[np.int32]:
    extents = np.empty(len(boxes), np.int32)
    for row in range(len(boxes)):
        extents[row] = _extent_px(boxes[row, 2] - boxes[row, 0], boxes[row, 3] - boxes[row, 1])
    return extents


@kernel
def gap_px(a: NDArray[np.int32], b: NDArray[np.int32]) -> float:
    """The space between two blobs; negative where they overlap."""
    return float(max(a[TOP] - b[BOTTOM], b[TOP] - a[BOTTOM], a[LEFT] - b[RIGHT], b[LEFT] - a[RIGHT]))


@kernel
def shared_px(a: NDArray[np.int32], b: NDArray[np.int32]) -> int:
    height_px = min(a[BOTTOM], b[BOTTOM]) - max(a[TOP], b[TOP])
    return int(max(height_px, 0) * max(min(a[RIGHT], b[RIGHT]) - max(a[LEFT], b[LEFT]), 0))


@kernel
def area_px(blob: NDArray[np.int32]) -> int:
    return int(blob[BOTTOM] - blob[TOP]) * int(blob[RIGHT] - blob[LEFT])


@kernel
def is_one_body(a: NDArray[np.int32], b: NDArray[np.int32]) -> bool:
    """Whether two blobs have much the same outline, resting parts included."""
    a, b = a[_TO_OUTLINE:], b[_TO_OUTLINE:]
    shared = shared_px(a, b)
    return bool(shared > _BODY_IOU * (area_px(a) + area_px(b) - shared))


def fill_gaps(blobs: Blobs, tracks: NDArray[np.int64]) -> tuple[Blobs, NDArray[np.int64]]:
    """Give each track a row for every step of its life, by interpolation. Rows stay in step order."""
    by_track = np.argsort(tracks, kind="stable")
    blobs, tracks = blobs[by_track], tracks[by_track]
    changes = np.diff(blobs, axis=0, append=blobs[-1:])
    spans = np.where(np.diff(tracks, append=-1) == 0, changes[:, STEP], 1)
    sources = np.repeat(np.arange(len(blobs)), spans)
    elapsed = np.arange(len(sources)) - np.repeat(np.cumsum(spans) - spans, spans)
    filled = (blobs[sources] + changes[sources] * elapsed[:, None] // spans[sources, None]).astype(np.int32)
    by_step = np.argsort(filled[:, STEP], kind="stable")
    return filled[by_step], tracks[sources[by_step]]


@kernel
def link_blobs(blobs: Blobs, gap_steps: int, frame_steps: int) -> NDArray[np.int64]:
    """Return each blob's track number. Tracks are numbered as they begin, and bridge `gap_steps`.

    Blobs at most `frame_steps` apart are in consecutive frames.
    """
    tracks = np.full(len(blobs), -1, np.int64)
    velocities, begins = np.zeros((len(blobs), 2)), np.ones(len(blobs), np.bool_)
    ends = np.empty(len(blobs), np.int64)  # the latest blob of each open track
    n_open = n_tracks = first = 0
    while first < len(blobs):
        step, stop = blobs[first, STEP], first
        while stop < len(blobs) and blobs[stop, STEP] == step:
            stop += 1
        kept = 0
        for i in range(n_open):
            if step - blobs[ends[i], STEP] <= gap_steps:
                ends[kept] = ends[i]
                kept += 1
        n_open = kept

        affinity = np.empty((n_open, stop - first))
        best = np.zeros(n_open, np.int64)
        for i in range(n_open):
            for j in range(first, stop):
                old = ends[i]
                affinity[i, j - first] = _affinity(blobs[old], velocities[old], blobs[j])
                if affinity[i, j - first] == 0 and step - blobs[old, STEP] <= frame_steps:
                    affinity[i, j - first] = _leap_affinity(
                        blobs[old], velocities[old], begins[old], blobs[j]
                    )
            best[i] = affinity[i].argmax()
        while n_open:  # one to one, the likeliest pair first
            i = 0
            for other in range(n_open):
                if affinity[other, best[other]] > affinity[i, best[i]]:
                    i = other
            column = best[i]
            if affinity[i, column] <= 0:
                break
            old, new = ends[i], first + column
            for axis in range(2):
                # The edge that moved less: the other one jumps when blobs join or part.
                low = blobs[new, TOP + axis] - blobs[old, TOP + axis]
                high = blobs[new, BOTTOM + axis] - blobs[old, BOTTOM + axis]
                shift = (low if abs(low) < abs(high) else high) if low * high > 0 else 0
                inertia = 0.6 if gap_px(blobs[old], blobs[new]) < 0 else 0.0
                velocities[new, axis] = inertia * velocities[old, axis] + (1 - inertia) * shift / (
                    step - blobs[old, STEP]
                )
            tracks[new], ends[i], begins[new] = tracks[old], new, False
            affinity[i, :] = 0
            affinity[:, column] = 0
            for other in range(n_open):
                if best[other] == column:
                    best[other] = affinity[other].argmax()
        for j in range(first, stop):
            if tracks[j] < 0:
                tracks[j], ends[n_open] = n_tracks, j
                n_tracks, n_open = n_tracks + 1, n_open + 1
        first = stop
    return tracks


@kernel
def _affinity(old: NDArray[np.int32], velocity: NDArray[np.float64], new: NDArray[np.int32]) -> float:
    """IoU of the padded boxes, with the old one moved on; less after a gap, and 0 if too low."""
    elapsed = new[STEP] - old[STEP]
    old_pad, new_pad = 0.25 * extent_px(old), 0.25 * extent_px(new)
    shared = old_area = new_area = 1.0
    for axis in range(2):
        shift = velocity[axis] * elapsed
        old_low, old_high = old[TOP + axis] + shift - old_pad, old[BOTTOM + axis] + shift + old_pad
        new_low, new_high = new[TOP + axis] - new_pad, new[BOTTOM + axis] + new_pad
        shared *= max(0.0, min(old_high, new_high) - max(old_low, new_low))
        old_area *= old_high - old_low
        new_area *= new_high - new_low
    iou = shared / (old_area + new_area - shared)
    return float(iou / (1 + 0.1 * elapsed)) if iou >= _LEAST_IOU else 0.0


@kernel
def _leap_affinity(
    old: NDArray[np.int32], velocity: NDArray[np.float64], begins: bool, new: NDArray[np.int32]
) -> float:
    """For a thing that clears its own box in one frame. It is below that of any overlap; 0 if they are unlike."""
    elapsed, size_px = new[STEP] - old[STEP], extent_px(old)
    is_quick = math.hypot(velocity[0], velocity[1]) * elapsed > 0.25 * size_px
    if not (begins or is_quick or elapsed > 2 or old[KIND] == LEAP):
        return 0.0
    for blob in (old, new):
        thickness_px = min(blob[BOTTOM] - blob[TOP], blob[RIGHT] - blob[LEFT])
        if (blob[KIND] != SURE and blob[KIND] != LEAP) or thickness_px < _LEAST_LEAPER_PX:
            return 0.0
    y_px = (new[TOP] + new[BOTTOM] - old[TOP] - old[BOTTOM]) / 2 - velocity[0] * elapsed
    x_px = (new[LEFT] + new[RIGHT] - old[LEFT] - old[RIGHT]) / 2 - velocity[1] * elapsed
    sizes, unlikeness = math.hypot(y_px, x_px) / size_px, abs(math.log(extent_px(new) / size_px))
    # Once it has a speed, it must keep to it: that is what chance links between specks do not.
    reach_sizes = _LEAP_SIZES if not is_quick else 0.7 if elapsed <= 2 else 1.5
    return 0.01 / (1 + sizes + 4 * unlikeness) if sizes < reach_sizes and unlikeness < 0.4 else 0.0
