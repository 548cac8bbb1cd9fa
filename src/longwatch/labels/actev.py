"""NIST ActEV reference and system-output files: frames from 1, the last excluded."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from longwatch.labels.boxes import enclosing
from longwatch.labels.details import KEY
from longwatch.labels.export import Export, Files
from longwatch.labels.markup import json_bytes
from longwatch.labels.media import checked_rate
from longwatch.labels.numbering import UniqueNames
from longwatch.labels.source import Source
from longwatch.labels.text import expecting, read_json
from longwatch.spans import other_spans
from longwatch.types import Box, Reading, Results, StrPath, UnreadSpan


class _Indexed(NamedTuple):
    fps: float
    selected: list[tuple[int, int]]


def read_actev(source: StrPath, file_index: StrPath, *, videos: StrPath | None = None) -> Results:
    """The activities, an event for each stretch, with the index's selected frames as the account.

    As in NIST's scorer, an activity that is not wholly within the selected frames is dropped.
    """
    opened, index = Source.alone(Path(source), videos), _read_index(Path(file_index))
    with expecting(opened, "an ActEV file that fits its index", f"Check it against {Path(file_index).name}."):
        _add_activities(opened, read_json(opened.path), index, {})
        account = [_reading(opened, opened.video(name), entry) for name, entry in index.items()]
    return Results(tuple(opened.events), tuple(account))


def read_actev_file(source: Source, document: Mapping[str, Any]) -> None:
    """A reference says that its frames are fully labelled; a system's output, that they were searched."""
    aside = source.restore(document.get(KEY))
    names = {
        *document.get("filesProcessed", ()),
        *(n for one in document["activities"] for n in one["localization"]),
    }
    index = {} if aside else _index_beside(source.path, names)
    _add_activities(source, document, index, aside)
    report = document.get("processingReport", {}).get("fileStatuses", {})
    guessed = bool(report) or any("presenceConf" in one for one in document["activities"])
    for name in () if aside else sorted(names):
        video = source.video(name)
        if not guessed and name in index:
            source.watched(video, _selected(source, video, index[name]))
        elif not guessed:
            source.watched(video)
        elif (status := report.get(name, {})).get("status", "success") != "success":
            source.notes.count("The system failed on {}.", "video")
            source.account.append(
                Reading(video=video, error=f"{name}: was not processed ({status.get('message')}).")
            )
        elif name in index:
            source.account.append(_reading(source, video, index[name]))
        elif duration_seconds := source.media.duration_seconds(video):
            source.account.append(Reading(video=video, duration_seconds=duration_seconds))


def _read_index(path: Path) -> dict[str, _Indexed]:
    with expecting(path, "an ActEV file index", "Give the file-index.json of these activities."):
        return {
            name: _Indexed(checked_rate(entry["framerate"]), _stretches(entry["selected"]))
            for name, entry in read_json(path).items()
        }


def _index_beside(path: Path, names: set[str]) -> dict[str, _Indexed]:
    """From the `file-index.json` whose own name begins with the most of this file's."""
    indexes = {
        one.name.removesuffix("file-index.json")[:-1]: one for one in path.parent.glob("*file-index.json")
    }
    for stem in sorted(filter(path.name.startswith, indexes), key=len, reverse=True):
        if (index := _read_index(indexes[stem])).keys() >= names:
            return index
    return {}


def _add_activities(
    source: Source, document: Mapping[str, Any], index: Mapping[str, _Indexed], aside: Mapping[str, Any]
) -> None:
    activities = document["activities"]
    # Some files count from 0, and only a frame 0 gives them away.
    zero = any("0" in signal for activity in activities for signal in activity["localization"].values())
    for activity in activities:
        source.at(f"activity {activity['activityID']}")
        for name, signal in activity["localization"].items():
            stretches = _stretches(signal)
            video = source.video(aside.get("videos", {}).get(name, name))
            fps, selected = index[name] if index else (aside.get("fps", {}).get(name), [])
            if index and not all(
                any(a <= on + zero and off + zero <= b for a, b in selected) for on, off in stretches
            ):
                source.notes.count("Left out: {} not wholly within the index's selected frames.")
                continue
            for on, off in stretches:
                source.add(
                    video,
                    activity["activity"],
                    source.span(video, on + zero - 1, off + zero - 1, fps),
                    score=float(activity["presenceConf"]) if "presenceConf" in activity else None,
                    box=enclosing(list(_boxes(activity, name, on, off))),
                    details=activity.get(KEY),
                )


