"""What the page can ask for. Each public method answers the request of its name, with JSON or a response."""

import threading
from collections import OrderedDict
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from longwatch.errors import OptionError, VideoError
from longwatch.labels.faults import abridged
from longwatch.pipeline.models import AnyModel
from longwatch.pipeline.teaching import UNNAMED, span_of
from longwatch.places.shapes import Kind, shape_of
from longwatch.report.cameras import CAMERA_SECONDS
from longwatch.report.pages import colour_of, render
from longwatch.report.thumbnails import thumbnail
from longwatch.review.asking import Asked, event_from, filter_from, id_from, span_from, video_from
from longwatch.review.catalog import Standing, verdict_of, video_key
from longwatch.review.desk import Desk
from longwatch.review.overlays import reasons_of, route_of
from longwatch.review.verdicts import id_of
from longwatch.types import Event
from longwatch.video.excerpt import Excerpt
from longwatch.video.recode import pixel_aspect
from longwatch.video.stream import stream_span
from longwatch.wording import counted, lasting, printable

READS = ("state", "events", "cards", "moment", "video", "picture", "stream", "route", "why")
CHANGES = ("judge", "undo", "train", "find", "rescan", "stop", "draw", "erase")

_PAGE = 60
_MOST_CARDS = 2000
_MOST_LISTS = 32
_MOST_LINES = 50
_MOST_STREAM_SECONDS = 60
_MOVING_FRAMES = 8
_PLAIN_BOX_COLOUR = "#ffd54a"
_UNNAMED_COLOURS = dict(zip(UNNAMED, ("#7f8ba1", "#c9a227"), strict=True))


class _Stream(StreamingResponse):
    """Most streams are dropped half-way, and each holds a decoder and an encoder until it is closed."""

    def __init__(self, fragments: Generator[bytes, None, None]) -> None:
        super().__init__(fragments, media_type="video/mp4")
        self._fragments = fragments

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._fragments):
            await super().__call__(scope, receive, send)


