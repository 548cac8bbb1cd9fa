"""Wheels in a crowd, taught from times alone: one frame AUC, pooled over four folds of UCSD Ped2's test clips."""

import numpy as np
from scipy.stats import mannwhitneyu

import longwatch
from benchmarks.common import DATA, INDEX, N_DRAWS, parser, print_table, require_data, spread

_FPS = 10


def frame_auc(seed: int) -> float:
    rows = longwatch.read_labels(DATA / "walkway" / "labels.csv").events
    positive, negative = [], []
    for fold in sorted({row.extra["fold"] for row in rows}):
        taught = [row for row in rows if row.extra["fold"] != fold]
        model = longwatch.train(taught, training=longwatch.TrainingSettings(seed=seed), index=INDEX)
        for row in (row for row in rows if row.extra["fold"] == fold):
            found = longwatch.detect(model, row.video, min_score=0, index=INDEX)
            for seconds in (np.arange(round(found.account[0].duration_seconds * _FPS)) + 0.5) / _FPS:
                score = max(
                    (one.score for one in found if one.start_seconds <= seconds < one.end_seconds), default=0
                )
                (positive if row.start_seconds <= seconds < row.end_seconds else negative).append(score)
    return float(mannwhitneyu(positive, negative).statistic) / len(positive) / len(negative)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=N_DRAWS)
    seeds = range(options.parse_args().seeds)
    require_data()
    print_table(("Clips", "Frame AUC, % (over seeds)"), [(12, spread([frame_auc(seed) for seed in seeds]))])


if __name__ == "__main__":
    main()
