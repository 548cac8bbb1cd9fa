"""Learning the verifier from the Hough hypotheses, without taking unmarked events for negatives."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bags import encode_volumes
from longwatch.events.calibration import evidence_of
from longwatch.events.cloud import Cloud, Codes, Projection
from longwatch.events.examples import Examples
from longwatch.events.model import Hypotheses
from longwatch.events.suppression import distinct
from longwatch.events.turns import turned_rows, unlike
from longwatch.events.unmarked import doubtful
from longwatch.events.variations import varied
from longwatch.events.verifier import Svms, Verifier, learn_svms, verifier_signs
from longwatch.features.flips import BACKWARDS, UPSIDE_DOWN
from longwatch.geometry import Extents, centres, ious
from longwatch.types import Mapper

_MOST_ROWS = 1000
_EMPTY = np.array([[[-2.0, 0, 0], [-1, 1, 1]]])
"""Before the footage: a negative even for a lone class of clips."""
_COST = 1.5
_ONGOING_COST = 0.1
"""Pieces are many, and now and then misplaced, so none should weigh much."""


class Verified(NamedTuple):
    """A verifier, and its margins (volumes, classes) on events and hypotheses, from outside their folds."""

    verifier: Verifier
    event_margins: NDArray[np.float64]
    found_margins: NDArray[np.float64]


def learn_verifier(
    examples: Examples,
    found: Hypotheses,
    projection: Projection,
    codes: tuple[Codes, Codes],
    vocabulary: Codes,
    each: Mapper,
) -> Verified:
    """`found` starts with each class's strongest, and `codes` are plain and mirrored."""
    given = np.concatenate([examples.events, examples.rejected, _EMPTY])
    strongest = distinct(found.volumes, 0.6, _MOST_ROWS)
    copies = varied(examples.events[~examples.boxed & ~examples.ongoing[examples.classes]])
    judged = np.concatenate([given, copies, found.volumes])
    n_given = len(given) + len(copies)
    chosen = np.concatenate([np.arange(n_given), n_given + strongest])
    taught, folds = judged[chosen], _folds_of(judged, examples)
    folds[len(given) - 1] = -1  # never held out
    halves = np.array_split(judged, 2)
    *parts, mirrored = each(
        lambda job: encode_volumes(Cloud(examples.places, job[0]), vocabulary, job[1]),
        [(codes[0], halves[0]), (codes[0], halves[1]), (codes[1], taught)],
    )
    judged_rows = np.concatenate(parts)
    del parts
    rows = np.stack([judged_rows[chosen], mirrored])
    mean = rows.mean(axis=(0, 1))  # centred rows converge several times faster
    rows -= mean
    turned = list(
        each(
            lambda axis: turned_rows(examples, projection, vocabulary, axis) - mean, (BACKWARDS, UPSIDE_DOWN)
        )
    )
    kept = [unlike(examples, rows[:, : len(examples.events)], one) for one in turned]
    rows = np.concatenate([rows, turned[0][:, kept[0]], turned[1][:, kept[1]]], axis=1).reshape(-1, len(mean))
    owners = np.concatenate(kept)
    row_folds = np.concatenate([folds[chosen], examples.event_folds[owners]])
    labels = range(len(examples.labels))

    def learn(label: int, unsafe: Extents, earlier: Svms | None = None) -> Svms:
        known = replace(examples, unknown=np.concatenate([examples.unknown, unsafe]))
        turned_signs = -(examples.classes[owners] == label).astype(np.int8)
        signs = np.concatenate([verifier_signs(known, taught, label), turned_signs])
        cost = _ONGOING_COST if examples.ongoing[label] else _COST
        return learn_svms(rows, signs, row_folds, examples.n_folds, cost, earlier)

    def held_out(svms: list[Svms]) -> NDArray[np.float64]:
        weights = np.array([[part.weights for part in one.parts] for one in svms])
        biases = np.array([[part.bias for part in one.parts] for one in svms]) - weights @ mean
        products = judged_rows @ weights.reshape(-1, len(mean)).T
        margins = products.reshape(len(judged), *biases.shape) + biases
        return np.asarray(margins[np.arange(len(judged)), :, folds])

    svms = list(each(lambda label: learn(label, _EMPTY[:0]), labels))
    doubts = doubtful(examples, found, evidence_of(held_out(svms)[n_given:], found.classes))

    def learn_again(label: int) -> Svms:
        ours = doubts.classes == label
        return learn(label, doubts.volumes[ours], svms[label]) if ours.any() else svms[label]

    svms = list(each(learn_again, labels))
    margins = held_out(svms)
    weights = np.array([one.whole.weights for one in svms])
    verifier = Verifier(vocabulary, weights, np.array([one.whole.bias for one in svms]) - weights @ mean)
    return Verified(verifier, margins[: len(examples.events)], margins[n_given:])


def _folds_of(volumes: Extents, examples: Examples) -> NDArray[np.int8]:
    """A volume is held out with the event that it overlaps most, or else with its stretch of footage."""
    overlaps = ious(volumes, examples.events)
    by_time = examples.stretch_folds[examples.stretch_at(centres(volumes)[:, 0])]
    return np.where(overlaps.any(axis=1), examples.event_folds[overlaps.argmax(axis=1)], by_time)
