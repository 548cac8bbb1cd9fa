"""Where an event may be, given its times alone."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import BEST_SCALE_SIZES, Places, members_of
from longwatch.events.suppression import distinct
from longwatch.geometry import Extents, sizes

_MOST_POINTS = 400
_LINK_SIZES = 0.8
_INSTANT_SECONDS = 0.4
_ASPECT = 1.3
_STEPS_PER_SIDE = 2.5
_MOST_WINDOWS = 120


def locate(places: Places, start_seconds: float, end_seconds: float) -> Extents | None:
    """The volume round the largest cluster of movement within a time range; None if nothing moves."""
    places = _fine(places, start_seconds, end_seconds)
    if not len(places):
        return None
    places = places[:: len(places) // _MOST_POINTS + 1].astype(np.float32)
    spots, sizes_px = places[:, 1:3], places[:, 4]
    dy, dx = (np.subtract.outer(axis, axis) for axis in spots.T)
    linked = np.sqrt(dy * dy + dx * dx) < _LINK_SIZES * np.add.outer(sizes_px, sizes_px) / 2
    members = linked[(linked @ sizes_px).argmax()]  # large things weigh more than leaves
    while (grown := linked[members].any(axis=0)).sum() > members.sum():
        members = grown
    low, high = np.quantile(spots[members], [0.01, 0.99], axis=0)
    margin_px = 0.1 * np.median(sizes_px[members])
    return np.array([[start_seconds, *(low - margin_px)], [end_seconds, *(high + margin_px)]], np.float64)


def main_share(places: Places, start_seconds: float, end_seconds: float) -> float:
    """How much of the movement in a time range lies, instant by instant, on one subject."""
    places = _fine(places, start_seconds, end_seconds)
    instants = np.unique(places[:, 0] // _INSTANT_SECONDS, return_inverse=True)[1]
    areas = places[:, 3] ** 2
    totals = np.bincount(instants, areas)
    middles = np.column_stack([np.bincount(instants, areas * places[:, axis]) / totals for axis in (1, 2)])
    subject_px = np.quantile(places[:, 4], 0.8, weights=areas, method="inverted_cdf") if len(places) else 0
    near = np.hypot(*(places[:, 1:3] - middles[instants]).T) < subject_px
    return float(areas[near].sum() / areas.sum()) if len(places) else 1.0


def anywhere(places: Places, duration_seconds: float, count: int) -> Extents:
    """Up to `count` volumes, each round a point and of a size to suit it."""
    places = places[places[:, 3] < 1.5 * places[:, 4]]
    # Coarse points are few, and should not be crowded out.
    shares = np.cumsum(places[:, 3]) / max(places[:, 3].sum(), 1)
    places = places[
        np.unique(np.searchsorted(shares, np.arange(count if len(places) else 0) / max(count, 1)))
    ]
    halves = (
        np.column_stack(
            [np.full(len(places), duration_seconds), places[:, 3:4] / BEST_SCALE_SIZES * [1, _ASPECT]]
        )
        / 2
    )
    return np.stack([places[:, :3] - halves, places[:, :3] + halves], axis=1)


def possible_volumes(places: Places, start_seconds: float, end_seconds: float) -> Extents:
    """Boxes of every size over what moves within a time range, the fullest first."""
    places = places[slice(*np.searchsorted(places[:, 0], [start_seconds, end_seconds]))]
    places = places[places[:, 3] < 1.5 * places[:, 4]]
    sides_px = places[:, 3:4] / BEST_SCALE_SIZES * [1, _ASPECT]
    cells = np.column_stack([places[:, 1:3] * _STEPS_PER_SIDE // sides_px, places[:, 3]]) @ [
        2.0**32,
        2.0**16,
        1,
    ]
    _, firsts, owners, counts = np.unique(cells, return_index=True, return_inverse=True, return_counts=True)
    middles = np.column_stack([np.bincount(owners, places[:, axis]) / counts for axis in (1, 2)])
    volumes = np.empty((len(firsts), 2, 3))
    volumes[:, :, 0] = start_seconds, end_seconds
    volumes[:, 0, 1:], volumes[:, 1, 1:] = middles - sides_px[firsts] / 2, middles + sides_px[firsts] / 2
    volumes = volumes[counts >= min(3, counts.max(initial=0))]
    masses = masses_of(places, volumes, centring=True)
    order = np.argsort(-masses * np.sqrt(sizes(volumes)[:, 1]), kind="stable")
    volumes = volumes[order[masses[order] > min(15, 0.2 * masses.max(initial=0))]]
    return volumes[distinct(volumes, 0.4, _MOST_WINDOWS)]


@kernel
def masses_of(places: Places, volumes: Extents, centring: bool) -> NDArray[np.float64]:
    """The summed weight of each volume's points. With `centring`, each box is then moved onto their middle."""
    masses = np.zeros(len(volumes))
    for v in range(len(volumes)):
        members, weights = members_of(places, volumes[v])
        masses[v] = weights.sum()
        for axis in range(1, 3 if centring and len(members) else 0):
            shift = -(volumes[v, 0, axis] + volumes[v, 1, axis]) / 2
            for i in range(len(members)):
                shift += weights[i] * places[members[i], axis] / masses[v]
            volumes[v, 0, axis] += shift
            volumes[v, 1, axis] += shift
    return masses


def _fine(places: Places, start_seconds: float, end_seconds: float) -> Places:
    """Only points no coarser than their blob say where it is."""
    places = places[slice(*np.searchsorted(places[:, 0], [start_seconds, end_seconds]))]
    coarseness = places[:, 3] / places[:, 4]
    return np.asarray(places[coarseness <= max(1.0, coarseness.min(initial=np.inf))])
