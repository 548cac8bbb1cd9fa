"""Interest point detectors. Each rates the cells of a piece; the best-rated moving cells become points."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.features.settings import CELL_PX, CELL_STEPS, Detector

_HARRIS_K = 0.0005
_SURROUND_SUPPRESSION = 1.5

Volume = NDArray[np.floating[Any]]


def rate_cells(
    detector: Detector,
    crops: NDArray[np.uint8],
    times_steps: NDArray[np.float32],
    shape_cells: tuple[int, ...],
    cells: NDArray[np.intp],
) -> Volume:
    """Rate some cells, given by their flat indices; 0 where the detector sees no point."""
    if detector == "dense":
        # A low-discrepancy sequence: any budget of the best-rated cells is spread evenly, with no lattice.
        t, y, x = np.unravel_index(cells, shape_cells)
        turns = 0.8191725 * t + 0.6710436 * y + 0.5497005 * x
        return np.asarray(1 - (turns - np.floor(turns)), np.float32)  # much quicker than `% 1`
    if detector == "harris3d":
        response = harris3d(crops / np.float32(255))
    else:  # judged frame by frame, so one frame a slice is enough
        chosen = np.unique(times_steps // CELL_STEPS, return_index=True)[1]
        response, times_steps = selective(crops[chosen] / np.float32(255)), times_steps[chosen]
    ratings, (frames, y, x) = np.zeros(shape_cells, np.float32), np.nonzero(response > 0)
    slices = np.clip(times_steps[frames] // CELL_STEPS, 0, len(ratings) - 1).astype(np.intp)
    np.maximum.at(ratings, (slices, y // CELL_PX, x // CELL_PX), response[frames, y, x])
    return ratings.ravel()[cells]


def harris3d(volume: Volume) -> Volume:
    """Laptev's space-time corners: `det - k trace³` of the second-moment matrix at its maxima, else 0."""
    stack = _stack(volume)
    best = np.zeros_like(stack)
    for sigma_px, tau_frames in ((1.0, 0.7), (1.4, 1.0)):
        ly, lx, lt = _gradient(_blur(stack, sigma_px, tau_frames), sigma_px, sigma_px, tau_frames)
        tt, yy, xx, ty, tx, yx = (
            _blur(product, sigma_px * 2**0.5, tau_frames * 2**0.5)
            for product in (lt * lt, ly * ly, lx * lx, lt * ly, lt * lx, ly * lx)
        )
        determinant = tt * (yy * xx - yx * yx) - ty * (ty * xx - yx * tx) + tx * (ty * yx - yy * tx)
        trace = tt + yy + xx
        response = determinant - _HARRIS_K * trace * trace * trace
        around = np.pad(_dilate(response), np.array([(0, 0), (0, 0), (1, 1)]), mode="edge")
        peaks = response >= np.maximum(np.maximum(around[..., :-2], around[..., 1:-1]), around[..., 2:])
        best = np.maximum(best, response * peaks)
    return best.transpose(2, 0, 1)


def selective(volume: Volume) -> Volume:
    """Chakraborty's selective points: 2D corners, less their like-oriented surround, at their maxima."""
    stack = _stack(volume)
    best, (height, width) = np.zeros_like(stack), stack.shape[:2]
    for sigma_px in (0.4, 0.9, 1.4):
        ly, lx = _gradient(_blur(stack, sigma_px), sigma_px, sigma_px)
        yy, xx, yx = (_blur(product, sigma_px) for product in (ly * ly, lx * lx, ly * lx))
        strength = yy * yy + xx * xx + 2 * yx * yx  # the sum of the squared eigenvalues
        length = np.sqrt(ly * ly + lx * lx) + np.float32(1e-12)
        centre = np.stack([strength, ly / length, lx / length])
        padded = np.pad(centre, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="edge")
        surround, total = np.zeros_like(stack), np.full_like(stack, 1e-12)
        for y, x in np.ndindex(3, 3):
            near = padded[:, y : y + height, x : x + width]
            alike = np.abs(
                near[1] * centre[1] + near[2] * centre[2]
            )  # |cos| of the angle between the gradients
            surround += alike * near[0]
            total += alike
        response = strength - _SURROUND_SUPPRESSION * surround / total
        best = np.maximum(best, response * (response >= _dilate(response)))
    return best.transpose(2, 0, 1)


def _stack(volume: Volume) -> Volume:
    """As (y, x, t): OpenCV then filters all frames in one call, as the channels of one picture."""
    return np.ascontiguousarray(volume.transpose(1, 2, 0))


def _blur(stack: Volume, sigma_px: float, tau_frames: float = 0) -> Volume:
    blurred = np.asarray(cv2.GaussianBlur(stack, (0, 0), sigma_px), np.float32).reshape(stack.shape)
    if not tau_frames:
        return blurred
    frames = np.arange(stack.shape[2], dtype=np.float32)
    weights = np.exp(-np.minimum(np.subtract.outer(frames, frames) ** 2 / (2 * tau_frames**2), 20))
    return np.asarray(blurred.reshape(-1, len(frames)) @ (weights / weights.sum(axis=0))).reshape(stack.shape)


def _gradient(stack: Volume, *scales: float) -> list[Volume]:
    """Scale-normalised derivatives along the first axes."""
    return [np.asarray(np.gradient(stack, 1 / scale, axis=axis)) for axis, scale in enumerate(scales)]


def _dilate(stack: Volume) -> Volume:
    return np.asarray(cv2.dilate(stack, np.ones((3, 3), np.uint8)), np.float32).reshape(stack.shape)
