"""CVAT for video 1.1: tracks of shapes, in frames from 0."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from longwatch.errors import LabelError
from longwatch.labels.boxes import around, enclosing, upright
from longwatch.labels.details import KEY, to_comment
from longwatch.labels.export import Export, Files
from longwatch.labels.header import names_behaviour
from longwatch.labels.markup import add_element, json_bytes, xml_bytes
from longwatch.labels.source import Source
from longwatch.labels.text import parse_json
from longwatch.types import Box

REMEDY = "Export it again as 'CVAT for video 1.1'."


class _Task(NamedTuple):
    """`offset` is what a project adds to this task's frame numbers."""

    video: Path
    step: int
    offset: int


def read_cvat(source: Source, root: Element) -> None:
    if root.find("image") is not None:
        raise LabelError(f"{source}: holds labels of single pictures, not tracks. {REMEDY}")
    aside = source.restore(parse_json(root.findtext(f"meta/{KEY}", "{}").removeprefix(KEY), source))
    tasks = _tasks(source, root)
    for track in root.findall("track"):
        source.at(f"track {track.get('id')}")
        video, step, offset = tasks[track.get("task_id") if None not in tasks else None]
        shapes = sorted(track.findall("*[@frame]"), key=_frame)
        runs = [(key, list(run)) for key, run in groupby(shapes, _state)]
        for number, ((outside, behaviour), run) in enumerate(runs, 1):
            if outside:
                continue
            stop = _frame(runs[number][1][0]) if number < len(runs) else _frame(run[-1]) + step
            details = {name: text for name, text in _attributes(run[0]).items() if not names_behaviour(name)}
            guessed = track.get("source") == "auto" and not details.get("score")
            if guessed:
                source.notes.count("Taken as guesses, with a score of 1: {} that a model drew.")
            elif track.get("source") == "file" and "score" not in details:
                source.notes.count("Taken as checked: {} uploaded to CVAT without a score attribute.")
            source.add(
                video,
                track.attrib["label"] if behaviour is None else behaviour,
                source.span(video, _frame(run[0]) - offset, stop - offset, aside.get("fps")),
                box=enclosing([box for shape in run for box in boxes_of(shape)]),
                extra={}
                if behaviour is None
                else {"object": track.attrib["label"], "track": track.get("id")},
                details=details | ({"score": "1"} if guessed else {}),
            )


def _tasks(source: Source, root: Element) -> Mapping[str | None, _Task]:
    def task(meta: Element, name: str, offset: int) -> _Task:
        step = int(meta.findtext("frame_filter", "").partition("step=")[2] or 1)
        video = source.video(name) if name.strip() else source.unnamed_video(meta.findtext("name", ""))
        return _Task(video, step, offset)

    if root.find("meta/project") is None:
        meta = [*root.findall("meta/task"), *root.findall("meta/job"), root][0]
        return {None: task(meta, root.findtext("meta//source", ""), 0)}
    # Within a subset, a project numbers its tasks' frames on from one to the next.
    tasks, offsets = dict[str | None, _Task](), Counter[str | None]()
    for meta in root.findall("meta/project/tasks/task"):
        subset = meta.findtext("subset")
        name = meta.findtext("source") or meta.findtext("name", "")
        tasks[meta.findtext("id")] = one = task(meta, name, offsets[subset])
        offsets[subset] += int(meta.findtext("start_frame", 0)) + one.step * int(meta.findtext("size", ""))
    return tasks


def _frame(shape: Element) -> int:
    return int(shape.attrib["frame"])


def _attributes(shape: Element) -> dict[str, str]:
    texts = {one.attrib["name"]: one.text or "" for one in shape.findall("attribute")}
    return {name: "" if text == "__undefined__" else text for name, text in texts.items()}


def _state(shape: Element) -> tuple[bool, str | None]:
    """Whether the track is absent from here on, and its behaviour if an attribute gives one."""
    parts = shape.findall("points") if "outside" not in shape.attrib else []
    outside = all(part.get("outside") == "1" for part in parts or [shape])
    return outside, next((text for name, text in _attributes(shape).items() if names_behaviour(name)), None)


