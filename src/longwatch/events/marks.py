"""From labels as people give them to volumes that show the event alone."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bursts import cut_to_bursts
from longwatch.events.cloud import Cloud, Places
from longwatch.events.consensus import reframe
from longwatch.events.examples import Examples
from longwatch.events.locate import locate, main_share
from longwatch.events.placing import Marks, align_marks, place_marks
from longwatch.geometry import Extents, sizes
from longwatch.types import Mapper

_ONGOING_SECONDS = 8.0
"""A class whose labels last longer, and have no boxes, is something that goes on. Its subject may go anywhere."""
_PIECE_SECONDS = 2.0
_MOST_PIECES = 64


def settle_examples(examples: Examples, cloud: Cloud, signs: NDArray[np.float32], each: Mapper) -> Examples:
    """Cut what goes on into pieces, and place each event that has only its times."""
    volumes, origins, ongoing = [], [], []
    loose = ~examples.boxed & ~examples.trimmed
    for label in range(len(examples.labels)):
        rows = np.flatnonzero(examples.classes == label)
        ongoing.append(bool(np.median(sizes(examples.events[rows])[:, 0] * loose[rows]) > _ONGOING_SECONDS))
        for origin in rows:
            pieces = [examples.events[origin]]
            if ongoing[-1]:
                pieces = _pieces(
                    cloud.places, pieces[0], bool(loose[origin]), max(_MOST_PIECES // len(rows), 1)
                )
            volumes += pieces
            origins += [origin] * len(pieces)
    marks = Marks(np.array(volumes), examples.classes[origins], loose[origins], np.array(origins))
    lone = lone_marks(cloud.places, marks)
    for label in np.unique(marks.classes[lone]):
        ours = lone & (marks.classes == label)
        if not ongoing[label]:
            marks.volumes[ours] = cut_to_bursts(examples, marks.volumes[ours])
    placed = replace(
        examples,
        events=place_loose(cloud, signs, marks, lone, each),
        classes=marks.classes,
        boxed=examples.boxed[origins],
        trimmed=examples.trimmed[origins],
        event_folds=examples.event_folds[origins],
        origins=marks.origins,
        ongoing=np.array(ongoing),
    )
    return replace(placed, events=reframe(placed, marks.free & ~lone, cloud.codes, signs, each))


def lone_marks(places: Places, marks: Marks) -> NDArray[np.bool_]:
    """Which free marks show one subject and little else, so that there is nothing to choose."""
    shares = np.array(
        [
            main_share(places, *one[:, 0]) if free else 0
            for one, free in zip(marks.volumes, marks.free, strict=True)
        ]
    )
    lone = shares > 0.7
    for label in np.unique(marks.classes[marks.free]):
        ours = marks.free & (marks.classes == label)
        # In a busy scene, a crowd can pass for one subject now and then.
        lone[ours] &= min(np.median(shares[ours]), np.median(shares[marks.free])) > 0.85
    return lone


def place_loose(
    cloud: Cloud, signs: NDArray[np.float32], marks: Marks, lone: NDArray[np.bool_], each: Mapper
) -> Extents:
    """Place the free marks that are not `lone`."""
    marks = marks._replace(free=marks.free & ~lone)
    if not marks.free.any():
        return marks.volumes
    marks = marks._replace(volumes=place_marks(cloud, signs, marks, each))
    volumes = align_marks(cloud, signs, marks, each)
    # A large box can reach far beyond the picture.
    seen = np.column_stack(
        [[-np.inf, np.inf], np.array([cloud.places.min(axis=0), cloud.places.max(axis=0)])[:, 1:3]]
    )
    return np.where(marks.free[:, None, None], np.clip(volumes, *seen), volumes)


def _pieces(places: Places, event: Extents, loose: bool, most: int) -> list[Extents]:
    start, end = event[:, 0]
    count = min(max(round((end - start) / _PIECE_SECONDS), 1), most)
    pieces = []
    for middle in start + (np.arange(count) + 0.5) * (end - start) / count:
        times = max(middle - _PIECE_SECONDS / 2, start), min(middle + _PIECE_SECONDS / 2, end)
        if (piece := locate(places, *times) if loose else np.column_stack([times, event[:, 1:]])) is not None:
            pieces.append(piece)
    return pieces or [event]
