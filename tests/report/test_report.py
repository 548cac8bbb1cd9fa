import base64
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest

import longwatch
from longwatch import Event, Reading, Results, UnreadSpan
from longwatch.pipeline.mistakes import mistakes
from longwatch.report.cameras import Cameras
from longwatch.report.columns import Columns
from longwatch.report.hours import tally_hours
from longwatch.report.tables import event_tables
from longwatch.report.timeline import Timeline
from longwatch.video.encode import write_video


def text_of(page):
    return " ".join(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page.read_text("utf-8")).split())


@pytest.fixture
def night(tmp_path):
    """Two hours round midnight, with a quarter of an hour lost, and a fall that runs over the hour."""
    video = tmp_path / "yard_20260314_230000.mp4"
    reading = Reading(
        video=video,
        duration_seconds=7200,
        unread=(UnreadSpan(5400, 6300, "the frames are damaged"),),
        idle_seconds=6000,
        clock_start=datetime(2026, 3, 14, 23, tzinfo=UTC),
    )
    fall = Event(video=video, label="fall", start_seconds=3590, end_seconds=3620, score=0.9, box=(1, 1, 9, 9))
    return Results((fall, replace(fall, start_seconds=5, end_seconds=6, verdict="no")), (reading,))


def test_a_night_is_cut_at_midnight_into_lanes_and_hours(night):
    cameras = Cameras(night.account)
    falls = Columns.of(night.events[:1], cameras)
    first, second = Timeline(cameras).draw(falls, {"fall": "red"})["lanes"]
    assert (first.camera, first.day, second.day) == ("yard", "Sat 2026-03-14", "Sun 2026-03-15")
    assert (first.marks, second.marks) == ([("red", "M479 0H480")], [("red", "M0 0H1")])
    assert second.cover == {"read": "M0 0H10M15 0H20", "unasked": "", "unread": "M10 0H15"}
    hours = tally_hours(cameras, falls, np.array([True]), timed=True)
    assert (hours.headers, hours.read_seconds) == (["00", "23"], [2700, 3600])
    assert hours.rows == {"fall": [(0, 20), (1, 10)]}


def test_a_report_says_what_was_not_read_and_what_cannot_be_shown(night, run, tmp_path):
    longwatch.write_results(night, tmp_path / "found.csv")
    status, _, err = run("report", "found.csv", "--out", "report.html")
    text = text_of(tmp_path / "report.html")
    assert status == 1 and "does not exist" in err
    assert "1 event, besides 1 rejected" in text and "15 min 00 s could not be searched" in text
    assert "5400.0 s to 6300.0 s, because the frames are damaged" in text and "No picture" in text
    assert str(tmp_path) not in text


def test_nothing_found_differs_from_nothing_known(night, tmp_path):
    whole = Results((), (replace(night.account[0], unread=()),))
    assert "All that was asked about was read" in text_of(longwatch.report(whole, tmp_path / "a.html").path)
    assert "not known what was searched" in text_of(longwatch.report([], tmp_path / "a.html").path)


def test_true_labels_add_curves_and_the_worst_errors(watched, run, tmp_path):
    missed, *others = watched.events
    false = replace(missed, label="kick", score=0.8)
    found = Results((*(replace(event, score=0.9) for event in others), false))
    (alarm,), (miss,) = mistakes(Results(tuple(watched.events)), found)
    assert (alarm.label, miss.label, miss.box) == ("kick", missed.label, missed.box)
    assert miss.start_seconds == pytest.approx(missed.start_seconds, abs=0.001)
    longwatch.write_results(found, tmp_path / "found.csv")
    assert run("report", "found.csv", "--out", "report.html", "--truth", watched.labels)[0] == 0
    page, text = (tmp_path / "report.html").read_text("utf-8"), text_of(tmp_path / "report.html")
    assert "Found 5 of 6 events, with 1 false alarm" in text
    assert "surest false alarms 1 of 1 kick 0.80" in text and f"longest misses 1 of 1 {missed.label}" in text
    assert (page.count("data:image/png"), page.count("data:image/jpeg")) == (3, 6 + 2 + 1)
    assert not re.search(r'<script|<link|url\(|(src|href)="(?!data:|#)', page)


def test_only_a_report_is_overwritten(watched, refused, tmp_path):
    (tmp_path / "mine.html").write_text("<p>My notes")
    assert "is no report" in refused("report", watched.labels, "--out", "mine.html")
    assert "End the name with .html" in refused("report", watched.labels, "--out", "report.pdf")
    assert "nothing.csv" in refused("report", "nothing.csv", "--out", "report.html")


