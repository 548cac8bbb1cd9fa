"""What a video's header says of it. Unlike a plan it costs no pass over the file, and it can be wrong."""

from pathlib import Path
from typing import NamedTuple

import av

from longwatch.video.source import open_video


class Glance(NamedTuple):
    """0 is unstated."""

    duration_seconds: float
    fps: float
    has_sound: bool


def glance_at(path: Path) -> Glance:
    container, stream = open_video(path)
    with container:
        duration_seconds = (container.duration or 0) / av.time_base
        return Glance(duration_seconds, float(stream.average_rate or 0), bool(container.streams.audio))
