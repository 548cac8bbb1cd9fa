"""Files that the tools themselves wrote, read where they lie."""

import csv
import json
import os
from collections import Counter
from pathlib import Path

import pytest

from longwatch import LabelError
from longwatch.labels.boris import entries_of, paired
from longwatch.labels.mot import mot_rows

SAMPLES = Path(os.environ.get("LONGWATCH_DATA", Path(__file__).parents[3] / "shared/data")) / "formats"

pytestmark = [
    pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample label files are absent"),
    pytest.mark.filterwarnings("ignore::longwatch.LabelWarning"),
]


@pytest.fixture
def read(noted):
    return lambda name, **options: [row for row in noted(SAMPLES / name, **options)[0] if row.label]


def fact(event, per_second=1):
    return event.label, round(event.start_seconds * per_second, 6), round(event.end_seconds * per_second, 6)


def frames(event, per_second):
    return event.label, round(event.start_seconds * per_second), round(event.end_seconds * per_second)


def observed(read, name):
    return [row for row in read("boris/project.boris") if row.extra["observation"] == name]


@pytest.mark.parametrize(
    ("name", "n_states", "n_points", "left_open"),
    [
        ("observation #1", 4, 0, []),
        ("observation #2", 10, 8, []),
        ("modifiers", 2, 3, []),
        ("live not paired", 3, 5, [("s", 26.862)]),
        ("2 video avi", 0, 0, []),
        ("observation without events", 0, 0, []),
    ],
)
def test_boris_states_alternate(name, n_states, n_points, left_open):
    project = json.loads((SAMPLES / "boris/project.boris").read_text())
    assert (len(project["observations"]), len(project["behaviors_conf"])) == (12, 5)
    bouts, lone = paired(entries_of(project, name, ""))
    assert Counter(first is last for first, last in bouts) == Counter({False: n_states, True: n_points})
    assert [(entry.code, entry.seconds) for entry in lone] == left_open


def test_boris_times_run_on_across_files(read, noted):
    events = observed(read, "observation #2")
    assert len(events) == 18 and fact(events[0]) == ("s", 1.8, 8.125)
    assert (events[6].video.name, events[6].start_seconds) == ("video_test_25fps_360s.mp4", 47.805)
    notes = noted(SAMPLES / "boris/project.boris")[1]
    assert "5 observations without a video" in notes and "1 observation without events" in notes


@pytest.mark.parametrize(
    ("export", "name"),
    [
        ("aggregated_old.tsv", "observation #2"),
        ("aggregated_v9.csv", "observation #2"),
        ("aggregated_v9_modifiers.tsv", "modifiers"),
        ("tabular_old.csv", "observation #1"),
        ("tabular_v9.csv", "observation #1"),
    ],
)
def test_boris_exports_equal_their_observation(read, export, name):
    assert read(f"boris/{export}") == observed(read, name) != []


def test_boris_subjects_and_modifiers(read):
    first, *_, last = read("boris/tabular_old.csv")
    assert (fact(first), first.extra["subject"]) == (("s", 3.3, 7.75), "subject1")
    assert (fact(last), last.extra["subject"]) == (("s", 38.425, 46.1), "subject2")
    first, *_, last = events = read("boris/aggregated_v9_modifiers.tsv")
    assert (len(events), fact(first), first.extra["modifiers"]) == (5, ("q", 8.475, 8.475), "m1")
    assert last.extra["modifiers"] == "None" and "subject" not in last.extra


def test_cvat(read):
    events = read("cvat/video_with_meta.xml", fps=1)
    assert list(map(fact, events)) == [("II", 10, 13), ("klhg", 10, 13), ("II", 13, 16), ("skeleton", 10, 19)]
    assert (events[0].video.name, events[0].box) == ("t.mp4", (3, 4, 7, 1))
    events = read("cvat/tracks_without_meta.xml", fps=1)
    assert list(map(fact, events)) == [("Grevy", 0, 11), ("Grevy", 40, 51)]
    assert events[0].box == pytest.approx((2011, 1883, 122, 95), abs=1)
    with pytest.raises(LabelError, match="--fps"):
        read("cvat/video_with_meta.xml")


def test_label_studio(read):
    events = read("labelstudio/timeline_annotation.json")
    assert list(map(fact, events)) == [("Car", 0, 0.4), ("croquet_ball", 0.16, 0.6)]
    events = read("labelstudio/videorectangle_keyframes_excerpt.json")
    assert [fact(one, 24) for one in events] == [("Car", 0, 5), ("Airplane", 32, 57), ("Airplane", 75, 1009)]
    assert float(events[1].extra["relative_box"].split()[1]) == pytest.approx(0.92083 - 0.15972, abs=1e-4)
    events = read("labelstudio/videorectangle_prediction.json")
    regions = Counter(event.origin for event in events)
    assert len(regions) == 7 and all(event.label == "person" and event.score for event in events)
    assert frames(events[0], 35 / 1.16783) == ("person", 0, 29)
    fourth = [frames(event, 35 / 1.16783) for event in events if event.origin == list(regions)[3]]
    assert (len(fourth), fourth[0][1], fourth[-1][2]) == (6, 1, 15)


