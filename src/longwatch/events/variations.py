"""Copies of a volume that are larger, smaller and briefer: the ways in which a search may frame the same event."""

import numpy as np

from longwatch.geometry import Extents, sizes

_VARIATIONS = np.array(
    [
        [[0, -0.2, -0.2], [0, 0.2, 0.2]],
        [[0, 0.12, 0.12], [0, -0.12, -0.12]],
        [[0, 0, 0], [-0.3, 0, 0]],
        [[0.3, 0, 0], [0, 0, 0]],
    ]
)
"""In a volume's own sizes, for both corners."""


def varied(volumes: Extents) -> Extents:
    return np.asarray(volumes + _VARIATIONS[:, None] * sizes(volumes)[:, None]).reshape(-1, 2, 3)
