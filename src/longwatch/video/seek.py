"""Getting to a planned keyframe in any container."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.format import Flags

from longwatch.video.plan import SeekPoint
from longwatch.video.source import open_video, read_packets

# Timestamps cannot be searched where they may jump, or where there are none.
_UNSEARCHABLE = Flags.ts_discont | Flags.no_timestamps


class Demuxer:
    """An open file that reads packets from any seek point of its plan.

    A seek is trusted only once the very packet is found. Failing that, packets are counted from the start.

    Args:
        with_sound: Give the packets of `sound`, the first audio track, among those of the video.
        quick: See `open_video`.
    """

    def __init__(self, path: Path, *, with_sound: bool = False, quick: bool = False) -> None:
        self._path, self._with_sound, self._quick = path, with_sound, quick
        self._container, self.stream = open_video(path, quick=quick)
        self._unused = True

    @property
    def format_name(self) -> str:
        return self._container.format.name

    @property
    def sound(self) -> av.AudioStream | None:
        tracks = self._container.streams.audio if self._with_sound else ()
        return next(
            (track for track in tracks if track.codec_context and track.rate and track.channels), None
        )

    def close(self) -> None:
        self._container.close()

    def packets_from(self, point: SeekPoint) -> Iterator["av.Packet[Any]"]:
        """The point's packet and all after it. This resets the decoder, and may replace `stream`."""
        unused, self._unused = self._unused, False
        if not unused or point.time_us > 0:
            bytes_first = bool(Flags(self._container.format.flags) & _UNSEARCHABLE)
            for by_bytes in (bytes_first, not bytes_first):
                if packets := self._seek(point, by_bytes):
                    return packets
            self._container.close()
            self._container, self.stream = open_video(self._path, quick=self._quick)
        return self._counted_from(point.number)

    def _counted_from(self, number: int) -> Iterator["av.Packet[Any]"]:
        for packet in self._packets():
            if number <= 0:
                yield packet
            else:
                number -= packet.stream_index == self.stream.index

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        streams = (self.stream, sound) if (sound := self.sound) else (self.stream,)
        return (packet for packet in read_packets(self._container, *streams) if packet is not None)

    def _seek(self, point: SeekPoint, by_bytes: bool) -> Iterator["av.Packet[Any]"] | None:
        offset = point.position if by_bytes else point.ticks
        if offset is None or point.position < 0:
            return None
        with suppress(av.FFmpegError):
            self._container.seek(offset, stream=self.stream, unsupported_byte_offset=by_bytes)
            packets, position = self._packets(), point.position if by_bytes else -1
            for packet in packets:
                if packet.stream_index != self.stream.index:
                    continue
                if packet.pos is not None:
                    position = packet.pos
                if position > point.position:
                    break
                if position == point.position and zlib.crc32(packet) == point.checksum:
                    return chain([packet], packets)
        return None
