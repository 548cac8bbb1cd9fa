"""Negatives for nothing: each event upside down, and played backwards.

Where such copies plainly differ from a class's examples, as getting up does from a fall, they teach what the
class is not, with everything but the direction kept the same. Of a handshake, or of an animal seen from above,
the copies are like the other examples, and are left out.
"""

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bags import encode_volumes
from longwatch.events.cloud import Cloud, Codes, Projection
from longwatch.events.examples import Examples
from longwatch.features.flips import BACKWARDS

_LEAST_EXAMPLES = 4
"""Fewer might all head one way by chance."""
_UNLIKE_SHARE = 0.35
"""Of the examples' likeness to one another."""

Rows = NDArray[np.float32]


def turned_rows(examples: Examples, projection: Projection, vocabulary: Codes, axis: int) -> Rows:
    """(plain and mirrored, events, encoding), with an axis reversed."""
    rows, flipped, signs = [], projection.flipped(axis), projection.mirror_signs
    for event in examples.events:
        during = slice(*np.searchsorted(examples.places[:, 0], event[:, 0]))
        places = examples.places[during]
        inside = np.flatnonzero(((event[0] <= places[:, :3]) & (places[:, :3] < event[1])).all(axis=1))
        inside = inside[:: -1 if axis == BACKWARDS else 1]
        places = places[inside]
        places[:, axis] = event[:, axis].sum() - places[:, axis] - 1e-6
        codes = flipped.encode(examples.values[during][inside])
        rows.append(
            [encode_volumes(Cloud(places, one), vocabulary, event[None])[0] for one in (codes, codes * signs)]
        )
    return np.stack(rows, axis=1)


def unlike(examples: Examples, own: Rows, turned: Rows) -> NDArray[np.intp]:
    """The events whose copies are negatives. Both sets of rows are plain and mirrored, less the mean row."""
    either_way = own.mean(axis=0)
    alike, alike_turned = either_way @ either_way.T, either_way @ turned.mean(axis=0).T
    found = np.zeros(len(either_way), np.bool_)
    for label in np.flatnonzero(np.bincount(examples.labelled_classes) >= _LEAST_EXAMPLES):
        ours = examples.classes == label
        pairs = np.outer(ours, ours) & (examples.origins[:, None] != examples.origins)
        found[ours] = alike_turned[pairs].sum() < _UNLIKE_SHARE * max(alike[pairs].sum(), 0)
    return np.flatnonzero(found)
