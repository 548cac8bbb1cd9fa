"""From the timestamps that a file holds to increasing times from its first displayed frame."""

from dataclasses import dataclass

import numpy as np

from longwatch.types import UnreadSpan
from longwatch.video.survey import BROKEN, HIDDEN, KEY, Survey

US_PER_SECOND = 1_000_000

UNRECORDED = "no frames were recorded"
GUESSED = "a guess"
DEFAULT_FPS = 25.0
MAX_JITTER_SECONDS = 0.5
_MAX_LEADING_FRAMES = 16
_MAX_TIE_SECONDS = 1.0
_MPEG_CLOCK_TICKS = 2**33
MIN_GAP_SECONDS = 2.5
_SURE_GAP_SECONDS = 60.0
GAP_RATIO = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Timeline:
    """When each packet's frame is shown.

    Attributes:
        times_us: By packet, in decoding order; -1 for a frame that is never shown.
        output_delay: None if each time is that of its own packet. Otherwise the file does not say how frames
            are reordered, and the frame that packet n pushes out has the time of packet n - output_delay.
    """

    times_us: np.ndarray
    flags: np.ndarray
    output_delay: int | None
    frame_seconds: float
    duration_seconds: float
    unread: tuple[UnreadSpan, ...]
    notes: tuple[str, ...]


def build_timeline(survey: Survey, raw_fps: float | None) -> Timeline:
    """Repair absent, stray and backward timestamps, and find the time that no frame covers."""
    numbers = np.flatnonzero(survey.flags & HIDDEN == 0)
    numbers = numbers[numbers >= survey.first_key]
    pts, dts = survey.pts_ticks[numbers], survey.dts_ticks[numbers]
    if survey.format_name in ("mpegts", "mpeg"):
        pts, dts = _undo_false_wraps(pts), _undo_false_wraps(dts)
    pts, dts = pts * survey.tick_seconds, dts * survey.tick_seconds
    _level_strays(pts, dts)

    has_pts = not np.isnan(pts).any()
    reordered = has_pts and bool(np.any((np.diff(pts) < 0) & ~(np.diff(dts) < 0)))
    seconds = pts if has_pts else dts
    period_seconds = _typical_period(seconds)
    untimed = period_seconds is None and (len(seconds) > 1 or bool(np.isnan(seconds[0])))
    notes = []
    period_seconds = period_seconds or 1 / (raw_fps or survey.stated_fps or DEFAULT_FPS)
    if untimed:
        notes.append(untimed_note(raw_fps, survey.stated_fps))
        seconds = np.arange(len(numbers)) * period_seconds
    else:
        seconds = _fill_absent(seconds, period_seconds)

    flags = survey.flags.copy()
    is_key = flags[numbers] & KEY > 0
    restarts = _remove_backward_steps(
        seconds, dts if reordered else seconds, is_key, reordered, period_seconds
    )
    if survey.format_name == "mpegts":
        _correct_transport_damage(flags, numbers[is_key & _after_jump(seconds, restarts)])

    delay = None if reordered or not (survey.reorder_depth or untimed) else survey.reorder_depth
    seconds -= _origin_seconds(survey, numbers, seconds, delay)
    times_us = np.full(len(flags), -1, np.int64)
    times_us[numbers] = np.maximum(np.rint(seconds * US_PER_SECOND), -1)
    if len(restarts):
        notes.append(
            f"timestamps step back {len(restarts)} time(s), first at {max(0, seconds[restarts[0]]):.2f} s; "
            "times go on increasing"
        )

    shown_seconds = np.unique(times_us[times_us >= 0]) / US_PER_SECOND
    unread = _gaps(shown_seconds, period_seconds)
    duration_seconds = round(float(shown_seconds[-1]) + period_seconds, 6)
    if survey.missing_seconds > max(MAX_JITTER_SECONDS, 2 * period_seconds):
        stated_seconds = round(duration_seconds + survey.missing_seconds, 6)
        unread.append(UnreadSpan(duration_seconds, stated_seconds, "the file is cut off"))
        duration_seconds = stated_seconds
    return Timeline(
        times_us=times_us,
        flags=flags,
        output_delay=delay,
        frame_seconds=period_seconds,
        duration_seconds=duration_seconds,
        unread=tuple(unread),
        notes=tuple(notes),
    )


def untimed_note(raw_fps: float | None, stated_fps: float | None) -> str:
    source = "as asked" if raw_fps else "as its header says" if stated_fps else GUESSED
    return f"has no timestamps; times assume {raw_fps or stated_fps or DEFAULT_FPS:.5g} frames a second ({source})"


def _undo_false_wraps(ticks: np.ndarray) -> np.ndarray:
    """FFmpeg takes any long step back for a wrap of the 33-bit clock; take the shorter way round."""
    known = ~np.isnan(ticks)
    ticks[known] = np.unwrap(ticks[known], period=_MPEG_CLOCK_TICKS)
    return ticks


