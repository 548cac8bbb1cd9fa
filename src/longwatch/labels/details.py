"""The parts of a row that another tool has no field for, as text that the tool carries along."""

import json
from collections.abc import Mapping

from longwatch.labels.header import names_behaviour
from longwatch.labels.rows import row_of
from longwatch.labels.text import parse_json
from longwatch.types import Box, Event

KEY = "longwatch"
"""Names our part of another tool's file, and begins it within a comment."""

OWN_NAMES = ("score", "verdict", "box", "instant")
"""`instant` is the length, in seconds, that an instant was given so that the tool shows it."""

_ESCAPE = "extra "

Details = dict[str, str]


def details_of(event: Event) -> Details:
    row = row_of(event, "")
    box = event.box and " ".join(str(row[side]) for side in Box._fields)
    own = {"score": row["score"], "verdict": event.verdict, "box": box}
    return {name: str(value) for name, value in own.items() if value is not None} | {
        _ESCAPE * _is_reserved(name) + name: value for name, value in event.extra.items()
    }


def extra_name(name: str) -> str:
    """The column that a detail stands for."""
    rest = name.removeprefix(_ESCAPE)
    return rest if _is_reserved(rest) else name


def _is_reserved(name: str) -> bool:
    return (
        name.lower() in OWN_NAMES
        or name.startswith(_ESCAPE)
        or name.lower() == "label"
        or names_behaviour(name)
    )


def to_comment(details: Mapping[str, object]) -> str:
    """One line, without the `-->` that would end a WebVTT note."""
    return KEY + json.dumps(details, ensure_ascii=False).replace(">", "\\u003e")


def from_comment(comment: str, origin: str) -> tuple[str, Details]:
    """What a person wrote, and the details after it."""
    said, marked, rest = comment.partition(KEY + "{")
    if not marked:
        return comment.strip(), {}
    inner, closing, after = rest.rpartition("}")
    details = parse_json("{" + inner + closing, f"{origin}: the text after {KEY!r}")
    return f"{said.strip()} {after.strip()}".strip(), details