def test_a_clock_time_that_someone_typed_is_passed_over(night, tmp_path):
    typed = [replace(night.events[0], extra={"clock_start": "about ten"})]
    assert event_tables(typed, relative_to=tmp_path)
    assert "no clock time" in text_of(longwatch.report(typed, tmp_path / "a.html").path)


def test_the_functions_are_not_hidden_by_the_packages_of_their_names():
    from longwatch.review import server

    assert longwatch.review is server.review and callable(longwatch.report)


def test_cameras_are_named_by_what_tells_them_apart(tmp_path):
    names = [
        "shed/2026-03-14/08-00-00",
        "shed/2026-03-15/08-00-00",
        "gate/ch1_20260314_080000",
        "gate/clip1",
        "gate/clip2",
    ]
    cameras = Cameras(
        [Reading(video=tmp_path / f"{name}.mp4", duration_seconds=60) for name in [*names, "gate/once"]]
    )
    assert sorted(cameras.names) == ["gate/ch1_20260314_080000.mp4", "gate/clip", "gate/once.mp4", "shed"]
    assert cameras.positions_seconds[4] - cameras.positions_seconds[3] == 60


def test_cameras_of_one_name_are_told_apart_by_folder_and_extension(tmp_path):
    names = ["yard/cam_20260314_080000.mp4", "yard/yard/cam_20260314_080000.mp4"]
    names += ["yard/gate_20260314_080000.mp4", "yard/gate_20260314_080000.avi"]
    start = datetime(2026, 3, 14, 8, tzinfo=UTC)
    cameras = Cameras([Reading(video=tmp_path / name, clock_start=start) for name in names])
    assert sorted(cameras.names) == ["cam", "gate (avi)", "gate (mp4)", "yard/cam"]


def test_a_file_that_cannot_be_opened_is_marked_up_to_the_next_one(tmp_path):
    for minute in (0, 1, 4):
        write_video(
            tmp_path / f"cam_20260314_080{minute}00.mp4", [np.zeros((48, 64, 3), np.uint8)] * 60, fps=1
        )
    for start in ("0200", "0330", "0700"):
        (tmp_path / f"cam_20260314_08{start}.mp4").write_bytes(b"\0\0\0\x08free")
    longwatch.write_results(longwatch.scan(tmp_path, shortest_seconds=5), tmp_path / "found.csv")
    cameras = Cameras(longwatch.read_labels(tmp_path / "found.csv").account)
    (lane,) = Timeline(cameras).draw(Columns.of([], cameras), {})["lanes"]
    assert lane.cover["unread"] == "M120 0H180M210 0H240M420 0H480"  # a column a second


def test_the_shapes_that_were_used_are_drawn_and_a_misfit_is_named(still, run, tmp_path):
    shutil.copy(still.video, tmp_path / "large.mp4")
    write_video(tmp_path / "small.mp4", [np.zeros((48, 64, 3), np.uint8)] * 10, fps=10)
    shapes = "--zone", "door=192,54,288,162", "--line", "gate=96,54,96,162"
    assert run("scan", ".", *shapes, "--out", "found.csv")[0] == 1
    assert run("report", "found.csv", "--out", "report.html")[0] == 0
    text = text_of(tmp_path / "report.html")
    assert "Only in zone door" in text and "could not be read" not in text
    assert "may be missing. small.mp4: The zone &#39;door&#39; lies outside the picture" in text
    (inlined,) = re.findall(r'jpeg;base64,([^"]+)', (tmp_path / "report.html").read_text("utf-8"))
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(inlined), np.uint8), cv2.IMREAD_COLOR).astype(int)
    warmth = picture[225, :, 2] - picture[225, :, 0]
    assert warmth[400] > 50 and warmth[600] > 50 and warmth[200] < -50 and abs(warmth[500]) < 10


def test_an_event_over_two_files_is_one_on_its_card_and_on_the_map(tmp_path):
    first, second = (tmp_path / f"yard_20260314_23000{n}.mp4" for n in (0, 9))
    row = Event(
        video=first, label="fall", start_seconds=7, end_seconds=9, box=(1, 1, 9, 9), extra={"event_id": "1"}
    )
    rows = [row, replace(row, video=second, start_seconds=0, end_seconds=3)]
    text = text_of(longwatch.report(rows, tmp_path / "report.html").path)
    assert "1 event; up to 1 on one spot" in text and f"{first.name} 5 s" in text
