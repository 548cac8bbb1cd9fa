"""Deciding when to tell of an event. Each look at the recent past finds it anew, and perhaps changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents, enclosure, intersections, ious, sizes
from longwatch.metrics.precision import match_pairs
from longwatch.pipeline.findings import Finding

_TOLERANCE_SECONDS = 1.0
_STALE_SECONDS = 10.0
_PART_SHARE = 0.6
_CUT_SECONDS = 3.0
"""What begins this soon after the horizon may have begun before it."""
_PLACE_COLUMNS = ("zone", "line", "direction")
# So that an instant, such as a crossing, has a volume.
_PADDING = np.array([[-0.5] * 3, [0.5] * 3])


class Outlook(NamedTuple):
    """What one look finds, whether it is over or not.

    Attributes:
        horizon_seconds: Nothing before it is known, so a finding may have begun sooner than it seems.
        whole_seconds: What ended before it may be left out.
        over_seconds: What ended by then is taken to be over.
    """

    findings: list[Finding]
    horizon_seconds: float
    whole_seconds: float
    over_seconds: float


@dataclass(slots=True, eq=False)
class Entry:
    """One event.

    Attributes:
        finding: All that is known of it.
        held: As the last look found it, without the part that has been forgotten.
        told: Its volume when it was last told of.
        event_id: Given by whoever tells of it; `revision` counts the tellings.
        parts: Others that have been told of, and now seem to be parts of it.
    """

    finding: Finding
    held: Finding
    told: Extents | None = None
    event_id: int = 0
    revision: int = 0
    parts: list["Entry"] = field(default_factory=list)

    @property
    def end_seconds(self) -> float:
        return float(self.finding.volume[1, 0])

    @property
    def is_news(self) -> bool:
        if self.told is None or self.parts:
            return True
        return bool(np.abs(self.finding.volume - self.told)[:, 0].max() >= _TOLERANCE_SECONDS)


class Ledger:
    """The events of one unbroken recording that are under way, or may yet go on."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._waiting: list[Entry] = []
        self._over_seconds = -math.inf

    @property
    def first_seconds(self) -> float:
        return min((float(entry.finding.volume[0, 0]) for entry in self._entries), default=math.inf)

    @property
    def next_end_seconds(self) -> float:
        """The earliest end among those that are still to be told of."""
        return min((entry.end_seconds for entry in self._waiting), default=math.inf)

    def enter(self, outlook: Outlook) -> list[Entry]:
        """Returns those that are over and are news, which the caller must tell of."""
        current = [
            self._continued(finding, partner, outlook.horizon_seconds)
            for finding, partner in zip(outlook.findings, self._partners(outlook.findings), strict=True)
        ]
        going_on = set(current)
        # One that was told of, and now seems not to be there, is part of another or may yet come back.
        lost = [
            entry
            for entry in self._entries
            if entry not in going_on and entry.told is not None and entry.end_seconds > outlook.whole_seconds
        ]
        shares = _shares([entry.finding for entry in lost], outlook.findings)
        for part, own in zip(lost, shares if current else (), strict=False):
            if own.max() > _PART_SHARE:
                current[own.argmax()].parts.append(part)
        # An old event can look new once its neighbours are forgotten.
        news = [
            one for one in current if one.is_news and one.end_seconds > self._over_seconds - _STALE_SECONDS
        ]
        due = sorted(
            (one for one in news if one.end_seconds <= outlook.over_seconds), key=lambda one: one.end_seconds
        )
        for entry in due:
            entry.told = entry.finding.volume
        replaced = {part for entry in due for part in entry.parts}
        self._entries = current + [entry for entry in lost if entry not in replaced]
        self._waiting = [one for one in news if one not in due]
        self._over_seconds = outlook.over_seconds
        return due

    def _continued(self, finding: Finding, partner: int, horizon_seconds: float) -> Entry:
        if partner < 0:
            return Entry(finding, finding)
        entry, volume = self._entries[partner], finding.volume
        if volume[0, 0] < horizon_seconds + _CUT_SECONDS:
            volume = enclosure(np.array([entry.finding.volume, volume]))
        entry.finding, entry.held, entry.parts = finding._replace(volume=volume), finding, []
        return entry

    def _partners(self, findings: Sequence[Finding]) -> list[int]:
        held = [entry.held for entry in self._entries]
        found, known = np.nonzero(np.maximum(_shares(findings, held), _shares(held, findings).T) > 0.3)
        new, old = _volumes(findings), _volumes(held)
        # When a thing sets off after a rest, the whole goes on as its arrival, which has been told of.
        told = np.array([entry.told is not None for entry in self._entries], np.bool_)
        resumes = told & (np.abs(new[:, None, 0, 0] - old[:, 0, 0]) < _TOLERANCE_SECONDS)
        affinities = (ious(new, old) + resumes)[found, known]
        return list(match_pairs(found, known, affinities, np.zeros(len(findings))))


def _volumes(findings: Sequence[Finding]) -> Extents:
    return np.asarray(np.reshape([finding.volume for finding in findings], (-1, 2, 3)) + _PADDING)


def _shares(findings: Sequence[Finding], others: Sequence[Finding]) -> NDArray[np.float64]:
    """How much of each finding lies in each other one of its kind."""
    kinds, other_kinds = (np.array([_kind(one) for one in some], np.int64) for some in (findings, others))
    volumes = _volumes(findings)
    shares = intersections(volumes, _volumes(others)) / sizes(volumes).prod(axis=1)[:, None]
    return np.asarray(shares * (kinds[:, None] == other_kinds))


def _kind(finding: Finding) -> int:
    return hash((finding.label, *map(finding.extra.get, _PLACE_COLUMNS)))
