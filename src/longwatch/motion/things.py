"""Things: what `scan` reports."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.motion.blobs import MOVING, STEP, Blobs
from longwatch.motion.clustering import gather
from longwatch.motion.rests import LONGEST_REST_STEPS, bridge_rests
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.motion.sifting import sift_tracks

_BATCH_BLOBS = 500_000


class Thing(NamedTuple):
    """One moving thing or cluster: a row for each step of each of its tracks, in step order.

    Attributes:
        boxes_tlbr: Top, left, bottom and right, in source pixels.
        tracks: Each row's track. A cluster has several at a time, and a track goes on through a rest.
    """

    steps: NDArray[np.int32]
    boxes_tlbr: NDArray[np.int32]
    tracks: NDArray[np.int64]


def follow_things(parts: Iterable[Blobs], frame_seconds: float, settings: MotionSettings) -> Iterator[Thing]:
    """Follow things through consecutive stretches of blobs on one timeline.

    Once many blobs are held, the things that are over are let go, so a week needs no more memory than an hour.
    """
    held: list[Blobs] = []
    n_new = 0
    for part in parts:
        if n_new > _BATCH_BLOBS:
            blobs = np.concatenate(held)
            open_step = blobs[-1, STEP] - LONGEST_REST_STEPS - round(2 * frame_seconds * STEPS_PER_SECOND)
            over, unfinished = _things_before(open_step, blobs, frame_seconds, settings)
            yield from over
            held, n_new = [blobs[unfinished]], -int(unfinished.sum())
        held.append(part)
        n_new += len(part)
    if held:
        yield from _things_before(math.inf, np.concatenate(held), frame_seconds, settings)[0]


def _things_before(
    open_step: float, blobs: Blobs, frame_seconds: float, settings: MotionSettings
) -> tuple[list[Thing], NDArray[np.bool_]]:
    """The things that end before a step, and which blobs may belong to others."""
    things, tracks = trace_things(blobs, frame_seconds, settings)
    over = [
        thing
        for thing in things
        if thing.steps[-1] < open_step and is_long_enough(thing, frame_seconds, settings)
    ]
    return over, blobs_of(
        [thing for thing in things if thing.steps[-1] >= open_step], blobs, tracks, open_step
    )


def trace_things(
    blobs: Blobs, frame_seconds: float, settings: MotionSettings
) -> tuple[list[Thing], NDArray[np.int64]]:
    """The things, however brief, and each blob's track or -1."""
    tracks, proven = sift_tracks(blobs, frame_seconds, settings, generous=False)
    if not proven.any():
        return [], np.full(len(blobs), -1)
    tracks = bridge_rests(blobs, tracks, proven, settings.smallest_px)
    rows, row_tracks, clusters = gather(blobs, tracks, proven, by_body=True)
    return [
        Thing(rows[chosen, STEP], rows[chosen, MOVING], row_tracks[chosen])
        for chosen in np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters))[:-1])
    ], tracks


def is_long_enough(thing: Thing, frame_seconds: float, settings: MotionSettings) -> bool:
    """With the slack that proving allows."""
    slack_seconds = max(0.1, 0.1 * settings.shortest_seconds, 2 * frame_seconds)
    return bool(
        thing.steps[-1] + 1 - thing.steps[0] >= (settings.shortest_seconds - slack_seconds) * STEPS_PER_SECOND
    )


def blobs_of(
    things: Iterable[Thing], blobs: Blobs, tracks: NDArray[np.int64], open_step: float
) -> NDArray[np.bool_]:
    """Which blobs belong to these things, or to any that may go on from `open_step`."""
    late = blobs[:, STEP] >= open_step
    wanted = np.concatenate([tracks[late], *(thing.tracks for thing in things)])
    return np.where(tracks < 0, late, np.isin(tracks, wanted))