class Answers:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._lock = desk, threading.Lock()
        self._colours = dict(_UNNAMED_COLOURS)
        # A list keeps its order while its events are judged, so that paging skips none.
        self._lists: OrderedDict[int, NDArray[np.object_]] = OrderedDict()
        self._numbers = count(1)
        self._shown: dict[str, Event] = {}
        self._thumbnail = lru_cache(2000)(self._draw_thumbnail)

    def state(self, _: Asked) -> object:
        job = self._desk.jobs.status  # first, so that a finished job's results are in the rest
        desk, standing = self._desk, self._standing()
        labels = set(standing.labels)
        return {
            "job": job,
            "edition": desk.edition,
            "version": desk.verdicts.version,
            "title": printable(", ".join(path.name for path in desk.paths[:3])),
            "summary": f"{counted(len(desk.videos), 'video')}, {lasting(standing.catalog.read_seconds)} searched",
            "labelsFile": printable(str(desk.verdicts.path)),
            "modelFile": printable(str(desk.model_file or "")),
            "classes": [
                {"label": label, "colour": colour, "named": label not in UNNAMED}
                for label, colour in self._colours.items()
                if label in labels
            ],
            "accepted": standing.n_examples.total(),
            "rejected": standing.n_rejected,
            "hasSimilar": bool(len(standing.catalog.similar)),
            "hasGuesses": standing.catalog.has_classes,
            "hasClock": any(standing.catalog.cameras.timed),
            "zones": standing.catalog.zones,
            "threshold": desk.model.threshold if desk.model else 0,
            "quality": _quality(desk.model),
            "earlierQuality": _quality(desk.earlier_model),
            "notes": _lines(desk.notes),
            "faults": _lines(desk.faults),
            "losses": _lines(standing.catalog.losses),
        }

    def events(self, asked: Asked) -> object:
        standing, wanted = self._standing(), filter_from(asked)
        if wanted.window and wanted.window[1] >= len(standing.catalog.cameras.names) * CAMERA_SECONDS:
            wanted = replace(wanted, window=None)
        events, counts = standing.listed(wanted)
        drawn = standing.catalog.timeline(wanted.window).draw(events, self._colours)
        summary = {
            "total": len(events),
            "counts": counts,
            "timeline": render("timeline.html", timeline=drawn),
        }
        if not asked.get("withCards", True):
            return summary
        with self._lock:
            self._lists[number := next(self._numbers)] = events.events
            if len(self._lists) > _MOST_LISTS:
                self._lists.popitem(last=False)
        return summary | {
            "list": number,
            "cards": [self._card(one, standing) for one in events.events[:_PAGE]],
        }

    def cards(self, asked: Asked) -> object:
        """More of a list, or the same again with the verdicts as they now are."""
        if (events := self._lists.get(asked["list"])) is None:
            raise OptionError("This list is out of date. Choose a view to list the events again.")
        first, standing = int(asked["first"]), self._standing()
        chosen = events[first : first + min(int(asked.get("count", _PAGE)), _MOST_CARDS)]
        return [
            self._card(event, standing) for event in chosen if event.video in standing.catalog.cameras.numbers
        ]

    def moment(self, asked: Asked) -> object:
        """The video and time at a position of the timeline."""
        cameras = self._desk.standing().catalog.cameras
        into = float(asked["position"]) - cameras.positions_seconds
        for number in np.flatnonzero((into >= 0) & (into < cameras.durations_seconds)):
            if error := cameras.readings[number].error:
                raise VideoError(error)
            return {"video": video_key(cameras.readings[number].video), "seconds": float(into[number])}
        raise VideoError("There is no readable video at that time.")

    def video(self, asked: Asked) -> object:
        catalog = self._desk.standing().catalog
        footage = self._desk.open(video := video_from(asked, catalog))
        plan, number = footage.plan, catalog.cameras.numbers[video]
        assert plan
        layout = self._desk.layout(video) if catalog.cameras.camera_of[number] in catalog.layouts else None
        return {
            "name": catalog.cameras.video_names[number],
            "size": (plan.width_px, plan.height_px),
            "aspect": float(pixel_aspect(Excerpt(video, plan, 0, 0)) * plan.width_px / plan.height_px),
            "duration": plan.duration_seconds,
            "unread": [*plan.unread, *catalog.cameras.readings[number].unread],
            "shapes": [
                {"kind": kind, "name": name, "points": points}
                for kind, name, points in (layout.outlines if layout else ())
            ],
        }

    def picture(self, asked: Asked) -> object:
        event = event_from(asked, self._desk.standing().catalog)
        colour = (
            _PLAIN_BOX_COLOUR if event.label in UNNAMED else self._colours.get(event.label, _PLAIN_BOX_COLOUR)
        )
        n_frames = _MOVING_FRAMES if asked.get("moving") else 1
        return Response(self._thumbnail(event, colour, n_frames, self._desk.edition), media_type="image/jpeg")

    def stream(self, asked: Asked) -> object:
        footage = self._desk.open(video_from(asked, self._desk.standing().catalog))
        start, end = span_from((asked["start"], asked["end"]))
        assert footage.plan
        span = start, min(end, start + _MOST_STREAM_SECONDS, footage.duration_seconds)
        return _Stream(stream_span(footage.path, footage.plan, span))

    def route(self, asked: Asked) -> object:
        event = self._event(asked)
        return route_of(self._desk.library, self._desk.open(event.video), event)

    def why(self, asked: Asked) -> object:
        event = self._event(asked)
        return reasons_of(self._desk.library, self._desk.open(event.video), event, self._desk.model)

    def judge(self, asked: Asked) -> object:
        name, event = id_from(asked), self._event(asked)
        return {"undo": self._desk.judge(name, event), **self._after(name)}

    def undo(self, asked: Asked) -> object:
        return self._after(self._desk.undo(int(asked["undo"])))

    def train(self, _: Asked) -> None:
        self._desk.train()

    def find(self, asked: Asked) -> None:
        self._desk.find(self._event(asked))

    def rescan(self, _: Asked) -> None:
        self._desk.rescan()

    def stop(self, _: Asked) -> None:
        self._desk.jobs.stop()

    def draw(self, asked: Asked) -> None:
        video, kind = self._place(asked)
        if set(name := str(asked["name"])) & set("=#"):
            raise OptionError("A shape's name cannot hold = or #.")
        try:
            shape = shape_of(kind, [name, asked["points"]])
        except ValueError as error:
            raise OptionError(str(error)) from None
        self._desk.draw(video, kind, shape)

    def erase(self, asked: Asked) -> None:
        self._desk.draw(*self._place(asked), str(asked["name"]))

    def _place(self, asked: Asked) -> tuple[Path, Kind]:
        kinds: tuple[Kind, ...] = get_args(Kind)
        return video_from(asked, self._desk.standing().catalog), kinds[kinds.index(asked["kind"])]

    def _standing(self) -> Standing:
        standing = self._desk.standing()
        with self._lock:
            fresh = [label for label in standing.labels if label not in self._colours]
            # A class keeps its colour and its key for the whole run.
            first = len(self._colours) - len(UNNAMED)
            self._colours = self._colours | {label: colour_of(n) for n, label in enumerate(fresh, first)}
        return standing

    def _event(self, asked: Asked) -> Event:
        """As the page describes it, with the further columns of the guess and, for the same class, its score."""
        standing = self._desk.standing()
        event = event_from(asked, standing.catalog)
        if known := standing.rows.get(asked.get("id", "")) or self._shown.get(asked.get("id", "")):
            return replace(
                event, extra=known.extra, score=known.score if known.label == event.label else None
            )
        return event

    def _after(self, name: str) -> dict[str, object]:
        standing = self._standing()
        event = standing.rows.get(name) or self._shown.get(name)
        return {
            "id": name,
            "answered": standing.answered_by(name),
            "card": event and self._card(event, standing),
            "version": self._desk.verdicts.version,
        }

    def _card(self, event: Event, standing: Standing) -> dict[str, object]:
        name, cameras = id_of(event), standing.catalog.cameras
        if name not in standing.rows and not event.verdict:
            self._shown[name] = event
        event = standing.rows.get(name) or self._shown.get(name, event)
        video, start = cameras.numbers[event.video], event.start_seconds or 0
        return {
            "id": name,
            "video": video_key(event.video),
            "label": event.label,
            "start": start,
            "end": cameras.durations_seconds[video] if event.end_seconds is None else event.end_seconds,
            "box": event.box,
            "score": None if event.label in UNNAMED else event.score,
            "verdict": verdict_of(event) if name in standing.rows else None,
            "moment": cameras.moment(video, start),
            "file": cameras.video_names[video],
            "detail": ", ".join(filter(None, map(event.extra.get, ("line", "direction")))),
        }

    def _draw_thumbnail(self, event: Event, colour: str, n_frames: int, _edition: int) -> bytes:
        plan = self._desk.open(event.video).plan
        assert plan
        return thumbnail(event.video, plan, span_of(event), event.box, colour, n_frames=n_frames)


def _quality(model: AnyModel | None) -> list[dict[str, object]]:
    return [asdict(one) for one in model.quality] if model else []


def _lines(texts: Iterable[str]) -> list[str]:
    return [printable(line) for line in abridged(texts, _MOST_LINES)]
