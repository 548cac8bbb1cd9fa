"""Deciding which tracks are things: large and long enough, and not the scenery's own doing."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.motion.blobs import BOTTOM, KIND, MOVING, RIGHT, SETS_OFF, SETTLES, STEP, TOP, Blobs
from longwatch.motion.masks import AMID, LEAP, SLIGHT, STIR, SUDDEN, SURE
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.motion.tracks import link_blobs

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_PROOF_SECONDS = 0.5
_TRAVEL_SIGHTINGS = 40
_SEEN_AMID_SHARE = 0.75


class _Limits(NamedTuple):
    """The contract at a frame rate, with slack: a movement's ends fall between frames, and its edges between pixels.

    Attributes:
        gap_steps: The longest absence that a track bridges.
        wait_steps: The longest wait between consecutive frames.
    """

    least_frames: int
    least_px: float
    gap_steps: int
    wait_steps: int
    frame_steps: float

    @classmethod
    def of(cls, settings: MotionSettings, frame_seconds: float) -> Self:
        frame_steps = max(1.0, frame_seconds * STEPS_PER_SECOND)
        n_frames = round(min(settings.shortest_seconds, _PROOF_SECONDS) * STEPS_PER_SECOND / frame_steps)
        wait_steps = round(1.5 * frame_steps)
        return cls(
            max(1, n_frames - 1),
            0.7 * settings.smallest_px,
            max(STEPS_PER_SECOND, wait_steps),
            wait_steps,
            frame_steps,
        )


def sift_tracks(
    blobs: Blobs, frame_seconds: float, settings: MotionSettings, *, generous: bool
) -> tuple[Numbers, Flags]:
    """Return each blob's track, or -1 if it belongs to no thing, and whether that track is proven.

    A track is proven if it is plain to see for half a second, or else clearly travels. The other tracks are
    fragments, such as a foot, that count only beside a proven one.

    Args:
        generous: Count slight movements too. Most are scenery, but a trained model can tell which are actions.
    """
    limits, kinds = _Limits.of(settings, frame_seconds), blobs[:, KIND]
    # Quick limbs can look like flutter, and slow video like ticks. But digits and stairs are low.
    heights_px, widths_px = _sides_px(blobs).T
    tall = heights_px > np.maximum(0.7 * widths_px, 3 * limits.least_px)
    strides, nudges = (kinds == LEAP) & tall, _nudges(blobs, limits)
    if generous:
        # A busy block can pass for a tree. But leaves swing back, and a subject ends up elsewhere.
        plain, groups = (kinds < SUDDEN) & ((kinds != AMID) | _displaced(blobs)), [kinds > 0]
    else:
        plain = (kinds == SURE) | ((kinds == STIR) & tall)
        # Jumps are linked apart, or a clock would take over the track of whoever passes it.
        groups = [(kinds <= AMID) | strides | nudges, (kinds >= SUDDEN) & ~strides]
    tracks, proven = np.full(len(blobs), -1), np.zeros(len(blobs), np.bool_)
    for rows in filter(np.any, groups):
        some, seen = blobs[rows], plain[rows]
        linked = link_blobs(some, limits.gap_steps, limits.wait_steps)
        seen |= nudges[rows] & (np.bincount(linked, seen) >= 2)[linked]
        if strides[rows].any():
            shifts_px = _ranges_px(some, linked, linked.max() + 1)[0]
            seen |= strides[rows] & (shifts_px > 3 * limits.least_px)[linked]
        kept, passed = _judge(some, linked, seen, limits, generous)
        tracks[rows], proven[rows] = np.where(kept, tracks.max() + 1 + linked, -1), kept & passed[linked]
    return tracks, proven


def _sides_px(blobs: Blobs) -> NDArray[np.int32]:
    return blobs[:, BOTTOM : RIGHT + 1] - blobs[:, TOP:BOTTOM]


def _displaced(blobs: Blobs) -> Flags:
    """Blobs in which something leaves its place, or takes a new one."""
    return np.asarray(blobs[:, [SETTLES, SETS_OFF]].max(axis=1) >= 40)


def _nudges(blobs: Blobs, limits: _Limits) -> Flags:
    """Slight blobs of a small thing that is displaced, and has yet to move far."""
    steps, small = blobs[:, STEP], _sides_px(blobs).max(axis=1) <= 2.5 * limits.least_px
    alone = steps.searchsorted(steps, "right") - steps.searchsorted(steps) <= 3  # changing light marks many
    return np.asarray((blobs[:, KIND] == SLIGHT) & _displaced(blobs) & small & alone)


def _judge(
    blobs: Blobs, tracks: Numbers, seen: Flags, limits: _Limits, generous: bool
) -> tuple[Flags, Flags]:
    """Which blobs to keep, and which tracks are proven."""
    least_frames, least_px, gap_steps, wait_steps, frame_steps = limits
    steps, large = blobs[:, STEP].copy(), _sides_px(blobs).max(axis=1) >= least_px
    proven = np.bincount(tracks, _runs(steps, tracks, seen & large, wait_steps) >= least_frames) > 0
    shifts_px, sides_px = _ranges_px(blobs[seen], tracks[seen], len(proven))
    proven &= (shifts_px > least_px / 5) | (sides_px > 4 * least_px)  # a digit flickers within a fixed box
    travelling = _travelling(blobs, tracks, large, least_px, frame_steps)
    if travelling.any():
        # A branch makes one swing among many sways. A thing travels for most of its life, or far.
        proven |= np.bincount(tracks, travelling) > 0.4 * np.bincount(tracks)
        proven |= _ranges_px(blobs[travelling], tracks[travelling], len(proven))[0] > 6 * least_px
    # A clock, a bush or a raindrop that a track runs into is no part of it.
    if generous:
        return _near(steps, tracks, seen | travelling, 3 * gap_steps), proven
    runs = _runs(steps, tracks, seen, wait_steps)
    lasting = proven | (np.bincount(tracks, runs >= least_frames) > 0)
    return lasting[tracks] & _near(
        steps, tracks, (runs >= min(3, least_frames)) | travelling, gap_steps
    ), proven


@kernel
def _runs(steps: NDArray[np.int32], tracks: Numbers, counted: Flags, wait_steps: int) -> Numbers:
    """Per blob, its track's counted sightings in a row so far. Chance links between specks make no runs."""
    runs, latest = np.zeros(len(tracks), np.int64), np.full(tracks.max() + 1, -1)
    for row, track in enumerate(tracks):
        if counted[row]:
            follows = latest[track] >= 0 and steps[row] - steps[latest[track]] <= wait_steps
            runs[row], latest[track] = runs[latest[track]] + 1 if follows else 1, row
    return runs


