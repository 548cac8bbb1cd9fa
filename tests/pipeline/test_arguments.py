"""Faulty labels, and arguments of other types than the usual ones."""

from dataclasses import replace

import pytest

import longwatch


def test_train_lists_every_faulty_row_at_once(watched, run, tmp_path):
    (tmp_path / "broken.mp4").write_text("no video")
    rows = ["watched.mp4,wave,1,2", "watched.mp4,wave,5,4", "watched.mp4,wave,soon,9", "wathced.mp4,wave,1,2"]
    rows += ["watched.mp4,wave,900,901", "watched.mp4,wave,1,2,999,0,9,9", "watched.mp4,wave,1,5,2,5,0,0,0,0"]
    rows += [f"{tmp_path / 'broken.mp4'},wave,1,2"] * 2
    (tmp_path / "labels.csv").write_text("\n".join(["video,label,start,end,x,y,w,h", *rows]))
    status, _, err = run("train", "labels.csv", "--videos", watched.video.parent, "--out", "a.model")
    told = sorted(line.split(":")[1] for line in err.splitlines())
    assert (status, told) == (2, [f" labels.csv, row {number}" for number in range(3, 10)])


@pytest.mark.parametrize("command", ["eval", "convert"])
def test_a_long_list_of_faults_ends_with_a_count(command, run, tmp_path):
    (tmp_path / "labels.csv").write_text("video,label,start,end\n" + "a.mp4,fall,2,1\n" * 25)
    status, _, err = run(command, "labels.csv", "other.csv")
    assert (status, err.count("is before start"), err.splitlines()[20:]) == (2, 20, ["error: And 5 more."])
    with pytest.raises(longwatch.LabelError, match="row 2") as raised:
        longwatch.read_labels(tmp_path / "labels.csv")
    assert len(raised.value.others) == 24


def test_a_box_that_looks_like_two_corners_gets_a_note(watched):
    event = watched.events[0]
    with pytest.warns(longwatch.LabelWarning, match="would fit as two corners"):
        longwatch.find(watched.video, replace(event, box=(30, 20, 384, 216)), top=1)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("train", name) for name in ("training", "features", "people", "latent", "cluster")),
        *((command, name) for command in ("scan", "detect", "find", "watch") for name in ("when", "where")),
        *(("review", name) for name in ("when", "cluster")),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(command, name, watched, model_file):
    arguments = {
        "train": [watched.labels],
        "detect": [model_file, watched.video],
        "find": [watched.video, watched.events[0]],
    }
    with pytest.raises(TypeError, match=f"`{name}` takes .* not a dict"):
        getattr(longwatch, command)(*arguments.get(command, [watched.video]), **{name: {"seed": 1}})


def test_classify_names_the_events_that_it_is_given(model, watched):
    truth = sorted(watched.events, key=lambda event: event.start_seconds)
    asked = [replace(one, label="", extra={"fold": "1"}) for one in truth]
    named = longwatch.classify(model, asked)
    assert [(one.start_seconds, one.end_seconds, one.extra) for one in named] == [
        (one.start_seconds, one.end_seconds, one.extra) for one in asked
    ]
    assert [one.label for one in named] == [one.label for one in truth]
    assert named.complete and named.totals.unasked_seconds > 0


def test_to_classify_an_event_without_times_is_its_video(model, watched):
    whole = longwatch.Event(video=watched.video, label="")
    assert longwatch.classify(model, whole) == longwatch.classify(model, watched.video)
    (named,) = longwatch.classify(model, whole)
    assert longwatch.classify(model, replace(named, box=None)).events == (named,)
    with pytest.raises(longwatch.LabelError, match="past the end"):
        longwatch.classify(model, replace(whole, start_seconds=900, end_seconds=901))


def test_a_row_that_says_a_long_video_was_watched_does_not_stop_its_events(model, watched, monkeypatch):
    monkeypatch.setattr("longwatch.pipeline.classify.LONGEST_EVENT_SECONDS", 10)
    named = longwatch.classify(model, [longwatch.Event(video=watched.video, label=""), *watched.events])
    assert len(named) == len(watched.events) and "without times is left out" in named.account[0].notes[0]


def test_a_group_model_classifies_whole_clips_only(group_model, watched):
    with pytest.raises(longwatch.OptionError, match="whole clips"):
        longwatch.classify(group_model, watched.events)


def test_classify_refuses_a_box_outside_the_picture(model, watched):
    with pytest.raises(longwatch.LabelError, match="lies outside the"):
        longwatch.classify(model, replace(watched.events[0], box=(5000, 5000, 9, 9)))


def test_a_mistyped_kind_is_named(watched):
    with pytest.raises(longwatch.OptionError, match="not 'event'"):
        longwatch.train(watched.labels, kind="event")


def test_results_read_as_a_list(watched):
    results = longwatch.read_labels(watched.labels)
    assert (results[0], results[-1], results[1:3]) == (
        *results.events[:: len(results) - 1],
        results.events[1:3],
    )


def test_one_event_will_do_for_a_list_of_them(watched, tmp_path):
    event = watched.events[0]
    assert [clip.events for clip in longwatch.clips(event, tmp_path / "clips").made] == [(event,)]
    assert [tally.n_events for tally in longwatch.summarise(event)] == [1]
    assert longwatch.evaluate(event, replace(event, score=0.9)).mean.n_hits == 1
    assert len(longwatch.convert(event, tmp_path / "one.json").results) == 1
    assert event.label in longwatch.report(event, tmp_path / "one.html").path.read_text("utf-8")
    longwatch.write_results(event, tmp_path / "one.csv")
    assert len(longwatch.read_labels(tmp_path / "one.csv")) == 1
