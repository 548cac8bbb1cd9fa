"""The examples of a search: checking them, reading round them, and settling what each means."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from longwatch.errors import LabelError, LabelWarning, OptionError
from longwatch.events.cloud import Cloud, Places, Projection, members_of, places_of
from longwatch.events.locate import locate
from longwatch.events.marks import lone_marks, place_loose
from longwatch.events.placing import Marks
from longwatch.features.points import Points
from longwatch.geometry import Extents, sizes, volume_of
from longwatch.labels.check import require_videos
from longwatch.labels.names import unify_labels
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.labelled import open_labelled, require_readable
from longwatch.pipeline.library import Library
from longwatch.pipeline.likes import USUAL_LABEL, parse_like
from longwatch.pipeline.sketches import index_sketches, sketched_points
from longwatch.pipeline.teaching import require_brief, span_of, timed
from longwatch.spans import join_spans
from longwatch.types import Event, Mapper, StrPath

MOST_EXAMPLES = 200
_CONTEXT_SECONDS = 20.0
_LEAST_POINTS = 2
_AMPLE_POINTS = 12
_MOST_POINTS = 20_000


class Context(NamedTuple):
    """The sketched points `around` an example, and the full ones `during` it."""

    around: Points
    during: Points


def examples_of(likes: Sequence[StrPath | Event]) -> list[Event]:
    events = [like if isinstance(like, Event) else parse_like(like) for like in likes]
    # Among the rows of a label file, those without a label and those rejected show what is not sought.
    events = [
        one for one in events if one.verdict != "no" and (one.label or not any(e.label for e in events))
    ]
    if not 1 <= len(events) <= MOST_EXAMPLES:
        raise OptionError(
            f"`find` takes from 1 to {MOST_EXAMPLES} examples, not {len(events)}. With 5 or more, `train` does better."
        )
    examples = [replace(one, video=one.video.absolute(), label=one.label or USUAL_LABEL) for one in events]
    require_videos(examples, remedy="Name one video file.")
    return list(unify_labels(examples))


def open_examples(
    library: Library, examples: Sequence[Event], raw_fps: float | None
) -> tuple[list[Event], list[Footage]]:
    """The examples with their times settled, and their videos."""
    videos = open_labelled(library, examples, raw_fps)
    durations = {footage.path: footage.duration_seconds for footage in videos}
    examples = [timed(example, durations[example.video]) for example in examples]
    for example in examples:
        require_brief(example)
    return examples, videos


def read_contexts(
    library: Library, examples: Sequence[Event], videos: Sequence[Footage], sketched: Sequence[Footage]
) -> list[Context]:
    """The points round each example. Of a video that is not among those `sketched` whole, no more is read."""
    spans = [(start - _CONTEXT_SECONDS, end + _CONTEXT_SECONDS) for start, end in map(span_of, examples)]
    by_path = {one.path: one for one in sketched if one.plan and len(one.chunks) == len(one.plan.chunks)}
    others = [footage for footage in videos if footage.path not in by_path]
    for footage in others:
        footage.sought = join_spans(
            span for span, one in zip(spans, examples, strict=True) if one.video == footage.path
        )
        by_path[footage.path] = footage
    index_sketches(library, others)
    require_readable(others, examples)
    contexts = []
    for example, span in zip(examples, spans, strict=True):
        footage = by_path[example.video]
        points = sketched_points(library, footage, span)
        # A slight movement all but vanishes from a sketch.
        if _n_members(example, places_of(points)) < _AMPLE_POINTS:
            points = library.points(footage, span)
        if _n_members(example, places_of(points)) < _LEAST_POINTS:
            raise LabelError(
                f"{example.origin or example.video}: too little movement was seen there to search for. "
                "Check its times and box against `longwatch scan`, or choose another example."
            )
        during = library.points(footage, span_of(example))
        contexts.append(Context(points, during[:: len(during) // _MOST_POINTS + 1].copy()))
    return contexts


def place_examples(
    examples: Sequence[Event], contexts: Sequence[Context], projection: Projection, each: Mapper
) -> tuple[Cloud, Cloud, Marks]:
    """Both parts of the contexts, laid end to end; and the volume that each example means."""
    arounds, details = (list(map(projection.cloud, parts)) for parts in zip(*contexts, strict=True))
    volumes, cursor_seconds = [], 0.0
    for example, (places, _), detail in zip(examples, arounds, details, strict=True):
        start, end = span_of(example)
        volume = _volume(example, places)
        shift_seconds = cursor_seconds + _CONTEXT_SECONDS - start
        places[:, 0] += shift_seconds
        detail.places[:, 0] += shift_seconds
        volumes.append(volume + np.array([shift_seconds, 0, 0]))
        cursor_seconds += end - start + 3 * _CONTEXT_SECONDS
    cloud, detail = (Cloud(*map(np.concatenate, zip(*parts, strict=True))) for parts in (arounds, details))
    classes = np.unique([example.label for example in examples], return_inverse=True)[1]
    marks = Marks(
        np.array(volumes), classes, np.array([not one.box for one in examples]), np.arange(len(examples))
    )
    lone = lone_marks(cloud.places, marks)
    placed = place_loose(cloud, projection.mirror_signs, marks, lone, each)
    for number in np.flatnonzero(marks.free & ~lone & (np.bincount(classes)[classes] == 1)).tolist():
        (top, left), (height, width) = placed[number, 0, 1:], sizes(placed[number])[1:]
        warnings.warn(
            f"{examples[number].origin or examples[number].video}: several things move then, and the box "
            f"{left:.0f},{top:.0f},{width:.0f},{height:.0f} is a guess at the one meant. "
            "Add @X,Y,W,H, or more examples.",
            LabelWarning,
            stacklevel=2,
        )
    return cloud, detail, marks._replace(volumes=placed)


def _volume(example: Event, places: Places) -> Extents:
    """Its own box, or else its largest cluster of movement; an empty volume if it has neither."""
    volume = volume_of(*span_of(example), example.box) if example.box else locate(places, *span_of(example))
    return np.zeros((2, 3)) if volume is None else volume


def _n_members(example: Event, places: Places) -> int:
    return len(members_of(places, _volume(example, places))[0])
