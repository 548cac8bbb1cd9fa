"""The examples that `find` is given, as people type them."""

import os
import re
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels.cells import parse_number, parse_seconds
from longwatch.types import Box, Event, StrPath

USUAL_LABEL = "match"
_FORM = "Write it like yard.mp4@12:03-12:07, or with a box like yard.mp4@723-727@604,288,170,212."
_POINT = frozenset(".")


def parse_like(like: StrPath, label: str = USUAL_LABEL) -> Event:
    """From VIDEO, VIDEO@SECONDS, VIDEO@START-END or VIDEO@START-END@X,Y,W,H."""
    text = str(like)
    origin = f"--like {text}"
    if os.path.isfile(text) or "@" not in text:  # noqa: PTH113 - Path.is_file raises on an overlong name.
        return Event(video=Path(text), label=label, origin=origin)
    # A name may hold an @ itself, so the longest name that exists comes first.
    name, _, times = text.rpartition("@")
    corners = ""
    if not os.path.isfile(name) and "@" in name and times.count(",") > 2:  # noqa: PTH113
        (name, _, times), corners = name.rpartition("@"), times
    elif not os.path.isfile(name) and os.path.isfile(name.rpartition("@")[0]):  # noqa: PTH113
        raise LabelError(f"{origin}: a box is four numbers, X,Y,W,H. {_FORM}")
    ends = [
        parse_seconds(part.strip(), f"{origin}: the time", _POINT) for part in re.split("[-\u2013]", times)
    ]
    box = [
        parse_number(part.strip(), f"{origin}: the box's", _POINT) for part in corners.split(",") if corners
    ]
    seconds, numbers = ([value for value in values if value is not None] for values in (ends, box))
    if len(ends) > 2 or len(seconds) < len(ends):
        raise LabelError(f"{origin}: needs a start and an end. {_FORM}")
    if seconds[0] > seconds[-1]:
        raise LabelError(f"{origin}: ends before it starts. {_FORM}")
    if corners and (len(numbers) != 4 or min(numbers[2:]) <= 0):
        raise LabelError(f"{origin}: a box is its top-left corner and a size above 0, as X,Y,W,H. {_FORM}")
    return Event(
        video=Path(name),
        label=label,
        start_seconds=seconds[0],
        end_seconds=seconds[-1],
        box=Box(*numbers) if corners else None,
        origin=origin,
    )
