"""Ranking events by their likeness to examples, with no training."""

import heapq
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from longwatch.clock.when import When
from longwatch.clock.zones import Zone
from longwatch.events.cloud import Projection
from longwatch.events.likeness import Query
from longwatch.events.model import Hypotheses, collect
from longwatch.events.settings import TrainingSettings
from longwatch.motion.settings import MotionSettings
from longwatch.pipeline.exemplars import Context, examples_of, open_examples, place_examples, read_contexts
from longwatch.pipeline.findings import Finding, rows_of
from longwatch.pipeline.inputs import Paths
from longwatch.pipeline.library import Library, open_library
from longwatch.pipeline.question import Question, pose_question, when_and_where
from longwatch.pipeline.recordings import Recording
from longwatch.pipeline.results import results_of
from longwatch.pipeline.sketches import index_sketches, sketched_cloud, sketched_points
from longwatch.pipeline.sweep import SLACK_SECONDS, check_search, findings_of, sweep, windows_of
from longwatch.pipeline.teaching import evenly, span_of
from longwatch.places.where import Where
from longwatch.spans import Span
from longwatch.types import Event, Progress, Results, StrPath, one_or_many

USUAL_TOP = 100
_WINDOW_SECONDS = 120.0
_SAMPLE_WINDOWS = 6
_SAMPLE_SECONDS = 25.0


def find(
    paths: Paths,
    like: StrPath | Event | Iterable[StrPath | Event],
    *,
    top: int | None = None,
    min_score: float | None = None,
    when: When | None = None,
    where: Where | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Rank events by their likeness to one or more examples, best first.

    Args:
        like: Examples: events, whole clips, or text as in "yard.mp4@12:03-12:07" with an optional "@X,Y,W,H".
            Events with different labels are searched for apart; the others are labelled "match".
        top: How many to list for each label. By default 100, or all if `min_score` is given.
        min_score: The least score listed; 0 gives the whole ranked list.

    The other arguments are as for `detect`.

    Raises:
        LabelError: An example is malformed, does not fit its video, or shows no movement.
        VideoError: An example's video cannot be read.
    """
    when, where = when_and_where(when, where)
    check_search("find", min_score, where)
    if top is not None and top < 1:
        raise ValueError(f"top must be 1 or more, not {top}.")
    examples = examples_of(one_or_many(like))
    with open_library(index, jobs, MotionSettings(), progress, cluster) as library:
        examples, sources = open_examples(library, examples, when.raw_fps)
        question = pose_question(library, paths, when, where)
        for footage in question.videos:
            footage.busy = None  # following things, to tell idle time, would take longer than the search
        index_sketches(library, question.videos)
        contexts = read_contexts(library, examples, sources, question.videos)
        most = top or (USUAL_TOP if min_score is None else sys.maxsize)
        best: dict[str, list[list[Event]]] = defaultdict(list)
        for recording, findings in _search(library, question, examples, contexts, min_score or 0):
            for label, ours in groupby(findings, lambda finding: finding.label):
                best[label] = _merge(best[label], recording, list(ours), most, when.zone)
        found = [rows for some in best.values() for rows in some]
        results = results_of(found, question.videos, question.recordings())
    return replace(results, events=tuple(sorted(results, key=lambda event: -(event.score or 0))))


def _merge(
    best: list[list[Event]], recording: Recording, findings: list[Finding], most: int, zone: Zone
) -> list[list[Event]]:
    """The rows of the `most` best events so far. Rows are slow to make, so those that cannot rank get none."""
    findings.sort(key=lambda finding: -finding.score)
    for first in range(0, len(findings), most):
        least = (best[-1][0].score or 0) if len(best) == most else -1
        if not (rising := [finding for finding in findings[first : first + most] if finding.score > least]):
            break
        best += rows_of(recording, rising, zone)
        if len(best) >= most:
            best = heapq.nlargest(most, best, key=lambda rows: rows[0].score or 0)
    return best


def _search(
    library: Library, question: Question, examples: Sequence[Event], contexts: Sequence[Context], least: float
) -> Iterator[tuple[Recording, Iterator[Finding]]]:
    recordings = question.recordings()
    reach_seconds = SLACK_SECONDS + max(end - start for start, end in map(span_of, examples))
    busy = [(one, span) for one in recordings for span in windows_of(one, 0, _SAMPLE_SECONDS)]
    # Short clips need more windows to fill the sample.
    mean_seconds = np.mean([end - start for _, (start, end) in busy] or [1.0])
    sample = [
        busy[n]
        for n in evenly(len(busy), min(len(busy), round(_SAMPLE_WINDOWS * _SAMPLE_SECONDS / mean_seconds)))
    ]
    sampled = library.runner.map(lambda window: _values(library, *window), sample)
    values = np.concatenate([*sampled, *(one.around["values"][:: len(contexts)] for one in contexts)])
    projection = Projection.fit(values[:: len(values) // 8000 + 1], TrainingSettings().descriptors)
    ordinary = list(library.runner.map(lambda window: sketched_cloud(library, *window, projection), sample))
    around, detail, marks = place_examples(examples, contexts, projection, library.runner.map)
    if not any(len(cloud.places) for cloud in ordinary):
        ordinary = [around]
    labels = sorted({example.label for example in examples})

    def pose(label: int) -> Query:
        volumes = marks.volumes[marks.classes == label]
        return Query.fit(
            around, detail, projection.mirror_signs, volumes, ordinary, len(sample) / max(len(busy), 1)
        )

    queries = list(library.runner.map(pose, range(len(labels))))

    def search(recording: Recording, span: Span) -> Hypotheses:
        cloud = sketched_cloud(library, recording, span, projection)
        found = collect([query.search(cloud) for query in queries], cloud.places)
        return found._replace(volumes=np.clip(found.volumes + np.array([span[0], 0, 0]), *recording.limits))

    for recording, found in sweep(library, recordings, search, reach_seconds, _WINDOW_SECONDS, least):
        yield recording, findings_of(found, labels, [False] * len(labels), least, recording.layout)


def _values(library: Library, recording: Recording, span: Span) -> NDArray[np.uint8]:
    return np.concatenate(
        [
            sketched_points(library, footage, (span[0] - offset_seconds, span[1] - offset_seconds))["values"]
            for footage, offset_seconds in recording.parts_within(span)
        ]
    )
