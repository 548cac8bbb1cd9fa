import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from longwatch import Box, Event, LabelError, OutputError, Reading, Results, UnreadSpan, convert, read_labels
from tests.video.clips import write_clip

pytestmark = pytest.mark.filterwarnings("ignore::longwatch.LabelWarning")

OUTS = {
    **{name: f"out.{name}" for name in ("csv", "tsv", "xlsx", "json", "boris")},
    **dict.fromkeys(("labelstudio", "via", "actev", "activitynet"), "out.json"),
    **dict.fromkeys(("cvat", "elan", "webvtt"), "out"),
}
TEXTS = [
    "fall",
    "=1+1",
    "-3",
    "<b>&amp;",
    'a "b", c; d',
    "転倒",
    "two\n\nlines",
    "a --> b",
    'longwatch{"x"}',
    "NOTE",
]
COLUMNS = [
    "subject",
    "modifiers",
    "comment",
    "observation",
    "tier",
    "fold",
    "action",
    "box",
    "extra box",
    "=Note",
]


def random_results(rng, videos, seconds):
    events = []
    for _ in range(60):
        first = rng.randrange(len(seconds) - 20)
        label = rng.choice(["", *TEXTS, *TEXTS[:2] * 5])
        events.append(
            Event(
                video=rng.choice(videos),
                label=label,
                start_seconds=seconds[first],
                end_seconds=seconds[first + rng.choice([0, 1, rng.randrange(20)])],
                score=rng.choice([None, 0, round(rng.random(), 5)]),
                box=rng.choice([None, Box(-3, 0, 40, 7)]),
                verdict=rng.choice([None, None, "yes", "no"]),
                extra={name: rng.choice(TEXTS) for name in rng.sample(COLUMNS, rng.randrange(4))},
            )
        )
    unread = (UnreadSpan(1, 1.5, "damaged"),)
    return Results(tuple(events), tuple(Reading(video=v, duration_seconds=99, unread=unread) for v in videos))


def rows(results):
    def row(e):
        times = round(e.start_seconds, 3), round(e.end_seconds, 3)
        box = e.box and tuple(map(round, e.box))
        return repr(
            (
                e.video,
                e.label,
                *map(float, times),
                e.score is None,
                float(e.score or 0),
                box,
                e.verdict,
                sorted(e.extra.items()),
            )
        )

    return sorted(map(row, results))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("to", OUTS)
def test_round_trip_without_the_videos(tmp_path, to, seed):
    videos = [tmp_path / name for name in ("a.mp4", "yard/a.mp4", "yard/é & 100%20.avi")]
    written = random_results(random.Random(seed), videos, [round(frame / 29.97, 3) for frame in range(90)])
    convert(written, out := tmp_path / "deep" / OUTS[to], to=to, fps=29.97)
    read = read_labels(out)
    assert rows(read) == rows(written)
    assert set(read.account) == set(written.account)


@pytest.mark.parametrize("to", ["cvat", "actev"])
def test_round_trip_by_the_timestamps_of_a_video_of_varying_rate(tmp_path, to):
    ticks = [*range(30), *range(30, 120, 3)]
    write_clip(video := tmp_path / "a.mp4", ticks)
    written = random_results(random.Random(0), [video], [tick / 25 for tick in ticks])
    convert(written, out := tmp_path / OUTS[to], to=to)
    assert rows(read_labels(out, videos=tmp_path)) == rows(written)


@pytest.fixture
def fall(tmp_path):
    return Event(
        video=tmp_path / "a.mp4", label="fall", start_seconds=1, end_seconds=2, box=Box(8, 4, 16, 12)
    )


@pytest.mark.parametrize("to", list(OUTS)[4:])
def test_plain_labels_round_trip_and_a_rejected_row_is_never_shown(tmp_path, fall, to):
    write_clip(fall.video)
    written = [fall, replace(fall, label="rejected", verdict="no")]
    done = convert(written, tmp_path / OUTS[to], to=to)
    assert rows(read_labels(tmp_path / OUTS[to])) == rows(written)
    assert sum(file.read_text().count("rejected") for file in done.files) == 1
    assert "not shown by the tool: 1 row" in " ".join(done.notes)


