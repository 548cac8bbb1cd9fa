"""An event model's layout in its archive. Released layouts must stay readable: see docs/models.md."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longwatch.events.bags import MOMENT_AXES, encoding_length
from longwatch.events.calibration import Calibration
from longwatch.events.cloud import Projection
from longwatch.events.codebook import SHARE, Codebook
from longwatch.events.extent import ExtentRule
from longwatch.events.hough import HoughDetector
from longwatch.events.model import ClassQuality, Model
from longwatch.events.moments import moments_length
from longwatch.events.settings import TrainingSettings
from longwatch.events.verifier import Verifier
from longwatch.events.voting import Shape
from longwatch.events.words import MOST_WORDS
from longwatch.features.descriptors import N_VALUES
from longwatch.features.settings import FeatureSettings
from longwatch.modelfile import Arrays, checked_array, positive
from longwatch.motion.settings import MotionSettings


def pack_events(model: Model) -> tuple[dict[str, Any], Arrays]:
    arrays: dict[str, NDArray[Any]] = {
        "projection/matrix": model.projection.matrix,
        "projection/offset": model.projection.offset,
        "verifier/vocabulary": model.verifier.vocabulary,
        "verifier/weights": model.verifier.weights,
        "verifier/biases": model.verifier.biases,
        "calibration/slopes": model.calibration.slopes,
        "calibration/offsets": model.calibration.offsets,
    }
    classes = []
    for number, (detector, quality) in enumerate(zip(model.detectors, model.quality, strict=True)):
        arrays |= {
            f"classes/{number}/words": detector.codebook.words,
            f"classes/{number}/modes": detector.modes,
            f"classes/{number}/weights": detector.weights,
            f"classes/{number}/extent": np.stack([detector.extent.blends, detector.extent.corrections]),
        }
        classes.append(
            {
                "quality": asdict(quality),
                "repeats": model.repeats[number],
                "duration_seconds": detector.shape.duration_seconds,
                "aspect": detector.shape.aspect,
                "typical_distance": detector.codebook.typical_distance,
                "greatest_distance": detector.codebook.greatest_distance,
                "least_score": detector.least_score,
            }
        )
    description = {
        "labels": model.labels,
        "threshold": model.threshold,
        "sharpness": model.sharpness,
        "notes": model.notes,
        "read_in_full": model.read_in_full,
        "motion": asdict(model.motion),
        "features": asdict(model.features),
        "training": asdict(model.training),
        "classes": classes,
    }
    return description, arrays


def unpack_events(description: dict[str, Any], arrays: Arrays) -> Model:
    array = partial(checked_array, arrays)

    def words(name: str) -> NDArray[np.float32]:
        return array(name, min(len(arrays[name]), MOST_WORDS), matrix.shape[1])

    def detector(number: int, entry: dict[str, Any]) -> HoughDetector:
        codebook = Codebook(
            words(f"classes/{number}/words"),
            positive(entry, "typical_distance"),
            float(entry["greatest_distance"]),
        )
        return HoughDetector(
            codebook,
            array(f"classes/{number}/modes", len(codebook.words), None, SHARE + 1),
            Shape(positive(entry, "duration_seconds"), positive(entry, "aspect")),
            array(f"classes/{number}/weights", len(codebook.words)),
            float(entry["least_score"]),
            ExtentRule(*array(f"classes/{number}/extent", 2, 2, 3, dtype=np.float64)),
        )

    labels, classes, training = (
        tuple(map(str, description["labels"])),
        description["classes"],
        description["training"],
    )
    if len(classes) != len(labels):
        raise ValueError("its labels and classes differ in number")
    matrix = array("projection/matrix", N_VALUES, None)
    vocabulary = words("verifier/vocabulary")
    # Format 1 had no moments, which is the same as giving them no weight.
    lacking = moments_length(MOMENT_AXES) if description["format_version"] == 1 else 0
    weights = array("verifier/weights", len(labels), encoding_length(vocabulary) - lacking)
    if matrix.shape[1] < MOMENT_AXES:
        raise ValueError("projection/matrix is malformed")
    return Model(
        labels=labels,
        threshold=positive(description, "threshold"),
        quality=tuple(ClassQuality(**entry["quality"]) for entry in classes),
        notes=tuple(map(str, description["notes"])),
        read_in_full=bool(description["read_in_full"]),
        motion=MotionSettings(**description["motion"]),
        features=FeatureSettings(**description["features"]),
        training=TrainingSettings(**{**training, "descriptors": tuple(training["descriptors"])}),
        projection=Projection(matrix, array("projection/offset", matrix.shape[1])),
        detectors=tuple(detector(number, entry) for number, entry in enumerate(classes)),
        verifier=Verifier(
            vocabulary,
            np.pad(weights, [(0, 0), (0, lacking)]),
            array("verifier/biases", len(labels), dtype=np.float64),
        ),
        calibration=Calibration(
            array("calibration/slopes", len(labels), 2, dtype=np.float64),
            array("calibration/offsets", len(labels), dtype=np.float64),
        ),
        repeats=tuple(bool(entry["repeats"]) for entry in classes),
        sharpness=positive(description, "sharpness"),
    )
