"""A training set: all the footage learnt from, laid end to end on one timeline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longwatch.events.cloud import Places
from longwatch.geometry import Extents, intersections, sizes


@dataclass(frozen=True, slots=True, kw_only=True)
class Examples:
    """Points, events and folds.

    Attributes:
        places: Of all points, in time order.
        values: Their stored descriptors.
        events: The true events. Times are on the shared timeline, as in every field.
        classes: Each event's index into `labels`.
        boxed: Whether a person gave each event's box. Where not, the class may be anywhere at that time.
        trimmed: Whether each event is a whole clip, and so is that clip's main movement.
        event_folds: Events of one fold are held out together.
        stretches: (n, 2): where each stretch of footage starts and ends.
        stretch_folds: The fold of what is no event, per stretch.
        rejected: Volumes that a person judged not to be of the class in `rejected_classes`.
        unknown: Volumes that may or may not hold an event; nothing is learnt from them.
        checked: (n, 2): the times that a person says hold nothing unlisted.
        labelled: The events as they were given, before any was cut into pieces.
        origins: Each event's index into `labelled`.
        ongoing: Whether each class's events are such pieces.
    """

    labels: tuple[str, ...]
    places: Places
    values: NDArray[np.uint8]
    events: Extents
    classes: NDArray[np.intp]
    boxed: NDArray[np.bool_]
    trimmed: NDArray[np.bool_]
    event_folds: NDArray[np.int8]
    stretches: NDArray[np.float64]
    stretch_folds: NDArray[np.int8]
    rejected: Extents
    rejected_classes: NDArray[np.intp]
    unknown: Extents
    checked: NDArray[np.float64]
    labelled: Extents
    origins: NDArray[np.intp]
    ongoing: NDArray[np.bool_]

    @property
    def n_folds(self) -> int:
        return int(max(self.event_folds.max(), self.stretch_folds.max())) + 1

    @property
    def labelled_classes(self) -> NDArray[np.intp]:
        return self.classes[np.unique(self.origins, return_index=True)[1]]

    def stretch_at(self, seconds: NDArray[np.float64]) -> NDArray[np.intp]:
        """The nearest stretch to each time."""
        return np.searchsorted((self.stretches[:-1, 1] + self.stretches[1:, 0]) / 2, seconds)

    def clipped(self, volumes: Extents) -> Extents:
        """Cut volumes off where their footage ends."""
        volumes = volumes.copy()
        limits = self.stretches[self.stretch_at(volumes[:, :, 0].mean(axis=1))]
        volumes[:, :, 0] = np.clip(volumes[:, :, 0], limits[:, :1], limits[:, 1:])
        return volumes

    def surely_false(self, volumes: Extents, label: int) -> NDArray[np.bool_]:
        """Which volumes have next to nothing of the class in them."""
        ours = self.classes == label
        doubtful = np.concatenate([self.events[ours], self.unknown])
        # Where the place was worked out, it may be wrong. What goes on leaves too little time to spare.
        unplaced = self.events[ours & ~self.boxed & ~self.ongoing[label]]
        return ~_touch(volumes, doubtful) & ~_during(volumes, unplaced[..., 0])

    def unchecked(self, volumes: Extents) -> NDArray[np.bool_]:
        """Which volumes nobody has said anything about."""
        spoken_of = np.concatenate([self.events, self.rejected, self.unknown])
        return ~_touch(volumes, spoken_of) & ~_during(volumes, self.checked)

    def amid_ongoing(self, volumes: Extents, classes: NDArray[np.intp] | int) -> NDArray[np.bool_]:
        """(volumes, labelled): whether each lies in a time in which its class is said to go on."""
        ours = np.reshape(classes, (-1, 1)) == self.labelled_classes
        return np.asarray(
            _during(volumes, self.labelled[..., 0], each=True) & ours & self.ongoing[self.labelled_classes]
        )


def _touch(volumes: Extents, others: Extents) -> NDArray[np.bool_]:
    smaller = np.minimum(sizes(volumes).prod(axis=1)[:, None], sizes(others).prod(axis=1))
    return np.asarray((intersections(volumes, others) > 0.25 * smaller).any(axis=1))


def _during(volumes: Extents, times: NDArray[np.float64], *, each: bool = False) -> NDArray[np.bool_]:
    """Whether most of each volume's time lies within the times; with `each`, (volumes, times), within each one."""
    shares = intersections(volumes[..., :1], times[..., None]) / np.maximum(sizes(volumes)[:, :1], 1e-9)
    return np.asarray((shares if each else shares.sum(axis=1)) > 0.5)
