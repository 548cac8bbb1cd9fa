"""Opening a local video file and reading its packets, in the same way for planning and for decoding."""

import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import av
from av.container import Flags, InputContainer
from av.stream import Disposition, Stream

from longwatch.errors import VideoError
from longwatch.stopping import stop_if_asked

# Playlists, name patterns and scripts would make FFmpeg open other things; the rest draw text as video.
_REFUSED_FORMATS = {
    *("avisynth", "concat", "dash", "hls", "image2", "imf", "lavfi", "rtp", "rtsp", "sap", "sdp"),
    *("vapoursynth", "vobsub", "adf", "bin", "idf", "tty", "xbin"),
}
_OPEN_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(sorted(av.formats_available - _REFUSED_FORMATS)),
}
PROMPT_OPTIONS = {"analyzeduration": "300000", "fpsprobesize": "0"}
"""Otherwise FFmpeg studies several seconds before it gives the first packet."""
_MAX_ERRORS_IN_A_ROW = 100


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def open_video(
    path: Path, growing: Readable | None = None, *, quick: bool = False
) -> tuple[InputContainer, av.VideoStream]:
    """Open the file, and choose its video stream.

    Args:
        growing: Gives the file's bytes, in order, as they are written.
        quick: Decode nothing to learn about it, so the pixel format and the reordering of frames stay unknown.
    """
    _require_file(path)
    try:
        container = av.open(
            growing or f"file:{path}",
            "r",
            container_options=_OPEN_OPTIONS | (PROMPT_OPTIONS if growing else {}),
            options={"skip_frame": "all"} if quick else None,
            metadata_errors="replace",
        )
    except (av.FFmpegError, OSError) as error:
        if isinstance(error, PermissionError):
            raise unreadable(path, error) from error
        raise VideoError(
            f"{path}: is not a video, or is damaged or unfinished. Check that it plays, and copy or export it again."
            + (
                " An MP4 whose recorder lost power needs a repair tool."
                if path.suffix.lower() == ".mp4"
                else ""
            )
        ) from error
    return container, choose_stream(container, str(path))


def choose_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The largest video stream, set to decode on one thread. If there is none, the container is closed."""
    # Invented timestamps hide that a file has none, and are wrong for H.264 with B-frames.
    container.flags &= ~Flags.gen_pts.value  # type: ignore[operator]  # The stub takes it for a Flags.
    videos = [s for s in container.streams.video if Disposition.attached_pic not in s.disposition]
    decodable = [s for s in videos if s.codec_context is not None]
    if not decodable:
        container.close()
        raise VideoError(
            f"{name}: its video codec is not supported. Export it as H.264."
            if videos
            else f"{name}: holds no video stream. Give a video file."
        )
    stream = max(decodable, key=lambda s: s.codec_context.width * s.codec_context.height)
    stream.codec_context.thread_count = 1
    return stream


def read_packets(container: InputContainer, *streams: Stream) -> Iterator["av.Packet[Any] | None"]:
    """Yield the packets of `streams`, or of all streams, with None wherever the demuxer stumbled."""
    errors = 0
    while errors < _MAX_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux(*streams):
                stop_if_asked()
                if packet.size:
                    errors = 0
                    yield packet
            return
        except IndexError:  # PyAV's way to end a file in which a new stream appeared midway.
            return
        except av.FFmpegError:
            errors += 1
            yield None


def _require_file(path: Path) -> None:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            next(path.iterdir(), None)
            raise VideoError(f"{path}: is a folder with no video in it. Give a video, or a folder of videos.")
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise VideoError(f"{path}: does not exist. Check the path.") from error
    except OSError as error:
        raise unreadable(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise VideoError(f"{path}: is not a regular file. Save the stream to a file first.")
    if not status.st_size:
        raise VideoError(f"{path}: is empty. Copy or export it again.")


def unreadable(path: Path, error: OSError) -> VideoError:
    return VideoError(
        f"{path}: cannot be read ({error.strerror or error}). Check its permissions and its disk."
    )
