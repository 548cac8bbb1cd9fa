"""The shapes that apply to one video: those asked for, together with those of its zones file."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from longwatch.errors import LabelError
from longwatch.places.crossings import directions_of
from longwatch.places.overlap import touching
from longwatch.places.shapes import Kind, Shape, named, title
from longwatch.places.where import NO_FILE, Where
from longwatch.places.zonefile import Section, find_file, section_for
from longwatch.types import Outline, StrPath
from longwatch.wording import counted

_ASKING: tuple[Kind, ...] = ("zone", "line")


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """Shapes in one video's own pixels.

    Attributes:
        notes: What a zones file did to the question, and doubts. Videos treated alike have equal notes.
    """

    width_px: int
    height_px: int
    zones: tuple[Shape, ...] = ()
    ignore: tuple[Shape, ...] = ()
    lines: tuple[Shape, ...] = ()
    min_duration_seconds: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def zone_names(self) -> tuple[str, ...]:
        return tuple(zone.name for zone in self.zones)

    @property
    def outlines(self) -> tuple[Outline, ...]:
        kinds = ("zone", self.zones), ("ignore", self.ignore), ("line", self.lines)
        return tuple(Outline(kind, one.name, one.points_xy) for kind, some in kinds for one in some)

    @property
    def directions(self) -> dict[str, tuple[str, str]]:
        """The two ways in which each line, by name, can be crossed."""
        return {line.name: directions_of(line) for line in self.lines}


def layout_for(where: Where, video_path: StrPath, width_px: int, height_px: int) -> Layout:
    """Settle what is asked of one video.

    A file that was named adds to the shapes in `where`. A file that was only found gives way: it keeps its
    ignored areas, but zones or lines in `where` take the place of both its zones and its lines.

    Raises:
        LabelError: If the file is malformed, a named file says nothing of this video, or a shape lies wholly
            outside the picture.
    """
    video = Path(video_path)
    shapes: dict[Kind, tuple[Shape, ...]] = {"zone": where.zones, "ignore": where.ignore, "line": where.lines}
    notes: tuple[str, ...] = ()
    path = None if where.file == NO_FILE else where.file or find_file(video)
    if path and (section := section_for(path, video)):
        kept = _scaled(section, width_px, height_px)
        gives_way = not where.file and any(shapes[k] for k in _ASKING) and any(kept[k] for k in _ASKING)
        if gives_way:
            kept["zone"], kept["line"] = [], []
        for kind, asked in shapes.items():
            shapes[kind] = _combined(kind, kept[kind], asked, path)
        notes = (_note(path, section, kept, gives_way, (width_px, height_px)),)
    elif path and where.file:
        raise LabelError(
            f"{path}: has nothing for {video}. Add a section for its camera, such as [{video.stem}]; "
            "an empty section, or [*] for all others, means the whole picture."
        )
    elif path:
        notes = (f"{path} has nothing for this camera, so it was not used.",)

    for kind, some in shapes.items():
        for shape in some:
            if not _in_picture(shape, width_px, height_px):
                raise LabelError(
                    f"{shape.origin or video}: {title(kind, shape.name)} lies outside the picture"
                    f"{f' of {video.name}' if shape.origin else ''}, which is {width_px}x{height_px}. "
                    "Give pixels from its top-left corner, X before Y."
                )
    return Layout(
        width_px=width_px,
        height_px=height_px,
        zones=shapes["zone"],
        ignore=shapes["ignore"],
        lines=shapes["line"],
        min_duration_seconds=where.min_duration_seconds,
        notes=(*notes, *(shape.doubt for some in shapes.values() for shape in some if shape.doubt)),
    )


def _scaled(section: Section, width_px: int, height_px: int) -> dict[Kind, list[Shape]]:
    drawn_width_px, drawn_height_px = section.size_px or (width_px, height_px)
    if (drawn_width_px, drawn_height_px) == (width_px, height_px):
        return dict(section.shapes)

    def scaled(shape: Shape) -> Shape:
        points = (
            (x * width_px / drawn_width_px, y * height_px / drawn_height_px) for x, y in shape.points_xy
        )
        return replace(shape, points_xy=tuple(points))

    return {kind: [scaled(shape) for shape in some] for kind, some in section.shapes.items()}


def _combined(kind: Kind, filed: list[Shape], asked: tuple[Shape, ...], path: Path) -> tuple[Shape, ...]:
    if kind == "ignore":  # these names reach no result, so they may repeat
        return (*named(kind, filed), *asked)
    try:
        return named(kind, [*filed, *asked])
    except ValueError as error:
        raise LabelError(f"{path}: does not go with the other shapes that were given. {error}") from None


def _note(
    path: Path, section: Section, kept: dict[Kind, list[Shape]], gives_way: bool, size_px: tuple[int, int]
) -> str:
    source = f"{path} [{section.heading}]" if section.heading else f"{path}"
    nouns = {"zone": "zone", "ignore": "ignored area", "line": "line"}
    counts = [counted(len(some), nouns[kind]) for kind, some in kept.items() if some]
    note = f"Used {source}: {', '.join(counts) or 'no shapes'}"
    if counts and section.size_px and section.size_px != size_px:
        note += ", scaled from {}x{} to {}x{}".format(*section.size_px, *size_px)
    return f"{note}. Its zones and lines gave way to those asked for." if gives_way else f"{note}."


@lru_cache(maxsize=1024)
def _in_picture(shape: Shape, width_px: int, height_px: int) -> bool:
    return bool(touching(np.array([[0, 0, height_px, width_px]]), shape)[0])
