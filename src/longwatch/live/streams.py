"""Following a stream, through every loss of its connection."""

import threading
import time
import zlib
from collections import deque
from collections.abc import Collection, Generator, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from longwatch.errors import VideoError
from longwatch.live.feed import Closing, Failure, Item, Note, Opening, Outage, Resumption
from longwatch.video.address import Address
from longwatch.video.arriving import Arrival, track_of
from longwatch.video.certificates import Untrusted, tls_options
from longwatch.video.network import Refused, is_recording, open_stream, receive

_FIRST_TRIES_SECONDS = 10.0
_LEAST_RETRY_SECONDS, _MOST_RETRY_SECONDS = 0.25, 4.0
_REFUSED_RETRY_SECONDS = 60.0
"""Cameras lock out whoever keeps giving a wrong password."""
_REMEMBERED_PACKETS = 10_000


class Stream:
    """One that is watched `alone` is given up if it never gives a packet: its address is most likely wrong."""

    def __init__(
        self, address: Address, trusted: Collection[str], stop: threading.Event, *, alone: bool
    ) -> None:
        self._address, self._shown, self._stop, self._alone = address, str(address), stop, alone
        self._trusted = trusted
        self._has_begun = self._is_recording = self._is_playlist = False
        self._recent: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED_PACKETS)

    def __iter__(self) -> Iterator[Item]:
        began_seconds, retry_seconds = time.monotonic(), 0.0
        while not self._stop.wait(retry_seconds):
            tried_seconds = time.monotonic()
            try:
                with tls_options(self._address, self._trusted) as tls:
                    yield from self._connection(tls)
                return
            except VideoError as error:
                refused, now = isinstance(error, Refused | Untrusted), time.monotonic()
                if not self._has_begun and (
                    refused or (self._alone and now - began_seconds > _FIRST_TRIES_SECONDS)
                ):
                    yield Failure(self._shown, error)
                    return
                if not self._is_playlist:  # which may make up for what was missed
                    yield Closing()
                yield Outage(self._shown, str(error).removeprefix(f"{self._shown}: ").removesuffix("."))
                retry_seconds = min(2 * retry_seconds, _MOST_RETRY_SECONDS) if now - tried_seconds < 5 else 0
                retry_seconds = (
                    _REFUSED_RETRY_SECONDS if refused else max(retry_seconds, _LEAST_RETRY_SECONDS)
                )

    def _connection(self, tls: dict[str, str]) -> Generator[Item, None, None]:
        """Raises a VideoError unless the watch is stopped, or a recording has come to its end."""
        container, stream = open_stream(self._address, tls, may_repeat=self._has_begun)
        with container:
            if not self._has_begun:
                self._is_recording, self._is_playlist = (
                    is_recording(container),
                    container.format.name == "hls",
                )
            known, is_first, repeats = set(self._recent), True, False
            for packet in receive(container, stream, self._address):
                if self._stop.is_set():
                    return
                if self._is_playlist and self._is_repeat(packet, container, known, is_first):
                    repeats = True
                    continue
                if is_first:
                    yield from [Resumption()] if repeats else self._opening(container, stream)
                    is_first = False
                yield Arrival(packet, time.monotonic())
        if not self._is_recording or is_first:
            raise VideoError(
                f"{self._shown}: {'it sends nothing new' if is_first else 'the camera ended the stream'}."
            )
        yield Closing()

    def _opening(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Item]:
        yield Closing() if self._has_begun else Note(f"Watching {self._shown}.")
        self._has_begun = True
        track = track_of(container, stream, is_live=not self._is_recording)
        yield Opening(track, Path(self._shown.partition("://")[2]), self._shown)

    def _is_repeat(
        self, packet: "av.Packet[Any]", container: InputContainer, known: set[tuple[int, int]], is_first: bool
    ) -> bool:
        """A playlist begins with its last few segments, or with its first once it has ended."""
        mark = packet.dts or 0, zlib.crc32(packet)
        if is_first and (mark in known or (known and container.duration and mark[0] <= self._recent[-1][0])):
            return True
        self._recent.append(mark)
        return False
