"""From peaks to detections: extent, suppression, joining and calibration."""

import numpy as np
import pytest

from longwatch.events.calibration import Calibration, best_threshold
from longwatch.events.extent import ExtentRule
from longwatch.events.suppression import suppress, unbroken
from longwatch.events.voting import Peaks
from longwatch.geometry import ious


def volumes(*starts_and_lefts):
    return np.array([[[t, 0, x], [t + 2, 80, x + 40]] for t, x in starts_and_lefts], float).reshape(-1, 2, 3)


def peaks_for(events):
    """Voters that cover only an event's upper half, and a voted box that is roughly right."""
    voters = events.copy()
    voters[:, 1, 1] = events[:, :, 1].mean(axis=1)
    voted = events + np.random.default_rng(0).uniform(-1, 1, events.shape) * [0.4, 12, 8]
    return Peaks(np.ones(len(events)), voted, voters, np.empty((len(events), 0), np.float32))


def test_the_extent_rule_learns_how_the_voters_lie_in_an_event():
    taught, new = volumes(*((10 * i, 50) for i in range(12))), volumes((3, 200), (9, 20)) * [1, 2, 2]
    rule = ExtentRule.fit(peaks_for(taught), taught)
    assert ious(rule.apply(peaks_for(new)), new).diagonal().min() > 0.95


def test_without_peaks_to_learn_from_the_extent_is_the_voted_box():
    peaks = peaks_for(volumes((0, 0), (10, 0)))
    np.testing.assert_allclose(ExtentRule.fit(peaks, volumes((50, 0), (60, 0))).apply(peaks), peaks.voted)


def test_suppression_keeps_the_best_of_duplicates_and_all_that_are_apart():
    found = volumes((20, 0), (0, 0), (0.2, 4), (0, 100))
    kept, extents = suppress(found, np.array([0.1, 0.5, 0.9, 0.3]))
    assert sorted(kept) == [0, 2, 3]
    assert np.array_equal(extents, found[kept])
    assert len(suppress(volumes(), np.empty(0))[0]) == 0


def test_detections_at_one_place_abut_and_those_side_by_side_keep_their_times():
    found = volumes((0, 0), (1.4, 0), (2.8, 0), (0, 28))
    kept, extents = suppress(found, np.array([0.5, 0.9, 0.6, 0.4]))
    assert extents[np.argsort(kept), :, 0] == pytest.approx(
        np.array([[0, 1.4], [1.4, 3.4], [3.4, 4.8], [0, 2]])
    )


def test_joining_makes_one_event_of_a_ridge_but_not_of_its_neighbours_or_its_faint_tail():
    found = volumes((0, 0), (1.4, 2), (2.8, 0), (4.2, 0), (2, 100), (4.9, 0))
    scores = np.array([0.7, 0.9, 0.8, 0.01, 0.8, 0.8])
    assert {0, 1, 2} <= set(suppress(found, scores)[0])
    joined = dict(zip(*suppress(found, scores, np.ones(6, bool)), strict=True))
    assert sorted(joined) == [1, 4, 5]
    assert joined[1].tolist() == [[0, 0, 0], [4.8, 80, 42]]


def test_a_hypothesis_over_a_pause_joins_nothing():
    seconds = np.concatenate([np.arange(0, 2, 0.2), np.arange(3, 5, 0.2)])
    places = np.column_stack([seconds, np.tile([40.0, 20, 56, 80], (len(seconds), 1))])
    found = volumes((0, 0), (1.45, 0), (2.9, 0))
    joinable = unbroken(places, found)
    assert joinable.tolist() == [True, False, True]
    assert [0, 2] in suppress(found, np.array([0.9, 0.5, 0.8]), joinable)[1][:, :, 0].tolist()


def test_calibration_recovers_each_classs_logistic():
    rng = np.random.default_rng(0)
    evidence, classes = rng.standard_normal((20_000, 2)), rng.integers(2, size=20_000)
    slopes, offsets = np.array([[3, -1], [1.5, -0.5]]), np.array([-1, 0.5])
    true = 1 / (1 + np.exp(-(evidence * slopes[classes]).sum(axis=1) - offsets[classes]))
    fitted = Calibration.fit(evidence, classes, rng.random(len(true)) < true, 2)
    assert fitted.slopes == pytest.approx(slopes, abs=0.15)
    assert fitted.probabilities(evidence, classes) == pytest.approx(true, abs=0.05)


def test_calibration_is_not_certain_after_a_few_separable_examples():
    evidence, classes = np.array([[1, 0], [0.8, 0], [-1, 0], [-0.9, 0]]), np.zeros(4, np.intp)
    high, _, low, _ = Calibration.fit(evidence, classes, evidence[:, 0] > 0, 1).probabilities(
        evidence, classes
    )
    assert 0.001 < low < 0.2 and 0.8 < high < 0.999


def test_the_threshold_falls_between_hits_and_false_alarms():
    scores = np.array([0.9, 0.8, 0.75, 0.6, 0.55, 0.2])
    assert 0.6 < best_threshold(scores, scores > 0.7, 3) <= 0.75
