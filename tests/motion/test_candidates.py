import numpy as np
import pytest

from longwatch.geometry import enclosure
from longwatch.motion.blobs import OUTLINE, STEP
from longwatch.motion.settings import STEPS_PER_SECOND
from tests.motion.shapes import Mover, candidates_in, film


def extents(candidates):
    """Per candidate: the low and the high corner, as (seconds, y, x)."""
    steps, outlines = candidates.blobs[:, [STEP]], candidates.blobs[:, OUTLINE]
    volumes = np.stack([np.hstack([steps, outlines[:, :2]]), np.hstack([steps + 1, outlines[:, 2:]])], axis=1)
    enclosures = [enclosure(volumes[candidates.clusters == number]) for number in range(len(candidates))]
    return np.reshape(enclosures, (-1, 2, 3)) / np.array([STEPS_PER_SECOND, 1, 1])


@pytest.mark.parametrize("noise", [0, 2, 8])
def test_a_still_noisy_picture_gives_nothing(noise):
    assert len(candidates_in(film(5, noise=noise))) == 0


@pytest.mark.parametrize("n_frames", [0, 1, 2])
def test_a_film_of_next_to_no_frames_gives_nothing(n_frames):
    assert extents(candidates_in(film(1)[:n_frames])).shape == (0, 2, 3)


@pytest.mark.parametrize("every", [1, 3], ids=["10 fps", "3.3 fps"])
def test_a_moving_square_gets_its_box_and_times(every):
    (found,) = extents(candidates_in(film(8, Mover(2.1, 5.2, y=50, x=20, vx=50)), every))
    assert found[:, 0] == pytest.approx([2.1, 5.2], abs=0.25)
    assert found[:, 1:] == pytest.approx(np.array([[50, 20], [90, 210]]), abs=6)


@pytest.mark.parametrize("shape", [(144, 288), (720, 1280)])
def test_a_24_px_thing_that_moves_for_half_a_second_is_found(shape):
    (found,) = extents(candidates_in(film(2.5, Mover(1, 1.5, y=61, x=101, vx=30, h=24, w=10), shape=shape)))
    assert found[:, 0] == pytest.approx([1, 1.5], abs=0.15)
    assert found[:, 1] == pytest.approx([61, 85], abs=8)


@pytest.mark.parametrize("abrupt", [True, False])
def test_a_change_of_exposure_is_no_motion_and_hides_none(abrupt):
    def relit(frames):
        share = np.linspace(0, 1, len(frames))[:, None, None]
        share = share.round() if abrupt else share
        return (frames * (1 + 0.4 * share) + 15 * share).clip(0, 255).astype(np.uint8)

    assert len(candidates_in(relit(film(6)))) == 0
    assert len(candidates_in(relit(film(6, Mover(1, 5, y=50, x=20, vx=50))))) == 1


def test_a_short_disappearance_is_bridged_with_a_box_for_every_step():
    found = candidates_in(film(8, Mover(1, 3, y=50, x=10, vx=40), Mover(3.7, 6, y=50, x=118, vx=40)))
    assert len(found) == 1
    assert set(found.blobs[:, STEP]) == set(range(STEPS_PER_SECOND, 6 * STEPS_PER_SECOND))


def test_a_long_absence_starts_a_new_candidate():
    assert len(candidates_in(film(10, Mover(0, 2, y=50, x=10, vx=40), Mover(7, 9, y=50, x=90, vx=40)))) == 2


def test_two_who_pass_each_other_stay_two():
    found = candidates_in(film(7, Mover(1, 5, y=20, x=10, vx=55), Mover(1, 5, y=70, x=230, vx=-55)))
    tops_and_bottoms = np.sort(extents(found)[:, :, 1], axis=0)
    assert tops_and_bottoms == pytest.approx(np.array([[20, 60], [70, 110]]), abs=6)


@pytest.mark.parametrize(
    "other",
    [Mover(1, 5, y=72, x=10, vx=55), Mover(2, 3, y=72, x=75, vx=55, h=12, w=12)],
    ids=["companion", "fragment"],
)
def test_what_keeps_beside_a_mover_joins_it(other):
    found = candidates_in(film(7, Mover(1, 5, y=20, x=10, vx=55), other))
    assert (len(set(found.tracks)), len(found)) == (2, 1)
    assert extents(found)[0, :, 1] == pytest.approx([20, other.y + other.h], abs=6)


def test_two_who_walk_far_apart_stay_two():
    assert len(candidates_in(film(7, Mover(1, 5, y=2, x=10, vx=55), Mover(1, 5, y=100, x=10, vx=55)))) == 2


@pytest.mark.parametrize(
    "mover",
    [Mover(1, 4, y=50, x=20, vx=40, h=7, w=7), Mover(2, 2.2, y=50, x=20, vx=40)],
    ids=["tiny", "brief"],
)
def test_what_is_too_small_or_too_brief_is_no_candidate(mover):
    found = candidates_in(film(5, mover))
    assert (len(found), len(found.padded_boxes)) == (0, 0)


def test_a_long_film_is_followed_across_its_blocks():
    (found,) = extents(candidates_in(film(65, Mover(5, 60, y=10, x=4, vx=4, h=24, w=24), shape=(48, 256))))
    assert found[:, 0] == pytest.approx([5, 60], abs=0.5)
