"""Search by example on composite footage. The examples are drawn from a video of other people and passers-by."""

import math
import random
import subprocess
import sys
import timeit
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean, median

import longwatch
from benchmarks.common import (
    INDEX,
    N_DRAWS,
    WORK,
    by_label,
    composites,
    parser,
    print_machine,
    print_table,
    spread,
)
from benchmarks.composite import Run, calibration_error, pooled


def run(n_examples: int, boxed: bool, draw: int, source: Path, test: Path) -> Run:
    rng = random.Random(f"{draw} {source.name}")
    rows = longwatch.read_labels(source.with_suffix(".csv")).events
    like = [
        row if boxed else replace(row, box=None)
        for ours in by_label(rows)
        for row in rng.sample(ours, n_examples)
    ]
    events = []
    for ours in by_label(like):
        with suppress(longwatch.LabelError):  # an example in which no movement was seen finds nothing
            events += longwatch.find(test, ours, min_score=0, index=INDEX)
    return test.with_suffix(".csv"), longwatch.Results(tuple(events))


def mean_precision(runs: list[Run]) -> float:
    """Each search is ranked on its own."""
    return fmean(pooled([one]).mean.spacetime_ap[0.125] for one in runs)


def time_it(source: Path, test: Path) -> None:
    like = longwatch.read_labels(source.with_suffix(".csv")).events[0]
    text = f"{source}@{like.start_seconds}-{like.end_seconds}@{','.join(f'{px:g}' for px in like.box)}"
    index = WORK / "find-index"
    unit_seconds = longwatch.find(test, like, index=index).account[0].duration_seconds

    def rows() -> Iterator[list[object]]:
        for hours in (1, 10):
            # Links to one video: each is searched in full, but only one has to be indexed.
            folder = WORK / f"find-{hours}"
            if not folder.is_dir():
                folder.mkdir()
                for copy in range(math.ceil(hours * 3600 / unit_seconds)):
                    (folder / f"{copy}.mp4").hardlink_to(test)
            seen_hours = longwatch.find(folder, like, index=index).totals.read_seconds / 3600
            command = [
                sys.executable,
                "-m",
                "longwatch",
                "find",
                folder,
                "--like",
                text,
                "--index",
                index,
                "-q",
            ]
            runs = (
                partial(longwatch.find, folder, like, index=index),
                partial(subprocess.run, command, check=True, capture_output=True),
            )
            yield [
                f"{seen_hours:.2f}",
                *(
                    f"{median(timeit.repeat(one, number=1, repeat=3 if hours == 1 else 1)) / seen_hours:.2f}"
                    for one in runs
                ),
            ]

    print_machine()
    print_table(("Hours", "Seconds an hour, in Python", "As a command"), rows())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--draws", type=int, default=N_DRAWS)
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    options.add_argument("--speed", action="store_true", help="time it instead, on an hour of such footage")
    arguments = options.parse_args()
    warnings.simplefilter("ignore", longwatch.LabelWarning)  # that a box was guessed
    pairs = composites(validation=arguments.validation)
    if arguments.speed:
        return time_it(pairs[0][1], pairs[-1][1])

    def figures(n_examples: int, boxed: bool) -> list[object]:
        draws = [
            [run(n_examples, boxed, draw, *pair[1:]) for pair in pairs] for draw in range(arguments.draws)
        ]
        return [
            n_examples,
            "yes" if boxed else "no",
            spread([mean_precision(runs) for runs in draws]),
            spread([mean_precision(runs[-2:]) for runs in draws]),
            f"{calibration_error(chain(*draws), 0.1):.3f}",
        ]

    return print_table(
        (
            "Examples",
            "Boxes",
            "mAP at IoU 1/8 (over draws)",
            "The last folds alone",
            "Calibration error from 0.1",
        ),
        (figures(*case) for case in ((1, True), (1, False), (3, False))),
    )


if __name__ == "__main__":
    main()
