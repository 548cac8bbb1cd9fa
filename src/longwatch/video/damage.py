"""Withholding the frames that a damaged packet would smear."""

from typing import NamedTuple

import av
from av.video.frame import PictureType

_MAX_HELD_FRAMES = 16


class Decoded(NamedTuple):
    """A frame and its time. No frame means that it was damaged, or depends on one that was."""

    time_us: int
    frame: av.VideoFrame | None
    near_damage: bool = False


class Output(NamedTuple):
    """A frame, whose `pts` is the number of its packet, and the last packet that it or its time rests on."""

    time_us: int
    frame: av.VideoFrame
    last_packet: int


class Damage:
    """Decides which frames can be trusted. Damage spoils every later packet up to a sound keyframe.

    Args:
        first_number: Of the keyframe at which decoding starts.
        midway: It is not the video's first, so frames shown before it refer to pictures that were never decoded.
    """

    def __init__(self, codec: av.VideoCodecContext, first_number: int, *, midway: bool) -> None:
        self.broken: set[int] = set()
        self.keyframes = {first_number}
        self._codec, self._started = codec, not midway
        self._held: list[Output] = []

    def admit(self, output: Output) -> list[Decoded]:
        """The frames that can now be judged."""
        frame, number = output.frame, output.frame.pts or 0
        is_key = number in self.keyframes
        self.keyframes.discard(number)
        self._started |= is_key
        if not self._started:
            return []
        if frame.is_corrupt:
            self.broken.add(number)
        # A B-frame comes out before the frame that it is built on, whose damage is not yet known.
        if (
            frame.pict_type == PictureType.B
            and self._codec.has_b_frames
            and len(self._held) < _MAX_HELD_FRAMES
        ):
            self._held.append(output)
            return []
        judged = self.drain()
        if is_key and self.broken:
            self.broken = {broken for broken in self.broken if broken >= number}
        return [*judged, self._judge(output)]

    def drain(self) -> list[Decoded]:
        held, self._held = self._held, []
        return list(map(self._judge, held))

    def _judge(self, output: Output) -> Decoded:
        spoilt = self.broken and min(self.broken) <= output.last_packet
        return Decoded(output.time_us, None if spoilt else output.frame, near_damage=bool(self.broken))
