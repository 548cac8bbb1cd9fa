"""AVA: video, second, corners from 0 to 1, action, and then a person or a score. There is no header."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from longwatch.labels.boxes import around, enclosing
from longwatch.labels.cells import is_plain_number
from longwatch.labels.sheet import bare_rows
from longwatch.labels.source import Source
from longwatch.labels.text import read_text
from longwatch.spans import Span, join_spans
from longwatch.types import Box


def is_ava_row(cells: Sequence[str]) -> bool:
    numeric = len(cells) in (7, 8) and all(map(is_plain_number, cells[1:]))
    return numeric and all(abs(float(share)) < 2 for share in cells[2:6])


def read_ava(source: Source, text: str) -> None:
    """A keyframe stands for the second around it. A person's action is joined over consecutive ones."""
    rows = list(bare_rows(text, source.path))
    guessed = any(cells[7:] and not re.fullmatch(r"\d+", cells[7]) for _, cells in rows)
    names, keyframes = _action_names(source), defaultdict[Path, list[Span]](list)
    tracks = defaultdict[tuple[Path, int, str, str], list[tuple[Span, Box, str]]](list)
    for origin, cells in rows:
        source.origin = origin
        video, second = source.video(cells[0]), float(cells[1])
        keyframes[video].append(span := (max(0.0, second - 0.5), second + 0.5))
        if any(cells[2:]):
            x1, y1, x2, y2, action, last = cells[2:] if cells[7:] else [*cells[2:], ""]
            alone = origin if guessed or not last else ""
            tracks[video, int(action), last, alone].append(
                (span, around([*map(float, (x1, y1, x2, y2))]), origin)
            )
    for (video, number, last, _), marks in tracks.items():
        marks.sort(reverse=True)
        for span in join_spans(mark[0] for mark in marks):
            source.origin, boxes = marks[-1][2], []
            while marks and marks[-1][0][1] <= span[1]:
                boxes.append(marks.pop()[1])
            source.add(
                video,
                names.get(number, f"action {number}"),
                span,
                score=float(last) if guessed else None,
                shares=enclosing(boxes),
                extra={} if guessed else {"person": last},
            )
    for video, spans in () if guessed else keyframes.items():
        source.watched(video, spans)


def _action_names(source: Source) -> dict[int, str]:
    names = {}
    for path in sorted(source.path.parent.glob("*.pbtxt*")):
        for entry in read_text(path).split("}"):
            if (name := re.search(r'name: *"(.*)"', entry)) and (number := re.search(r"id: *(\d+)", entry)):
                names[int(number[1])] = name[1]
    if not names:
        source.notes.add("Its actions are named by number. For their names, put AVA's .pbtxt list beside it.")
    return names
