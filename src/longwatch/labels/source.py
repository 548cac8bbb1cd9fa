"""Another tool's file while it is read: where the reader is, and the rows that it has found."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from longwatch.errors import LabelError
from longwatch.labels.boxes import scaled
from longwatch.labels.cells import parse_score
from longwatch.labels.details import OWN_NAMES, extra_name
from longwatch.labels.document import RESULTS_FORMAT, results_of
from longwatch.labels.media import Frames, Media
from longwatch.labels.notes import Notes
from longwatch.labels.paths import Locator
from longwatch.labels.rows import parse_verdict
from longwatch.spans import Span, join_spans
from longwatch.types import Box, Crossings, Event, Reading, StrPath

_POINT = frozenset(".")


class Source:
    """`origin` is the row or entry being read, as messages name it."""

    def __init__(self, path: Path, locate: Locator, media: Media, notes: Notes) -> None:
        self.path, self.locate, self.media, self.notes = path, locate, media, notes
        self.origin = str(path)
        self.events: list[Event] = []
        self.account: list[Reading] = []
        self.crossings: list[Crossings] = []
        self._frames: dict[Path, Frames] = {}
        self._incomplete: set[Path] = set()

    @classmethod
    def alone(cls, path: Path, videos: StrPath | None = None, fps: float | None = None) -> Self:
        """For a file that is read by itself, with nobody to hear its notes."""
        return cls(path, Locator(path, videos), Media(fps, notes := Notes()), notes)

    def __str__(self) -> str:
        return self.origin

    def at(self, place: str) -> None:
        self.origin = f"{self.path.name}, {place}"

    def video(self, name: str) -> Path:
        """The video with this name, path or URL."""
        if not name.strip():
            raise ValueError("it names no video")
        if re.match(r"[a-z][a-z0-9]+:/", name):
            name = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(name).path))
        return self.locate(name.strip(), self.origin)

    def unnamed_video(self, *likely_names: str) -> Path:
        """For a file that names none: the file's namesake, or else the only video there is."""
        names = [
            name for name in (*likely_names, self.path.name.partition(".")[0], self.path.stem) if name.strip()
        ]
        if found := next(filter(os.path.isfile, map(self.video, sorted(names, key=len, reverse=True))), None):
            return found
        if len(self.locate.videos) == 1:
            self.notes.add(f"It names no video, and is taken to be of {self.locate.videos[0].name}.")
            return self.locate.videos[0]
        self.notes.add(f"It names no video, so its rows name {names[0]!r}. Give the video with --videos.")
        return self.video(names[0])

    def span(self, video: Path, first: int, stop: int, stated_fps: float | None = None) -> Span:
        """The time of the frames [first, stop), counted from 0."""
        if video not in self._frames:
            self._frames[video] = self.media.frames(video, self.path, stated_fps)
        return self._frames[video].seconds(first), self._frames[video].seconds(stop)

    def add(
        self,
        video: Path,
        label: str | int | None,
        span: Span | None,
        *,
        score: float | None = None,
        box: Box | None = None,
        shares: Box | None = None,
        extra: Mapping[str, object] | None = None,
        details: Mapping[str, object] | None = None,
    ) -> None:
        """Add an event. `shares` is its box in shares of the picture. Its `details` overrule the rest."""
        if not (name := "" if label is None else str(label).strip()):
            # As a row, it would say that its time was checked and holds nothing.
            self.notes.count("Left out: {} without a label.")
            self._incomplete.add(video)
            return
        start, end = self._checked(span)
        columns, own = _texts(extra or {}), {}
        if shares and not box and (size := self.media.size(video)):
            box = scaled(shares, *size)
        elif shares and not box:
            columns["relative_box"] = " ".join(f"{round(share, 5):g}" for share in shares)
            self.notes.count(
                "The boxes of {} are in the column relative_box, as shares of the picture: "
                "pixels need the video. Give its folder with --videos."
            )
        for key, text in _texts(details or {}).items():
            if key.lower() in OWN_NAMES:
                own[key.lower()] = text.strip()
            else:
                columns[extra_name(key)] = text
        if "score" in own:
            score = parse_score(own["score"], f"{self}: score", _POINT)
        if own.get("box"):
            box = Box(*map(float, own["box"].split()))
        # Unless someone has stretched it since.
        if span and own.get("instant") and abs(span[1] - span[0] - float(own["instant"])) < 0.002:
            end = start
        if not all(map(math.isfinite, (score or 0, *(box or ())))):
            raise ValueError("a score or box is no finite number")
        self.events.append(
            Event(
                video=video,
                label=name,
                start_seconds=start,
                end_seconds=end,
                score=score,
                box=Box(*(round(side, 2) for side in box)) if box and min(box.w, box.h) >= 1 else None,
                verdict=parse_verdict(own.get("verdict", ""), self.origin),
                extra={key: text for key, text in columns.items() if text},
                origin=self.origin,
            )
        )

    def watched(self, video: Path, spans: Iterable[Span] | None = None) -> None:
        """Say that these spans, or the whole video, hold nothing unlisted, unless an event of it was left out."""
        if video in self._incomplete:
            return
        for span in [None] if spans is None else join_spans(spans):
            start, end = self._checked(span)
            self.events.append(
                Event(video=video, label="", start_seconds=start, end_seconds=end, origin=self.path.name)
            )

    def restore(self, aside: dict[str, Any] | None) -> dict[str, Any]:
        """Take back the rows and the account that `Export.aside` left in a file. Returns all that it left."""
        if aside:
            results = results_of(aside, self.path, self.locate, RESULTS_FORMAT)
            self.events += results.events
            self.account += results.account
            self.crossings += results.crossings
        return aside or {}

    def _checked(self, span: Span | None) -> Span | tuple[None, None]:
        if span is None:
            return None, None
        start, end = map(float, span)
        if not 0 <= start <= end < math.inf:
            raise LabelError(
                f"{self}: runs from {start:.10g} s to {end:.10g} s of its video, which cannot be. "
                "Correct its times."
            )
        return start, end


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {name: "" if value is None else str(value) for name, value in values.items()}
