"""Likely slips of typing, which leave a table sound and its counts wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator

from longwatch.labels.names import ask_if_misspelt
from longwatch.types import Event
from longwatch.wording import counted

_MOST_CLASSES = 200
"""Beyond this the labels are free text, and comparing each with each is slow."""


def likely_slips(rows: Iterable[Event]) -> Iterator[str]:
    """A message for each, among the rows that a person gave."""
    typed = [row for row in rows if row.label and row.score is None and row.verdict != "no"]
    counts, firsts = Counter(row.label for row in typed), dict[Event, int]()
    # Two instants within one second look alike, so a repeat cannot simply be dropped.
    if repeats := [row for number, row in enumerate(typed) if firsts.setdefault(row, number) != number]:
        yield (
            f"{repeats[0].origin or repeats[0].video}: repeats an earlier row, and is counted again "
            f"({counted(len(repeats), 'row')} in all). Delete it if it is the same event."
        )
    for row in typed if len(counts) <= _MOST_CLASSES else ():
        if counts[row.label] == 1 and (question := ask_if_misspelt(row.label, counts)):
            yield f"{row.origin or row.video}: {row.label!r} is counted as a class of its own.{question}"
