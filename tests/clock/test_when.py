import math
import time
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longwatch import OptionError, When
from longwatch.clock.zones import parse_zone, stamp_at, wall_at
from longwatch.wording import clock, lasting


def instant(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-14 22:00",
        "2026-03-14T22:00:00.000",
        "2026/3/14 22.00",
        "20260314_220000",
        "2026-03-14_22-00-00",
        "14.03.2026 22h",
        "3/14/2026, 10pm",
        "14 March 2026 at 10:00 P.M.",
        "Mar 14th, 2026 22:00",
        "2026-03-14T21:00Z",
        "2026-03-14T16:00-05:00",
        "2026-03-14 23:00 UTC+2",
        datetime(2026, 3, 14, 22),
        datetime(2026, 3, 14, 21, tzinfo=UTC),
    ],
)
def test_times_are_read_as_people_type_them(typed):
    assert When(start_time=typed, timezone="Europe/Berlin").start_instant == instant("2026-03-14T21:00Z")


@pytest.mark.parametrize(
    ("since", "until", "first", "last"),
    [
        ("2026-03-14", "2026-03-14", "14T00:00", "15T00:00"),
        (date(2026, 3, 14), date(2026, 3, 15), "14T00:00", "16T00:00"),
        ("2026-03-14 22:00", "06:00", "14T22:00", "15T06:00"),
        ("2026-03-14 22:00", "23:00", "14T22:00", "14T23:00"),
        ("2026-03-14", "24:00", "14T00:00", "15T00:00"),
        ("2026-03-14", "2026-03-14 24:00", "14T00:00", "15T00:00"),
        ("10pm", "2026-03-15 6am", "14T22:00", "15T06:00"),
    ],
)
def test_from_and_to_complete_each_other(since, until, first, last):
    period = When(since=since, until=until, timezone="UTC").period
    assert (period.since, period.until) == (instant(f"2026-03-{first}Z"), instant(f"2026-03-{last}Z"))


@pytest.mark.parametrize(
    ("options", "hours"),
    [
        ({"between": "22:00-06:00"}, [(0, 6), (22, 24)]),
        ({"between": "10pm to 6am"}, [(0, 6), (22, 24)]),
        ({"between": "2200 \u2013 0600"}, [(0, 6), (22, 24)]),
        ({"between": "9-17"}, [(9, 17)]),
        ({"between": "noon-midnight"}, [(12, 24)]),
        ({"between": "00:00-24:00"}, [(0, 24)]),
        ({"since": "22:00", "until": "6:00"}, [(0, 6), (22, 24)]),
        ({"since": "22:00"}, [(22, 24)]),
        ({"until": "6:30"}, [(0, 6.5)]),
        ({"since": "2026-03-14 03:00", "between": "22:00-06:00"}, [(3, 6), (22, 24)]),
    ],
)
def test_times_of_day_hold_on_every_day(options, hours):
    spans = When(timezone="-08:00", **options).period.spans_in(instant("2026-03-14T00:00-08:00"), (0, 86400))
    assert [(start / 3600, end / 3600) for start, end in spans] == hours


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"timezone": "Mars/Olympus"}, "not a time zone"),
        ({"timezone": "Europe"}, "not a time zone"),
        ({"timezone": ""}, "not a time zone"),
        ({"timezone": "+25:00"}, "not a time zone"),
        ({"since": "03/04/2026"}, "2026-03-04 or 2026-04-03"),
        ({"since": "2026-02-30"}, "not understood"),
        ({"since": "120"}, "not understood"),
        ({"since": ""}, "not understood"),
        ({"since": "22:00+01:00"}, "no date"),
        ({"since": "2026-03-15", "until": "2026-03-14"}, "not after"),
        ({"since": "8:00", "until": "8:00"}, "not after"),
        ({"until": "2026-03-29 02:30"}, "never came"),
        ({"start_time": "2026-10-25 02:30"}, r"02:30:00\+02:00 or 2026-10-25T02:30:00\+01:00"),
        ({"start_time": "22:00"}, "needs a date"),
        ({"start_time": "2026-03-14"}, "needs a date and a time"),
        ({"between": "22:00"}, "two times"),
        ({"between": "22:00-25:00"}, "two times"),
        ({"between": "8:00-8:00"}, "no time"),
        ({"between": "9-11pm"}, "am or pm"),
        ({"raw_fps": math.nan}, "frame rate"),
        ({"date_order": "ymd"}, "dmy or mdy"),
    ],
)
def test_a_doubtful_or_impossible_value_is_refused(options, said):
    with pytest.raises(OptionError, match=said):
        When(**{"timezone": "Europe/Berlin", **options})


