"""What the verifier sees of a volume: its points, summed into one vector."""

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import Cloud, Codes, Places, members_of
from longwatch.events.moments import encode_moments, moments_length
from longwatch.events.words import nearest_words
from longwatch.geometry import Extents

_N_REGIONS = 6
_N_SPEEDS = 10
_STANDING_SPEED = 0.5
"""In descriptor widths a second. Anything slower is on the spot."""
_N_MEASURES = 4 + _N_SPEEDS
_SPEED_EMPHASIS = 0.6
_HISTOGRAM_EMPHASIS = 0.4
_MEASURE_EMPHASIS = 0.15
MOMENT_AXES = 48


def encoding_length(vocabulary: Codes) -> int:
    return int(len(vocabulary) * (vocabulary.shape[1] + _N_REGIONS) + _N_MEASURES) + moments_length(
        MOMENT_AXES
    )


def encode_volumes(cloud: Cloud, vocabulary: Codes, volumes: Extents) -> NDArray[np.float32]:
    """One row a volume, of four parts, none of which depends on the box's shape or size in pixels.

    - VLAD: per word, the summed differences between its points and the word.
    - Word histograms of the whole, of three slices of time, and of the upper and lower half.
    - The logs of how many points there are, and of their spread on each axis; and the speed at
      which they travel, in soft half-octave bins, since the descriptors see a movement's shape more than its pace.
    - The second moments of the codes' strongest axes.
    """
    rows = np.zeros((len(volumes), encoding_length(vocabulary)), np.float32)
    _encode(*cloud, nearest_words(cloud.codes, vocabulary, 1)[0][:, 0], vocabulary, volumes, rows)
    encode_moments(cloud, volumes, MOMENT_AXES, rows)
    return rows


@kernel
def _encode(
    places: Places,
    codes: Codes,
    words: NDArray[np.int32],
    vocabulary: Codes,
    volumes: Extents,
    rows: NDArray[np.float32],
) -> None:
    n_words, n_axes = vocabulary.shape
    for v in range(len(volumes)):
        members, weights = members_of(places, volumes[v])
        count = weights.sum()
        means, spreads, drifts = np.zeros(4), np.zeros(3), np.zeros(3)
        for j, weight in zip(members, weights):  # noqa: B905
            for axis in range(4):
                means[axis] += weight * places[j, axis] / count
        for j, weight in zip(members, weights):  # noqa: B905
            for axis in range(3):
                spreads[axis] += weight * (places[j, axis] - means[axis]) ** 2 / count
                drifts[axis] += weight * (places[j, axis] - means[axis]) * (places[j, 0] - means[0]) / count
        spreads = np.sqrt(spreads)

        residuals = rows[v, : n_words * n_axes]
        histograms = rows[v, len(residuals) : len(residuals) + _N_REGIONS * n_words]
        for j, weight in zip(members, weights):  # noqa: B905
            word = words[j]
            code, centre, total = codes[j], vocabulary[word], residuals[word * n_axes : (word + 1) * n_axes]
            for axis in range(n_axes):
                total[axis] += np.float32(weight) * (code[axis] - centre[axis])
            # Regions follow the points, not the box, which is often loose.
            lateness = places[j, 0] - means[0]
            time_slice = int(lateness > -0.5 * spreads[0]) + int(lateness > 0.5 * spreads[0])
            for region in (0, 1 + time_slice, 4 + int(places[j, 1] > means[1])):
                histograms[region * n_words + word] += weight
        _normalise(residuals, 1.0)
        _normalise(histograms, _HISTOGRAM_EMPHASIS)
        measures = rows[v, len(residuals) + len(histograms) :]
        measures[0] = _MEASURE_EMPHASIS * np.log((count + 10) / 200)
        for axis in range(3):
            measures[1 + axis] = _MEASURE_EMPHASIS * np.log(
                spreads[axis] / (means[3] + 1e-9 if axis else 1.0) + 0.3
            )
        scales_a_second = np.hypot(drifts[1], drifts[2]) / (drifts[0] * means[3] + 1e-9)
        speed_bin = min(2 * np.log2(max(scales_a_second / _STANDING_SPEED, 1.0)), _N_SPEEDS - 1)
        for i in range(_N_SPEEDS):
            measures[4 + i] = _SPEED_EMPHASIS * np.exp(-((i - speed_bin) ** 2))


@kernel
def _normalise(values: NDArray[np.float32], length: float) -> None:
    """Signed square roots, scaled to `length`: one repeated pattern then cannot drown the others."""
    total = np.float32(1e-9)
    for i in range(len(values)):
        total += abs(values[i])
    scale = np.float32(length * length / total)
    for i in range(len(values)):
        values[i] = np.copysign(np.sqrt(abs(values[i]) * scale), values[i])
