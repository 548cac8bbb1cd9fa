"""Which guesses are still open, and the order in which checking them teaches most."""

from collections.abc import Mapping

import numpy as np

from longwatch.geometry import sizes
from longwatch.metrics.precision import Floats, Indices, Mask
from longwatch.metrics.spans import overlapping
from longwatch.pipeline.teaching import UNNAMED
from longwatch.report.columns import Columns

_SAME_CLASS_SHARE = 0.4
_SAME_MOVEMENT_IOU = 0.25
_SAME_GUESS_IOU = 0.6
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


def offer_order(guesses: Columns, n_examples: Mapping[str, int]) -> Indices:
    """Classes take turns, the least taught first.

    A class with few examples gains most from more, so its likeliest guesses come first. With plenty it gains
    most from the doubtful ones. A second guess at the same movement waits, and so does unnamed motion.
    """
    turns = np.zeros(len(guesses))
    for label, rows in guesses.by_label().items():
        count = n_examples.get(label, 0)
        aim = max(1 - 0.5 * count / _PLENTY_EXAMPLES, 0.5)
        ranks = np.argsort(np.argsort(abs(guesses.scores[rows] - aim), kind="stable"))
        turns[rows] = ranks + count / (count + 1) + len(guesses) * (label in UNNAMED)
    order = np.argsort(turns, kind="stable")
    head = guesses[order[:_HEAD]]
    later, earlier, ious, _ = _overlaps(head, head)
    repeats = np.isin(np.arange(len(head)), later[(earlier < later) & (ious >= _SAME_MOVEMENT_IOU)])
    return np.concatenate([order[:_HEAD][~repeats], order[:_HEAD][repeats], order[_HEAD:]])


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
