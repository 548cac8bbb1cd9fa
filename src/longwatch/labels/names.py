"""Names that differ only in how they were typed."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

from longwatch.types import Event


def fold(name: str) -> str:
    """What remains of a name without its case, spacing, full stop and choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".") or name


def unify_labels(events: Iterable[Event], *, like: Iterable[Event] = ()) -> tuple[Event, ...]:
    """Give `Fall` and `fall` one spelling: that in `like`, else the commonest, else the plainest."""
    events = tuple(events)
    counts = Counter(event.label for event in events)
    ranked = sorted(counts, key=lambda label: (counts[label], label.isascii(), -len(label), label))
    best = {fold(label): label for label in [*ranked, *sorted({event.label for event in like})]}
    spelling = {label: best[fold(label)] for label in counts}
    return tuple(e if spelling[e.label] == e.label else replace(e, label=spelling[e.label]) for e in events)


def ask_if_misspelt(label: str, counts: Counter[str]) -> str:
    """A sentence to add to a message, if a commoner label looks like this one; else nothing."""
    commoner = [other for other, count in counts.items() if count > counts[label]]
    return "".join(f" Is it a misspelling of {one!r}?" for one in get_close_matches(label, commoner, 1, 0.8))
