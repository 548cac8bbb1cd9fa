"""Where in a camera's picture the events were."""

from collections.abc import Sequence

import cv2
import numpy as np

from longwatch.geometry import Extents
from longwatch.report.thumbnails import jpeg
from longwatch.types import Outline
from longwatch.video.drawing import CAPTION_COLOUR, draw_tag
from longwatch.video.recode import Picture

_SIDE_PX = 800
_NO_PICTURE_GREY = 60
_OUTLINE_BGR = {"zone": (74, 213, 255), "line": (255, 227, 74)}
"""As on the review page."""
_IGNORED_BGR = (225, 225, 225)


def heat_map(volumes: Extents, picture: Picture | None, outlines: Sequence[Outline]) -> tuple[bytes, int]:
    """A JPEG of how many of the boxes cover each spot, over the picture if there is one; and the greatest count."""
    corners = volumes[:, :, 1:]
    reach_px = np.vstack([corners.reshape(-1, 2), *(np.fliplr(one.points_xy) for one in outlines)]).max(
        axis=0
    )
    size_px = np.array(picture.shape[:2]) if picture is not None else reach_px.clip(1) * 1.05
    zoom = _SIDE_PX / size_px.max()
    height, width = (size_px * zoom).round().clip(1).astype(int).tolist()
    (top, left), (bottom, right) = (
        (corners * zoom).round().clip(0, (height, width)).astype(int).transpose(1, 2, 0)
    )
    steps = np.zeros((height + 1, width + 1), np.float32)
    for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(steps, (rows, columns), sign)
    counts = steps.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
    heat = cv2.GaussianBlur(counts / max(counts.max(), 1), (0, 0), _SIDE_PX / 100)
    ground = np.full((height, width), _NO_PICTURE_GREY, np.float64)
    if picture is not None:
        ground[:] = 0.8 * cv2.resize(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (width, height))
    colours = cv2.applyColorMap((70 + 185 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = 0.55 * np.sqrt(heat.clip(0))[..., None]
    drawn = (opacity * colours + (1 - opacity) * ground[..., None]).astype(np.uint8)
    _draw_outlines(drawn, outlines, zoom)
    return jpeg(drawn), int(counts.max())


def _draw_outlines(picture: Picture, outlines: Sequence[Outline], zoom: float) -> None:
    for kind, name, points_xy in outlines:
        points = (np.array(points_xy) * zoom).round().clip(-(2**20), 2**20).astype(np.int32)
        left, top = min(points.tolist(), key=lambda point: point[::-1])
        cv2.polylines(picture, [points], True, _OUTLINE_BGR.get(kind, _IGNORED_BGR), 2, cv2.LINE_AA)
        draw_tag(picture, "ignored" if kind == "ignore" else name, (left, top), CAPTION_COLOUR)
