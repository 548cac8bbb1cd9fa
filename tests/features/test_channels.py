"""The compiled channels and pooling, against plain NumPy transcriptions of their formulas."""

from itertools import product

import numpy as np
import pytest

from longwatch.features.channels import ESURF, HOF, HOG3D, N_CHANNELS, cell_change, cell_channels
from longwatch.features.descriptors import COLUMNS, LAYOUTS, UNIT_LEVELS, covered_cells, describe
from longwatch.features.flips import BACKWARDS, MIRROR, UPSIDE_DOWN, flipped_columns
from longwatch.features.settings import CELL_PX, CELL_STEPS, SUPPORT_CELLS, SUPPORT_TIME_CELLS
from tests.motion.shapes import texture

N_SLICES, N_CELLS = SUPPORT_TIME_CELLS, 16
N_FRAMES, SIDE_PX = N_SLICES * CELL_STEPS + 1, N_CELLS * CELL_PX
PHI = (1 + 5**0.5) / 2
ICOSAHEDRON_XYT = np.array(
    [
        *[(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, 1), (0, 1 / PHI, PHI), (0, -1 / PHI, PHI)],
        *[(1 / PHI, PHI, 0), (1 / PHI, -PHI, 0), (PHI, 0, 1 / PHI), (-PHI, 0, 1 / PHI)],
    ]
) / np.sqrt(3)


def channels_of(crops, wanted=None):
    crops, times_steps = np.ascontiguousarray(crops), np.arange(len(crops), dtype=np.float32)
    change = cell_change(crops, times_steps, N_SLICES)
    return cell_channels(
        crops, times_steps, change, np.ones(change.shape, bool) if wanted is None else wanted
    )


def drifting(dy, dx):
    """A texture that moves by (dy, dx) pixels a frame."""
    wide = texture(3 * SIDE_PX, 3 * SIDE_PX, 0, 255, grain=24).clip(0, 255).astype(np.uint8)
    return np.stack(
        [np.roll(wide, (t * dy, t * dx), (0, 1))[SIDE_PX:-SIDE_PX, SIDE_PX:-SIDE_PX] for t in range(N_FRAMES)]
    )


def cell_means(values):
    cells = values.reshape(N_SLICES, CELL_STEPS, N_CELLS, CELL_PX, N_CELLS, CELL_PX, -1)
    return cells.mean(axis=(1, 3, 5))


@pytest.fixture(scope="module")
def flicker():
    """Channels of random frames, in which every cell moves, and their gradients (x, y, t) of both signs."""
    crops = np.random.default_rng(0).integers(256, size=(N_FRAMES, SIDE_PX, SIDE_PX), dtype=np.uint8)
    grey = np.pad(crops.astype(float), [(0, 0), (1, 1), (1, 1)], mode="edge")
    between = (grey[1:] + grey[:-1]) / 2
    gradients = [
        between[:, 1:-1, 2:] - between[:, 1:-1, :-2],
        between[:, 2:, 1:-1] - between[:, :-2, 1:-1],
        np.diff(grey, axis=0)[:, 1:-1, 1:-1],
    ]
    return channels_of(crops), np.stack(gradients, axis=-1) / 2


def test_hog3d_shares_each_gradient_among_the_nearest_icosahedron_axes(flicker):
    channels, gradients = flicker
    lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    shares = np.maximum(np.abs(gradients @ ICOSAHEDRON_XYT.T) - 5**0.5 / 3 * lengths, 0)
    expected = cell_means(shares * lengths / (shares.sum(axis=-1, keepdims=True) + 1e-12))
    np.testing.assert_allclose(channels[..., HOG3D], expected, atol=0.01)


def test_esurf_holds_the_positive_and_negative_parts_of_the_haar_responses(flicker):
    channels, gradients = flicker
    responses = cell_means(gradients)
    np.testing.assert_allclose(channels[..., ESURF][..., 0::2], np.maximum(responses, 0), atol=0.01)
    np.testing.assert_allclose(channels[..., ESURF][..., 1::2], np.maximum(-responses, 0), atol=0.01)


