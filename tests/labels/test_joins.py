"""Which rows are one event."""

import pytest

from longwatch import Event
from longwatch.labels.joins import group_rows


def row(video, start, end, clock=None, side_px=5):
    extra = {"event_id": "1"} | ({"clock_start": f"2026-03-14T22:{clock}"} if clock else {})
    return Event(
        video=video, label="a", start_seconds=start, end_seconds=end, box=(1, 1, side_px, 9), extra=extra
    )


CASES = {
    "files that overlap": ([row("a", 60.5, 61.5, "01:00.5"), row("b", 0, 8, "01:00")], ["ab"]),
    "a damaged beginning, without clocks": ([row("a", 50, 60), row("b", 2, 8)], ["ab"]),
    "a copy of a video": ([row("a", 50, 60), row("b", 50, 60)], ["a", "b"]),
    "two cameras that change files together": (
        [
            row("a", 50, 60, "00:50"),
            row("b", 0, 5, "01:00"),
            row("c", 52, 60, "00:52", 7),
            row("d", 0, 9, "01:00", 7),
        ],
        ["ab", "cd"],
    ),
    "a box that was edited": ([row("a", 50, 60, "00:50"), row("b", 0, 5, "01:00", 7)], ["ab"]),
}


@pytest.mark.parametrize(("rows", "expected"), CASES.values(), ids=CASES)
def test_rows_are_grouped_in_the_order_of_their_files(rows, expected):
    assert ["".join(one.video.name for one in group) for group in group_rows(rows)] == expected
