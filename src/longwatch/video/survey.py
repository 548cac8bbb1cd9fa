"""One pass over a file's packets, recording what the container says of each."""

import math
import zlib
from array import array
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from longwatch.errors import VideoError
from longwatch.video.source import open_video, read_packets

KEY, HIDDEN, BROKEN = 1, 2, 4
"""Packet flags: a keyframe; decoded but never shown; reported as damaged by the demuxer."""

MAX_BLANK_BYTES = 8
"""MPEG-4 says "no new picture" with packets this small, and may flag them as keyframes."""

_AVI_HEADER_BYTES = 8
_MAX_CHECKED_BYTES = 1 << 22
_TRANSPORT_SYNC = b"\x47"
# The sync byte's offset and the packet's size: plain, with a camcorder's time code, with error correction.
_TRANSPORT_LAYOUTS = ((0, 188), (0, 192), (4, 192), (0, 204))


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    """Arrays have one entry for each video packet, in decoding order. Absent timestamps are NaN.

    Attributes:
        positions: Byte offset of the packet, or of the last one before it that has an offset.
        first_key: The packet at which decoding starts.
        first_picture: The first frame out of the decoder; its `pts` is the number of its packet.
        first_picture_after: The packet on which that frame came out.
        reorder_depth: How many frames the decoder holds back.
        stated_fps: The rate in the codec's own header, if there is one.
        missing_seconds: How much longer than its packets the file says it is.
        creation_time: The container's tag, as it is written.
    """

    pts_ticks: np.ndarray
    dts_ticks: np.ndarray
    flags: np.ndarray
    positions: np.ndarray
    checksums: np.ndarray
    tick_seconds: float
    format_name: str
    codec_signature: bytes
    first_key: int
    first_picture: av.VideoFrame
    first_picture_after: int
    reorder_depth: int
    stated_fps: float | None
    missing_seconds: float
    creation_time: str | None


def survey_video(path: Path) -> Survey:
    """Read every packet, and decode only as far as the first picture."""
    # Some files flag no keyframe at all, and still decode from their first packet.
    for needs_keyframe in (True, False):
        container, stream = open_video(path)
        with container:
            if survey := _survey(container, stream, needs_keyframe):
                if survey.format_name == "mpegts":
                    _flag_transport_holes(path, survey)
                return survey
    raise VideoError(f"{path}: holds no frame that can be decoded. Check that it plays, and export it again.")


def _survey(container: InputContainer, stream: av.VideoStream, needs_keyframe: bool) -> Survey | None:
    pts, dts, flags, positions, checksums = array("d"), array("d"), array("B"), array("q"), array("I")
    codec, index = stream.codec_context, stream.index
    pictures: list[av.VideoFrame] = []
    first_key, first_picture_after, position, stumbled = -1, 0, -1, False
    end_ticks: dict[int, int] = {}
    for packet in read_packets(container):
        if packet is None:
            stumbled = True
            continue
        shown, decoded, owner = packet.pts, packet.dts, packet.stream_index
        end = ((decoded or 0) if shown is None else shown) + (packet.duration or 0)
        if end > end_ticks.get(owner, -math.inf):
            end_ticks[owner] = end
        if owner != index:
            continue
        is_key = packet.is_keyframe and packet.size > MAX_BLANK_BYTES
        if packet.pos is not None:
            position = packet.pos
        pts.append(math.nan if shown is None else shown)
        dts.append(math.nan if decoded is None else decoded)
        flags.append(KEY * is_key | HIDDEN * packet.is_discard | BROKEN * (packet.is_corrupt or stumbled))
        positions.append(position)
        checksums.append(zlib.crc32(packet))
        stumbled = False
        if first_key < 0 and (is_key or not needs_keyframe):
            first_key = len(flags) - 1
        if first_key >= 0 and not pictures:
            packet.pts = first_picture_after = len(flags) - 1
            with suppress(av.FFmpegError):
                pictures = codec.decode(packet)
    if first_key >= 0 and not pictures:
        with suppress(av.FFmpegError):
            pictures = codec.decode(None)
    if not pictures:
        return None
    flags[first_key] |= KEY
    flags[-1] |= BROKEN * stumbled
    dts_ticks = np.asarray(dts)
    if container.format.name == "avi":
        pts = array("d", [math.nan]) * len(dts)  # AVI stores none: these are FFmpeg's guesses.
        _follow_avi_index(stream, np.asarray(positions), dts_ticks, np.asarray(flags))
    return Survey(
        pts_ticks=np.asarray(pts),
        dts_ticks=dts_ticks,
        flags=np.asarray(flags),
        positions=np.asarray(positions),
        checksums=np.asarray(checksums),
        tick_seconds=float(stream.time_base or 1),
        format_name=container.format.name,
        codec_signature=codec.name.encode() + (codec.extradata or b""),
        first_key=first_key,
        first_picture=pictures[0],
        first_picture_after=first_picture_after,
        reorder_depth=codec.reorder_depth,
        stated_fps=float(codec.framerate) if codec.framerate else None,
        missing_seconds=_missing_seconds(container, stream, end_ticks),
        creation_time=creation_time_of(container, stream),
    )


