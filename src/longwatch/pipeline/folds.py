"""Which footage is held out together in cross-validation."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from longwatch.pipeline.footage import Footage
from longwatch.pipeline.teaching import Lesson, span_of
from longwatch.spans import Span, join_spans
from longwatch.types import Event

MOST_FOLDS = 5
_BLOCK_SECONDS = 20.0


def needs_blocks(lessons: Sequence[tuple[Footage, Lesson]]) -> bool:
    """Whether some class is in too few videos, folds or subjects to hold them out whole."""
    groups = defaultdict(set)
    for footage, lesson in lessons:
        for example in lesson.examples:
            groups[example.label].add(lesson.group or footage.path)
    return min(map(len, groups.values()), default=0) < 3


def fold_groups(footage: Footage, lesson: Lesson, span: Span, by_blocks: bool) -> list[tuple[Span, str]]:
    """The parts of a span, each with the name of the group that it is held out with."""
    if lesson.group or not by_blocks:
        return [(span, lesson.group or str(footage.path))]
    return [(block, f"{footage.path} {block}") for block in _blocks(span, lesson.examples)]


def _blocks(span: Span, examples: Sequence[Event]) -> list[Span]:
    """Cut a span into blocks of time, between its events."""
    busy = [event for event in join_spans(map(span_of, examples)) if span[0] <= event[0] < span[1]]
    edges = [span[0]]
    for before, after in pairwise(busy):
        if (cut := (before[1] + after[0]) / 2) - edges[-1] >= min(
            _BLOCK_SECONDS, (span[1] - span[0]) / MOST_FOLDS
        ):
            edges.append(cut)
    return list(pairwise([*edges, span[1]]))


def deal_folds(event_groups: NDArray[np.intp], classes: NDArray[np.intp], n_groups: int) -> NDArray[np.int8]:
    """Give each group a fold, so that every class is spread over the folds as evenly as may be."""
    shares = np.zeros((n_groups, classes.max() + 1))
    np.add.at(shares, (event_groups, classes), 1 / np.bincount(classes)[classes])
    shares = np.column_stack(
        [shares, np.full(n_groups, 1e-3 / n_groups)]
    )  # spreads groups without events too
    loads, folds = np.zeros((MOST_FOLDS, shares.shape[1])), np.zeros(n_groups, np.int8)
    for group in np.argsort(-shares.max(axis=1), kind="stable"):
        folds[group] = (loads @ shares[group]).argmin()
        loads[folds[group]] += shares[group]
    return folds
