"""Label Studio: timeline ranges and video rectangles, in frames from 1 at the labelling configuration's rate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.etree.ElementTree import Element

from longwatch.errors import LabelError
from longwatch.labels.boxes import enclosing, scaled, upright
from longwatch.labels.details import KEY, from_comment, to_comment
from longwatch.labels.export import Export, Files, Shown
from longwatch.labels.markup import add_element, json_bytes, xml_bytes
from longwatch.labels.media import Frames, Size, checked_rate
from longwatch.labels.source import Source
from longwatch.spans import Span
from longwatch.types import Box
from longwatch.video.discover import VIDEO_SUFFIX

Json = Mapping[str, Any]

_CONFIG_FPS = "24"
"""What Label Studio counts at when its Video tag gives no frameRate."""
_REGIONS = ("timelinelabels", "videorectangle")
_MIN_KEYS = frozenset(
    {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
)
"""What JSON-MIN adds to a record. Any other key may be the task's data or an answer."""


def read_label_studio(source: Source, document: Json | list[Json]) -> None:
    entries = document if isinstance(document, list) else [document]
    if all("result" in entry for entry in entries):  # one task's annotations or predictions, without the task
        guessed = any("model_version" in entry or "score" in entry for entry in entries)
        entries = [{"predictions" if guessed else "annotations": entries}]
    for number, entry in enumerate(entries, 1):
        config = ""
        if "annotation" in entry:  # as a webhook sends it
            config = entry.get("project", {}).get("label_config", "")
            entry = {**entry.get("task", {}), "annotations": [entry["annotation"]]}
        source.at(f"task {entry.get('id', number)}")
        _Task(source, entry, config).read()


def read_json_min(source: Source, records: list[Json]) -> None:
    """JSON-MIN has a record an annotation, in which the task's data and each control's values lie side by side."""
    results = [
        [
            {"type": kind, "value": value}
            for values in record.values()
            for value in (values if isinstance(values, list) else ())
            for key, kind in zip(("ranges", "sequence"), _REGIONS, strict=True)
            if isinstance(value, dict) and key in value
        ]
        for record in records
    ]
    if not any(results):
        raise LabelError(
            f"{source.path}: is JSON-MIN without ranges or rectangles, and its choices cannot be told from the "
            "tasks' data. Export it as JSON."
        )
    tasks = dict[object, Any]()
    for record, regions in zip(records, results, strict=True):
        task = tasks.setdefault(record["id"], {"id": record["id"], "data": record, "annotations": []})
        if record["annotation_id"] is not None:
            # An answer that is no region, such as a choice, must not pass for a video that holds nothing.
            result = regions or [
                {"type": f"field {key}"} for key in sorted(record.keys() - _MIN_KEYS - {_video_key(record)})
            ]
            task["annotations"].append({"result": result, "updated_at": record.get("updated_at")})
    read_label_studio(source, list(tasks.values()))


def _video_key(data: Json) -> str | None:
    texts = {key: text for key, text in data.items() if text and isinstance(text, str)}
    named = (key for key, text in texts.items() if VIDEO_SUFFIX.search(text.lower()))
    return "video" if "video" in texts else next(named, None)