def _ranges_px(blobs: Blobs, tracks: Numbers, n_tracks: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Per track, the furthest that an edge of its box shifts, and the longer side of all that it covers."""
    lows, highs = np.full((n_tracks, 4), 1 << 30, np.int32), np.zeros((n_tracks, 4), np.int32)
    np.minimum.at(lows, tracks, blobs[:, MOVING])
    np.maximum.at(highs, tracks, blobs[:, MOVING])
    return (highs - lows).max(axis=1), (highs[:, 2:] - lows[:, :2]).max(axis=1)


def _near(steps: NDArray[np.int32], tracks: Numbers, marked: Flags, reach_steps: int) -> Flags:
    """Per blob, whether its track has a marked one within reach."""
    keys = (tracks << 32) + steps
    marks = np.sort(keys[marked])
    return np.asarray(
        marks.searchsorted(keys + reach_steps, "right") > marks.searchsorted(keys - reach_steps)
    )


@kernel
def _travelling(blobs: Blobs, tracks: Numbers, large: Flags, least_px: float, frame_steps: float) -> Flags:
    """Per blob, whether it is on a stretch that leaves its own place: straight, in several moves, at one size."""
    travelling = np.zeros(len(blobs), np.bool_)
    earlier, latest = np.empty(len(blobs), np.int64), np.full(tracks.max() + 1, -1)
    for row, track in enumerate(tracks):
        earlier[row], latest[track] = latest[track], row
        for axis in range(2 if large[row] else 0):
            low, high = TOP + axis, BOTTOM + axis
            old, path_px, leap_px = row, 0.0, 0.0
            shortest_px = longest_px = blobs[row, high] - blobs[row, low]
            for n_moves in range(1, _TRAVEL_SIGHTINGS + 1):
                new, old = old, earlier[old]
                if old < 0 or not large[old]:
                    break
                length_px = blobs[old, high] - blobs[old, low]
                shortest_px, longest_px = min(shortest_px, length_px), max(longest_px, length_px)
                if longest_px > 2 * shortest_px:
                    break
                move_px = abs(_shift_px(blobs[old], blobs[new], axis))
                path_px, leap_px = path_px + move_px, max(leap_px, move_px)
                far_px = min(max(longest_px, 3 * least_px), 6 * least_px)
                if abs(_shift_px(blobs[old], blobs[row], axis)) >= max(far_px, 0.85 * path_px, 3.5 * leap_px):
                    # Leaves that flash up here and there line up by chance. A thing is seen on the way.
                    n_frames = (blobs[row, STEP] - blobs[old, STEP]) / frame_steps
                    if blobs[row, KIND] == AMID and n_moves < _SEEN_AMID_SHARE * n_frames:
                        break
                    on = row
                    while on >= old:
                        travelling[on], on = True, earlier[on]
                    break
    return travelling


@kernel
def _shift_px(a: NDArray[np.int32], b: NDArray[np.int32], axis: int) -> float:
    return float(b[TOP + axis] + b[BOTTOM + axis] - a[TOP + axis] - a[BOTTOM + axis]) / 2
