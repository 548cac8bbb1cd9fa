"""More examples from the few: each event upside down, and played backwards.

Where a class's examples differ from one another no less than from such copies, as with animals seen from
above, the upturned copies are examples too. Where they plainly differ, as a fall does from getting up, the
copies teach what the class is not, with everything but the direction kept the same.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bags import encode_volumes
from longwatch.events.cloud import Cloud, Codes, Projection
from longwatch.events.examples import Examples
from longwatch.features.flips import BACKWARDS, UPSIDE_DOWN

AXES = (BACKWARDS, UPSIDE_DOWN)
_SAME_SHARE = 0.85
_OTHER_SHARE = 0.35
"""How much of the examples' likeness to one another the copies must keep to be of their class, or lose not to be."""


class Turns(NamedTuple):
    """Copies of events, with the event that each is of, and whether it is of its class (1), not (-1), or either (0).

    Attributes:
        rows: (plain and mirrored, copies, encoding).
    """

    rows: NDArray[np.float32]
    owners: NDArray[np.intp]
    signs: NDArray[np.int8]


def turned_rows(
    examples: Examples, projection: Projection, vocabulary: Codes, axis: int
) -> NDArray[np.float32]:
    """(plain and mirrored, events, encoding), with an axis reversed."""
    rows = []
    for event in examples.events:
        during = slice(*np.searchsorted(examples.places[:, 0], event[:, 0]))
        places = examples.places[during]
        inside = np.flatnonzero(((event[0] <= places[:, :3]) & (places[:, :3] < event[1])).all(axis=1))
        inside = inside[:: -1 if axis == BACKWARDS else 1]
        places = places[inside]
        places[:, axis] = event[:, axis].sum() - places[:, axis] - 1e-6
        codes = projection.flipped(axis).encode(examples.values[during][inside])
        rows.append(
            [
                encode_volumes(Cloud(places, one), vocabulary, event[None])[0]
                for one in (codes, codes * projection.mirror_signs)
            ]
        )
    return np.stack(rows, axis=1)


def judge_turns(examples: Examples, own: NDArray[np.float32], turned: list[NDArray[np.float32]]) -> Turns:
    """`own` is the events' rows and `turned` those of `AXES`, all plain and mirrored, and less the mean row."""
    signs = np.zeros((len(turned), len(examples.events)), np.int8)
    fellows = (examples.classes[:, None] == examples.classes) & (
        examples.origins[:, None] != examples.origins
    )
    either_way = own.mean(axis=0)
    alike = either_way @ either_way.T
    for axis, rows, sign in zip(AXES, turned, signs, strict=True):
        alike_turned = either_way @ rows.mean(axis=0).T
        for label in np.unique(examples.classes[fellows.any(axis=1)]):
            ours = examples.classes == label
            pairs = fellows & ours
            share = alike_turned[pairs].sum() / max(alike[pairs].sum(), 1e-9)
            sign[ours] = -1 if share < _OTHER_SHARE else share > _SAME_SHARE and axis == UPSIDE_DOWN
    kept = signs.ravel() != 0
    owners = np.tile(np.arange(len(examples.events)), len(turned))
    return Turns(np.concatenate(turned, axis=1)[:, kept], owners[kept], signs.ravel()[kept])
