"""The options about time, checked as they are given."""

import math
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from typing import get_args

from longwatch.clock.dates import DateOrder
from longwatch.clock.period import Period
from longwatch.clock.typed import DAY_SECONDS, Typed, only_instant, parse_daily, parse_typed, seconds_of
from longwatch.clock.zones import Zone, instants_of, parse_zone
from longwatch.errors import OptionError

_FPS_RANGE = (0.001, 1000)


@dataclass(frozen=True, slots=True, kw_only=True)
class When:
    """How videos lie in time, and which clock time to search. Text is read as on the command line.

    Attributes:
        start_time: When the video starts; with `join`, the first file. It overrules names and containers.
        timezone: The zone of file names, of times given here without an offset, and of the results.
            By default this computer's.
        since: Search from this time (`--from`). A time of day without a date holds on every day.
        until: Search up to this time (`--to`), or to the end of this date.
        between: Search only this part of every day, as in "22:00-06:00".
        join: Take a camera's files, in the order of their names, for one recording.
        raw_fps: The frame rate of streams without timestamps (`--fps`).
        date_order: How to read a date such as 03-04-2026. By default it is not read.

    Raises:
        OptionError: A value is not understood, or could mean two things.
    """

    start_time: str | datetime | None = None
    timezone: str | tzinfo | None = None
    since: str | date | time | None = None
    until: str | date | time | None = None
    between: str | None = None
    join: bool = False
    raw_fps: float | None = None
    date_order: DateOrder | None = None

    zone: Zone = field(init=False, repr=False, compare=False)
    start_instant: float | None = field(init=False, repr=False, compare=False)
    period: Period | None = field(init=False, repr=False, compare=False)
    notes: tuple[str, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.raw_fps is not None and not _FPS_RANGE[0] <= self.raw_fps <= _FPS_RANGE[1]:
            raise OptionError(
                f"--fps {self.raw_fps:g} is no frame rate. Give a number from {_FPS_RANGE[0]} to {_FPS_RANGE[1]}."
            )
        if self.date_order not in (None, *get_args(DateOrder)):
            raise OptionError(f"--date-order {self.date_order!r} is not known. Give dmy or mdy.")
        given = self.timezone
        zone = given if given is None or isinstance(given, tzinfo) else parse_zone(str(given))
        object.__setattr__(self, "zone", zone)
        object.__setattr__(self, "start_instant", self._start_instant())
        object.__setattr__(self, "period", self._period())
        object.__setattr__(self, "notes", self._notes())

    def _notes(self) -> tuple[str, ...]:
        """Dates begin and end at midnight, and so cut the nights of `between` in two."""
        opens, closes = (0, 0) if self.between is None else parse_daily(self.between)
        if not 0 < closes < opens:
            return ()
        notes = []
        for option, given, days, seconds, fault in (
            ("--from", self.since, 0, opens, "takes in the end of the night before"),
            ("--to", self.until, 1, closes, "ends the last night at midnight"),
        ):
            day, shown = self._typed(given, option)
            if day and not shown:
                edge = datetime.combine(day, time()) + timedelta(days=days, seconds=seconds)
                notes.append(
                    f"{option} {day} {fault}. For whole nights, give {option} '{edge:%Y-%m-%d %H:%M}'."
                )
        return tuple(notes)

    def _typed(self, value: str | date | time | None, option: str) -> Typed:
        return Typed(None, None) if value is None else parse_typed(value, option, self.zone, self.date_order)

    def _start_instant(self) -> float | None:
        if self.start_time is None:
            return None
        day, shown = self._typed(self.start_time, "--start-time")
        if day is None or shown is None:
            raise OptionError(
                f"--start-time {self.start_time} needs a date and a time. Write it like '2026-03-04 22:00:05'."
            )
        return only_instant(datetime.combine(day, shown), "--start-time", self.zone)

    def _period(self) -> Period | None:
        if self.since is None and self.until is None and self.between is None:
            return None
        daily = [] if self.between is None else [parse_daily(self.between)]
        (first_day, opens), (last_day, closes) = (
            self._typed(self.since, "--from"),
            self._typed(self.until, "--to"),
        )
        # A time of day takes its date from the other end, as in "from Monday 22:00 to 06:00".
        overnight = timedelta(days=bool(opens and closes and seconds_of(closes) <= seconds_of(opens)))
        if first_day and closes and not last_day:
            last_day = first_day + (timedelta(days=1) if closes == time() else overnight)
        elif last_day and opens and not first_day:
            first_day = last_day - overnight
        since, until = -math.inf, math.inf
        if first_day:
            since = self._instant(first_day, opens, "--from")
        if last_day:
            until = self._instant(last_day if closes else last_day + timedelta(days=1), closes, "--to")
        if (opens or closes) and not (first_day or last_day):
            daily.append((seconds_of(opens or time()), seconds_of(closes or time()) or DAY_SECONDS))
        if since >= until or any(start == end for start, end in daily):
            raise OptionError(f"--to {self.until} is not after --from {self.since}. Correct or swap them.")
        return Period(since=since, until=until, daily=tuple(daily), zone=self.zone)

    def _instant(self, day: date, shown: time | None, option: str) -> float:
        if shown:
            return only_instant(datetime.combine(day, shown), option, self.zone)
        # Some countries change their clocks at midnight, and the day begins all the same.
        midnight = datetime.combine(day, time())
        return min(instants_of(midnight, self.zone), default=midnight.replace(tzinfo=self.zone).timestamp())
