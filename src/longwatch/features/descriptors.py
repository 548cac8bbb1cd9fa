"""HOF, HOG3D and ESURF: three grids of cell means round a point, from one integral volume."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.features.channels import ESURF, HOF, HOG3D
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


LAYOUTS: dict[DescriptorName, Layout] = {
    "hof": Layout(HOF, (1, 3, 3), 1.0),
    "hog3d": Layout(HOG3D, (2, 3, 3), 10.0),
    "esurf": Layout(ESURF, (1, 3, 3), 10.0),
}
_STOPS = np.cumsum([np.prod(layout.shape) for layout in LAYOUTS.values()]).tolist()
COLUMNS = {name: slice(start, stop) for name, start, stop in zip(LAYOUTS, [0, *_STOPS], _STOPS, strict=False)}
N_VALUES: int = _STOPS[-1]
UNIT_LEVELS = 32
"""A descriptor of length 1 is stored at this length. Coarse levels compress well, and measure no worse."""


def describe(
    channels: NDArray[np.float32], corners_tyx: NDArray[np.intp], supports: NDArray[np.intp]
) -> NDArray[np.uint8]:
    """Describe boxes of cells, given each one's low corner and width. Cells outside the crop count as empty."""
    integral = _integrate(channels)
    values = np.empty((len(supports), N_VALUES), np.uint8)
    for name, (chosen, grid_tyx, softening) in LAYOUTS.items():
        _pool(
            integral,
            corners_tyx,
            supports,
            chosen.start,
            chosen.stop,
            grid_tyx,
            softening,
            values,
            COLUMNS[name].start,
        )
    return values


def flow_of(values: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Roughly how much flow there is round each point, in pixels of its level: the softening gives it away."""
    shares = (values[:, COLUMNS["hof"]] / UNIT_LEVELS) ** 2
    moving = shares.reshape(len(values), *LAYOUTS["hof"].shape)[..., :-1].sum(axis=(1, 2, 3, 4))
    return np.asarray(moving / np.maximum(1 - shares.sum(axis=1), 0.05))


@kernel
def _integrate(channels: NDArray[np.float32]) -> NDArray[np.float64]:
    n_t, n_y, n_x, n_channels = channels.shape
    integral = np.zeros((n_t + 1, n_y + 1, n_x + 1, n_channels))
    plane, running = np.empty((n_x, n_channels)), np.empty(n_channels)
    for t in range(n_t):
        plane[:] = 0
        for y in range(n_y):
            running[:] = 0
            for x in range(n_x):
                for c in range(n_channels):
                    running[c] += channels[t, y, x, c]
                    plane[x, c] += running[c]
                    integral[t + 1, y + 1, x + 1, c] = integral[t, y + 1, x + 1, c] + plane[x, c]
    return integral


@kernel
def _pool(
    integral: NDArray[np.float64],
    corners_tyx: NDArray[np.intp],
    supports: NDArray[np.intp],
    first_channel: int,
    stop_channel: int,
    grid_tyx: tuple[int, int, int],
    softening: float,
    values: NDArray[np.uint8],
    first_column: int,
) -> None:
    n_t, n_y, n_x = grid_tyx
    means = np.empty(n_t * n_y * n_x * (stop_channel - first_channel), np.float32)
    edges = np.empty((3, max(grid_tyx) + 1), np.uint64)
    for point in range(len(supports)):
        cell_volume = 1
        for axis in range(3):
            side = (supports[point] if axis else SUPPORT_TIME_CELLS) // grid_tyx[axis]
            cell_volume *= side
            for i in range(grid_tyx[axis] + 1):
                edges[axis, i] = min(max(corners_tyx[point, axis] + i * side, 0), integral.shape[axis] - 1)
        n, total = 0, softening
        for t in range(n_t):
            for y in range(n_y):
                for x in range(n_x):
                    t0, t1, y0, y1 = edges[0, t], edges[0, t + 1], edges[1, y], edges[1, y + 1]
                    x0, x1 = edges[2, x], edges[2, x + 1]
                    for c in range(np.uint64(first_channel), np.uint64(stop_channel)):
                        late = (
                            integral[t1, y1, x1, c]
                            - integral[t1, y1, x0, c]
                            - integral[t1, y0, x1, c]
                            + integral[t1, y0, x0, c]
                        )
                        early = (
                            integral[t0, y1, x1, c]
                            - integral[t0, y1, x0, c]
                            - integral[t0, y0, x1, c]
                            + integral[t0, y0, x0, c]
                        )
                        means[n] = max(late - early, 0.0) / cell_volume
                        total += means[n]
                        n += 1
        # Square roots of shares: the Hellinger kernel, which suits histograms better than their plain length.
        scale = np.float32(UNIT_LEVELS**2 / total)
        for i in range(n):
            values[point, first_column + i] = np.uint8(np.sqrt(means[i] * scale) + np.float32(0.5))
