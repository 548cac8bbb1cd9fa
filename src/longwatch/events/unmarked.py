"""Events that nobody marked: in unchecked footage, whatever looks about as much like a class as its examples do."""

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import Calibration
from longwatch.events.examples import Examples
from longwatch.events.model import Hypotheses
from longwatch.events.suppression import suppress
from longwatch.events.validation import Trial, trial_of

_DOUBTFUL = 0.25
_LIKELY = 0.6
"""Both are shares of the score that a marked event gets from outside its fold."""
_INCOMPLETE_SHARE = 0.3


def doubtful(examples: Examples, found: Hypotheses, evidence: NDArray[np.float64]) -> Hypotheses:
    """The hypotheses that are not safe to learn as false."""
    trial = trial_of(examples, found, evidence)
    scores, unmarked = _compare(examples, found, evidence, trial)
    return found.where(trial.rows[unmarked & (scores > _DOUBTFUL)])


def likely(
    examples: Examples, found: Hypotheses, evidence: NDArray[np.float64], trial: Trial
) -> tuple[NDArray[np.intp], bool]:
    """The hypotheses worth a person's look, one a place; and whether the labels do seem to be incomplete.

    They do if many of the very best hypotheses are unmarked. A poor model's mistakes seldom rank that high.
    """
    _, rows, hits = trial
    scores, unmarked = _compare(examples, found, evidence, trial)
    best = np.argsort(-scores, kind="stable")[: max(int(hits.sum()) * 2 // 3, 5)]
    chosen = np.flatnonzero(unmarked & (scores > _LIKELY))
    chosen = chosen[suppress(found.volumes[rows[chosen]], scores[chosen])[0]]
    return rows[chosen], bool(unmarked[best].sum() >= max(_INCOMPLETE_SHARE * len(best), 3))


def _compare(
    examples: Examples, found: Hypotheses, evidence: NDArray[np.float64], trial: Trial
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Of the rows on trial: their scores over a marked event's, and which nobody spoke of."""
    _, rows, hits = trial
    tried = evidence[rows], found.classes[rows]
    scores = Calibration.fit(*tried, hits, len(examples.labels)).probabilities(*tried)
    scores /= np.mean(scores[hits]) if hits.any() else np.inf
    return scores, ~hits & examples.unchecked(found.volumes[rows])
