"""Likely slips of typing, which leave a table sound and its meaning wrong."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from longwatch.errors import LabelError
from longwatch.labels.cells import NO_VALUE, parse_seconds
from longwatch.labels.names import ask_if_misspelt
from longwatch.types import Event
from longwatch.wording import counted

_DASH = re.compile(r"\s*(?:[-\u2013\u2014]|to)\s*")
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


def unread_times(rows: Sequence[Event]) -> Iterator[str]:
    """A message if no row has times, and a further column or two side by side look like a start and an end."""
    labelled = [row for row in rows if row.label]
    if not labelled or any(row.start_seconds is not None for row in rows):
        return
    names = [name for name in labelled[0].extra if name not in ("fold", "subject")]
    for name in names:
        if all(_is_range(*_DASH.split(row.extra.get(name, ""))) for row in labelled):
            yield (
                f"Each row stands for its whole video. If the column {name!r} holds times, "
                "split it into two named start and end."
            )
            return
    for first, second in pairwise(names):
        if all(_is_range(row.extra.get(first, ""), row.extra.get(second, "")) for row in labelled):
            yield (
                f"Each row stands for its whole video. If the columns {first!r} and {second!r} are times, "
                "name them start and end."
            )
            return


def empty_words(rows: Iterable[Event]) -> Iterator[str]:
    """A message for each label that a person may have meant as none."""
    for label in sorted({row.label for row in rows if row.label and row.score is None}):
        if label.lower() in NO_VALUE:
            yield f"{label!r} is taken for a class. To say that nothing happens, leave the label empty."


def _is_range(*cells: str) -> bool:
    try:
        start, end = (parse_seconds(cell, "", frozenset(".,")) for cell in cells)
    except (LabelError, ValueError):  # the second if they are not two
        return False
    return start is not None and end is not None and start < end