def boxes_of(shape: Element) -> Iterator[Box]:
    """The box of a shape, or of each visible part of a skeleton."""

    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation", 0))
    if shape.tag == "box":
        box = around(numbers("xtl", "ytl", "xbr", "ybr"))
        yield upright(box, degrees, 0.5) if degrees else box
    elif shape.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        yield upright(Box(x - rx, y - ry, 2 * rx, 2 * ry), degrees, 0.5)
    elif shape.tag == "mask":
        yield Box(*numbers("left", "top", "width", "height"))
    elif shape.tag == "cuboid":
        yield around(
            numbers(*(axis + y + x + face for face in "12" for y in "tb" for x in "lr" for axis in "xy"))
        )
    elif shape.get("points"):
        yield around([float(part) for part in shape.attrib["points"].replace(";", ",").split(",")])
    for part in shape.findall("points"):
        yield from boxes_of(part) if part.get("outside") != "1" else ()


def write_cvat(export: Export) -> Files:
    ((video, shown),) = export.shown.items()
    frames, size = export.media.frames(video, export.path), export.media.size(video)
    duration_seconds, own = export.duration_seconds(video), export.media.own_frames(video)
    n_frames = len(own.starts_seconds) if own else duration_seconds and frames.nearest(duration_seconds)
    export.require_within(video, duration_seconds)
    root = Element("annotations")
    add_element(root, "version", "1.1")
    meta = add_element(root, "meta")
    centre = "{:g},{:g}".format(*(side / 2 for side in size or (20, 20)))
    for number, one in enumerate(shown):
        first, stop = one.in_frames(frames)
        if n_frames and stop > n_frames:  # CVAT refuses a whole file for one frame that its video lacks.
            export.notes.count("Cut at the video's last frame: {}.")
            first, stop = min(first, n_frames - 1), n_frames
        track = add_element(root, "track", id=number, label=one.label, source="manual")
        tag, place = "points", {"points": centre}
        if box := one.details.pop("box", None):
            x, y, w, h = map(int, box.split())
            tag, place = "box", {"xtl": str(x), "ytl": str(y), "xbr": str(x + w), "ybr": str(y + h)}
        for frame in sorted({first, stop - 1, stop} - {n_frames or -1}):
            flags = {"outside": int(frame == stop), "occluded": 0, "keyframe": 1, "z_order": 0}
            shape = add_element(track, tag, frame=frame, **flags, **place)
            for name, text in one.details.items():
                add_element(shape, "attribute", text, name=name)
    names = dict.fromkeys(["score", "verdict", *(name for one in shown for name in one.details)])
    labels = _describe_task(add_element(meta, "task"), video, export.labels, list(names))
    add_element(meta, "source", export.name_of(video))
    add_element(meta, KEY, to_comment(export.aside(fps=frames.fps if frames.steady else None)))
    export.notes.add(
        "Before uploading, paste the .labels.json file into the task's Raw label editor: "
        "CVAT drops the scores and verdicts of labels that lack those attributes."
    )
    return {export.path: xml_bytes(root, export.path), export.beside("labels.json"): json_bytes(labels)}


def _describe_task(
    task: Element, video: Path, labels: list[str], names: list[str]
) -> list[dict[str, object]]:
    """Fill in the task's description, and return its labels as CVAT's Raw editor takes them."""
    add_element(task, "name", video.name)
    add_element(task, "mode", "interpolation")
    listed, plain = add_element(task, "labels"), {"mutable": False, "input_type": "text", "default_value": ""}
    for label in labels:
        add_element(entry := add_element(listed, "label"), "name", label)
        described = add_element(entry, "attributes")
        for name in names:
            attribute = add_element(described, "attribute")
            for tag, text in {"name": name, **plain, "values": ""}.items():
                add_element(attribute, tag, text)
    attributes = [{"name": name, **plain, "values": [""]} for name in names]
    return [{"name": label, "type": "any", "attributes": attributes} for label in labels]
