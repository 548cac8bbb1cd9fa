"""Following a stream, through every loss of its connection."""

import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path

import av
from av.container import InputContainer

from longwatch.errors import VideoError
from longwatch.live.feed import Closing, Failure, Item, Note, Opening, Outage
from longwatch.video.address import Address
from longwatch.video.arriving import Arrival, track_of
from longwatch.video.network import Refused, cause_of, open_stream

_FIRST_TRIES_SECONDS = 10.0
_LEAST_RETRY_SECONDS, _MOST_RETRY_SECONDS = 0.25, 4.0
_REFUSED_RETRY_SECONDS = 60.0
"""Cameras lock out whoever keeps giving a wrong password."""


def follow_stream(address: Address, stop: threading.Event, *, alone: bool) -> Iterator[Item]:
    """One that is watched `alone` is given up if it never opens, since its address is then most likely wrong."""
    shown, began_seconds, has_opened = str(address), time.monotonic(), False
    retry_seconds = 0.0
    while not stop.wait(retry_seconds):
        retry_seconds = min(max(2 * retry_seconds, _LEAST_RETRY_SECONDS), _MOST_RETRY_SECONDS)
        try:
            container, stream = open_stream(address)
        except VideoError as error:
            refused, late = (
                isinstance(error, Refused),
                time.monotonic() - began_seconds > _FIRST_TRIES_SECONDS,
            )
            if not has_opened and (refused or (alone and late)):
                yield Failure(shown, error)
                return
            if has_opened or not alone:
                yield Outage(shown, str(error).removeprefix(f"{shown}: "))
            retry_seconds = _REFUSED_RETRY_SECONDS if refused else retry_seconds
            continue
        if not has_opened:
            yield Note(f"Watching {shown}.")
        has_opened, opened_seconds = True, time.monotonic()
        with container:
            # A stream that states its length is a recording, and is read once.
            is_recording = bool(container.duration)
            track = track_of(container, stream, is_live=not is_recording)
            yield Opening(track, Path(shown.partition("://")[2]), shown)
            reason = yield from _packets(container, stream, stop)
        yield Closing()
        if stop.is_set() or (is_recording and not reason):
            return
        yield Outage(shown, reason or "the camera ended the stream")
        if time.monotonic() - opened_seconds > _MOST_RETRY_SECONDS:
            retry_seconds = _LEAST_RETRY_SECONDS


def _packets(
    container: InputContainer, stream: av.VideoStream, stop: threading.Event
) -> Generator[Item, None, str]:
    """Returns why it broke off; nothing if it came to its end."""
    try:
        for packet in container.demux(stream):
            if stop.is_set():
                break
            if packet.size:
                yield Arrival(packet, time.monotonic())
    except (av.FFmpegError, OSError) as error:
        return cause_of(error)
    except IndexError:  # PyAV's way to say that a new stream appeared midway.
        return "the stream changed"
    return ""
