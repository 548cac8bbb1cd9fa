"""A trained group model, and detection with it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import class_probabilities
from longwatch.events.model import Learnt
from longwatch.geometry import sizes
from longwatch.groups.classifier import Floats, LatentClassifier
from longwatch.groups.codes import Reduction
from longwatch.groups.episodes import Episode, Verdict, episode_of, episodes_of, follow_groups
from longwatch.groups.grouping import Members, Witness, separations, split_groups
from longwatch.groups.layout import layout_of
from longwatch.groups.moments import MEMORY_SECONDS, Moment

_BATCH_SECONDS = 60
_LAYOUT_WEIGHT = 0.5


class Sources(NamedTuple):
    """The networks that a model was taught with. It needs that very backbone, known by its weights' digest."""

    detector: str
    backbone: str
    backbone_digest: str
    int8: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Judge:
    """All that turns encoded moments into episodes. The classifier's last class is "none of these".

    Attributes:
        reach: The greatest separation within a group.
        least_members: Per class: 2 if its examples are hardly ever of one person, else 1.
        least_seconds: Per class, the length under which an episode is doubted.
    """

    witness: Witness
    reach: float
    classifier: LatentClassifier
    sharpness: float
    least_members: NDArray[np.float32]
    least_seconds: NDArray[np.float32]

    def find(self, moments: Iterable[Moment], frame_seconds: float = 0) -> Iterator[Episode]:
        """Every episode, however faint. Moments stream through, so memory does not grow with their number."""

        def seconds() -> Iterator[list[Verdict]]:
            split = (
                (one, split_groups(separations(one.boxes, one.velocities_px, evidence), self.reach))
                for one, evidence in self.witness.testify(moments)
            )
            while batch := list(islice(split, _BATCH_SECONDS)):
                verdicts = iter(
                    self._verdicts([(one, members) for one, groups in batch for members in groups])
                )
                yield from (list(islice(verdicts, len(groups))) for _, groups in batch)

        for followed in follow_groups(seconds(), max(MEMORY_SECONDS, 2 * frame_seconds)):
            yield from episodes_of(followed, self.least_seconds)

    def name(self, groups: Sequence[tuple[Moment, Members]]) -> Episode:
        """The likeliest class of one group's seconds, given that they show one of the classes."""
        verdicts = self._verdicts(groups, any_size=True)
        margins = np.log([verdict.probabilities + 1e-9 for verdict in verdicts]).mean(axis=0)
        (probabilities,) = class_probabilities(margins[None], 1)
        return episode_of(verdicts, int(probabilities.argmax()), float(probabilities.max()))

    def _verdicts(self, groups: Sequence[tuple[Moment, Members]], *, any_size: bool = False) -> list[Verdict]:
        people, scenes = zip(*(sample_of(*group) for group in groups), strict=True)
        raw, attention = self.classifier.predict(people, np.array(scenes))
        probabilities = class_probabilities(np.log(raw + 1e-12), self.sharpness)[:, :-1]
        if not any_size:
            probabilities *= np.array([len(members) for _, members in groups])[:, None] >= self.least_members
        return [
            Verdict(
                moment.start_seconds,
                [moment.names[one] for one in members],
                moment.boxes[members],
                own,
                shares,
            )
            for (moment, members), own, shares in zip(groups, probabilities, attention, strict=True)
        ]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class GroupModel(Learnt):
    """What `train(kind="groups")` learnt."""

    sources: Sources
    person_codes: Reduction
    scene_codes: Reduction
    judge: Judge


def encoded(moments: Iterable[Moment], person_codes: Reduction, scene_codes: Reduction) -> Iterator[Moment]:
    """With codes for features. A person's is the mean over the seconds on either side: one holds half a gesture."""
    coded = (
        one._replace(features=person_codes.encode(one.features), scene=scene_codes.encode(one.scene))
        for one in moments
    )
    for (before, now), (_, after) in pairwise(pairwise(chain([None], coded, [None]))):
        assert now
        sums, counts = now.features.copy(), np.ones((len(now.names), 1), np.float32)
        for near in (before, after):
            if near and abs(near.start_seconds - now.start_seconds) < 1.5:
                rows = {name: row for row, name in enumerate(near.names)}
                ours = [row for row, name in enumerate(now.names) if name in rows]
                sums[ours] += near.features[[rows[now.names[row]] for row in ours]]
                counts[ours] += 1
        yield now._replace(features=sums / counts)


def sample_of(moment: Moment, members: Members) -> tuple[Floats, Floats]:
    """The latent model's input for some of an encoded moment's people: their rows, and the scene's."""
    places, shape = layout_of(moment.boxes[members], moment.velocities_px[members])
    return (
        np.hstack([moment.features[members], _LAYOUT_WEIGHT * places], dtype=np.float32),
        np.hstack([moment.scene, _LAYOUT_WEIGHT * shape], dtype=np.float32),
    )


def foreground(moment: Moment) -> Members:
    """Whom a trimmed clip is about: everyone but those far behind."""
    heights_px = sizes(moment.boxes).max(axis=1)
    return np.flatnonzero(heights_px >= 0.5 * heights_px.max())
