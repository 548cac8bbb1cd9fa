"""Turning margins into probabilities, fitted to held-out hypotheses at their natural ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def evidence_of(margins: Floats, classes: NDArray[np.intp]) -> Floats:
    """Per hypothesis, its own class's margin, and how far its best rival's is above a plain "no"."""
    own = np.arange(margins.shape[1]) == classes[:, None]
    return np.column_stack([margins[own], np.where(own, -1, margins).max(axis=1, initial=-1) + 1])


@dataclass(frozen=True, slots=True)
class Calibration:
    """p = 1 / (1 + exp(-(evidence·slopes + offset))), per class.

    Attributes:
        slopes: (classes, 2).
    """

    slopes: Floats
    offsets: Floats

    @classmethod
    def fit(
        cls, evidence: Floats, classes: NDArray[np.intp], hits: NDArray[np.bool_], n_classes: int
    ) -> Self:
        """Each class departs from a shared curve only as far as its few events justify."""
        terms = np.column_stack([evidence, np.ones(len(evidence))])
        per_class = (np.eye(n_classes)[classes][:, :, None] * terms[:, None, :]).reshape(
            len(terms), 3 * n_classes
        )
        design = np.hstack([terms, per_class])
        # The prior also keeps the curve finite where held-out events and non-events do not overlap at all.
        prior = np.concatenate([[4.0, -1.0, 0.0], np.zeros(3 * n_classes)])
        firmness = np.concatenate([[0.1, 0.5, 0.2], np.tile([1.0, 4.0, 1.0], n_classes)])
        values = prior.copy()
        for _ in range(50):
            p = logistic(design @ values)
            gradient = design.T @ (p - hits) + firmness * (values - prior)
            step = np.linalg.solve((design.T * (p * (1 - p))) @ design + np.diag(firmness), gradient)
            values -= step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 1e-6:
                break
        curves = values[:3] + values[3:].reshape(n_classes, 3)
        slopes = np.column_stack([np.maximum(curves[:, 0], 0.1), np.minimum(curves[:, 1], 0)])
        return cls(slopes, curves[:, 2])

    def warier(self, n_false_trials: int) -> Self:
        """Other footage holds kinds of movement that the training did not, and the more so the less there was."""
        return type(self)(self.slopes, self.offsets - np.log(1.4 + 100 / (n_false_trials + 20)))

    def probabilities(self, evidence: Floats, classes: NDArray[np.intp]) -> Floats:
        return logistic((evidence * self.slopes[classes]).sum(axis=1) + self.offsets[classes])


def class_probabilities(margins: Floats, sharpness: float) -> Floats:
    """For a clip known to hold one of the classes: the probability of each."""
    odds = np.exp(sharpness * (margins - margins.max(axis=1, keepdims=True)))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fit_sharpness(margins: Floats, classes: NDArray[np.intp]) -> float:
    """The sharpness that makes held-out events likeliest, supposing that one more clip had been a surprise."""
    targets = (np.eye(margins.shape[1])[classes] * len(classes) + 1 / margins.shape[1]) / (len(classes) + 1)
    choices = np.geomspace(0.25, 32, 43)
    return float(
        max(
            choices, key=lambda choice: (targets * np.log(class_probabilities(margins, choice) + 1e-12)).sum()
        )
    )


def best_threshold(probabilities: Floats, hits: NDArray[np.bool_], n_truths: int) -> float:
    """The threshold of the best held-out F1. Near-ties are averaged, since the very best is mostly luck."""
    choices = np.linspace(0.2, 0.7, 51)
    kept = probabilities >= choices[:, None]
    f1 = 2 * (kept & hits).sum(axis=1) / (kept.sum(axis=1) + n_truths)
    return round(float(choices[f1 >= f1.max() - 0.02].mean() if f1.any() else choices[0]), 2)


def logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(values, -30, 30))))
