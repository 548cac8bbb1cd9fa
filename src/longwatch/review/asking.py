"""Reading what the page sends. Anything malformed is a KeyError, a TypeError or a ValueError."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from longwatch.errors import OptionError, VideoError
from longwatch.review.catalog import Catalog, Filter, Order, View
from longwatch.spans import Span
from longwatch.types import Box, Event

Asked = Mapping[str, Any]

MAX_LABEL_CHARACTERS = 200
_MOST_PX = 100_000


def video_from(asked: Asked, catalog: Catalog) -> Path:
    """Only ever one of the catalog's."""
    if (video := catalog.videos.get(asked["video"])) is None:
        raise VideoError("That video is not one of this page's. Load the page again.")
    return video


def span_from(pair: Any) -> Span:  # noqa: ANN401
    start, end = map(float, pair)
    if not 0 <= start <= end < math.inf:
        raise OptionError("An event cannot end before it starts.")
    return round(start, 3), round(end, 3)


def event_from(asked: Asked, catalog: Catalog) -> Event:
    label, verdict = " ".join(str(asked["label"]).split()), asked.get("verdict")
    if not 0 < len(label) <= MAX_LABEL_CHARACTERS or re.search("[\0-\x1f\ud800-\udfff]", label):
        raise OptionError(f"A class needs a name of 1 to {MAX_LABEL_CHARACTERS} printable characters.")
    box = Box(*(round(side) for side in asked["box"])) if asked.get("box") else None
    if verdict not in ("yes", "no", None) or (
        box and not (min(box[2:]) > 0 and max(map(abs, box)) < _MOST_PX)
    ):
        raise ValueError("the verdict or the box is impossible")
    start, end = span_from((asked["start"], asked["end"]))
    return Event(
        video=video_from(asked, catalog),
        label=label,
        start_seconds=start,
        end_seconds=end,
        box=box,
        verdict=verdict,
    )


def id_from(asked: Asked) -> str:
    if not (isinstance(name := asked["id"], str) and name.isprintable() and 0 < len(name) < 200):
        raise ValueError("the id is impossible")
    return name


def filter_from(asked: Asked) -> Filter:
    view, order, hours = asked.get("view", "events"), asked.get("order", "time"), asked.get("hours")
    window = span_from(asked["window"]) if asked.get("window") else None
    if view not in get_args(View) or order not in get_args(Order) or (window and window[0] == window[1]):
        raise ValueError("the view is unknown")
    return Filter(
        view=view,
        order=order,
        hidden=tuple(asked.get("hidden", ())),
        least_score=float(asked.get("leastScore", 0)),
        zone=str(asked.get("zone", "")),
        hours=(float(hours[0]), float(hours[1])) if hours else None,
        durations_seconds=(float(asked.get("shortest") or 0), float(asked.get("longest") or math.inf)),
        window=window,
    )
