"""The timeline of both pages: a lane for each camera and day, as paths for `timeline.html`."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.metrics.precision import Floats
from longwatch.report.cameras import CAMERA_SECONDS, DAY_SECONDS, Cameras, wall_at_position
from longwatch.report.columns import Columns
from longwatch.spans import Span
from longwatch.wording import clock

N_COLUMNS = 480
MAX_LANES = 400
_MOST_ROWS = 8
_ACTIVITY_LEVELS = 4
_INSTANT_SECONDS = 0.2
_STEPS_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600)


class Lane(NamedTuple):
    """One camera's day. Paths are `N_COLUMNS` wide.

    Attributes:
        span: The positions of its edges.
        ticks: Per cent of the width, and the time there. Empty under a lane with the same axis.
        cover: A path for each of `read`, `unasked` and `unread`.
        marks: Each class's colour and path.
    """

    camera: str
    day: str
    span: Span
    ticks: list[tuple[float, str]]
    cover: dict[str, str]
    activity: str
    marks: list[tuple[str, str]]


class Timeline:
    """What does not change with the events shown. `window` narrows it to some positions of one camera.

    `moving` holds the positions at which something moved. Without them, each file's share of busy time is
    spread over the file.
    """

    def __init__(self, cameras: Cameras, moving: Floats | None = None, window: Span | None = None) -> None:
        spans = [window] if window else _days(cameras)
        self.n_left_out, spans = max(0, len(spans) - MAX_LANES), spans[:MAX_LANES]
        starts, ends = np.reshape(spans, (-1, 2)).T
        self._edges: Floats = np.linspace(starts, ends, N_COLUMNS + 1, axis=1)
        cover = {kind: self._touched(cameras.spans(kind)) for kind in ("read", "unasked", "unread")}
        levels = np.ceil(np.sqrt(self._busy_shares(cameras, moving)) * _ACTIVITY_LEVELS).astype(np.intp)
        self._lanes, above = [], None
        for number, span in enumerate(spans):
            camera = int(span[0] // CAMERA_SECONDS)
            ticks = _ticks(span, cameras.timed[camera])
            day = int(span[0] % CAMERA_SECONDS // DAY_SECONDS)
            untimed = f"no clock time, day {day + 1}" if day else "no clock time"
            self._lanes.append(
                Lane(
                    cameras.names[camera],
                    f"{wall_at_position(span[0]):%a %Y-%m-%d}" if cameras.timed[camera] else untimed,
                    span,
                    [] if ticks == above else ticks,
                    {kind: _runs(flags[number], 0) for kind, flags in cover.items()},
                    "".join(_runs(levels[number] > level, -level) for level in range(_ACTIVITY_LEVELS)),
                    [],
                )
            )
            above = ticks

    def draw(self, events: Columns, colours: Mapping[str, str]) -> dict[str, object]:
        """The values for the template."""
        lanes = [lane._replace(marks=[]) for lane in self._lanes]
        classes = events.by_label()
        for row, (label, chosen) in enumerate(classes.items()):
            touched = self._touched(events.spans[chosen])
            for lane in np.flatnonzero(touched.any(axis=1)):
                lanes[lane].marks.append((colours[label], _runs(touched[lane], row % _MOST_ROWS)))
        n_rows = min(max(len(classes), 1), _MOST_ROWS)
        return {"lanes": lanes, "n_rows": n_rows, "n_columns": N_COLUMNS, "n_left_out": self.n_left_out}

    def _touched(self, spans: Floats) -> NDArray[np.bool_]:
        """(lanes, columns): whether any of the spans reaches into the column."""
        starts, ends = np.sort(spans[:, 0]), np.sort(np.maximum(spans[:, 1], spans[:, 0] + _INSTANT_SECONDS))
        return np.searchsorted(starts, self._edges[:, 1:]) > np.searchsorted(
            ends, self._edges[:, :-1], "right"
        )

    def _busy_shares(self, cameras: Cameras, moving: Floats | None) -> Floats:
        if moving is None:
            starts, lengths = cameras.positions_seconds, cameras.durations_seconds
            busy = [
                0 if r.idle_seconds is None else r.read_seconds - r.idle_seconds for r in cameras.readings
            ]
            moving, weights = np.column_stack([starts, starts + lengths]), busy / np.maximum(lengths, 1e-9)
        else:
            weights = np.ones(len(moving))
        order = np.argsort(moving.T.ravel(), kind="stable")
        at = np.append(-1.0, moving.T.ravel()[order])
        rates = np.append(0, np.cumsum(np.append(weights, -weights)[order]).round(6).clip(0, 1))
        so_far = np.interp(self._edges, at, np.append(0, np.cumsum(rates[:-1] * np.diff(at))))
        return np.asarray((np.diff(so_far) / np.maximum(np.diff(self._edges), 1e-9)).round(4).clip(0, 1))


def step_seconds(length_seconds: float, most_steps: int) -> int:
    """A round length of time that cuts a longer one into few enough steps."""
    least = length_seconds / most_steps
    return next((step for step in _STEPS_SECONDS if step >= least), math.ceil(least / 3600) * 3600)


def _days(cameras: Cameras) -> list[Span]:
    """The days with footage. All that have a clock share the hours that any has; so do the others."""
    hours: dict[bool, Span] = {}
    days: dict[int, bool] = {}
    for camera, start, length in zip(
        cameras.camera_of.tolist(),
        cameras.positions_seconds.tolist(),
        cameras.durations_seconds.tolist(),
        strict=True,
    ):
        timed, first_day = cameras.timed[camera], int(start // DAY_SECONDS)
        stop_day = math.ceil((start + length) / DAY_SECONDS) if length else first_day
        for day in range(first_day, min(stop_day, first_day + MAX_LANES + 1)):
            days[day], since = timed, start - day * DAY_SECONDS
            low, high = hours.get(timed, (DAY_SECONDS, 0))
            hours[timed] = min(low, max(since, 0)), max(high, min(since + length, DAY_SECONDS))
    return [
        (day * DAY_SECONDS + math.floor(hours[timed][0]), day * DAY_SECONDS + math.ceil(hours[timed][1]))
        for day, timed in sorted(days.items())
    ]


def _ticks(span: Span, timed: bool) -> list[tuple[float, str]]:
    start, length = span[0] % DAY_SECONDS, span[1] - span[0]
    step = step_seconds(length, 8)
    wall = "%H:%M" if step >= 60 else "%H:%M:%S"
    return [
        (round(100 * (at - start) / length, 2), f"{wall_at_position(at):{wall}}" if timed else clock(at)[:-2])
        for at in range(math.ceil(start / step) * step, math.ceil(start + 0.95 * length), step)
    ]


def _runs(flags: NDArray[np.bool_], row: int) -> str:
    """A level line through each run of columns."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return (f"M%d {row}H%d" * (len(edges) // 2)) % tuple(edges)
