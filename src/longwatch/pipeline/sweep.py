"""Searching recordings window by window, as `detect` and `find` both do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, groupby, pairwise

import numpy as np

from longwatch.errors import OptionError
from longwatch.events.model import Hypotheses, Model, settle
from longwatch.geometry import centres, sizes
from longwatch.pipeline.findings import Finding
from longwatch.pipeline.library import Library
from longwatch.pipeline.recordings import Recording
from longwatch.places.layout import Layout
from longwatch.places.visits import placed
from longwatch.places.where import Where
from longwatch.spans import Span

SLACK_SECONDS = 2.0
"""Beyond its longest event, how far from a hypothesis the points that bear on it may lie."""


def check_search(command: str, min_score: float | None, where: Where) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise ValueError(f"min_score is a probability, from 0 to 1, not {min_score}.")
    if where.lines:
        raise OptionError(
            f"A line is crossed by moving things, which `scan` follows. Give `{command}` zones."
        )


def sweep(
    library: Library,
    recordings: Sequence[Recording],
    search: Callable[[Recording, Span], Hypotheses],
    reach_seconds: float,
    window_seconds: float,
    least_score: float,
) -> Iterator[tuple[Recording, Hypotheses]]:
    """Each recording's hypotheses. `search` sees `reach_seconds` beyond either end of a window."""
    windows = [(one, core) for one in recordings for core in windows_of(one, reach_seconds, window_seconds)]

    def own(window: tuple[Recording, Span]) -> Hypotheses:
        recording, (start, end) = window
        found = search(recording, (start - reach_seconds, end + reach_seconds))
        return owned(found, (start, end), least_score)

    def searched() -> Iterator[tuple[Recording, Hypotheses]]:
        for done, ((recording, _), found) in enumerate(
            zip(windows, library.runner.map(own, windows), strict=True), 1
        ):
            library.progress("Detecting", done, len(windows))
            yield recording, found

    for recording, parts in groupby(searched(), key=lambda part: part[0]):
        yield recording, joined(part for _, part in parts)


def owned(found: Hypotheses, core: Span, least_score: float) -> Hypotheses:
    """Those whose middles lie in a window's core."""
    middles = centres(found.volumes)[:, 0]
    # Those far under the least score can neither be reported, nor join or suppress one that is.
    return found.where(
        (core[0] <= middles)
        & (middles < core[1])
        & (sizes(found.volumes) > 0).all(axis=1)
        & (found.scores >= 0.2 * least_score)
    )


def joined(parts: Iterable[Hypotheses]) -> Hypotheses:
    return Hypotheses(*map(np.concatenate, zip(*parts, strict=True)))


def longest_seconds_of(model: Model) -> float:
    """The length of the longest hypothesis that it makes."""
    return max(float(detector.modes[..., 3].max()) for detector in model.detectors)


def findings_of(
    found: Hypotheses, labels: Sequence[str], joins: Sequence[bool], least_score: float, layout: Layout
) -> Iterator[Finding]:
    for label, join in enumerate(joins):
        volumes, scores = settle(found, label, join)
        kept = scores >= least_score
        for volume, score in zip(volumes[kept], scores[kept], strict=True):
            for extra in placed(volume, layout):
                yield Finding(labels[label], volume, score, extra)


def windows_of(recording: Recording, reach_seconds: float, window_seconds: float) -> list[Span]:
    """Equal spans that tile a recording, without those in which nothing moved."""
    count = max(1, round(recording.duration_seconds / max(window_seconds, 4 * reach_seconds)))
    edges = np.linspace(0, recording.duration_seconds, count + 1)
    starts, ends = np.sort(np.reshape(recording.described, (-1, 2)), axis=0).T
    begun = np.searchsorted(starts, edges[1:] + reach_seconds)
    over = np.searchsorted(ends, edges[:-1] - reach_seconds, "right")
    return list(compress(pairwise(edges.tolist()), begun > over))
