"""Codes, word matches, the baseline weights and the verifier's inputs, against plain transcriptions."""

import numpy as np
import pytest

from longwatch.events.bags import MOMENT_AXES, encode_volumes
from longwatch.events.cloud import BEST_SCALE_SIZES, Cloud, Projection
from longwatch.events.codebook import Codebook, occurrences_of
from longwatch.events.hough import _naive_bayes_weights
from longwatch.events.moments import encode_moments
from longwatch.features.descriptors import COLUMNS, N_VALUES
from longwatch.features.flips import MIRROR, flipped_columns
from tests.events.test_voting import unit_rows

VOLUME = np.array([[0.0, 0, 0], [4, 100, 50]])


def cloud_of(rng, n_points):
    """Points that all count fully for the volume."""
    where = rng.uniform(*VOLUME, (n_points, 3))
    sizes = np.tile([100 * BEST_SCALE_SIZES, 100], (n_points, 1))
    return Cloud(np.hstack([where[np.argsort(where[:, 0])], sizes]), unit_rows(rng, n_points, 64))


def test_codes_are_whitened_and_of_length_1():
    rng = np.random.default_rng(0)
    values = np.clip(rng.normal(128, rng.uniform(5, 30, N_VALUES), (20_000, N_VALUES)), 0, 255).astype(
        np.uint8
    )
    values = np.concatenate([values, values[:, flipped_columns(MIRROR)]])
    projection = Projection.fit(values, tuple(COLUMNS))
    whitened = values @ projection.matrix - projection.offset
    np.testing.assert_allclose(whitened.T @ whitened / len(values), np.eye(64), atol=0.01)
    expected = whitened / np.linalg.norm(whitened, axis=1, keepdims=True)
    np.testing.assert_allclose(projection.encode(values), expected, atol=1e-4)


def test_a_point_is_shared_among_its_nearest_words_unless_they_are_far():
    rng = np.random.default_rng(0)
    codes, words = unit_rows(rng, 200), unit_rows(rng, 30)
    distances = np.sort(((codes[:, None] - words) ** 2).sum(axis=2))[:, :3]
    shares = np.exp(-distances / (0.2 * 0.9))
    expected = shares / shares.sum(axis=1, keepdims=True) * (distances <= 1.2)
    assert 0.1 < (expected == 0).mean() < 0.9
    np.testing.assert_allclose(Codebook(words, 0.9, 1.2).match(codes).probabilities, expected, atol=1e-3)


def test_an_occurrence_is_an_offset_in_the_events_cube_and_a_scale():
    place = np.array([[1.0, 80, 25, 20, 100]])
    assert occurrences_of(place, VOLUME[None])[0] == pytest.approx([0.25, -0.3, 0, 4, 5, 2.5])


def test_naive_bayes_weights_are_ratios_of_smoothed_shares():
    weights = _naive_bayes_weights(np.int32([0, 0, 0, 1]), np.int32([1, 2]), 3)
    assert weights == pytest.approx(np.array([4, 2, 1]) / 7 / (np.array([1, 2, 2]) / 5))


def test_the_verifier_sees_the_roots_of_residuals_and_of_word_counts_in_six_regions():
    rng = np.random.default_rng(0)
    cloud, vocabulary = cloud_of(rng, 300), unit_rows(rng, 5, 64)
    member = np.eye(5)[((cloud.codes[:, None] - vocabulary) ** 2).sum(axis=2).argmin(axis=1)]
    residuals = (member.T @ cloud.codes - member.sum(axis=0)[:, None] * vocabulary).ravel()
    t, y = ((axis - axis.mean()) / axis.std() for axis in cloud.places.T[:2])
    counts = (np.array([t < np.inf, t <= -0.5, abs(t) < 0.5, t > 0.5, y <= 0, y > 0]) @ member).ravel()
    roots = [np.sign(part) * np.sqrt(abs(part) / abs(part).sum()) for part in (residuals, counts)]
    (row,) = encode_volumes(cloud, vocabulary, VOLUME[None])
    np.testing.assert_allclose(row[:350], np.concatenate([roots[0], 0.4 * roots[1]]), atol=1e-4)
    (moments,) = encode_moments(cloud, VOLUME[None], MOMENT_AXES)
    np.testing.assert_array_equal(row[-len(moments) :], moments)


@pytest.mark.parametrize("n_axes", [None, 1, 5])
def test_the_product_of_two_volumes_moments_adds_the_squared_likeness_of_their_points(n_axes):
    def phases(cloud):
        where = cloud.places[:, :3]
        spreads = where.std(axis=0) + 0.15 * np.array([1, *cloud.places[0, [3, 3]]])
        t, y, x = ((where - where.mean(axis=0)) / spreads).T
        return np.exp(-((t - np.array([[-1], [0], [1]])) ** 2) - 0.2 * (y**2 + x**2))

    def likeness(a, b):
        axes = np.s_[:, -(n_axes or 0) :]
        return (phases(a).T @ phases(b) * (a.codes[axes] @ b.codes[axes].T) ** 2).sum()

    rng = np.random.default_rng(0)
    a, b = cloud_of(rng, 40), cloud_of(rng, 70)
    product = encode_moments(a, VOLUME[None], n_axes)[0] @ encode_moments(b, VOLUME[None], n_axes)[0]
    assert product == pytest.approx(likeness(a, b) / np.sqrt(likeness(a, a) * likeness(b, b)), rel=1e-4)
