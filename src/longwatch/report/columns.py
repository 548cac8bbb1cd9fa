"""Events as arrays, so that tens of thousands are counted and filtered in milliseconds."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents
from longwatch.metrics.precision import Floats, Indices, Mask
from longwatch.report.cameras import Cameras
from longwatch.types import Event


@dataclass(frozen=True, slots=True)
class Columns:
    """An array a field. Indexing selects events.

    Attributes:
        label_hashes: For sorting by class, which is slow on text.
        videos: Numbers among the `Cameras`.
        volumes: (n, 2, 3), with times as positions, and NaN for y and x where there is no box.
        scores: 1 where there is none.
    """

    events: NDArray[np.object_]
    labels: NDArray[np.object_]
    label_hashes: Indices
    videos: Indices
    volumes: Extents
    scores: Floats

    @classmethod
    def of(cls, events: Sequence[Event], cameras: Cameras) -> Self:
        videos = np.array([cameras.numbers[event.video] for event in events], np.intp)
        x, y, w, h = np.array([event.box or (np.nan,) * 4 for event in events], np.float64).reshape(-1, 4).T
        times = [(event.start_seconds or 0, event.end_seconds) for event in events]
        start, end = np.array(times, np.float64).reshape(-1, 2).T
        end = np.where(np.isnan(end), cameras.durations_seconds[videos], end)
        at = cameras.positions_seconds[videos]
        return cls(
            np.fromiter(events, object, len(events)),
            np.array([event.label for event in events], object),
            np.array([hash(event.label) for event in events], np.intp),
            videos,
            np.column_stack([at + start, y, x, at + end, y + h, x + w]).reshape(-1, 2, 3),
            np.array([1 if event.score is None else event.score for event in events], np.float64),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Mask | Indices) -> Self:
        numbers = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        return type(self)(*(getattr(self, field.name).take(numbers, axis=0) for field in fields(self)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )

    @property
    def spans(self) -> Floats:
        return self.volumes[:, :, 0]

    @property
    def durations_seconds(self) -> Floats:
        return self.volumes[:, 1, 0] - self.volumes[:, 0, 0]

    def joined(self, first: Mask) -> Self:
        """The `first` rows, each lengthened by the rows after it, in which its event goes on."""
        whole, later = self[first], ~first
        for number, seconds in zip(
            first.cumsum()[later] - 1, self.durations_seconds[later].tolist(), strict=True
        ):
            whole.volumes[number, 1, 0] += seconds
            if (event := whole.events[number]).end_seconds is not None:
                whole.events[number] = replace(event, end_seconds=event.end_seconds + seconds)
        return whole

    def by_label(self) -> dict[str, Indices]:
        """Where each class's events are, in the order of the classes' names."""
        order = np.argsort(self.label_hashes, kind="stable")
        hashes = self.label_hashes[order]
        parts = np.split(order, np.flatnonzero(hashes[1:] != hashes[:-1]) + 1)
        return dict(sorted((self.labels[part[0]], part) for part in parts if len(part)))
