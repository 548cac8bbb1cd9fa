"""Clip accuracy on UT-Interaction set 1, leaving one of its ten folds out."""

from collections.abc import Callable
from statistics import fmean

import longwatch
from benchmarks.common import DATA, INDEX, parser, print_table, require_data, spread

LABELS = DATA / "interactions" / "labels.csv"


def outcomes(
    last_fold: int, choose: Callable[[list[longwatch.Event]], list[longwatch.Event]] = list, **options: object
) -> list[tuple[int, bool]]:
    """Each clip's fold, and whether a model without that fold named it rightly. `options` are for `train`."""
    rows = [row for row in longwatch.read_labels(LABELS) if int(row.extra["fold"]) <= last_fold]
    found = []
    for fold in range(1, last_fold + 1):
        truth = {row.video: row.label for row in rows if int(row.extra["fold"]) == fold}
        taught = choose([row for row in rows if row.video not in truth])
        model = longwatch.train(taught, index=INDEX, **options)
        found += [
            (fold, event.label == truth[event.video])
            for event in longwatch.classify(model, truth, index=INDEX)
        ]
    return found


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    arguments = options.parse_args()
    require_data()
    runs = [
        outcomes(7 if arguments.validation else 10, training=longwatch.TrainingSettings(seed=seed))
        for seed in range(arguments.seeds)
    ]
    rows = []
    for name, folds in (("all", range(1, 11)), ("1-7", range(1, 8)), ("8-10", range(8, 11)))[
        : 1 if arguments.validation else 3
    ]:
        rights = [[right for fold, right in run if fold in folds] for run in runs]
        rows.append((name, len(rights[0]), spread([fmean(run) for run in rights])))
    print_table(("Folds", "Clips", "Accuracy, % (over seeds)"), rows)


if __name__ == "__main__":
    main()
