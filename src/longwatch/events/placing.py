"""Choosing, of all that moves during a labelled time, the thing that the label meant.

Each label is a bag of possible volumes. The one chosen is most like those of the class's other examples,
and least like whatever moves at other times.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.cloud import Cloud
from longwatch.events.locate import anywhere, masses_of, possible_volumes
from longwatch.events.moments import encode_moments, mirror_changes
from longwatch.geometry import Extents, intersections, ious, sizes
from longwatch.types import Mapper

Floats = NDArray[np.float32]

_BATCH_EXAMPLES = 64
_OTHER_MOMENTS = 16
_COARSE_AXES = 32
_ROUNDS = 3
_MASS_BONUS = 0.02
_SINGLE_BONUS = 0.1
_TAKEN_PENALTY = 0.1
_ORDINARY_WEIGHT = 0.8
_SIZE_BONUS = 0.05
_STRETCHES = np.array(
    [
        [[0, -top, -left], [0, bottom, right]]
        for top, bottom, left, right in (
            *np.outer((0, -0.12, 0.2, 0.35), np.ones(4)),
            *(0.2 * np.eye(4)),
            *(-0.15 * np.eye(4)),
            *(0.45 * np.eye(4)[2:]),
        )
    ]
)
"""The steps that a volume's corners may take, in its own sizes."""


class Marks(NamedTuple):
    """Examples, as far as they are known.

    Attributes:
        free: Whether each is yet to be placed.
        origins: Equal for the pieces of one label. They show the same passers-by, so they prove nothing of each other.
    """

    volumes: Extents
    classes: NDArray[np.intp]
    free: NDArray[np.bool_]
    origins: NDArray[np.intp]


