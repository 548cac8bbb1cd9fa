"""Learning a model from examples: every stage, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import evidence_of, fit_sharpness
from longwatch.events.cloud import Cloud, Projection, members_of
from longwatch.events.examples import Examples
from longwatch.events.hough import learn_hough
from longwatch.events.marks import settle_examples
from longwatch.events.model import Hypotheses, Model, collect, hough_evidence
from longwatch.events.settings import TrainingSettings
from longwatch.events.unmarked import likely
from longwatch.events.validation import trial_of, validate
from longwatch.events.verifier import N_WORDS
from longwatch.events.verifying import learn_verifier
from longwatch.events.words import learn_words
from longwatch.features.settings import FeatureSettings
from longwatch.motion.settings import MotionSettings
from longwatch.types import Mapper

_PROJECTION_SAMPLE = 8000
_MOST_HYPOTHESES = 8000


def learn_model(
    examples: Examples,
    motion: MotionSettings,
    features: FeatureSettings,
    settings: TrainingSettings,
    each: Mapper = map,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> tuple[Model, Hypotheses]:
    """Train every stage. Returns the model, and the likely events that nobody marked."""
    rng = np.random.default_rng(settings.seed)
    labels = range(len(examples.labels))
    # Half of the sample is from the events, which may be a small part of all that moves.
    in_events = np.concatenate([members_of(examples.places, event)[0] for event in examples.events])
    sample = np.concatenate(
        [rng.permutation(points)[: _PROJECTION_SAMPLE // 2] for points in (in_events, len(examples.places))]
    )
    projection = Projection.fit(examples.values[sample], settings.descriptors)
    cloud = Cloud(
        examples.places, np.concatenate(list(each(projection.encode, np.array_split(examples.values, 4))))
    )
    codes, mirrored_codes = cloud.codes, cloud.codes * projection.mirror_signs
    vocabulary = learn_words(np.concatenate([codes[sample], mirrored_codes[sample]]), N_WORDS, rng)
    progress(1, 4)
    examples = settle_examples(examples, cloud, projection.mirror_signs, each)
    progress(2, 4)

    learnt = list(each(lambda label: learn_hough(examples, label, codes, mirrored_codes, settings), labels))
    detectors = tuple(detector for detector, _, _ in learnt)
    found = collect([(volumes, scores) for _, volumes, scores in learnt], examples.places)
    found = found.where(_in_turns(found)[:_MOST_HYPOTHESES])
    progress(3, 4)

    verifier, event_margins, margins = learn_verifier(
        examples, found, projection, (codes, mirrored_codes), vocabulary, each
    )
    evidence = evidence_of(margins, found.classes) if settings.verify else hough_evidence(found, detectors)
    trial = trial_of(examples, found, evidence)
    suspects, incomplete = likely(examples, found, evidence, trial)
    if incomplete:
        examples = replace(examples, unknown=np.concatenate([examples.unknown, found.volumes[suspects]]))
        trial = trial_of(examples, found, evidence)
    calibration, repeats, threshold, quality = validate(
        examples, found, evidence, trial, event_margins.argmax(axis=1)
    )
    progress(4, 4)
    model = Model(
        labels=examples.labels,
        threshold=threshold,
        quality=quality,
        motion=motion,
        features=features,
        training=settings,
        projection=projection,
        detectors=detectors,
        verifier=verifier,
        calibration=calibration,
        repeats=repeats,
        sharpness=fit_sharpness(event_margins, examples.classes),
    )
    found = found._replace(scores=calibration.probabilities(evidence, found.classes)).where(suspects)
    return model, found.where(
        np.flatnonzero(~examples.amid_ongoing(found.volumes, found.classes).any(axis=1))
    )


def _in_turns(found: Hypotheses) -> NDArray[np.intp]:
    """Each class's strongest, then each one's next. A weak class proposes most, and would crowd out the others."""
    by_class = np.lexsort((-found.scores, found.classes))
    ranks = np.arange(len(by_class)) - np.searchsorted(found.classes[by_class], found.classes[by_class])
    return by_class[np.argsort(ranks, kind="stable")]
