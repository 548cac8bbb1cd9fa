"""Fitting the rows of a file to the videos that the page was given."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels.paths import pair_by_name
from longwatch.metrics.scope import is_detection
from longwatch.types import Event, Results
from longwatch.wording import counted

ZONE_JOINT = " = "
"""Between the zones of one guess. No zone's name in a file or an option can hold it."""


def guesses_in(results: Results, videos: Collection[Path], source: str | None) -> tuple[Results, list[str]]:
    """The events in these videos, each as one unchecked guess; and notes on the rest, if `source` names them."""
    notes = []
    same = same_videos({row.video for row in results} | {one.video for one in results.account}, videos)
    rows = [row for row in results if is_detection(row)]
    if source and (n_others := sum(row.video not in same for row in rows)):
        if n_others == len(rows):
            raise LabelError(f"{source}: names none of these videos, but {rows[0].video}. Give their folder.")
        notes.append(f"Left out: {counted(n_others, 'event')} of {source}, in other videos than these.")
    if source and any(row.verdict for row in results):
        notes.append(f"The verdicts in {source} are not used. To go on with them, give it as --labels.")
    # An event in two zones has a row for each, and is one guess.
    events: dict[object, Event] = {}
    for row in rows:
        if (video := same.get(row.video)) is None:
            continue
        guess = row if row.video == video and not row.verdict else replace(row, video=video, verdict=None)
        key = video, row.label, row.start_seconds, row.end_seconds, row.box
        if (twin := events.get(key)) and "zone" in twin.extra and "zone" in row.extra:
            guess = replace(
                guess, extra={**row.extra, "zone": twin.extra["zone"] + ZONE_JOINT + row.extra["zone"]}
            )
        events[key] = guess
    account = (replace(one, video=same[one.video]) for one in results.account if one.video in same)
    return Results(tuple(events.values()), tuple(account)), notes


def same_videos(named: Collection[Path], videos: Collection[Path]) -> dict[Path, Path]:
    """Which of the videos each name means: the same file, or the namesake of one that is gone."""
    known = set(videos)
    same = {name: name for name in named if name in known}
    if others := [name for name in named if name not in known]:
        real = {os.path.realpath(video): video for video in videos}
        same |= {name: real[path] for name in others if (path := os.path.realpath(name)) in real}
        same |= pair_by_name([name for name in others if name not in same], known - set(same.values()))
    return same
