"""Small pictures of events, cut from round their boxes."""

from pathlib import Path

import cv2
import numpy as np

from longwatch.spans import Span
from longwatch.types import Box
from longwatch.video.decode import read_pictures
from longwatch.video.plan import VideoPlan
from longwatch.video.recode import Picture, fit
from longwatch.video.steps import chunk_at
from longwatch.video.timeline import US_PER_SECOND

SIZE_PX = (336, 224)
_MARGIN = 1.35
_LEAST_SHARE = 0.2
_JPEG_QUALITY = 78


def thumbnail(
    video: Path, plan: VideoPlan, span: Span, box: Box | None, colour: str, *, n_frames: int = 1
) -> bytes:
    """A JPEG of frames from all through a span, side by side. The box is drawn in `colour`, as in "#3b7ddd".

    Raises:
        VideoError: No frame can be decoded.
    """
    times = [_telling_seconds(plan, span)] if n_frames == 1 else np.linspace(*span, n_frames).tolist()
    pictures = read_pictures(video, plan, times)
    return jpeg(np.hstack([_cut(picture, box, bytes.fromhex(colour[1:])[::-1]) for picture in pictures]))


def _telling_seconds(plan: VideoPlan, span: Span) -> float:
    """Before the middle, since an action done twice is at rest there. A keyframe near that saves decoding."""
    length_seconds = span[1] - span[0]
    wanted = span[0] + 0.4 * length_seconds
    points = plan.chunks[chunk_at(plan, wanted)].seek_points
    nearest = min(
        (point.time_us / US_PER_SECOND for point in points), key=lambda seconds: abs(seconds - wanted)
    )
    return nearest if abs(nearest - wanted) < 0.2 * length_seconds else wanted


def jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _cut(picture: Picture, box: Box | None, bgr: bytes) -> Picture:
    if box is None:
        return fit(picture, SIZE_PX)
    whole, shape = np.array(picture.shape[1::-1]), np.array(SIZE_PX)
    corner, sides = (np.clip(pair, -whole, 2 * whole) for pair in (box[:2], box[2:]))
    zoom = max(*(_MARGIN * sides / shape), _LEAST_SHARE * whole[1] / shape[1])
    size = np.clip(zoom * shape, 1, whole).astype(int)
    low = np.clip(corner + (sides - size) / 2, 0, whole - size).astype(int)
    tile = fit(picture[low[1] : low[1] + size[1], low[0] : low[0] + size[0]].copy(), SIZE_PX)
    scale = (shape / size).min()
    ends = ((point - low - size / 2) * scale + shape / 2 for point in (corner, corner + sides))
    first, second = (np.clip(end, 1, shape - 2).astype(int).tolist() for end in ends)
    cv2.rectangle(tile, first, second, tuple(bgr), 2)
    return tile
