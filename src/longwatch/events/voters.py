"""Why a detector fired: the points that voted for an event."""

import numpy as np
from numpy.typing import NDArray

from longwatch.events.cloud import Cloud
from longwatch.events.hough import HoughDetector
from longwatch.events.voting import cast_votes, centres_of, closeness_at, find_peaks
from longwatch.geometry import Extents, centres

_LEAST_PEAK_SHARE = 0.7


def voters_of(detector: HoughDetector, cloud: Cloud, volume: Extents) -> NDArray[np.float64]:
    """What each point adds to the Hough score at the strongest peaks in a volume. Times must start near 0."""
    tables = np.zeros(len(cloud.places), np.int8)
    matches = detector.codebook.match(cloud.codes)
    votes = cast_votes(cloud.places, matches, detector.modes[None], tables, detector.shape)
    peaks = find_peaks(votes, detector.weights, detector.least_score)
    inside = ((volume[0] <= centres(peaks.voted)) & (centres(peaks.voted) <= volume[1])).all(axis=1)
    # A repeated action is several peaks, joined.
    chosen = inside & (peaks.scores >= _LEAST_PEAK_SHARE * peaks.scores[inside].max(initial=0))
    strengths, scratch = np.zeros(len(cloud.places)), np.empty(len(votes.masses), np.float32)
    for centre in centres_of(peaks.voted[chosen] if chosen.any() else volume[None]):
        first, closeness = closeness_at(votes, centre, scratch)
        near = slice(first, first + len(closeness))
        cast = votes.masses[near] * closeness**2 * detector.weights[votes.words[near]]
        np.add.at(strengths, votes.sources[near, 0], cast)
    return strengths
