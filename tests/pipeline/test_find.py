import csv
import io
import shutil
from dataclasses import replace

import pytest

import longwatch
from longwatch import Box, Where
from longwatch.pipeline.likes import parse_like


def text_of(event):
    return f"{event.video}@{event.start_seconds}-{event.end_seconds}@{','.join(map(str, event.box))}"


def of(scene, label):
    return [event for event in scene.events if event.label == label]


def precision(scene, label, found):
    return longwatch.evaluate(of(scene, label), [replace(e, label=label) for e in found]).mean.spacetime_ap[
        0.125
    ]


@pytest.mark.parametrize("label", ["jump", "wave"])
def test_one_example_ranks_its_like_first(taught, watched, index, label):
    found = longwatch.find(watched.video, text_of(of(taught, label)[0]), index=index)
    scores = [event.score for event in found]
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] < 1
    assert {event.label for event in found} == {"match"}
    assert precision(watched, label, found) > 0.65
    assert found.complete and found.account[0].read_seconds > 0


def test_examples_without_boxes_are_placed_and_each_label_is_searched_for(taught, watched, index):
    found = longwatch.find(
        watched.video,
        [longwatch.Event(video=taught.video, label=""), *(replace(e, box=None) for e in taught.events)],
        index=index,
    )
    assert longwatch.evaluate(watched.events, found).mean.spacetime_ap[0.125] > 0.8


def test_top_least_score_and_zones_cut_the_same_list(taught, watched, index):
    like = of(taught, "wave")[0]
    whole = longwatch.find(watched.video, like, min_score=0, index=index).events
    assert longwatch.find(watched.video, like, top=2, index=index).events == whole[:2]
    assert longwatch.find(watched.video, like, min_score=whole[2].score, index=index).events == whole[:3]
    assert not longwatch.find(watched.video, like, where=Where(ignore=["0,0,384,216"]), index=index).events


def test_the_index_and_the_number_of_threads_change_nothing(taught, watched, index, tmp_path):
    like = of(taught, "jump")[0]
    cold, warm = (longwatch.find(watched.video, like, index=tmp_path, jobs=jobs) for jobs in (1, 2))
    assert cold == warm == longwatch.find(watched.video, like, index=index)
    assert longwatch.index_summary(index=tmp_path).tier_bytes["sketches"] > 0


def test_a_still_video_has_no_match_and_an_unreadable_one_is_named(taught, still, run, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    status, out, err = run("find", still.video, "broken.mp4", "--like", text_of(taught.events[0]))
    assert (status, out.count("\n")) == (1, 1) and "broken.mp4" in err


def test_the_command_names_ranks_and_counts_its_matches(taught, watched, run, tmp_path):
    likes = [part for event in of(taught, "wave")[:2] for part in ("--like", text_of(event))]
    status, out, _ = run(
        "find", watched.video, *likes, "--label", "wave", "--top", 3, "--summary", "counts.csv"
    )
    (tmp_path / "found.csv").write_text(out)
    assert status == 0 and [row["label"] for row in csv.DictReader(io.StringIO(out))] == ["wave"] * 3
    assert longwatch.evaluate(of(watched, "wave"), tmp_path / "found.csv").mean.n_hits == 3
    assert "wave" in (tmp_path / "counts.csv").read_text()


@pytest.mark.parametrize(
    ("text", "name", "times", "box"),
    [
        ("a.mp4@3-4.5", "a.mp4", (3, 4.5), None),
        ("a.mp4@1:02:03.5 - 62:05", "a.mp4", (3723.5, 3725), None),
        ("a.mp4@3,5-4,5", "a.mp4", (3.5, 4.5), None),
        ("a.mp4@12", "a.mp4", (12, 12), None),
        ("me@home/a-1.mp4@3s-4s@1, 2, 30, 40", "me@home/a-1.mp4", (3, 4), Box(1, 2, 30, 40)),
        ("a.mp4", "a.mp4", (None, None), None),
    ],
)
def test_an_example_may_be_typed_in_the_usual_ways(text, name, times, box):
    event = parse_like(text)
    assert (event.video.as_posix(), (event.start_seconds, event.end_seconds), event.box) == (name, times, box)


def test_a_whole_clip_may_have_an_at_sign_in_its_name(taught, tmp_path):
    clip = shutil.copy(taught.video, tmp_path / "cam@3-4.mp4")
    assert parse_like(clip).video == clip and parse_like(clip).start_seconds is None


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("@5-3", "ends before it starts"),
        ("@3-", "needs a start and an end"),
        ("@soon-later", "not a finite number"),
        ("@3-5@1,2,3", "four numbers"),
        ("@3-5@1,2,0,4", "size above 0"),
        ("@3-5@900,900,20,20", "outside the 384x216 picture"),
        ("@9000-9003", "past the end"),
        ("x@3-5", "there is no video"),
    ],
)
def test_a_bad_example_is_refused_with_its_cause(taught, refused, ending, cause):
    assert cause in refused("find", taught.video, "--like", f"{taught.video}{ending}")


def test_an_example_in_which_nothing_moves_is_refused(taught, still, refused):
    assert "too little movement" in refused("find", taught.video, "--like", f"{still.video}@1-3")


def test_a_guessed_box_is_told(taught, watched, index):
    with pytest.warns(longwatch.LabelWarning, match=r"the box \d+,\d+,\d+,\d+ is a guess"):
        longwatch.find(watched.video, f"{taught.video}@5-25", index=index)
