"""How well each class of a group model does on footage that was held out."""

from collections.abc import Iterator, Sequence

import numpy as np

from longwatch.events.model import ClassQuality
from longwatch.events.validation import HIT_IOU, quality_of
from longwatch.geometry import Extents, enclosure, ious
from longwatch.groups.episodes import OPENING_SCORE
from longwatch.groups.examples import Example, Stretch
from longwatch.groups.model import Judge
from longwatch.metrics.precision import match_greedily


def held_out_quality(
    stretches: Sequence[Stretch], judges: dict[int, Judge], labels: tuple[str, ...]
) -> Iterator[ClassQuality]:
    """Detection as a user would run it, on each stretch by the model that never saw it."""
    scores: list[list[float]] = [[] for _ in labels]
    hits: list[list[bool]] = [[] for _ in labels]
    named: list[list[bool]] = [[] for _ in labels]
    for stretch in stretches:
        judge = judges.get(stretch.fold)
        found = list(judge.find(stretch.moments)) if judge else []
        for label in range(len(labels)):
            truths = [example for example in stretch.examples if example.label == label]
            for example in truths:
                groups = [(stretch.moments[number], members) for number, members in example.members.items()]
                named[label].append(judge is not None and judge.name(groups).label == label)
            if ours := [episode for episode in found if episode.label == label]:
                volumes = np.reshape([_volume(stretch, example) for example in truths], (-1, 2, 3))
                own_scores = np.array([episode.score for episode in ours])
                overlaps = ious(np.array([episode.volume for episode in ours]), volumes)
                scores[label] += own_scores.tolist()
                hits[label] += match_greedily(overlaps, own_scores, HIT_IOU).tolist()
    for name, own, hit, right in zip(labels, map(np.array, scores), hits, named, strict=True):
        yield quality_of(name, own, np.array(hit, np.bool_), len(right), np.array(right), OPENING_SCORE)


def _volume(stretch: Stretch, example: Example) -> Extents:
    boxes = np.concatenate([stretch.moments[number].boxes[own] for number, own in example.members.items()])
    return np.column_stack([example.span, enclosure(boxes)])