def test_yesterday_is_a_whole_day_in_the_zone():
    period = When(since="yesterday", until="yesterday", timezone="+14:00").period
    assert period.until - period.since == 86400 and 0 <= time.time() - period.until < 86460


def test_a_day_begins_even_where_its_midnight_is_skipped():
    period = When(since="2026-09-06", until="2026-09-06", timezone="america/santiago").period
    assert (period.since, period.until) == (
        instant("2026-09-06T01:00-03:00"),
        instant("2026-09-07T00:00-03:00"),
    )


@pytest.mark.parametrize(("evening", "hours"), [("2026-03-28T12:00Z", 7), ("2026-10-24T12:00Z", 9)])
def test_a_night_in_which_the_clocks_change_is_shorter_or_longer(evening, hours):
    period = When(between="22:00-06:00", timezone="Europe/Berlin").period
    [(start, end)] = period.spans_in(instant(evening), (0, 86400))
    assert end - start == hours * 3600


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.sampled_from(
        [
            ("Europe/Berlin", "2026-10-24T12:00Z"),
            ("America/New_York", "2026-03-07T12:00Z"),
            ("Australia/Lord_Howe", "2026-04-04T00:00Z"),
        ]
    ),
    st.lists(st.integers(0, 47), min_size=2, max_size=2, unique=True),
    st.floats(0, 9000),
)
def test_an_instant_is_asked_about_just_when_the_wall_clock_is_in_range(change, halves, delay_seconds):
    opens, closes = (f"{half // 2:02}:{half % 2 * 30:02}" for half in halves)
    when, origin = When(between=f"{opens}-{closes}", timezone=change[0]), instant(change[1])
    spans = when.period.spans_in(origin + delay_seconds, (0, 130_000))
    for seconds in range(9450, 130_000, 900):
        shown = f"{datetime.fromtimestamp(origin + seconds, when.zone):%H:%M}"
        expected = opens <= shown < closes if opens < closes else not closes <= shown < opens
        assert any(start <= seconds - delay_seconds < end for start, end in spans) == expected


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the computer's zone cannot be set")
def test_the_default_zone_is_the_computers_with_its_daylight_saving(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        try:
            assert When(start_time="2026-01-10 12:00").start_instant == instant("2026-01-10T17:00Z")
            assert wall_at(instant("2026-07-10T12:00Z"), None).utcoffset() == timedelta(hours=-4)
            for wall, said in (("2026-11-01 01:30", "twice"), ("2026-03-08 02:30", "never")):
                with pytest.raises(OptionError, match=said):
                    When(start_time=wall)
        finally:
            patch.undo()
            time.tzset()


def test_seconds_are_rounded_before_they_are_split():
    stamp = stamp_at(instant("2026-03-14T23:55Z") + 299.9997, parse_zone("UTC"))
    assert (stamp, clock(299.9997)) == ("2026-03-15T00:00:00.000+00:00", "5:00.0")
    assert list(map(lasting, (8.54, 59.97, 299.9997, 3599.7, 93_599))) == [
        "8.5 s",
        "1 min 00 s",
        "5 min 00 s",
        "1 h 00 min",
        "26 h 00 min",
    ]


def test_dates_that_cut_a_night_get_a_hint_that_mends_it():
    first, last = When(since="2026-03-09", until="2026-03-15", between="22:00-06:00").notes
    assert first.endswith("--from '2026-03-09 22:00'.") and last.endswith("--to '2026-03-16 06:00'.")
    assert not When(since="2026-03-09 22:00", until="2026-03-16 06:00", between="22:00-06:00").notes
    assert not When(since="2026-03-09", until="2026-03-15", between="22:00-24:00").notes
