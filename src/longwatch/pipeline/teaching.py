"""What label rows teach: which are examples, and which stretches of which videos to learn from."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from longwatch.errors import LabelError
from longwatch.labels.faults import check_each
from longwatch.labels.names import ask_if_misspelt
from longwatch.spans import Span, join_spans
from longwatch.types import Event

UNNAMED = ("motion", "crossing")
"""What `scan` calls things, until someone names them."""
LEAST_EXAMPLES = 2
LONGEST_EVENT_SECONDS = 600
_POINT_EVENT_SECONDS = 2.0
_BRIEFEST_SECONDS = 0.45
_CONTEXT_SECONDS = 5.0
_BLOCK_SECONDS = 30.0
# Beyond these a sample is learnt from, so that time and memory stay bounded however much is labelled.
_MOST_EXAMPLE_SECONDS = 1800.0
_MOST_BACKGROUND_SECONDS = 600.0


@dataclass(slots=True)
class Lesson:
    """One video's rows by role, all with times, and the spans of it that are learnt from.

    Attributes:
        checked: Ranges that a person says hold nothing unlisted. Without any, the whole video counts as such.
        unknown: Unchecked guesses, and examples left out of the sample.
    """

    group: str
    examples: list[Event] = field(default_factory=list)
    rejected: list[Event] = field(default_factory=list)
    unknown: list[Event] = field(default_factory=list)
    checked: list[Span] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)


def span_of(event: Event) -> Span:
    assert event.start_seconds is not None and event.end_seconds is not None
    return event.start_seconds, event.end_seconds


def is_example(row: Event) -> bool:
    return bool(row.label) and (row.verdict == "yes" or (row.verdict is None and row.score is None))


def require_examples(
    examples: Sequence[Event], labels: Sequence[str], source: str, left_out: Sequence[str] = ()
) -> None:
    if not labels:
        raise LabelError(
            f"{source}: holds no example to learn from. Add rows with a label; "
            "a row with a score is a guess, and counts only once its verdict is yes."
        )
    counts = Counter(example.label for example in examples)

    def check(label: str) -> None:
        if counts[label] < LEAST_EXAMPLES:
            where = next((row.origin for row in examples if row.label == label and row.origin), source)
            raise LabelError(
                f"{where}: {label!r} has {counts[label]} example{'s' * (counts[label] != 1)}, and each is "
                f"checked against the others. Label at least {LEAST_EXAMPLES} different ones "
                "(5 or more work better), or leave it out."
                + ask_if_misspelt(label, counts)
                + "".join(f" {note}" for note in left_out[:1])
            )

    check_each(labels, check)


def require_brief(row: Event) -> None:
    if span_of(row)[1] - span_of(row)[0] > LONGEST_EVENT_SECONDS:
        raise LabelError(
            f"{row.origin or row.video}: an example may last {LONGEST_EVENT_SECONDS // 60} minutes at most. "
            f"Give the start and end of the {row.label!r} itself, or of a typical part of it."
        )


def plan_lessons(
    rows: Sequence[Event], durations: Mapping[Path, float]
) -> tuple[dict[Path, Lesson], list[str]]:
    """Return the lesson of each video that a person looked at, and notes on what was left out."""
    lessons: dict[Path, Lesson] = {}
    ordered = sorted(dict.fromkeys(timed(row, durations[row.video]) for row in rows), key=_order)
    check_each(filter(is_example, ordered), require_brief)
    for row in ordered:
        lesson = lessons.setdefault(row.video, Lesson(""))
        lesson.group = lesson.group or row.extra.get("fold") or row.extra.get("subject") or ""
        if not row.label:
            lesson.checked.append(span_of(row))
        elif is_example(row):
            lesson.examples.append(row)
        else:
            (lesson.rejected if row.verdict == "no" else lesson.unknown).append(row)
    lessons = {
        video: lesson
        for video, lesson in lessons.items()
        if lesson.examples or lesson.rejected or lesson.checked
    }
    notes = _sample_examples(list(lessons.values()))
    ranges = [span_of(row) for row in rows if is_example(row) and row.start_seconds != row.end_seconds]
    if 2 * (n_brief := sum(end - start < _BRIEFEST_SECONDS for start, end in ranges)) > len(ranges):
        notes.append(
            f"{n_brief} of the {len(ranges)} examples last under half a second, and were widened to 1 s. "
            "If a time such as 1.05 means 1:05, write it with a colon."
        )

    blocks = []
    for video, lesson in lessons.items():
        watched = (
            join_spans([*lesson.checked, *map(span_of, lesson.examples + lesson.rejected)])
            if lesson.checked
            else [(0, durations[video])]
        )
        for start, end in map(span_of, lesson.examples + lesson.rejected):
            low, high = next(span for span in watched if span[0] <= start and end <= span[1])
            lesson.spans.append((max(low, start - _CONTEXT_SECONDS), min(high, end + _CONTEXT_SECONDS)))
        for start, end in watched:
            edges = np.linspace(start, end, int((end - start) / _BLOCK_SECONDS) + 2).tolist()
            blocks += [(lesson, block) for block in pairwise(edges)]
    share = min(1.0, _MOST_BACKGROUND_SECONDS / sum(end - start for _, (start, end) in blocks))
    for index in evenly(len(blocks), round(share * len(blocks))):
        blocks[index][0].spans.append(blocks[index][1])
    for lesson in lessons.values():
        lesson.spans = join_spans(lesson.spans)
    return {video: lesson for video, lesson in lessons.items() if lesson.spans}, notes


def _order(row: Event) -> tuple[Path, Span, str]:
    return row.video, span_of(row), row.label


def timed(row: Event, duration_seconds: float) -> Event:
    if row.start_seconds is None or row.end_seconds is None:
        return replace(row, start_seconds=0.0, end_seconds=duration_seconds)
    seconds = row.end_seconds - row.start_seconds
    # Descriptors span more than a second, so a briefer range would only cut each event into slivers.
    reach = _POINT_EVENT_SECONDS / 2 if not seconds else (1 - seconds) / 2 * (seconds < _BRIEFEST_SECONDS)
    start = max(min(row.start_seconds, duration_seconds - 0.1) - reach, 0.0)
    return replace(row, start_seconds=start, end_seconds=min(row.end_seconds + reach, duration_seconds))


def evenly(available: int, wanted: int) -> list[int]:
    return sorted({int((turn + 0.5) * available / wanted) for turn in range(wanted)})


def _sample_examples(lessons: Sequence[Lesson]) -> list[str]:
    """Where there are too many, keep an even sample of each class; the rest are neither true nor false."""
    by_label = defaultdict(list)
    for lesson in lessons:
        for example in lesson.examples:
            by_label[example.label].append((lesson, example))
    notes = []
    for label, examples in by_label.items():
        seconds = (
            np.mean([end - start for start, end in (span_of(example) for _, example in examples)])
            + 2 * _CONTEXT_SECONDS
        )
        wanted = max(12, int(_MOST_EXAMPLE_SECONDS / len(by_label) / seconds))
        if len(examples) > wanted:
            notes.append(f"{label!r}: learnt from {wanted} of its {len(examples)} examples, evenly spread.")
            for index in sorted(set(range(len(examples))) - set(evenly(len(examples), wanted))):
                lesson, example = examples[index]
                lesson.examples.remove(example)
                lesson.unknown.append(example)
    return notes
