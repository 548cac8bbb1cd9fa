import json
import os
import shutil
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

import longwatch
from benchmarks.agreement import agreement
from benchmarks.serving import Recorder
from longwatch import When
from longwatch.live import files, handovers
from longwatch.live.folders import Folder
from longwatch.video.growing import Sample, access_to

FRAGMENTED = "movflags=frag_keyframe+empty_moov"


def record(video, target, kind="mpegts", speed=1000, options={}):  # noqa: B006
    recorder = Recorder(video, str(target), kind, speed, options)
    recorder.run()
    return target


def spans(events):
    return [(event.video.name, round(event.start_seconds), round(event.end_seconds)) for event in events]


@pytest.mark.parametrize(("suffix", "muxing"), [("ts", ""), ("mkv", ""), ("mp4", FRAGMENTED), ("mp4", "")])
def test_a_recorders_files_give_the_rows_of_scan(listen, passes, tmp_path, suffix, muxing):
    options = {"segment_times": "11", "reset_timestamps": "1", "segment_start_number": "0"}
    options |= {"segment_format_options": muxing} if muxing else {}
    made, folder = tmp_path / "made", tmp_path / "yard"
    made.mkdir(), folder.mkdir()
    record(passes, made / f"%d.{suffix}", "segment", options=options)
    with listen(folder) as heard:
        for number, part in enumerate(sorted(made.iterdir())):
            content, path = (
                part.read_bytes(),
                folder / "2026-03-04" / f"cam_20260304_2200{12 * number:02}.{suffix}",
            )
            path.parent.mkdir(exist_ok=True)
            with path.open("wb", buffering=0) as file:
                for first in range(0, len(content), piece := len(content) // 12):
                    file.write(content[first : first + piece])
                    time.sleep(0.02)
        heard.wait_for(lambda: len(heard.events) >= 4)
    offline = list(longwatch.scan(folder))
    assert spans(heard.events) == spans(offline) and not heard.gaps and heard.watch.complete
    assert (
        [str(one.event_id) for one in heard.events]
        == [one.extra["event_id"] for one in offline]
        == list("1223")
    )
    assert [one.extra["clock_start"][:18] for one in heard.events] == [
        one.extra["clock_start"][:18] for one in offline
    ]


def test_an_event_is_told_while_its_file_is_unfinished(listen, passes, tmp_path):
    content = record(passes, tmp_path / "whole.ts").read_bytes()
    (folder := tmp_path / "yard").mkdir()
    with listen(folder) as heard, (folder / "a.ts").open("wb", buffering=0) as file:
        file.write(content[: len(content) // 3])
        heard.wait_for(lambda: heard.events)
        file.write(content[len(content) // 3 :])
        heard.wait_for(lambda: len(heard.events) == 3)
    assert agreement(list(longwatch.scan(folder)), heard.events).matched == 3


def test_files_that_grow_at_once_are_two_cameras(listen, passes, tmp_path):
    with listen(tmp_path) as heard:
        recorders = [Recorder(passes, str(tmp_path / f"cam{n}.ts"), "mpegts", 30) for n in (1, 2)]
        [one.start() for one in recorders]
        heard.wait_for(lambda: len(heard.events) == 6)
    assert sorted(one.video.name for one in heard.events) == ["cam1.ts"] * 3 + ["cam2.ts"] * 3


@pytest.mark.parametrize(
    ("suffix", "most_pace", "ids"),
    [("ts", 20, [1, 2, 2, 3]), ("mp4", 20, [1, 2, 2, 3]), ("ts", 2, [1, 2, 3, 4])],
)
def test_numbered_files_are_joined_if_recorded_but_not_if_copied(
    listen, passes, tmp_path, monkeypatch, suffix, most_pace, ids
):
    monkeypatch.setattr(handovers, "_MOST_PACE", most_pace)
    record(
        passes,
        tmp_path / f"cam_%d.{suffix}",
        "segment",
        options={"segment_times": "11", "reset_timestamps": "1"},
    )
    (folder := tmp_path / "yard").mkdir()
    first, second = (tmp_path / f"cam_{number}.{suffix}" for number in (0, 1))
    with listen(folder) as heard:
        content = first.read_bytes()
        with (folder / first.name).open("wb", buffering=0) as file:
            for start in range(0, len(content), piece := len(content) // 16):
                time.sleep(0.1)
                file.write(content[start : start + piece])
        shutil.copy(second, folder)
        heard.wait_for(
            lambda: any(one.video.name == second.name and one.start_seconds > 4 for one in heard.events)
        )
    assert sorted(one.event_id for one in heard.events) == ids and not heard.gaps


def lanes_after(n_ticks, writes, tmp_path, monkeypatch):
    """The first file of each lane. `writes` has the ticks, five a second, at which each file is made and grows."""
    now, firsts = [0.0], []
    monkeypatch.setattr(handovers, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def new_lane(first):
        firsts.append(first.path.name)
        return files.Lane(first, threading.Event(), waits=False)

    following = handovers.Handovers(new_lane, lambda _: None)
    for tick in range(n_ticks):
        now[0] = tick / 5
        for name, ticks in writes.items():
            if tick in ticks:
                (tmp_path / name).write_bytes(bytes(tick - ticks[0]))
            if tick == ticks[0]:
                following.add(replace(files.Recorded.of(tmp_path / name), found_seconds=now[0]))
        following.look()
    return firsts


def test_a_camera_that_starts_while_another_goes_on_is_not_joined_to_it(tmp_path, monkeypatch):
    writes = {"cam1.ts": range(0, 80, 10), "cam2.ts": [41]}
    assert lanes_after(80, writes, tmp_path, monkeypatch) == ["cam1.ts", "cam2.ts"]


def test_a_stall_in_one_file_does_not_hold_up_the_next(tmp_path, monkeypatch):
    writes = {"cam1.ts": [*range(20), *range(320, 340)], "cam2.ts": range(340, 360)}
    assert lanes_after(360, writes, tmp_path, monkeypatch) == ["cam1.ts", "cam2.ts"]


def test_a_recorder_that_writes_in_bursts_is_one_camera(tmp_path, monkeypatch):
    writes = {"cam1.ts": range(0, 201, 50), "cam2.ts": range(201, 400, 50)}
    assert lanes_after(400, writes, tmp_path, monkeypatch) == ["cam1.ts"]


def test_the_fragments_of_a_playlist_are_refused_once(listen, passes, tmp_path):
    for name in ("1.m4s", "2.m4s", "other.mp4"):
        shutil.copy(passes, tmp_path / name)
    with listen(tmp_path) as heard:
        heard.wait_for(lambda: len(heard.events) == 3)
    (gap,) = heard.gaps
    assert gap.source == str(tmp_path) and "playlist's address" in gap.reason


def test_a_file_is_read_once_if_renamed_and_again_if_overwritten(listen, passes, tmp_path, soon_finished):
    with listen(tmp_path) as heard:
        path = record(passes, tmp_path / "a.ts.part")
        heard.wait_for(lambda: len(heard.events) == 3)
        time.sleep(1)
        path = path.rename(tmp_path / "a.ts")
        time.sleep(1)
        assert len(heard.events) == 3
        record(passes, path, "matroska")
        heard.wait_for(lambda: len(heard.events) == 6)
    assert not heard.gaps


def test_a_file_that_is_overwritten_while_it_is_followed_is_read_anew(listen, passes, tmp_path):
    content = record(passes, tmp_path / "whole.ts").read_bytes()
    (folder := tmp_path / "yard").mkdir()
    with listen(folder) as heard:
        (folder / "a.ts").write_bytes(content)
        heard.wait_for(lambda: len(heard.events) == 3)
        (folder / "a.ts").write_bytes(b"")
        time.sleep(0.5)
        (folder / "a.ts").write_bytes(content)
        heard.wait_for(lambda: len(heard.events) == 6)
    assert spans(heard.events[:3]) == spans(heard.events[3:]) and not heard.gaps


def test_moved_files_are_not_new_but_one_that_takes_an_old_name_is(passes, tmp_path):
    (tmp_path / "day").mkdir()
    os.utime(shutil.copy(passes, tmp_path / "day" / "old.mp4"), (0, 0))
    for name in ("part10.ts", "part9.ts", "current.ts"):
        (tmp_path / name).write_bytes(b"first")
    folder = Folder(tmp_path)
    current, *parts = folder.look()
    assert [one.path.name for one in parts] == ["part9.ts", "part10.ts"]
    (tmp_path / "day").rename(tmp_path / "archive")
    (tmp_path / "current.ts").rename(tmp_path / "part11.ts")
    (tmp_path / "current.ts").write_bytes(b"second")
    (new,) = folder.look() + folder.look()
    assert (new.path.name, current.path.name) == ("current.ts", "part11.ts")


def test_a_new_file_is_not_taken_for_a_deleted_one_that_had_its_number_and_its_end(passes, tmp_path):
    folder, path = Folder(tmp_path), record(passes, tmp_path / "1.ts")
    (old,) = folder.look()
    with path.open("rb") as file:
        old.is_done, old.sample = True, Sample.before(file, old.stamp[0])
    # Renaming keeps the number, as a file system may when it deletes one file and makes another.
    os.utime(path.rename(tmp_path / "2.ts"), (time.time() + 9,) * 2)
    (new,) = folder.look()
    assert new is not old and new.path.name == "2.ts"


def test_a_recorder_that_stops_for_long_leaves_a_gap(listen, passes, tmp_path, soon_finished, monkeypatch):
    monkeypatch.setattr(files, "_IDLE_SECONDS", 0)
    monkeypatch.setattr(files, "_NOTE_SECONDS", 0)
    with listen(tmp_path, when=When(timezone="UTC")) as heard:
        record(passes, tmp_path / "20260304_220000.ts", speed=15)
        heard.wait_for(lambda: heard.gaps)
        time.sleep(0.5)
        shutil.copy(record(passes, tmp_path / ".hidden"), tmp_path / "20260304_230000.ts")
        heard.wait_for(lambda: len(heard.events) == 6)
    stopped, whole, *_ = heard.gaps
    assert (stopped.reason, stopped.clock_start[11:19], stopped.clock_end) == (
        "the recorder has stopped",
        "22:00:24",
        None,
    )
    assert (whole.clock_start, whole.clock_end[11:19]) == (stopped.clock_start, "23:00:00")


def test_a_closed_mp4_is_no_gap_while_the_next_may_yet_come(listen, passes, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_NOTE_SECONDS", 0)
    content = record(passes, tmp_path / ".whole", "mp4").read_bytes()
    (first := tmp_path / "20260304_220000.mp4").write_bytes(content[:3000])
    with listen(tmp_path) as heard:
        heard.wait_for(lambda: any("ordinary MP4" in note for note in heard.notes))
        with first.open("ab") as file:
            file.write(content[3000:])
        heard.wait_for(lambda: len(heard.events) == 3)
        (tmp_path / "20260304_220024.mp4").write_bytes(content)
        heard.wait_for(lambda: len(heard.events) == 6)
    assert not heard.gaps and heard.watch.complete


def test_a_file_that_grows_after_a_long_pause_is_read_on(listen, passes, tmp_path, soon_finished):
    content = record(passes, tmp_path / "whole.ts").read_bytes()
    cut = content.index(b"\x47\x40\x00", len(content) // 3)  # where a table begins, so between two frames
    (folder := tmp_path / "yard").mkdir()
    with listen(folder) as heard, (folder / "a.ts").open("wb", buffering=0) as file:
        file.write(content[:cut])
        heard.wait_for(lambda: heard.events)
        time.sleep(1)
        file.write(content[cut:])
        heard.wait_for(lambda: heard.events[-1].start_seconds > 16)
    assert [round(one.start_seconds) for one in heard.events] == [2, 9, 17]


def test_old_files_are_left_and_a_bad_one_is_a_gap(listen, passes, tmp_path, soon_finished):
    os.utime(shutil.copy(passes, tmp_path / "old.mp4"), (0, time.time() - 3600))
    (tmp_path / "notes.txt").write_text("no video")
    with listen(tmp_path) as heard:
        (tmp_path / "crashed.mp4").write_bytes(passes.read_bytes()[:3000])
        shutil.copy(passes, tmp_path / "new.mp4")
        heard.wait_for(lambda: len(heard.events) == 3 and heard.gaps)
    assert {one.video.name for one in heard.events} == {
        "new.mp4"
    } and "1 video recorded before" in heard.notes[0]
    assert [gap.source for gap in heard.gaps] == [str(tmp_path / "crashed.mp4")] and not heard.watch.complete


@pytest.mark.parametrize("source", ["", "open.mp4"])
def test_a_file_that_is_still_unfinished_at_the_end_is_a_gap(listen, passes, tmp_path, monkeypatch, source):
    monkeypatch.setattr(files, "_NOTE_SECONDS", 0)
    content = record(passes, tmp_path / ".whole", "mp4").read_bytes()
    (tmp_path / "open.mp4").write_bytes(content[:3000])
    with listen(tmp_path / source) as heard:
        heard.wait_for(lambda: any("ordinary MP4" in note for note in heard.notes))
    (gap,) = heard.gaps
    assert "still unfinished" in gap.reason and not heard.watch.complete


def test_time_between_files_is_a_gap_and_only_the_hours_asked_for_are_told(listen, passes, tmp_path):
    for name in ("20260304_215950.mp4", "20260304_221000.mp4"):
        shutil.copy(passes, tmp_path / name)
    with listen(tmp_path, when=When(between="22:00-06:00", timezone="UTC")) as heard:
        heard.wait_for(lambda: len(heard.events) == 5)
    assert spans(heard.events)[0] == ("20260304_215950.mp4", 9, 13)
    assert [(gap.clock_start[11:19], gap.clock_end[11:19]) for gap in heard.gaps] == [
        ("22:00:14", "22:10:00")
    ]


def test_a_folder_that_is_away_for_a_while_brings_nothing_back(passes, tmp_path):
    (root := tmp_path / "disk" / "day").mkdir(parents=True)
    os.utime(shutil.copy(passes, root / "old.mp4"), (0, 0))
    folder = Folder(root.parent)
    assert folder.look() == []
    root.parent.rename(tmp_path / "away")
    assert folder.look() == [] and list(folder.unlisted) == [root.parent]
    (tmp_path / "away").rename(root.parent)
    shutil.copy(passes, root / "new.mp4")
    assert [one.path.name for one in folder.look()] == ["new.mp4"] and not folder.unlisted


def test_an_mp4_is_read_only_once_it_is_whole(passes, tmp_path):
    content, path = passes.read_bytes(), tmp_path / "a.mp4"
    for length in (0, 10, 100, len(content) // 2, len(content) - 1, len(content)):
        path.write_bytes(content[:length])
        assert access_to(path) == ("whole" if length == len(content) else "not yet")


def test_the_command_line_prints_a_json_line_for_each(run, passes):
    status, out, err = run("watch", passes, "--zone", "top=0,0,288,45")
    (line,) = map(json.loads, out.splitlines())
    assert (status, err) == (0, "")
    assert list(line)[:10] == ["type", "video", "label", "start", "end", "score", "x", "y", "w", "h"]
    assert (line["video"], line["zone"], round(line["start"])) == (str(passes), "top", 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "'nowhere' does not exist"),
        ([""], "does not exist"),
        ([".", "--min-score", "0.5"], "Give --model"),
        ([".", "--model", "none.model"], "none.model"),
        (["junk.mp4"], "junk.mp4: is not a video"),
        (["PASSES", "--zone", "far=900,900,950,950"], "outside the picture"),
    ],
)
def test_what_cannot_be_watched_is_refused(refused, passes, tmp_path, arguments, cause, soon_finished):
    (tmp_path / "junk.mp4").write_bytes(bytes(range(256)) * 20)
    assert cause in refused("watch", *(passes if word == "PASSES" else word for word in arguments))
