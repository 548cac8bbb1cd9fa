"""HOF, HOG3D and ESURF: three grids of cell means round a point."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.features.channels import ESURF, HOF, HOG3D, N_CHANNELS
from longwatch.features.settings import SUPPORT_TIME_CELLS

DescriptorName = Literal["hof", "hog3d", "esurf"]


class Layout(NamedTuple):
    """One descriptor's channels and cells.

    Attributes:
    softening: Added to the squared length before normalising, so that noise is not stretched into a shape.
    """

    channels: slice
    grid_tyx: tuple[int, int, int]
    softening: float

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return (*self.grid_tyx, self.channels.stop - self.channels.start)


_PHASES, _GRID = 2, 3
LAYOUTS: dict[DescriptorName, Layout] = {
    "hof": Layout(HOF, (1, _GRID, _GRID), 1.0),
    "hog3d": Layout(HOG3D, (_PHASES, _GRID, _GRID), 10.0),
    "esurf": Layout(ESURF, (1, _GRID, _GRID), 10.0),
}
_STOPS = np.cumsum([np.prod(layout.shape) for layout in LAYOUTS.values()]).tolist()
COLUMNS = {name: slice(start, stop) for name, start, stop in zip(LAYOUTS, [0, *_STOPS], _STOPS, strict=False)}
N_VALUES: int = _STOPS[-1]
UNIT_LEVELS = 32
"""A descriptor of length 1 is stored at this length. Coarse levels compress well, and measure no worse."""

_VECTOR = 8
_PADDED_CHANNELS = N_CHANNELS + -N_CHANNELS % _VECTOR
_PARTS = tuple(
    (COLUMNS[name].start, COLUMNS[name].stop, layout.softening) for name, layout in LAYOUTS.items()
)
_BOXES = np.arange(_PHASES * _GRID * _GRID * _PADDED_CHANNELS, dtype=np.uint16).reshape(
    _PHASES, _GRID, _GRID, -1
)
_SOURCES = np.hstack(
    [_BOXES[..., one.channels].reshape(_PHASES // one.grid_tyx[0], -1)[[0, -1]] for one in LAYOUTS.values()]
)
"""Per value, two places among a point's sums: a box in both phases, or the same one twice."""


def describe(
    channels: NDArray[np.float32], corners_tyx: NDArray[np.intp], supports: NDArray[np.intp]
) -> NDArray[np.uint8]:
    """Describe boxes of cells, given each one's low corner and width. Cells outside the crop count as empty."""
    values = np.empty((len(supports), N_VALUES), np.uint8)
    _describe(channels, corners_tyx, supports, values)
    return values


@kernel
def covered_cells(
    shape: tuple[int, ...], corners_tyx: NDArray[np.intp], supports: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """The cells that `describe` reads."""
    covered = np.zeros(shape, np.bool_)
    for point, side in enumerate(supports):
        t, y, x = corners_tyx[point]
        covered[max(t, 0) : t + SUPPORT_TIME_CELLS, max(y, 0) : y + side, max(x, 0) : x + side] = True
    return covered


def flow_of(values: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Roughly how much flow there is round each point, in pixels of its level: the softening gives it away."""
    shares = (values[:, COLUMNS["hof"]] / UNIT_LEVELS) ** 2
    moving = shares.reshape(len(values), *LAYOUTS["hof"].shape)[..., :-1].sum(axis=(1, 2, 3, 4))
    return np.asarray(moving / np.maximum(1 - shares.sum(axis=1), 0.05))


@kernel
def _describe(
    channels: NDArray[np.float32],
    corners_tyx: NDArray[np.intp],
    supports: NDArray[np.intp],
    values: NDArray[np.uint8],
) -> None:
    line = np.empty(channels.shape[2] * N_CHANNELS + 2 * _VECTOR, np.float32)
    sums = np.empty((_PHASES, _GRID, _GRID, _PADDED_CHANNELS), np.float32)
    flat_sums, means = sums.ravel(), np.empty(N_VALUES, np.float32)
    for point in range(len(supports)):
        _sum_boxes(channels, corners_tyx[point], supports[point], line, sums)
        weight = np.float32(1 / (SUPPORT_TIME_CELLS * (supports[point] // _GRID) ** 2))
        for column in range(N_VALUES):
            means[column] = weight * (flat_sums[_SOURCES[0, column]] + flat_sums[_SOURCES[1, column]])
        for first, stop, softening in _PARTS:
            total = np.float32(softening)
            for column in range(np.uint64(first), np.uint64(stop)):
                total += means[column]
            # Square roots of shares: the Hellinger kernel, which suits histograms better than their plain length.
            scale = np.float32(UNIT_LEVELS**2) / total
            for column in range(np.uint64(first), np.uint64(stop)):
                values[point, column] = np.uint8(np.sqrt(means[column] * scale) + np.float32(0.5))


@kernel
def _sum_boxes(
    channels: NDArray[np.float32],
    corner_tyx: NDArray[np.intp],
    support: int,
    line: NDArray[np.float32],
    sums: NDArray[np.float32],
) -> None:
    """Sum one point's cells on the finest grid. Points are too few to repay an integral volume.

    Loops run on to a whole number of vectors, which is quicker than stopping short. What they add there is unused.
    """
    (n_t, n_y, n_x, _), flat = channels.shape, channels.ravel()
    depth, side, left = SUPPORT_TIME_CELLS // _PHASES, support // _GRID, corner_tyx[2]
    inside = _within(left, support, n_x)
    length = -(-len(inside) * N_CHANNELS // _VECTOR) * _VECTOR
    sums[:] = 0
    for phase in range(_PHASES):
        for row in range(_GRID):
            line[: length + _VECTOR] = 0
            for t in _within(corner_tyx[0] + phase * depth, depth, n_t):
                for y in _within(corner_tyx[1] + row * side, side, n_y):
                    start = ((t * n_y + y) * n_x + inside.start) * N_CHANNELS
                    for i in range(np.uint64(min(length, len(flat) - start))):
                        line[i] += flat[np.uint64(start) + i]
            for column in range(_GRID):
                for x in _within(left + column * side, side, n_x):
                    for i in range(np.uint64(sums.shape[3])):
                        sums[phase, row, column, i] += line[np.uint64((x - inside.start) * N_CHANNELS) + i]


@kernel
def _within(first: int, count: int, limit: int) -> range:
    return range(min(max(first, 0), limit), min(max(first + count, 0), limit))
