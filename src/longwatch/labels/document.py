"""Results as JSON, and the account that lies beside a CSV. The two differ only in holding events."""

import json
import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from longwatch.errors import LabelError
from longwatch.labels.rows import COLUMNS, Locate, event_from, round_seconds, row_of
from longwatch.labels.text import expecting
from longwatch.types import Crossings, Event, Outline, Reading, Results, UnreadSpan

FORMAT_VERSION = 1
RESULTS_FORMAT = "longwatch-results"
ACCOUNT_FORMAT = "longwatch-account"


def account_path(table: Path) -> Path:
    """Tables of one name in several formats each have their own."""
    name = table.stem if table.suffix.lower() == ".csv" else table.name
    return table.with_name(f"{name}.account.json")


def dump_document(results: Results, name_of: Callable[[Path], str], kind: str) -> bytes:
    """A list's items get a line each. `indent` would give every number one, and bypasses json's C encoder."""
    encode = json.JSONEncoder(allow_nan=False).encode

    def laid_out(value: object) -> str:
        if value and isinstance(value, list):
            return "[\n  " + ",\n  ".join(map(encode, value)) + "\n ]"
        return encode(value)

    entries = (f' "{key}": {laid_out(value)}' for key, value in document_of(results, name_of, kind).items())
    return ("{\n" + ",\n".join(entries) + "\n}\n").encode()


def document_of(results: Results, name_of: Callable[[Path], str], kind: str) -> dict[str, object]:
    document: dict[str, object] = {"format": kind, "format_version": FORMAT_VERSION}
    if kind == RESULTS_FORMAT:
        document["events"] = [
            row_of(event, name_of(event.video)) | {"verdict": event.verdict, "extra": dict(event.extra)}
            for event in results
        ]
    document["account"] = [
        {
            "video": name_of(reading.video),
            "duration": round_seconds(reading.duration_seconds),
            "clock_start": reading.clock_start and reading.clock_start.isoformat(timespec="milliseconds"),
            "clock_source": reading.clock_source,
            "read": round_seconds(reading.read_seconds),
            "idle": round_seconds(reading.idle_seconds),
            "unread": [
                {"start": round_seconds(start), "end": round_seconds(end), "reason": reason}
                for start, end, reason in reading.unread
            ],
            "unasked": [
                {"start": round_seconds(start), "end": round_seconds(end)} for start, end in reading.unasked
            ],
            "error": reading.error,
            "notes": reading.notes,
        }
        | _outlines_entry(reading)
        for reading in results.account
    ]
    totals = results.totals
    document["totals"] = {
        "videos": totals.n_videos,
        "failed": totals.n_failed,
        "read": round_seconds(totals.read_seconds),
        "idle": round_seconds(totals.idle_seconds),
        "unread": round_seconds(totals.unread_seconds),
        "unasked": round_seconds(totals.unasked_seconds),
    }
    document["crossings"] = [
        {"line": line, "direction": direction, "count": count} for line, direction, count in results.crossings
    ]
    return document


def _outlines_entry(reading: Reading) -> dict[str, object]:
    outlines = [
        {"kind": kind, "name": name, "points": " ".join(f"{x:g},{y:g}" for x, y in points)}
        for kind, name, points in reading.outlines
    ]
    return {"outlines": outlines} if outlines else {}


def results_of(document: Any, path: Path, locate: Locate, kind: str) -> Results:  # noqa: ANN401
    if kind == RESULTS_FORMAT:
        what, remedy = "a longwatch result file", "Give the table or the .json of the events."
    else:
        what, remedy = "a longwatch account", "Delete it, or write the results again."
    with expecting(path, what, remedy):
        if document["format"] != kind:
            raise ValueError(f"its format is {document['format']!r}")
        if document["format_version"] > FORMAT_VERSION:
            raise LabelError(
                f"{path}: has format version {document['format_version']}, and this longwatch reads up to "
                f"{FORMAT_VERSION}. Upgrade longwatch."
            )
        rows = document["events"] if kind == RESULTS_FORMAT else []
        return Results(
            tuple(_event(row, f"{path.name}, event {number}", locate) for number, row in enumerate(rows, 1)),
            tuple(_reading(entry, path.name, locate) for entry in document.get("account", ())),
            tuple(
                Crossings(str(entry["line"]), str(entry["direction"]), int(entry["count"]))
                for entry in document.get("crossings", ())
            ),
        )


def _event(row: dict[str, Any], origin: str, locate: Locate) -> Event:
    cells = {name: str(row[name]) for name in (*COLUMNS, "verdict") if row.get(name) is not None}
    extra = {name: str(value) for name, value in (row.get("extra") or {}).items()}
    return event_from(cells, extra, origin, locate, frozenset("."))


def _reading(entry: dict[str, Any], origin: str, locate: Locate) -> Reading:
    duration_seconds = float(entry["duration"])
    unread = tuple(
        UnreadSpan(float(span["start"]), float(span["end"]), span["reason"])
        for span in entry.get("unread", ())
    )
    unasked = tuple((float(span["start"]), float(span["end"])) for span in entry.get("unasked", ()))
    idle_seconds = None if entry.get("idle") is None else float(entry["idle"])
    spans = [(0, duration_seconds), (0, idle_seconds or 0), *unasked, *(span[:2] for span in unread)]
    if not all(0 <= start <= end < math.inf for start, end in spans):
        raise ValueError(f"the times of {entry['video']!r} are impossible")
    return Reading(
        video=locate(entry["video"], origin),
        duration_seconds=duration_seconds,
        unread=unread,
        unasked=unasked,
        idle_seconds=idle_seconds,
        clock_start=datetime.fromisoformat(entry["clock_start"]) if entry.get("clock_start") else None,
        clock_source=entry.get("clock_source"),
        error=entry.get("error"),
        notes=tuple(entry.get("notes", ())),
        outlines=tuple(map(_outline, entry.get("outlines", ()))),
    )


def _outline(entry: dict[str, str]) -> Outline:
    points = tuple((float(x), float(y)) for x, y in (point.split(",") for point in entry["points"].split()))
    if not points or not all(math.isfinite(x + y) for x, y in points):
        raise ValueError(f"the points of {entry['name']!r} are impossible")
    return Outline(str(entry["kind"]), str(entry["name"]), points)
