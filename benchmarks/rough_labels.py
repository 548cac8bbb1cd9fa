"""Composite footage, taught from labels as people give them: loose, without boxes, or with events unmarked."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import longwatch
from benchmarks.common import INDEX, N_DRAWS, by_label, composites, parser, print_table, spread
from benchmarks.composite import Run, calibration_error, pooled
from longwatch import Event

Spoil = Callable[[Sequence[Event], random.Random], list[Event]]

_MOST_ERROR_SECONDS = 0.7


def exact(rows: Sequence[Event], _: random.Random) -> list[Event]:
    return list(rows)


def loose(rows: Sequence[Event], rng: random.Random) -> list[Event]:
    def off(seconds: float) -> float:
        return max(seconds + rng.uniform(-_MOST_ERROR_SECONDS, _MOST_ERROR_SECONDS), 0)

    return [
        replace(row, box=None, start_seconds=off(row.start_seconds), end_seconds=off(row.end_seconds))
        for row in rows
    ]


def half(rows: Sequence[Event], rng: random.Random) -> list[Event]:
    return [row for ours in by_label(rows) for row in rng.sample(ours, (len(ours) + 1) // 2)]


def half_and_cut_out(rows: Sequence[Event], rng: random.Random) -> list[Event]:
    """The same half. The others are given as unchecked guesses, and the rest of the video as checked."""
    marked = half(rows, rng)
    unmarked = [replace(row, score=0.5) for row in rows if row not in marked]
    return [*marked, *unmarked, Event(video=rows[0].video, label="")]


LABELS: dict[str, Spoil] = {
    "Exact": exact,
    "No boxes, times off by up to 0.7 s": loose,
    "Half marked, the others cut out": half_and_cut_out,
    "Half marked": half,
}


def run(spoil: Spoil, draw: int, train: Path, test: Path) -> Run:
    rows = spoil(
        longwatch.read_labels(train.with_suffix(".csv")).events, random.Random(f"{draw} {train.name}")
    )
    model = longwatch.train(rows, training=longwatch.TrainingSettings(seed=draw), index=INDEX)
    return test.with_suffix(".csv"), longwatch.detect(model, test, min_score=0, index=INDEX)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--draws", type=int, default=N_DRAWS)
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    arguments = options.parse_args()
    pairs = composites(validation=arguments.validation)

    def figures(spoil: Spoil) -> list[str]:
        draws = [
            [run(spoil, draw, train, test) for _, train, test in pairs] for draw in range(arguments.draws)
        ]
        late = [
            [one for one, (folds, _, _) in zip(runs, pairs, strict=True) if min(folds) > 7] for runs in draws
        ]
        return [
            *(
                spread([pooled(runs).mean.spacetime_ap[0.125] for runs in chosen]) if chosen[0] else ""
                for chosen in (draws, late)
            ),
            " / ".join(f"{calibration_error(chain(*draws), least):.3f}" for least in (0, 0.1)),
        ]

    print_table(
        ("Labels", "mAP at IoU 1/8 (over draws)", "Folds 8-10 alone", "Calibration error: all / from 0.1"),
        ([name, *figures(spoil)] for name, spoil in LABELS.items()),
    )


if __name__ == "__main__":
    main()
