import csv
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

import longwatch
from longwatch.video.encode import write_video
from tests.motion.shapes import Mover, film
from tests.video.clips import write_clip

HEADER = "video,label,start,end,score,x,y,w,h\n"
TIMED_HEADER = HEADER.replace("\n", ",clock_start,clock_end\n")


def test_a_real_process_writes_csv_to_a_pipe_and_its_summary_to_stderr(model_file, watched, index):
    command = [sys.executable, "-m", "longwatch", "detect", model_file, watched.video.name]
    done = subprocess.run(command, cwd=watched.video.parent, capture_output=True, text=True, check=True)
    expected = longwatch.detect(model_file, watched.video, index=index).events
    assert done.stdout.startswith(HEADER)
    rows = csv.DictReader(done.stdout.splitlines())
    assert [(row["video"], row["label"]) for row in rows] == [("watched.mp4", e.label) for e in expected]
    assert done.stderr.startswith(f"{len(expected)} events in ")


def test_help_lists_the_commands_without_importing_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "longwatch", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "numba", "cv2", "av"}
    assert {"demo", "scan", "train", "detect", "classify", "eval", "clips", "convert", "index"} <= set(
        done.stdout.split()
    )


def test_train_saves_the_model_and_shows_each_classs_quality(run, taught, model_file, tmp_path):
    status, out, err = run("train", taught.labels, "--out", "my.model")
    assert status == 0 and "jump" in out and "wave" in out and "my.model" in err
    assert (tmp_path / "my.model").read_bytes() == model_file.read_bytes()


@pytest.mark.parametrize("name", ["found.csv", "found.json"])
def test_saved_results_can_be_scored(run, model_file, watched, tmp_path, name):
    assert run("detect", model_file, watched.video, "--min-score", 0, "--out", name, "--quiet") == (0, "", "")
    assert [reading.video.resolve() for reading in longwatch.read_labels(name).account] == [watched.video]
    status, out, _ = run("eval", watched.labels, name)
    assert status == 0 and "jump" in out and "wave" in out
    status, out, _ = run("eval", watched.labels, name, "--json", "--plot", "curves.png")
    assert status == 0 and json.loads(out)["mean"]["spacetime_ap"]["0.125"] > 0.8
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_still_video_gives_the_header_alone_and_exit_0(run, model_file, still):
    assert run("scan", still.video, "-q") == run("detect", model_file, still.video, "-q") == (0, HEADER, "")


def test_classify_prints_a_row_a_clip(run, model_file, watched, still):
    status, out, _ = run("classify", model_file, watched.video, still.video)
    assert (status, len(out.splitlines())) == (0, 3)


def test_one_bad_video_among_good_ones_gives_the_rest_and_exit_1(run, model_file, watched, tmp_path):
    (tmp_path / "empty.mp4").touch()
    status, out, err = run("detect", model_file, "empty.mp4", watched.video, "-q")
    assert (status, out) == (1, run("detect", model_file, watched.video, "-q")[1])
    assert "empty.mp4" in err and err.count("\n") == 1


def test_a_cut_off_video_gives_what_was_read_and_exit_1(run, watched, tmp_path):
    content = watched.video.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(content[: len(content) // 2])
    status, out, err = run("scan", "cut.mp4", "-q")
    assert status == 1 and "cut.mp4,motion" in out and err.startswith("unread: ")


@pytest.mark.parametrize("command", ["scan", "detect", "classify", "train"])
@pytest.mark.parametrize("content", [None, b"", b"no video " * 200], ids=["missing", "empty", "unreadable"])
def test_a_bad_video_is_named(refused, model_file, tmp_path, command, content):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    (tmp_path / "labels.csv").write_text("video,label,start,end\nbad.mp4,wave,0,1\nbad.mp4,wave,2,3\n")
    inputs = {"scan": ["bad.mp4"], "train": ["labels.csv"]}.get(command, [model_file, "bad.mp4"])
    message = refused(command, *inputs, "--out", "my.model" if command == "train" else "found.csv")
    assert "bad.mp4" in message
    assert command != "train" or "labels.csv, row 2" in message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("other.mp4,wave,1,2", "no video"),
        ("taught.mp4,wave,9,4", "before start"),
        ("taught.mp4,wave,9,4000", "past the end"),
        ("taught.mp4,wave,4000,4002", "past the end"),
        ("taught.mp4,wave,soon,4", "soon"),
        ("taught.mp4,dance,1,2", "1 example"),
    ],
)
def test_a_bad_label_row_is_named(refused, taught, tmp_path, row, cause):
    (tmp_path / "labels.csv").write_text(
        f"video,label,start,end\ntaught.mp4,wave,3,5\ntaught.mp4,wave,6,8\n{row}\n"
    )
    (tmp_path / "my.model").write_bytes(b"an earlier model")
    message = refused("train", "labels.csv", "--videos", taught.video.parent, "--out", "my.model")
    assert "labels.csv, row 4" in message and cause in message


