"""A sketch: a fifth as many points, each the mean of its neighbours. `find` reads these, being in a hurry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.features.packing import pack_points, unpack_factors, unpack_points
from longwatch.features.points import Points

_CELL_STEPS = 6
_CELL_SCALES = 0.7
_LEAST_POINTS = 2
_N_AXES = 72


class Sketch(NamedTuple):
    packed: bytes

    @classmethod
    def of(cls, points: Points) -> "Sketch":
        return cls(pack_points(pool_points(points), _N_AXES))

    def points(self) -> Points:
        return unpack_points(self.packed, _N_AXES)

    def factors(self) -> tuple[Points, NDArray[np.integer], NDArray[np.float32]]:
        """See `unpack_factors`."""
        return unpack_factors(self.packed, _N_AXES)


def pool_points(points: Points) -> Points:
    """One point for each cell of a grid that suits its scale, in time order."""
    cell_px = _CELL_SCALES * points["scale_px"]
    keys = [points["x_px"] // cell_px, points["y_px"] // cell_px, cell_px, points["step"] // _CELL_STEPS]
    order = np.lexsort(keys)
    firsts = np.flatnonzero(np.diff(np.array(keys)[:, order], prepend=-np.inf).any(axis=0))
    counts = np.diff(firsts, append=len(points))
    points = points[order]
    pooled: Points = points[firsts + counts // 2]
    if len(points):
        for field in ("y_px", "x_px"):
            pooled[field] = np.add.reduceat(points[field], firsts) / counts
        pooled["values"] = np.rint(
            np.add.reduceat(points["values"], firsts, dtype=np.int32) / counts[:, None]
        )
    pooled = pooled[counts >= _LEAST_POINTS]
    return pooled[np.argsort(pooled["step"], kind="stable")]
