"""The learning curve: clip accuracy on UT-Interaction set 1 from a few examples a class, drawn from other folds."""

import random
from collections.abc import Iterator
from statistics import fmean

from benchmarks.common import N_DRAWS, by_label, parser, print_table, require_data, spread
from benchmarks.interactions import outcomes
from longwatch import Event


def drawn(n_examples: int, draw: int, last_fold: int) -> list[tuple[int, bool]]:
    rng = random.Random(draw)

    def choose(rows: list[Event]) -> list[Event]:
        return [row for ours in by_label(rows) for row in rng.sample(ours, min(n_examples, len(ours)))]

    return outcomes(last_fold, choose)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--examples", type=int, nargs="+", default=(2, 3, 5, 7))
    options.add_argument("--validation", action="store_true", help="use folds 1-7 only, for tuning")
    arguments = options.parse_args()
    require_data()

    def rows() -> Iterator[list[object]]:
        for n_examples in arguments.examples:
            runs = [drawn(n_examples, draw, 7 if arguments.validation else 10) for draw in range(N_DRAWS)]
            late = [[right for fold, right in run if fold > 7] for run in runs]
            yield [
                n_examples,
                spread([fmean(right for _, right in run) for run in runs]),
                spread(list(map(fmean, late))) if late[0] else "",
            ]

    print_table(("Examples a class", "Accuracy, % (over draws)", "Folds 8-10 alone"), rows())


if __name__ == "__main__":
    main()
