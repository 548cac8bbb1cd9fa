"""`watch` beside `scan` and `detect`. Delays are counted in seconds of footage, so no test is timed."""

import pickle

import numpy as np
import pytest

import longwatch
from benchmarks.agreement import agreement, last_revisions, replayed
from longwatch import Where
from longwatch.live.finders import ThingFinder
from longwatch.live.ledger import Ledger
from longwatch.motion import rolling
from longwatch.motion.blobs import SETTLES, STEP, TOP
from longwatch.motion.settings import MotionSettings
from longwatch.pipeline.sweep import longest_seconds_of
from longwatch.places.layout import Layout
from longwatch.video.decode import GreyFrame
from longwatch.video.encode import write_video
from tests.motion.shapes import Mover, film


def assert_same(offline, told):
    counts = agreement(list(offline), last_revisions(told))
    assert counts.offline == counts.live == counts.matched > 0


def test_each_thing_is_told_once_within_three_seconds_as_scan_finds_it(passes):
    told, delays_seconds = replayed(passes)
    assert len(told) == 3 and all(2 <= delay <= 3 for delay in delays_seconds)
    assert_same(longwatch.scan(passes), told)
    assert [event.event_id for event in told] == [1, 2, 3]


def test_zones_and_lines_apply(passes):
    where = Where(zones="low=0,100,288,144", lines="middle=150,0,150,144")
    told, offline = replayed(passes, where=where)[0], longwatch.scan(passes, where=where)
    assert_same(offline, told)
    assert sorted(str(one.extra) for one in told) == sorted(str(one.extra) for one in offline)


def test_a_models_events_are_those_of_detect(model, watched):
    told, delays_seconds = replayed(watched.video, model)
    assert_same(longwatch.detect(model, watched.video), told)
    assert max(delays_seconds) <= 3 + longest_seconds_of(model)


def test_who_stands_and_then_leaves_is_told_twice_as_one_event(tmp_path):
    poses = [(1, 4, 10, 40), (4, 30, 130, 0), (30, 33, 130, 40)]
    frames = film(37, *(Mover(start, end, 40, x, vx, h=50, w=24) for start, end, x, vx in poses), noise=1)
    write_video(video := tmp_path / "visit.mp4", frames, fps=10)
    (arrival, whole), _ = replayed(video)
    assert (arrival.event_id, arrival.revision, whole.event_id, whole.revision) == (1, 1, 1, 2)
    assert arrival.end_seconds == pytest.approx(4, abs=1)
    assert_same(longwatch.scan(video), [arrival, whole])


def test_an_event_under_way_at_the_end_is_told(tmp_path):
    write_video(video := tmp_path / "cut.mp4", film(8, Mover(5, 8, 20, 10, 60)), fps=10)
    assert_same(longwatch.scan(video), replayed(video)[0])


def test_a_things_boxes_are_firm_within_a_second_and_its_rest_is_marked_later():
    frames = film(18, Mover(11, 14, 40, 10, 40, h=50, w=24), Mover(14, 18, 40, 130, 0, h=50, w=24), noise=3)
    things = rolling.RollingThings(MotionSettings())
    for step, frame in enumerate(frames):
        things.rolling.add(step, frame)
        if step in (120, 149, 179):
            things.update(0.1)
        if step == 149:  # so that it shows what is worked out again
            firm = things.rolling.blobs[:, STEP] < 140
            things.rolling.blobs[firm, TOP] -= 2
            things.rolling.blobs[firm, SETTLES] = 0
            before = things.rolling.blobs[firm]
    after = things.rolling.blobs[: len(before)]
    assert np.array_equal(before[:, :SETTLES], after[:, :SETTLES]) and after[:, SETTLES].max() > 50


def follow(frames, n_steps):
    """Yield each entry that is due, as a watch that is behind would find it, with all that is held then."""
    finder, ledger = (
        ThingFinder(Layout(width_px=frames.shape[2], height_px=frames.shape[1]), MotionSettings()),
        Ledger(),
    )
    for step in range(n_steps):
        finder.add(GreyFrame(step, step / 10, frames[step % len(frames)], None))
        if finder.is_full() or step == n_steps - 1:
            for entry in ledger.enter(finder.look(0.1, last=step == n_steps - 1)):
                yield entry, (finder, ledger)


def test_a_thing_that_outlasts_the_memory_keeps_its_start(monkeypatch):
    monkeypatch.setattr(rolling, "_HELD_STEPS", 450)
    there = film(3, Mover(0, 3, 10, 2, 30, 24, 24), shape=(48, 128), noise=0)
    ((entry, _),) = follow(np.concatenate([there, there[::-1]]), 1500)
    assert entry.finding.volume[:, 0] == pytest.approx([0, 150], abs=1)


def test_what_is_held_stays_flat_and_no_event_is_lost_or_repeated(monkeypatch):
    monkeypatch.setattr(rolling, "_HELD_STEPS", 1200)
    monkeypatch.setattr(rolling, "_EASY_BLOBS", 150)
    frames, held_bytes, starts = film(7, Mover(1, 3, 10, 2, 45, 24, 24), shape=(48, 128), noise=0), [], []
    for entry, state in follow(frames, 70 * 70):
        starts.append(round(entry.finding.volume[0, 0]))
        held_bytes.append(len(pickle.dumps(state)))
    assert starts == list(range(1, 490, 7))
    assert max(held_bytes[45:]) < max(held_bytes[20:45]) + 1000
