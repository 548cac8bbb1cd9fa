"""DeepEthogram: a row for each frame and a column for each behaviour. 1 is present, 0 absent, -1 not labelled."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from longwatch.errors import LabelError
from longwatch.labels.cells import parse_number
from longwatch.labels.sheet import Sheet, body_rows
from longwatch.labels.source import Source

_STATES = {text + decimals: int(text) for text in ("1", "0", "-1") for decimals in ("", ".0", ",0")}
_INDEX = ("", "unnamed: 0", "frame", "index")


def is_deepethogram(header: Sequence[str]) -> bool:
    names = [cell.lower() for cell in header]
    return "background" in names or (
        names[:1] in ([""], ["unnamed: 0"]) and len(names) > 1 and all(names[1:])
    )


def read_deepethogram(source: Source, sheet: Sheet) -> None:
    indexed = sheet.header[0].lower() in _INDEX
    named = [(at, name) for at, name in enumerate(sheet.header) if name and at >= indexed]
    behaviours = {name: at for at, name in named if name.lower() != "background"}
    frames, origins = list[tuple[int, ...]](), []
    for origin, cells in body_rows(sheet, named[-1][0]):
        if indexed and parse_number(cells[0], f"{origin}: frame", frozenset(".,")) != len(frames):
            raise LabelError(
                f"{origin}: has frame {cells[0]!r}, not {len(frames)}. Give every frame a row, from 0."
            )
        if odd := [cells[at] for at in behaviours.values() if cells[at] not in _STATES]:
            raise LabelError(f"{origin}: {odd[0]!r} is not understood. Write 1, 0, or -1 for not labelled.")
        frames.append(tuple(_STATES[cells[at]] for at in behaviours.values()))
        origins.append(origin)
    if not frames or not behaviours:
        raise ValueError("it has no frames, or no behaviours")
    name, _, kind = source.path.stem.rpartition("_")
    video = source.video(name) if name and kind in ("labels", "predictions") else source.unnamed_video()
    if (own := source.media.own_frames(video)) and len(own.starts_seconds) != len(frames):
        source.notes.add(f"It has {len(frames)} frames, and {video.name} has {len(own.starts_seconds)}.")
    # The program's own output has the same layout, and differs only in its name.
    score = 1.0 if kind == "predictions" else None
    for column, label in enumerate(behaviours):
        for first, stop in _runs(states[column] == 1 for states in frames):
            source.origin = origins[first]
            source.add(video, label, source.span(video, first, stop), score=score)
    if score is None:
        source.watched(
            video, (source.span(video, *run) for run in _runs(-1 not in states for states in frames))
        )


def _runs(flags: Iterable[bool]) -> Iterator[tuple[int, int]]:
    stop = 0
    for flag, run in groupby(flags):
        first, stop = stop, stop + len(list(run))
        if flag:
            yield first, stop
