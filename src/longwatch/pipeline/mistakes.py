"""Which detections are false and which true events are missed, by the matching that `evaluate` counts with."""

from dataclasses import replace

import numpy as np

from longwatch.labels.names import unify_labels
from longwatch.metrics.overlap import Pairs
from longwatch.metrics.scope import common_spans, common_videos, is_detection
from longwatch.metrics.scores import HIT_IOU
from longwatch.metrics.timeline import Placed, Timeline
from longwatch.types import Box, Event, Results


def mistakes(truth: Results, found: Results) -> tuple[list[Event], list[Event]]:
    """The false alarms, surest first, and the missed events, longest first."""
    rows, results = common_videos(truth, found, [])
    rows = list(unify_labels(rows))
    detections = unify_labels(filter(is_detection, results), like=rows)
    timeline = Timeline([*rows, *detections], {one.video: one.duration_seconds for one in results.account})
    true, detected, _ = common_spans(timeline, rows, timeline.place(detections), results.account, [])
    pairs = Pairs(true, detected)
    alike = true.labels[pairs.in_truth] == detected.labels[pairs.in_found]
    partners = pairs.match(pairs.ious(in_space=False) * alike, HIT_IOU)
    false, missed = detected[partners < 0], true[~np.isin(np.arange(len(true)), partners)]
    return (
        _events(false[np.argsort(-false.scores, kind="stable")], timeline),
        [
            replace(event, score=None)
            for event in _events(missed[np.argsort(-np.diff(missed.spans)[:, 0], kind="stable")], timeline)
        ],
    )


def _events(placed: Placed, timeline: Timeline) -> list[Event]:
    origins = timeline.spans((video, 0, 0) for video in timeline.videos)[:, 0].tolist()
    return [
        Event(
            video=timeline.videos[video],
            label=timeline.labels[label],
            start_seconds=max(round(start - origins[video], 3), 0),
            end_seconds=round(end - origins[video], 3),
            score=score,
            box=None if np.isnan(top) else Box(left, top, right - left, bottom - top),
        )
        for video, label, score, ((start, top, left), (end, bottom, right)) in zip(
            *(column.tolist() for column in (placed.videos, placed.labels, placed.scores, placed.volumes)),
            strict=True,
        )
    ]
