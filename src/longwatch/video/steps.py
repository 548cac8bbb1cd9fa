"""Thinning a video to at most one frame in each step of time, from its plan alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from longwatch.video.plan import Chunk, VideoPlan
from longwatch.video.timeline import US_PER_SECOND

# Just under a half, so that no usual frame rate puts a frame on the edge between two steps.
_ROUNDING = 0.45
# So that 12 frames at 29.97 a second pass for 0.4 s.
_SLACK_US = 10_000


class Step(NamedTuple):
    """A step that holds frames: the times of its first and last, and of the next step's first."""

    number: int
    first_us: int
    last_us: int
    end_us: int


def times_around(plan: VideoPlan, chunk_index: int) -> np.ndarray:
    """Sorted times of the frames in a chunk and its neighbours, which an open GOP reaches into."""
    return frame_times_us(plan.chunks[max(0, chunk_index - 1) : chunk_index + 2])


def frame_times_us(chunks: Sequence[Chunk]) -> np.ndarray:
    """Sorted times of the frames that are shown."""
    times_us = np.unique(np.concatenate([chunk.times_us() for chunk in chunks]))
    return times_us[times_us >= 0]


def steps_around(plan: VideoPlan, chunk_index: int, steps_per_second: float) -> list[Step]:
    """The steps of a chunk, and of its neighbours as far as they are known from there."""
    times_us = times_around(plan, chunk_index)
    waits_us = np.diff(times_us, append=times_us[-1] + round(plan.frame_seconds * US_PER_SECOND))
    numbers = step_numbers(times_us, waits_us, steps_per_second)
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
    lasts = np.append(firsts[1:], len(times_us)) - 1
    columns = numbers[firsts], times_us[firsts], times_us[lasts], (times_us + waits_us)[lasts]
    return list(map(Step._make, np.column_stack(columns).tolist()))


def step_numbers(
    times_us: np.ndarray | int, waits_us: np.ndarray | int, steps_per_second: float
) -> np.ndarray:
    """A step starts with the frame nearest to its nominal time.

    Each frame is moved later by about half the wait for the next one, or half a step if that is less, and then
    rounded down.
    """
    step_us = US_PER_SECOND / steps_per_second
    return np.asarray((times_us + _ROUNDING * np.minimum(waits_us, step_us)) // step_us, np.int64)


class Probe(NamedTuple):
    """A frame to look at. `direct` says that it is reached without decoding all since the probe before."""

    seconds: float
    direct: bool


def choose_probes(plan: VideoPlan, steps: list[Step], gap_seconds: float) -> list[Probe]:
    """The first and last of `steps`, and enough others to leave no longer gap, at the least cost in decoding.

    Chosen backwards, so that a GOP is left as early as the next keyframe allows.
    """
    times_us = [step.first_us for step in steps]
    if not times_us:
        return []
    first, last = (chunk_at(plan, times_us[end] / US_PER_SECOND) for end in (0, -1))
    keys_us = (point.time_us for chunk in plan.chunks[first : last + 1] for point in chunk.seek_points)
    entries = sorted({bisect_left(times_us, key_us) for key_us in keys_us})
    chosen = [len(times_us) - 1]
    while latest := chosen[-1]:
        reach_us = times_us[latest] - gap_seconds * US_PER_SECOND - _SLACK_US
        earliest = min(bisect_left(times_us, reach_us), latest - 1)
        keyed = entries[bisect_left(entries, earliest) : bisect_left(entries, latest)]
        chosen.append(keyed[0] if keyed and earliest else earliest)
    direct = set(entries)
    return [Probe(times_us[index] / US_PER_SECOND, index in direct) for index in reversed(chosen)]


def chunk_at(plan: VideoPlan, seconds: float) -> int:
    return max(0, bisect_right(plan.chunks, seconds, key=lambda chunk: chunk.start_seconds) - 1)
