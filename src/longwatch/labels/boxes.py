"""One box for an event that a format gives other shapes, or a box per frame."""

import cmath
import math
from collections.abc import Sequence

from longwatch.types import Box


def enclosing(boxes: Sequence[Box]) -> Box | None:
    if not boxes:
        return None
    x, y = min(box.x for box in boxes), min(box.y for box in boxes)
    return Box(x, y, max(box.x + box.w for box in boxes) - x, max(box.y + box.h for box in boxes) - y)


def around(coordinates: Sequence[float]) -> Box:
    """The box of the points x1, y1, x2, y2, ..."""
    if not math.isfinite(sum(coordinates)):
        raise ValueError("a coordinate is no finite number")
    xs, ys = coordinates[::2], coordinates[1::2]
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def upright(box: Box, degrees: float, pivot_share: float) -> Box:
    """The box around one turned clockwise about its corner (share 0) or centre (0.5). Sizes may be negative."""
    x, y, w, h = box
    pivot, turn = complex(x + pivot_share * w, y + pivot_share * h), cmath.rect(1, math.radians(degrees))
    corners = (pivot + (complex(x + dx, y + dy) - pivot) * turn for dx in (0, w) for dy in (0, h))
    return around([part for corner in corners for part in (corner.real, corner.imag)])


def scaled(box: Box, x_scale: float, y_scale: float) -> Box:
    return Box(box.x * x_scale, box.y * y_scale, box.w * x_scale, box.h * y_scale)
