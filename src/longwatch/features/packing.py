"""Points as bytes for the index, at about 40 a point instead of 300.

A chunk's descriptors are so alike that a few of their principal axes hold all but the noise. Each chunk
carries its own axes, so the rows owe nothing to a model or to other footage.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longwatch.features.descriptors import N_VALUES
from longwatch.features.points import POINT, Points

_N_AXES = 104
_STEP_LEVELS = 1.2
"""Coarser steps save space, and add noise: this much adds about as much as the descriptors' own rounding."""
_LEAST_POINTS = 600
"""Below this, the axes would take more room than they save."""
_FITTED_POINTS = 6000
_BLOCK_POINTS = 512
_PLACE_BYTES = POINT.itemsize - N_VALUES
_HEAD = np.dtype(POINT.descr[:-1])


def pack_records(records: NDArray[Any]) -> bytes:
    """Like bytes together, which is what lets the index compress them."""
    return _bytes_of(records).T.tobytes()


def unpack_records(packed: bytes, kind: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(np.frombuffer(packed, np.uint8).reshape(kind.itemsize, -1).T.tobytes(), kind)


def _bytes_of(records: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(records).view(np.uint8).reshape(len(records), records.itemsize)


def pack_points(points: Points, n_axes: int = _N_AXES) -> bytes:
    """A flag, the axes if it is set, and then like bytes together."""
    if len(points) < _LEAST_POINTS:
        return b"\0" + pack_records(points)
    values = points["values"]
    mean = (values.sum(axis=0, dtype=np.uint32) / len(values)).astype(np.float16)
    centre = mean.astype(np.float32)
    sample = values[:: 1 + len(values) // _FITTED_POINTS] - centre
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -n_axes:].T.astype(np.float16)
    # A descriptor's length is bounded, and so its coordinates are: they fit a signed byte.
    coordinates, exact_axes = np.empty((n_axes, len(values)), np.int8), axes.astype(np.float32)
    for block in _blocks(len(values)):
        coordinates[:, block] = np.rint(exact_axes @ (values[block] - centre).T / _STEP_LEVELS)
    return b"\1" + b"".join(
        part.tobytes() for part in (mean, axes, _bytes_of(points)[:, :_PLACE_BYTES].T, coordinates)
    )


def unpack_factors(packed: bytes, n_axes: int) -> tuple[Points, NDArray[np.integer], NDArray[np.float32]]:
    """Points whose values are left as `basis[0] + coordinates @ basis[1:]`: their other fields, and those two."""
    if not packed[0]:
        points = unpack_records(packed[1:], POINT)
        return points, points["values"], np.eye(N_VALUES + 1, N_VALUES, -1, np.float32)
    stored = np.frombuffer(packed, np.float16, (n_axes + 1) * N_VALUES, 1)
    basis = stored.reshape(-1, N_VALUES).astype(np.float32)
    basis[1:] *= _STEP_LEVELS
    columns = np.frombuffer(packed, np.int8, offset=1 + stored.nbytes).reshape(_PLACE_BYTES + n_axes, -1)
    return unpack_records(columns[:_PLACE_BYTES].tobytes(), _HEAD), columns[_PLACE_BYTES:].T, basis


def unpack_points(packed: bytes, n_axes: int = _N_AXES) -> Points:
    heads, coordinates, basis = unpack_factors(packed, n_axes)
    if heads.dtype == POINT:
        return heads
    rows = np.empty((len(heads), POINT.itemsize), np.uint8)
    rows[:, :_PLACE_BYTES] = _bytes_of(heads)
    for block in _blocks(len(rows)):
        values = coordinates[block].astype(np.float32) @ basis[1:]
        values += basis[0] + 0.5
        rows[block, _PLACE_BYTES:] = np.maximum(values, 0, out=values)
    return rows.view(POINT).ravel()


def _blocks(n_points: int) -> Iterator[slice]:
    """Small enough to stay in the processor's cache."""
    return (slice(first, first + _BLOCK_POINTS) for first in range(0, n_points, _BLOCK_POINTS))
