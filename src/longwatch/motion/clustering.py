"""Region clustering: which tracks belong together."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.motion.blobs import STEP, Blobs
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.motion.tracks import extent_px, fill_gaps, gap_px, is_one_body

_NEAR_SIZES = 0.5
_PAUSE_STEPS = 2 * STEPS_PER_SECOND
_SHARE_TOGETHER = 0.7


def gather(
    blobs: Blobs, tracks: NDArray[np.int64], proven: NDArray[np.bool_], *, by_body: bool
) -> tuple[Blobs, NDArray[np.int64], NDArray[np.int64]]:
    """The blobs, tracks and clusters, from 0, of each cluster with a proven blob: a row for every step of a track.

    Blobs of track -1 are left out.

    Args:
        by_body: Also join what stirs on one resting body, such as the head and a foot of someone who stands.
    """
    if not proven.any():
        return blobs[:0], tracks[:0], tracks[:0]
    wanted = np.bincount(tracks[proven], minlength=tracks.max() + 1) > 0
    blobs, tracks = fill_gaps(blobs[tracks >= 0], tracks[tracks >= 0])
    clusters = _cluster_tracks(blobs, tracks, _SHARE_TOGETHER, _PAUSE_STEPS, by_body)
    wanted = np.bincount(clusters[wanted[tracks]], minlength=len(wanted)) > 0
    kept = wanted[clusters]
    return blobs[kept], tracks[kept], (np.cumsum(wanted) - 1)[clusters[kept]]


@kernel
def _cluster_tracks(
    blobs: Blobs, tracks: NDArray[np.int64], share: float, pause_steps: int, by_body: bool
) -> NDArray[np.int64]:
    """Return each blob's cluster, named by one of its tracks. Track numbers must be small and dense.

    A track joins one other at most: the weightier track that it stays beside for `share` of its life or,
    failing that, one that it resumes within `pause_steps`. So people who only pass each other stay apart,
    and a busy scene does not chain into one cluster.
    """
    n_tracks = tracks.max() + 1
    weights = np.zeros(n_tracks)
    heads, lengths = np.full(n_tracks, -1), np.zeros(n_tracks, np.int64)
    following = np.empty(len(blobs), np.int64)
    for row in range(len(blobs) - 1, -1, -1):
        track = tracks[row]
        following[row], heads[track] = heads[track], row
        weights[track] += extent_px(blobs[row])
        lengths[track] += 1
    open_ends = following < 0
    parents = np.arange(n_tracks)
    steps_beside, counted_for = np.zeros(n_tracks, np.int64), np.full(n_tracks, -1)
    for track in range(n_tracks):
        host, host_steps, row = -1, 0, heads[track]
        while row >= 0:
            other = row
            while other > 0 and blobs[other - 1, STEP] == blobs[row, STEP]:
                other -= 1
            while other < len(blobs) and blobs[other, STEP] == blobs[row, STEP]:
                beside = tracks[other]
                near = gap_px(blobs[row], blobs[other]) < _NEAR_SIZES * extent_px(blobs[other])
                near = near or (by_body and is_one_body(blobs[row], blobs[other]))
                if near and (weights[beside], beside) > (weights[track], track):
                    steps_beside[beside] = steps_beside[beside] + 1 if counted_for[beside] == track else 1
                    counted_for[beside] = track
                    if steps_beside[beside] > host_steps:
                        host, host_steps = beside, steps_beside[beside]
                other += 1
            row = following[row]
        if host_steps < share * lengths[track]:
            paused = _claim_paused(blobs, open_ends, heads[track], pause_steps, by_body)
            host = tracks[paused] if paused >= 0 else -1
        if host >= 0:
            parents[_root(parents, track)] = _root(parents, host)
    clusters = np.empty(len(blobs), np.int64)
    for row in range(len(blobs)):
        clusters[row] = _root(parents, tracks[row])
    return clusters


@kernel
def _root(parents: NDArray[np.int64], track: int) -> int:
    while parents[track] != track:
        parents[track] = parents[parents[track]]
        track = parents[track]
    return track


@kernel
def _claim_paused(
    blobs: Blobs, open_ends: NDArray[np.bool_], head: int, pause_steps: int, by_body: bool
) -> int:
    """Claim the nearest end of a track, of like size, that the blob `head` may resume; -1 if there is none."""
    found, nearest, size = -1, _NEAR_SIZES, extent_px(blobs[head])
    for row in range(head - 1, -1, -1):
        pause = blobs[head, STEP] - blobs[row, STEP]
        if pause > pause_steps:
            break
        if pause > 0 and open_ends[row]:
            distance = _NEAR_SIZES
            if 0.5 <= extent_px(blobs[row]) / size <= 2:
                distance = gap_px(blobs[row], blobs[head]) / size
            if by_body and is_one_body(blobs[row], blobs[head]):
                distance = min(distance, 0.0)
            if distance < nearest:
                found, nearest = row, distance
    if found >= 0:
        open_ends[found] = False
    return found
