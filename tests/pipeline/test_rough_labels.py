"""Labels as people give them: few, loose, without boxes, and incomplete."""

from dataclasses import replace

import numpy as np
import pytest

import longwatch
from benchmarks.arena import render_arena
from longwatch import Event
from longwatch.labels.kept import neighbours_in_clips


def overlap_seconds(a, b):
    return min(a.end_seconds, b.end_seconds) - max(a.start_seconds, b.start_seconds)


@pytest.fixture(scope="module")
def halves(taught):
    marked = [e for label in ("jump", "wave") for e in [e for e in taught.events if e.label == label][:3]]
    return marked, [e for e in taught.events if e not in marked]


def test_unmarked_events_are_listed_and_still_found(halves, taught, index, precision_of):
    marked, unmarked = halves
    model = longwatch.train(marked, index=index)
    scores = longwatch.evaluate(unmarked, model.suspects).mean
    assert scores.n_hits >= 3 and scores.n_found - scores.n_hits <= 2
    assert all(e.score is not None and e.verdict is None for e in model.suspects)
    assert precision_of(model) > 0.8
    assert longwatch.evaluate(unmarked, longwatch.detect(model, taught.video, index=index)).mean.n_hits >= 3


def test_in_checked_footage_whatever_is_unmarked_is_false(halves, taught, index):
    marked, unmarked = halves
    model = longwatch.train([*marked, Event(video=taught.video, label="")], index=index)
    assert model.suspects == ()
    assert longwatch.evaluate(unmarked, longwatch.detect(model, taught.video, index=index)).mean.n_hits <= 1


def test_a_rejected_suspect_is_not_offered_again(halves, index):
    first = longwatch.train(halves[0], index=index).suspects[0]
    again = longwatch.train([*halves[0], replace(first, verdict="no")], index=index).suspects
    assert longwatch.evaluate([replace(first, score=None)], again).mean.n_hits == 0


def test_loose_times_without_boxes_are_nearly_as_good_as_exact_labels(taught, index, precision_of):
    errors = np.random.default_rng(0).uniform(-0.7, 0.7, (len(taught.events), 2)).tolist()
    rows = [
        replace(e, box=None, start_seconds=max(e.start_seconds + early, 0), end_seconds=e.end_seconds + late)
        for e, (early, late) in zip(taught.events, errors, strict=True)
    ]
    assert precision_of(longwatch.train(rows, index=index)) > 0.75


@pytest.fixture(scope="module")
def arenas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arena")
    return render_arena(folder / "taught.mp4", 0, 4), render_arena(folder / "watched.mp4", 1, 4)


def test_an_animal_seen_from_above_is_learnt_whichever_way_it_heads(arenas, index):
    taught, watched = arenas
    found = longwatch.detect(longwatch.train(taught, index=index), watched[0].video, min_score=0, index=index)
    assert longwatch.evaluate(watched, found).mean.temporal_ap[0.3] > 0.7


def test_long_labels_teach_something_that_goes_on(make_scene, still, index, tmp_path):
    busy, other = (make_scene(f"walkers{seed}", seed=seed, events_per_action=2) for seed in (5, 6))
    rows = [Event(video=busy.video, label="busy", start_seconds=t, end_seconds=t + 9) for t in (0, 9)]
    model = longwatch.train([*rows, Event(video=still.video, label="")], index=index)
    assert model.repeats == (True,) and model.quality[0].n_examples == 2
    assert model.detectors[0].shape.duration_seconds == pytest.approx(2)
    assert len(longwatch.detect(model, other.video, index=index)) > 0
    assert len(longwatch.detect(model, still.video, index=index)) == 0


def test_the_command_lists_suspects_and_learns_from_them_once_checked(halves, run, tmp_path):
    longwatch.write_results(halves[0], tmp_path / "marked.csv")
    status, _, err = run("train", "marked.csv", "--out", "a.model", "--suspects", "maybe.csv")
    maybe = longwatch.read_labels(tmp_path / "maybe.csv").events
    assert status == 0 and f"{len(maybe)} unmarked events may be real" in err
    longwatch.write_results([replace(e, verdict="yes") for e in maybe], tmp_path / "maybe.csv")
    assert run("train", "marked.csv", "maybe.csv", "--out", "a.model")[0] == 0
    quality = longwatch.load_model(tmp_path / "a.model").quality
    assert sum(one.n_examples for one in quality) == len(halves[0]) + len(maybe)
    assert run("train", "marked.csv", "--out", "a.model", "--suspects", "maybe.csv")[0] == 2


def test_rejected_movement_counts_against_every_class(halves, index):
    marked, unmarked = halves
    rejected = [replace(e, label="motion", verdict="no") for e in unmarked]
    found = longwatch.detect(longwatch.train([*marked, *rejected], index=index), marked[0].video, index=index)
    assert longwatch.evaluate(unmarked, found).mean.n_hits <= 1


def test_an_event_in_another_rows_kept_clip_is_no_negative_there():
    def row(clip, first, verdict="yes"):
        extra = {"stands_for": f"v1@{first}"}
        return Event(video=clip, label="run", start_seconds=5, end_seconds=6, verdict=verdict, extra=extra)

    rows = [row("a", 10), row("b", 13), row("c", 14, "no"), row("d", 60)]
    shown = neighbours_in_clips(rows, {one.video: 11.0 for one in rows})
    assert [(e.video.name, e.start_seconds, e.verdict) for e in shown] == [
        ("b", 2, None),
        ("c", 1, None),
        ("a", 8, None),
        ("c", 4, None),
    ]


def test_very_brief_ranges_teach_whole_events(taught, index, precision_of):
    middles = [(e.start_seconds + e.end_seconds) / 2 for e in taught.events]
    rows = [
        replace(e, start_seconds=t, end_seconds=t + 0.2) for e, t in zip(taught.events, middles, strict=True)
    ]
    assert precision_of(longwatch.train(rows, index=index)) > 0.6
