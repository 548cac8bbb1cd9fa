"""From one example a class, on composite footage: 40 verdicts in the review page's order, against other labels.

The truth stands in for the person. It accepts, or renames, a guess that meets a true event at IoU 1/8, and keeps
the guess's own times and box. It rejects the others. A second guess at an event that it has accepted already
uses up a verdict, and teaches nothing. Models are scored on other footage, with other people.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import longwatch
from benchmarks.common import INDEX, by_label, composites, parser, print_table, spread
from benchmarks.composite import Run, pooled, volumes
from longwatch import Event
from longwatch.geometry import ious
from longwatch.review.catalog import Catalog, Filter, Standing
from longwatch.review.learning import Searcher
from longwatch.review.verdicts import id_of

N_VERDICTS = 40
LABELS = {
    "page": "40 verdicts in the page's order",
    "all": "All labels",
    "random": "40 verdicts in random order",
    "one": "One example a class",
}
_SEARCHER = Searcher(when=longwatch.When(), index=INDEX)


def offered(video: Path, rows: dict[str, Event], shuffler: random.Random | None) -> Iterator[Event]:
    """Press Train, and go down To check, passing over what verdicts have answered meanwhile, as the page does."""
    syllabus = _SEARCHER.syllabus(list(rows.values()))
    found, similar = (
        _SEARCHER.learn([video], syllabus, None)[1],
        _SEARCHER.overlooked([video], syllabus, None),
    )
    catalog = Catalog(found.account, found.events, similar.events, (), lambda _: None)
    listed = Standing(catalog, rows).listed(Filter(view="check"))[0].events.tolist()
    if shuffler:
        shuffler.shuffle(listed)
    answered: set[str] = set()
    for guess in listed:
        if id_of(guess) not in answered:
            yield guess
            answered.update(Standing(catalog, rows).answered_by(id_of(guess)))


def judged(
    video: Path, truth: Sequence[Event], first: Sequence[Event], n_rounds: int, shuffler: random.Random | None
) -> list[Event]:
    """The label file after the verdicts, with Train pressed before each round of them."""
    rows, known = {id_of(row): row for row in first}, set(first)
    for _ in range(n_rounds):
        for _, guess in zip(range(N_VERDICTS // n_rounds), offered(video, rows, shuffler), strict=False):
            overlaps = ious(volumes([guess]), volumes(truth))[0]
            if overlaps.max() < 1 / 8:
                rows[id_of(guess)] = replace(guess, verdict="no")
            elif (true := truth[overlaps.argmax()]) not in known:
                known.add(true)
                rows[id_of(guess)] = replace(guess, label=true.label, verdict="yes")
    return list(rows.values())


def run(kind: str, draw: int, n_rounds: int, video: Path, test: Path) -> tuple[int, Run]:
    """The number of examples, and what they find."""
    truth = longwatch.read_labels(video.with_suffix(".csv")).events
    rng = random.Random(f"{draw} {video.name}")
    rows = list(truth) if kind == "all" else [rng.choice(ours) for ours in by_label(truth)]
    if kind in ("page", "random"):
        rows = judged(video, truth, rows, n_rounds, rng if kind == "random" else None)
    found = _SEARCHER.learn([test], _SEARCHER.syllabus(rows), None)[1]
    return sum(row.verdict != "no" for row in rows), (test.with_suffix(".csv"), found)


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--rounds", type=int, default=2, choices=(1, 2, 4, 5, 8), help="how often Train is pressed"
    )
    options.add_argument("--draws", type=int, default=3, help="of the first examples")
    options.add_argument("--only", nargs="+", choices=LABELS, default=LABELS, help="the rows to measure")
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    arguments = options.parse_args()
    pairs = composites(validation=arguments.validation)
    late = [number for number, (folds, _, _) in enumerate(pairs) if min(folds) > 7]

    def figures(kind: str) -> list[str]:
        draws = [
            [run(kind, draw, arguments.rounds, *pair[1:]) for pair in pairs]
            for draw in range(1 if kind == "all" else arguments.draws)
        ]
        precisions = (
            spread([pooled([runs[n][1] for n in some]).mean.spacetime_ap[0.125] for runs in draws])
            if some
            else ""
            for some in (range(len(pairs)), late)
        )
        return [LABELS[kind], f"{np.mean([count for runs in draws for count, _ in runs]):.1f}", *precisions]

    print_table(
        ("Labels", "Examples", "mAP at IoU 1/8 (over draws)", "Folds 8-10 alone"),
        map(figures, arguments.only),
    )


if __name__ == "__main__":
    main()
