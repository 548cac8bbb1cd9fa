"""Learning a group model from labelled stretches."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import fit_sharpness
from longwatch.groups.classifier import Floats
from longwatch.groups.codes import N_PERSON_AXES, fit_reductions
from longwatch.groups.episodes import OPENING_SCORE
from longwatch.groups.examples import Example, Stretch
from longwatch.groups.fitting import fit_latent
from longwatch.groups.grouping import USUAL_REACH, Evidence, Witness, joining_order, separations, split_groups
from longwatch.groups.model import GroupModel, Judge, Sources, encoded, sample_of
from longwatch.groups.settings import LatentSettings
from longwatch.groups.validation import held_out_quality

FEW_EXAMPLES = LatentSettings(shortcut=True, patience=None, noise=0.25, person_dropout=0.1)
"""With a handful of examples none can be spared to stop on, so noise holds the model back instead."""
_MOST_UPDATES = 400
_MOST_OTHERS = 3000
_MOST_MEMBERS = 32


class _Sample(NamedTuple):
    fold: int
    label: int
    people: Floats
    scene: Floats


def learn_groups(
    stretches: Sequence[Stretch],
    labels: tuple[str, ...],
    sources: Sources,
    settings: LatentSettings,
    report: Callable[[int, int], None],
) -> GroupModel:
    person_codes, scene_codes = fit_reductions(
        [moment for stretch in stretches for moment in stretch.moments]
    )
    stretches = [
        replace(stretch, moments=list(encoded(stretch.moments, person_codes, scene_codes)))
        for stretch in stretches
    ]
    folds = sorted({stretch.fold for stretch in stretches})
    # Fold -1 holds nothing out.
    witnesses = {fold: _witness(stretches, fold, len(labels)) for fold in (*folds, -1)}
    evidence = [[own for _, own in witnesses[one.fold].testify(one.moments)] for one in stretches]
    reach = _reach(stretches, evidence)
    samples = [
        sample
        for stretch, own in zip(stretches, evidence, strict=True)
        for sample in _samples(stretch, own, reach, len(labels))
    ]
    others = [sample for sample in samples if sample.label == len(labels)]
    samples = [sample for sample in samples if sample.label < len(labels)] + others[
        :: 1 + len(others) // _MOST_OTHERS
    ]
    least_members, least_seconds = _limits(
        [one for stretch in stretches for one in stretch.examples], len(labels)
    )

    judges: dict[int, Judge] = {}
    for done, (fold, witness) in enumerate(witnesses.items(), 1):
        if taught := [sample for sample in samples if sample.fold != fold]:
            _, classes, people, scenes = zip(*taught, strict=True)
            counts = np.bincount(classes, minlength=len(labels) + 1)
            epochs = math.ceil(_MOST_UPDATES / math.ceil(len(taught) / settings.batch_size))
            classifier = fit_latent(
                people,
                np.array(scenes),
                classes,
                n_classes=len(counts),
                # Half-way to equal weights: a rare class must be learnt, and "none" is truly the commonest.
                sample_weights=1 / np.sqrt(counts[list(classes)]),
                standardise=False,
                settings=replace(settings, patience=None, epochs=min(settings.epochs, epochs)),
            )
            judges[fold] = Judge(
                witness=witness,
                reach=reach,
                classifier=classifier,
                sharpness=1,
                least_members=least_members,
                least_seconds=least_seconds,
            )
        report(done, len(witnesses))
    sharpness = _sharpness(samples, judges)
    judges = {fold: replace(judge, sharpness=sharpness) for fold, judge in judges.items()}
    return GroupModel(
        labels=labels,
        threshold=OPENING_SCORE,
        quality=tuple(held_out_quality(stretches, judges, labels)),
        sources=sources,
        person_codes=person_codes,
        scene_codes=scene_codes,
        judge=judges[-1],
    )


def _witness(stretches: Sequence[Stretch], held_out: int, n_classes: int) -> Witness:
    codes: list[NDArray[np.floating]] = [np.empty((0, N_PERSON_AXES))]
    classes = []
    for stretch in stretches:
        for example in stretch.examples if stretch.fold != held_out else ():
            for number, members in example.members.items():
                codes.append(stretch.moments[number].features[members])
                classes += [example.label] * len(members)
    return Witness.fit(np.concatenate(codes), np.array(classes, np.intp), n_classes)


def _reach(stretches: Sequence[Stretch], evidence: Sequence[Sequence[Evidence]]) -> float:
    """Enough to hold most of the labelled groups together, with room for wider ones than were shown."""
    widest = []
    for stretch, own in zip(stretches, evidence, strict=True):
        for number, members in (pair for example in stretch.examples for pair in example.members.items()):
            if len(members) > 1:
                moment = stretch.moments[number]
                apart = separations(
                    moment.boxes[members], moment.velocities_px[members], own[number][members]
                )
                widest.append(joining_order(apart)[1].max())
    return float(np.clip(1.1 * np.quantile(widest or [0], 0.85), 1.2 * USUAL_REACH, 2.5 * USUAL_REACH))


def _samples(stretch: Stretch, evidence: Sequence[Evidence], reach: float, none: int) -> Iterator[_Sample]:
    """Each labelled group, and as "none of these" each other group that detection would meet."""
    groups = [(one.label, *pair) for one in stretch.examples for pair in one.members.items()]
    # Parts of them too, or a few examples would teach a head count.
    rng = np.random.default_rng(0)
    groups += [
        (label, number, rng.choice(members, rng.integers(2, len(members)), replace=False))
        for label, number, members in groups
        if len(members) > 2
    ]
    for number, (moment, own) in enumerate(zip(stretch.moments, evidence, strict=True)):
        groups += [
            (none, number, members)
            for members in split_groups(separations(moment.boxes, moment.velocities_px, own), reach)
            if not any((number, moment.names[one]) in stretch.doubtful for one in members)
        ]
    for label, number, members in groups:
        people, scene = sample_of(stretch.moments[number], members)
        # The model sees only means over people, for which a crowd's sample does as well as all of it.
        yield _Sample(stretch.fold, label, people[:: 1 + len(people) // _MOST_MEMBERS], scene)


def _limits(examples: Sequence[Example], n_classes: int) -> tuple[Floats, Floats]:
    by_class = [[example for example in examples if example.label == label] for label in range(n_classes)]
    members = [
        np.quantile([len(own) for one in some for own in one.members.values()], 0.2) for some in by_class
    ]
    seconds = np.array([min(one.span[1] - one.span[0] for one in some) for some in by_class])
    least_seconds = np.maximum(np.floor(seconds).clip(1, 2), np.minimum(seconds / 2, 5))
    return np.floor(np.clip(members, 1, 2)).astype(np.float32), least_seconds.astype(np.float32)


def _sharpness(samples: Sequence[_Sample], judges: dict[int, Judge]) -> float:
    margins = []
    classes: list[int] = []
    for fold, judge in judges.items():
        # A class that lies all in one fold says nothing of how sure the model should be.
        taught = {sample.label for sample in samples if sample.fold != fold}
        if held_out := [sample for sample in samples if sample.fold == fold and sample.label in taught]:
            _, truth, people, scenes = zip(*held_out, strict=True)
            margins.append(np.log(judge.classifier.predict(people, np.array(scenes)).probabilities + 1e-12))
            classes += truth
    return min(fit_sharpness(np.concatenate(margins), np.array(classes)), 1.0) if classes else 1.0
