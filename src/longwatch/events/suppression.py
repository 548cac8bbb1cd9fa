"""From overlapping hypotheses of one class to one detection an event."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import Places, members_of
from longwatch.geometry import Extents

_DUPLICATE_SHARE = 0.35
_SAME_PLACE_SHARE = 0.5
_JOIN_OVERLAP = 0.25
_PAUSE_SECONDS = 0.7
_JOIN_SHARE = 0.5


@kernel
def unbroken(places: Places, volumes: Extents) -> NDArray[np.bool_]:
    """Which volumes hold movement without a pause. The others may span two events, and must not join them."""
    found = np.ones(len(volumes), np.bool_)
    for v in range(len(volumes)):
        members = members_of(places, volumes[v])[0]
        for i in range(1, len(members)):
            found[v] &= places[members[i], 0] - places[members[i - 1], 0] < _PAUSE_SECONDS
    return found


@kernel
def distinct(volumes: Extents, most_iou: float, most: int) -> NDArray[np.intp]:
    """Going down the list, the first `most` volumes that overlap none already taken by more than `most_iou`."""
    kept, n_kept, contents = np.empty(most, np.intp), 0, np.ones(len(volumes))
    for i in range(len(volumes)):
        if n_kept == most:
            break
        for axis in range(3):
            contents[i] *= volumes[i, 1, axis] - volumes[i, 0, axis]
        new = True
        for other in kept[:n_kept]:
            shared = _share(volumes[i], volumes[other], 0, 3) * min(contents[i], contents[other])
            new &= shared <= most_iou * (contents[i] + contents[other] - shared)
        kept[n_kept] = i
        n_kept += new
    return kept[:n_kept]


def suppress(
    volumes: Extents, scores: NDArray[np.float64], joinable: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.intp], Extents]:
    """Going down the scores, drop what shares much of its volume with a detection already kept.

    A `joinable` one first grows over joinable ones that overlap it, for as long as their probability stays
    comparable: a repeated action, such as waving, gives a ridge of peaks and not one.
    Of two that are kept at one place, the weaker is shortened until they abut, so that no time counts twice.

    Returns:
        The indices of those kept, and their volumes.
    """
    by_start = np.argsort(volumes[:, 0, 0], kind="stable")
    grown, scores = volumes[by_start], scores[by_start]
    joinable = np.zeros(len(scores), np.bool_) if joinable is None else joinable[by_start]
    kept = _suppress(grown, scores, np.argsort(-scores, kind="stable"), joinable)
    return by_start[kept], grown[kept]


@kernel
def _share(a: Extents, b: Extents, first_axis: int, stop_axis: int) -> float:
    """How much of the smaller of two volumes lies in the other, seen along some of the axes."""
    shared = size_a = size_b = 1.0
    for axis in range(first_axis, stop_axis):
        shared *= max(min(a[1, axis], b[1, axis]) - max(a[0, axis], b[0, axis]), 0.0)
        size_a *= a[1, axis] - a[0, axis]
        size_b *= b[1, axis] - b[0, axis]
    return shared / max(min(size_a, size_b), 1e-12)


@kernel
def _suppress(
    volumes: Extents, scores: NDArray[np.float64], ranking: NDArray[np.intp], joinable: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    kept, settled = np.zeros(len(volumes), np.bool_), np.zeros(len(volumes), np.bool_)
    originals, starts, longest = volumes.copy(), volumes[:, 0, 0].copy(), 0.0
    for i in range(len(volumes)):
        longest = max(longest, volumes[i, 1, 0] - volumes[i, 0, 0])
    for best in ranking:
        if settled[best]:
            continue
        kept[best] = settled[best] = True
        links = [best]  # each joined hypothesis claims its own neighbours in turn
        while joinable[best] and links:
            link = originals[links.pop()]
            first = np.searchsorted(starts, link[0, 0] - longest)
            for i in range(first, np.searchsorted(starts, link[1, 0])):
                if settled[i] or not joinable[i] or scores[i] < _JOIN_SHARE * scores[best]:
                    continue
                if min(_share(link, originals[i], 0, 1), _share(link, originals[i], 1, 3)) > _JOIN_OVERLAP:
                    for axis in range(3):
                        volumes[best, 0, axis] = min(volumes[best, 0, axis], volumes[i, 0, axis])
                        volumes[best, 1, axis] = max(volumes[best, 1, axis], volumes[i, 1, axis])
                    settled[i] = True
                    links.append(i)
        first = np.searchsorted(starts, volumes[best, 0, 0] - longest)
        for i in range(first, np.searchsorted(starts, volumes[best, 1, 0])):
            settled[i] |= _share(volumes[best], originals[i], 0, 3) > _DUPLICATE_SHARE
            if not settled[i] and _share(volumes[best], originals[i], 1, 3) > _SAME_PLACE_SHARE:
                settled[i] = not _give_way(volumes[i, :, 0], volumes[best, 0, 0], volumes[best, 1, 0])
    return kept


@kernel
def _give_way(times: NDArray[np.float64], start: float, end: float) -> bool:
    """Shorten a time to its longer part outside another. Returns whether any is left."""
    if start - times[0] > times[1] - end:
        times[1] = min(times[1], start)
    else:
        times[0] = max(times[0], end)
    return bool(times[0] < times[1])
