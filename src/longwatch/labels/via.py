"""VGG Image Annotator 3: projects and both CSV exports, in seconds."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from longwatch.labels.boxes import around
from longwatch.labels.cells import parse_seconds
from longwatch.labels.details import KEY, OWN_NAMES
from longwatch.labels.export import Export, Files
from longwatch.labels.header import standard_columns
from longwatch.labels.markup import json_bytes
from longwatch.labels.sheet import body_rows, find_header
from longwatch.labels.source import Source
from longwatch.labels.text import parse_json
from longwatch.types import Box

Json = Mapping[str, Any]

CSV_COLUMNS = ("metadata_id", "file_list", "temporal_")

_TEXT, _CHECKBOX = 1, 2
_VIDEO_FILE, _BY_FILE_URL = 4, 3
_INSTANT_SECONDS = 0.04


class _Entry(NamedTuple):
    origin: str
    video: Path
    times: Sequence[float]
    shape: Sequence[float]
    values: dict[str, str]


def read_via(source: Source, project: Json) -> None:
    entries = []
    for name, entry in project["metadata"].items():
        source.at(f"entry {name}")
        file = project["file"][str(project["view"][str(entry["vid"])]["fid_list"][0])]
        values = _values(entry["av"], project["attribute"])
        entries.append(_Entry(source.origin, source.video(file["fname"]), entry["z"], entry["xy"], values))
    _add(source, entries)
    source.restore(project.get(KEY))


def read_via_csv(source: Source, text: str) -> None:
    described = re.search(r"^# ATTRIBUTE = (\{.*\})", text, re.MULTILINE)
    attributes = parse_json(described[1], source) if described else None
    table = re.sub(r"^#(?: CSV_HEADER = |[^\r\n]*)", "", text, flags=re.MULTILINE)
    if '"{\\"' in table:  # as scripts write it
        table = table.replace('\\"', '""')
    sheet = find_header(
        table,
        source.path,
        lambda cells: "file_list" in map(str.lower, cells),
        "of VIA",
        "metadata_id,file_list,...",
    )
    names = [cell.lower() for cell in sheet.header]
    entries = []
    for origin, cells in body_rows(sheet, names.index("file_list")):
        source.origin, row = origin, dict(zip(names, cells, strict=False))
        files = row["file_list"]
        video = source.video(parse_json(files, source)[0] if files.startswith('["') else files)
        if "temporal_coordinates" in row:
            times, shape = (parse_json(row[f"{key}_coordinates"], source) for key in ("temporal", "spatial"))
        else:
            ends = (row[f"temporal_segment_{key}"] for key in ("start", "end"))
            parsed = (parse_seconds(cell, f"{origin}: time", frozenset(".,")) for cell in ends)
            times, shape = [seconds for seconds in parsed if seconds is not None], []
        values = parse_json(row["metadata"], source)
        if attributes is None and "temporal_coordinates" in row:
            raise ValueError("the line that begins '# ATTRIBUTE' is missing")
        entries.append(
            _Entry(origin, video, times, shape, _values(values, attributes) if attributes else values)
        )
    _add(source, entries)


def _values(chosen: Json, attributes: Json) -> dict[str, str]:
    """By attribute name, in the project's order, with the names of options in place of their ids."""
    values = {}
    for number in sorted(chosen, key=lambda number: (len(number), number)):
        attribute, text = attributes[number], str(chosen[number])
        options = attribute.get("options") or {}
        parts = text.split(",") if options and attribute.get("type") == _CHECKBOX else [text]
        values[attribute["aname"]] = ", ".join(options.get(part, part) for part in parts)
    return values


def _add(source: Source, entries: Sequence[_Entry]) -> None:
    timed = any(entry.times for entry in entries)
    for origin, video, times, shape, values in entries:
        source.origin = origin
        if timed and not times:
            source.notes.count("Left out: {} without a time.", "annotation")
            continue
        names = [name for name in values if name.lower() not in (*OWN_NAMES, "subject")]
        place = standard_columns(names).get("label")
        if place is None and names[1:]:
            source.notes.add(
                f"The attribute {names[0]!r} is taken for the label. To choose another, name it label."
            )
        label = values.pop(names[place or 0]) if names else None
        source.add(video, label, (times[0], times[-1]) if times else None, box=_box(shape), details=values)


def _box(shape: Sequence[float]) -> Box | None:
    match shape:
        case [2, x, y, w, h]:
            return around([x, y, x + w, y + h])
        case [3 | 4, x, y, *radii]:  # a circle or an ellipse
            return around([x - radii[0], y - radii[-1], x + radii[0], y + radii[-1]])
        case [_, *points] if points:
            return around(points)
    return None


def write_via(export: Export) -> Files:
    """Boxes go into an attribute, since the timeline hides a segment that has a shape."""
    numbers, metadata = {"label": "1"}, dict[str, object]()
    views = {str(number): video for number, video in enumerate(export.shown, 1)}
    for view, video in views.items():
        for one in export.shown[video]:
            span = one.lasting(_INSTANT_SECONDS)
            values = {
                numbers.setdefault(name, str(len(numbers) + 1)): text for name, text in one.details.items()
            }
            entry = {"vid": view, "flg": 0, "z": span, "xy": [], "av": values | {"1": one.label}}
            metadata[f"{view}_{len(metadata):08}"] = entry
    attribute = {
        "anchor_id": "FILE1_Z2_XY0",
        "type": _TEXT,
        "desc": "",
        "options": {},
        "default_option_id": "",
    }
    editors = (f"{kind}_metadata_editor_visible" for kind in ("file", "spatial", "temporal_segment"))
    project = {
        "project": {
            "pid": "__VIA_PROJECT_ID__",
            "rev": "__VIA_PROJECT_REV_ID__",
            "rev_timestamp": "__VIA_PROJECT_REV_TIMESTAMP__",
            "pname": export.path.stem,
            "creator": KEY,
            "created": 0,
            "vid_list": list(views),
        },
        "config": {
            "file": {"loc_prefix": dict.fromkeys("1234", "")},
            "ui": dict.fromkeys(editors, True)
            | {
                "file_content_align": "center",
                "spatial_region_label_attribute_id": "",
                "gtimeline_visible_row_count": "4",
            },
        },
        "attribute": {number: {"aname": name, **attribute} for name, number in numbers.items()},
        "file": {
            view: {"fid": view, "fname": export.name_of(video), "type": _VIDEO_FILE, "loc": _BY_FILE_URL}
            | {"src": video.absolute().as_uri()}
            for view, video in views.items()
        },
        "view": {view: {"fid_list": [view]} for view in views},
        "metadata": metadata,
        KEY: export.aside(),
    }
    return {export.path: json_bytes(project)}
