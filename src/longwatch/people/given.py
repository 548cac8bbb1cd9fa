"""A user's own boxes for one video, at any time."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from longwatch.errors import LabelError
from longwatch.geometry import sizes
from longwatch.labels.marks import Marks
from longwatch.labels.media import Frames
from longwatch.people.rows import UNTRACKED
from longwatch.people.watching import Sighted
from longwatch.video.plan import VideoPlan
from longwatch.wording import clock

MOST_PEOPLE = 1000
_LEAST_REACH_SECONDS = 0.5
_JITTER_SECONDS = 0.2


class GivenPeople:
    """The marked frame nearest in time speaks for a moment. A track glides from there towards its next mark.

    Attributes:
        names: Of the tracks, by number.
        notes: On boxes that could not be used, or that may be missing.
    """

    def __init__(self, marks: Marks, plan: VideoPlan, video_name: str) -> None:
        seconds = _seconds_of(marks, plan, video_name)
        boxes = np.clip(marks.boxes, 0, [plan.height_px, plan.width_px])
        shown = (sizes(boxes) >= 2).all(axis=1)
        picture = f"the {plan.width_px}x{plan.height_px} picture of {video_name}"
        if len(boxes) and not shown.any():
            raise LabelError(
                f"{marks.path}: no box lies within {picture}. Give them in the video's own pixels."
            )
        self.notes = (
            []
            if shown.all()
            else [f"{np.sum(~shown)} of the boxes in {marks.path.name} lie outside {picture}."]
        )
        order = np.flatnonzero(shown)[np.argsort(seconds[shown], kind="stable")]
        names, tracks = np.unique(marks.tracks[order], return_inverse=True)
        self.names: list[str] = names.tolist()
        self._boxes, self._tracks = boxes[order], np.where(names[tracks] == "", UNTRACKED, tracks)
        firsts = _frame_starts(seconds[order], self._tracks, marks)
        self._times = seconds[order][firsts]
        if len(firsts) and np.ptp(self._times) < plan.duration_seconds / 2 - 1:
            self.notes.append(
                f"The boxes in {marks.path.name} cover only {clock(self._times[0])} to {clock(self._times[-1])}."
            )
        self._edges = np.append(firsts, len(order))
        if np.diff(self._edges).max(initial=0) > MOST_PEOPLE:
            raise LabelError(f"{marks.path}: has over {MOST_PEOPLE} boxes in one frame, which is the limit.")
        # The median, so that a time when nobody is there is not taken for sparse marking.
        waits = np.diff(self._times)
        spacing_seconds = float(np.median(waits)) if len(waits) > 1 else 0.0
        self._reach_seconds = max(_LEAST_REACH_SECONDS, spacing_seconds / 2) + 1e-3

    def at(self, seconds: float) -> Sighted:
        after = int(np.searchsorted(self._times, seconds))
        beside = (n for n in (after - 1, after) if 0 <= n < len(self._times))
        near = sorted(beside, key=lambda n: abs(self._times[n] - seconds))
        if not near or abs(self._times[near[0]] - seconds) > self._reach_seconds:
            return Sighted(self._boxes[:0], self._tracks[:0])
        here, there = (np.s_[self._edges[n] : self._edges[n + 1]] for n in (near[0], near[-1]))
        boxes, tracks = self._boxes[here].copy(), self._tracks[here]
        wait_seconds = self._times[near[-1]] - self._times[near[0]]
        if 0 < abs(wait_seconds) <= 3 * self._reach_seconds:
            ours, theirs = np.nonzero(
                (tracks[:, None] == self._tracks[there]) & (tracks[:, None] != UNTRACKED)
            )
            boxes[ours] += (
                (seconds - self._times[near[0]]) / wait_seconds * (self._boxes[there][theirs] - boxes[ours])
            )
        return Sighted(boxes, tracks)

    def digest(self, start_seconds: float, end_seconds: float) -> str:
        """Changes with anything that `at` would give within a span."""
        margin_seconds = 3 * self._reach_seconds
        first, stop = np.searchsorted(
            self._times, [start_seconds - margin_seconds, end_seconds + margin_seconds]
        )
        rows = np.s_[self._edges[first] : self._edges[stop]]
        parts = (
            self._times[first:stop],
            np.diff(self._edges[first : stop + 1]),
            self._boxes[rows],
            self._tracks[rows],
        )
        return hashlib.blake2b(
            b"".join(part.tobytes() for part in (*parts, np.array(margin_seconds)))
        ).hexdigest()


def _frame_starts(seconds: NDArray[np.float64], tracks: NDArray[np.int64], marks: Marks) -> NDArray[np.intp]:
    """The first row of each marked frame. Tracks that were timed a moment apart share one."""
    firsts, first_seconds, last_seconds = [], -np.inf, -np.inf
    seen: dict[int, float] = {}
    for row, (now, track) in enumerate(zip(seconds.tolist(), tracks.tolist(), strict=True)):
        if now != last_seconds and (
            marks.in_frames or track in seen or now - first_seconds > _JITTER_SECONDS
        ):
            firsts.append(row)
            first_seconds, seen = now, {}
        if track != UNTRACKED and seen.get(track) == now:
            raise LabelError(
                f"{marks.path}: one track has two boxes at {clock(now)}. Give each person their own."
            )
        seen[track] = last_seconds = now
    return np.array(firsts, np.intp)


def _seconds_of(marks: Marks, plan: VideoPlan, video_name: str) -> NDArray[np.float64]:
    seconds = marks.times
    if marks.in_frames:
        seconds = np.array(list(map(Frames.of(plan).seconds, marks.times.clip(0).tolist())))
    if seconds.max(initial=0) > plan.duration_seconds + 1:
        raise LabelError(
            f"{marks.path}: has boxes at {clock(seconds.max())}, and {video_name} ends at "
            f"{clock(plan.duration_seconds)}. Check that they belong together, and the frame rate."
        )
    return seconds
