"""The work on one chunk: pixels in, rows for the index out. It needs only its arguments and the video."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from longwatch.features.packing import pack_points
from longwatch.features.pieces import CORE_STEPS, Piece
from longwatch.features.points import find_points
from longwatch.features.settings import FeatureSettings
from longwatch.motion.blobs import find_blobs
from longwatch.motion.gate import look_through
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.runner.threads import map_with_help
from longwatch.spans import join_spans
from longwatch.types import UnreadSpan
from longwatch.video.decode import FrameReader, GreyFrame
from longwatch.video.plan import Chunk, VideoPlan
from longwatch.video.pool import ReaderPool, Stretch

Rows = tuple[bytes, list[UnreadSpan]]
"""What goes into the index for a chunk, and the spans that it lacks."""
Read = Callable[[FrameReader, VideoPlan, Chunk], Rows]

_WIDEST_PAIR_STEPS = 6


def read_chunk(read: Read, stretch: Stretch, chunk: Chunk, readers: ReaderPool, draft: bool) -> Rows:
    return read(readers.reader(stretch, draft=draft), stretch.plan, chunk)


def read_blobs(reader: FrameReader, plan: VideoPlan, chunk: Chunk, motion: MotionSettings) -> Rows:
    factor = motion.shrink_factor(plan.width_px, plan.height_px)
    return find_blobs(look_through(reader, chunk, factor, motion), factor, motion).tobytes(), reader.unread


def read_points(
    reader: FrameReader, plan: VideoPlan, _: Chunk, pieces: Sequence[Piece], features: FeatureSettings
) -> Rows:
    spans = join_spans(
        ((piece.needed_steps.start - 0.5) / STEPS_PER_SECOND, piece.needed_steps.stop / STEPS_PER_SECOND)
        for piece in pieces
    )
    steps: list[int] = []

    def frames() -> Iterator[GreyFrame]:
        for span in spans:
            for frame in reader.frames(*span):
                steps.append(frame.step)
                yield frame

    points = find_points(frames(), pieces, features, map_with_help)
    # A piece needs two frames that are close in time: between distant ones, no limb can be followed.
    paired = [later for earlier, later in pairwise(steps) if later - earlier <= _WIDEST_PAIR_STEPS]
    starved = {
        piece.core_step
        for piece in pieces
        if bisect_right(paired, piece.last_step) == bisect_right(paired, piece.first_step)
    }
    return pack_points(points), reader.unread + [
        UnreadSpan(
            step / STEPS_PER_SECOND,
            min((step + CORE_STEPS) / STEPS_PER_SECOND, plan.duration_seconds),
            "the frames are too far apart to show an action",
        )
        for step in sorted(starved)
    ]
