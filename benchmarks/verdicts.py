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
from benchmarks.common import INDEX, by_label, composites, parser, print_table
from benchmarks.composite import pooled
from longwatch import Event, Results
from longwatch.geometry import Extents, ious, volume_of
from longwatch.review.catalog import Catalog, Filter, Standing
from longwatch.review.learning import Searcher
from longwatch.review.verdicts import id_of

N_VERDICTS = 40
_SEARCHER = Searcher(when=longwatch.When(), index=INDEX)


def volumes(events: Sequence[Event]) -> Extents:
    return np.array([volume_of(event.start_seconds, event.end_seconds, event.box) for event in events])


def offered(found: Results, rows: dict[str, Event], shuffler: random.Random | None) -> Iterator[Event]:
    """Down the page's list, passing over what verdicts have answered meanwhile, as the page does."""
    catalog = Catalog(found.account, found.events, (), (), lambda _: None)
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
        found = _SEARCHER.learn([video], list(rows.values()), None)[1]
        for _, guess in zip(range(N_VERDICTS // n_rounds), offered(found, rows, shuffler), strict=False):
            overlaps = ious(volumes([guess]), volumes(truth))[0]
            if overlaps.max() < 1 / 8:
                rows[id_of(guess)] = replace(guess, verdict="no")
            elif (true := truth[overlaps.argmax()]) not in known:
                known.add(true)
                rows[id_of(guess)] = replace(guess, label=true.label, verdict="yes")
    return list(rows.values())


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--rounds", type=int, default=2, choices=(1, 2, 4, 5, 8), help="how often Train is pressed"
    )
    options.add_argument("--draw", type=int, default=0, help="the seed that draws the first examples")
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    arguments = options.parse_args()

    def figures(name: str) -> list[str]:
        runs, n_examples = [], []
        for _, video, test in (pairs := composites(validation=arguments.validation)):
            truth = longwatch.read_labels(video.with_suffix(".csv")).events
            rng = random.Random(f"{arguments.draw} {video.name}")
            rows = list(truth) if name == "All labels" else [rng.choice(ours) for ours in by_label(truth)]
            if "order" in name:
                rows = judged(video, truth, rows, arguments.rounds, rng if "random" in name else None)
            n_examples.append(sum(row.verdict != "no" for row in rows))
            runs.append((test.with_suffix(".csv"), _SEARCHER.learn([test], rows, None)[1]))
        late = [run for run, (folds, _, _) in zip(runs, pairs, strict=True) if min(folds) > 7]
        precisions = (
            f"{100 * pooled(some).mean.spacetime_ap[0.125]:.1f}" if some else "" for some in (runs, late)
        )
        return [name, f"{np.mean(n_examples):.1f}", *precisions]

    names = (
        "One example a class",
        "40 verdicts in the page's order",
        "40 verdicts in random order",
        "All labels",
    )
    print_table(("Labels", "Examples", "mAP at IoU 1/8", "Folds 8-10 alone"), map(figures, names))


if __name__ == "__main__":
    main()
