"""Writing pictures as a video that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from longwatch.errors import OutputError
from longwatch.files import atomic_path
from longwatch.types import StrPath
from longwatch.video.mp4 import open_mp4

_GOP_SECONDS = 2


def write_video(path: StrPath, frames: Iterable[np.ndarray], *, fps: float | Fraction, crf: int = 23) -> None:
    """Write uint8 frames, BGR (h, w, 3) or grey (h, w), as an H.264 MP4.

    An odd width or height gains a copy of the last column or row, since browsers play only 4:2:0.
    Raising `crf` by 6 about halves the file and coarsens the picture.
    """
    if not fps > 0:
        raise ValueError(f"fps must be positive, not {fps}.")
    pictures = iter(frames)
    first = next(pictures, None)
    if first is None:
        raise OutputError(f"{path}: there are no frames to write. Choose a range that holds some.")
    size_px = first.shape[1], first.shape[0]
    with atomic_path(Path(path)) as scratch, open_mp4(scratch) as container:
        stream = add_h264(container, size_px, fps=fps, crf=crf)
        for number, picture in enumerate(chain([first], pictures)):
            frame = to_frame(picture, size_px)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def add_h264(
    container: OutputContainer,
    size_px: tuple[int, int],
    *,
    fps: float | Fraction,
    crf: int,
    time_base: Fraction | None = None,
    hurried: bool = False,
) -> av.VideoStream:
    """A track for pictures of (width, height). Their times count frames, unless `time_base` is given.

    A `hurried` track is larger, and gives each picture's packet at once.
    """
    options = {"crf": str(crf), "preset": "veryfast", "g": str(max(1, round(_GOP_SECONDS * fps)))}
    options["x264-params"] = "cpu-independent=1"  # without it, equal frames give unequal files
    options |= {"preset": "ultrafast", "tune": "zerolatency"} if hurried else {}
    stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
    if time_base:
        stream.time_base = stream.codec_context.time_base = time_base
    stream.width, stream.height = (side_px + side_px % 2 for side_px in size_px)
    stream.pix_fmt = "yuv420p"
    # Left untagged, a large picture is taken for BT.709 although the conversion is BT.601.
    stream.codec_context.colorspace = 6
    return stream


def to_frame(picture: np.ndarray, size_px: tuple[int, int]) -> av.VideoFrame:
    """A picture as a frame for the track that `add_h264` made for this size."""
    width_px, height_px = size_px
    if picture.dtype != np.uint8 or picture.shape not in ((height_px, width_px), (height_px, width_px, 3)):
        raise ValueError(
            f"Every frame must be uint8 of shape ({height_px}, {width_px}) or ({height_px}, {width_px}, 3), "
            f"not {picture.dtype} of shape {picture.shape}."
        )
    if height_px % 2 or width_px % 2:
        picture = np.pad(
            picture, [(0, height_px % 2), (0, width_px % 2), (0, 0)][: picture.ndim], mode="edge"
        )
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray" if picture.ndim == 2 else "bgr24")
