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
_N_AXES = len(_AXES_XYT)
_NEIGHBOUR_COSINE = np.float32(5**0.5 / 3)
_STILL_PX_PER_STEP = np.float32(0.2)
_BATCH = 64
_X, _Y, _T, _N_LANES = (_BATCH * (N_CHANNELS + row) for row in range(4))
"""Lanes are rows of _BATCH, end to end: a sum for each channel, then from these places on, the pixels at hand."""


def flipped_channels(axis: int) -> NDArray[np.intp]:
    """The channel that each becomes when an axis of (t, y, x) is reversed."""
    signs_xyt = np.where(np.arange(3) == 2 - axis, -1, 1)
    channels = np.arange(N_CHANNELS)
    # Pairs of opposite channels. Reversing time reverses the flow on both axes.
    channels[:4] ^= np.repeat(signs_xyt[:2] * signs_xyt[2] < 0, 2)
    channels[ESURF] = ESURF.start + (np.arange(6) ^ np.repeat(signs_xyt < 0, 2))
    channels[HOG3D] = HOG3D.start + np.abs(_AXES_XYT * signs_xyt @ _AXES_XYT.T).argmax(axis=1)
    return channels


def cell_change(
    crops: NDArray[np.uint8], times_steps: NDArray[np.float32], n_slices: int
) -> NDArray[np.float32]:
    """Return the change (t, y, x) of each cell: over 1 where it moves.

    Args:
        crops: (frames, height, width), whole cells.
        times_steps: When each frame was taken, from the start of the first slice of cells.
    """
    change = np.zeros((n_slices, crops.shape[1] // CELL_PX, crops.shape[2] // CELL_PX), np.float32)
    pairs = _pairs_of_slices(times_steps, n_slices)
    _add_change(crops, times_steps, pairs, change)
    # Most cells rest at some moment, and their calmest slice is some 60% of the mean change that noise makes.
    calmest = change[pairs[:, 0] < pairs[:, 1]].min(axis=0, initial=np.inf).ravel()
    change /= np.clip(2.6 * np.partition(calmest, len(calmest) // 4)[len(calmest) // 4], *_MOVING_LEVELS)
    return change


def cell_channels(
    crops: NDArray[np.uint8],
    times_steps: NDArray[np.float32],
    change: NDArray[np.float32],
    wanted: NDArray[np.bool_],
) -> NDArray[np.float32]:
    """Return the channels (t, y, x, channel) of each wanted cell, and zeros for the others.

    What has not moved within half a second is left out, so that a model does not learn the scenery.
    """
    channels, visibility = np.zeros((*change.shape, N_CHANNELS), np.float32), _visibility(change)
    flow_method = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow_method.setFinestScale(1)
    flow_method.setGradientDescentIterations(8)
    # Only the last slices can be spared: on small pictures, the method's first call changes its scales.
    n_slices = np.flatnonzero(wanted.any(axis=(1, 2))).max(initial=-1) + 1
    pairs, weights = _pairs_of_slices(times_steps, n_slices), visibility * wanted
    for t in np.flatnonzero((pairs[:, 0] < pairs[:, 1]) & visibility[:n_slices].any(axis=(1, 2))).tolist():
        first, stop = pairs[t].tolist()
        # One flow field a slice: it costs more than all the other channels together.
        flow = np.asarray(flow_method.calc(crops[first], crops[first + 1], None), np.float32)  # type: ignore[call-overload]
        _add_slice(crops[first : stop + 1], times_steps[first : stop + 1], flow, weights[t], channels[t])
    return channels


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
    weights: NDArray[np.float32],
    cells: NDArray[np.float32],
) -> None:
    """Fill the cells of one slice that have a weight.

    They are taken in batches, and one pixel of each is laid side by side, so that the loops over them vectorise.
    """
    rows, columns = np.nonzero(weights)
    n_pairs, width = len(crops) - 1, crops.shape[2]
    totals, differences = _totals_and_differences(crops)
    flow_rate = np.float32(n_pairs / max(times_steps[1] - times_steps[0], 0.25))
    corners, flows = ((rows * width + columns) * CELL_PX).astype(np.uint64), flow.ravel()
    rimmed_corners = ((rows * (width + 2) + columns) * CELL_PX).astype(np.uint64)
    lanes = np.empty(_N_LANES, np.float32)
    for first in range(0, len(rows), _BATCH):
        batch, rimmed_batch = corners[first : first + _BATCH], rimmed_corners[first : first + _BATCH]
        lanes[:] = 0
        for dy in range(CELL_PX):
            for dx in range(CELL_PX):
                for pair in range(n_pairs):
                    middle = (dy + 1) * (width + 2) + dx + 1
                    left, right = totals[pair, middle - 1 :], totals[pair, middle + 1 :]
                    up, down = totals[pair, middle - width - 2 :], totals[pair, middle + width + 2 :]
                    difference = differences[pair, middle:]
                    for i in range(len(batch)):
                        at = rimmed_batch[i]
                        lanes[_X + i] = np.int32(right[at] - left[at])
                        lanes[_Y + i] = np.int32(down[at] - up[at])
                        lanes[_T + i] = difference[at]
                    rate = 0.5 / min(max(times_steps[pair + 1] - times_steps[pair], 0.75), 1.25)
                    _add_gradients(lanes, np.float32(rate))
                across, along = flows[2 * (dy * width + dx) :], flows[2 * (dy * width + dx) + 1 :]
                for i in range(len(batch)):
                    at = batch[i] + batch[i]
                    lanes[_X + i], lanes[_Y + i] = across[at], along[at]
                _add_flow(lanes, flow_rate, np.float32(_STILL_PX_PER_STEP * n_pairs))
        for channel in range(_ESURF_FIRST, N_CHANNELS, 2):
            _part_by_sign(lanes, channel)
        for i in range(len(batch)):
            row, column = rows[first + i], columns[first + i]
            cell, weight = cells[row, column], np.float32(weights[row, column] / (CELL_PX**2 * n_pairs))
            for channel in range(N_CHANNELS):
                cell[channel] = lanes[channel * _BATCH + i] * weight


@kernel
def _totals_and_differences(crops: NDArray[np.uint8]) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """Of each pair of frames, flattened, with a rim of one pixel in which the totals repeat their edge."""
    n_pairs, height, width = len(crops) - 1, crops.shape[1], crops.shape[2]
    totals = np.empty((n_pairs, height + 2, width + 2), np.int16)
    differences = np.empty_like(totals)
    for pair in range(n_pairs):
        for y in range(height + 2):
            source = min(max(y - 1, 0), height - 1)
            before, after = crops[pair, source], crops[pair + 1, source]
            total, difference = totals[pair, y], differences[pair, y]
            for x in range(width):
                total[x + 1] = np.int16(after[x]) + np.int16(before[x])
                difference[x + 1] = np.int16(after[x]) - np.int16(before[x])
            total[0], total[width + 1] = total[1], total[width]
    return totals.reshape(n_pairs, -1), differences.reshape(n_pairs, -1)


@kernel
def _add_gradients(lanes: NDArray[np.float32], time_rate: np.float32) -> None:
    for i in range(_BATCH):
        gx, gy = np.float32(0.25) * lanes[_X + i], np.float32(0.25) * lanes[_Y + i]
        gt = time_rate * lanes[_T + i]
        # Summed over the cell, differences telescope into the difference of two adjacent boxes.
        lanes[_ESURF_FIRST * _BATCH + i] += gx
        lanes[(_ESURF_FIRST + 2) * _BATCH + i] += gy
        lanes[(_ESURF_FIRST + 4) * _BATCH + i] += gt
        # Kläser's quantisation: share the gradient's length among the axes that lie near it.
        length, total = np.sqrt(gx * gx + gy * gy + gt * gt), np.float32(1e-9)
        for axis in range(_N_AXES):
            total += _share(axis, gx, gy, gt, length)
        scale = length / total
        for axis in range(_N_AXES):
            lanes[(_HOG3D_FIRST + axis) * _BATCH + i] += _share(axis, gx, gy, gt, length) * scale


@kernel
def _share(axis: int, gx: np.float32, gy: np.float32, gt: np.float32, length: np.float32) -> np.float32:
    along = _AXES_XYT[axis, 0] * gx + _AXES_XYT[axis, 1] * gy + _AXES_XYT[axis, 2] * gt
    return max(abs(along) - _NEIGHBOUR_COSINE * length, np.float32(0))


@kernel
def _add_flow(lanes: NDArray[np.float32], rate: np.float32, still_px: np.float32) -> None:
    for i in range(_BATCH):
        u, v = lanes[_X + i] * rate, lanes[_Y + i] * rate
        for channel, value in enumerate((u, -u, v, -v, still_px - abs(u) - abs(v))):
            lanes[channel * _BATCH + i] += max(value, np.float32(0))


@kernel
def _part_by_sign(lanes: NDArray[np.float32], channel: int) -> None:
    """Move a channel's negative part to the next."""
    for i in range(channel * _BATCH, (channel + 1) * _BATCH):
        lanes[i], lanes[i + _BATCH] = max(lanes[i], np.float32(0)), max(-lanes[i], np.float32(0))
