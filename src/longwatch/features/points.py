"""Described interest points: the one feature path of training and detection."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.features.channels import cell_change, cell_channels
from longwatch.features.descriptors import N_VALUES, covered_cells, describe
from longwatch.features.interest import rate_cells
from longwatch.features.pieces import CORE_STEPS, MARGIN_STEPS, SIZE, Piece
from longwatch.features.settings import (
    CELL_PX,
    CELL_STEPS,
    SUPPORT_CELLS,
    SUPPORT_TIME_CELLS,
    FeatureSettings,
)
from longwatch.motion.blobs import BOTTOM, LEFT, RIGHT, STEP, TOP
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.types import Mapper
from longwatch.video.decode import GreyFrame

POINT = np.dtype(
    [
        ("step", "<i4"),
        ("y_px", "<f4"),
        ("x_px", "<f4"),
        ("scale_px", "<f4"),
        ("subject_px", "<f4"),
        ("values", "u1", N_VALUES),
    ]
)
"""A point's place in the source video, the width that its descriptors cover there, the size of the blob
that it lies on, and the descriptors' values."""
Points = NDArray[np.void]

_N_SLICES = (CORE_STEPS + 2 * MARGIN_STEPS) // CELL_STEPS


def find_points(
    frames: Iterable[GreyFrame], pieces: Sequence[Piece], settings: FeatureSettings, each: Mapper = map
) -> Points:
    """Describe pieces, given in time order, from a stream of frames. Points come in time order too."""
    filmed = (crops for crops in _crop(frames, pieces) if len(crops.pictures) > 1)
    points = np.concatenate([np.empty(0, POINT), *each(partial(_describe_piece, settings=settings), filmed)])
    return points[np.argsort(points["step"], kind="stable")]


class _Crops:
    """A piece's window on the frames that it needs, and their times in steps from its first."""

    def __init__(self, piece: Piece) -> None:
        top, left, bottom, right = (cells * CELL_PX for cells in piece.cells_tlbr)
        self.piece, self._steps, self._window = piece, piece.needed_steps, np.s_[top:bottom, left:right]
        self.pictures: list[NDArray[np.uint8]] = []
        self.times_steps: list[float] = []

    def take(self, frame: GreyFrame, pyramid: list[NDArray[np.uint8]]) -> None:
        """The frame's pyramid is grown as far as is needed."""
        if frame.step in self._steps:
            while len(pyramid) <= self.piece.level:
                pyramid.append(_halve(pyramid[-1]))
            self.pictures.append(pyramid[self.piece.level][self._window].copy())
            self.times_steps.append(frame.seconds * STEPS_PER_SECOND - self.piece.first_step)


def _crop(frames: Iterable[GreyFrame], pieces: Sequence[Piece]) -> Iterator[_Crops]:
    """Yield each piece's crops as soon as the stream has passed it."""
    waiting = deque(pieces)
    filling: deque[_Crops] = deque()
    for frame in frames:
        while waiting and waiting[0].first_step <= frame.step:
            filling.append(_Crops(waiting.popleft()))
        while filling and filling[0].piece.last_step < frame.step:
            yield filling.popleft()
        pyramid = [frame.luma]
        for crops in filling:
            crops.take(frame, pyramid)
    yield from filling


def _halve(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    rows, columns = max(picture.shape[0] // 2, 1), max(picture.shape[1] // 2, 1)
    return np.asarray(
        cv2.resize(picture[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA),
        np.uint8,
    )


def _describe_piece(crops: _Crops, settings: FeatureSettings) -> Points:
    piece, volume, times = crops.piece, np.array(crops.pictures), np.array(crops.times_steps, np.float32)
    top, left, bottom, right = piece.cells_tlbr
    # Whole cells at the picture's edge, and the least that optical flow accepts.
    missing = [
        (0, max(cells * CELL_PX, 18) - px)
        for cells, px in zip((bottom - top, right - left), volume.shape[1:], strict=True)
    ]
    volume = np.pad(volume, [(0, 0), *missing], mode="edge") if np.any(missing) else volume
    change = cell_change(volume, times, _N_SLICES)
    cell = np.array([CELL_STEPS, CELL_PX << piece.level, CELL_PX << piece.level])
    origin = np.array([piece.first_step, top * cell[1], left * cell[2]])
    subjects_px = _subject_sizes(piece.blobs, origin, cell, change.shape).ravel()
    moving = np.flatnonzero((subjects_px > 0) & (change.ravel() > 1))

    ratings = rate_cells(settings.detector, volume, times, change.shape, moving)
    chosen = moving[
        np.argsort(-ratings, kind="stable")[
            : min(round(len(moving) * settings.density), np.count_nonzero(ratings))
        ]
    ]
    supports = np.resize(np.array(SUPPORT_CELLS, np.intp), len(chosen))
    # Fine points are many and tell least, so the finest octave keeps only its best-rated ones.
    widths = supports * cell[1] / (settings.finest_share * subjects_px[chosen])
    kept = (widths >= 1) & (np.arange(len(chosen)) < len(chosen) * (widths / 2) ** 1.5)
    chosen, supports = chosen[kept], supports[kept]

    sides = np.stack([np.full_like(supports, SUPPORT_TIME_CELLS), supports, supports], axis=1)
    corners_tyx = np.stack(np.unravel_index(chosen, change.shape), axis=1) - sides // 2
    points = np.empty(len(chosen), POINT)
    points["step"], points["y_px"], points["x_px"] = (origin + (corners_tyx + sides / 2) * cell).T
    points["scale_px"], points["subject_px"] = supports * cell[1], subjects_px[chosen]
    channels = cell_channels(volume, times, change, covered_cells(change.shape, corners_tyx, supports))
    points["values"] = describe(channels, corners_tyx, supports)
    return points


@kernel
def _subject_sizes(
    blobs: NDArray[np.int32], origin: NDArray[np.intp], cell: NDArray[np.intp], shape: tuple[int, ...]
) -> NDArray[np.int32]:
    """Per cell, the size of the largest blob over it; 0 where there is none."""
    sizes_px = np.zeros(shape, np.int32)
    for blob in blobs:
        t = (blob[STEP] - origin[0]) // cell[0]
        for y in range((blob[TOP] - origin[1]) // cell[1], (blob[BOTTOM] - 1 - origin[1]) // cell[1] + 1):
            for x in range((blob[LEFT] - origin[2]) // cell[2], (blob[RIGHT] - 1 - origin[2]) // cell[2] + 1):
                sizes_px[t, y, x] = max(sizes_px[t, y, x], blob[SIZE])
    return sizes_px
