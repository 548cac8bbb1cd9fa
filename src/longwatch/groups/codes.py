"""From stored features to short codes. A few examples cannot teach hundreds of weights a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents, sizes
from longwatch.groups.moments import Moment
from longwatch.people.following import WINDOW_SIZES
from longwatch.people.movement import CELLS, N_PART_VALUES, SHAPE

N_PERSON_AXES = 64
_MOST_ROWS = 10_000
_FLOW_SHARE, _EDGES_SHARE = 0.5, 0.8
_BODY_EMPHASIS = 2.0
"""A window shows the neighbours too. Left alone, a few examples teach how crowded it is, not what its person does."""
_LEAST_VARIANCE = 0.05
"""So that noise is not blown up where nobody moves."""


class _Recipe(NamedTuple):
    """`length` is about that of a code. Appearance has a small share of it: it mostly tells who is there."""

    n_axes: int
    length: float
    appearance_share: float


_PERSON, _SCENE = _Recipe(N_PERSON_AXES, 8.0, 0.15), _Recipe(16, 2.0, 0.3)


@dataclass(frozen=True, slots=True)
class Reduction:
    """code = (features - mean) @ matrix: the principal axes of the streams, once each has its share."""

    mean: NDArray[np.float32]
    matrix: NDArray[np.float32]

    def encode(self, features: NDArray[np.floating]) -> NDArray[np.float32]:
        return (features.astype(np.float32) - self.mean) @ self.matrix


def fit_reductions(moments: Sequence[Moment]) -> tuple[Reduction, Reduction]:
    """For people, and for scenes."""
    emphasis = 1 + _BODY_EMPHASIS * _body_shares(np.concatenate([one.boxes for one in moments])) ** 2
    return (
        _fit(np.concatenate([one.features for one in moments]), _PERSON, emphasis),
        _fit(np.array([one.scene for one in moments]), _SCENE, np.ones((CELLS, CELLS))),
    )


def _body_shares(boxes: Extents) -> NDArray[np.float64]:
    """How much of each cell of a window its own person covers, on average. They need not be upright."""
    sides_px = sizes(boxes)
    half_sides_cells = CELLS / 2 * sides_px / (WINDOW_SIZES * sides_px.max(axis=1, keepdims=True))
    from_middle_cells = np.abs(np.arange(CELLS) - (CELLS - 1) / 2) - 0.5
    down, across = (half_sides_cells.T[..., None] - from_middle_cells).clip(0, 1)
    return np.asarray(down.T @ across / len(boxes))


def _fit(features: NDArray[np.floating], recipe: _Recipe, cell_emphasis: NDArray[np.float64]) -> Reduction:
    rows = features[:: 1 + len(features) // _MOST_ROWS].astype(np.float32)
    mean, gains = rows.mean(axis=0), np.ones(rows.shape[1], np.float32)
    flow, edges, appearance = np.split(np.arange(len(gains)), [N_PART_VALUES, 2 * N_PART_VALUES])
    gains[flow] = gains[edges] = np.repeat(cell_emphasis, SHAPE[-1])
    variances = rows.var(axis=0) * gains**2
    for part, share in (flow, _FLOW_SHARE), (edges, _EDGES_SHARE), (appearance, recipe.appearance_share):
        gains[part] *= recipe.length * share / np.sqrt(variances[part].sum() + _LEAST_VARIANCE)
    values = (rows - mean) * gains
    return Reduction(mean, gains[:, None] * np.linalg.eigh(values.T @ values)[1][:, -recipe.n_axes :])
