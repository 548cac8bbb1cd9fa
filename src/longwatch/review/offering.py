"""Which guesses are still open, and the order in which checking them teaches most."""

from collections import Counter

import numpy as np

from longwatch.geometry import sizes
from longwatch.metrics.precision import Floats, Indices, Mask
from longwatch.metrics.spans import overlapping
from longwatch.pipeline.teaching import UNNAMED
from longwatch.report.columns import Columns

_SAME_CLASS_SHARE = 0.4
_SAME_MOVEMENT_IOU = 0.25
_SAME_GUESS_IOU = 0.6
_TOUCHING_SHARE = 0.15
_PLENTY_EXAMPLES = 20
_HEAD = 600


def answered(guesses: Columns, judged: Columns, accepted: Mask) -> Mask:
    """The guesses that a verdict is about: of its own class, or where it says that another happened."""
    in_guesses, in_judged, ious, shares = _overlaps(guesses, judged)
    alike = guesses.labels[in_guesses] == judged.labels[in_judged]
    # A rejection says nothing of a better-placed guess beside it, and the boxes of two walks overlap easily.
    firm = accepted[in_judged] & ~np.isin(guesses.labels[in_guesses], UNNAMED)
    settled = firm & ((ious >= _SAME_MOVEMENT_IOU) | (alike & (shares >= _SAME_CLASS_SHARE)))
    settled |= (accepted[in_judged] | alike) & (ious >= _SAME_GUESS_IOU)
    return np.isin(np.arange(len(guesses)), in_guesses[settled])


def offer_order(guesses: Columns, accepted: Columns) -> Indices:
    """By a guess's worth, over the number of examples that its class would then have.

    A class with few examples gains most from more, so its likeliest guesses are worth most. With plenty it gains
    most from the doubtful ones. A guess that touches an accepted event or a better guess is mostly the same
    movement again, so it waits; unnamed motion comes last.
    """
    n_examples, priorities = Counter(accepted.labels.tolist()), np.zeros(len(guesses))
    unnamed = np.isin(guesses.labels, UNNAMED)
    waiting = unnamed.copy()
    waiting[_touching(guesses, accepted)[0]] = True
    for label, rows in guesses.by_label().items():
        aim, scores = max(1 - 0.5 * n_examples[label] / _PLENTY_EXAMPLES, 0.5), guesses.scores[rows]
        worths = np.minimum(scores, 2 * aim - scores) / aim
        ranks = np.argsort(np.lexsort((-worths, waiting[rows])))
        priorities[rows] = worths / (n_examples[label] + ranks + 1)
    order = np.lexsort((-priorities, waiting, unnamed))
    head = order[~waiting[order]][:_HEAD]
    for later, earlier in sorted(zip(*_touching(guesses[head], guesses[head]), strict=True)):
        waiting[head[later]] |= earlier < later and not waiting[head[earlier]]
    return np.lexsort((-priorities, waiting, unnamed))


def _touching(a: Columns, b: Columns) -> tuple[Indices, Indices]:
    in_a, in_b, _, shares = _overlaps(a, b)
    return in_a[shares >= _TOUCHING_SHARE], in_b[shares >= _TOUCHING_SHARE]


def _overlaps(a: Columns, b: Columns) -> tuple[Indices, Indices, Floats, Floats]:
    """The pairs that meet; their IoU; and the share of the smaller that lies in both. No box is any place."""
    first, second = (side.volumes.copy() for side in (a, b))
    for volumes in (first, second):
        volumes[sizes(volumes)[:, 0] == 0, :, 0] += (-0.5, 0.5)
    in_a, in_b = overlapping(first[:, :, 0], second[:, :, 0])
    in_a, in_b = (side[a.videos[in_a] == b.videos[in_b]] for side in (in_a, in_b))
    first, second = first[in_a], second[in_b]
    sides = np.minimum(first[:, 1], second[:, 1]) - np.maximum(first[:, 0], second[:, 0])
    shared, one, other = (
        np.where(np.isnan(sides), 1, lengths.clip(0)).prod(axis=1)
        for lengths in (sides, sizes(first), sizes(second))
    )
    return in_a, in_b, shared / (one + other - shared + 1e-9), shared / (np.minimum(one, other) + 1e-9)
