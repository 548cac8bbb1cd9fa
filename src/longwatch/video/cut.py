"""Cutting excerpts into an MP4 without re-encoding their pictures."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from longwatch.video.cursor import Cursor
from longwatch.video.excerpt import Excerpt
from longwatch.video.mp4 import TICK, mux_in_order, open_mp4, ticks_of
from longwatch.video.plan import Chunk, SeekPoint
from longwatch.video.seek import Demuxer
from longwatch.video.sound import add_sound
from longwatch.video.timeline import US_PER_SECOND

_PLAYABLE_FORMATS = {"h264": ("yuv420p", "yuvj420p"), "hevc": ("yuv420p", "yuvj420p", "yuv420p10le")}
# The frames from the keyframe to the start are stored, and hidden by an edit list. Players wait for them.
_MAX_LEAD_US = 12 * US_PER_SECOND
_MAX_REORDERED_FRAMES = 17
_LEFT_OUT = -1


class _Run(NamedTuple):
    """The packets to copy: the time of each one from `point` on, or _LEFT_OUT."""

    excerpt: Excerpt
    point: SeekPoint
    times_us: np.ndarray
    end_us: int


def copy_excerpts(
    excerpts: Sequence[Excerpt], out: Path, *, comment: str, known_sound: Callable[[Chunk], bool]
) -> float | None:
    """Join the excerpts, and return their length in seconds; or None if they have to be re-encoded.

    Args:
        known_sound: Whether a chunk has been decoded before without damage. Others are decoded to find out.
    """
    kinds = {_kind(excerpt) for excerpt in excerpts}
    leads_us = [excerpt.start_us - excerpt.seek_point().time_us for excerpt in excerpts]
    if len(kinds) > 1 or None in kinds or leads_us[0] > _MAX_LEAD_US or any(leads_us[1:]):
        return None
    runs = []
    for excerpt in excerpts:
        if (run := _run(excerpt, all(map(known_sound, excerpt.chunks)))) is None:
            return None
        runs.append(run)
    try:
        _write(runs, out, comment)
        return (
            sum(run.end_us - run.excerpt.start_us for run in runs) / US_PER_SECOND
            if _starts_well(out)
            else None
        )
    except (av.FFmpegError, ValueError) as error:  # the muxer refuses something in the stream
        if isinstance(error, OSError):
            raise
        return None


def _kind(excerpt: Excerpt) -> tuple[object, ...] | None:
    """Equal for streams that can share a track. None for one that ordinary players may not play."""
    plan = excerpt.plan
    with closing(Demuxer(excerpt.path)) as demuxer:
        codec = demuxer.stream.codec_context
        if codec.pix_fmt not in _PLAYABLE_FORMATS.get(codec.name, ()) or plan.interlaced:
            return None
        return codec.name, codec.extradata, plan.width_px, plan.height_px, plan.orientation


def _run(excerpt: Excerpt, known_sound: bool) -> _Run | None:
    """None if a frame is damaged."""
    point = excerpt.seek_point()
    times_us = excerpt.packet_times_us(point)
    if excerpt.plan.output_delay:
        # The file does not say in which order its frames are shown; only the decoder can tell.
        ahead_us = times_us[times_us >= excerpt.end_us][: 2 * _MAX_REORDERED_FRAMES]
        shown = _decode(excerpt, point, int(ahead_us.max(initial=excerpt.end_us)) + 1)
        times_us = np.full(len(times_us), _LEFT_OUT)
        for number, time_us in shown.items():
            if 0 <= number - point.number < len(times_us):
                times_us[number - point.number] = time_us
    planned_us = excerpt.frame_times_us()
    n_packets = _closed_length(times_us, excerpt.end_us)
    # What is shown before the keyframe rests on the group before it. Nothing later rests on that.
    times_us = np.where(times_us >= point.time_us, times_us, _LEFT_OUT)[:n_packets]
    shown_us = np.sort(times_us[times_us != _LEFT_OUT])
    if (
        not n_packets
        or times_us[0] == _LEFT_OUT
        or shown_us[-1] < planned_us[planned_us < excerpt.end_us][-1]
    ):
        return None
    last_us = int(shown_us[-1])
    if not np.array_equal(shown_us, planned_us[(planned_us >= point.time_us) & (planned_us <= last_us)]):
        return None
    if not (known_sound or excerpt.plan.output_delay) and len(_decode(excerpt, point, last_us + 1)) < len(
        shown_us
    ):
        return None
    return _Run(
        excerpt, point, times_us, excerpt.end_us if last_us < excerpt.end_us else last_us + excerpt.frame_us
    )


def _decode(excerpt: Excerpt, point: SeekPoint, end_us: int) -> dict[int, int]:
    """The time of each sound frame, by the number of its packet."""
    everything = range(end_us)
    with closing(Cursor(excerpt.path, excerpt.plan, needed=lambda _: everything, draft=True)) as cursor:
        decoded = cursor.read(point.time_us, end_us)
        return {one.frame.pts or 0: one.time_us for one in decoded if one.frame is not None}


def _closed_length(times_us: np.ndarray, end_us: int) -> int:
    """How many packets hold every frame before `end_us`, and leave out none that is shown among them."""
    n_packets = 0
    while (needed := np.flatnonzero((times_us >= 0) & (times_us < end_us))).size and needed[-1] >= n_packets:
        n_packets = int(needed[-1]) + 1
        end_us = int(times_us[:n_packets].max())
    return n_packets


def _write(runs: Sequence[_Run], out: Path, comment: str) -> None:
    with open_mp4(out, comment) as output:
        with closing(Demuxer(runs[0].excerpt.path)) as demuxer:
            stream = output.add_stream_from_template(demuxer.stream, opaque=True)
            if demuxer.stream.codec_context.name == "hevc":
                stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default
        stream.time_base = TICK
        lengthened = [
            Excerpt(run.excerpt.path, run.excerpt.plan, run.excerpt.start_us, run.end_us) for run in runs
        ]
        mux_in_order(output, _packets(runs, stream), add_sound(output, lengthened, copy=True))


def _packets(runs: Sequence[_Run], stream: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    offset_us, times_us = 0, []
    for run in runs:
        times_us.append(run.times_us[run.times_us != _LEFT_OUT] - run.excerpt.start_us + offset_us)
        offset_us += run.end_us - run.excerpt.start_us
    pts = ticks_of(np.concatenate(times_us))
    in_order = np.sort(pts)
    # Decoding times are made anew: the source's may be absent, or jump.
    dts = in_order - (in_order - pts).max()
    durations = np.diff(in_order, append=ticks_of(np.array(offset_us)))[np.searchsorted(in_order, pts)]
    stamps = zip(pts.tolist(), dts.tolist(), durations.tolist(), strict=True)
    for run in runs:
        with closing(Demuxer(run.excerpt.path, quick=True)) as demuxer:
            packets = demuxer.packets_from(run.point)
            for number, time_us in enumerate(run.times_us.tolist()):
                packet = next(packets, None)
                if packet is None or (number == 0 and zlib.crc32(packet) != run.point.checksum):
                    raise ValueError("The file no longer matches its plan.")
                if time_us != _LEFT_OUT:
                    packet.stream, packet.time_base = stream, TICK
                    packet.pts, packet.dts, packet.duration = next(stamps)
                    packet.is_keyframe |= number == 0
                    yield packet


def _starts_well(clip: Path) -> bool:
    """Some keyframes, as under gradual refresh, give no picture until later."""
    with av.open(f"file:{clip}") as container:
        container.streams.video[0].codec_context.thread_count = 1
        first = next(container.decode(video=0), None)
        return first is not None and not first.is_corrupt and first.pts == 0
