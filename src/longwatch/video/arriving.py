"""Decoding packets as they arrive, with no plan: each frame's time is settled from the past alone."""

from collections import deque
from statistics import median_low
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from longwatch.types import UnreadSpan
from longwatch.video.cursor import DRAFT_OPTIONS
from longwatch.video.damage import Damage, Decoded, Output
from longwatch.video.decode import DAMAGED, GreyFrame
from longwatch.video.pixels import Converter
from longwatch.video.plan import VideoPlan, display_of
from longwatch.video.steps import step_numbers
from longwatch.video.survey import MAX_BLANK_BYTES, creation_time_of
from longwatch.video.timeline import (
    DEFAULT_FPS,
    GAP_RATIO,
    MAX_JITTER_SECONDS,
    MIN_GAP_SECONDS,
    UNRECORDED,
    US_PER_SECOND,
    untimed_note,
)

# For these FFmpeg invents 25 frames a second.
_UNTIMED_FORMATS = frozenset({"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"})
_LEAP_SECONDS = 3000
_MOST_REORDERED = 64
_MOST_KEYLESS_PACKETS = 1000


class Track(NamedTuple):
    """What decoding needs of a video stream. It stays good after the container is closed.

    Attributes:
        is_live: Its packets arrive when they are filmed, so their arrival tells their time.
    """

    codec: av.VideoCodecContext
    format_name: str
    tick_seconds: float
    creation_time: str | None
    is_live: bool


class Arrival(NamedTuple):
    """A packet, or None where the demuxer stumbled, and `time.monotonic()` as it came."""

    packet: "av.Packet[Any] | None"
    monotonic_seconds: float


def track_of(container: InputContainer, stream: av.VideoStream, *, is_live: bool) -> Track:
    tick_seconds, creation_time = float(stream.time_base or 1), creation_time_of(container, stream)
    return Track(stream.codec_context, container.format.name, tick_seconds, creation_time, is_live)


class _Clock:
    """From stamps, in display order, to times that never go back."""

    def __init__(self, start_seconds: float, usual_seconds: float) -> None:
        self.seconds, self._usual_seconds = start_seconds, usual_seconds
        self._waits: deque[float] = deque(maxlen=15)
        self._shift_seconds: float | None = None
        self._arrived_seconds = 0.0

    @property
    def frame_seconds(self) -> float:
        return median_low(self._waits) if self._waits else self._usual_seconds

    def advance(self, stamp_seconds: float, arrived_seconds: float | None) -> UnreadSpan | None:
        """Move on to the next frame. Returns the time before it that no frame covers."""
        if self._shift_seconds is None:
            self._shift_seconds, self._arrived_seconds = self.seconds - stamp_seconds, arrived_seconds or 0
            return None
        wait_seconds, usual_seconds = stamp_seconds + self._shift_seconds - self.seconds, self.frame_seconds
        # A camera that sets its clock forwards has lost no time.
        leapt = (
            arrived_seconds is not None
            and wait_seconds > arrived_seconds - self._arrived_seconds + _LEAP_SECONDS
        )
        self._arrived_seconds = arrived_seconds or 0
        if leapt or wait_seconds < -MAX_JITTER_SECONDS:
            self._shift_seconds += usual_seconds - wait_seconds
            wait_seconds = usual_seconds
        if wait_seconds <= 0:
            return None
        is_gap = bool(self._waits) and wait_seconds > max(MIN_GAP_SECONDS, GAP_RATIO * self._waits[-1])
        start_seconds, self.seconds = self.seconds + usual_seconds, self.seconds + wait_seconds
        self._waits.append(wait_seconds)
        return (
            UnreadSpan(start_seconds, self.seconds, UNRECORDED)
            if is_gap and start_seconds < self.seconds
            else None
        )