def test_via(read):
    events = read("via3/project.json")
    assert (len(events), fact(events[0])) == (5, ("4CV", 259.04942, 263.09108))
    assert len({(event.video, event.label) for event in events}) == 1
    events = read("via3/segments_reworked.csv")
    assert (len(events), fact(events[0])) == (3, ("Shoplifting", 0.10642, 7.16892))


def test_elan(read):
    events, found = read("elan/test.eaf"), []
    for event in events:
        referring = {tier: text for tier, text in event.extra.items() if tier not in ("tier", "subject")}
        for tier, text in {event.extra["tier"]: event.label, **referring}.items():
            found.append((tier, event.start_seconds, event.end_seconds, text.lower()))
    with (SAMPLES / "elan/test.eaf.tsv").open(encoding="utf-8") as table:
        rows = list(csv.reader(table, delimiter="\t"))
    assert (len(events), len(rows)) == (23, 43)
    assert sorted(found) == sorted(
        (row[0], float(row[2]), float(row[3]), row[5].strip().lower()) for row in rows
    )
    markers = [fact(event, 1000) for event in events if event.extra["tier"] == "marker"]
    assert (len(markers), markers[0]) == (3, ("convo start", 830, 5200))
    events = read("elan/fables.eaf")
    markers = [fact(event, 1000) for event in events if event.extra["tier"] == "SectionMarker"]
    assert (len(events), len(markers), markers[0]) == (47, 3, ("Meta", 454, 21526))
    assert sum(len(event.extra.keys() - {"tier", "subject"}) for event in events) == 50


def test_actev(read, noted):
    *events, checked = noted(SAMPLES / "actev/VIRAT_S_000000.reference.json")[0]
    assert (len(events), len({event.label for event in events})) == (292, 28)
    assert (fact(events[0], 30), fact(checked, 30)) == (("Talking", 0, 1527), ("", 0, 20940))
    events = read("actev/with_boxes.reference.json")
    # The person's box, (10, 30, 50, 20), with the vehicle's.
    assert (len(events), fact(events[0], 30), events[0].box) == (
        3,
        ("Closing", 3033, 3061),
        (10, 30, 170, 130),
    )
    found = noted(SAMPLES / "actev/with_boxes.sysout.json")[0]
    assert (len(found), fact(found.events[0], 30), found.events[0].score) == (
        4,
        ("Closing", 3033, 3061),
        0.756,
    )
    assert found.account[0].read_seconds == 698
    assert len(read("actev/golden/curve/reference.json")) == 8


def test_virat(read):
    events = read("virat/VIRAT_S_010208_09_000857_000886.viratdata.events.txt", fps=1)
    assert (len(events), fact(events[0]), events[0].box) == (
        4,
        ("leave_building", 80, 146),
        (594, 279, 169, 154),
    )
    assert fact(min(events, key=lambda event: event.start_seconds)) == ("carry", 0, 36)
    events = read("virat/VIRAT_S_000002.viratdata.events.txt", fps=1)
    assert (len(events), fact(events[0]), events[0].box) == (6, ("get_out", 2486, 2620), (786, 501, 248, 210))
    assert events[0].video.name == "VIRAT_S_000002" and len(read("virat", fps=1)) == 10
    for other in [*SAMPLES.glob("virat/*mapping.txt"), *SAMPLES.glob("virat/*objects.txt")]:
        with pytest.raises(LabelError, match=r"VIRAT.* events file"):
            read(other, fps=1)


def test_mot(read):
    rows = mot_rows(path := SAMPLES / "mot/TUD-Campus.gt.txt", path.read_text())
    assert (len(rows), rows[0].box) == (359, (399, 182, 121, 229))
    events = read(path, fps=1)
    assert (len(events), fact(events[0]), events[0].extra) == (8, ("object", 0, 24), {"track": "1"})
    assert (max(event.end_seconds for event in events), min(event.box.x for event in events)) == (71, -30)
    (event,) = read("mot/nine_columns/gt.txt")
    assert (fact(event), event.box, event.extra) == (("label_2", 0, 0.1), (0, 4, 4, 8), {})


def test_ava(read):
    events = read("ava/ava_sample.csv")
    assert (len(events), fact(events[0])) == (6, ("stand", 901.5, 903.5))
    assert {event.video.name for event in events} == {"0f39OWEqJ24", "_-Z6wFjXtGQ"}
    assert events[0].extra["relative_box"] == "0.031 0.162 0.639 0.833"


def test_activitynet(read):
    truth, found = read("activitynet/ground_truth.json"), read("activitynet/results.json")
    assert fact(truth[0]) == ("Wakeboarding", 11.553655, 57.068055)
    assert (fact(found[0]), round(found[0].score, 6)) == (("Wakeboarding", 0, 206.346562), 0.653345)
    first, second = truth[0].video, truth[-1].video
    assert Counter(event.video for event in truth) == {first: 3, second: 1}
    assert Counter(event.video for event in found) == {first: 10, second: 4}


def test_deepethogram(read):
    events = read("deepethogram/labels_excerpt.csv", fps=1)
    runs = {"Swim": 6, "VerticalSwimming": 5, "SideClimb": 3, "Turn": 2, "PushOff": 2}
    assert Counter(event.label for event in events) == runs
    assert (fact(events[0]), events[1].start_seconds) == (("Swim", 0, 4), 5)
    assert sum(event.end_seconds == 170 for event in events) == 2
    assert not any(event.start_seconds <= 168 < event.end_seconds for event in events)
