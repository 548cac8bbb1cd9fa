"""What can be scored fairly: the rows, videos and spans that both sides cover.

Whatever is left out is said in `notes`, a list that each step appends to.
"""

import math
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from longwatch.errors import LabelError
from longwatch.labels.check import require_videos
from longwatch.labels.paths import pair_by_name
from longwatch.metrics.precision import Floats
from longwatch.metrics.spans import share_inside, without
from longwatch.metrics.timeline import Placed, Timeline
from longwatch.types import Event, Reading, Results
from longwatch.wording import counted


def is_truth(event: Event) -> bool:
    """Whether a person stands behind this row as an event."""
    return bool(event.label) and (event.verdict == "yes" or (event.verdict is None and event.score is None))


def is_detection(event: Event) -> bool:
    return bool(event.label) and event.verdict != "no"


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:3]) + (f" and {len(ordered) - 3} more" if ordered[3:] else "")


def listed_videos(videos: Collection[Path]) -> str:
    return f"{counted(len(videos), 'video')} ({listed(video.name for video in videos)})"


def common_videos(truth: Results, found: Results, notes: list[str]) -> tuple[list[Event], Results]:
    """Keep the videos that were both labelled and searched, each under one path on both sides."""
    labelled = {row.video for row in truth} | {reading.video for reading in truth.account}
    searched = {row.video for row in found} | {reading.video for reading in found.account}
    same = _identify(labelled, searched, notes)
    labelled, searched = ({same[video] for video in side} for side in (labelled, searched))
    if searched and not labelled & searched:
        raise LabelError(
            f"The truth and the detections share no video: one names {min(labelled)}, the other "
            f"{min(searched)}. Check the two files, or give the truth's video folder with --videos."
        )
    account = {same[one.video]: replace(one, video=same[one.video]) for one in found.account}
    if account:
        searched -= {video for video, reading in account.items() if reading.error}
        if not labelled & searched:
            reason = account[min(labelled & account.keys())].error
            raise LabelError(f"None of the truth's videos was searched, so nothing can be scored. {reason}")
        if any(
            map(os.path.isfile, searched)
        ):  # the videos are at hand, so one that is not is a slip of the pen
            require_videos(row for row in truth if same[row.video] not in account)
        if skipped := labelled - searched:
            notes.append(f"The truth is left out for {listed_videos(skipped)} not searched or not readable.")
    elif silent := labelled - searched:
        notes.append(
            f"With no account of the search, {listed_videos(silent)} with no detection count as searched."
        )
    if unlabelled := searched - labelled:
        notes.append(
            f"Left out: {listed_videos(unlabelled)} that the truth does not mention. "
            "To count a video with no event, give it a row without a label."
        )
    kept = labelled & searched if account else labelled
    moved = {video for video, path in same.items() if video != path}

    def renamed(rows: Results) -> list[Event]:
        return [
            replace(row, video=same[row.video]) if row.video in moved else row
            for row in rows
            if same[row.video] in kept
        ]

    # The truth's own account, if it has one, tells of videos that were checked and hold nothing.
    rows = list(dict.fromkeys(renamed(truth)))
    if repeats := len(renamed(truth)) - len(rows):
        notes.append(f"Left out: {counted(repeats, 'repeated row')} of the truth.")
    rows += [Event(video=video, label="") for video in kept - {row.video for row in rows}]
    return rows, Results(
        tuple(renamed(found)), tuple(account[video] for video in sorted(kept & account.keys()))
    )


def _identify(labelled: set[Path], searched: set[Path], notes: list[str]) -> dict[Path, Path]:
    """One path for each video: through links, and by name where one of two namesakes is absent."""
    real = {video: Path(os.path.realpath(video)) for video in labelled | searched}
    true, found = ({real[video] for video in side} for side in (labelled, searched))
    pairs = pair_by_name(true - found, found - true).items()
    moved = dict((other, video) if os.path.isfile(video) else (video, other) for video, other in pairs)  # noqa: PTH113
    if moved:
        notes.append(f"Paired by name, as the two files give different folders: {listed_videos(moved)}.")
    return {video: moved.get(path, path) for video, path in real.items()}


def common_spans(
    timeline: Timeline, rows: Sequence[Event], found: Placed, account: Sequence[Reading], notes: list[str]
) -> tuple[Placed, Placed, Floats]:
    """The truths and detections in the time that was both searched and checked, and that time."""
    truth = timeline.place([row for row in rows if is_truth(row)])
    unread = timeline.spans(
        (reading.video, start, end)
        for reading in account
        if not reading.complete
        for start, end, _ in (*reading.unread, (reading.duration_seconds, math.inf, "cut short"))
    )
    lost = share_inside(truth.spans, unread) > 0.5
    if incomplete := [reading.video for reading in account if not reading.complete]:
        notes.append(
            f"Parts of {listed_videos(incomplete)} were not read; that time is left out, "
            f"with {counted(int(lost.sum()), 'true event')} in it."
        )
    if limited := [reading for reading in account if reading.unasked]:
        unasked = timeline.spans((one.video, start, end) for one in limited for start, end in one.unasked)
        unread, n_lost = np.concatenate([unread, unasked]), int(lost.sum())
        lost = share_inside(truth.spans, unread) > 0.5
        notes.append(
            f"Parts of {listed_videos([one.video for one in limited])} were outside the time searched; "
            f"that time is left out, with {counted(int(lost.sum()) - n_lost, 'true event')} in it."
        )
    blank = [row for row in rows if not row.label]
    partial = {row.video for row in blank} - {row.video for row in blank if row.start_seconds is None}
    judged = timeline.spans(
        (r.video, r.start_seconds, r.end_seconds) for r in rows if not r.label or r.verdict
    )
    unchecked = without(
        timeline.spans((video, 0, math.inf) for video in partial), np.concatenate([judged, truth.spans])
    )
    excused = share_inside(found.spans, np.concatenate([unchecked, truth.spans[lost]])) > 0.5
    excused &= share_inside(found.spans, truth.spans[~lost]) == 0
    if partial:
        notes.append(
            f"Only the checked ranges and labelled events count in {listed_videos(partial)}. "
            "To count all of a video, give it a row without a label or times."
        )
    if excused.any():
        notes.append(f"Left out: {counted(int(excused.sum()), 'detection')} in unchecked or unread time.")
    whole = timeline.spans((video, None, None) for video in timeline.videos)
    return truth[~lost], found[~excused], without(whole, np.concatenate([unread, unchecked]))
