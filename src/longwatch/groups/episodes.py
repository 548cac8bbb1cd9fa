"""From each second's groups to events: following a group, smoothing its scores, and naming its members."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.geometry import Extents, enclosure
from longwatch.groups.moments import MEMORY_SECONDS
from longwatch.metrics.precision import match_pairs

MEMBER_COLUMNS = ("members", "attention", "member_boxes")
OPENING_SCORE, _CLOSING_SCORE, _FAINTEST_SCORE = 0.6, 0.4, 0.05
_SMOOTHING_SECONDS, _STEADY_SECONDS = 3.0, 5.0
_MEMBER_SHARE = 0.4
_LEAST_SHARED = 0.3


class Verdict(NamedTuple):
    """One group in one second: its people, its probability of each class, and who that rests on."""

    start_seconds: float
    names: list[str]
    boxes: Extents
    probabilities: NDArray[np.float64]
    attention: NDArray[np.float32]


class Episode(NamedTuple):
    """A group's event. `columns` are `members`, `attention` and `member_boxes`, by falling attention."""

    label: int
    volume: Extents
    score: float
    columns: dict[str, str]


def follow_groups(
    seconds: Iterable[Sequence[Verdict]], gap_seconds: float = MEMORY_SECONDS
) -> Iterator[list[Verdict]]:
    """Yield each group's verdicts once it has broken up. A group goes on in whichever shares most of its people."""
    chains: list[list[Verdict]] = []
    for verdicts in seconds:
        now = verdicts[0].start_seconds
        yield from (chain for chain in chains if now - chain[-1].start_seconds > gap_seconds)
        chains = [chain for chain in chains if now - chain[-1].start_seconds <= gap_seconds]
        # One too small for any class is passed over, so that a pair that is split for a moment goes on.
        possible = [verdict for verdict in verdicts if verdict.probabilities.any()]
        for verdict, old in zip(possible, _continued(possible, chains), strict=True):
            chain = chains[old] if old >= 0 else []
            # What has long looked like nothing is let go, so that a figure that stands for days costs no memory.
            if any(one.probabilities.max() >= _FAINTEST_SCORE for one in (*chain[-3:], verdict)):
                chain.append(verdict)
                chains += [] if old >= 0 else [chain]
    yield from chains


def _continued(verdicts: Sequence[Verdict], chains: Sequence[Sequence[Verdict]]) -> NDArray[np.intp]:
    """The chain that each verdict goes on with, or -1. In a near tie the longer chain wins."""
    shares = np.zeros((len(verdicts), len(chains)))
    for old, chain in enumerate(chains):
        lately = {name for verdict in chain[-3:] for name in verdict.names}
        for new, verdict in enumerate(verdicts):
            if shared := lately.intersection(verdict.names):
                shares[new, old] = len(shared) / len(lately.union(verdict.names)) + 1e-3 * min(
                    len(chain), 100
                )
    allowed = np.nonzero(shares > _LEAST_SHARED)
    return match_pairs(allowed[0], allowed[1], shares[allowed], np.zeros(len(verdicts)))


def episodes_of(chain: Sequence[Verdict], least_seconds: NDArray[np.floating]) -> Iterator[Episode]:
    """Each run above the closing score, and each fainter run that holds none, for the ranked list."""
    times = np.array([verdict.start_seconds for verdict in chain])
    probabilities = np.array([verdict.probabilities for verdict in chain])
    smoothed = _running_mean(times, probabilities, _SMOOTHING_SECONDS)
    if 2 * least_seconds.min() >= _STEADY_SECONDS:
        # A pause in a talk does not make it a queue. Where no class is brief, which one it is gets a longer look
        # than whether it is any, and the ends stay sharp.
        steady = _running_mean(times, probabilities, _STEADY_SECONDS)
        smoothed = (
            smoothed.sum(axis=1, keepdims=True) * steady / steady.sum(axis=1, keepdims=True).clip(1e-12)
        )
    for label, scores in enumerate(smoothed.T):
        faint = [run for run in _runs(scores >= _FAINTEST_SCORE) if scores[run].max() < _CLOSING_SCORE]
        for run in _runs(scores >= _CLOSING_SCORE) + faint:
            # Its better half, since its ends are low by definition. One that is too brief is a doubtful guess.
            score = np.sort(scores[run])[(run.stop - run.start) // 2 :].mean()
            brief = times[run][-1] + 1 - times[run][0] < least_seconds[label]
            yield episode_of(chain[run], label, float(score / 2 if brief else score))


def episode_of(verdicts: Sequence[Verdict], label: int, score: float) -> Episode:
    """Its members are those who are in it for much of its time; its box is round all their places."""
    seen = defaultdict(list)
    for verdict in verdicts:
        for name, box, share in zip(verdict.names, verdict.boxes, verdict.attention, strict=True):
            seen[name].append((box, share))
    least = _MEMBER_SHARE * max(map(len, seen.values()))
    members = {name: own for name, own in seen.items() if len(own) >= least}
    weights = {name: float(np.mean([share for _, share in own])) for name, own in members.items()}
    order, total = sorted(members, key=lambda name: -weights[name]), sum(weights.values())
    boxes = np.array([box for own in members.values() for box, _ in own])
    volume = np.column_stack([(verdicts[0].start_seconds, verdicts[-1].start_seconds + 1), enclosure(boxes)])
    middles = (members[name][len(members[name]) // 2][0] for name in order)
    columns = (
        " ".join(order),
        " ".join(f"{weights[name] / total:.3f}" for name in order),
        " ".join("{1:.0f}:{0:.0f}:{3:.0f}:{2:.0f}".format(*low, *(high - low)) for low, high in middles),
    )
    return Episode(label, volume, score, dict(zip(MEMBER_COLUMNS, columns, strict=True)))


def _running_mean(
    times_seconds: NDArray[np.float64], rows: NDArray[np.float64], window_seconds: float
) -> NDArray[np.float64]:
    sums = np.cumsum([np.zeros(rows.shape[1]), *rows], axis=0)
    firsts, stops = (
        np.searchsorted(times_seconds, times_seconds + way * window_seconds / 2) for way in (-1, 1)
    )
    return np.asarray((sums[stops] - sums[firsts]) / (stops - firsts)[:, None])


def _runs(flags: NDArray[np.bool_]) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))
