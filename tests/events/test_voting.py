import numpy as np
import pytest

from longwatch.events.codebook import Matches, compress, occurrences_of
from longwatch.events.consensus import reframe
from longwatch.events.examples import Examples
from longwatch.events.hough import learn_hough
from longwatch.events.settings import TrainingSettings
from longwatch.events.voting import RADIUS, RADIUS_OCTAVES, Shape, cast_votes, centres_of, find_peaks, inspect
from longwatch.events.words import nearest_words
from longwatch.geometry import ious

SHAPE = Shape(duration_seconds=3.0, aspect=0.5)
N_WORDS = 40
LAYOUT = np.random.default_rng(0).uniform(0.05, 0.95, (N_WORDS, 3))


def unit_rows(rng, n_rows, n_columns=16):
    rows = rng.standard_normal((n_rows, n_columns), np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def event_at(start_seconds, top, left, height_px):
    return np.array(
        [[start_seconds, top, left], [start_seconds + 3, top + height_px, left + height_px / 2]], float
    )


def places_in(event):
    """A point for each word, at that word's own spot within the event."""
    height_px = event[1, 1] - event[0, 1]
    return np.column_stack(
        [event[0] + LAYOUT * (event[1] - event[0]), np.tile([0.7 * height_px, height_px], (N_WORDS, 1))]
    )


def planted_votes(events, jitter=0.0):
    """Votes of the points of `events`, by a codebook taught on one other event."""
    taught, words = event_at(1, 10, 10, 50), np.arange(N_WORDS, dtype=np.int32)
    modes = compress(occurrences_of(places_in(taught), np.tile(taught, (N_WORDS, 1, 1))), words, N_WORDS)
    places = np.concatenate([places_in(event) for event in events])
    places[:, :3] += jitter * np.random.default_rng(1).standard_normal((len(places), 3)) * [0.3, 8, 4]
    by_time = np.argsort(places[:, 0])
    places, words = places[by_time], np.tile(words, len(events))[by_time]
    matches = Matches(words[:, None].copy(), np.full((len(words), 1), 0.8, np.float32))
    return (
        cast_votes(places, matches, modes[None], np.zeros(len(words), np.int8), SHAPE),
        places,
        words,
        modes,
    )


@pytest.mark.parametrize("n_words", [3, 17, 256])
def test_nearest_words_agree_with_brute_force(n_words):
    rng = np.random.default_rng(n_words)
    codes, words = unit_rows(rng, 2500), 0.8 * unit_rows(rng, n_words)
    expected = ((codes[:, None] - words) ** 2).sum(axis=2)
    nearest, distances = nearest_words(codes, words, 3)
    np.testing.assert_allclose(distances, np.sort(expected)[:, :3], atol=1e-3)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, nearest, 1), atol=1e-3)


def test_planted_votes_give_the_planted_centres_and_sizes():
    events = np.array([event_at(5, 100, 300, 40), event_at(5, 50, 40, 160), event_at(20, 100, 300, 80)])
    peaks = find_peaks(planted_votes(events)[0], np.ones(N_WORDS, np.float32), 5.0)
    assert peaks.scores == pytest.approx([0.8 * N_WORDS] * 3, rel=1e-3)
    assert ious(events, peaks.voted).max(axis=1).min() > 0.99
    assert ious(events, peaks.voters).max(axis=1).min() > 0.4


def test_a_peaks_score_is_the_weighted_sum_of_its_votes():
    events = np.array([event_at(5, 100, 300, 60), event_at(6, 110, 310, 90), event_at(20, 0, 0, 80)])
    votes, places, words, modes = planted_votes(events, jitter=1)
    weights = np.random.default_rng(2).random(N_WORDS, np.float32)
    offsets, scales, shares = np.split(modes[words].astype(float), [3, 6], axis=2)
    scales[..., 1:] *= places[:, 3, None, None]
    voted = np.concatenate([places[:, None, :3] + offsets * scales, np.log2(scales[..., 1:2])], axis=2)

    def activations_at(centre):
        radii = [
            *RADIUS * np.array([SHAPE.duration_seconds, 2 ** centre[3], 2 ** centre[3] * SHAPE.aspect]),
            RADIUS_OCTAVES,
        ]
        kernel = np.maximum(1 - (((voted - centre) / radii) ** 2).sum(axis=2), 0) ** 2
        return np.bincount(words, 0.8 * (shares[..., 0] * kernel).sum(axis=1))

    found = inspect(votes, weights, centres_of(events))
    expected = np.array([activations_at(centre) for centre in centres_of(events)])
    assert expected.sum(axis=1).min() > 5
    np.testing.assert_allclose(found.activations, expected, atol=1e-3)
    np.testing.assert_allclose(found.scores, expected @ weights, rtol=1e-3)
    peaks = find_peaks(votes, weights, 3.0)
    np.testing.assert_allclose(peaks.scores, peaks.activations @ weights, rtol=1e-5)
    assert peaks.scores.max() >= 0.98 * found.scores.max()