def place_marks(cloud: Cloud, signs: Floats, marks: Marks, each: Mapper = map) -> Extents:
    """Return the volumes, with the free ones placed. `signs` is what a mirror does to each axis of the codes."""
    volumes = marks.volumes.copy()
    # The cost grows with the square of a batch. Few classes to a batch, so that each has many examples in it.
    n_batches = -(-len(volumes) // _BATCH_EXAMPLES)
    turns = np.argsort(np.random.default_rng(0).random(len(volumes)) + marks.classes, kind="stable")
    for batch in np.array_split(turns, n_batches):
        if marks.free[batch].any():
            ours = Marks._make(field[batch] for field in marks)
            volumes[batch] = _place_batch(cloud, signs, ours, _other_times(cloud, marks), each)
    return volumes


def _other_times(cloud: Cloud, marks: Marks) -> NDArray[np.float64]:
    """Busy moments of an example's length, as clear of the examples as may be."""
    duration_seconds = np.median(sizes(marks.volumes)[:, 0])
    middles = cloud.places[:: len(cloud.places) // 1000 + 1, 0]
    times = np.unique(middles // duration_seconds)[:, None] * duration_seconds + [0, duration_seconds]
    marked = intersections(times[..., None], marks.volumes[..., :1]).sum(axis=1) / duration_seconds
    spread = np.arange(len(times)) * 0.618 % 1
    return np.asarray(times[np.argsort(marked + 0.1 * spread)[:_OTHER_MOMENTS]])


def _place_batch(
    cloud: Cloud, signs: Floats, marks: Marks, other_times: NDArray[np.float64], each: Mapper
) -> Extents:
    n = len(marks.volumes)
    times = np.concatenate([marks.volumes[:, :, 0], other_times])

    def fill(number: int) -> tuple[Extents, Floats]:
        volumes = marks.volumes[min(number, n - 1)][None]
        if (number >= n or marks.free[number]) and len(bag := possible_volumes(cloud.places, *times[number])):
            volumes = bag
        return volumes, encode_moments(cloud, volumes, _COARSE_AXES)

    bags, encodings = zip(*each(fill, range(len(times))), strict=True)
    volumes, rows = np.concatenate(bags), np.concatenate(encodings)
    owners = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    compare = _Comparison(rows, signs[-_COARSE_AXES:])
    directions = compare.directions(rows)
    blocks = np.array_split(np.flatnonzero(owners < n), 8)
    likeness = np.concatenate(
        list(each(lambda block: compare.likeness([part[block] for part in directions], directions), blocks))
    )
    log_masses = np.log1p(masses_of(cloud.places, volumes, centring=False))
    # With no fellow to be like, the least ordinary volume would be some small scrap.
    single = np.append(np.bincount(marks.classes)[marks.classes] == 1, np.zeros(len(other_times), np.bool_))[
        owners
    ]
    bonuses = np.where(
        single, _SINGLE_BONUS * (log_masses + np.log(sizes(volumes)[:, 1])), _MASS_BONUS * log_masses
    )
    return np.asarray(volumes[_choose(likeness, volumes, owners, times, marks, bonuses)])


class _Comparison:
    """The cosine of two volumes' moments, less the usual ones, in whichever mirror image they agree better."""

    def __init__(self, usual: Floats, signs: Floats) -> None:
        self._changes = mirror_changes(signs)
        self._mean = usual.mean(axis=0) * ~self._changes

    def directions(self, rows: Floats) -> list[Floats]:
        rows = rows - self._mean
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
        return [np.compress(part, rows, axis=1) for part in (~self._changes, self._changes)]

    @staticmethod
    def likeness(a: list[Floats], b: list[Floats]) -> Floats:
        return np.asarray(a[0] @ b[0].T + np.abs(a[1] @ b[1].T))


def _choose(
    likeness: Floats,
    volumes: Extents,
    owners: NDArray[np.intp],
    times: NDArray[np.float64],
    marks: Marks,
    bonuses: NDArray[np.float64],
) -> NDArray[np.intp]:
    """One volume an example. `likeness` is of the examples' volumes, which come first, to all."""
    n, ours = len(marks.volumes), owners[: len(likeness)]
    firsts = np.searchsorted(owners, np.arange(len(times)))
    concurrent = intersections(times[..., None], times[..., None]) > 0.1
    apart = (~concurrent[:n, :n] & (marks.origins[:, None] != marks.origins))[ours]
    fellows = apart & (marks.classes[:, None] == marks.classes)[ours]
    alike_times = concurrent[:, :n] @ (marks.classes[:, None] == marks.classes)

    def best(scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.lexsort((-scores, ours))[firsts[:n]]

    # At first against the best of each other example's volumes, and all that moves in the class's absence.
    nearest = np.maximum.reduceat(likeness, firsts, axis=1)
    ordinary = _top_mean(nearest, ~alike_times.T[ours], 0.1)
    scores = _top_mean(nearest[:, :n], fellows, 1) - ordinary + bonuses[: len(ours)]
    chosen = best(scores)
    for turn in range(2 * _ROUNDS):
        boxes = volumes[..., 1:]
        areas = sizes(boxes).prod(axis=1)
        shared = intersections(boxes, boxes[chosen])
        on_chosen = (shared > 0.3 * np.minimum.outer(areas, areas[chosen])) & concurrent[owners, :n]
        if turn < _ROUNDS - 1:
            meant = _top_mean(likeness[:, chosen], fellows, 1) - ordinary
        else:
            # Then examples of any class count for a volume, and only what nobody meant counts against it.
            around = (ious(boxes, boxes[chosen]) > 0.15) & (owners[:, None] == np.arange(n))
            to_chosen = np.column_stack([likeness[:, column].max(axis=1) for column in around.T])
            unmeant = np.maximum.reduceat(np.where(on_chosen.any(axis=1), -1, likeness), firsts, axis=1)
            meant = (_top_mean(to_chosen, fellows, 1) + _top_mean(to_chosen, apart, 0.3)) / 2
            meant -= _ORDINARY_WEIGHT * _top_mean(unmeant, ~concurrent[ours] & (unmeant > -1), 0.3)
        taken = on_chosen[: len(ours)] & (ours[:, None] != np.arange(n)) & (scores[chosen] > scores[:, None])
        scores = meant + bonuses[: len(ours)]
        chosen = best(scores - _TAKEN_PENALTY * taken.any(axis=1))
    return chosen


def _top_mean(values: Floats, counted: NDArray[np.bool_], share: float) -> NDArray[np.float64]:
    """Per row, the mean of the highest share of its counted values; 0 if there are none."""
    ranked = -np.sort(np.where(counted, -values, np.inf), axis=1)
    kept = np.arange(values.shape[1]) < np.ceil(share * counted.sum(axis=1))[:, None]
    return np.asarray(np.where(kept, ranked, 0).sum(axis=1) / np.maximum(kept.sum(axis=1), 1), np.float64)


def align_marks(cloud: Cloud, signs: Floats, marks: Marks, each: Mapper = map) -> Extents:
    """Move the edges of each free volume until it shows what its fellows show."""
    volumes = marks.volumes.copy()
    fellows = (marks.classes[:, None] == marks.classes) & (marks.origins[:, None] != marks.origins)
    free = np.flatnonzero(marks.free & fellows.any(axis=1))
    if not len(free):
        return volumes
    compare = _Comparison(
        encode_moments(cloud, anywhere(cloud.places, np.median(sizes(volumes)[:, 0]), 200)), signs
    )

    def improve(settled: list[Floats], number: int) -> Extents:
        tried = volumes[number] + _STRETCHES * sizes(volumes[number])
        likeness = compare.likeness(compare.directions(encode_moments(cloud, tried)), settled)
        scores = likeness[:, fellows[number]].mean(axis=1) + _SIZE_BONUS * np.log(sizes(tried)[:, 1])
        return np.asarray(tried[scores.argmax()])

    for _ in range(2):
        settled = compare.directions(encode_moments(cloud, volumes))
        volumes[free] = list(each(partial(improve, settled), free))
    return volumes
