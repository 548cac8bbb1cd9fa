"""Adding a shape to a zones file, or taking one out. The rest of the file stays as it was typed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from longwatch.clock.names import read_name
from longwatch.errors import LabelError
from longwatch.files import atomic_path
from longwatch.labels.text import read_text
from longwatch.places.shapes import Kind, Shape, named
from longwatch.places.zonefile import VERSION, heading_fits, parse, parts_below, section_for

Size = tuple[int, int]


def add_shape(
    path: Path, kind: Kind, shape: Shape, size_px: Size, camera: Sequence[Path], others: Sequence[Path]
) -> None:
    """Add to the section of a camera's first video, or to a new one that fits its videos and not the others.

    Raises:
        LabelError: The file is malformed, the name is taken, or no heading tells the camera from the others.
    """
    lines = read_text(path).splitlines() if path.exists() else [f"version {VERSION}"]
    shared, *sections = parse(path, "\n".join(lines))
    section = section_for(path, camera[0]) if path.exists() else None
    if section and section.heading:
        stop = next(
            (one.line_number - 1 for one in sections if one.line_number > section.line_number), len(lines)
        )
        while not lines[stop - 1].strip():
            stop -= 1
        drawn_px = section.size_px or size_px
    else:
        lines += ["", f"[{_heading(path, camera, others)}]"]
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


def _heading(path: Path, camera: Sequence[Path], others: Sequence[Path]) -> str:
    below = parts_below(path, camera[0])
    named_as = read_name(camera[0]).camera[:-1]
    folders = [part for part in below[:-1] if part in map(str.casefold, named_as)]
    words = [word for word in named_as if word.strip("-_. ") and word.casefold() in below[-1]]
    starts = [
        *(word.strip("-_. ") for word in words[:1]),
        f"*{'*'.join(words)}*",
        camera[0].stem,
        camera[0].name,
    ]
    choices = [
        *(["/".join(folders)] if folders else []),
        *starts,
        *("/".join([*folders, one]) for one in starts),
    ]
    ours, theirs = ([parts_below(path, video) for video in videos] for videos in (camera, others))

    def fits(heading: str) -> Callable[[list[str]], bool]:
        return lambda parts: heading_fits(heading, parts)

    for heading in (choice.replace("**", "*") for choice in choices):
        if all(map(fits(heading), ours)) and not any(map(fits(heading), theirs)):
            return heading
    raise LabelError(
        f"{path}: no heading was found for the camera of {camera[0].name} alone. Type one into the file."
    )


def _save(path: Path, lines: Sequence[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    parse(path, text)
    with atomic_path(path) as scratch:
        scratch.write_text(text, "utf-8")
