"""A camera's consecutive files as one timeline."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from longwatch.features.points import POINT, Points
from longwatch.geometry import Extents
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.motion.things import Thing
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Library, PackedPoints
from longwatch.places.layout import Layout
from longwatch.spans import Span

_SLIVER_SECONDS = 0.5 / STEPS_PER_SECOND
_MILLISECOND = 0.001


class JoinedPoints(NamedTuple):
    """The packed points of consecutive files, each with the seconds at which its file starts."""

    parts: list[tuple[PackedPoints, float]]

    def unpack(self) -> Points:
        """In time order."""
        found = [np.empty(0, POINT)]
        for packed, offset_seconds in self.parts:
            found.append(packed.unpack())
            found[-1]["step"] += round(offset_seconds * STEPS_PER_SECOND)
        joined = np.concatenate(found)
        return joined[np.argsort(joined["step"], kind="stable")] if len(found) > 2 else joined


class Recording:
    """Files of one picture size, end to end.

    Each begins on a whole step, so that no step holds frames of two files. The timeline is therefore a
    little longer than the files; results are given in each file's own time, where that does not show.
    """

    def __init__(self, parts: Sequence[Footage], layout: Layout) -> None:
        self.parts, self.layout = parts, layout
        lengths = (math.ceil(round(part.duration_seconds * STEPS_PER_SECOND, 3)) for part in parts[:-1])
        self.offsets_seconds = [step / STEPS_PER_SECOND for step in accumulate(lengths, initial=0)]
        self.duration_seconds = self.offsets_seconds[-1] + parts[-1].duration_seconds

    def is_brief(self) -> bool:
        """Whether following its things is too little work to be worth a thread."""
        return self.duration_seconds < 120

    @property
    def limits(self) -> Extents:
        """The whole of it, as a volume."""
        return np.array(
            [[0, 0, 0], [self.duration_seconds, self.layout.height_px, self.layout.width_px]], np.float64
        )

    @property
    def described(self) -> list[Span]:
        """The spans that hold points."""
        return [
            (start + offset_seconds, end + offset_seconds)
            for part, offset_seconds in zip(self.parts, self.offsets_seconds, strict=True)
            for _, (start, end), _ in part.point_keys
        ]

    def things(self, library: Library) -> Iterator[Thing]:
        """Follow what moves, and note in each file when something did."""
        for thing in library.things(list(zip(self.parts, self.offsets_seconds, strict=True))):
            span = int(thing.steps[0]) / STEPS_PER_SECOND, (int(thing.steps[-1]) + 1) / STEPS_PER_SECOND
            for number, own in self.split(span):
                if (busy := self.parts[number].busy) is not None:
                    busy.append(own)
            yield thing

    def packed_points(self, library: Library, span: Span) -> JoinedPoints:
        """The indexed points within a span."""
        return JoinedPoints(
            [
                (
                    library.packed_points(footage, (span[0] - offset_seconds, span[1] - offset_seconds)),
                    offset_seconds,
                )
                for footage, offset_seconds in self.parts_within(span)
            ]
        )

    def parts_within(self, span: Span) -> list[tuple[Footage, float]]:
        """The files that a span reaches, each with the seconds at which it starts."""
        return [(self.parts[number], self.offsets_seconds[number]) for number in self._reached(span)]

    def split(self, span: Span) -> list[tuple[int, Span]]:
        """The numbers of the files that a span lies in, each with its share in the file's own time.

        A file owns [start, end), so an instant on a boundary belongs to the later one.
        """
        shares = []
        for number in self._reached(span):
            end_seconds = self.parts[number].duration_seconds
            start, end = (max(seconds - self.offsets_seconds[number], 0.0) for seconds in span)
            start = min(start, max(end_seconds - _MILLISECOND, 0.0))
            shares.append((number, (start, start if span[0] == span[1] else min(end, end_seconds))))
        return [share for share in shares if share[1][1] - share[1][0] >= _SLIVER_SECONDS] or shares[:1]

    def _reached(self, span: Span) -> range:
        first = max(bisect_right(self.offsets_seconds, span[0]) - 1, 0)
        return range(first, max(bisect_left(self.offsets_seconds, span[1]), first + 1))
