"""Choosing the footage that shows events, and what is drawn on it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from longwatch.labels.rows import wall_of
from longwatch.pipeline.footage import Footage
from longwatch.spans import Span, join_spans
from longwatch.types import Event, UnreadSpan
from longwatch.video.drawing import CAPTION_COLOUR, draw_events, draw_tag, shown_span, under_way
from longwatch.video.excerpt import Excerpt, excerpts_of
from longwatch.video.recode import Loss, Painter, Picture, fit, pixel_aspect
from longwatch.wording import clock

# A reel's longer side: enough to read a caption, and no more than plays everywhere.
_REEL_SIDE_PX = (640, 1920)


class Shot(NamedTuple):
    """Unbroken footage, and the events that it was chosen for."""

    excerpt: Excerpt
    events: tuple[Event, ...]


def fault_of(event: Event, footage: Footage) -> str | None:
    """Why an event cannot be shown, as a whole message."""
    if footage.plan is None:
        return footage.error
    start, end = shown_span(event)
    where = f"{event.origin}: " if event.origin else ""
    if start > footage.duration_seconds or start == footage.duration_seconds != event.end_seconds or end <= 0:
        return (
            f"{where}{event.video} lasts {footage.duration_seconds:.1f} s, so it has no event at {start:.1f} s. "
            "Check the time and the video."
        )
    for gap in footage.plan.unread:
        if gap.start_seconds <= start and min(end, footage.duration_seconds) <= gap.end_seconds:
            return (
                f"{where}{event.video} has no frames at {start:.1f} s, because {gap.reason}. Check the time."
            )
    return None


def shots_of(
    events: Sequence[Event], videos: Mapping[Path, Footage], padding_seconds: float
) -> tuple[list[Shot], list[Loss]]:
    """Footage that shows every event, and no moment twice; and the time within them that was not recorded."""
    by_video = defaultdict(list)
    for event in events:
        by_video[event.video].append(event)
    shots, lost = [], []
    for video, own in by_video.items():
        plan = videos[video].plan
        assert plan is not None
        for span, shown in _joined(own, padding_seconds, plan.duration_seconds - plan.frame_seconds):
            shots += [Shot(excerpt, tuple(shown)) for excerpt in excerpts_of(video, plan, span)]
            lost += [
                (video, UnreadSpan(max(start, span[0]), min(end, span[1]), reason))
                for start, end, reason in plan.unread
                if start < span[1] and end > span[0]
            ]
    return shots, lost


def box_painter(shots: Sequence[Shot]) -> Painter:
    return lambda index, seconds, picture: draw_events(picture, under_way(shots[index].events, seconds))


def reel_painter(
    shots: Sequence[Shot], names: Mapping[Path, str], padding_seconds: float, box: bool
) -> Painter:
    """Fits every picture to the largest video's shape, and says under it what is shown."""
    aspect_of = cache(lambda index: pixel_aspect(shots[index].excerpt))
    plans = [shot.excerpt.plan for shot in shots]
    largest = max(range(len(shots)), key=lambda index: plans[index].width_px * plans[index].height_px)
    sides_px = float(plans[largest].width_px * aspect_of(largest)), plans[largest].height_px
    zoom = min(max(max(sides_px), _REEL_SIDE_PX[0]), _REEL_SIDE_PX[1]) / max(sides_px)
    width_px, height_px = (2 * math.ceil(round(side * zoom) / 2) for side in sides_px)
    boxes = box_painter(shots)

    def paint(index: int, seconds: float, picture: Picture) -> Picture:
        excerpt, events = shots[index]
        picture = fit(
            boxes(index, seconds, picture) if box else picture, (width_px, height_px), aspect_of(index)
        )
        near = (e for e in events if (span := _padded(e, padding_seconds))[0] <= seconds < span[1])
        labels = ", ".join(dict.fromkeys(event.label for event in list(near) or events[:1]))
        draw_tag(
            picture,
            f"{_time_of_day(events[0], seconds)}{clock(seconds)}  {labels}",
            (0, height_px),
            CAPTION_COLOUR,
        )
        draw_tag(picture, names[excerpt.path], (width_px, 0), CAPTION_COLOUR)
        return picture

    return paint


def _time_of_day(event: Event, seconds: float) -> str:
    """For a caption: the clock at a time in the event's video. Empty if its row does not tell."""
    if (start := wall_of(event)) is None:
        return ""
    try:
        return f"{start + timedelta(seconds=seconds - (event.start_seconds or 0)):%Y-%m-%d %H:%M:%S}  "
    except OverflowError:
        return ""


def _padded(event: Event, padding_seconds: float) -> Span:
    start, end = shown_span(event)
    if event.end_seconds == start and padding_seconds >= end - start:
        end = start
    return start - padding_seconds, end + padding_seconds


def _joined(
    events: Sequence[Event], padding_seconds: float, last_frame_seconds: float
) -> Iterator[tuple[Span, list[Event]]]:
    padded = [
        (min(start, last_frame_seconds), end) for start, end in (_padded(e, padding_seconds) for e in events)
    ]
    spans = join_spans(padded)
    shown: list[list[Event]] = [[] for _ in spans]
    for event, (start, _) in sorted(zip(events, padded, strict=True), key=lambda pair: pair[1]):
        shown[bisect_right(spans, start, key=lambda span: span[0]) - 1].append(event)
    return zip(spans, shown, strict=True)