@pytest.mark.parametrize(
    ("shift_yx", "right_left_down_up_still"),
    [
        ((0, 1), [1, 0, 0, 0, 0]),
        ((0, -2), [0, 2, 0, 0, 0]),
        ((1, 0), [0, 0, 1, 0, 0]),
        ((-1, 2), [2, 0, 0, 1, 0]),
    ],
)
def test_hof_gives_the_direction_and_speed_of_a_known_shift(shift_yx, right_left_down_up_still):
    flow = channels_of(drifting(*shift_yx))[:, 3:-3, 3:-3, HOF]
    assert flow.mean(axis=(0, 1, 2)) == pytest.approx(right_left_down_up_still, abs=0.3)


def test_a_still_picture_has_no_motion_in_any_channel():
    channels = channels_of(drifting(0, 0))
    assert channels[..., HOF][..., :4].max() < 0.01
    assert not channels[..., ESURF][..., 4:].any()


@pytest.mark.parametrize("support", SUPPORT_CELLS)
@pytest.mark.parametrize(
    "corner", [(1, 2, 3), (-2, -3, 12), (4, 12, -4)], ids=["inside", "over the edge", "over the end"]
)
def test_a_descriptor_is_the_square_root_of_its_cells_shares(corner, support):
    channels = (
        np.random.default_rng(0).random((N_SLICES + 2, N_CELLS, N_CELLS, N_CHANNELS), np.float32) ** 8 * 50
    )
    (values,) = describe(channels, np.array([corner]), np.array([support]))
    t, y, x = np.add(corner, 20)
    box = np.pad(channels, [(20, 20)] * 3 + [(0, 0)])[
        t : t + SUPPORT_TIME_CELLS, y : y + support, x : x + support
    ]
    for name, layout in LAYOUTS.items():
        n_t, n_y, n_x = layout.grid_tyx
        means = np.ravel(
            [
                np.split(np.split(np.split(box, n_t)[i], n_y, 1)[j], n_x, 2)[k][..., layout.channels].mean(
                    (0, 1, 2)
                )
                for i, j, k in product(range(n_t), range(n_y), range(n_x))
            ]
        )
        expected = UNIT_LEVELS * np.sqrt(means / (means.sum() + layout.softening))
        np.testing.assert_allclose(values[COLUMNS[name]], expected, atol=0.501, err_msg=name)


@pytest.mark.parametrize("side_px", [42, SIDE_PX], ids=["where flow picks its own scales", "larger"])
@pytest.mark.parametrize("first_slice", [-2, 2])
def test_descriptors_need_only_the_cells_that_they_cover(side_px, first_slice):
    crops = drifting(1, 2)[:, :side_px, :side_px]
    corners, supports = np.array([[first_slice, -2, 1], [first_slice, 7, 8]]), np.array(SUPPORT_CELLS)
    whole = channels_of(crops)
    covered = covered_cells(whole.shape[:3], corners, supports)
    part = channels_of(crops, covered)
    assert whole[~covered].any() and not part[~covered].any()
    np.testing.assert_array_equal(describe(part, corners, supports), describe(whole, corners, supports))


@pytest.mark.parametrize("axis", [BACKWARDS, UPSIDE_DOWN, MIRROR])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_flipped_video_gives_the_flipped_columns(name, axis):
    crops, support = drifting(1, 2), SUPPORT_CELLS[-1]
    corner = np.array([0, 3, 2])
    opposite = corner.copy()
    opposite[axis] = channels_of(crops).shape[axis] - (support if axis else SUPPORT_TIME_CELLS) - corner[axis]
    plain, flipped = (
        describe(channels_of(video), at[None], np.array([support]))[0].astype(float)
        for video, at in ((crops, corner), (np.flip(crops, axis), opposite))
    )
    error, unflipped_error = (
        np.linalg.norm((guess - flipped)[COLUMNS[name]]) for guess in (plain[flipped_columns(axis)], plain)
    )
    assert error < 0.25 * unflipped_error
    assert flipped_columns(axis)[flipped_columns(axis)].tolist() == list(range(len(plain)))
