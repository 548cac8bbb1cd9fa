"""Undoing the shake of a camera that should be fixed."""

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.motion.pictures import above, square

_TILES = 6
_LEAST_TILES = 12
_SOLID_PX = 7
_RIM_PX = 2
_LEAST_GAIN = 0.8
_TRACKING = {"winSize": (13, 13), "maxLevel": 3}


def steady(
    frames: NDArray[np.uint8], background: NDArray[np.uint8], contrast_levels: int
) -> tuple[bool, NDArray[np.bool_]]:
    """Align with the background, in place, each frame that has shifted as a whole.

    Returns whether any had, and the frames in which edges all over the picture are still out of place.
    """
    edges = _strongest_edges(background, contrast_levels)
    # With structure in a small part of the picture only, that part may be the subject.
    if len(edges) < _LEAST_TILES:
        return False, np.zeros(len(frames), np.bool_)
    x, y = edges.T.astype(np.intp)
    rows, columns = y[:, None] + [0, 0, 1, 0, -1], x[:, None] + [0, 1, 0, -1, 0]

    def displaced() -> NDArray[np.float64]:
        changes = np.abs(frames[:, rows, columns] - background[rows, columns].astype(np.int16)).max(axis=2)
        return np.asarray((changes > contrast_levels).mean(axis=1))

    aligned = False
    for t in np.flatnonzero(displaced() > 0.3):
        moved, found, _ = cv2.calcOpticalFlowPyrLK(background, frames[t], edges, None, **_TRACKING)  # type: ignore[call-overload]
        found = found.ravel() > 0
        if found.sum() < _LEAST_TILES:
            continue
        matrix, inliers = cv2.estimateAffinePartial2D(moved[found], edges[found], ransacReprojThreshold=1)
        if (
            matrix is not None
            and inliers.sum() >= max(0.75 * _LEAST_TILES, len(edges) / 2)
            and (
                np.ptp(edges[found][inliers.ravel() > 0], axis=0) > np.divide(background.shape[::-1], 2)
            ).all()
            and np.abs(edges @ matrix[:, :2].T + matrix[:, 2] - edges).mean() > 0.15
        ):
            warped = _warped(frames[t], matrix, background)
            before, after = (cv2.norm(one, background, cv2.NORM_L1) for one in (frames[t], warped))
            # Leaves that sway together also fit a shift, but undoing it leaves the picture as unlike as it was.
            if after < _LEAST_GAIN * before:
                frames[t], aligned = warped, True
    shaken = (displaced() > 0.6) & (len(edges) > _TILES**2 * 2 / 3)
    for t in np.flatnonzero(shaken):
        # A shake leaves thin lines. Solid patches are a subject in close-up, on whom all the edges may lie.
        changed = above(cv2.absdiff(frames[t], background), contrast_levels)
        solid = cv2.morphologyEx(changed, cv2.MORPH_OPEN, square(_SOLID_PX))
        shaken[t] = cv2.countNonZero(solid) < 0.25 * cv2.countNonZero(changed)
    return aligned, shaken


def _warped(
    frame: NDArray[np.uint8], matrix: NDArray[np.float64], background: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The background stands in beyond the frame, and at the rim, where smoothing has mirrored its own levels."""
    warped, inner = background.copy(), np.s_[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX]
    whole = cv2.warpAffine(
        frame, matrix, background.shape[::-1], background.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    warped[inner] = whole[inner]
    return warped


def _strongest_edges(picture: NDArray[np.uint8], contrast_levels: int) -> NDArray[np.float32]:
    """The (x, y) of the sharpest spot of each tile that has one."""
    height, width = (picture.shape[0] - 4) // _TILES, (picture.shape[1] - 4) // _TILES
    if min(height, width) < 1:
        return np.empty((0, 2), np.float32)
    across, down = (
        cv2.convertScaleAbs(cv2.Sobel(picture, cv2.CV_16S, *order), alpha=0.25) for order in ((1, 0), (0, 1))
    )
    sharpness = np.minimum(cv2.blur(across, (3, 3)), cv2.blur(down, (3, 3)))[2:, 2:][
        : _TILES * height, : _TILES * width
    ]
    by_tile = sharpness.reshape(_TILES, height, _TILES, width).swapaxes(1, 2).reshape(_TILES**2, -1)
    tiles = np.flatnonzero(by_tile.max(axis=1) > contrast_levels / 2)
    y, x = np.divmod(by_tile.argmax(axis=1)[tiles], width)
    spots = np.column_stack([2 + x + tiles % _TILES * width, 2 + y + tiles // _TILES * height])
    return spots.astype(np.float32)
