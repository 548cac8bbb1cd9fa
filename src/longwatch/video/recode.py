"""Cutting excerpts into an MP4 by decoding them, and encoding them as H.264."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from longwatch.errors import VideoError
from longwatch.spans import join_spans
from longwatch.types import UnreadSpan
from longwatch.video.cursor import Cursor
from longwatch.video.encode import add_h264, to_frame
from longwatch.video.excerpt import Excerpt
from longwatch.video.mp4 import TICK, mux_in_order, open_mp4, ticks_of
from longwatch.video.pixels import Converter
from longwatch.video.seek import Demuxer
from longwatch.video.sound import add_sound
from longwatch.video.timeline import US_PER_SECOND

Picture = NDArray[np.uint8]
Painter = Callable[[int, float, Picture], Picture]
"""Given an excerpt's index, a time in its video and the BGR picture there, returns the picture to show."""

Loss = tuple[Path, UnreadSpan]

_CRF = 20  # finer than usual: this is the second encoding, and small far figures matter


def recode_excerpts(
    excerpts: Sequence[Excerpt], out: Path, *, comment: str, paint: Painter | None, threads: int
) -> list[Loss]:
    """Join the excerpts, each frame at its own time. Over damage a sound picture is held, and the span returned.

    The first painted picture sets the size, and others are fitted to it.

    Raises:
        VideoError: No frame at all can be decoded.
    """
    lost: list[Loss] = []
    pictures = _timed_pictures(excerpts, paint, lost)
    first = next(pictures)
    size_px = first[1].shape[1], first[1].shape[0]
    with open_mp4(out, comment) as output:
        stream = add_h264(output, size_px, fps=1 / excerpts[0].plan.frame_seconds, crf=_CRF, time_base=TICK)
        # Without B-frames a packet's length is its picture's, however unevenly the pictures come.
        stream.codec_context.max_b_frames = 0
        stream.codec_context.thread_type, stream.codec_context.thread_count = "FRAME", threads
        if len({excerpt.path for excerpt in excerpts}) == 1 and size_px == _size_px(excerpts[0]):
            stream.codec_context.sample_aspect_ratio = pixel_aspect(excerpts[0])
        total_us = sum(excerpt.duration_us for excerpt in excerpts)
        packets = encoded(stream, chain([first], pictures), total_us, size_px)
        mux_in_order(output, packets, add_sound(output, excerpts, copy=True))
    if sum(round((end - start) * US_PER_SECOND) for _, (start, end, _) in lost) >= total_us:
        start, end, _ = lost[0][1]
        raise VideoError(
            f"{lost[0][0]}: no frame from {start:.1f} s to {end:.1f} s can be decoded. Check that it plays there."
        )
    return lost


def encoded(
    stream: av.VideoStream, pictures: Iterator[tuple[int, Picture]], end_us: int, size_px: tuple[int, int]
) -> Iterator["av.Packet[Any]"]:
    """Packets for a track without B-frames. Each picture lasts from its microseconds to those of the next."""
    lengths: dict[int | None, int] = {}
    current = next(pictures, None)
    while current:
        following = next(pictures, None)
        start, end = ticks_of(np.array([current[0], following[0] if following else end_us])).tolist()
        packets = []
        if start < end:
            frame = to_frame(fit(current[1], size_px), size_px)
            frame.pts, frame.time_base, lengths[start] = start, TICK, end - start
            packets = stream.encode(frame)
        for packet in packets + ([] if following else stream.encode(None)):
            packet.duration = lengths.pop(packet.pts)
            yield packet
        current = following


def fit(picture: Picture, size_px: tuple[int, int], aspect: Fraction = Fraction(1)) -> Picture:
    """Scale a picture, whose pixels are `aspect` times as wide as high, into the middle of a black one."""
    height_px, width_px = picture.shape[:2]
    if (width_px, height_px) == size_px and aspect == 1:
        return picture
    zoom = float(min(size_px[0] / (width_px * aspect), size_px[1] / height_px))
    width_px, height_px = max(1, round(width_px * aspect * zoom)), max(1, round(height_px * zoom))
    left, top = (size_px[0] - width_px) // 2, (size_px[1] - height_px) // 2
    fitted = np.zeros((size_px[1], size_px[0], 3), np.uint8)
    fitted[top : top + height_px, left : left + width_px] = cv2.resize(
        picture, (width_px, height_px), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )
    return fitted


def pixel_aspect(excerpt: Excerpt) -> Fraction:
    """A displayed pixel's width over its height. Many recorders store a wide view in narrow pictures."""
    with suppress(VideoError), closing(Demuxer(excerpt.path)) as demuxer:
        aspect = Fraction(demuxer.stream.sample_aspect_ratio or 1)
        return 1 / aspect if excerpt.plan.orientation.transpose else aspect
    return Fraction(1)


def _size_px(excerpt: Excerpt) -> tuple[int, int]:
    return excerpt.plan.width_px, excerpt.plan.height_px


def _timed_pictures(
    excerpts: Sequence[Excerpt], paint: Painter | None, lost: list[Loss]
) -> Iterator[tuple[int, Picture]]:
    offset_us = 0
    for index, excerpt in enumerate(excerpts):
        for time_us, picture in pictures_of(excerpt, lost):
            painted = paint(index, time_us / US_PER_SECOND, picture) if paint else picture
            yield offset_us + time_us - excerpt.start_us, painted
        offset_us += excerpt.duration_us


def pictures_of(excerpt: Excerpt, lost: list[Loss]) -> Iterator[tuple[int, Picture]]:
    """The first one is at the excerpt's start, and is black if the excerpt has no sound frame."""
    converter, wanted = Converter(excerpt.plan), range(excerpt.start_us, excerpt.end_us)
    seen_us: set[int] = set()
    with (
        suppress(VideoError),  # the file has gone since it was planned: all is lost
        closing(Cursor(excerpt.path, excerpt.plan, needed=lambda _: wanted)) as cursor,
    ):
        for decoded in cursor.read(excerpt.start_us, excerpt.end_us):
            if decoded.frame is not None:
                yield decoded.time_us if seen_us else excerpt.start_us, converter.bgr(decoded.frame)
                seen_us.add(decoded.time_us)
        seen_us |= cursor.blank_us if seen_us else set()
    if not seen_us:
        yield excerpt.start_us, np.zeros((*_size_px(excerpt)[::-1], 3), np.uint8)
    edges_us = [
        *(time_us for time_us in excerpt.frame_times_us().tolist() if time_us in wanted),
        excerpt.end_us,
    ]
    # Packets that vanished leave only a long wait before the damage, which is lost too.
    unseen = (
        (min(start_us, before_us + excerpt.frame_us), end_us)
        for before_us, (start_us, end_us) in zip(
            [excerpt.start_us, *edges_us], pairwise(edges_us), strict=False
        )
        if start_us not in seen_us
    )
    lost += [
        (excerpt.path, UnreadSpan(start_us / US_PER_SECOND, end_us / US_PER_SECOND, "the frames are damaged"))
        for start_us, end_us in join_spans(unseen)
    ]
