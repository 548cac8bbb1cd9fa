"""Each nuisance alone gives nothing, and hides no one."""

import cv2
import numpy as np
import pytest

from longwatch.motion.blobs import KIND, MOVING, N_COLUMNS, STEP
from longwatch.motion.masks import AMID
from longwatch.motion.scenery import learn_scenery
from longwatch.motion.settings import MotionSettings
from longwatch.motion.sifting import sift_tracks
from longwatch.motion.steadying import steady
from tests.motion.shapes import Mover, candidates_in, film, texture, things_in

SHAPE = (216, 384)
WALKER = Mover(3, 8, y=150, x=40, vx=50, h=48, w=24)


def landscape(*movers):
    """A scene with detail all over, behind the movers."""
    frames = film(10, *movers, shape=SHAPE, noise=0).astype(np.float32)
    return frames + (frames < 110) * texture(*SHAPE, -25, 25, seed=5, grain=40)


def noise(frames, rng):
    return frames + rng.normal(0, 14, frames.shape)


def lamp(frames, rng):
    rows, columns = np.ogrid[: SHAPE[0], : SHAPE[1]]
    frames[50:] *= 1 + 1.5 * np.exp(-((rows - 150) ** 2 + (columns - 150) ** 2) / 90**2)
    return frames


def infrared(frames, rng):
    frames[50:] = np.where(frames[50:] < 125, 130 - frames[50:], frames[50:])
    return frames


def pulsing(frames, rng):
    for first in range(0, len(frames), 10):
        frames[first : first + 10] += np.kron(rng.normal(0, 7, (27, 48)), np.ones((8, 8)))
    return frames


def burnt_in(text_of):
    def clock(frames, rng):
        frames = frames.clip(0, 255).astype(np.uint8)
        for step, frame in enumerate(frames):
            cv2.putText(frame, text_of(step), (8, 34), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2, cv2.LINE_AA)
        return frames

    return clock


def rain(frames, rng):
    for frame in frames:
        for y, x in rng.integers(0, SHAPE, (60, 2)):
            frame[y : y + 26, x] = 220
    return frames


def snow(frames, rng):
    flakes = rng.integers(0, SHAPE, (150, 2))
    for step, frame in enumerate(frames):
        for y, x in (flakes + step * np.array([3, 1])) % SHAPE:
            frame[y : y + 4, x : x + 4] = 240
    return frames


def leaves(frames, rng):
    foliage = texture(130, SHAPE[1], 0, 255, seed=3, grain=60).astype(np.float32)
    places = np.mgrid[:130, : SHAPE[1]].astype(np.float32)
    for frame in frames:
        y, x = (place + texture(130, SHAPE[1], -4, 4, seed=rng.integers(999), grain=12) for place in places)
        frame[:130] = cv2.remap(
            foliage, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )
    return frames


def shaking(frames, rng):
    padded = np.pad(frames, [(0, 0), (6, 6), (6, 6)], "reflect")
    corners = rng.integers(0, 13, (len(frames), 2))
    return np.array(
        [one[y : y + SHAPE[0], x : x + SHAPE[1]] for one, (y, x) in zip(padded, corners, strict=True)]
    )


NUISANCES = {
    **{one.__name__: one for one in (noise, lamp, infrared, pulsing, rain, snow, leaves, shaking)},
    "clock": burnt_in(lambda step: f"17:19:{35 + step // 10}"),
    "fast clock": burnt_in(lambda step: f"17:19:{35 + step * 0.1037:.3f}"),
}


def seen(nuisance, *movers):
    frames = NUISANCES[nuisance](landscape(*movers), np.random.default_rng(0))
    return things_in(frames.clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_it_is_no_event(nuisance):
    assert seen(nuisance) == []


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_someone_who_passes_during_it_is_one_event_in_the_right_place(nuisance):
    (thing,) = seen(nuisance, WALKER)
    assert thing.steps[[0, -1]] == pytest.approx([30, 79], abs=10)
    assert thing.boxes_tlbr[thing.steps == 65][0] == pytest.approx([150, 215, 198, 239], abs=14)


def test_an_action_on_the_spot_amid_leaves_is_a_candidate_and_the_leaves_are_not():
    frames = leaves(landscape(), np.random.default_rng(0))
    frames[:, :130] *= 0.5
    assert len(candidates_in(frames.clip(0, 255).astype(np.uint8))) == 0

    for step, frame in enumerate(frames):
        left = 150 + round(np.interp(step, [45, 55], [0, 30]))
        frame[30:100, left : left + 36] = texture(70, 36, 190, 250)
    found = candidates_in(frames.clip(0, 255).astype(np.uint8))
    assert np.mean(found.blobs[:, KIND] == AMID) > 0.9
    assert set(range(47, 54)) <= set(found.blobs[:, STEP])
    assert np.median(found.blobs[:, MOVING], axis=0) == pytest.approx([30, 165, 100, 201], abs=15)


def test_someone_who_waves_beside_a_tree_is_an_event():
    frames = leaves(film(10, shape=(300, SHAPE[1]), noise=0).astype(np.float32), np.random.default_rng(0))
    frames[:, 220:290, 150:174] = 230
    for step in range(30, 70):
        top = 215 + round(15 * np.sin(step / 1.5))
        frames[step, top : top + 14, 174:210] = 230
    things = things_in(frames.clip(0, 255).astype(np.uint8))
    (below,) = (thing for thing in things if thing.boxes_tlbr[:, 0].min() > 180)
    assert below.steps[[0, -1]] == pytest.approx([30, 69], abs=5)


def test_a_pattern_that_stands_for_a_while_on_another_is_no_tree():
    frames = np.tile(texture(*SHAPE, 0, 255, seed=1, grain=60).astype(np.uint8), (100, 1, 1))
    for first in (10, 50):
        frames[first : first + 22, 40:160, 100:260] = texture(120, 160, 0, 255, seed=first, grain=60)
    assert learn_scenery(np.arange(100), frames, MotionSettings()).flutter.max() == 1


@pytest.mark.parametrize(("spacing_steps", "travels"), [(1, True), (3, False)])
def test_amid_leaves_a_thing_must_be_seen_on_its_way(spacing_steps, travels):
    steps = np.arange(0, 30, spacing_steps)
    blobs = np.zeros((len(steps), N_COLUMNS), np.int32)
    blobs[:, STEP], blobs[:, KIND] = steps, AMID
    blobs[:, MOVING] = [0, 0, 30, 30] + 3 * steps[:, None] * [0, 1, 0, 1]
    assert sift_tracks(blobs, 0.1, MotionSettings(), generous=False)[1].any() == travels


def test_one_picture_a_second_stored_at_ten_is_no_clock():
    frames = film(12, Mover(0, 12, y=50, x=10, vx=20))
    (thing,) = things_in(frames[::10].repeat(10, axis=0))
    assert np.ptp(thing.boxes_tlbr[:, 1]) > 150


def test_a_close_up_that_holds_all_the_edges_is_no_shaking_camera():
    background = np.kron(np.random.default_rng(0).choice([30, 220], (10, 12)), np.ones((16, 16))).astype(
        np.uint8
    )
    others = np.kron(np.random.default_rng(1).choice([90, 160], (10, 12)), np.ones((16, 16))).astype(np.uint8)
    warped = np.roll(background, 1, axis=0)
    warped[:, ::2] = 255 - background[:, ::2]
    assert steady(np.stack([others, warped]), background, 20)[1].tolist() == [False, True]