def test_a_pasted_copy_of_a_row_is_no_second_example(refused, taught, tmp_path):
    header, first, *_ = taught.labels.read_text().splitlines()
    (tmp_path / "labels.csv").write_text(f"{header}\n{first}\n{first}\n")
    assert "1 example" in refused("train", "labels.csv", "--videos", taught.video.parent, "--out", "my.model")


def test_examples_in_which_nothing_moves_are_refused(refused, still, tmp_path):
    (tmp_path / "labels.csv").write_text("video,label,start,end\nstill.mp4,wave,0,1\nstill.mp4,wave,2,3\n")
    message = refused("train", "labels.csv", "--videos", still.video.parent, "--out", "my.model")
    assert "labels.csv, row 2: no movement" in message


def test_a_damaged_newer_or_missing_model_is_named(refused, model_file, watched, tmp_path):
    (tmp_path / "cut.model").write_bytes(model_file.read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "newer.model", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "longwatch-model", "format_version": 999}))
    for name, remedy in (
        ("cut.model", "again"),
        ("newer.model", "Upgrade"),
        ("absent.model", "longwatch train"),
    ):
        message = refused("detect", name, watched.video, "--out", "found.csv")
        assert name in message and remedy in message


def test_no_command_overwrites_a_video(refused, taught, tmp_path):
    shutil.copy(taught.video, tmp_path / "precious.mp4")
    assert "precious.mp4" in refused("train", taught.labels, "--out", "precious.mp4")
    assert "precious.mp4" in refused("scan", taught.video, "--out", "precious.mp4")


@pytest.mark.parametrize("option", [("--min-score", 2), ("--min-score", "nan"), ("--jobs", 0)])
def test_an_impossible_option_is_named(run, model_file, watched, option):
    status, out, err = run("detect", model_file, watched.video, *option)
    assert (status, out) == (2, "") and option[0] in err


@pytest.fixture
def night(tmp_path):
    """Two files of one camera, in which something crosses rightward from 21:59:58 to 22:00:02."""
    frames = film(8, Mover(2, 6, 30, 5, 32), shape=(96, 192))
    for start, part in (("215956", frames[:40]), ("220000", frames[40:])):
        write_video(tmp_path / "disk" / f"NVR_ch1_main_20260314{start}.mp4", part, fps=10)
    return "disk", "--timezone", "Europe/Berlin"


def test_a_scan_ends_with_its_account(run, night, tmp_path):
    status, out, err = run("scan", *night, "--line", "gate=50,0,50,96", "--zone", "yard=0,0,192,96")
    rows = list(csv.DictReader(out.splitlines()))
    assert status == 0
    assert [(row["label"], row["event_id"]) for row in rows] == [
        ("motion", "1"),
        ("crossing", "2"),
        ("motion", "1"),
    ]
    assert rows[2]["clock_start"] == "2026-03-14T22:00:00.000+01:00"
    first, *others = err.splitlines()
    assert first.startswith("2 events in 8 s of video (2 files), of which ") and first.endswith(" s idle.")
    assert others == [
        "Recorded from 2026-03-14 21:59:56+01:00 to 2026-03-14 22:00:04+01:00.",
        "Crossings of gate: 0 left, 1 right.",
    ]
    assert run("scan", *night, "--from", "22:00", "--out", "found.json")[0] == 0
    saved = json.loads((tmp_path / "found.json").read_text())
    assert (saved["totals"]["read"], saved["totals"]["unasked"], saved["totals"]["unread"]) == (4, 4, 0)
    assert [entry["clock_source"] for entry in saved["account"]] == ["name", "name"]