class _Task:
    def __init__(self, source: Source, task: Json, config: str) -> None:
        self._source, self._data, self._config = source, task.get("data", {}), config
        self._aside = source.restore((task.get("meta") or {}).get(KEY))
        submitted = [one for one in task.get("annotations") or () if not one.get("was_cancelled")]
        # An export lists predictions by number only.
        versions = submitted or [one for one in task.get("predictions") or () if isinstance(one, dict)]
        if versions[1:]:
            source.notes.count("Only the ground truth, or else the latest version, is read of {}.", "task")
        ranked = sorted(
            versions, key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or "")
        )
        self._checked, self._version = bool(submitted), ranked[-1] if ranked else None
        self._items: list[Json] = self._version["result"] if self._version else []

    def read(self) -> None:
        source, task_origin = self._source, self._source.origin
        if self._version is None:
            source.notes.count("Left out: {} that nobody has annotated.", "task")
        elif self._checked and not self._items:
            source.watched(self._video)
        regions = defaultdict(list)
        for number, item in enumerate(self._items, 1):
            regions[item.get("id", number)].append(item)
        for name, items in regions.items():
            source.origin = f"{task_origin}, region {name}"
            if region := next((item for item in items if item["type"] in _REGIONS), None):
                self._read_region(region, [item for item in items if item is not region])
            elif items[0]["type"] == "choices":
                for label in items[0]["value"]["choices"]:
                    self._add(items[0], label, None, None, {})
            else:
                source.notes.count(f"Left out: {{}} of the type {items[0]['type']!r}.", "result")

    def _read_region(self, region: Json, attached: Sequence[Json]) -> None:
        value = region["value"]
        said = {
            item["from_name"]: item["value"].get("text" if item["type"] == "textarea" else item["type"])
            for item in attached
        }
        labels = value.get("timelinelabels") or value.get("labels")
        labels = labels or next(
            (said.pop(one["from_name"]) for one in attached if one["type"] == "labels"), [""]
        )
        extra = {
            name: ", ".join(map(str, text)) if isinstance(text, list) else text for name, text in said.items()
        }
        for first, last, shares in self._stretches(value):
            span = max(first - 1, 0) / self._fps, last / self._fps
            for label in labels:
                self._add(region, label, span, shares, extra)

    def _add(self, item: Json, label: str, span: Span | None, shares: Box | None, extra: Json) -> None:
        source, written = self._source, " ".join((item.get("meta") or {}).get("text", ()))
        comment, details = from_comment(written, source.origin)
        score = item.get("score")
        if score is None and not self._checked:
            score = (self._version or {}).get("score")
            score = 1.0 if score is None else score
        if self._checked and details.get("score", score) not in (None, "") and not details.get("verdict"):
            details["verdict"] = "yes"  # A person has submitted it.
        box = scaled(shares, *self._size) if shares and self._size else None
        extra = {"comment": comment, **extra}
        source.add(
            self._video, label, span, score=score, box=box, shares=shares, extra=extra, details=details
        )

    def _stretches(self, value: Json) -> Iterator[tuple[int, int, Box | None]]:
        """The first and last frame of each, and its box in shares of the picture."""
        for one in value.get("ranges", ()):
            yield int(one["start"]), int(one["end"]), None
        keyframes, run = sorted(value.get("sequence", ()), key=lambda one: one["frame"]), []
        for keyframe in keyframes:
            run.append(keyframe)
            if not keyframe["enabled"] or keyframe is keyframes[-1]:
                # A last keyframe that is left enabled runs on to the end.
                last = self._n_frames(value) if keyframe["enabled"] else keyframe["frame"]
                yield (
                    run[0]["frame"],
                    max(last, keyframe["frame"]),
                    enclosing([self._shares(one) for one in run]),
                )
                run = []

    def _n_frames(self, value: Json) -> int:
        if value.get("framesCount"):
            return int(value["framesCount"])
        if seconds := value.get("duration") or self._source.media.duration_seconds(self._video):
            return round(seconds * self._fps)
        raise LabelError(
            f"{self._source}: runs to the end of a video of unknown length. Give it with --videos."
        )

    def _shares(self, keyframe: Json) -> Box:
        width, height = self._size or (1, 1)
        box = scaled(Box(*(keyframe[side] / 100 for side in ("x", "y", "width", "height"))), width, height)
        return scaled(upright(box, keyframe.get("rotation") or 0, 0), 1 / width, 1 / height)

    @cached_property
    def _size(self) -> Size | None:
        if not any(item["type"] == "videorectangle" for item in self._items):
            return None
        size = self._aside.get("size")
        return (size[0], size[1]) if size else self._source.media.size(self._video)

    @cached_property
    def _video(self) -> Path:
        if (key := _video_key(self._data)) is None:
            if self._data:
                raise ValueError("its data names no video")
            return self._source.unnamed_video()
        parts = urlsplit(url := self._data[key])
        if "/data/local-files" in parts.path:
            url = "/" + parse_qs(parts.query)["d"][0].lstrip("/")
            return self._source.video(self._aside.get("video") or url)
        uploaded = re.search(r"/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?(.+)", parts.path)
        return self._source.video(unquote(uploaded[1]) if uploaded else url)

    @cached_property
    def _fps(self) -> float:
        """The rate at which frames were counted. The video's own says nothing of it."""
        source, given = self._source, self._source.media.fps
        if stated := self._keyframe_fps() or self._config_fps() or self._aside.get("fps"):
            if given and abs(given - float(stated)) > 0.01:
                source.notes.add(f"It counts {float(stated):g} frames a second, which overrules --fps.")
            return checked_rate(stated)
        if given:
            return given
        for key, value in self._data.items():
            if re.fullmatch("fps|frame_?rate", key, re.IGNORECASE):
                source.notes.add(
                    f"Frames are counted at each task's {key!r}. If the project does not use it, give --fps."
                )
                return checked_rate(value)
        raise LabelError(
            f"{source}: counts frames at the rate of the labelling configuration, which it does not state. "
            f"Give the Video tag's frameRate with --fps: {_CONFIG_FPS} if it has none, whatever the video's rate."
        )

    def _keyframe_fps(self) -> float | None:
        """From the two keyframes that lie furthest apart, since programs differ in a frame's own `time`."""
        sequences = (item.get("value", {}).get("sequence", ()) for item in self._items)
        timed = sorted(
            {one["frame"]: one["time"] for keys in sequences for one in keys if "time" in one}.items()
        )
        (first, start), (last, end) = timed[0] if timed[1:] else (0, 0), timed[-1] if timed else (0, 0)
        return round((last - first) / (end - start), 5) if end > start else None

    def _config_fps(self) -> float | None:
        if not (tag := re.search(r"<Video\s[^>]*", self._config)):
            return None
        stated = re.search(r"""framerate\s*=\s*["']([^"']+)""", tag[0], re.IGNORECASE)
        text = stated[1] if stated else _CONFIG_FPS
        rate = checked_rate(self._data.get(text[1:], _CONFIG_FPS) if text.startswith("$") else text)
        return max(rate, 1 / rate)  # Below 1, it is taken for a frame's length.