def test_a_row_without_times_takes_its_videos_length_if_that_is_known(tmp_path, fall):
    whole = replace(fall, start_seconds=None, end_seconds=None)
    assert "without times or video" in convert([whole], tmp_path / "a.boris").notes[0]
    assert read_labels(tmp_path / "a.boris").events == (whole,)
    write_clip(fall.video)
    convert([whole], tmp_path / "b.boris")
    assert rows(read_labels(tmp_path / "b.boris")) == rows([replace(fall, start_seconds=0, end_seconds=6)])


def test_boris_states_that_overlap_still_alternate(tmp_path, fall):
    events = [replace(fall, box=None, start_seconds=start, end_seconds=start + 2) for start in (0, 1, 2)]
    convert(events, out := tmp_path / "a.boris")
    (observation,) = json.loads(out.read_text())["observations"].values()
    times = [(seconds, subject) for seconds, subject, *_ in observation["events"]]
    assert times == [(0, ""), (1, "(2)"), (2, ""), (2, ""), (3, "(2)"), (4, "")]


def test_elan_tiers_hold_no_overlap_and_no_instant(tmp_path):
    convert(random_results(random.Random(1), [tmp_path / "a.mp4"], range(25)), out := tmp_path / "a.eaf")
    root = ElementTree.parse(out).getroot()
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    assert list(slots.values()) == sorted(slots.values())
    for tier in root.iter("TIER"):
        spans = [
            [slots[one.get(f"TIME_SLOT_REF{n}")] for n in (1, 2)] for one in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        assert all(start < end for start, end in spans) and all(a[1] <= b[0] for a, b in pairwise(spans))


def test_cvat_gets_no_frame_past_the_videos_last(tmp_path, fall):
    write_clip(fall.video, range(40))
    convert([fall], out := tmp_path / "a.xml")
    shapes = [(box.get("frame"), box.get("outside")) for box in ElementTree.parse(out).iter("box")]
    assert shapes == [("25", "0"), ("39", "0")]
    (label,) = json.loads((tmp_path / "a.labels.json").read_text())
    assert [attribute["name"] for attribute in label["attributes"]] == ["score", "verdict"]


@pytest.mark.parametrize("name", ["a.xml", "a.boris"])
def test_an_event_past_its_videos_end_is_refused(tmp_path, fall, name):
    write_clip(fall.video, range(10))
    with pytest.raises(LabelError, match="past the end"):
        convert([fall], tmp_path / name)


def test_label_studio_gets_rectangles_in_percent_and_its_configuration(tmp_path, fall):
    write_clip(fall.video)
    convert([replace(fall, score=0.5)], out := tmp_path / "a.json", to="Label Studio")
    (task,) = json.loads(out.read_text())
    (region,) = task["predictions"][0]["result"]
    assert [(one["frame"], one["enabled"]) for one in region["value"]["sequence"]] == [
        (26, True),
        (50, False),
    ]
    assert (region["score"], task["data"]["fps"]) == (0.5, 25)
    assert (
        ElementTree.parse(tmp_path / "a.config.xml").find("VideoRectangle").get("name") == region["from_name"]
    )


def test_actev_names_fit_the_scorers_schema(tmp_path, fall):
    failed = Reading(video=tmp_path / "bad.mp4", error="bad.mp4: is empty.")
    found = Results((replace(fall, video=tmp_path / "é 1.mp4", score=0.5),), (failed,))
    convert(found, out := tmp_path / "a.json", to="actev", fps=10)
    written = json.loads(out.read_text())
    assert written["activities"][0]["localization"] == {"__1.mp4": {"11": 1, "21": 0}}
    assert [one["status"] for one in written["processingReport"]["fileStatuses"].values()] == [
        "fail",
        "success",
    ]
    assert json.loads((tmp_path / "a.file-index.json").read_text())["__1.mp4"]["framerate"] == 10


def test_an_instant_that_was_stretched_or_a_spoilt_note_is_not_passed_over(tmp_path, fall):
    convert([replace(fall, label="<i>", end_seconds=1, score=0.5)], out := tmp_path / "a.vtt")
    assert out.read_text().endswith("00:00:01.000 --> 00:00:02.000\n&lt;i&gt;\nscore 0.50\n")
    out.write_text(out.read_text().replace("00:00:02", "00:00:05"))
    assert read_labels(out).events[0].end_seconds == 5
    for spoilt in ('{"score: "0.5"}', '{"score": "0.5"', "{"):
        out.write_text(re.sub(r'\{"score.*|\{$', spoilt, out.read_text(), flags=re.MULTILINE))
        with pytest.raises(LabelError, match=r"cue 1: .*not valid JSON"):
            read_labels(out)


@pytest.mark.parametrize("name", ["a.eaf", "a.xlsx"])
def test_a_character_that_xml_lacks_is_refused(tmp_path, fall, name):
    with pytest.raises(OutputError, match="cannot hold the character"):
        convert([replace(fall, label="bell\a")], tmp_path / name)
    assert not list(tmp_path.iterdir())


TABLE = "video,label,start,end,Weather\na.mp4,fall,1,2,wet\nb.mp4,fall,3,4,\n"


def test_the_command_converts_prints_and_says_what_has_no_field(run, save, tmp_path):
    save(TABLE, "in.csv")
    status, out, err = run("convert", "in.csv", "out.boris")
    assert (status, out) == (0, "") and "no field for Weather" in err and "2 events in 2 videos" in err
    assert run("convert", "out.boris")[1].splitlines()[1] == "a.mp4,fall,1.0,2.0,,,,,,wet"
    assert run("convert", "in.csv", "out.boris")[0] == 0  # The same again replaces nobody's work.
    assert run("convert", "in.csv", "tiers", "--to", "elan")[0] == 0
    assert sorted(path.name for path in (tmp_path / "tiers").iterdir()) == ["a.eaf", "b.eaf"]
    assert run("eval", "tiers", "out.boris", "--json")[0] == 0


def test_the_command_shows_what_a_reader_left_out(run, save):
    save("v,0902,0.1,0.2,0.3,0.4,12,0\n", "in.csv")
    assert run("convert", "in.csv")[2].startswith("note: in.csv: Its actions are named by number.")


def test_the_command_destroys_nothing_by_accident(run, refused, save, tmp_path):
    save(TABLE, "in.csv"), save(TABLE, "mine.csv"), save("video", "a.mp4")
    save({"behaviors_conf": {}, "observations": {}}, "ethogram.json")
    assert "--force" in refused("convert", "in.csv", "mine.csv")
    assert "not overwritten" in refused("scan", "a.mp4", "--out", "ethogram.json")
    assert run("convert", "in.csv", "book.xlsx")[0] == 0 and "--force" in refused(
        "convert", "in.csv", "book.xlsx"
    )
    assert "being converted" in refused("convert", "in.csv", "in.csv", "--force")
    assert "one of the videos" in refused("convert", "in.csv", "a.mp4", "--to", "boris", "--force")
    assert "holds one video, and there are 2" in refused("convert", "in.csv", "out.eaf")
    assert "--fps" in refused("convert", "in.csv", "out", "--to", "cvat")
    assert "webvtt" in refused("convert", "in.csv", "out.txt")
    assert "webvtt" in refused("convert", "in.csv", "out.json", "--to", "coco")
    assert run("convert", "in.csv", "mine.csv", "--force")[0] == 0
    assert (tmp_path / "mine.csv").read_text().startswith("video,label,start,end,score")


def test_a_small_conversion_loads_no_heavy_library(save, tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "longwatch",
        "convert",
        save(TABLE),
        tmp_path / "a.boris",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "av", "openpyxl"}
