"""Keeping apart the names, and the spans, that a format does not let meet."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from longwatch.spans import Span


class UniqueNames:
    """Hands out names that differ in more than case, by numbering those that were taken."""

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()

    def take(self, stem: str, ending: str = "") -> str:
        name = wanted = stem + ending
        while self._taken[name.casefold()]:
            self._taken[wanted.casefold()] += 1
            name = f"{stem}-{self._taken[wanted.casefold()]}{ending}"
        self._taken[name.casefold()] = 1
        return name


class Lanes:
    """Numbers spans, given in order of their starts, so that those of one kind and number never overlap."""

    def __init__(self) -> None:
        self._ends: Mapping[Hashable, list[tuple[float, int]]] = defaultdict(list)

    def take(self, kind: Hashable, span: Span) -> int:
        ends = self._ends[kind]
        lane = heapq.heappop(ends)[1] if ends and ends[0][0] <= span[0] else len(ends) + 1
        heapq.heappush(ends, (span[1], lane))
        return lane