class Decoder:
    """Turns one stream's packets into the first frame of each step, and the spans that were lost.

    Attributes:
        plan: Of the picture alone; None before the first frame.
        note: The assumption that the times rest on, if there is one.
    """

    def __init__(
        self,
        track: Track,
        steps_per_second: float,
        *,
        start_seconds: float,
        raw_fps: float | None,
        draft: bool,
    ) -> None:
        self.plan: VideoPlan | None = None
        self.note: str | None = None
        self._track, self._steps_per_second, self._raw_fps = track, steps_per_second, raw_fps
        self._stated_fps = float(track.codec.framerate) if track.codec.framerate else None
        self._period_seconds = 1 / (raw_fps or self._stated_fps or DEFAULT_FPS)
        self._clock = _Clock(start_seconds, self._period_seconds)
        self._damage = Damage(track.codec, 0, midway=False)
        self._converter: Converter | None = None
        self._stamps: list[float | None] = [None] * _MOST_REORDERED
        self._n_sent = self._n_passed = 0
        self._stamp_seconds = self._arrived_seconds = 0.0
        self._step, self._sound_seconds = -1, start_seconds
        self._lost_seconds: float | None = None
        if draft:
            track.codec.options = dict(DRAFT_OPTIONS)

    @property
    def frame_seconds(self) -> float:
        return self._clock.frame_seconds

    @property
    def end_seconds(self) -> float:
        """Of the last frame so far."""
        return round(self._clock.seconds + self.frame_seconds, 6)

    def decode(self, arrival: Arrival) -> list[GreyFrame | UnreadSpan]:
        packet, self._arrived_seconds = arrival
        if packet is None:
            self._damage.broken.add(self._n_sent)
            return []
        is_key = packet.is_keyframe and packet.size > MAX_BLANK_BYTES
        # A stream is joined anywhere. Some flag no keyframe at all, and still decode.
        if not (self._n_sent or is_key) and self._n_passed < _MOST_KEYLESS_PACKETS:
            self._n_passed += 1
            return []
        number, self._n_sent = self._n_sent, self._n_sent + 1
        self._stamps[number % _MOST_REORDERED] = self._stamp(packet)
        # A playlist's segments come whole, but may each count their packets afresh.
        if packet.is_corrupt and self._track.format_name != "hls":
            self._damage.broken.add(number)
        elif is_key:
            self._damage.keyframes.add(number)
        packet.pts, packet.dts = number, None
        return self._shown(self._outputs(packet))

    def finish(self) -> list[GreyFrame | UnreadSpan]:
        shown = self._shown(self._outputs(None) + self._damage.drain()) if self._n_sent else []
        if self._lost_seconds is not None:
            shown.append(UnreadSpan(self._lost_seconds, self.end_seconds, DAMAGED))
        return shown

    def _stamp(self, packet: "av.Packet[Any]") -> float | None:
        """The time at which it is shown. If only the order of decoding is known, None: see `_stamp_seconds`."""
        track, untimed = self._track, self._track.format_name in _UNTIMED_FORMATS
        if untimed and track.is_live and not self._raw_fps:
            self._stamp_seconds = self._arrived_seconds
        elif untimed or (packet.dts is None and packet.pts is None):
            self._stamp_seconds += self._period_seconds
            self.note = untimed_note(self._raw_fps, self._stated_fps) if untimed else None
        else:
            ticks = packet.pts if packet.dts is None else packet.dts
            self._stamp_seconds = (ticks or 0) * track.tick_seconds
            if packet.pts is not None and track.format_name != "avi":  # AVI's are FFmpeg's guesses
                return packet.pts * track.tick_seconds
        return None

    def _outputs(self, packet: "av.Packet[Any] | None") -> list[Decoded]:
        try:
            frames = self._track.codec.decode(packet)
        except av.FFmpegError:
            self._damage.broken.add(self._n_sent - 1)
            return []
        judged = []
        for frame in frames:
            self._stamp_seconds += self._period_seconds if packet is None else 0
            if (number := frame.pts) is not None:
                stamp_seconds = self._stamps[number % _MOST_REORDERED]
                stamp_seconds = self._stamp_seconds if stamp_seconds is None else stamp_seconds
                judged += self._damage.admit(Output(round(stamp_seconds * US_PER_SECOND), frame, number))
        return judged

    def _shown(self, judged: list[Decoded]) -> list[GreyFrame | UnreadSpan]:
        shown: list[GreyFrame | UnreadSpan] = []
        for stamp_us, frame, _ in judged:
            gap = self._clock.advance(
                stamp_us / US_PER_SECOND, self._arrived_seconds if self._track.is_live else None
            )
            seconds = round(self._clock.seconds, 6)
            if frame is None:
                self._lost_seconds = self._sound_seconds if self._lost_seconds is None else self._lost_seconds
                continue
            if self._lost_seconds is not None:
                gap, self._lost_seconds = UnreadSpan(self._lost_seconds, seconds, DAMAGED), None
            shown += [gap] if gap and gap.start_seconds < gap.end_seconds else []
            self._sound_seconds = self.end_seconds
            time_us, wait_us = round(seconds * US_PER_SECOND), round(self.frame_seconds * US_PER_SECOND)
            if (step := int(step_numbers(time_us, wait_us, self._steps_per_second))) > self._step:
                self._step = step
                shown.append(self._grey(step, seconds, frame))
        return shown

    def _grey(self, step: int, seconds: float, frame: av.VideoFrame) -> GreyFrame:
        if (converter := self._converter) is None:
            self.plan = self._plan_of(frame)
            converter = self._converter = Converter(self.plan)
        return GreyFrame(step, seconds, converter.luma(frame), lambda: converter.bgr(frame))

    def _plan_of(self, frame: av.VideoFrame) -> VideoPlan:
        width_px, height_px, orientation = display_of(frame)
        return VideoPlan(
            width_px=width_px,
            height_px=height_px,
            duration_seconds=0.0,
            frame_seconds=self.frame_seconds,
            chunks=(),
            unread=(),
            notes=(),
            orientation=orientation,
            interlaced=frame.interlaced_frame,
            output_delay=None,
            creation_time=self._track.creation_time,
        )
