"""Falls at the default least score, leaving one subject out. Each model also searches two scenes without falls."""

from typing import NamedTuple

import longwatch
from benchmarks.common import DATA, INDEX, N_DRAWS, PLAZA, parser, print_table, require_data

SCENES = (DATA / "scenes" / "one_by_one.mp4", PLAZA)
_MOST_LATE_SECONDS = 1.5


class Outcome(NamedTuple):
    """False alarms are added up over the models of all subjects."""

    n_falls: int
    n_found: int
    n_false_in_daily_life: int
    n_false_in_scenes: int
    n_others_in_fall_clips: int


def outcome(seed: int) -> Outcome:
    rows = longwatch.read_labels(DATA / "falls" / "labels.csv").events
    found = []
    for subject in sorted({row.extra["fold"] for row in rows}):
        videos = [row.video for row in rows if row.extra["fold"] == subject]
        taught = [row for row in rows if row.video not in videos]
        model = longwatch.train(taught, training=longwatch.TrainingSettings(seed=seed), index=INDEX)
        found += longwatch.detect(model, [*videos, *SCENES], index=INDEX)
    starts = {row.video: row.start_seconds for row in rows if row.label}
    in_falls = [event for event in found if event.video in starts]
    hit = {one.video for one in in_falls if abs(one.start_seconds - starts[one.video]) <= _MOST_LATE_SECONDS}
    n_in_scenes = sum(event.video in SCENES for event in found)
    return Outcome(
        len(starts), len(hit), len(found) - len(in_falls) - n_in_scenes, n_in_scenes, len(in_falls) - len(hit)
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, default=N_DRAWS)
    seeds = range(options.parse_args().seeds)
    require_data()
    print_table(
        ("Seed", "Falls", "Found", "False: daily life", "False: two scenes", "Others in the fall clips"),
        ([seed, *outcome(seed)] for seed in seeds),
    )


if __name__ == "__main__":
    main()
