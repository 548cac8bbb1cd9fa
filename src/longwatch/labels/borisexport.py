"""BORIS's aggregated and tabular exports, in the layouts of old and new versions."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

from longwatch.errors import LabelError
from longwatch.labels.boris import Entry, Observations, Played, end_to_end, paired, playlist_of
from longwatch.labels.cells import parse_number, parse_seconds
from longwatch.labels.header import squeeze
from longwatch.labels.names import fold
from longwatch.labels.sheet import Sheet, body_rows, records
from longwatch.labels.source import Source
from longwatch.labels.text import read_json

Row = Mapping[str, str]

_OWN_COLUMN = re.compile(
    r"observation(id|date|type|duration.*)|description|source|time(offsets)?|(coding|total)(duration|length)"
    r"|media(file|duration).*|fps.*|subject|behavior(type|alcategory)?|modifiers?\d*|status|(start|stop|duration)s"
    r"|image.*|comment.*|"
)
_MARKS = frozenset(".,")
"""BORIS never groups digits, so either mark is a decimal one."""
_UNSTATED = ("No focal subject", "Not defined", "Not found", "NA")


def is_boris_export(header: Sequence[str]) -> bool:
    names = set(map(squeeze, header))
    marks = ({"behavior"}, {"observationid", "mediafilepath"}, {"behaviortype", "status"}, {"time", "starts"})
    return all(names & mark for mark in marks)


def read_boris_export(source: Source, sheet: Sheet) -> None:
    names = [squeeze(cell) for cell in sheet.header]
    variables = {cell: at for at, cell in enumerate(sheet.header) if not _OWN_COLUMN.fullmatch(names[at])}
    shared, files, above = _preamble(sheet)
    rows: dict[str, list[tuple[str, Row, Row]]] = defaultdict(list)
    for origin, cells in body_rows(sheet, names.index("behavior")):
        row = shared | {
            name: "" if cell in _UNSTATED else cell for name, cell in zip(names, cells, strict=False)
        }
        extra = above | {name: cells[at] for name, at in variables.items()}
        rows[row.get("observationid", "")].append((origin, row, extra))
    reader, observations = _Reader(source), Observations(source)
    for name, group in rows.items():
        source.origin = group[0][0]
        playlist = reader.playlist(name, [row for _, row, _ in group], files)
        ends = [reader.entries(*one) for one in group] if playlist else []
        if "starts" in names:
            observations.add(name, playlist, ends, [])
        else:
            observations.add(name, playlist, *paired(first for first, _ in ends))


def _preamble(sheet: Sheet) -> tuple[dict[str, str], list[str], dict[str, str]]:
    """What the old tabular layout says above its header: for every row, the first player's files, the variables."""
    above = islice(records(sheet.text, sheet.separator, sheet.path), sheet.header_number - 1)
    pairs = [(cells[0], cells[1]) for _, cells in above if len(cells) > 1 and cells[0]]
    keys = [squeeze(key) for key, _ in pairs]
    said = {
        key: pair[1] for key, pair in zip(keys, pairs, strict=True) if key in ("observationid", "timeoffsets")
    }
    files = [value for key, value in pairs if squeeze(key) == "player1"]
    return said, files, dict(pairs[keys.index("variable") + 1 :] if "variable" in keys else ())


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._projects = cache(self._observations_beside)

    def entries(self, origin: str, row: Row, variables: Row) -> tuple[Entry, Entry]:
        """A row's start and stop; they are one in the tabular layout, and for a point."""
        kind = fold(row.get("behaviortype") or row.get("status", "")).upper()
        if kind not in (("POINT", "STATE") if "starts" in row else ("POINT", "START", "STOP")):
            raise LabelError(f"{origin}: the type {kind!r} is not understood. Export the events again.")
        first = Entry(
            self._seconds(row.get("starts", row.get("time", "")), f"{origin}: time"),
            kind,
            row["behavior"],
            row.get("subject", ""),
            "|".join(cell for name, cell in row.items() if re.fullmatch(r"modifiers?\d*", name)).rstrip("|"),
            row.get("commentstart", row.get("comment", "")),
            {"category": row.get("behavioralcategory"), **variables},
            origin,
        )
        if kind != "STATE":
            return first, first
        stop = self._seconds(row["stops"], f"{origin}: stop")
        return first, first._replace(seconds=stop, comment=row.get("commentstop", ""))

    def _seconds(self, cell: str, where: str) -> float:
        # With a negative time offset, times are negative too.
        seconds = (parse_seconds if ":" in cell else parse_number)(cell, where, _MARKS)
        if seconds is None:
            raise LabelError(f"{where} is missing. Give the event its times in BORIS, and export it again.")
        return seconds

    def playlist(self, name: str, rows: Sequence[Row], files: Sequence[str]) -> list[Played]:
        row, source = rows[0], self._source
        if re.search("live|image|picture", row.get("observationtype", ""), re.IGNORECASE):
            return []
        offset_seconds = self._seconds(row.get("timeoffsets") or "0", f"{source}: time offset")
        if row.get("source"):
            files = re.sub(r"^player #1:\s*", "", row["source"].split("|")[0]).split(";")
            if row.get("mediadurations"):
                cells = row["mediadurations"].split("|")[0].split(";")
                lengths = [parse_number(cell.strip(), f"{source}: duration", _MARKS) for cell in cells]
                if len(lengths) != len(files):
                    raise ValueError("its files and their durations differ in number")
                return end_to_end(files, lengths, offset_seconds)
        named = (one.get("mediafile") or one.get("mediafilepath") or one.get("mediafilename") for one in rows)
        listed, files = (
            bool(files),
            files or [file for file in dict.fromkeys(named) if file and file != "LIVE"],
        )
        if not files or (listed and len(files) == 1):
            return end_to_end(files, [None] * len(files), offset_seconds)
        return self._from_project(name, files) or self._from_videos(row, files, listed, offset_seconds)

    def _from_project(self, name: str, files: Sequence[str]) -> list[Played]:
        for observations in self._projects():
            playlist = playlist_of(observations[name]) if name in observations else []
            if {one.name for one in playlist}.issuperset(files):
                return playlist
        return []

    def _observations_beside(self) -> list[Mapping[str, Any]]:
        found = []
        for path in sorted(self._source.path.parent.glob("*.boris")):
            with suppress(LabelError):
                found.append(read_json(path).get("observations", {}))
        return found

    def _from_videos(
        self, row: Row, files: Sequence[str], listed: bool, offset_seconds: float
    ) -> list[Played]:
        """An old export gives only the total length, and may name only the files that hold an event."""
        source = self._source
        lengths = [source.media.duration_seconds(source.video(file)) for file in files]
        total = parse_number(row.get("totallength", ""), f"{source}: total length", _MARKS)
        unnamed = not listed and total and not math.isclose(sum(filter(None, lengths)), total, abs_tol=1)
        if None in lengths[:-1] or (unnamed and None not in lengths):
            raise LabelError(
                f"{source}: its times run on over several files, whose lengths it does not give. "
                "Give the .boris project instead, or put that beside it, or give all the videos with --videos."
            )
        if not listed:
            source.notes.add(
                "It gives no time offset or list of files, so its times are taken as they stand."
            )
        return end_to_end(files, lengths, offset_seconds)
