"""Stored descriptors of the same video shown in a mirror, upside down or backwards: only their order changes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from longwatch.features.channels import flipped_channels
from longwatch.features.descriptors import COLUMNS, LAYOUTS, N_VALUES

BACKWARDS, UPSIDE_DOWN, MIRROR = 0, 1, 2
"""The axis of (t, y, x) that each reverses."""


@cache
def flipped_columns(axis: int) -> NDArray[np.intp]:
    """`values[:, flipped_columns(axis)]` describes the same points with that axis reversed."""
    channels = flipped_channels(axis)
    return np.concatenate(
        [
            np.flip(np.arange(N_VALUES)[COLUMNS[name]].reshape(layout.shape), axis)[
                ..., channels[layout.channels] - layout.channels.start
            ].ravel()
            for name, layout in LAYOUTS.items()
        ]
    )
