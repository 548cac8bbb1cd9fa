"""Candidates: the clusters of tracks, of whatever length, that are large and long enough to be events."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from longwatch.motion.blobs import OUTLINE, Blobs
from longwatch.motion.clustering import gather
from longwatch.motion.settings import MotionSettings
from longwatch.motion.sifting import sift_tracks
from longwatch.motion.tracks import extents_px

_PADDING_SIZES = 0.25


@dataclass(frozen=True)
class Candidates:
    """All the candidates of one video, as a table in step order.

    Attributes:
        blobs: A row for each step of each track.
        tracks: Each row's track.
        clusters: Each row's candidate, numbered from 0.
    """

    blobs: Blobs
    tracks: NDArray[np.int64]
    clusters: NDArray[np.int64]

    def __len__(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1

    @cached_property
    def padded_boxes(self) -> NDArray[np.int32]:
        """Per row, the space in which points are sought: top, left, bottom, right. It may leave the picture.

        The margin follows the track's greatest size of late, since a half-hidden subject has not shrunk.
        """
        by_track = np.argsort(self.tracks, kind="stable")
        tracks, boxes = self.tracks[by_track], self.blobs[:, OUTLINE]
        sizes_px = extents_px(boxes[by_track])
        for steps in (1, 2, 4, 8):  # doubling, to reach 1.5 s each way
            same, before = tracks[steps:] == tracks[:-steps], sizes_px.copy()
            np.maximum(sizes_px[steps:], before[:-steps] * same, out=sizes_px[steps:])
            np.maximum(sizes_px[:-steps], before[steps:] * same, out=sizes_px[:-steps])
        margins_px = np.empty_like(sizes_px)
        margins_px[by_track] = _PADDING_SIZES * sizes_px
        return np.asarray(boxes + margins_px[:, None] * [-1, -1, 1, 1], np.int32)


def find_candidates(blobs: Blobs, frame_seconds: float, settings: MotionSettings) -> Candidates:
    """Link a video's blobs into tracks, cluster those, and drop what is too small or too brief."""
    return Candidates(
        *gather(blobs, *sift_tracks(blobs, frame_seconds, settings, generous=True), by_body=False)
    )
