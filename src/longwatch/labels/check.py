"""Whether labels fit their videos."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.types import Event

# People round the last range of a clip up.
OVERRUN_SECONDS = 1.0


def require_videos(
    events: Iterable[Event], remedy: str = "Correct the name, or give the videos' folder with --videos."
) -> None:
    """Raise a LabelError for the first row whose video does not exist."""
    first_rows: dict[Path, Event] = {}
    for event in events:
        first_rows.setdefault(event.video, event)
    # Path.is_file would raise on an overlong or forbidden path.
    if missing := [event for video, event in first_rows.items() if not os.path.isfile(video)]:  # noqa: PTH113
        others = f" ({len(missing)} of the {len(first_rows)} videos are missing)" if missing[1:] else ""
        raise LabelError(f"{_row(missing[0])}: there is no video {missing[0].video}{others}. {remedy}")


def require_within(events: Iterable[Event], durations: Mapping[Path, float]) -> None:
    """Raise a LabelError for the first row past the end of a video in `durations` (seconds)."""
    for event in events:
        duration = durations.get(event.video)
        for name, seconds, slack in (
            ("start", event.start_seconds, 0),
            ("end", event.end_seconds, OVERRUN_SECONDS),
        ):
            if duration is not None and seconds is not None and round(seconds - duration, 3) > slack:
                raise LabelError(
                    f"{_row(event)}: {name} {seconds:.10g} s is past the end of {event.video.name} "
                    f"({duration:.1f} s). Give seconds from its first frame, not frames or the time of day."
                )


def _row(event: Event) -> str:
    return event.origin or f"Label {event.label!r}"
