import csv
import io
import json
import random
from dataclasses import replace

import pytest

from longwatch.errors import LabelError, OutputError
from longwatch.labels.read import read_labels
from longwatch.labels.write import check_output_path, write_csv, write_results
from longwatch.types import Box, Event, Reading, Results, UnreadSpan

TEXTS = [
    "fall",
    "=1+1",
    "+x",
    "-3",
    "@home",
    "'=x",
    "'tis",
    'a "b", c; d',
    "転倒",
    "two\nlines",
    " pad",
    "NA",
]


@pytest.fixture
def results(tmp_path):
    video = tmp_path / "yard" / "cam2.mp4"
    box = Box(604.4, 287.6, 170, 0.2)
    event = Event(video=video, label="fall", start_seconds=712.40004, end_seconds=715.1, score=0.93, box=box)
    reading = Reading(
        video=video, duration_seconds=900, unread=(UnreadSpan(1, 2.5, "damaged"),), notes=("n",)
    )
    return Results((event,), (reading,))


def random_event(rng, folder):
    start_ms = rng.choice([None, rng.randrange(10**7)])
    return Event(
        video=folder
        / rng.choice(["", "sub"])
        / f"{rng.choice(TEXTS)}.mp4".replace('"', "").replace("\n", ""),
        label=rng.choice(["", *TEXTS]),
        start_seconds=None if start_ms is None else start_ms / 1000,
        end_seconds=None if start_ms is None else (start_ms + rng.choice([0, 1234])) / 1000,
        score=rng.choice([None, 0, 1, round(rng.random(), 5), -2.125]),
        box=rng.choice([None, Box(-3, 0, 1920, 7)]),
        verdict=rng.choice([None, "yes", "no"]),
        extra={name: rng.choice(TEXTS) for name in rng.sample(["fold", "=Note", "file"], rng.randrange(3))},
    )


@pytest.mark.parametrize("name", ["found.csv", "deep/er/found.CSV", "found.tsv", "found.xlsx", "found.json"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:.*is taken for a class")
def test_round_trip(tmp_path, name, seed):
    rng = random.Random(seed)
    events = tuple(random_event(rng, tmp_path) for _ in range(seed * 50))
    account = [Reading(video=video, duration_seconds=9.5) for video in {event.video for event in events}]
    written = Results(events, (*account, Reading(video=tmp_path / "bad.mp4", error="bad.mp4: is empty.")))
    write_results(written, tmp_path / name)
    assert read_labels(tmp_path / name) == written


def test_the_released_formats(tmp_path, results):
    write_results(results, tmp_path / "found.csv")
    write_results(results, tmp_path / "found.json")
    table = "video,label,start,end,score,x,y,w,h\nyard/cam2.mp4,fall,712.4,715.1,0.93,604,288,170,1\n"
    assert (tmp_path / "found.csv").read_bytes() == table.encode()
    write_csv(results, pipe := io.StringIO(), relative_to=tmp_path)
    assert pipe.getvalue() == table
    unread = [{"start": 1, "end": 2.5, "reason": "damaged"}]
    entry = {"video": "yard/cam2.mp4", "duration": 900, "unread": unread, "error": None, "notes": ["n"]}
    account = [
        entry | {"clock_start": None, "clock_source": None, "read": 898.5, "idle": None, "unasked": []}
    ]
    totals = {"videos": 1, "failed": 0, "read": 898.5, "idle": None, "unread": 1.5, "unasked": 0}
    row = {"video": "yard/cam2.mp4", "label": "fall", "start": 712.4, "end": 715.1, "score": 0.93}
    row |= {"x": 604, "y": 288, "w": 170, "h": 1, "verdict": None, "extra": {}}
    common = {"format_version": 1, "account": account, "totals": totals, "crossings": []}
    assert json.loads((tmp_path / "found.account.json").read_text()) == common | {
        "format": "longwatch-account"
    }
    assert json.loads((tmp_path / "found.json").read_text()) == common | {
        "format": "longwatch-results",
        "events": [row],
    }
    earlier = {"format": "longwatch-results", "format_version": 1, "events": [], "account": [entry]}
    (tmp_path / "found.json").write_text(json.dumps(earlier))
    assert read_labels(tmp_path / "found.json").account == results.account


def test_ranking_survives_near_0_and_1(tmp_path, results):
    scores = [1e-30, 1.001e-30, 1e-7, 0.5, 0.50001, 1 - 1.01e-9, 1 - 1e-9, 1 - 1e-15, 1]
    write_results(Results(tuple(replace(results.events[0], score=s) for s in scores)), tmp_path / "found.csv")
    read = [event.score for event in read_labels(tmp_path / "found.csv")]
    assert read == sorted(set(read))


def test_no_text_cell_starts_a_formula(tmp_path):
    events = [
        Event(video=tmp_path / f"{sign}a.mp4", label=f"{sign}1", extra={"=": f"{sign}b"}) for sign in "=+-@"
    ]
    write_csv(events, pipe := io.StringIO(), relative_to=tmp_path)
    assert not any(
        cell.startswith(tuple("=+-@")) for row in csv.reader(pipe.getvalue().split()) for cell in row
    )


def test_an_account_counts_only_while_it_fits_its_table(tmp_path, results):
    write_results(results, out := tmp_path / "found.csv")
    out.write_text("video,label\nyard/cam2.mp4,corrected\n")
    assert read_labels(out).account == results.account
    out.write_text("video,label\nanother.mp4,fall\n")
    assert read_labels(out).account == ()
    write_results(Results(results.events), out)
    assert read_labels(out).account == ()


def test_names_lead_back_through_a_linked_folder(tmp_path, results):
    (tmp_path / "far/away").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far/away")
    write_results(results, tmp_path / "link/found.csv")
    assert read_labels(tmp_path / "link/found.csv").account == results.account


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "longwatch-results", "format_version": 2}', "format version 2.*Upgrade"),
        ('{"format": "longwatch-results", "format_version": 1}', "'events' is missing"),
        ('{"format": "longwatch-account", "format_version": 1}', "not a longwatch result file"),
        ('{"format": "longwatch-results", "format_version": 1, "events": [{}]}', "event 1: names no video"),
        ("[[1]]", "JSON that holds no labels"),
        ('{"format": ', "not valid JSON"),
        pytest.param("[" * 10**5, "not valid JSON", id="deep"),
    ],
)
def test_other_json_is_refused(tmp_path, content, message):
    (tmp_path / "found.json").write_text(content)
    with pytest.raises(LabelError, match=message):
        read_labels(tmp_path / "found.json")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.mp4", r"\.csv or \.json"), ("folder.csv", "is a folder"), ("file/a.csv", "not a folder")],
)
def test_a_bad_output_path_shows_early(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=message):
        check_output_path(tmp_path / name)


def test_a_refused_or_failed_write_leaves_the_old_file(tmp_path, results):
    (out := tmp_path / "found.csv").write_text("old")
    with pytest.raises(OutputError, match="is one of the videos"):
        write_results(Results((), (Reading(video=out),)), out)
    (tmp_path / "found.account.json").mkdir()
    with pytest.raises(OutputError, match="cannot be written"):
        write_results(results, out)
    assert out.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
