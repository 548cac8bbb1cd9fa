"""A volume's points as their second moments, early, midway and late. Unlike VLAD, this needs no vocabulary."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import Cloud, Codes, Places, members_of
from longwatch.geometry import Extents

_N_PHASES = 3
_EDGE_FADING = 0.2
"""What lies at a volume's edge is more often a passer-by."""


def moments_length(code_length: int) -> int:
    return _N_PHASES * code_length * (code_length + 1) // 2


def mirror_changes(signs: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which moments change their sign in a mirror, given the signs that it puts on a code's axes."""
    return np.tile(np.outer(signs, signs)[np.tril_indices(len(signs))] < 0, _N_PHASES)


def encode_moments(
    cloud: Cloud, volumes: Extents, n_axes: int | None = None, rows: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    """One row of length 1 a volume; zeros for one without points.

    The product of two rows adds up the squared likeness of each pair of their points that are alike in phase.

    Args:
        n_axes: Use only this many of the codes' axes: the last, which vary most.
        rows: Zeros to write into, at the end of each row.
    """
    n_axes = n_axes or cloud.codes.shape[1]
    if rows is None:
        rows = np.zeros((len(volumes), moments_length(n_axes)), np.float32)
    _encode(*cloud, volumes, n_axes, rows, rows.shape[1] - moments_length(n_axes))
    return rows


@kernel
def _encode(
    places: Places, codes: Codes, volumes: Extents, n_axes: int, rows: NDArray[np.float32], first_column: int
) -> None:
    for v in range(len(volumes)):
        members, weights = members_of(places, volumes[v])
        if not len(members):
            continue
        offsets = _offsets(places, members, weights)
        ours, weighted = (
            np.empty((len(members), n_axes), np.float32),
            np.empty((len(members), _N_PHASES * n_axes), np.float32),
        )
        for i in range(len(members)):
            code = codes[members[i], -n_axes:]
            for axis in range(n_axes):
                ours[i, axis] = code[axis]
            for phase in range(_N_PHASES):
                distance = (offsets[i, 0] - phase + 1) ** 2 + _EDGE_FADING * (
                    offsets[i, 1] ** 2 + offsets[i, 2] ** 2
                )
                weight, target = np.float32(weights[i] * np.exp(-distance)), weighted[i, phase * n_axes :]
                for axis in range(n_axes):
                    target[axis] = weight * code[axis]
        products, row, filled = weighted.T @ ours, rows[v, first_column:], 0
        for line in range(len(products)):
            diagonal, source, target = line % n_axes, products[line], row[filled:]
            for axis in range(diagonal + 1):
                target[axis] = source[axis]
            target[diagonal] *= np.float32(0.5**0.5)  # the others stand for two entries each
            filled += diagonal + 1
        scale = np.float32(1 / np.sqrt(row @ row + 1e-30))
        for i in range(len(row)):
            row[i] *= scale


@kernel
def _offsets(places: Places, members: NDArray[np.int64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each member's distance from their middle on each axis, in standard deviations."""
    means, spreads, total = np.zeros(4), np.zeros(3), weights.sum()
    offsets = np.empty((len(members), 3))
    for i in range(len(members)):
        for axis in range(4):
            means[axis] += weights[i] * places[members[i], axis] / total
    for i in range(len(members)):
        for axis in range(3):
            offsets[i, axis] = places[members[i], axis] - means[axis]
            spreads[axis] += weights[i] * offsets[i, axis] ** 2 / total
    for axis in range(3):
        spread = np.sqrt(spreads[axis]) + 0.15 * (means[3] if axis else 1.0)
        for i in range(len(members)):
            offsets[i, axis] /= spread
    return offsets
