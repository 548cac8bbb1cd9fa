"""Where in a camera's picture the events were."""

import cv2
import numpy as np

from longwatch.geometry import Extents
from longwatch.report.thumbnails import jpeg
from longwatch.video.recode import Picture

_SIDE_PX = 800
_NO_PICTURE_GREY = 60


def heat_map(volumes: Extents, picture: Picture | None) -> tuple[bytes, int]:
    """A JPEG of how many of the boxes cover each spot, over the picture if there is one; and the greatest count."""
    corners = volumes[:, :, 1:]
    size_px = np.array(picture.shape[:2]) if picture is not None else corners.max(axis=(0, 1)).clip(1) * 1.05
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
    return jpeg((opacity * colours + (1 - opacity) * ground[..., None]).astype(np.uint8)), int(counts.max())
