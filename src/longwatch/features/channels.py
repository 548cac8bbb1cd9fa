"""What the three descriptors pool: per-cell sums of flow, gradient orientation and Haar responses.

Every channel is non-negative, so reversing an axis only reorders them.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.features.settings import CELL_PX, CELL_STEPS

HOF = slice(0, 5)
"""Flow to the right, left, down and up, and stillness."""
HOG3D = slice(5, 15)
"""The space-time gradient along the ten axes of an icosahedron."""
ESURF = slice(15, 21)
"""The positive and negative parts of the Haar responses in x, y and t: sums and absolute sums, recombined."""
N_CHANNELS = 21

_MOVING_LEVELS = (1.5, 8.0)
"""A cell moves if its grey level changes by this much a step: the least, and the most that noise raises it to."""

_HOG3D_FIRST, _ESURF_FIRST = HOG3D.start, ESURF.start  # kernels cannot read a slice
_PHI = (1 + 5**0.5) / 2
_AXES_XYT = np.array(
    [
        *[(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1), (0, 1 / _PHI, _PHI), (0, -1 / _PHI, _PHI)],
        *[(1 / _PHI, _PHI, 0), (1 / _PHI, -_PHI, 0), (_PHI, 0, 1 / _PHI), (-_PHI, 0, 1 / _PHI)],
    ],
    np.float32,
) / np.float32(3**0.5)
_NEIGHBOUR_COSINE = np.float32(5**0.5 / 3)
_STILL_PX_PER_STEP = np.float32(0.2)


def flipped_channels(axis: int) -> NDArray[np.intp]:
    """The channel that each becomes when an axis of (t, y, x) is reversed."""
    signs_xyt = np.where(np.arange(3) == 2 - axis, -1, 1)
    channels = np.arange(N_CHANNELS)
    # Pairs of opposite channels. Reversing time reverses the flow on both axes.
    channels[:4] ^= np.repeat(signs_xyt[:2] * signs_xyt[2] < 0, 2)
    channels[ESURF] = ESURF.start + (np.arange(6) ^ np.repeat(signs_xyt < 0, 2))
    channels[HOG3D] = HOG3D.start + np.abs(_AXES_XYT * signs_xyt @ _AXES_XYT.T).argmax(axis=1)
    return channels


def cell_channels(
    crops: NDArray[np.uint8], times_steps: NDArray[np.float32], n_slices: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the channels (t, y, x, channel) of each cell, and its change (t, y, x): over 1 where it moves.

    What has not moved within half a second is left out, so that a model does not learn the scenery.

    Args:
        crops: (frames, height, width), whole cells.
        times_steps: When each frame was taken, from the start of the first slice of cells.
    """
    shape = (n_slices, crops.shape[1] // CELL_PX, crops.shape[2] // CELL_PX)
    channels, change = np.zeros((*shape, N_CHANNELS), np.float32), np.zeros(shape, np.float32)
    pairs = _pairs_of_slices(times_steps, n_slices)
    _add_change(crops, times_steps, pairs, change)
    # Most cells rest at some moment, and their calmest slice is some 60% of the mean change that noise makes.
    calmest = change[pairs[:, 0] < pairs[:, 1]].min(axis=0, initial=np.inf).ravel()
    change /= np.clip(2.6 * np.partition(calmest, len(calmest) // 4)[len(calmest) // 4], *_MOVING_LEVELS)
    visibility = _visibility(change)
    flow_method = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow_method.setFinestScale(1)
    flow_method.setGradientDescentIterations(8)
    for t, (first, stop) in enumerate(pairs):
        if first < stop and visibility[t].any():
            # One flow field a slice: it costs more than all the other channels together.
            flow = np.asarray(flow_method.calc(crops[first], crops[first + 1], None), np.float32)  # type: ignore[call-overload]
            _add_slice(
                crops[first : stop + 1], times_steps[first : stop + 1], flow, visibility[t], channels[t]
            )
    return channels, change


def _pairs_of_slices(times_steps: NDArray[np.float32], n_slices: int) -> NDArray[np.intp]:
    """Per slice, the range of consecutive frame pairs that cover it. In slow video, slices share a pair."""
    starts = np.arange(n_slices) * CELL_STEPS
    firsts = np.searchsorted(times_steps[1:], starts + 0.5, side="right")
    stops = np.searchsorted(times_steps[:-1], starts + CELL_STEPS - 0.5)
    return np.stack([firsts, stops], axis=1)


@kernel
def _add_change(
    crops: NDArray[np.uint8],
    times_steps: NDArray[np.float32],
    pairs: NDArray[np.intp],
    change: NDArray[np.float32],
) -> None:
    columns = np.empty(crops.shape[2], np.int32)
    for t in range(len(pairs)):
        for pair in range(pairs[t, 0], pairs[t, 1]):
            # Change saturates once a limb has moved its own width, so it is not divided by long intervals.
            steps = min(times_steps[pair + 1] - times_steps[pair], 1.25)
            weight = 1 / (CELL_PX**2 * (pairs[t, 1] - pairs[t, 0]) * max(steps, 0.75))
            for row in range(change.shape[1]):
                columns[:] = 0
                for y in range(row * CELL_PX, (row + 1) * CELL_PX):
                    for x in range(len(columns)):
                        columns[x] += abs(np.int32(crops[pair + 1, y, x]) - np.int32(crops[pair, y, x]))
                for x in range(len(columns)):
                    change[t, row, x // CELL_PX] += weight * columns[x]


def _visibility(change: NDArray[np.float32]) -> NDArray[np.float32]:
    """From 0 for a cell that rests throughout the slices round it, to 1 for one that moves in any."""
    most = cv2.dilate(change.reshape(len(change), -1), np.ones((5, 1), np.uint8)).reshape(change.shape)
    return np.asarray(np.clip(2 * most - 1, 0, 1), np.float32)


@kernel
def _add_slice(
    crops: NDArray[np.uint8],
    times_steps: NDArray[np.float32],
    flow: NDArray[np.float32],
    visibility: NDArray[np.float32],
    cells: NDArray[np.float32],
) -> None:
    """Fill one slice of cells. Visible pixels are first packed, so that the loops over them vectorise."""
    rows, columns = np.nonzero(visibility)
    n_cells, n_pairs = len(rows), len(crops) - 1
    height, width = crops.shape[1:]
    sums = np.zeros((N_CHANNELS, n_cells), np.float32)
    packed = np.empty((3, n_cells), np.float32)
    haar = np.zeros((3, n_cells), np.float32)
    strengths = np.empty((len(_AXES_XYT) + 2, n_cells), np.float32)
    for dy in range(CELL_PX):
        for dx in range(CELL_PX):
            for pair in range(n_pairs):
                before, after = crops[pair], crops[pair + 1]
                rate = np.float32(0.5 / min(max(times_steps[pair + 1] - times_steps[pair], 0.75), 1.25))
                for i in range(n_cells):
                    y, x = rows[i] * CELL_PX + dy, columns[i] * CELL_PX + dx
                    up, down, left, right = (
                        max(y - 1, 0),
                        min(y + 1, height - 1),
                        max(x - 1, 0),
                        min(x + 1, width - 1),
                    )
                    across = (
                        np.int32(before[y, right])
                        + np.int32(after[y, right])
                        - np.int32(before[y, left])
                        - np.int32(after[y, left])
                    )
                    along = (
                        np.int32(before[down, x])
                        + np.int32(after[down, x])
                        - np.int32(before[up, x])
                        - np.int32(after[up, x])
                    )
                    packed[0, i], packed[1, i] = np.float32(0.25) * across, np.float32(0.25) * along
                    packed[2, i] = rate * (np.int32(after[y, x]) - np.int32(before[y, x]))
                _add_orientations(packed, strengths, sums[_HOG3D_FIRST:_ESURF_FIRST])
                # Summed over the cell, differences telescope into the difference of two adjacent boxes.
                for axis in range(3):
                    for i in range(n_cells):
                        haar[axis, i] += packed[axis, i]
            flow_rate = np.float32(n_pairs / max(times_steps[1] - times_steps[0], 0.25))
            for i in range(n_cells):
                y, x = rows[i] * CELL_PX + dy, columns[i] * CELL_PX + dx
                u, v = flow[y, x, 0] * flow_rate, flow[y, x, 1] * flow_rate
                sums[0 if u > 0 else 1, i] += abs(u)
                sums[2 if v > 0 else 3, i] += abs(v)
                sums[4, i] += max(_STILL_PX_PER_STEP * n_pairs - abs(u) - abs(v), 0)
    for i in range(n_cells):
        for axis in range(3):
            sums[_ESURF_FIRST + 2 * axis + (haar[axis, i] < 0), i] = abs(haar[axis, i])
        weight = visibility[rows[i], columns[i]] / (CELL_PX**2 * n_pairs)
        for channel in range(N_CHANNELS):
            cells[rows[i], columns[i], channel] = sums[channel, i] * weight


@kernel
def _add_orientations(
    gradients: NDArray[np.float32], scratch: NDArray[np.float32], sums: NDArray[np.float32]
) -> None:
    """Kläser's quantisation: share each gradient's length among the axes that lie near it."""
    gx, gy, gt, lengths, totals = gradients[0], gradients[1], gradients[2], scratch[-1], scratch[-2]
    for i in range(len(gx)):
        lengths[i] = np.sqrt(gx[i] * gx[i] + gy[i] * gy[i] + gt[i] * gt[i])
        totals[i] = np.float32(1e-9)
    for axis in range(len(sums)):
        px, py, pt = _AXES_XYT[axis, 0], _AXES_XYT[axis, 1], _AXES_XYT[axis, 2]
        shares = scratch[axis]
        for i in range(len(gx)):
            shares[i] = max(
                abs(px * gx[i] + py * gy[i] + pt * gt[i]) - _NEIGHBOUR_COSINE * lengths[i], np.float32(0)
            )
            totals[i] += shares[i]
    for i in range(len(gx)):
        lengths[i] /= totals[i]
    for axis in range(len(sums)):
        shares, total = scratch[axis], sums[axis]
        for i in range(len(gx)):
            total[i] += shares[i] * lengths[i]
