"""What held-out hypotheses decide: calibration, joining, the default threshold, and the quality shown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import Calibration, best_threshold
from longwatch.events.examples import Examples
from longwatch.events.model import ClassQuality, Hypotheses, settle
from longwatch.events.suppression import suppress
from longwatch.geometry import Extents, ious
from longwatch.metrics.precision import average_precision, match_greedily

HIT_IOU = 1 / 8
_ABUTTING_SECONDS = 0.2


class Trial(NamedTuple):
    """The hypotheses that can be judged.

    Attributes:
        known: Per hypothesis. What lies on an event that nobody checked is neither a hit nor false.
        rows: The known ones that outdo their neighbours. `hits` says which of them lie on a marked event.
    """

    known: NDArray[np.bool_]
    rows: NDArray[np.intp]
    hits: NDArray[np.bool_]


class Validation(NamedTuple):
    calibration: Calibration
    repeats: tuple[bool, ...]
    threshold: float
    quality: tuple[ClassQuality, ...]


def validate(
    examples: Examples,
    found: Hypotheses,
    evidence: NDArray[np.float64],
    trial: Trial,
    named: NDArray[np.intp],
) -> Validation:
    """`evidence` is each hypothesis's, and `named` each event's likeliest class, both from outside their folds."""
    labels = range(len(examples.labels))
    known, rows, hits = trial
    calibration = Calibration.fit(evidence[rows], found.classes[rows], hits, len(examples.labels))
    calibration = calibration.warier(int(np.count_nonzero(~hits)))
    found, evidence = found.where(known), evidence[known]
    found = found._replace(scores=calibration.probabilities(evidence, found.classes))
    repeats = tuple(_repeats(examples, found, label) for label in labels)
    truths = [_truths(examples, label, repeats[label]) for label in labels]
    outcomes = [
        _ongoing_outcome(examples, found, label)
        if examples.ongoing[label]
        else _outcome(found, label, repeats[label], truths[label], HIT_IOU)
        for label in labels
    ]
    all_scores, all_hits = map(np.concatenate, zip(*outcomes, strict=True))
    threshold = best_threshold(all_scores, all_hits, sum(map(len, truths)))
    quality = tuple(
        quality_of(
            examples.labels[label],
            scores,
            hits,
            len(truths[label]),
            named[examples.classes == label] == label,
            threshold,
        )
        for label, (scores, hits) in enumerate(outcomes)
    )
    return Validation(calibration, repeats, threshold, quality)


def quality_of(
    label: str,
    scores: NDArray[np.float64],
    hits: NDArray[np.bool_],
    n_examples: int,
    named_rightly: NDArray[np.bool_],
    threshold: float,
) -> ClassQuality:
    """From a class's held-out detections, and from whether each example was given its class as a clip."""
    return ClassQuality(
        label=label,
        n_examples=n_examples,
        average_precision=average_precision(scores, hits, n_examples),
        n_found=int(hits[scores >= threshold].sum()),
        n_false=int((~hits[scores >= threshold]).sum()),
        clip_accuracy=float(named_rightly.mean()),
    )


def trial_of(examples: Examples, found: Hypotheses, evidence: NDArray[np.float64]) -> Trial:
    known = ~ious(found.volumes, examples.unknown).any(axis=1) | ious(found.volumes, examples.events).any(
        axis=1
    )
    chosen, hits = [], []
    for label in range(len(examples.labels)):
        ours = np.flatnonzero(known & (found.classes == label))
        ours = ours[suppress(found.volumes[ours], evidence[ours, 0])[0]]
        hit = (ious(found.volumes[ours], examples.events[examples.classes == label]) >= HIT_IOU).any(axis=1)
        chosen.append(ours)
        hits.append(hit)
    return Trial(np.asarray(known), np.concatenate(chosen), np.concatenate(hits))


def _truths(examples: Examples, label: int, join: bool) -> Extents:
    """A class's events; with `join`, those that abut in one place count as one."""
    if examples.ongoing[label]:
        return np.asarray(examples.labelled[examples.labelled_classes == label])
    events: Extents = examples.events[examples.classes == label]
    if not join:
        return events
    joined: list[Extents] = []
    for event in events[np.argsort(events[:, 0, 0], kind="stable")]:
        for earlier in joined:
            if (
                event[0, 0] <= earlier[1, 0] + _ABUTTING_SECONDS
                and ious(event[None, :, 1:], earlier[None, :, 1:]) > 0.2
            ):
                earlier[:] = np.minimum(earlier[0], event[0]), np.maximum(earlier[1], event[1])
                break
        else:
            joined.append(event)
    return np.array(joined)


def _repeats(examples: Examples, found: Hypotheses, label: int) -> bool:
    """Whether a class goes on for as long as it likes: its labels abut, or joining finds them better."""
    if examples.ongoing[label]:
        return True
    events, joined = _truths(examples, label, False), _truths(examples, label, True)
    apart, together = (
        average_precision(*_outcome(found, label, join, joined, 0.3), len(joined)) for join in (False, True)
    )
    return together > apart + (0.03 + 1 / len(events) if len(joined) > 0.7 * len(events) else -0.1)


def _outcome(
    found: Hypotheses, label: int, join: bool, truths: Extents, least_iou: float
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The scores of a class's detections, and which of them are hits."""
    volumes, scores = settle(found, label, join)
    return scores, match_greedily(ious(volumes, truths), scores, least_iou)


def _ongoing_outcome(
    examples: Examples, found: Hypotheses, label: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The best detection in each labelled time is a hit. The others there may be true too, and do not count."""
    volumes, scores = settle(found, label, True)
    amid = examples.amid_ongoing(volumes, label)
    hits = match_greedily(amid.astype(np.float64), scores, 0.5)
    counted = hits | ~amid.any(axis=1)
    return scores[counted], hits[counted]
