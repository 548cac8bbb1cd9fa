"""WebVTT, which shows events as subtitles. Notes, which players skip, keep the rest of each row."""

import html
import re

from longwatch.errors import LabelError
from longwatch.labels.cells import parse_seconds
from longwatch.labels.details import KEY, Details, from_comment, to_comment
from longwatch.labels.export import Export, Files
from longwatch.labels.source import Source
from longwatch.labels.text import parse_json

_INSTANT_SECONDS = 1.0
_NOTE = f"NOTE {KEY}"


def read_webvtt(source: Source, text: str) -> None:
    _, *blocks = re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", text).strip())
    aside = (
        parse_json(blocks[0].removeprefix(_NOTE), source) if blocks and blocks[0].startswith(_NOTE) else {}
    )
    if "video" not in aside:
        raise LabelError(f"{source}: holds subtitles that longwatch did not write. Give a label file.")
    video, details, number = source.video(source.restore(aside)["video"]), Details(), 0
    for block in blocks[1:]:
        source.at(f"cue {number + 1}")
        if block.startswith("NOTE"):
            details = from_comment(block, source.origin)[1] or details
        elif not block.startswith(("STYLE", "REGION")):
            if not (cue := re.search(r"^(\S+)[ \t]+-->[ \t]+(\S+).*\n?(.*)", block, re.MULTILINE)):
                raise ValueError("it has no times")
            start, end = (parse_seconds(cue[n], f"{source}: time", frozenset(".")) for n in (1, 2))
            source.add(video, html.unescape(cue[3]), (start or 0, end or 0), details=details)
            details, number = {}, number + 1


def write_webvtt(export: Export) -> Files:
    ((video, shown),) = export.shown.items()
    blocks = ["WEBVTT", f"NOTE {to_comment(export.aside(video=export.name_of(video)))}"]
    for one in shown:
        start, end = one.lasting(_INSTANT_SECONDS)
        score = "" if one.event.score is None else f"score {one.event.score:.2f}"
        beneath = ", ".join(filter(None, [one.details.get("subject"), one.details.get("modifiers"), score]))
        blocks += [f"NOTE {to_comment(one.details)}"] if one.details else []
        lines = map(_escaped, filter(str.strip, [one.label, beneath]))
        blocks.append("\n".join([f"{_stamp(start)} --> {_stamp(end)}", *lines]))
    return {export.path: "\n\n".join(blocks).encode(errors="backslashreplace") + b"\n"}


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _escaped(text: str) -> str:
    return re.sub("[\r\n]", lambda found: f"&#{ord(found[0])};", html.escape(text, quote=False))
