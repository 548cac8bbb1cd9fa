"""NIST's ActEV measures for one class, after the protocol ActEV_SDL_V2, in seconds instead of frames."""

from typing import NamedTuple

import numpy as np

from longwatch.metrics.overlap import Pairs
from longwatch.metrics.precision import Floats, Indices, Mask, count_kept, thresholds_of
from longwatch.metrics.spans import depths, lengths, settle, without

_VIDEOS_PER_BATCH = 16


class Tradeoff(NamedTuple):
    """Misses against false alarms, from the highest threshold down. Without truths there is no `p_miss`."""

    false_alarms: Floats
    p_miss: Floats | None

    def p_miss_at(self, limit: float) -> float:
        """Interpolated; 1 before the first point, and so throughout without truths, as NIST has it."""
        if self.p_miss is None or not len(self.p_miss):
            return 1.0
        return float(np.interp(limit, self.false_alarms, self.p_miss, left=1))

    def naudc(self, limit: float) -> float | None:
        """The mean of Pmiss from 0 to `limit` false alarms, sloping from (0, 1) to the first point."""
        if self.p_miss is None:
            return None
        x, y = np.append(0, self.false_alarms), np.append(1, self.p_miss)
        inside = x <= limit
        area = np.trapezoid(np.append(y[inside], np.interp(limit, x, y)), np.append(x[inside], limit))
        return float(area / limit)


def tradeoffs(pairs: Pairs, seen: Floats) -> tuple[Tradeoff | None, Tradeoff | None]:
    """Pmiss against Tfa, and against Rfa, over the `seen` spans; None where the divisor is zero."""
    scores, thresholds = pairs.found.scores, thresholds_of(pairs.found.scores)
    aligned = _align(pairs)
    p_miss = 1 - count_kept(scores[aligned], thresholds) / len(pairs.truth) if len(pairs.truth) else None

    def tradeoff(amounts: Floats, divisor: float) -> Tradeoff | None:
        # Rounded, because the curve may step exactly at a limit.
        return Tradeoff(np.round(amounts / divisor, 12), p_miss) if round(divisor, 6) > 0 else None

    excess_seconds = np.cumsum(_excess_seconds(pairs, seen))[count_kept(scores, thresholds) - 1]
    return (
        tradeoff(excess_seconds, float(lengths(without(seen, pairs.truth.spans)).sum())),
        tradeoff(count_kept(scores[~aligned], thresholds) * 60.0, float(lengths(seen).sum())),
    )


def _align(pairs: Pairs) -> Mask:
    """Which detections get a truth in the one-to-one assignment that favours high scores."""
    shared, _, true = pairs.measures(in_space=False)
    allowed = settle(shared - np.where(settle(true) < 1, true / 2, 1)) >= 0
    rows, columns = pairs.in_truth[allowed], pairs.in_found[allowed]
    # The best assignment depends only on the scores' order, and whole costs keep the solver exact.
    ranks = np.unique(-pairs.found.scores, return_inverse=True)[1] + 1
    aligned = np.zeros(len(pairs.found), np.bool_)
    # The solver is quadratic, and no pair spans two videos.
    batches = pairs.truth.videos[rows] // _VIDEOS_PER_BATCH
    for batch in np.unique(batches):
        chosen = batches == batch
        aligned[_assign(rows[chosen], columns[chosen], ranks)] = True
    return aligned


def _assign(rows: Indices, columns: Indices, costs: Indices) -> Indices:
    """The columns in the cheapest of the largest matchings over the pairs (rows[i], columns[i])."""
    # Here, since `report` and `review` need this module and seldom this.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    used, places = np.unique(columns, return_inverse=True)
    rows = np.unique(rows, return_inverse=True)[1]
    # Each row gets a spare column, dearer than any other, for staying unmatched.
    spare = np.arange(rows.max() + 1)
    weights = np.append(costs[columns], np.full(len(spare), len(costs) + 1.0))
    cells = np.array([np.append(rows, spare), np.append(places, len(used) + spare)], np.int32)
    taken: Indices = min_weight_full_bipartite_matching(csr_array((weights, tuple(cells))))[1]
    return used[taken[taken < len(used)]]


def _excess_seconds(pairs: Pairs, seen: Floats) -> Floats:
    """Going down the scores, the time that each detection adds beyond the number of truths then under way."""
    spans = pairs.found.spans[np.argsort(-pairs.found.scores)]
    edges = np.unique(np.concatenate([spans, pairs.truth.spans, seen]))
    seconds = np.diff(edges) * (depths(seen, edges) > 0)
    unclaimed = depths(pairs.truth.spans, edges)
    added = np.zeros(len(spans))
    for number, (first, last) in enumerate(np.searchsorted(edges, spans).tolist()):
        unclaimed[first:last] -= 1
        added[number] = seconds[first:last][unclaimed[first:last] < 0].sum()
    return added
