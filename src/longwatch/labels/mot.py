"""MOT tracks: frame from 1, id, left, top, width, height, flag, and then a class or world coordinates."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import LabelError
from longwatch.labels.boxes import enclosing
from longwatch.labels.cells import is_plain_number
from longwatch.labels.sheet import bare_rows
from longwatch.labels.source import Source
from longwatch.labels.text import expecting, read_text
from longwatch.types import Box


class Row(NamedTuple):
    """`frame` counts from 0. `track` and `kind` are -1 where unstated. `flag` may be a tracker's confidence."""

    frame: int
    track: int
    box: Box
    flag: float
    kind: int
    origin: str


def is_mot_row(cells: Sequence[str], *, commas: bool) -> bool:
    """Short rows of numbers without commas are other data sets'."""
    return (6 if commas else 9) <= len(cells) <= 10 and all(map(is_plain_number, cells[:2]))


def mot_rows(path: Path, text: str) -> list[Row]:
    """The rows, without those that a flag of 0 says to ignore."""
    rows = []
    for origin, cells in bare_rows(text, path):
        with expecting(
            origin, "a MOT row", "Write frame,id,left,top,width,height, or give the file a header."
        ):
            frame, track, x, y, w, h, *rest = map(float, cells)
            if frame % 1 or frame < 0:
                raise ValueError(f"frame {frame:g} is no whole number")
            if not math.isfinite(x + y + w + h):
                raise ValueError("a coordinate is no finite number")
            if rest[:1] != [0]:
                flag, kind = rest[0] if rest else 1, int(rest[1]) if len(rest) == 3 else -1
                rows.append(Row(int(frame) - 1, max(-1, int(track)), Box(x, y, w, h), flag, kind, origin))
    if not rows:
        raise LabelError(
            f"{path}: every row has 0 in its seventh column, which in MOT means 'ignore'. Write 1 there."
        )
    return rows


def class_names(path: Path) -> dict[int, str]:
    names = path.with_name("labels.txt")
    return dict(enumerate(read_text(names).splitlines(), 1)) if names.is_file() and names != path else {}


def read_mot(source: Source, text: str) -> None:
    """Each unbroken stretch of a track is an event, named after its class."""
    rows, names, info = mot_rows(source.path, text), class_names(source.path), _sequence_info(source.path)
    folder = source.path.absolute().parent
    sequence = (folder.parent if folder.name in ("gt", "det") else folder).name
    video = source.unnamed_video(info.get("name", ""), sequence if source.path.stem in ("gt", "det") else "")
    fps, guessed = float(info.get("framerate", 0)), any(row.flag != 1 for row in rows)
    shift = int(any(row.frame < 0 for row in rows))  # Some files count from 0.
    tracks = defaultdict(list)
    for row in sorted(rows):
        tracks[row.track if row.track >= 0 else row.origin, row.kind].append(row)
    step = math.gcd(*(b.frame - a.frame for track in tracks.values() for a, b in pairwise(track))) or 1
    for track in tracks.values():
        for run in _unbroken(track, step):
            first = run[0]
            source.origin = first.origin
            source.add(
                video,
                names.get(first.kind, "object" if first.kind < 0 else f"class {first.kind}"),
                source.span(video, first.frame + shift, run[-1].frame + shift + step, fps),
                score=sum(1.0 if row.flag == -1 else row.flag for row in run) / len(run) if guessed else None,
                box=enclosing([row.box for row in run]),
                extra={"track": first.track if first.track >= 0 else ""},
            )
    if not guessed:
        frames = [row.frame + shift for row in rows]
        source.watched(video, [source.span(video, min(frames), max(frames) + step, fps)])


def _unbroken(track: list[Row], step: int) -> Iterator[list[Row]]:
    for _, run in groupby(enumerate(track), lambda one: one[1].frame - one[0] * step):
        yield [row for _, row in run]


def _sequence_info(path: Path) -> dict[str, str]:
    folder = path.absolute().parent
    for place in [folder, *([folder.parent] if folder.name in ("gt", "det") else [])]:
        if (info := place / "seqinfo.ini").is_file():
            pairs = (line.partition("=") for line in read_text(info).splitlines())
            return {key.strip().lower(): value.strip() for key, _, value in pairs}
    return {}
