"""Whether labels fit their videos."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels.faults import check_each
from longwatch.types import Event

# People round the last range of a clip up.
OVERRUN_SECONDS = 1.0


def require_videos(
    events: Iterable[Event], remedy: str = "Correct the name, or give the videos' folder with --videos."
) -> None:
    """Raise a LabelError for the first row of each video that does not exist; for one, if none does."""
    first_rows: dict[Path, Event] = {}
    for event in events:
        first_rows.setdefault(event.video, event)
    # Path.is_file would raise on an overlong or forbidden path.
    missing = [event for video, event in first_rows.items() if not os.path.isfile(video)]  # noqa: PTH113
    others = f" (all {len(missing)} videos are missing)" if len(first_rows) == len(missing) > 1 else ""

    def refuse(event: Event) -> None:
        raise LabelError(f"{_row(event)}: there is no video {event.video}{others}. {remedy}")

    check_each(missing[:1] if others else missing, refuse)


def require_within(events: Iterable[Event], durations: Mapping[Path, float]) -> None:
    """Raise a LabelError for the rows past the end of a video in `durations` (seconds)."""
    known = (event for event in events if event.video in durations)
    check_each(known, lambda event: require_before_end(event, durations[event.video]))


def require_before_end(event: Event, duration_seconds: float) -> None:
    for name, seconds, slack in (
        ("start", event.start_seconds, 0),
        ("end", event.end_seconds, OVERRUN_SECONDS),
    ):
        if seconds is not None and round(seconds - duration_seconds, 3) > slack:
            raise LabelError(
                f"{_row(event)}: {name} {seconds:.10g} s is past the end of {event.video.name} "
                f"({duration_seconds:.1f} s). Give seconds from its first frame, not frames or the time of day."
            )


def _row(event: Event) -> str:
    return event.origin or f"Label {event.label!r}"
