"""Opening a camera's stream."""

import av
from av.container import InputContainer

from longwatch.errors import VideoError
from longwatch.video.address import Address
from longwatch.video.source import PROMPT_OPTIONS, choose_stream

_OPEN_SECONDS, _SILENCE_SECONDS = 15.0, 8.0
_OPTIONS = PROMPT_OPTIONS | {
    # Without "file", a playlist cannot make FFmpeg read from this computer's disk.
    "protocol_whitelist": "rtsp,rtsps,rtp,udp,tcp,tls,http,https,httpproxy,crypto",
    # UDP drops packets whenever the computer is busy.
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
}


class Refused(VideoError):
    """The camera did not accept the user and password."""


def open_stream(address: Address) -> tuple[InputContainer, av.VideoStream]:
    """Reading from it fails once it has been silent for 8 s."""
    try:
        container = av.open(
            address.with_password(),
            container_options=_OPTIONS,
            metadata_errors="replace",
            timeout=(_OPEN_SECONDS, _SILENCE_SECONDS),
        )
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        failure: VideoError = Refused(f"{address}: the camera refused the user or the password. Check them.")
    except (av.FFmpegError, OSError) as error:
        failure = VideoError(
            f"{address}: cannot be opened, as {cause_of(error)}. Check the address and the camera."
        )
    else:
        return container, choose_stream(container, str(address))
    # Raised out here, so that it keeps no hold on FFmpeg's error, which has the whole address in it.
    raise failure


def cause_of(error: av.FFmpegError | OSError) -> str:
    if isinstance(error, av.ExitError | TimeoutError):
        return "it does not answer"
    if isinstance(error, av.InvalidDataError):
        return "what it sends is not video"
    return f"the connection failed ({error.strerror})"