def _level_strays(pts: np.ndarray, dts: np.ndarray) -> None:
    """Move a lone timestamp that is far from two close neighbours back between them."""
    between = (dts[:-2] + dts[2:]) / 2
    stray = np.abs(dts[1:-1] - between) > np.abs(dts[2:] - dts[:-2]) + MIN_GAP_SECONDS
    pts[1:-1][stray] = dts[1:-1][stray] = between[stray]


def _typical_period(seconds: np.ndarray) -> float | None:
    known = np.flatnonzero(~np.isnan(seconds))
    values = np.sort(seconds) if len(known) == len(seconds) else seconds[known]
    periods = np.diff(values) / np.diff(known)
    periods = periods[periods > 0]
    if not len(periods):
        return None
    # The mean of the usual ones, since a millisecond clock gives 30 fps as 33, 33, 34.
    middle = np.quantile(periods, 0.5, method="lower")
    return round(float(periods[np.abs(periods - middle) <= 0.1 * middle].mean()), 9)


def _fill_absent(seconds: np.ndarray, period_seconds: float) -> np.ndarray:
    known, numbers = ~np.isnan(seconds), np.arange(len(seconds))
    last_known = np.maximum.accumulate(np.where(known, numbers, known.argmax()))
    filled: np.ndarray = seconds[last_known] + (numbers - last_known) * period_seconds
    return filled


def _remove_backward_steps(
    seconds: np.ndarray, clock: np.ndarray, is_key: np.ndarray, reordered: bool, period_seconds: float
) -> np.ndarray:
    """Shift, in place, each run that starts too early to follow the one before; return where they start."""
    stepped = np.diff(clock, prepend=np.nan) < -MAX_JITTER_SECONDS
    starts = np.union1d([0], np.flatnonzero(stepped | (is_key & reordered)))
    earliest, latest = np.minimum.reduceat(seconds, starts), np.maximum.reduceat(seconds, starts)
    early = stepped[starts[1:]] | (seconds[starts[1:]] < latest[:-1])
    restarts: np.ndarray = starts[1:][early]
    shifts = np.zeros(len(seconds))
    shifts[restarts] = (latest[:-1] + period_seconds - earliest[1:])[early]
    seconds += np.cumsum(shifts)
    if not reordered:
        seconds[:] = _spread_ties(np.maximum.accumulate(seconds))
    return restarts


def _spread_ties(seconds: np.ndarray) -> np.ndarray:
    """Space out frames that share a timestamp, as under a coarse clock, so that none hides another."""
    firsts = np.flatnonzero(np.diff(seconds, prepend=-np.inf) > 0.5 / US_PER_SECOND)
    spread = np.interp(np.arange(len(seconds)), firsts, seconds[firsts])
    return np.asarray(np.minimum(spread, seconds + _MAX_TIE_SECONDS))


def _after_jump(seconds: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    jumped: np.ndarray = np.diff(seconds, prepend=seconds[0]) > MIN_GAP_SECONDS
    jumped[restarts] = True
    return jumped


def _correct_transport_damage(flags: np.ndarray, joins: np.ndarray) -> None:
    """MPEG-TS flags damage up to one packet early, and also where two sound recordings were joined."""
    for number in joins:
        flags[max(0, number - 2) : number] &= KEY | HIDDEN
    flags[1:] |= flags[:-1] & BROKEN


def _origin_seconds(survey: Survey, numbers: np.ndarray, seconds: np.ndarray, delay: int | None) -> float:
    first = (survey.first_picture.pts or 0) if delay is None else survey.first_picture_after - delay
    index = int(np.searchsorted(numbers, first))
    # A first picture that is late means damage, which must be reported and not hidden before time 0.
    return float(seconds[index if index <= min(_MAX_LEADING_FRAMES, len(seconds) - 1) else 0])


def _gaps(shown_seconds: np.ndarray, period_seconds: float) -> list[UnreadSpan]:
    """A long wait is a gap unless the wait beside it is as long: then the recorder is storing few frames."""
    waits = np.diff(shown_seconds)
    padded = np.pad(waits, 1, constant_values=period_seconds)
    lone = waits > np.maximum(MIN_GAP_SECONDS, GAP_RATIO * np.maximum(padded[:-2], padded[2:]))
    huge = waits > max(_SURE_GAP_SECONDS, GAP_RATIO * period_seconds)
    return [
        UnreadSpan(
            round(float(shown_seconds[i]) + period_seconds, 6),
            float(shown_seconds[i + 1]),
            UNRECORDED,
        )
        for i in np.flatnonzero((lone | huge) & (waits > 2 * period_seconds))
    ]
