"""Clips of judged events, which stand in for videos that a recorder has overwritten.

People keep these columns in their label files, so their meaning must not change. docs/review.md has the format.
"""

import hashlib
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from longwatch.labels.cells import is_plain_number
from longwatch.spans import Span
from longwatch.types import Event

FINGERPRINT, CLIP, CLIP_START, CLIP_END = "fingerprint", "kept_clip", "kept_start", "kept_end"
KEPT_COLUMNS = (FINGERPRINT, CLIP, CLIP_START, CLIP_END)
STANDS_FOR = "stands_for"
"""Of a row that was moved into its clip: the fingerprint of its video, and the second at which the clip starts."""

_FINGERPRINT_FORM = re.compile("v[0-9a-f]{16}")
_BLOCK_BYTES = 4096
# Past the header, which a recorder fills in last, and early enough to stay the same while a file grows.
_BLOCK_STARTS = tuple(_BLOCK_BYTES << 2 * power for power in range(5))


def fingerprint_of(video: Path) -> str | None:
    """Tells a file from another that took its name, and knows it under a new one. None if it cannot be read."""
    if not os.path.isfile(video):  # noqa: PTH113 - Path.is_file raises on an overlong or forbidden path.
        return None
    digest = hashlib.blake2b(digest_size=8)
    try:
        with video.open("rb") as stream:
            for start in _BLOCK_STARTS if video.stat().st_size > 2 * _BLOCK_BYTES else (0, _BLOCK_BYTES):
                stream.seek(start)
                digest.update(stream.read(_BLOCK_BYTES))
    except OSError:
        return None
    return f"v{digest.hexdigest()}"  # with a letter, or a spreadsheet might take it for a number


def kept_clip(row: Event, labels: Path) -> tuple[Path, Span] | None:
    """Where a row says that its clip lies, and the times of its video that the clip shows."""
    try:
        start, end = (float(row.extra[name].replace(",", ".")) for name in (CLIP_START, CLIP_END))
        clip = labels.absolute().parent / row.extra[CLIP]
    except (KeyError, ValueError):
        return None
    return (clip, (start, end)) if 0 <= start < end < math.inf else None


def with_stand_ins(rows: Iterable[Event], labels: Path) -> tuple[Event, ...]:
    """The rows of the file `labels`, each moved into its clip if its video is no longer the one judged."""
    fingerprint = cache(fingerprint_of)

    def settled(row: Event) -> Event:
        kept = kept_clip(row, labels) if CLIP in row.extra else None
        if not kept or fingerprint(row.video) == row.extra.get(FINGERPRINT) or not os.path.isfile(kept[0]):  # noqa: PTH113
            return row
        clip, (first, last) = kept
        start, end = (
            None if seconds is None else round(min(max(seconds, first), last) - first, 3)
            for seconds in (row.start_seconds, row.end_seconds)
        )
        extra = {name: text for name, text in row.extra.items() if name not in KEPT_COLUMNS}
        extra[STANDS_FOR] = f"{row.extra.get(FINGERPRINT) or row.video.name}@{first}"
        return replace(row, video=clip, start_seconds=start, end_seconds=end, extra=extra)

    return tuple(map(settled, rows))


def overwritten(rows: Iterable[Event]) -> list[Event]:
    """The rows whose video's name now belongs to other footage. Settle the stand-ins first."""
    fingerprint = cache(fingerprint_of)
    return [
        row
        for row in rows
        if _FINGERPRINT_FORM.fullmatch(judged := row.extra.get(FINGERPRINT, ""))
        and fingerprint(row.video) not in (None, judged)
    ]


def neighbours_in_clips(rows: Iterable[Event], durations: Mapping[Path, float]) -> Iterator[Event]:
    """A clip may show other rows' events too. Each comes as an unchecked guess, so that it is no negative there."""
    by_source = defaultdict(list)
    for row in rows:
        source, _, text = row.extra.get(STANDS_FOR, "").rpartition("@")
        if source and is_plain_number(text):
            by_source[source].append((row, float(text)))
    for kept in by_source.values():
        clips = {row.video: first for row, first in kept}
        for row, own_first in kept:
            if row.verdict == "no" or row.start_seconds is None or row.end_seconds is None:
                continue
            for clip, first in clips.items():
                start, end = (seconds + own_first - first for seconds in (row.start_seconds, row.end_seconds))
                if clip != row.video and end > 0 and start < durations[clip]:
                    start, end = max(start, 0), min(end, durations[clip])
                    yield replace(
                        row, video=clip, start_seconds=start, end_seconds=end, score=0.5, verdict=None
                    )
