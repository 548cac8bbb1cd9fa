"""The options about time and place, as the functions take them."""

from pathlib import Path
from typing import cast

import longwatch
from longwatch.clock.dates import DateOrder
from longwatch.errors import OptionError


def when_of(
    since: str | None,
    until: str | None,
    between: str | None,
    start_time: str | None,
    timezone: str | None,
    date_order: str | None,
    join: bool,
    fps: float | None,
) -> "longwatch.When":
    return longwatch.When(
        since=since,
        until=until,
        between=between,
        start_time=start_time,
        timezone=timezone,
        date_order=cast(DateOrder | None, date_order),
        join=join,
        raw_fps=fps,
    )


def where_of(
    zones: list[str] | None,
    ignore: list[str] | None,
    lines: list[str] | None,
    file: Path | None,
    min_duration_seconds: float,
) -> "longwatch.Where":
    try:
        return longwatch.Where(
            zones=zones, ignore=ignore, lines=lines, file=file, min_duration_seconds=min_duration_seconds
        )
    except ValueError as error:
        raise OptionError(str(error)) from error
