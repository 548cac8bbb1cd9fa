"""Named areas and lines, from what people type or pass. Every fault is a one-line ValueError."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from longwatch.types import Box
from longwatch.wording import printable

Kind = Literal["zone", "ignore", "line"]
Point = tuple[float, float]

MAX_POINTS = 200
MAX_SHAPES = 100
MAX_NAME_CHARACTERS = 60
MAX_COORDINATE_PX = 100_000

_SEPARATORS = re.compile(r"[\s,;()\[\]]+")


@dataclass(frozen=True, slots=True)
class Shape:
    """A polygon, or the two ends of a line.

    Attributes:
        points_xy: In source pixels as displayed. A rectangle has all four corners.
        origin: Where it was read, as in "zones.txt, line 7", for messages.
        doubt: A sentence for the user, if it may have been meant otherwise.
    """

    name: str
    points_xy: tuple[Point, ...]
    origin: str = field(default="", compare=False, repr=False)
    doubt: str = field(default="", compare=False, repr=False)


def shapes_of(kind: Kind, given: object) -> tuple[Shape, ...]:
    """Read one shape or several: text, numbers, points, or a mapping from names to any of those."""
    if given is None:
        return ()
    if isinstance(given, Mapping):
        return named(kind, [_checked(kind, str(name), value) for name, value in given.items()])
    items = _unpacked(given)
    if not isinstance(items, list) or (items and all(map(_is_number_or_point, items))):
        items = [items]
    return named(kind, [shape_of(kind, item) for item in items])


def shape_of(kind: Kind, item: object) -> Shape:
    """Read one shape, whose name may be left empty."""
    match item:
        case Shape():
            return _checked(kind, item.name, item.points_xy)
        case str():
            name, _, numbers = (item if "=" in item else item.replace(":", "=", 1)).rpartition("=")
            return _checked(kind, name, numbers)
        case [str() as name, value]:
            return _checked(kind, name, value)
        case _:
            return _checked(kind, "", item)


def named(kind: Kind, shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    """Name the nameless `zone1`, `zone2` and so on, and refuse a name that is used twice."""
    if len(shapes) > MAX_SHAPES:
        raise ValueError(
            f"There are {len(shapes)} shapes of the kind '{kind}', over the limit of {MAX_SHAPES}. Join some."
        )
    taken: set[str] = set()
    for shape in shapes:
        if shape.name and shape.name.casefold() in taken:
            raise ValueError(f"{title(kind, shape.name)} is given twice. Give each its own name.")
        taken.add(shape.name.casefold())
    free = (name for number in itertools.count(1) if (name := f"{kind}{number}") not in taken)
    return tuple(shape if shape.name else replace(shape, name=next(free)) for shape in shapes)


def title(kind: Kind, name: str) -> str:
    """How a message begins to speak of a shape."""
    noun = "ignored area" if kind == "ignore" else kind
    return f"The {noun} '{_brief(name)}'" if name else f"The {noun}"


def _brief(text: str) -> str:
    return printable(text if len(text) <= MAX_NAME_CHARACTERS else f"{text[:MAX_NAME_CHARACTERS]}...")


def _unpacked(value: object, depth: int = 3) -> object:
    """Arrays, tuples and generators as lists, down to the numbers of the points of several shapes. A Box as corners."""
    if isinstance(value, Box):
        return [value.x, value.y, value.x + value.w, value.y + value.h]
    if depth and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [_unpacked(part, depth - 1) for part in value]
    return value


def _is_number_or_point(item: object) -> bool:
    parts = item if isinstance(item, list) and len(item) == 2 else [item]
    return not any(isinstance(part, Iterable | Shape) for part in parts)


def _checked(kind: Kind, name: str, value: object) -> Shape:
    name = " ".join(name.split()).strip("\"'")
    try:
        if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
            raise ValueError(f"needs a name of at most {MAX_NAME_CHARACTERS} printable characters.")
        points = _points(value)
        if kind == "line":
            return Shape(name, _line(points))
        return Shape(name, _polygon(points), doubt=_doubt(title(kind, name), points))
    except ValueError as error:
        subject = title(kind, name or (value.strip() if isinstance(value, str) else ""))
        raise ValueError(f"{subject} {error}") from None


def _doubt(subject: str, points: list[Point]) -> str:
    """Corners are seldom given right to left or bottom to top, and a corner and a size often look so."""
    (x, y), (w, h), *more = points
    if more or (w > x and h > y) or min(w, h) <= 0:
        return ""
    return (
        f"{subject} was taken as two corners. If {x:g},{y:g},{w:g},{h:g} is X,Y,W,H, "
        f"give {x:g},{y:g},{x + w:g},{y + h:g}."
    )


def _points(value: object) -> list[Point]:
    parts: Any = _SEPARATORS.sub(" ", value).split() if isinstance(value, str) else _unpacked(value, 2)
    if not isinstance(parts, list):
        parts = [parts]
    if all(isinstance(part, list) and len(part) == 2 for part in parts):
        parts = [number for point in parts for number in point]
    numbers = [_coordinate_px(part) for part in parts]
    if len(numbers) % 2 or len(numbers) < 4:
        raise ValueError(
            f"has {len(numbers)} of the numbers X1,Y1,X2,Y2,... Give an X and a Y for each of 2 points or more."
        )
    if len(numbers) > 2 * MAX_POINTS:
        raise ValueError(f"has {len(numbers) // 2} points, over the limit of {MAX_POINTS}. Simplify it.")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _coordinate_px(part: Any) -> float:  # noqa: ANN401
    try:
        if abs(number := float(part)) <= MAX_COORDINATE_PX:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(
        f"has '{_brief(str(part))}' where a number of pixels, up to {MAX_COORDINATE_PX}, belongs. "
        "Write it as NAME=X1,Y1,X2,Y2,..."
    )


def _line(points: list[Point]) -> tuple[Point, ...]:
    if len(points) != 2 or points[0] == points[1]:
        raise ValueError("is not two distinct points. Give its ends as X1,Y1,X2,Y2.")
    _require_pixels(points)
    return tuple(points)


def _polygon(points: list[Point]) -> tuple[Point, ...]:
    if len(points) == 2:
        (left, right), (top, bottom) = map(sorted, zip(*points, strict=True))
        points = [(left, top), (right, top), (right, bottom), (left, bottom)]
    # Drawing tools repeat the first point at the end, and a double click repeats any.
    edges = [(a, b) for a, b in zip(points, points[1:] + points[:1], strict=True) if a != b]
    for (a, b), (c, d) in itertools.combinations(edges, 2):
        if _turn(a, b, c) * _turn(a, b, d) < 0 and _turn(c, d, a) * _turn(c, d, b) < 0:
            raise ValueError("has sides that cross. List its corners in order around the outline.")
    if abs(sum(_turn(points[0], a, b) for a, b in edges)) < 1e-6:
        raise ValueError(
            "has no area. Give two opposite corners of a rectangle, or 3 or more points not in a row."
        )
    _require_pixels(points)
    return tuple(start for start, _ in edges)


def _require_pixels(points: list[Point]) -> None:
    if all(max(axis) - min(axis) <= 1 for axis in zip(*points, strict=True)):
        raise ValueError("is no larger than a pixel. Give pixels, not fractions of the picture.")


def _turn(a: Point, b: Point, c: Point) -> float:
    """Twice the signed area of a triangle."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