def write_label_studio(export: Export) -> Files:
    """Tasks with predictions, and the configuration that shows them."""
    sizes = {video: export.media.size(video) for video in export.shown}
    # A project shows either rectangles or a timeline.
    boxed = bool(export.labels) and all(_lies_within(one.event.box, sizes[one.event.video]) for one in export)
    tasks = []
    for video, shown in export.shown.items():
        fps = export.media.frames(video, export.path).fps if shown else export.media.fps
        size, duration_seconds = sizes[video] if boxed else None, export.duration_seconds(video)
        results = [
            _result(one, f"r{n}", Frames(fps or 1), size, duration_seconds) for n, one in enumerate(shown)
        ]
        fps = fps or ((own := export.media.own_frames(video)) and own.fps) or float(_CONFIG_FPS)
        tasks.append(
            {
                "data": {
                    "video": f"/data/local-files/?d={quote(bytes(video.absolute())).lstrip('/')}",
                    "fps": fps,
                },
                "meta": {KEY: export.aside(video, fps=fps, size=size, video=export.name_of(video))},
                "predictions": [{"model_version": KEY, "result": results}],
            }
        )
    view = Element("View")
    labels = add_element(view, "Labels" if boxed else "TimelineLabels", name="videoLabels", toName="video")
    for label in export.labels:
        add_element(labels, "Label", value=label)
    add_element(view, "Video", name="video", value="$video", frameRate="$fps")
    if boxed:
        add_element(view, "VideoRectangle", name="box", toName="video")
    export.notes.add(
        "Use the .config.xml file as the project's labelling interface, and turn on local file serving."
    )
    return {
        export.path: json_bytes(tasks),
        export.beside("config.xml"): xml_bytes(view, export.path).partition(b"\n")[2],
    }


def _lies_within(box: Box | None, size: Size | None) -> bool:
    return bool(box and size and max(box.x, box.w) <= size[0] and max(box.y, box.h) <= size[1])


def _result(one: Shown, name: str, frames: Frames, size: Size | None, duration_seconds: float | None) -> Json:
    first, stop = one.in_frames(frames)
    result: dict[str, Any] = {"id": name, "to_name": "video"}
    if size and duration_seconds:
        box = scaled(Box(*map(float, one.details.pop("box").split())), 100 / size[0], 100 / size[1])
        place = {"x": box.x, "y": box.y, "width": box.w, "height": box.h, "rotation": 0}
        sequence = [
            {"frame": frame, "time": frame / frames.fps, "enabled": frame < stop, **place}
            for frame in sorted({first + 1, stop})
        ]
        length = {"framesCount": frames.nearest(duration_seconds), "duration": duration_seconds}
        value = {"sequence": sequence, "labels": [one.label], **length}
        result |= {"from_name": "box", "type": "videorectangle", "value": value}
    else:
        value = {"ranges": [{"start": first + 1, "end": stop}], "timelinelabels": [one.label]}
        result |= {"from_name": "videoLabels", "type": "timelinelabels", "value": value}
    result |= one.score_field("score")
    return result | ({"meta": {"text": [to_comment(one.details)]}} if one.details else {})