def creation_time_of(container: InputContainer, stream: av.VideoStream) -> str | None:
    tags = {name.lower(): value for name, value in (stream.metadata | container.metadata).items()}
    # Apple's own tag outlasts an export, which restamps the usual one.
    return tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time")


def _follow_avi_index(
    stream: av.VideoStream, positions: np.ndarray, dts_ticks: np.ndarray, flags: np.ndarray
) -> None:
    """The demuxer steps over a hole in silence and goes on counting frames; only the index tells."""
    if len(stream.index_entries) > len(positions):
        entries = np.array(
            [(entry.pos + _AVI_HEADER_BYTES, entry.timestamp) for entry in stream.index_entries]
        )
        rows = np.searchsorted(entries[:, 0], positions).clip(max=len(entries) - 1)
        if np.array_equal(entries[rows, 0], positions):
            dts_ticks[:] = entries[rows, 1]
            flags[:-1][np.diff(rows) > 1] |= BROKEN


def _flag_transport_holes(path: Path, survey: Survey) -> None:
    """The demuxer's 4-bit counter misses one hole in 16, so look at the bytes wherever time skips."""
    waits = np.diff(survey.dts_ticks)
    if not (waits > 0).any():
        return
    with path.open("rb") as file:
        for number in np.flatnonzero(waits > 1.5 * np.median(waits[waits > 0])):
            start, stop = survey.positions[number : number + 2].tolist()
            if 0 <= start < stop:
                file.seek(start)
                data = file.read(min(stop - start, _MAX_CHECKED_BYTES))
                if all(data[offset::size].strip(_TRANSPORT_SYNC) for offset, size in _TRANSPORT_LAYOUTS):
                    survey.flags[number] |= BROKEN


def _missing_seconds(container: InputContainer, stream: av.VideoStream, end_ticks: dict[int, int]) -> float:
    """Zero unless the format states a length: for the others FFmpeg only estimates one."""
    name, tick_seconds = container.format.name.split(",")[0], float(stream.time_base or 1)
    if name == "mov" and stream.duration:
        return ((stream.start_time or 0) + stream.duration - end_ticks[stream.index]) * tick_seconds
    # FFmpeg shortens the duration of an AVI file that is smaller than its header says.
    if name == "avi" and (stream.duration or 0) < stream.frames:
        return (stream.frames - end_ticks[stream.index]) * tick_seconds
    if name in ("matroska", "flv") and container.duration:
        ends_seconds = (end * float(container.streams[i].time_base or 0) for i, end in end_ticks.items())
        return container.duration / av.time_base - max(ends_seconds)
    return 0.0
