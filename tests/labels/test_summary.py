import csv
from dataclasses import replace
from pathlib import Path

import pytest

from longwatch import Event, OptionError, Reading, Results, UnreadSpan, summarise

A, B, C = (Path(f"/absent/{name}.mp4") for name in "abc")


def event(start, end, video=A, label="run", **more):
    return Event(video=video, label=label, start_seconds=start, end_seconds=end, **more)


def figures(events, **options):
    return [tuple(tally[2:]) for tally in summarise(events, **options)]


def test_an_event_counts_where_it_starts_and_its_time_where_it_lies():
    events = (event(2, 4), event(8, 24), event(25, 25), event(5, 6, verdict="no"))
    results = Results(events, (Reading(video=A, duration_seconds=25),))
    assert figures(results) == [(0, 25, 25, 0, 3, 18, 6, 2)]
    assert figures(results, bin_seconds=10) == [
        (0, 10, 10, 0, 2, 4, 9, 2),
        (10, 20, 10, 0, 0, 10, None, None),
        (20, 25, 5, 0, 1, 4, 0, 5),
    ]


def test_zero_is_only_for_time_that_was_read():
    account = (
        Reading(video=A, duration_seconds=40, unread=(UnreadSpan(8, 12, "damaged"),), unasked=((25, 40),)),
        Reading(video=B, duration_seconds=5),
        Reading(video=C, error="is empty"),
    )
    tallies = summarise(Results((event(1, 2),), account), bin_seconds=10)
    assert [
        (one.video, one.read_seconds, one.unread_seconds, one.n_events, one.total_seconds) for one in tallies
    ] == [
        (A, 8, 2, 1, 1),
        (A, 8, 2, None, None),
        (A, 5, 0, 0, 0),
        (A, 0, 0, None, None),
        (B, 5, 0, 0, 0),
        (C, 0, None, None, None),
    ]


def test_labels_count_as_they_stand_or_within_their_checked_ranges():
    rows = [event(1, 2), event(None, None, B, ""), event(0, 10, C, ""), event(20, 30, C, "")]
    assert [one.n_events for one in summarise(rows, bin_seconds=10)] == [1, 0, 0, None, 0]
    assert figures([event(None, None)]) == [(0, None, None, None, 1, None, None, 0)]


def test_an_event_over_two_files_counts_once():
    rows = [event(8, 10, A, extra={"event_id": "1"}), event(0, 3, B, extra={"event_id": "1"})]
    assert [tally[6:9] for tally in summarise(rows)] == [(1, 2, 5), (0, 3, None)]


@pytest.mark.parametrize("bin_seconds", [0, -1, float("nan"), 0.001])
def test_impossible_bins_are_refused(bin_seconds):
    with pytest.raises(OptionError, match="--bin"):
        summarise([event(0, 10**4)], bin_seconds=bin_seconds)


def read(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_convert_summarises_and_keeps_a_formula_as_text(run, refused, save):
    save("video,label,start,end\na.mp4,=1+1,1,3\n", "in.csv")
    for _ in range(2):
        assert run("convert", "in.csv", "--summary", "sums.csv", "-q") == (0, "", "")
    assert [(row["label"], row["count"], row["mean_duration"]) for row in read("sums.csv")] == [
        ("'=1+1", "1", "2.0")
    ]
    assert "of its own" in refused("convert", "in.csv", "out.csv", "--summary", "out.csv")
    assert "not overwritten" in refused("scan", "a.mp4", "--summary", "in.csv")
    assert "--summary" in refused("convert", "in.csv", "--bin", 5)
    assert "a summary" in refused("convert", "sums.csv")


def test_a_search_lists_zeros_for_a_still_video_and_none_for_a_bad_one(run, save, model_file, still):
    save("", "bad.mp4")
    assert run("detect", model_file, still.video, "bad.mp4", "--summary", "sums.csv")[0] == 1
    assert sorted((Path(row["video"]).name, row["label"], row["count"]) for row in read("sums.csv")) == [
        ("bad.mp4", "jump", ""),
        ("bad.mp4", "wave", ""),
        ("still.mp4", "jump", "0"),
        ("still.mp4", "wave", "0"),
    ]
    assert run("scan", still.video, "--summary", "sums.csv", "--bin", 2)[0] == 0
    assert {row["count"] for row in read("sums.csv")} == {"0"} and len(read("sums.csv")) > 1


def test_one_class_to_list_is_not_taken_for_its_letters():
    assert [one.label for one in summarise([event(1, 2)], labels="jump")] == ["jump", "run"]


def test_a_repeated_row_and_a_misspelling_are_counted_with_a_note(run, tmp_path):
    rows = [
        "video,label,start,end",
        "a.mp4,running,1,2",
        "a.mp4,running,1,2",
        "a.mp4,runing,3,4",
        "a.mp4,sit,5,6",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    status, _, err = run("convert", "labels.csv", "--summary", "counts.csv", "--quiet")
    repeat, misspelling = err.splitlines()
    assert status == 0 and "row 3: repeats an earlier row" in repeat
    assert "row 4: 'runing'" in misspelling and "misspelling of 'running'" in misspelling
    counts = csv.DictReader((tmp_path / "counts.csv").read_text().splitlines())
    assert {one["label"]: one["count"] for one in counts} == {"runing": "1", "running": "2", "sit": "1"}


def test_results_that_were_pasted_together_keep_their_events():
    rows = [event(8, 10, A), event(0, 3, B), event(4, 6, C)]
    tallies = summarise([replace(row, extra={"event_id": "1"}) for row in rows])
    assert [(one.n_events, one.mean_seconds) for one in tallies] == [(1, 5), (0, None), (1, 2)]


def test_clock_times_tell_which_rows_with_one_id_are_one_event():
    def row(start, end, video, clock):
        return event(
            start, end, video, box=(1, 1, 9, 9), extra={"event_id": "1", "clock_start": f"2026-03-{clock}"}
        )

    after_damage, next_night = row(2, 3, B, "14T22:00:12"), row(0, 4, C, "15T22:00:00")
    tallies = summarise([after_damage, next_night, row(8, 10, A, "14T22:00:08")])
    assert {one.video: (one.n_events, one.mean_seconds) for one in tallies} == {
        A: (1, 3),
        B: (0, None),
        C: (1, 4),
    }
