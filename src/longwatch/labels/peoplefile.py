"""One file of people's boxes, in any of its formats."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels import cvat
from longwatch.labels.cells import decimal_marks, parse_number, parse_seconds
from longwatch.labels.collective import read_collective
from longwatch.labels.header import match_columns
from longwatch.labels.marks import Mark, Marks, is_person
from longwatch.labels.mot import class_names, mot_rows
from longwatch.labels.paths import Locator
from longwatch.labels.sheet import body_rows, find_header
from longwatch.labels.text import expecting, numbered_lines, parse_xml, read_text
from longwatch.types import Box

_SYNONYMS = {
    "video": "video file filename videofile videoname path clip",
    "time": "time seconds second timestamp t",
    "frame": "frame framenumber frameid frameindex",
    "track": "track trackid id person personid subject",
    "x": "x left bbleft",
    "y": "y top bbtop",
    "w": "w width bbwidth",
    "h": "h height bbheight",
}
_MOT_PEOPLE = {-1, 1, 2, 7}
"""Unstated, pedestrian, person on a vehicle, and static person."""


def read_people_file(path: Path) -> dict[Path | None, Marks]:
    """The marks of each video that the file names, or under None if it names none."""
    text = read_text(path)
    _, first = next(numbered_lines(path, text), ("", ""))
    if not first:
        raise LabelError(f"{path}: is empty. If nobody is in the video, write just the header time,x,y,w,h.")
    if first.lstrip().startswith("<"):
        rows = list(_cvat_people(path, text))
    elif not re.fullmatch(r"[-+\d.,eE\s]*", first):
        return _read_table(path, text)
    elif "," not in first and len(first.split()) == 7:
        rows = [mark for mark, _ in read_collective(path, text)]
    else:
        rows = _mot_people(path, text)
    return {None: Marks.of(path, rows, in_frames=True)}


def _cvat_people(path: Path, text: str) -> Iterator[Mark]:
    """The tracks labelled as people or, if there are none, all tracks of boxes."""
    tracks = parse_xml(text.lstrip().encode(), path, "a CVAT file").findall("track[box]")
    if not tracks:
        raise LabelError(f"{path}: holds no track of boxes. {cvat.REMEDY}")
    with expecting(path, "a CVAT file", cvat.REMEDY):
        for track in [track for track in tracks if is_person(track.get("label", ""))] or tracks:
            for shape in track.findall("box"):
                if shape.get("outside") != "1":
                    yield Mark(float(shape.attrib["frame"]), track.get("id", ""), *next(cvat.boxes_of(shape)))


def _mot_people(path: Path, text: str) -> list[Mark]:
    rows, names = mot_rows(path, text), class_names(path)
    wanted = {kind for kind, name in names.items() if is_person(name)} if names else _MOT_PEOPLE
    # Where no class is a person's, the subjects are something else, such as mice.
    people = [row for row in rows if row.kind in wanted] or rows
    return [Mark(row.frame, "" if row.track < 0 else str(row.track), *row.box) for row in people]


def _read_table(path: Path, text: str) -> dict[Path | None, Marks]:
    def fits(cells: Sequence[str]) -> bool:
        found = match_columns(cells, _SYNONYMS).keys()
        return found >= set(Box._fields) and bool(found & {"time", "frame"})

    table = find_header(text, path, fits, "x, y, w, h and time or frame", "video,time,track,x,y,w,h")
    columns, locate = match_columns(table.header, _SYNONYMS), Locator(path, None)
    rows = [
        (origin, {name: cells[at] for name, at in columns.items()})
        for origin, cells in body_rows(table, columns["w"])
    ]
    clock, parse = ("time", parse_seconds) if "time" in columns else ("frame", parse_number)
    points = decimal_marks(
        (cells[name] for _, cells in rows for name in (clock, *Box._fields)), table.separator
    )
    by_video: dict[Path | None, list[Mark]] = {} if "video" in columns else {None: []}
    for origin, cells in rows:
        if cells.get("video") == "":
            raise LabelError(f"{origin}: names no video. Give the video in every row.")
        marks = by_video.setdefault(locate(cells["video"], origin) if "video" in cells else None, [])
        sides = [
            side
            for name in Box._fields
            if (side := parse_number(cells[name], f"{origin}: {name}", points)) is not None
        ]
        time = parse(cells[clock], f"{origin}: {clock}", points)
        if sides and (time is None or len(sides) < 4):
            raise LabelError(f"{origin}: is incomplete. Give {clock}, x, y, w and h.")
        if sides and time is not None:
            marks.append(Mark(time, re.sub(r"^(\d+)[.,]0+$|^-1$", r"\1", cells.get("track", "")), *sides))
    return {video: Marks.of(path, marks, in_frames=clock == "frame") for video, marks in by_video.items()}
