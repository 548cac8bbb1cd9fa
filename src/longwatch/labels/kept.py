"""Clips of judged events, which stand in for videos that a recorder has overwritten.

People keep these columns in their label files, so their meaning must not change. docs/review.md has the format.
"""

import hashlib
import math
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from longwatch.spans import Span
from longwatch.types import Event

FINGERPRINT, CLIP, CLIP_START, CLIP_END = "fingerprint", "kept_clip", "kept_start", "kept_end"
KEPT_COLUMNS = (FINGERPRINT, CLIP, CLIP_START, CLIP_END)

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
        return replace(row, video=clip, start_seconds=start, end_seconds=end, extra=extra)

    return tuple(map(settled, rows))
