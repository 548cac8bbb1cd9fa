"""Opening a camera's stream."""

import errno
import time
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

from longwatch.errors import VideoError
from longwatch.video.address import Address
from longwatch.video.source import PROMPT_OPTIONS, choose_stream

_OPEN_SECONDS, _SILENCE_SECONDS = 15.0, 8.0
_PLAYLIST_SILENCE_SECONDS = 40.0
"""A playlist is silent for as long as a segment lasts."""
_OPTIONS = PROMPT_OPTIONS | {
    # Without "file", a playlist cannot make FFmpeg read from this computer's disk.
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,http,https,httpproxy,crypto",
    # UDP drops packets whenever the computer is busy.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
}


class Refused(VideoError):
    """The camera did not accept the user and password."""


def open_stream(
    address: Address, tls: dict[str, str], *, may_repeat: bool
) -> tuple[InputContainer, av.VideoStream]:
    """With `may_repeat`, a playlist is begun a few segments back, in case they were missed."""
    try:
        container = av.open(
            address.with_password(),
            container_options=_OPTIONS | tls | {"live_start_index": "-3" if may_repeat else "-1"},
            metadata_errors="replace",
            timeout=(_OPEN_SECONDS, _silence_seconds(address)),
        )
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        failure: VideoError = Refused(f"{address}: the camera refused the user or the password. Check them.")
    except (av.FFmpegError, OSError) as error:
        # A certificate that is met after a redirect, and refused, shows as no more than this.
        may_redirect = error.errno == errno.EIO and address.name.startswith("http:")
        failure = VideoError(
            f"{address}: cannot be opened, as {_cause_of(error)}. Check the address and the camera."
            + (" If it redirects to https://, give that address." if may_redirect else "")
        )
    else:
        return container, choose_stream(container, str(address))
    # Raised out here, so that it keeps no hold on FFmpeg's error, which has the whole address in it.
    raise failure


def is_recording(container: InputContainer) -> bool:
    """Whether it is finished. A live FLV may state a duration, and a finished transport stream none."""
    return bool(container.duration) if container.format.name in ("hls", "rtsp") else (container.size or 0) > 0


def receive(
    container: InputContainer, stream: av.VideoStream, address: Address
) -> Iterator["av.Packet[Any]"]:
    """Raises a VideoError if it breaks off or falls silent."""
    cause, asked_seconds = None, time.monotonic()
    try:
        for packet in container.demux(stream):
            # When its time is up, FFmpeg first hands over what it holds, as if all were well.
            is_late = time.monotonic() - asked_seconds >= _silence_seconds(address)
            if packet.size:
                yield packet
            if is_late:
                raise TimeoutError
            asked_seconds = time.monotonic()
    except (av.InvalidDataError, IndexError):  # the second is PyAV's way to say that a new stream appeared
        cause = "the stream broke off"
    except (av.FFmpegError, OSError) as error:
        cause = _cause_of(error)
    if cause:
        raise VideoError(f"{address}: {cause}.")


def _silence_seconds(address: Address) -> float:
    return _PLAYLIST_SILENCE_SECONDS if ".m3u" in address.with_password().lower() else _SILENCE_SECONDS


def _cause_of(error: av.FFmpegError | OSError) -> str:
    if isinstance(error, av.ExitError | TimeoutError):
        return "it does not answer"
    if isinstance(error, av.InvalidDataError):
        return "what it sends is not video"
    return f"the connection failed ({error.strerror})"
