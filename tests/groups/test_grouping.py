import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from longwatch.groups.codes import fit_reductions
from longwatch.groups.episodes import Verdict, episodes_of, follow_groups
from longwatch.groups.examples import Stretch
from longwatch.groups.grouping import USUAL_REACH, separations, split_groups
from longwatch.groups.layout import layout_of
from longwatch.groups.moments import Moment, name_people
from longwatch.people.movement import SHAPE
from longwatch.types import Box


def boxes_at(*xs):
    return np.array([[[100.0, x - 15], [200, x + 15]] for x in xs])


def moment_of(second, xs, speeds=None, names=None):
    velocities = np.column_stack([np.zeros(len(xs)), speeds or np.zeros(len(xs))])
    return Moment(
        second, list(names or [""] * len(xs)), boxes_at(*xs), velocities, np.zeros((len(xs), 1)), np.zeros(1)
    )


def groups_of(moment, evidence=None):
    apart = separations(moment.boxes, moment.velocities_px, evidence)
    return sorted(group.tolist() for group in split_groups(apart, USUAL_REACH))


def test_a_long_queue_is_one_group_and_whoever_walks_through_it_is_not_in_it():
    moment = moment_of(0, [0, 60, 120, 180, 240, 130, 420, 470], [0, 0, 0, 0, 0, 100, 0, 0])
    assert groups_of(moment) == [[0, 1, 2, 3, 4], [5], [6, 7]]


def test_class_evidence_parts_groups_that_stand_close():
    moment = moment_of(0, [0, 50, 120, 170])
    assert groups_of(moment) == [[0, 1, 2, 3]]
    assert groups_of(moment, np.eye(2)[[0, 0, 1, 1]]) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_the_connected_components(seed):
    places = np.random.default_rng(seed).uniform(0, 8, (1 + 3 * seed, 2)) @ [1, 1j]
    apart = np.abs(np.subtract.outer(places, places))
    count, component = connected_components(apart <= 1)
    expected = sorted(np.flatnonzero(component == number).tolist() for number in range(count))
    assert sorted(group.tolist() for group in split_groups(apart, 1)) == expected


@pytest.mark.parametrize("n_people", [1, 2, 200])
def test_layout_ignores_place_size_and_mirroring(n_people):
    rng = np.random.default_rng(n_people)
    boxes, velocities = (
        rng.uniform(20, 200, (n_people, 2, 2)).cumsum(axis=1),
        rng.normal(0, 30, (n_people, 2)),
    )
    mirrored = np.stack([boxes[:, :, 0], -boxes[:, ::-1, 1]], axis=2)
    for ours, theirs in zip(
        layout_of(boxes, velocities), layout_of(3 * mirrored + 70, 3 * velocities * [1, -1]), strict=True
    ):
        assert np.isfinite(ours).all()
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_people_keep_their_names_when_they_cross_and_when_one_is_missed():
    moments = [moment_of(t, [100 * t, 550 - 100 * t], [100, -100]) for t in (0, 1, 2, 3, 7)] + [
        moment_of(20, [700])
    ]
    assert [one.names for one in name_people(moments, taken=["2"])] == [["1", "3"]] * 5 + [["4"]]


def verdict_of(second, probability, names="ab"):
    shares = np.arange(1, len(names) + 1)
    return Verdict(
        second, list(names), boxes_at(*(50 * shares)), np.atleast_1d(probability), shares / shares.sum()
    )


def episodes(verdicts, least_seconds=(2,)):
    chains = follow_groups([verdict] for verdict in verdicts)
    return [
        one for chain in chains for one in episodes_of(chain, np.array(least_seconds)) if one.score >= 0.6
    ]


def test_a_dip_a_missed_second_and_a_visitor_do_not_break_an_episode():
    scores = {10: 0.9, 11: 0.9, 12: 0.1, 13: 0.9, 16: 0.9, 17: 0.9}
    (episode,) = episodes(verdict_of(t, p, "abc" if t == 13 else "ab") for t, p in scores.items())
    assert episode.volume.tolist() == [[10, 100, 35], [18, 200, 115]]
    assert episode.columns == {
        "members": "b a",
        "attention": "0.667 0.333",
        "member_boxes": "85:100:30:100 35:100:30:100",
    }


def test_a_flicker_is_no_episode_and_other_people_are_another():
    assert not episodes(verdict_of(t, 0.95 if t == 5 else 0.01) for t in range(10))
    assert not episodes([verdict_of(0, 0.99)])
    assert len(episodes(verdict_of(t, 0.9, "ab" if t < 5 else "cd") for t in range(10))) == 2


def test_a_pair_that_is_split_for_a_moment_goes_on():
    verdicts = [verdict_of(t, 0.0, "a") if t in (3, 4) else verdict_of(t, 0.9) for t in range(8)]
    assert [one.volume[:, 0].tolist() for one in episodes(verdicts)] == [[0, 8]]


def test_a_pause_changes_the_class_only_where_a_class_is_brief():
    verdicts = [verdict_of(t, [0.01, 0.01]) for t in range(20)]
    verdicts[5:15] = [verdict_of(t, [0.3, 0.65] if t in (9, 10, 11) else [0.9, 0.05]) for t in range(5, 15)]
    spans = {
        least: [(one.label, *one.volume[:, 0]) for one in episodes(verdicts, (4, least))] for least in (1, 4)
    }
    assert spans == {1: [(0, 5, 10), (0, 11, 15)], 4: [(0, 5, 15)]}


def test_a_group_that_does_nothing_is_not_held():
    assert sum(map(len, follow_groups([verdict_of(t, 0.9 if t < 5 else 0.01)] for t in range(1000)))) < 20


@pytest.mark.parametrize("box", [Box(70, 90, 110, 120), None])
def test_a_label_means_those_who_stay_together(box):
    stretch = Stretch(
        [moment_of(t, [100, 150, 100 * t - 290, 600], [0, 0, 100, 0], "abcd") for t in range(10)]
    )
    assert stretch.add_example(0, (0, 10), box, trimmed=False)
    assert [own.tolist() for own in stretch.examples[0].members.values()] == [[0, 1]] * 10
    assert ((5, "d") in stretch.doubtful) == (box is None)


@pytest.mark.parametrize("lying", [False, True])
def test_a_persons_own_movement_outweighs_a_neighbours(lying):
    features = np.random.default_rng(0).normal(size=(300, np.prod(SHAPE) + 8))
    boxes = boxes_at(*range(300))[..., :: -1 if lying else 1]
    person, _ = fit_reductions([Moment(0, [], boxes, np.zeros((300, 2)), features, features[0])])
    by_cell = np.linalg.norm(person.matrix[:-8], axis=1).reshape(SHAPE).mean(axis=(0, 3))
    along, across = (by_cell[3, 1], by_cell[1, 3]) if lying else (by_cell[1, 3], by_cell[3, 1])
    assert along > 2 * across
