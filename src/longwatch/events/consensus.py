"""Moving each placed example to where the votes of the others put it.

Placing finds the right thing, but frames each example in its own way. The examples of the other folds vote
for one framing, and their errors average out.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from longwatch.events.cloud import Codes, Places
from longwatch.events.examples import Examples
from longwatch.events.hough import learn_hough
from longwatch.events.settings import TrainingSettings
from longwatch.geometry import Extents, ious, sizes
from longwatch.types import Mapper

_SURROUNDINGS = np.array([[-0.25, -0.4, -0.4], [0.25, 0.4, 0.4]])
"""Only the points this near to an example vote, in its own sizes."""
_LEAST_IOU = 0.15
_VOTED_SHARE = 0.7
_MOST_SHIFT_SECONDS = 0.7
"""A label's times are taken to be good to this much."""


def reframe(
    examples: Examples, free: NDArray[np.bool_], codes: Codes, signs: NDArray[np.float32], each: Mapper
) -> Extents:
    """Return the events, with the `free` ones moved. `signs` is what a mirror does to each axis of the codes."""
    events = examples.events
    if not free.any():
        return events
    near = _within(examples.places, events + _SURROUNDINGS * sizes(events)[:, None])
    nearby, codes = replace(examples, places=examples.places[near], values=examples.values[near]), codes[near]

    def propose(label: int) -> tuple[Extents, NDArray[np.float64]]:
        _, volumes, scores = learn_hough(
            nearby, label, codes, codes * signs, TrainingSettings(weighting="uniform")
        )
        return volumes, (scores / np.quantile(scores, 0.97)) ** 2 if len(scores) else scores

    # Every class has a say: a few examples of one frame a subject less surely than all of them together.
    volumes, strengths = map(np.concatenate, zip(*each(propose, range(len(examples.labels))), strict=True))
    overlaps = ious(events, volumes)
    weights = overlaps * (overlaps > _LEAST_IOU) * strengths
    moved = free & weights.any(axis=1)
    shares = weights[moved] / weights[moved].sum(axis=1, keepdims=True)
    shifts = np.zeros_like(events)
    shifts[moved] = _VOTED_SHARE * (np.tensordot(shares, volumes, 1) - events[moved])
    # The pieces of something that goes on were cut to length: their times are no guess.
    slack_seconds = np.where(examples.ongoing[examples.classes], 0, _MOST_SHIFT_SECONDS)[:, None]
    shifts[..., 0] = shifts[..., 0].clip(-slack_seconds, slack_seconds)
    return np.asarray(events + shifts)


def _within(places: Places, volumes: Extents) -> NDArray[np.bool_]:
    inside = np.zeros(len(places), np.bool_)
    for low, high in volumes:
        during = slice(*np.searchsorted(places[:, 0], [low[0], high[0]]))
        inside[during] |= ((low <= places[during, :3]) & (places[during, :3] < high)).all(axis=1)
    return inside