def test_words_of_weight_0_and_an_empty_cloud_give_no_peaks():
    votes, places, _, modes = planted_votes([event_at(5, 100, 300, 60)])
    assert len(find_peaks(votes, np.zeros(N_WORDS, np.float32), 0.0).scores) == 0
    nothing = Matches(np.empty((0, 1), np.int32), np.empty((0, 1), np.float32))
    silence = cast_votes(places[:0], nothing, modes[None], np.empty(0, np.int8), SHAPE)
    assert len(find_peaks(silence, np.ones(N_WORDS, np.float32), 0.0).scores) == 0


def examples_of(places, events):
    """Of one class, each in a fold and in 10 s of its own."""
    folds = np.arange(len(events), dtype=np.int8)
    return Examples(
        labels=("a",),
        places=places,
        values=np.empty((len(places), 0), np.uint8),
        events=events,
        classes=np.zeros(len(events), np.intp),
        boxed=np.ones(len(events), bool),
        trimmed=np.zeros(len(events), bool),
        event_folds=folds,
        stretches=10.0 * folds[:, None] + [0, 9],
        stretch_folds=folds,
        rejected=events[:0],
        rejected_classes=np.empty(0, np.intp),
        unknown=events[:0],
        checked=np.empty((0, 2)),
        labelled=events,
        origins=np.arange(len(events)),
        ongoing=np.zeros(1, bool),
    )


def test_the_others_votes_pull_a_badly_framed_example_into_place():
    rng = np.random.default_rng(0)
    true = np.array([event_at(10 * i + 3, 50, 50, 60) for i in range(5)])
    places = np.concatenate([np.repeat(places_in(event), 6, axis=0) for event in true])
    codes = np.tile(np.repeat(unit_rows(rng, N_WORDS), 6, axis=0), (5, 1)) + 0.01 * unit_rows(
        rng, len(places)
    )
    by_time, given = np.argsort(places[:, 0]), true.copy()
    given[0] += [0.6, 15, -7]
    examples = examples_of(places[by_time], given)
    moved = reframe(examples, np.arange(5) == 0, codes[by_time], np.ones(16, np.float32), map)
    assert ious(given, true)[0, 0] < 0.35 and ious(moved, true)[0, 0] > 0.55
    np.testing.assert_array_equal(moved[1:], given[1:])


def held_out_score(*, alike):
    """The best Hough score in training, on four events whose words are the same, or each event's own."""
    rng = np.random.default_rng(0)
    events = np.array([event_at(10 * i + 3, 50, 50, 60) for i in range(4)])
    places = np.concatenate([np.repeat(places_in(event), 12, axis=0) for event in events])
    codes = np.zeros((4, N_WORDS * 12, 4, 16), np.float32)
    for i, words in enumerate([unit_rows(rng, N_WORDS // 4)] * 4):
        codes[i, :, 0 if alike else i] = np.repeat(words, 48, axis=0)
    codes = codes.reshape(len(places), 64) + 0.01 * unit_rows(rng, len(places), 64)
    by_time = np.argsort(places[:, 0])
    places, codes = places[by_time], codes[by_time]
    examples = examples_of(places, events)
    return learn_hough(examples, 0, codes, codes, TrainingSettings(weighting="uniform"))[2].max(initial=0)


def test_no_event_votes_for_itself():
    assert held_out_score(alike=False) < 0.05 * held_out_score(alike=True)
