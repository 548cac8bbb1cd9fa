"""The verification SVMs: one a class, all judging the same encoding of a hypothesis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bags import encode_volumes
from longwatch.events.cloud import Cloud, Codes
from longwatch.events.examples import Examples
from longwatch.events.svm import Solution, balanced_costs, solve_svm
from longwatch.geometry import Extents, ious

N_WORDS = 64
_TOLERANCE = 0.02
_POSITIVE_IOU = 0.4
_CONTRADICTION = 2.4
"""Twice the rows double the SVM's objective if they are unrelated, and less if they agree. Past this, they conflict."""


@dataclass(frozen=True, slots=True)
class Verifier:
    """The SVMs, and the words of their encoding.

    Attributes:
        weights: (classes, encoding).
    """

    vocabulary: Codes
    weights: NDArray[np.float32]
    biases: NDArray[np.float64]

    def margins(self, cloud: Cloud, volumes: Extents) -> NDArray[np.float64]:
        """(volumes, classes): about 1 or more for an event of the class, -1 or less for anything else."""
        return np.asarray(encode_volumes(cloud, self.vocabulary, volumes) @ self.weights.T + self.biases)


class Svms(NamedTuple):
    """One class's SVM, and one without each fold.

    Attributes:
        mirrored: Whether mirror images are learnt from.
    """

    whole: Solution
    parts: list[Solution]
    mirrored: bool


def verifier_signs(examples: Examples, volumes: Extents, label: int) -> NDArray[np.int8]:
    """1 for a volume that is an event of the class, -1 for one that is not, 0 for a near miss."""
    true = (ious(volumes, examples.events[examples.classes == label]) >= _POSITIVE_IOU).any(axis=1)
    rejected = (ious(volumes, examples.rejected[examples.rejected_classes == label]) >= _POSITIVE_IOU).any(
        axis=1
    )
    return np.where(true, 1, np.where(rejected | examples.surely_false(volumes, label), -1, 0)).astype(
        np.int8
    )


def learn_svms(
    rows: NDArray[np.float32],
    signs: NDArray[np.int8],
    folds: NDArray[np.int8],
    n_folds: int,
    cost: float,
    earlier: Svms | None = None,
) -> Svms:
    """`rows` holds every volume and then its mirror image; `earlier` was learnt from nearly the same signs.

    Mirror images are learnt from unless they contradict the originals, as they do where only the direction
    tells one class from another.
    """

    def solve(chosen: NDArray[np.int8], start: Solution | None = None) -> Solution:
        return solve_svm(
            rows, chosen, balanced_costs(chosen, cost), nonnegative=False, tolerance=_TOLERANCE, start=start
        )

    choices = np.concatenate([signs, np.zeros_like(signs)]), np.tile(signs, 2)
    if earlier:
        mirrored, whole = earlier.mirrored, solve(choices[earlier.mirrored], earlier.whole)
    else:
        solutions = list(map(solve, choices))
        mirrored = solutions[1].primal <= _CONTRADICTION * solutions[0].primal
        whole = solutions[mirrored]
    parts = [
        solve(choices[mirrored] * np.tile(folds != fold, 2), earlier.parts[fold] if earlier else whole)
        for fold in range(n_folds)
    ]
    return Svms(whole, parts, mirrored)
