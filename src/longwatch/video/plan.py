"""A video's plan: its chunks, the time of every frame and where decoding can start."""

import base64
import hashlib
import json
import zlib
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from longwatch.types import StrPath, UnreadSpan
from longwatch.video.survey import BROKEN, KEY, Survey, survey_video
from longwatch.video.timeline import GUESSED, US_PER_SECOND, Timeline, build_timeline

# Bounds the plan of a file in which every frame is a keyframe.
_MIN_SEEK_SPACING_US = 750_000


class Orientation(NamedTuple):
    """How to turn a stored picture into the displayed one, in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False


class SeekPoint(NamedTuple):
    """A keyframe: its packet's number, how to seek to it, and how to know it on arrival."""

    number: int
    time_us: int
    ticks: int | None
    position: int
    checksum: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Chunk:
    """A unit of work: [start_seconds, end_seconds), from a keyframe.

    Attributes:
        fingerprint: Changes with the chunk's packets, its times or the stream's parameters alone.
        broken: Numbers of the packets that the demuxer reported as damaged.
    """

    start_seconds: float
    end_seconds: float
    fingerprint: str
    seek_points: tuple[SeekPoint, ...]
    broken: tuple[int, ...]
    packed_times: str

    def times_us(self) -> np.ndarray:
        """The time of each packet from the first seek point on, in decoding order; -1 if never shown."""
        return np.cumsum(np.frombuffer(zlib.decompress(base64.b64decode(self.packed_times)), "<i8"))


@dataclass(frozen=True, slots=True, kw_only=True)
class VideoPlan:
    """What is known of a video without decoding it. It holds no path.

    Attributes:
        width_px: As displayed, with rotation applied; so is `height_px`.
        duration_seconds: The end of the last frame or, for a file that is cut off, the end that it states.
            So every unread span lies within it.
        frame_seconds: The typical frame period.
        chunks: They tile [0, duration_seconds).
        unread: Time for which the file holds no frames. Damage is found, and listed, by the reader.
        notes: Assumptions that the times rest on.
        output_delay: See `Timeline`.
        creation_time: The container's tag, as it is written. It may be a placeholder, or the time of an export.
    """

    width_px: int
    height_px: int
    duration_seconds: float
    frame_seconds: float
    chunks: tuple[Chunk, ...]
    unread: tuple[UnreadSpan, ...]
    notes: tuple[str, ...]
    orientation: Orientation
    interlaced: bool
    output_delay: int | None
    creation_time: str | None

    @property
    def rate_is_guessed(self) -> bool:
        return any(note.endswith(f"({GUESSED})") for note in self.notes)

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        fields = json.loads(text)
        for chunk in fields["chunks"]:
            chunk["seek_points"] = tuple(map(SeekPoint._make, chunk["seek_points"]))
            chunk["broken"] = tuple(chunk["broken"])
        fields["chunks"] = tuple(Chunk(**chunk) for chunk in fields["chunks"])
        fields["unread"] = tuple(map(UnreadSpan._make, fields["unread"]))
        fields["notes"] = tuple(fields["notes"])
        fields["orientation"] = Orientation(*fields["orientation"])
        return cls(**fields)


def plan_video(path: StrPath, *, chunk_seconds: float = 20.0, raw_fps: float | None = None) -> VideoPlan:
    """Plan a video from one pass over its packets, decoding only the first picture.

    Args:
        chunk_seconds: The least length of a chunk, where the video is that long.
        raw_fps: The frame rate of a stream without timestamps. By default its header's, or else 25.

    Raises:
        VideoError: The file is missing, empty or unreadable, or holds no frame.
    """
    if not chunk_seconds > 0 or (raw_fps is not None and not raw_fps > 0):
        raise ValueError(f"chunk_seconds and raw_fps must be positive, not {chunk_seconds} and {raw_fps}.")
    survey = survey_video(Path(path))
    timeline = build_timeline(survey, raw_fps)
    picture = survey.first_picture
    width_px, height_px, orientation = display_of(picture)
    signature = survey.codec_signature + repr((width_px, height_px, *orientation)).encode()
    return VideoPlan(
        width_px=width_px,
        height_px=height_px,
        duration_seconds=timeline.duration_seconds,
        frame_seconds=timeline.frame_seconds,
        chunks=_cut_chunks(survey, timeline, chunk_seconds, signature),
        unread=timeline.unread,
        notes=timeline.notes,
        orientation=orientation,
        interlaced=picture.interlaced_frame,
        output_delay=timeline.output_delay,
        creation_time=survey.creation_time,
    )


def display_of(picture: av.VideoFrame) -> tuple[int, int, Orientation]:
    """Its width and height as a player shows it, and how it is turned for that."""
    orientation = _orientation(picture)
    width_px, height_px = (picture.width, picture.height)[:: -1 if orientation.transpose else 1]
    return width_px, height_px, orientation


def _orientation(picture: av.VideoFrame) -> Orientation:
    # From the matrix, since `VideoFrame.rotation` takes a mirror image for a half turn.
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def _seek_points(survey: Survey, timeline: Timeline) -> list[SeekPoint]:
    points: list[SeekPoint] = []
    for number in np.flatnonzero(timeline.flags & KEY).tolist():
        time_us = int(timeline.times_us[number]) if points else 0
        if points and (
            time_us < points[-1].time_us + _MIN_SEEK_SPACING_US or timeline.flags[number] & BROKEN
        ):
            continue
        # The earlier stamp, since formats differ in which one they index and landing early costs little.
        ticks = np.fmin(survey.dts_ticks[number], survey.pts_ticks[number])
        position, checksum = int(survey.positions[number]), int(survey.checksums[number])
        points.append(SeekPoint(number, time_us, None if np.isnan(ticks) else int(ticks), position, checksum))
    return points


def _cut_chunks(
    survey: Survey, timeline: Timeline, chunk_seconds: float, signature: bytes
) -> tuple[Chunk, ...]:
    points = _seek_points(survey, timeline)
    chunk_us, duration_us = chunk_seconds * US_PER_SECOND, round(timeline.duration_seconds * US_PER_SECOND)
    firsts = [0]
    for index, point in enumerate(points):
        if points[firsts[-1]].time_us + chunk_us <= point.time_us <= duration_us - chunk_us:
            firsts.append(index)
    bounds = [(point.number, point.time_us) for point in points] + [(len(timeline.flags), duration_us)]
    chunks = []
    for first, stop in pairwise([*firsts, len(points)]):
        (first_number, start_us), (stop_number, end_us) = bounds[first], bounds[stop]
        packets = slice(first_number, stop_number)
        deltas_us = np.diff(timeline.times_us[packets], prepend=0).astype("<i8").tobytes()
        broken = tuple((first_number + np.flatnonzero(timeline.flags[packets] & BROKEN)).tolist())
        checksums = survey.checksums[packets].astype("<u4").tobytes()
        content = signature + repr((start_us, end_us, broken)).encode() + deltas_us + checksums
        chunks.append(
            Chunk(
                start_seconds=start_us / US_PER_SECOND,
                end_seconds=end_us / US_PER_SECOND,
                fingerprint=hashlib.blake2b(content, digest_size=16).hexdigest(),
                seek_points=tuple(points[first:stop]),
                broken=broken,
                packed_times=base64.b64encode(zlib.compress(deltas_us)).decode(),
            )
        )
    return tuple(chunks)
