import numpy as np
import pytest

from longwatch.motion import things
from longwatch.motion.blobs import KIND, MOVING, N_COLUMNS, OUTLINE, SETS_OFF, SETTLES, STEP
from longwatch.motion.masks import SURE
from longwatch.motion.settings import MotionSettings
from tests.motion.shapes import Mover, blobs_in, film, things_in


def walker(start, end, x, vx):
    return Mover(start, end, y=40, x=x, vx=vx, h=50, w=24)


@pytest.mark.parametrize(("arrival", "rest"), [(5, 60), (18.5, 60), (22, 9), (9.3, 4)])
def test_who_walks_in_stands_and_leaves_is_one_thing_with_a_box_throughout(arrival, rest):
    off = arrival + rest
    visit = walker(arrival - 3, arrival, 4, 40), walker(arrival, off, 124, 0), walker(off, off + 3, 124, 40)
    (thing,) = things_in(film(off + 6, *visit))
    assert thing.steps[[0, -1]] / 10 == pytest.approx([arrival - 3, off + 3], abs=0.3)
    middle = thing.boxes_tlbr[thing.steps == round(10 * (arrival + rest / 2))]
    assert middle[0] == pytest.approx([40, 124, 90, 148], abs=12)


def test_a_sliver_that_lies_still_between_two_shifts_is_no_long_visit():
    poses = ((2, 5, 4, 40), (5, 25, 124, 0), (25, 28, 124, 40))
    found = things_in(film(31, *(Mover(start, end, 60, x, vx, h=12, w=44) for start, end, x, vx in poses)))
    assert len(found) == 2 and all(np.ptp(thing.steps) < 50 for thing in found)


def test_who_goes_in_at_a_door_is_not_who_comes_out_later():
    assert len(things_in(film(40, walker(2, 5, 4, 40), walker(30, 33, 124, 40)))) == 2


def test_one_visit_after_another_at_the_same_place_is_two_things():
    visits = [
        mover
        for t in (2, 26)
        for mover in (walker(t, t + 3, 4, 40), walker(t + 3, t + 14, 124, 0), walker(t + 14, t + 17, 124, 40))
    ]
    found = sorted(tuple(thing.steps[[0, -1]]) for thing in things_in(film(48, *visits)))
    assert np.array(found) == pytest.approx(np.array([[20, 189], [260, 429]]), abs=3)


def test_a_slow_faint_thing_is_followed_all_the_way():
    frames = film(16, Mover(1, 15, y=40, x=20, vx=3, h=30, w=14), noise=1) // 3
    (thing,) = things_in(frames)
    assert thing.steps[[0, -1]] / 10 == pytest.approx([1, 15], abs=0.5)


@pytest.mark.parametrize(("every", "vx"), [(1, 480), (5, 100), (10, 50)], ids=["10 fps", "2 fps", "1 fps"])
def test_a_thing_that_clears_its_own_box_each_frame_is_one_thing(every, vx):
    (thing,) = things_in(film(12, walker(3, 3 + 240 / vx, 4, vx)), every)
    assert np.ptp(thing.boxes_tlbr[:, 1]) > 180


