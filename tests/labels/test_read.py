import subprocess
import sys

import pytest

from longwatch.errors import LabelError, LabelWarning
from longwatch.labels import text
from longwatch.labels.check import require_videos, require_within
from longwatch.labels.read import read_labels
from longwatch.types import Box, Event

CLEAN = "video,label,start,end\nyard/a.mp4,fall,3723.5,3725\nb.avi,fall,0,2.25\n"
TIMES = "video,label,start,end\n"
BOXES = "video,label,x,y,w,h\n"


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "yard/a.mp4", "b.avi")

    def read(content, **options):
        (tmp_path / "labels.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(tmp_path / "labels.csv", **options).events

    return read


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"video")


def test_every_column_is_read_without_the_video(read, tmp_path):
    (event,) = read(
        "video,label,start,end,score,x,y,w,h,verdict,Fold,Note\n\nc.mp4,,1,1,93%,-2,3,4,5,No,2.0,Hi\n"
    )
    assert event == Event(
        video=tmp_path / "c.mp4",
        label="",
        start_seconds=1,
        end_seconds=1,
        score=0.93,
        box=Box(-2, 3, 4, 5),
        verdict="no",
        extra={"fold": "2", "Note": "Hi"},
    )
    assert event.origin == "labels.csv, row 3"


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace(",", ";").replace("3.5", "3,5").replace("2.25", "2,25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\r\n,,,,,\r\n"),
        CLEAN.replace("\n", ",\n").replace("end,", "end"),
        "\ufeff" + CLEAN,
        'Falls; "March", by video\n\n' + CLEAN + "# the end\n",
        CLEAN + TIMES,
        CLEAN + "Total,,3723.5,3727.25\n",
        f"```csv\n{CLEAN}```",
        CLEAN.replace(TIMES, "File name,BEHAVIOUR,Start time (s),stop_sec\n"),
        CLEAN.replace("3723.5,3725", "1:02:03.5,62:05"),
        CLEAN.replace("3723.5,3725", '"3,723.5",3 725 s'),
        CLEAN.replace("b.avi,fall", "b.avi,Fall."),
        CLEAN.replace("yard/a.mp4", r"yard\a.mp4"),
        CLEAN.replace("yard/a.mp4", r"C:\Users\kim\Videos\yard\a.mp4"),
        CLEAN.replace("yard/a.mp4", "A").replace("b.avi", "b"),
    ],
)
def test_typed_tables_read_like_the_clean_one(read, typed):
    assert read(typed) == read(CLEAN)


@pytest.mark.parametrize("name", ["time", "Time (s)", "timestamp"])
def test_a_lone_time_column_gives_instants(read, name):
    typed = f"video,{name},label\nb.avi,1:02.5,peck\nyard/a.mp4,,\n"
    assert read(typed) == read(TIMES + "b.avi,peck,62.5,62.5\nyard/a.mp4,,,\n")


def test_a_time_beside_a_range_is_carried_along(read):
    (event,) = read("video,label,start,end,time\nb.avi,peck,1,2,noon\n")
    assert (event.start_seconds, event.end_seconds, event.extra) == (1, 2, {"time": "noon"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("clip,when\n", "no header with the columns video and label"),
        (TIMES + "b.avi,fall,5,4", "row 2: end 4 is before start 5"),
        (TIMES + "b.avi,fall,-1,4", "row 2: start '-1' is negative"),
        (TIMES + "b.avi,fall,1,inf", "row 2: end 'inf' is not a finite number"),
        (TIMES + "b.avi,fall,nan,1e999", "row 2: start 'nan' is not a finite number"),
        (TIMES + "b.avi,fall,1:75,200", "row 2: start '1:75'"),
        (TIMES + "b.avi,fall,1,", "row 2: has no end"),
        (TIMES + ",fall,1,2", "row 2: names no video"),
        (TIMES + "b.avi,fall,1,5,2,5", "row 2: has more cells than the header"),
        (TIMES + 'b.avi,fall,1,"1,234"', "row 2: end '1,234' could have decimals or thousands"),
        (
            "video;label;start;end\nb.avi;fall;1,5;1.234",
            "row 2: end '1.234' could have decimals or thousands",
        ),
        (TIMES + 'b.avi,"fall,1,2\nb.avi,fall,3,4', "row 2: has a stray or unclosed quote"),
        (BOXES + "b.avi,fall,1,2,,", "row 2: the box lacks w, h"),
        (BOXES + "b.avi,fall,0.1,0.2,0.3,0.4", "row 2: the box is under one pixel"),
        ("video,label,verdict\nb.avi,fall,maybe", "row 2: verdict 'maybe'"),
        ("video,label,Label\n", "row 1: two columns are named 'Label'"),
        ("video,label,start_frame,end_frame\n", "row 1: column 'start_frame' is not understood as a time"),
        ("video,label,time (ms)\n", r"row 1: column 'time \(ms\)' is not understood as a time"),
        ("video,label,time,duration\n", "row 1: column 'time' is not understood as a time"),
        ("video,label,time,end\n", "row 1: column 'time' is not understood as a time"),
        ((TIMES + "b.avi,chute évitée,1,2").encode("cp1252"), "line 2: is not UTF-8"),
    ],
)
def test_faults_get_one_line_with_file_and_row(read, content, message):
    with pytest.raises(LabelError, match=message) as caught:
        read(content)
    assert "labels.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_standard_name_beats_a_synonym_and_a_lone_size_is_no_box(read):
    (event,) = read("video,category,label,width,height\nb.avi,indoor,fall,640,480")
    assert (event.label, event.box) == ("fall", None)
    assert event.extra == {"category": "indoor", "width": "640", "height": "480"}