def test_a_terminal_shows_clock_times_and_places_in_80_columns(run, night, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "dumb")
    zone = "[red]the far end of the drive behind the old garage"
    _, out, _ = run("scan", *night, "-q", "--line", "gate=50,0,50,96", "--zone", f"{zone}=0,0,192,96")
    assert max(len(line.rstrip()) for line in out.splitlines()) <= 80
    assert "disk/NVR_ch1_main_20260314220000.mp4  2026-03-14 UTC+01:00" in out
    assert "22:00:00 motion in [red]the far" in out and "crossing gate, right" in out


def test_an_empty_result_has_the_columns_that_its_rows_would(run, still):
    _, out, _ = run("scan", still.video, "--zone", "door=0,0,9,9", "--line", "gate=5,0,5,9")
    assert out == HEADER.replace("\n", ",zone,line,direction\n")


def test_a_time_that_was_never_recorded_is_an_empty_answer(run, night):
    status, out, err = run("scan", *night, "--from", "2026-03-15")
    assert (status, out) == (0, TIMED_HEADER)
    assert err.startswith("No readable video covers the time asked about.")
    assert "Outside the time asked about: 8 s." in err and "Recorded from 2026-03-14" in err


def test_a_video_of_unknown_start_is_an_error_under_a_filter(run, night, tmp_path):
    shutil.copy(next((tmp_path / "disk").iterdir()), tmp_path / "disk" / "door 03-04-2026 22.00.00.mp4")
    status, _, err = run("scan", *night)
    assert status == 0 and "note: " in err and "1 without a clock time" in err
    status, out, err = run("scan", *night, "--between", "22:00-06:00")
    assert status == 1 and "motion" in out and "door" not in out
    assert "error: " in err and "--date-order" in err and "Not read: 1 whole file" in err
    assert run("scan", *night, "--between", "22:00-06:00", "--date-order", "dmy")[0] == 0


def test_the_rate_of_a_raw_stream_can_be_given(run, tmp_path):
    write_clip(tmp_path / "raw.h264", range(50), format="h264")
    assert " in 2 s of video" in run("scan", "raw.h264")[2]
    assert " in 5 s of video" in run("scan", "raw.h264", "--fps", 10)[2]


def test_the_contract_and_the_least_duration_leave_things_out(run, night):
    assert "motion" in run("scan", *night, "--shortest", 2, "--smallest", 30, "--min-duration", 3)[1]
    assert (
        run("scan", *night, "--smallest", 200)[:2]
        == run("scan", *night, "--min-duration", 6)[:2]
        == (0, TIMED_HEADER.replace("\n", ",event_id\n"))
    )


@pytest.mark.parametrize(
    ("option", "said"),
    [
        (("--shortest", "-1"), "--shortest"),
        (("--shortest", "nan"), "--shortest"),
        (("--shortest", "long"), "--shortest"),
        (("--smallest", "0"), "--smallest"),
        (("--smallest", "2.5"), "--smallest"),
        (("--fps", "0"), "--fps"),
        (("--from", "03/04/2026"), "--from"),
        (("--to", "soon"), "--to"),
        (("--between", "22:00"), "--between"),
        (("--timezone", "Berlin time"), "--timezone"),
        (("--start-time", "2026-03-14 22:00"), "--join"),
        (("--min-duration", "-3"), "duration"),
        (("--zone", "yard=1,2,3"), "yard"),
        (("--zone", "yard=900,900,990,990"), "outside the picture"),
        (("--zones", "absent.txt"), "absent.txt"),
    ],
)
def test_a_bad_question_is_refused_in_one_line(refused, night, option, said):
    assert said in refused("scan", *night, *option, "--out", "found.csv")
