"""Any video as a stream that a browser can start to play before it is all made."""

import io
import math
from collections.abc import Generator, Iterator
from pathlib import Path

import av

from longwatch.spans import Span
from longwatch.video.encode import add_h264
from longwatch.video.excerpt import excerpts_of
from longwatch.video.mp4 import TICK
from longwatch.video.plan import VideoPlan
from longwatch.video.recode import Picture, encoded, pictures_of
from longwatch.video.timeline import US_PER_SECOND

_MOST_SIDE_PX = 1280
_LEAST_FRAME_US = 30_000
_CRF = 24
_OPTIONS = {"movflags": "empty_moov+default_base_moof", "frag_duration": "200000", "flush_packets": "1"}


def stream_span(path: Path, plan: VideoPlan, span: Span) -> Generator[bytes, None, None]:
    """Fragments of a silent H.264 MP4 whose time 0 is the span's start. Over a gap, a picture is held."""
    shrink = math.ceil(max(plan.width_px, plan.height_px) / _MOST_SIDE_PX)
    size_px = max(plan.width_px // shrink, 1), max(plan.height_px // shrink, 1)
    start_us, end_us = (round(seconds * US_PER_SECOND) for seconds in span)

    def pictures() -> Iterator[tuple[int, Picture]]:
        last_us = None
        for excerpt in excerpts_of(path, plan, span):
            for time_us, picture in pictures_of(excerpt, []):
                if last_us is None or time_us - start_us >= last_us + _LEAST_FRAME_US:
                    last_us = 0 if last_us is None else time_us - start_us
                    yield last_us, picture

    written = io.BytesIO()

    def taken() -> bytes:
        fragment = written.getvalue()
        written.seek(0)
        written.truncate()
        return fragment

    with av.open(_Pipe(written), "w", format="mp4", options=_OPTIONS) as output:
        stream = add_h264(output, size_px, fps=1 / plan.frame_seconds, crf=_CRF, time_base=TICK, hurried=True)
        stream.codec_context.thread_count = 1
        for packet in encoded(stream, pictures(), end_us - start_us, size_px):
            output.mux(packet)
            if written.tell():
                yield taken()
    yield taken()


class _Pipe:
    """Offers no seeking, so that the muxer never goes back to what has been sent."""

    def __init__(self, buffer: io.BytesIO) -> None:
        self.write = buffer.write
