"""Decoding by time: seeking when that pays, giving each frame its planned time, and withholding smear."""

import math
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from longwatch.video.damage import Damage, Decoded, Output
from longwatch.video.plan import SeekPoint, VideoPlan
from longwatch.video.seek import Demuxer
from longwatch.video.survey import MAX_BLANK_BYTES

# Decoding this many pixels costs about as much as a seek.
_SEEK_COST_PX = 500_000
_MAX_STEPS_BACK = 3
DRAFT_OPTIONS = {"skip_loop_filter": "all"}


class Cursor:
    """A position in a video's frames, in display order.

    Args:
        needed: For a chunk's index, the times of the frames that will be asked for. Others are left
            undecoded where no frame depends on them.
        draft: Leave out the deblocking filter.

    Attributes:
        blank_us: Times at which the stream says that the picture has not changed, and gives no frame.
    """

    def __init__(
        self, path: Path, plan: VideoPlan, *, needed: Callable[[int], Container[int]], draft: bool = False
    ) -> None:
        self.blank_us: set[int] = set()
        self._plan, self._needed, self._draft = plan, needed, draft
        is_reordered = plan.output_delay is not None or bool((np.diff(plan.chunks[0].times_us()) <= 0).any())
        self._demuxer = Demuxer(path, quick=not is_reordered)
        self._frames: Iterator[Decoded] = iter(())
        self._next: Decoded | None = None
        self._passed_us: float = math.inf
        self._packet_number = 0

    def close(self) -> None:
        self._frames, self._next = iter(()), None
        self._demuxer.close()

    def reset(self, plan: VideoPlan, needed: Callable[[int], Container[int]]) -> None:
        """Forget the position, so that the next read starts from a keyframe."""
        self._plan, self._needed = plan, needed
        self._frames, self._next, self._passed_us = iter(()), None, math.inf
        self.blank_us.clear()

    def read(self, start_us: int, end_us: float) -> Iterator[Decoded]:
        """Yield the frames in [start_us, end_us), decoding no further than the caller takes."""
        chunk_index, point = self._point_before(start_us)
        needless_px = (point.number - self._packet_number) * self._plan.width_px * self._plan.height_px
        if start_us <= self._passed_us or needless_px > _SEEK_COST_PX:
            self._seek(chunk_index, point, start_us)
        while (decoded := self._peek()) and decoded.time_us < end_us:
            self._next, self._passed_us = None, decoded.time_us
            if decoded.time_us >= start_us:
                yield decoded

    def _seek(self, chunk_index: int, point: SeekPoint, time_us: int) -> None:
        self._restart(chunk_index, point)
        earlier = point
        # Open GOPs without timestamps, and gradual refresh, show their first frame later than planned.
        for _ in range(_MAX_STEPS_BACK):
            if earlier.time_us == 0 or ((first := self._peek()) and first.time_us <= time_us):
                break
            chunk_index, earlier = self._point_before(earlier.time_us - 1)
            self._restart(chunk_index, earlier)
        self._packet_number = max(self._packet_number, point.number)

    def _peek(self) -> Decoded | None:
        if self._next is None:
            self._next = next(self._frames, None)
        return self._next

    def _point_before(self, time_us: int) -> tuple[int, SeekPoint]:
        index = bisect_right(self._plan.chunks, time_us, key=lambda chunk: chunk.seek_points[0].time_us) - 1
        points = self._plan.chunks[index].seek_points
        return index, points[bisect_right(points, time_us, key=lambda point: point.time_us) - 1]

    def _restart(self, chunk_index: int, point: SeekPoint) -> None:
        self._next, self._passed_us, self._packet_number = None, point.time_us - 1, point.number
        packets = self._demuxer.packets_from(point)
        codec = self._demuxer.stream.codec_context
        if self._draft and not codec.is_open:
            codec.options = dict(DRAFT_OPTIONS)
        self._frames = self._decode(
            packets, chunk_index, point, Damage(codec, point.number, midway=point.time_us > 0)
        )

    def _decode(
        self, packets: Iterator["av.Packet[Any]"], chunk_index: int, point: SeekPoint, damage: Damage
    ) -> Iterator[Decoded]:
        codec, delay = self._demuxer.stream.codec_context, self._plan.output_delay
        times_us, slot = array("q"), -1
        for packet in self._prepare(packets, chunk_index, point, damage, times_us):
            sent = len(times_us) - 1
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                damage.broken.add(point.number + sent)
                continue
            if not frames and packet is not None and packet.size <= MAX_BLANK_BYTES:
                self.blank_us.add(times_us[max(0, sent - (delay or 0))])
            for frame in frames:
                if frame.pts is None:
                    continue
                if delay is None:
                    slot = frame.pts - point.number
                else:
                    slot = max(slot + 1, sent - delay + (packet is None))
                if 0 <= slot <= sent:
                    last_packet = frame.pts if delay is None else point.number + sent
                    yield from damage.admit(Output(times_us[slot], frame, last_packet))
        yield from damage.drain()

    def _prepare(
        self,
        packets: Iterator["av.Packet[Any]"],
        chunk_index: int,
        point: SeekPoint,
        damage: Damage,
        times_us: "array[int]",
    ) -> Iterator["av.Packet[Any] | None"]:
        """Number the packets, append their times, and pass over needless ones. None drains the decoder."""
        codec, number = self._demuxer.stream.codec_context, point.number
        independent = codec.codec.intra_only
        # An HEVC "non-reference" picture may still serve a higher temporal layer; a field needs its partner.
        can_skip = codec.name in ("h264", "mpeg2video") or (codec.name == "hevc" and self._draft)
        can_skip = can_skip and self._plan.output_delay is None and not self._plan.interlaced
        for index in range(chunk_index, len(self._plan.chunks)):
            chunk, needed = self._plan.chunks[index], self._needed(index)
            checksums = {seek_point.number: seek_point.checksum for seek_point in chunk.seek_points}
            broken = set(chunk.broken)
            chunk_times_us = chunk.times_us()[number - chunk.seek_points[0].number :].tolist()
            for time_us, packet in zip(chunk_times_us, packets, strict=False):
                if number in checksums and zlib.crc32(packet) != checksums[number]:
                    yield None  # The file no longer matches its plan.
                    return
                times_us.append(time_us)
                packet.pts, packet.dts = number, None
                if number in broken:
                    damage.broken.add(number)
                elif packet.is_keyframe:
                    damage.keyframes.add(number)
                number += 1
                self._packet_number = max(self._packet_number, number)
                if can_skip:
                    codec.skip_frame = "DEFAULT" if time_us in needed else "NONREF"
                if not independent or time_us in needed:
                    yield packet
        yield None
