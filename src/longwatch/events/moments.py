"""A volume's points as their second moments, early, midway and late. Unlike VLAD, this needs no vocabulary."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import Cloud, Codes, Places, members_of
from longwatch.geometry import Extents

_N_PHASES = 3
_BATCH = 8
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
    _encode(*cloud, volumes, n_axes, *_triangle(n_axes), rows)
    return rows


@cache
def _triangle(n_axes: int) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """Where `_add_products` leaves each entry of a lower triangle, and what to multiply it by."""
    lines, columns = np.tril_indices(n_axes)
    shifts = lines - columns
    sources = np.where(2 * shifts <= n_axes, shifts * n_axes + columns, (n_axes - shifts) * n_axes + lines)
    # Those off the diagonal stand for two entries each.
    return sources.astype(np.uint32), np.where(shifts, 1, 0.5**0.5).astype(np.float32)


@kernel
def _encode(
    places: Places,
    codes: Codes,
    volumes: Extents,
    n_axes: int,
    sources: NDArray[np.uint32],
    factors: NDArray[np.float32],
    rows: NDArray[np.float32],
) -> None:
    products = np.empty((_N_PHASES, (n_axes // 2 + 1) * n_axes), np.float32)
    doubled, shares = np.zeros((_BATCH, 2 * n_axes), np.float32), np.empty((_BATCH, _N_PHASES), np.float32)
    for v in range(len(volumes)):
        members, weights = members_of(places, volumes[v])
        offsets = _offsets(places, members, weights)
        products[:] = 0
        for first in range(0, len(members), _BATCH):
            shares[:] = 0
            for i in range(first, min(first + _BATCH, len(members))):
                code, twice = codes[members[i], -n_axes:], doubled[i - first]
                for axis in range(np.uint64(n_axes)):
                    twice[axis] = twice[axis + np.uint64(n_axes)] = code[axis]
                fading = _EDGE_FADING * (offsets[i, 1] ** 2 + offsets[i, 2] ** 2)
                for phase in range(_N_PHASES):
                    shares[i - first, phase] = weights[i] * np.exp(
                        -((offsets[i, 0] - phase + 1) ** 2) - fading
                    )
            _add_products(doubled, shares, products)
        row, total = rows[v, -_N_PHASES * len(sources) :], np.float32(1e-30)
        for phase in range(_N_PHASES):
            ours, target = products[phase], row[phase * len(sources) :]
            for i in range(len(sources)):
                target[i] = ours[sources[i]] * factors[i]
        for i in range(len(row)):
            total += row[i] * row[i]
        scale = np.float32(1 / np.sqrt(total))
        for i in range(len(row)):
            row[i] *= scale


@kernel
def _add_products(doubled: Codes, shares: NDArray[np.float32], products: NDArray[np.float32]) -> None:
    """Add each code times itself turned by 0, 1, ... half its length: every pair of axes, in loops of one length.

    A matrix product would do twice the work, and loading SciPy's BLAS for it would delay every command.
    """
    n_axes = np.uint64(doubled.shape[1] // 2)
    for shift in range(np.uint64(doubled.shape[1] // 4 + 1)):
        for axis in range(n_axes):
            early = midway = late = np.float32(0)
            for i in range(_BATCH):
                product = doubled[i, axis] * doubled[i, axis + shift]
                early += shares[i, 0] * product
                midway += shares[i, 1] * product
                late += shares[i, 2] * product
            products[0, shift * n_axes + axis] += early
            products[1, shift * n_axes + axis] += midway
            products[2, shift * n_axes + axis] += late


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
