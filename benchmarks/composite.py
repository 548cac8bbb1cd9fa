"""What, when and where on composite footage: one-to-one space-time mAP, pooled over rotations and seeds."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

import longwatch
from benchmarks.common import INDEX, N_DRAWS, by_label, composites, parser, print_table, spread
from longwatch import Evaluation, Event, FeatureSettings, Results, TrainingSettings
from longwatch.geometry import Extents, ious, volume_of
from longwatch.metrics.precision import match_greedily

Run = tuple[Path, Results]

ABLATIONS: dict[str, tuple[TrainingSettings, FeatureSettings]] = {
    "Default: max-margin, verified, three descriptors, dense": (TrainingSettings(), FeatureSettings()),
    "Naive-Bayes weights": (TrainingSettings(weighting="naive-bayes"), FeatureSettings()),
    "Uniform weights": (TrainingSettings(weighting="uniform"), FeatureSettings()),
    "No verification, max-margin weights": (TrainingSettings(verify=False), FeatureSettings()),
    "No verification, naive-Bayes weights": (
        TrainingSettings(verify=False, weighting="naive-bayes"),
        FeatureSettings(),
    ),
    "No verification, uniform weights": (
        TrainingSettings(verify=False, weighting="uniform"),
        FeatureSettings(),
    ),
    "HOF alone": (TrainingSettings(descriptors=("hof",)), FeatureSettings()),
    "HOG3D alone": (TrainingSettings(descriptors=("hog3d",)), FeatureSettings()),
    "ESURF alone": (TrainingSettings(descriptors=("esurf",)), FeatureSettings()),
    "Harris3D points": (TrainingSettings(), FeatureSettings(detector="harris3d")),
    "Selective points": (TrainingSettings(), FeatureSettings(detector="selective")),
}


def run(train: Path, test: Path, training: TrainingSettings, features: FeatureSettings) -> tuple[Run, float]:
    """The ranked list, and the model's default threshold."""
    model = longwatch.train(train.with_suffix(".csv"), training=training, features=features, index=INDEX)
    return (
        test.with_suffix(".csv"),
        longwatch.detect(model, test, min_score=0, index=INDEX),
    ), model.threshold


def pooled(runs: Sequence[Run]) -> Evaluation:
    events = tuple(event for _, found in runs for event in found)
    account = tuple(reading for _, found in runs for reading in found.account)
    return longwatch.evaluate(
        [row for truth, _ in runs for row in longwatch.read_labels(truth)], Results(events, account)
    )


def reliability(runs: Iterable[Run], least_score: float) -> list[tuple[int, float, float]]:
    """Per tenth of the scores that has detections: their number, their mean score, and the share that are right."""
    scores, hits = [], []
    for truth, found in runs:
        rows = longwatch.read_labels(truth).events
        for ours in by_label([event for event in found if event.score >= least_score]):
            true = [row for row in rows if row.label == ours[0].label]
            ours_scores = np.array([event.score for event in ours])
            scores += ours_scores.tolist()
            hits += match_greedily(ious(volumes(ours), volumes(true)), ours_scores, 1 / 8).tolist()
    scores, hits = np.array(scores), np.array(hits)
    tenths = np.minimum(scores * 10, 9).astype(int)
    return [
        (int(ours.sum()), scores[ours].mean(), hits[ours].mean())
        for ours in tenths == np.unique(tenths)[:, None]
    ]


def calibration_error(runs: Iterable[Run], least_score: float) -> float:
    """The expected calibration error. Most detections score near 0 and are easy, so leaving them out is stricter."""
    counts, scores, shares = np.transpose(reliability(runs, least_score))
    return float(np.average(np.abs(scores - shares), weights=counts))


def volumes(events: Sequence[Event]) -> Extents:
    return np.reshape([volume_of(one.start_seconds, one.end_seconds, one.box) for one in events], (-1, 2, 3))


def figures(runs: Sequence[Run]) -> list[object]:
    mean = pooled(runs).mean
    per_video = [pooled([one]).mean.spacetime_ap[0.125] or 0 for one in runs]
    return [
        mean.n_truths,
        *(f"{100 * (value or 0):.1f}" for value in mean.spacetime_ap.values()),
        spread(per_video),
    ]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--ablations", action="store_true", help="run the paper's ablations")
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    options.add_argument("--seeds", type=int, default=N_DRAWS, help="of training, for the last table")
    arguments = options.parse_args()
    pairs = composites(validation=arguments.validation)
    header = ("Events", "mAP at IoU 1/8", "0.3", "0.5", "At 1/8, per video")
    if arguments.ablations:

        def rows() -> Iterator[list[object]]:
            for name, settings in ABLATIONS.items():
                yield [name, *figures([run(train, test, *settings)[0] for _, train, test in pairs])]

        print_table(("Variant", *header), rows())
        return

    runs, thresholds = zip(
        *(run(train, test, TrainingSettings(), FeatureSettings()) for _, train, test in pairs), strict=True
    )
    groups = {"all": list(runs)}
    for (folds, _, _), one in zip(pairs, runs, strict=True):
        groups.setdefault(" ".join(map(str, folds)), []).append(one)
    print_table(("Test folds", *header), ([name, *figures(group)] for name, group in groups.items()))
    print_table(
        ("Class", "AP at 1/8"),
        (
            (label, f"{100 * (one.spacetime_ap[0.125] or 0):.1f}")
            for label, one in pooled(runs).classes.items()
        ),
    )
    shown = pooled(
        [
            (
                truth,
                Results(tuple(event for event in found if (event.score or 0) >= threshold), found.account),
            )
            for (truth, found), threshold in zip(runs, thresholds, strict=True)
        ]
    )
    print(
        f"\nAt the default threshold: {shown.mean.n_hits} of {shown.mean.n_truths} found, "
        f"{shown.mean.n_found - shown.mean.n_hits} false, in {60 * (shown.hours or 0):.1f} minutes."
    )
    again = (
        [run(train, test, TrainingSettings(seed=seed), FeatureSettings())[0] for _, train, test in pairs]
        for seed in range(1, arguments.seeds)
    )
    by_seed = [pooled(one).mean.spacetime_ap.values() for one in (runs, *again)]
    print_table(("Seeds", *header[1:4]), [(len(by_seed), *map(spread, zip(*by_seed, strict=True)))])


if __name__ == "__main__":
    main()
