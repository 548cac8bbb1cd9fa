"""A trained event model, and detection with it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.events.calibration import Calibration, class_probabilities, evidence_of
from longwatch.events.cloud import Cloud, Places, Projection
from longwatch.events.hough import HoughDetector
from longwatch.events.settings import TrainingSettings
from longwatch.events.suppression import suppress, unbroken
from longwatch.events.verifier import Verifier
from longwatch.features.points import Points
from longwatch.features.settings import FeatureSettings
from longwatch.geometry import Extents
from longwatch.motion.settings import MotionSettings
from longwatch.types import Event


class Hypotheses(NamedTuple):
    volumes: Extents
    classes: NDArray[np.intp]
    scores: NDArray[np.float64]
    unbroken: NDArray[np.bool_]

    def where(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Hypotheses":
        return Hypotheses(self.volumes[kept], self.classes[kept], self.scores[kept], self.unbroken[kept])


@dataclass(frozen=True, slots=True, kw_only=True)
class ClassQuality:
    """How a class fared in cross-validation on its own training footage.

    Attributes:
        average_precision: One to one, at space-time IoU 1/8.
        n_found: Examples detected at the model's threshold; `n_false` counts the other detections there.
        clip_accuracy: The share of examples that, cut out as clips, were given this class.
    """

    label: str
    n_examples: int
    average_precision: float
    n_found: int
    n_false: int
    clip_accuracy: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Learnt:
    """What either kind of model shows its user. Tuples have one entry a class, in the order of `labels`.

    Attributes:
        threshold: The default least score of `detect`.
        notes: What a user should know about the training, such as examples that showed no movement.
        read_in_full: False if parts of the training videos could not be read; `notes` names them.
    """

    labels: tuple[str, ...]
    threshold: float
    quality: tuple[ClassQuality, ...]
    notes: tuple[str, ...] = ()
    read_in_full: bool = True

    def __repr__(self) -> str:
        return f"{type(self).__name__}(labels={self.labels}, threshold={self.threshold})"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Model(Learnt):
    """What `train` learnt of events.

    Attributes:
        repeats: Whether a class's detections are joined in time.
        suspects: Likely events in the training footage that no label marks, best first. They are not saved.
    """

    motion: MotionSettings
    features: FeatureSettings
    training: TrainingSettings
    projection: Projection
    detectors: tuple[HoughDetector, ...]
    verifier: Verifier
    calibration: Calibration
    repeats: tuple[bool, ...]
    sharpness: float
    suspects: tuple[Event, ...] = ()


def propose_and_verify(model: Model, points: Points, limits: Extents) -> Hypotheses:
    """Every class's hypotheses among a few minutes of points, cut to `limits`, with their probabilities."""
    cloud = model.projection.cloud(points)
    # Votes are single precision, which is too coarse for the seconds of a week.
    origin = np.array([cloud.places[0, 0] if len(points) else 0, 0, 0])
    cloud.places[:, 0] -= origin[0]
    found = collect([detector.propose(cloud) for detector in model.detectors], cloud.places)
    volumes = np.clip(found.volumes + origin, *limits)
    if model.training.verify:
        evidence = evidence_of(model.verifier.margins(cloud, volumes - origin), found.classes)
    else:
        evidence = hough_evidence(found, model.detectors)
    return found._replace(volumes=volumes, scores=model.calibration.probabilities(evidence, found.classes))


def collect(proposals: list[tuple[Extents, NDArray[np.float64]]], places: Places) -> Hypotheses:
    """Pool the proposals of each class."""
    volumes, scores = zip(*proposals, strict=True)
    classes, pooled = np.repeat(np.arange(len(scores)), list(map(len, scores))), np.concatenate(volumes)
    return Hypotheses(pooled, classes, np.concatenate(scores), unbroken(places, pooled))


def hough_evidence(found: Hypotheses, detectors: tuple[HoughDetector, ...]) -> NDArray[np.float64]:
    """Hough scores in the place of a verifier's margins: about -1 at the least score, 1 at a typical event's."""
    least_scores = np.array([detector.least_score for detector in detectors]) + 1e-9
    return np.column_stack(
        [np.log(found.scores / least_scores[found.classes]) - 1, np.zeros(len(found.scores))]
    )


def settle(found: Hypotheses, label: int, join: bool) -> tuple[Extents, NDArray[np.float64]]:
    """One class's detections and their scores, after suppressing duplicates."""
    ours = found.where(found.classes == label)
    kept, volumes = suppress(ours.volumes, ours.scores, ours.unbroken & join)
    return volumes, ours.scores[kept]


def classify_volume(model: Model, cloud: Cloud, volume: Extents) -> NDArray[np.float64]:
    """The probability of each class, given that the volume holds one of them."""
    return np.asarray(class_probabilities(model.verifier.margins(cloud, volume[None]), model.sharpness)[0])