def test_a_name_is_completed_only_where_that_is_certain(read, tmp_path):
    assert read("video,label\ngarage/a.mp4,fall")[0].video == tmp_path / "garage/a.mp4"
    with pytest.raises(LabelError, match=r"row 3: .* both lead to"):
        read("video,label\nD:/monday/a.mp4,fall\nD:/tuesday/a.mp4,fall")
    touch(tmp_path, "hall/a.mp4")
    with pytest.raises(LabelError, match=r"row 2: 'a.mp4' could be hall/a.mp4 or yard/a.mp4"):
        read("video,label\na.mp4,fall")


def test_the_videos_folder_replaces_the_files_own(read, tmp_path):
    events = read("video,label\na.mp4,fall\n../old/a.mp4,fall", videos=tmp_path / "yard")
    assert {event.video for event in events} == {tmp_path / "yard/a.mp4"}
    with pytest.raises(LabelError, match="is not a folder"):
        read(CLEAN, videos=tmp_path / "nowhere")


def test_missing_and_oversized_files_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(LabelError, match=r"absent\.csv: cannot be read"):
        read_labels(tmp_path / "absent.csv")
    monkeypatch.setattr(text, "MAX_MEGABYTES", 1)
    with pytest.raises(LabelError, match="is over 1 MB"):
        read(CLEAN + " " * 10**6)


def test_class_folders(tmp_path):
    with pytest.raises(LabelError, match="holds no clips"):
        read_labels(tmp_path)
    touch(tmp_path, "hug/day1/a.mp4", "kick/b.avi", "kick/notes.txt")
    assert [(event.label, event.video.name) for event in read_labels(tmp_path)] == [
        ("hug", "a.mp4"),
        ("kick", "b.avi"),
    ]
    touch(tmp_path, "loose.mp4")
    with pytest.raises(LabelError, match=r"loose\.mp4: lies in no class folder"):
        read_labels(tmp_path)


def test_rows_are_checked_against_their_videos(read, tmp_path):
    require_videos(events := read(CLEAN))
    with pytest.raises(LabelError, match=r"row 4: there is no video .*c\.mp4.*--videos"):
        require_videos(read(CLEAN + "c.mp4,fall,1,2"))
    require_within(events, {tmp_path / "b.avi": 1.25})
    with pytest.raises(LabelError, match=r"row 3: end 2.25 s is past the end of b.avi \(1.2 s\)"):
        require_within(events, {tmp_path / "b.avi": 1.2})


def test_reading_labels_loads_no_heavy_library(read, tmp_path):
    read(CLEAN + "absent.mp4,fall,1,2")
    script = (
        "import sys, longwatch.labels.write, longwatch.labels.check, longwatch.labels.read as read;"
        "read.read_labels(sys.argv[1]); assert not {'numpy', 'scipy', 'av'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "labels.csv"], check=True)


def test_times_under_mistyped_headings_get_a_note(read, recwarn):
    read("video,label,fold,take,width,height\nb.avi,fall,1,700,640,480\n")
    assert not recwarn
    with pytest.warns(LabelWarning, match="'strat' and 'edn' are times"):
        (event,) = read("video,label,strat,edn\nb.avi,fall,0:04,0:06\n")
    assert event.start_seconds is None


def test_a_range_in_one_column_is_never_passed_over(read):
    with pytest.warns(LabelWarning, match="'When' holds times"):
        read("video,label,When\nb.avi,fall,0:04 - 0:06\nb.avi,fall,7 to 9.5\n")
    with pytest.raises(LabelError, match="'Time range' is not understood"):
        read("video,label,Time range\nb.avi,fall,0.4-4\n")


@pytest.mark.parametrize(("unit", "cell"), [("mm.ss", "1.05"), ("mm:ss", "1.05"), ("hhmmss", "000105")])
def test_minutes_and_seconds_without_a_colon_are_not_taken_for_seconds(read, unit, cell):
    header = f"video,label,start ({unit}),end ({unit})\n"
    with pytest.raises(LabelError, match=r"row 2: start .* has no colon"):
        read(f"{header}b.avi,fall,{cell},1:50\n")
    assert [(one.start_seconds, one.end_seconds) for one in read(f"{header}b.avi,fall,0,1:50\n")] == [
        (0, 110)
    ]


def test_a_tables_mark_for_a_missing_number_means_a_missing_label_too(read):
    assert read(CLEAN + "b.avi,NA,NA,NA\nb.avi,NA,3,4\n") == read(CLEAN + "b.avi,,,\nb.avi,,3,4\n")
    with pytest.warns(LabelWarning, match="'none' is taken for a class"):
        assert read(CLEAN + "b.avi,none,3,4\n")[-1].label == "none"