def _in_order(signal: dict[str, Any]) -> list[tuple[int, Any]]:
    return [(int(frame), signal[frame]) for frame in sorted(signal, key=int)]


def _stretches(signal: dict[str, int]) -> list[tuple[int, int]]:
    """The frames at which a signal switches on and off again."""
    steps = ((frame, int(state)) for frame, state in _in_order(signal))
    switches = [next(run) for _, run in groupby(steps, key=lambda step: step[1])]
    if switches[-1][1]:
        raise ValueError(f"frame {switches[-1][0]} starts a stretch that never ends")
    return [(on, off) for (on, state), (off, _) in pairwise(switches) if state]


def _boxes(activity: dict[str, Any], name: str, on: int, off: int) -> Iterator[Box]:
    for thing in activity.get("objects", ()):
        steps = _in_order(thing["localization"].get(name, {}))
        ends = [*(frame for frame, _ in steps[1:]), off]
        for (frame, state), until in zip(steps, ends, strict=False):
            if "boundingBox" in state and frame < off and until > on:
                yield Box(*(float(state["boundingBox"][side]) for side in Box._fields))


def _selected(source: Source, video: Path, entry: _Indexed) -> list[tuple[float, float]]:
    return [source.span(video, max(on - 1, 0), off - 1, entry.fps) for on, off in entry.selected]


def _reading(source: Source, video: Path, entry: _Indexed) -> Reading:
    spans = _selected(source, video, entry)
    end_seconds = spans[-1][1] if spans else 0.0
    unread = tuple(UnreadSpan(*gap, "not selected") for gap in other_spans(spans, end_seconds))
    return Reading(video=video, duration_seconds=end_seconds, unread=unread)


def write_actev(export: Export) -> Files:
    """System output if any row has a score, else a reference, with the two indexes that the scorer needs."""
    taken, guessed = UniqueNames(), export.scored
    # The scorer's schema allows only these characters in a name.
    names = {
        video: taken.take(
            *(re.sub(r"[^\w.-]", "_", part, flags=re.ASCII) for part in (video.stem, video.suffix))
        )
        for video in export.shown
    }
    activities: list[dict[str, Any]] = []
    index, rates, statuses = {}, {}, {}
    for video, name in names.items():
        error = export.errors.get(video)
        statuses[name] = {"status": "fail" if error else "success", "message": error or ""}
        if error and not export.shown[video]:
            continue
        frames = export.media.frames(video, export.path)
        n_frames = frames.nearest(export.duration_seconds(video) or 0)
        if not n_frames:
            export.notes.count("The file index ends at the last event for {} of unknown length.", "video")
        for one in export.shown[video]:
            first, stop = one.in_frames(frames)
            on, off, number, n_frames = (
                str(first + 1),
                str(stop + 1),
                len(activities) + 1,
                max(n_frames, stop),
            )
            activity = {"activity": one.label, "activityID": number, "localization": {name: {on: 1, off: 0}}}
            if box := one.details.pop("box", None):
                track = {
                    on: {"boundingBox": dict(zip(Box._fields, map(int, box.split()), strict=True))},
                    off: {},
                }
                activity["objects"] = [
                    {"objectType": "object", "objectID": number, "localization": {name: track}}
                ]
            activity |= one.score_field("presenceConf") if guessed else {}
            activities.append(activity | ({KEY: one.details} if one.details else {}))
        index[name] = {"framerate": frames.fps, "selected": {"1": 1, str(max(n_frames, 1) + 1): 0}}
        rates[name] = frames.fps if frames.steady else None
    document = {
        "filesProcessed": list(names.values()),
        "activities": activities,
        **({"processingReport": {"fileStatuses": statuses}} if guessed else {}),
        KEY: export.aside(videos={name: export.name_of(video) for video, name in names.items()}, fps=rates),
    }
    return {
        export.path: json_bytes(document),
        export.beside("file-index.json"): json_bytes(index),
        export.beside("activity-index.json"): json_bytes({label: {} for label in export.labels}),
    }
