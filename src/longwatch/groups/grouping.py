"""Splitting a scene into groups: by distance, by movement, and by what each person seems to be doing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents
from longwatch.groups.layout import Vectors, distances_sizes, velocities_sizes
from longwatch.groups.moments import MEMORY_SECONDS, Moment

Floats = NDArray[np.float64]
Members = NDArray[np.intp]
Evidence = NDArray[np.float64]
"""(people, classes): each one's own probability of each class."""

USUAL_REACH = 1.0
_DRIFT_SECONDS = 1.5
"""Two people count as farther apart by the distance that they would drift in this time."""
_DISAGREEMENT = 1.0
_RIDGE = 30.0


def separations(boxes: Extents, velocities_px: Vectors, evidence: Evidence | None = None) -> Floats:
    """Between each two people, in body heights."""
    velocities = velocities_sizes(boxes, velocities_px) @ [1j, 1]
    apart: Floats = distances_sizes(boxes) + _DRIFT_SECONDS * np.abs(
        np.subtract.outer(velocities, velocities)
    )
    if evidence is not None:
        apart *= 1 + _DISAGREEMENT * np.abs(evidence[:, None] - evidence).sum(axis=2) / 2
    return apart


def joining_order(apart: Floats) -> tuple[Members, Floats]:
    """Prim's order of the people, and the gap across which each joins those before. The first's is 0."""
    order, gaps, waiting = [0], [0.0], np.full(len(apart), np.inf)
    for _ in range(len(apart) - 1):
        np.minimum(waiting, apart[order[-1]], out=waiting)
        waiting[order] = np.inf
        order.append(int(waiting.argmin()))
        gaps.append(waiting[order[-1]])
    return np.array(order), np.array(gaps)


def split_groups(apart: Floats, reach: float) -> list[Members]:
    """Those who are linked by steps within reach. So a queue is one group, however long."""
    order, gaps = joining_order(apart)
    return [np.sort(members) for members in np.split(order, np.flatnonzero(gaps > reach))]


@dataclass(frozen=True, slots=True)
class Witness:
    """A linear guess at a class from one person's code alone.

    Attributes:
        weights: (code + 1, classes); the last row is the bias.
    """

    weights: NDArray[np.float32]

    @classmethod
    def fit(cls, codes: NDArray[np.floating], classes: NDArray[np.intp], n_classes: int) -> Self:
        terms = np.column_stack([codes, np.ones(len(codes))])
        penalty = _RIDGE * np.diag([*[1] * codes.shape[1], 1e-3])
        return cls(
            np.linalg.solve(terms.T @ terms + penalty, terms.T @ np.eye(n_classes)[classes]).astype(
                np.float32
            )
        )

    def testify(self, moments: Iterable[Moment]) -> Iterator[tuple[Moment, Evidence]]:
        """Each moment with its evidence, which gathers along a track, since one second's is poor."""
        held: dict[str, tuple[float, Floats]] = {}
        for moment in moments:
            evidence = (moment.features @ self.weights[:-1] + self.weights[-1]).clip(0, 1).astype(np.float64)
            held = {
                name: old for name, old in held.items() if moment.start_seconds - old[0] <= MEMORY_SECONDS
            }
            for name, own in zip(moment.names, evidence, strict=True):
                if name in held:
                    own += 0.7 * (held[name][1] - own)
                held[name] = moment.start_seconds, own
            yield moment, evidence
