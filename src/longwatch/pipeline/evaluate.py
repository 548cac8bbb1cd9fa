"""Scoring results against labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from longwatch.errors import LabelError
from longwatch.labels.check import require_within
from longwatch.labels.media import Media
from longwatch.labels.names import unify_labels
from longwatch.labels.notes import Notes
from longwatch.labels.read import load_noting
from longwatch.metrics.confusion import Confusion, clip_confusion, event_confusion
from longwatch.metrics.scope import (
    common_spans,
    common_videos,
    is_detection,
    is_truth,
    listed,
    listed_videos,
)
from longwatch.metrics.scores import HIT_IOU, Curve, Scores, mean_scores, score_class
from longwatch.metrics.spans import lengths
from longwatch.metrics.timeline import Placed, Timeline
from longwatch.types import Event, Results, StrPath
from longwatch.wording import counted


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    """How well detections agree with the truth. Shares run from 0 to 1; None is undefined.

    Attributes:
        hours: The footage that was both searched and labelled.
        accuracy: If every truth is a whole clip, the share of clips whose best-scored class is right.
        confusion: Of those clips if there is an `accuracy`, else of the events.
        notes: What was left out or assumed, as sentences to show with the figures.
    """

    classes: Mapping[str, Scores]
    mean: Scores
    n_videos: int
    hours: float | None
    accuracy: float | None
    confusion: Confusion
    notes: tuple[str, ...]
    curves: Mapping[str, Curve]

    def to_dict(self) -> dict[str, Any]:
        """The same fields as strict JSON values."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def evaluate(
    truth: StrPath | Event | Iterable[Event],
    found: StrPath | Event | Iterable[Event],
    *,
    videos: StrPath | None = None,
    fps: float | None = None,
) -> Evaluation:
    """Score `found` against `truth`, each a file that `read_labels` reads, or events.

    `videos` is the folder that the truth file's names are relative to. `fps` is the rate at which either
    file counts frames, if it does. The videos are opened only for what the files lack.

    Raises:
        LabelError: If a file is malformed, a true time is past its video's end, or nothing can be compared.
    """
    notes: list[str] = []
    labels = _load(truth, videos, fps, notes)
    _require_checked(labels, truth if isinstance(truth, str | Path) else "The truth")
    rows, results = common_videos(labels, _load_found(found, videos, fps, notes), notes)
    rows = list(unify_labels(rows))
    detections = unify_labels(filter(is_detection, results), like=rows)
    scored = {row.video for row in rows}
    durations = {one.video: one.duration_seconds for one in results.account} or _durations(scored)
    cut_short = {reading.video for reading in results.account if not reading.complete}
    require_within(rows, {video: durations[video] for video in durations.keys() - cut_short})

    timeline = Timeline([*rows, *detections], durations)
    true, detected, spans = common_spans(timeline, rows, timeline.place(detections), results.account, notes)
    seen = spans if durations.keys() >= scored else None
    if seen is None:
        notes.append(
            "Figures that need the hours are undefined: the detections have no account, and "
            f"{listed_videos(scored - durations.keys())} could not be opened. "
            "Give the videos' folder with --videos."
        )
    classes, curves = {}, {}
    for number in np.union1d(true.labels, detected.labels):
        label = timeline.labels[number]
        classes[label], curves[label] = score_class(
            true[true.labels == number], detected[detected.labels == number], seen
        )
    clips = len(true) > 0 and bool(true.whole.all())
    confusion = (
        clip_confusion(true, detected, timeline.labels)
        if clips
        else event_confusion(true, detected, timeline.labels, HIT_IOU)
    )
    return Evaluation(
        classes=classes,
        mean=mean_scores(list(classes.values())),
        n_videos=len(scored),
        hours=None if seen is None else float(lengths(seen).sum()) / 3600,
        accuracy=confusion.accuracy if clips else None,
        confusion=confusion,
        notes=(*notes, *_row_notes(rows, results), *_score_notes(true, detected, classes)),
        curves=curves,
    )


def _load(
    source: StrPath | Event | Iterable[Event], videos: StrPath | None, fps: float | None, notes: list[str]
) -> Results:
    said = Notes()
    results = load_noting(source, videos, Media(fps, said), said)
    notes += [f"{source}: {note}" for note in said]
    return results


def _load_found(
    found: StrPath | Event | Iterable[Event], videos: StrPath | None, fps: float | None, notes: list[str]
) -> Results:
    """Results name their videos from their own folder. Only those that count frames may need the truth's."""
    try:
        return _load(found, None, fps, notes)
    except LabelError:
        if videos is None:
            raise
        return _load(found, videos, fps, notes)


def _require_checked(truth: Results, name: StrPath) -> None:
    if not truth.events and not truth.account:
        raise LabelError(f"{name}: has no rows. Add a row for each true event.")
    if truth.events and all(map(_is_guess, truth)):
        raise LabelError(
            f"{name}: holds only unchecked detections (a score and no verdict). "
            "Give the truth first and the detections second, or fill in a verdict column."
        )


def _is_guess(row: Event) -> bool:
    return is_detection(row) and not is_truth(row)


def _durations(videos: Iterable[Path]) -> dict[Path, float]:
    media = Media(None, Notes())
    return {video: seconds for video in videos if (seconds := media.duration_seconds(video)) is not None}


def _row_notes(truth: list[Event], found: Results) -> Iterable[str]:
    if count := sum(map(_is_guess, truth)):
        yield f"Not taken as true: {counted(count, 'row')} of the truth with a score and no verdict."
    if count := sum(row.verdict == "no" for row in found):
        yield f"Left out: {counted(count, 'detection')} with the verdict no."
    if count := sum(row.score is None for row in found if is_detection(row)):
        yield f"A score of 1 is assumed for {counted(count, 'detection')} without one."


def _score_notes(truth: Placed, found: Placed, classes: Mapping[str, Scores]) -> Iterable[str]:
    if absent := [label for label, scores in classes.items() if not scores.n_truths]:
        yield f"The truth has no event of {listed(absent)}: only false alarms are counted there."
    if truth.loose.any() and not truth.whole.all():
        count = counted(int(truth.loose.sum()), "true event")
        yield f"Any overlap in time is a match for {count} given as an instant or a whole video."
    if truth.boxed.any() and (n_truths := int((~truth.boxed).sum())):
        yield f"Space-time figures leave out {counted(n_truths, 'true event')} without a box."
    if truth.boxed.any() and (n_found := int((~found.boxed).sum())):
        yield f"Space-time figures cannot match {counted(n_found, 'detection')} without a box."


def _plain(value: object) -> object:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
