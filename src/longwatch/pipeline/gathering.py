"""Gathering the points and events of all lessons onto one timeline, and dealing them into folds."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from longwatch.events.cloud import Places, members_of, places_of
from longwatch.events.examples import Examples
from longwatch.events.locate import locate
from longwatch.features.points import POINT
from longwatch.geometry import Extents, sizes, volume_of
from longwatch.pipeline.folds import MOST_FOLDS, deal_folds, fold_groups, needs_blocks
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Library
from longwatch.pipeline.teaching import Lesson, require_examples, span_of
from longwatch.spans import Span, join_spans, shared_spans
from longwatch.types import Box, Event

_LEAST_POINTS = 3
_ANYWHERE = Box(-1e5, -1e5, 2e5, 2e5)


def gather_examples(
    library: Library, lessons: Sequence[tuple[Footage, Lesson]], labels: tuple[str, ...], source: str
) -> tuple[Examples, list[tuple[Footage, float]], list[str]]:
    """Return the training set; the video of each stretch, and what was added to its times; and notes on
    the examples that teach nothing or cannot be held out fairly."""
    # Wide enough that nothing votes from one span into the next.
    gap_seconds = 2 + max(
        end - start for _, lesson in lessons for start, end in map(span_of, lesson.examples)
    )
    by_blocks = needs_blocks(lessons)
    places, values, stretches, groups, notes = [], [np.empty(0, POINT)["values"]], [], [], []
    placed: dict[str, list[tuple[Event, Extents]]] = defaultdict(list)
    sources: list[tuple[Footage, float]] = []
    checked: list[Span] = []
    cursor_seconds = 0.0
    for footage, lesson in lessons:
        for start, end in lesson.spans:
            points, shift = library.points(footage, (start, end)), cursor_seconds - start
            here = places_of(points)
            for role, rows in (
                ("examples", lesson.examples),
                ("rejected", lesson.rejected),
                ("unknown", lesson.unknown),
            ):
                for row in (row for row in rows if span_of(row)[0] < end and span_of(row)[1] > start):
                    volume = _volume(row, here, (start, end), locating=role != "unknown")
                    if volume is not None:
                        placed[role].append((row, volume + np.array([shift, 0, 0])))
                    elif role == "examples":
                        notes.append(
                            f"{row.origin or row.video}: no movement was seen in this {row.label!r}, so it is left out."
                        )
            checked += [
                (low + shift, high + shift)
                for low, high in shared_spans(join_spans(lesson.checked), [(start, end)])
            ]
            here[:, 0] += shift
            places.append(here)
            values.append(points["values"])
            for block, group in fold_groups(footage, lesson, (start, end), by_blocks):
                stretches.append(np.add(block, shift))
                groups.append(group)
                sources.append((footage, shift))
            cursor_seconds += end - start + gap_seconds

    rows = [row for row, _ in placed["examples"]]
    require_examples(rows, labels, source, left_out=notes)
    rejected = [(row, volume) for row, volume in placed["rejected"] if row.label in labels]
    events, classes = _volumes(placed["examples"]), np.array([labels.index(row.label) for row in rows])
    stretch_groups = np.unique(groups, return_inverse=True)[1]
    event_groups = stretch_groups[
        np.searchsorted(np.array(stretches)[:, 0], events[:, :, 0].mean(axis=1), "right") - 1
    ]
    group_folds = deal_folds(event_groups, classes, int(stretch_groups.max()) + 1)
    event_folds = group_folds[event_groups]
    for index, label in enumerate(labels):
        if len(set(event_folds[classes == index])) == 1:
            event_folds[classes == index] = np.arange(np.sum(classes == index)) % MOST_FOLDS
            notes.append(
                f"{label!r}: all examples are from one subject or stretch of video, so its figures flatter it."
            )
    durations = {footage.path: footage.duration_seconds for footage, _ in lessons}
    whole = np.array([span_of(row) == (0, durations[row.video]) for row in rows])
    # Among labelled ranges, one that happens to fill its video is no trimmed clip.
    trimmed = whole & (np.bincount(classes, whole) / np.bincount(classes) >= 0.5)[classes]
    examples = Examples(
        labels=labels,
        places=np.concatenate(places),
        values=np.concatenate(values),
        events=events,
        classes=classes,
        boxed=np.array([row.box is not None for row in rows]),
        trimmed=trimmed,
        event_folds=event_folds,
        stretches=np.array(stretches),
        stretch_folds=group_folds[stretch_groups],
        rejected=_volumes(rejected),
        rejected_classes=np.array([labels.index(row.label) for row, _ in rejected], np.intp),
        unknown=_volumes(placed["unknown"]),
        checked=np.concatenate([np.reshape(checked, (-1, 2)), events[trimmed][..., 0]]),
        labelled=events,
        origins=np.arange(len(events)),
        ongoing=np.zeros(len(labels), np.bool_),
    )
    if (
        sum(sizes(events)[:, 0]) > 0.9 * sum(end - start for start, end in stretches)
        and not examples.boxed.any()
    ):
        notes.append(
            "Nearly all of this footage is examples. That suits `classify`, but `detect` will mistake other "
            "movement for them: add ordinary footage, as rows with a video and no label."
        )
    return examples, sources, notes


def _volumes(placed: Sequence[tuple[Event, Extents]]) -> Extents:
    return np.array([volume for _, volume in placed]).reshape(-1, 2, 3)


def _volume(row: Event, places: Places, limits: Span, *, locating: bool) -> Extents | None:
    start, end = np.clip(span_of(row), *limits)
    volume = (
        locate(places, start, end)
        if locating and row.box is None
        else volume_of(start, end, row.box or _ANYWHERE)
    )
    return volume if volume is not None and len(members_of(places, volume)[0]) >= _LEAST_POINTS else None
