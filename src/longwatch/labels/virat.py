"""VIRAT 2.0 events files: a line for each event and frame, counted from 0 with the last included."""

import re
from collections import defaultdict
from pathlib import Path

from longwatch.labels.boxes import enclosing
from longwatch.labels.paths import absolute
from longwatch.labels.source import Source
from longwatch.labels.text import expecting, numbered_lines, read_text
from longwatch.types import Box, Event, StrPath

EVENT_TYPES = {
    1: "load_vehicle",
    2: "unload_vehicle",
    3: "open_trunk",
    4: "close_trunk",
    5: "get_in",
    6: "get_out",
    7: "gesture",
    8: "dig",
    9: "carry",
    10: "run",
    11: "enter_building",
    12: "leave_building",
}
ROW = re.compile(r" *(?:-?\d+ +){6,}-?\d+\s*")
"""Also fits the set's mapping and objects files, so that they are refused by name."""


def read_virat(source: StrPath, video: StrPath, frames_per_second: float) -> list[Event]:
    """The events of one video's `.viratdata.events.txt`, each in the box that encloses all its frames."""
    opened = Source.alone(Path(source), fps=frames_per_second)
    _add_events(opened, read_text(opened.path), absolute(Path(video)))
    return opened.events


def read_virat_file(source: Source, text: str) -> None:
    name, marked, _ = source.path.name.partition(".viratdata")
    video = source.video(name) if marked else source.unnamed_video()
    _add_events(source, text, video)
    source.watched(video)


def _add_events(source: Source, text: str, video: Path) -> None:
    boxes, origins = defaultdict(list), dict[tuple[int, str, int, int], str]()
    for origin, line in numbered_lines(source.path, text):
        with expecting(origin, "ten whole numbers with a type of 1 to 12", "Give a VIRAT 2.0 events file."):
            number, kind, _, first, last, _, x, y, w, h = map(int, line.split())
            if kind not in EVENT_TYPES or not 0 <= first <= last:
                raise ValueError(f"type {kind}, frames {first} to {last}")
        key = number, EVENT_TYPES[kind], first, last
        boxes[key].append(Box(x, y, w, h))
        origins.setdefault(key, origin)
    if boxes and all(max(box) <= 1 for frames in boxes.values() for box in frames):
        raise ValueError("it is a mapping file, with flags for boxes")
    for key, source.origin in origins.items():
        _, label, first, last = key
        source.add(video, label, source.span(video, first, last + 1), box=enclosing(boxes[key]))
