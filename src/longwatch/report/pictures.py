"""The report's pictures, taken from whichever of its videos are still there."""

import base64
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from longwatch.errors import VideoError
from longwatch.pipeline.library import Library
from longwatch.pipeline.shots import fault_of
from longwatch.report.cameras import Cameras
from longwatch.report.columns import Columns
from longwatch.report.heat import heat_map
from longwatch.report.thumbnails import thumbnail
from longwatch.types import Event
from longwatch.video.decode import read_pictures
from longwatch.video.drawing import shown_span

_MOST_HEAT_MAPS = 12


class Card(NamedTuple):
    event: Event
    colour: str
    video: str
    moment: str
    picture: str | None


class Pictures:
    """Opens only the videos that are shown, and notes those that fail."""

    def __init__(
        self, library: Library, cameras: Cameras, colours: dict[str, str], raw_fps: float | None
    ) -> None:
        self._library, self._cameras, self._colours, self._raw_fps = library, cameras, colours, raw_fps
        self.errors: dict[str, None] = {}

    def cards(self, events: Sequence[Event]) -> list[Card]:
        videos = list(dict.fromkeys(event.video for event in events))
        opened = dict(zip(videos, self._library.open(videos, self._raw_fps), strict=True))

        def picture_of(event: Event) -> bytes | str:
            footage, (start, end) = opened[event.video], shown_span(event)
            if fault := fault_of(event, footage):
                return fault
            assert footage.plan
            try:
                span = start, min(end, footage.duration_seconds)
                return thumbnail(event.video, footage.plan, span, event.box, self._colours[event.label])
            except VideoError as error:
                return str(error)

        cards = []
        for event, picture in zip(events, self._library.runner.map(picture_of, events), strict=True):
            if isinstance(picture, str):
                self.errors[picture] = None
            video = self._cameras.numbers[event.video]
            cards.append(
                Card(
                    event,
                    self._colours[event.label],
                    self._cameras.video_names[video],
                    self._cameras.moment(video, event.start_seconds or 0),
                    None if isinstance(picture, str) else inline(picture, "jpeg"),
                )
            )
            self._library.progress("Drawing", len(cards), len(events))
        return cards

    def heat_maps(self, events: Columns) -> list[tuple[str, str, int, int]]:
        """For the busiest cameras: the name, the picture, the events with a box, and the most on one spot.

        A camera with outlines is shown without events too, since a misplaced zone may be why it has none.
        """
        events, maps, readings = events[~np.isnan(events.volumes[:, 0, 1])], [], self._cameras.readings
        camera_of = self._cameras.camera_of[events.videos]
        outlined = {int(self._cameras.camera_of[n]): n for n, one in enumerate(readings) if one.outlines}
        counts = Counter(dict.fromkeys(outlined, 0))
        counts.update(camera_of.tolist())
        for camera, count in sorted(counts.most_common(_MOST_HEAT_MAPS)):
            ours, ground = events[camera_of == camera], None
            # The last video is the likeliest not to have been overwritten.
            last = readings[ours.videos.max() if count else outlined[camera]]
            (footage,) = self._library.open([last.video], self._raw_fps)
            with suppress(VideoError):
                ground = next(read_pictures(footage.path, footage.plan, [0])) if footage.plan else None
            picture, most = heat_map(ours.volumes, ground, last.outlines)
            maps.append((self._cameras.names[camera], inline(picture, "jpeg"), count, most))
        return maps


def inline(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