@pytest.mark.parametrize("repeats", [1, 10], ids=["1 fps", "1 fps stored at 10"])
def test_someone_near_the_camera_in_slow_video_is_no_switch_of_lights(repeats):
    frames = film(12, Mover(3, 7, y=4, x=4, vx=55, h=136, w=60))[::10].repeat(repeats, axis=0)
    found = things_in(frames.repeat(10 // repeats, axis=0), 10 // repeats)
    assert len(found) == 1 and np.ptp(found[0].boxes_tlbr[:, 1]) > 100


def test_a_24_px_figure_at_1080p_that_stands_takes_a_step_and_stands_is_found():
    poses = ((0, 2, 900, 0), (2, 2.5, 900, 20), (2.5, 4, 910, 0))
    figure = [Mover(start, end, 600, x, vx, h=24, w=8) for start, end, x, vx in poses]
    (thing,) = things_in(film(4, *figure, shape=(1080, 1920), noise=1))
    assert thing.steps[[0, -1]] == pytest.approx([20, 25], abs=5)


def test_following_in_batches_gives_the_same_things(monkeypatch):
    unit = blobs_in(
        film(30, walker(2, 5, 4, 40), walker(5, 15, 124, 0), walker(15, 18, 124, 40), walker(27, 30, 9, 60))
    )
    parts = [unit + np.eye(unit.shape[1], dtype=np.int32)[STEP] * 2000 * turn for turn in range(30)]

    def followed():
        found = things.follow_things(parts, 0.1, MotionSettings())
        return sorted((one.steps.tolist(), one.boxes_tlbr.tolist()) for one in found)

    whole = followed()
    monkeypatch.setattr(things, "_BATCH_BLOBS", 100)
    assert len(whole) == 60 and followed() == whole


def track(first_step, boxes, outline=None, settles=(), sets_off=()):
    """Sure blobs, one a step. `settles` and `sets_off` are those that bear such a mark."""
    blobs = np.zeros((len(boxes), N_COLUMNS), np.int32)
    blobs[:, STEP], blobs[:, KIND] = first_step + np.arange(len(boxes)), SURE
    blobs[:, MOVING], blobs[:, OUTLINE] = boxes, outline or boxes
    blobs[list(settles), SETTLES], blobs[list(sets_off), SETS_OFF] = 40, 90
    return blobs


def n_things(*tracks):
    blobs = np.concatenate(tracks)
    return len(things.trace_things(blobs[blobs[:, STEP].argsort(stable=True)], 0.1, MotionSettings())[0])


@pytest.mark.parametrize(("body", "expected"), [((0, 90, 400, 200), 1), (None, 3)], ids=["one body", "none"])
def test_what_stirs_on_one_body_is_one_thing(body, expected):
    def fidgets(first_step, n_steps, top_px):
        return track(
            first_step, [(top_px, 100, top_px + 40, 130 + 10 * (n % 2)) for n in range(n_steps)], body
        )

    head, foot, later_hand = fidgets(0, 40, 0), fidgets(10, 20, 350), fidgets(55, 20, 180)
    assert n_things(head, foot, later_hand) == expected


@pytest.mark.parametrize(("left_px", "expected"), [(300, 1), (360, 2)], ids=["there", "beside it"])
def test_a_rest_ends_only_with_a_departure_from_its_place(left_px, expected):
    comes = track(0, [(0, x, 200, x + 100) for x in range(0, 301, 15)], settles=[-1])
    leaves = track(300, [(0, x, 200, x + 100) for x in range(left_px, 700, 15)], sets_off=[0])
    assert n_things(comes, leaves) == expected


def test_a_place_that_is_emptied_unseen_holds_no_rest_any_more():
    comes = track(0, [(0, x, 200, x + 100) for x in range(0, 301, 15)], settles=[-1])
    glimpse = track(150, [(0, 300, 200, 400)], sets_off=[0])
    leaves = track(300, [(0, x, 200, x + 100) for x in range(300, 700, 15)], sets_off=[0])
    assert n_things(comes, glimpse, leaves) == 2


def test_an_arrival_counts_though_its_track_ends_on_another_part_of_the_body():
    body = (0, 300, 200, 400)
    comes = track(0, [(0, x, 200, x + 100) for x in range(0, 301, 15)], settles=[-1])
    upper = track(21, [(0, 300, bottom, 400) for bottom in (150, 110, 80, 60)], body)
    sinks = track(25, [(top, 300, top + 60, 400) for top in range(10, 141, 10)], body)
    leaves = track(300, [(0, x, 200, x + 100) for x in range(300, 700, 15)], sets_off=[0])
    assert n_things(comes, upper, sinks, leaves) == 1
