"""Points as a model sees them: a place, and a short whitened code."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.features.descriptors import COLUMNS, N_VALUES, DescriptorName
from longwatch.features.flips import MIRROR, flipped_columns
from longwatch.features.points import Points
from longwatch.geometry import Extents
from longwatch.motion.settings import STEPS_PER_SECOND

Places = NDArray[np.float64]
"""(n, 5): seconds; then in source pixels y, x, the point's scale, and the size of the blob that it lies on."""
Codes = NDArray[np.float32]

_EMPHASIS: dict[DescriptorName, float] = {"hof": 0.5, "hog3d": 1.0, "esurf": 0.5}
_CODE_LENGTH = 64
BEST_SCALE_SIZES = 0.7
_SCALE_OCTAVES = 0.85
"""Points count fully near the best scale, in subject sizes, and not at all this far from it."""


class Cloud(NamedTuple):
    """Points in time order."""

    places: Places
    codes: Codes


def places_of(points: Points) -> Places:
    return np.stack(
        [
            points["step"] / STEPS_PER_SECOND,
            points["y_px"],
            points["x_px"],
            points["scale_px"],
            points["subject_px"],
        ],
        axis=1,
    )


@kernel
def members_of(places: Places, volume: Extents) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The points that speak for a volume, and their weights: those inside it, at a scale to suit its subject.

    The subject is as tall as the volume, unless the blobs in it say otherwise: that it lies flat, or that it
    is much smaller and the volume is its path.
    """
    low, high = volume[0], volume[1]
    first, stop = np.searchsorted(places[:, 0], low[0]), np.searchsorted(places[:, 0], high[0])
    members, weights, count = np.empty(stop - first + 1, np.int64), np.empty(stop - first + 1), 0
    for j in range(first, stop):
        members[count] = j
        count += (
            (low[1] <= places[j, 1])
            & (places[j, 1] < high[1])
            & (low[2] <= places[j, 2])
            & (places[j, 2] < high[2])
        )
    blob_px = total = 1e-9
    for j in members[:count]:
        # Weighted by size: fragments are many, and the whole is what counts.
        blob_px += places[j, 4] ** 3
        total += places[j, 4] ** 2
    blob_px /= total
    subject_px = min(max(high[1] - low[1], min(0.5 * (high[2] - low[2]), blob_px)), 2 * blob_px)
    kept = 0
    for j in members[:count]:
        ratio = places[j, 3] / (BEST_SCALE_SIZES * subject_px)
        # Times the ratio, because coarser points are fewer.
        members[kept], weights[kept] = j, min(2 - 2 * abs(np.log2(ratio)) / _SCALE_OCTAVES, 1.0) * ratio
        kept += weights[kept] > 0
    return members[:kept], weights[:kept]


@dataclass(frozen=True, slots=True)
class Projection:
    """Whitened principal components of the stored descriptors: code = values @ matrix - offset."""

    matrix: NDArray[np.float32]
    offset: NDArray[np.float32]

    @classmethod
    def fit(cls, sample: NDArray[np.uint8], descriptors: tuple[DescriptorName, ...]) -> Self:
        """Fit to a sample and to its mirror image."""
        emphasis = np.zeros(N_VALUES)
        for name in descriptors:
            emphasis[COLUMNS[name]] = _EMPHASIS[name]
        values, mirror = sample.astype(np.float32), flipped_columns(MIRROR)
        mean = values.mean(axis=0)
        mean = (mean + mean[mirror]) / 2
        values -= mean
        covariance = (values.T @ values).astype(np.float64) / len(values)
        covariance = (covariance + covariance[mirror][:, mirror]) / 2 * np.outer(emphasis, emphasis)
        variances, axes = np.linalg.eigh(covariance)
        # The addend is the noise of 8-bit storage; it keeps whitening finite on a small sample.
        matrix = emphasis[:, None] * axes[:, -_CODE_LENGTH:] / np.sqrt(variances[-_CODE_LENGTH:] + 0.1)
        return cls(matrix.astype(np.float32), (mean @ matrix).astype(np.float32))

    def encode(self, values: NDArray[np.integer]) -> Codes:
        """Codes of length 1."""
        codes = np.empty((len(values), self.matrix.shape[1]), np.float32)
        for first in range(0, len(values), 2048):  # in blocks that stay in the processor's cache
            codes[first : first + 2048] = (
                values[first : first + 2048].astype(np.float32) @ self.matrix - self.offset
            )
        codes /= np.sqrt(np.einsum("ij,ij->i", codes, codes) + 1e-12)[:, None]
        return codes

    @property
    def mirror_signs(self) -> NDArray[np.float32]:
        """What a mirror multiplies each axis of a code by. The axes were fitted to both images, so it is 1 or -1."""
        return np.where((self.matrix * self.matrix[flipped_columns(MIRROR)]).sum(axis=0) < 0, -1, 1).astype(
            np.float32
        )

    def flipped(self, axis: int) -> Self:
        """The codes of the video with an axis of (t, y, x) reversed."""
        return type(self)(self.matrix[flipped_columns(axis)], self.offset)

    def after(self, basis: NDArray[np.float32]) -> Self:
        """The same codes, from coordinates that stand for the values `basis[0] + coordinates @ basis[1:]`."""
        return type(self)(basis[1:] @ self.matrix, self.offset - basis[0] @ self.matrix)

    def cloud(self, points: Points) -> Cloud:
        return Cloud(places_of(points), self.encode(points["values"]))
