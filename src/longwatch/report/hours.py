"""Counts and durations by class and hour."""

from typing import NamedTuple

import numpy as np

from longwatch.metrics.precision import Floats, Mask
from longwatch.report.cameras import CAMERA_SECONDS, DAY_SECONDS, Cameras
from longwatch.report.columns import Columns
from longwatch.report.timeline import step_seconds
from longwatch.wording import clock

_MOST_STEPS = 12


class Hours(NamedTuple):
    """A table with a column for each hour of the day or, without clock times, each stretch of the footage.

    Attributes:
        rows: For each class and column: the events that start in it, and the seconds that events spend in it.
    """

    timed: bool
    headers: list[str]
    read_seconds: list[float]
    rows: dict[str, list[tuple[int, float]]]


def tally_hours(cameras: Cameras, events: Columns, first: Mask, *, timed: bool) -> Hours:
    """Of the cameras with a clock, or of the others. `first` marks the rows with which an event begins."""

    def ours(spans: Floats) -> Mask:
        return np.asarray(np.array(cameras.timed)[(spans[:, 0] // CAMERA_SECONDS).astype(np.intp)] == timed)

    read, unread = (spans[ours(spans)] for spans in map(cameras.spans, ("read", "unread")))
    events, first = events[ours(events.spans)], first[ours(events.spans)]
    period = DAY_SECONDS if timed else CAMERA_SECONDS
    last_seconds = max(float((spans % period).max(initial=1)) for spans in (read, unread, events.spans))
    step = 3600 if timed else step_seconds(last_seconds, _MOST_STEPS)
    starts = np.arange(0, DAY_SECONDS if timed else last_seconds + 1e-3, step)

    def seconds_in(spans: Floats) -> Floats:
        so_far = spans[..., None] // period * step + (spans[..., None] % period - starts).clip(0, step)
        return np.asarray((so_far[:, 1] - so_far[:, 0]).sum(axis=0))

    def counts_in(spans: Floats) -> Floats:
        return (
            np.bincount((spans[:, 0] % period // step).astype(np.intp), minlength=len(starts))[: len(starts)]
            * 1.0
        )

    shown = sum(seconds_in(spans) + counts_in(spans) for spans in (read, unread, events.spans)) > np.zeros(1)
    return Hours(
        timed,
        [f"{start // 3600:02.0f}" if timed else clock(start)[:-2] for start in starts[shown]],
        seconds_in(read)[shown].tolist(),
        {
            label: [
                (int(count), float(seconds))
                for count, seconds in zip(
                    counts_in(events.spans[rows[first[rows]]])[shown],
                    seconds_in(events.spans[rows])[shown],
                    strict=True,
                )
            ]
            for label, rows in events.by_label().items()
        },
    )
