from dataclasses import replace

import numpy as np
import pytest

import longwatch
from longwatch import Event, FeatureSettings, TrainingSettings
from longwatch.pipeline.teaching import plan_lessons


def counts(model):
    return {quality.label: quality.n_examples for quality in model.quality}


def test_training_reports_its_cross_validated_quality(model):
    assert counts(model) == {"jump": 5, "wave": 5}
    assert min(quality.average_precision for quality in model.quality) > 0.6
    assert model.read_in_full


@pytest.fixture(scope="module")
def unboxed(taught, index):
    """A model taught by times alone, in a scene where others move meanwhile."""
    return longwatch.train([replace(e, box=None) for e in taught.events], index=index)


def test_times_alone_teach_when_events_happen(unboxed, watched, index):
    found = longwatch.detect(unboxed, watched.video, min_score=0, index=index)
    assert longwatch.evaluate(watched.events, found).mean.temporal_ap[0.3] > 0.5


def test_times_alone_teach_where_events_happen_although_others_move(unboxed, precision_of):
    assert precision_of(unboxed) > 0.5


def test_point_events_are_enough(taught, index, precision_of):
    instants = [(e.start_seconds + e.end_seconds) / 2 for e in taught.events]
    rows = [replace(e, start_seconds=t, end_seconds=t) for e, t in zip(taught.events, instants, strict=True)]
    assert precision_of(longwatch.train(rows, index=index)) > 0.6


def test_one_class_is_enough(taught, index, precision_of):
    model = longwatch.train([e for e in taught.events if e.label == "wave"], index=index)
    assert model.labels == ("wave",)
    assert precision_of(model) > 0.7


@pytest.mark.parametrize("source", ["class folders", "a table without times"])
def test_whole_clips_teach_classes_that_differ_only_in_direction(clips, index, tmp_path, source):
    labels = clips / "taught"
    if source != "class folders":
        rows = [f"{clip.parent.name}/{clip.name},{clip.parent.name}" for clip in labels.glob("*/*.mp4")]
        (labels := tmp_path / "clips.csv").write_text("\n".join(["video,label", *rows]))
    model = longwatch.train(labels, videos=clips / "taught", index=index)
    assert counts(model) == {"leftward": 5, "rightward": 5}
    expected = [(clip, clip.parent.name) for clip in sorted(clips.glob("new/*/*.mp4"))]
    assert [(e.video, e.label) for e in longwatch.classify(model, clips / "new", index=index)] == expected
    assert {(e.video, e.label) for e in longwatch.detect(model, clips / "new", index=index)} == set(expected)


def test_guesses_are_learnt_only_once_confirmed_or_trusted(taught, index):
    rows = [replace(e, score=0.9) for e in taught.events]
    with pytest.raises(longwatch.LabelError, match="guess"):
        longwatch.train(rows, index=index)
    assert counts(longwatch.train(rows, trust_guesses=True, index=index)) == {"jump": 5, "wave": 5}
    checked = [replace(e, verdict="yes") if e.label == "wave" else e for e in rows]
    assert counts(longwatch.train(checked, index=index)) == {"wave": 5}


def test_rejected_rows_teach_what_a_class_is_not(clips, index):
    def rightward_scores(verdict):
        rows = [
            Event(video=e.video, label="go", score=0.9, verdict="yes" if e.label == "leftward" else verdict)
            for e in longwatch.read_labels(clips / "taught")
        ]
        model = longwatch.train(rows, index=index)
        assert counts(model) == {"go": 5}
        return [e.score for e in longwatch.detect(model, clips / "new/rightward", min_score=0, index=index)]

    assert max(rightward_scores("no"), default=0) < 0.3 < max(rightward_scores(None))


def test_minutes_typed_with_a_dot_and_a_misspelt_class_are_pointed_out(taught):
    dotted = [
        replace(e, start_seconds=e.start_seconds / 100, end_seconds=e.end_seconds / 100)
        for e in taught.events
    ]
    for rows, is_noted in ((taught.events, False), (dotted, True)):
        assert any("with a colon" in note for note in plan_lessons(rows, {taught.video: 60})[1]) == is_noted
    with pytest.raises(longwatch.LabelError, match="misspelling of 'jump'"):
        longwatch.train([*taught.events, replace(taught.events[0], label="jumpp")])


def test_an_example_in_which_nothing_moves_is_named_and_left_out(taught, still, index):
    model = longwatch.train([*taught.events, Event(video=still.video, label="wave")], index=index)
    assert counts(model)["wave"] == 5
    assert any("still.mp4" in note and "no movement" in note for note in model.notes)


def test_labels_that_mean_nothing_score_badly_in_cross_validation(clips, index):
    videos = sorted(clips.glob("*/*/*.mp4"))
    rows = [Event(video=video, label="ab"[number % 2]) for number, video in enumerate(videos)]
    assert np.mean([quality.clip_accuracy for quality in longwatch.train(rows, index=index).quality]) < 0.8


ABLATIONS = {
    **{name: {"training": TrainingSettings(weighting=name)} for name in ("uniform", "naive-bayes")},
    **{name: {"training": TrainingSettings(descriptors=(name,))} for name in ("hof", "hog3d", "esurf")},
    **{name: {"features": FeatureSettings(detector=name)} for name in ("harris3d", "selective")},
    "unverified": {"training": TrainingSettings(verify=False)},
}


@pytest.mark.parametrize("name", ABLATIONS)
def test_each_ablation_gives_another_working_model(name, model, taught, watched, index, precision_of):
    ablated = longwatch.train(taught.labels, index=index, **ABLATIONS[name])
    assert precision_of(ablated) > 0.3
    found, usual = (
        longwatch.detect(one, watched.video, min_score=0, index=index) for one in (ablated, model)
    )
    assert found != usual or name == "uniform"  # which the next test tells apart


def test_max_margin_weights_are_learnt_and_never_negative(model):
    for detector in model.detectors:
        assert 0 <= detector.weights.min() < detector.weights.max()
