"""Adding a shape to a zones file, or taking one out. The rest of the file stays as it was typed."""

from collections.abc import Sequence
from pathlib import Path

from longwatch.clock.names import read_name
from longwatch.errors import LabelError
from longwatch.files import atomic_path
from longwatch.labels.text import read_text
from longwatch.places.shapes import Kind, Shape, named
from longwatch.places.zonefile import VERSION, heading_fits, parse, parts_below, section_for

Size = tuple[int, int]


def add_shape(
    path: Path, kind: Kind, shape: Shape, size_px: Size, video: Path, videos: Sequence[Path]
) -> None:
    """Add to a video's section, or to a new one that fits those of `videos` that are from its camera.

    Raises:
        LabelError: The file is malformed, or the name is taken.
    """
    lines = read_text(path).splitlines() if path.exists() else [f"version {VERSION}"]
    shared, *sections = parse(path, "\n".join(lines))
    section = section_for(path, video) if path.exists() else None
    if section and section.heading:
        stop = next(
            (one.line_number - 1 for one in sections if one.line_number > section.line_number), len(lines)
        )
        while not lines[stop - 1].strip():
            stop -= 1
        drawn_px = section.size_px or size_px
    else:
        lines += ["", f"[{_heading(path, video, videos)}]"]
        if any(shared.shapes.values()):
            drawn_px = shared.size_px or size_px
        else:
            drawn_px = size_px
            lines.append("size {}x{}".format(*size_px))
        stop = len(lines)
    try:
        shape = named(kind, [*(section or shared).shapes[kind], shape])[-1]
    except ValueError as error:
        raise LabelError(f"{path}: {error}") from None
    x_zoom, y_zoom = (drawn / own for drawn, own in zip(drawn_px, size_px, strict=True))
    points = " ".join(f"({x * x_zoom:.0f},{y * y_zoom:.0f})" for x, y in shape.points_xy)
    lines.insert(stop, f"{kind} {shape.name} = {points}")
    _save(path, lines)


def remove_shape(path: Path, kind: Kind, name: str, video: Path) -> None:
    """Turn a shape's line into a comment, so that it can be had back. One that cameras share goes for all."""
    section, lines = section_for(path, video), read_text(path).splitlines()
    for shape in named(kind, section.shapes[kind]) if section else ():
        if shape.name == name:
            number = int(shape.origin.rpartition(" ")[2]) - 1
            lines[number] = f"# {lines[number]}"
    _save(path, lines)


def _heading(path: Path, video: Path, videos: Sequence[Path]) -> str:
    below, camera = parts_below(path, video), read_name(video).camera[:-1]
    folders = [part for part in below[:-1] if part in map(str.casefold, camera)]
    words = [
        word
        for word in camera
        if word.strip("-_. ") and word.casefold() in below[-1] and word not in video.parts
    ]
    starts = [*(word.strip("-_. ") for word in words[:1]), "*".join(["", *words, ""])]
    choices = ["/".join(folders), *starts, *("/".join([*folders, start]) for start in starts)]
    ours = [
        (parts_below(path, other), read_name(other).camera[:-1] == camera)
        for other in videos
        if path.parent in other.parents
    ]
    for heading in filter(None, choices):
        if all(heading_fits(heading, parts) == wanted for parts, wanted in ours):
            return heading
    # A camera whose files have no prefix cannot be told from its neighbours, but each of its files can.
    return "/".join(below)


def _save(path: Path, lines: Sequence[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    parse(path, text)
    with atomic_path(path) as scratch:
        scratch.write_text(text, "utf-8")
