"""Search by example, with no training: the examples' own points vote, and each peak is compared with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.calibration import logistic
from longwatch.events.cloud import Cloud, Codes, Places, members_of
from longwatch.events.codebook import Matches, Modes, occurrences_of
from longwatch.events.moments import encode_moments, mirror_changes
from longwatch.events.variations import varied
from longwatch.events.voting import Shape, cast_votes, find_peaks
from longwatch.events.words import MOST_WORDS, nearest_words
from longwatch.geometry import Extents, sizes

_N_MATCHES = 2
_ORDINARY_SHARE = 0.985
"""A point votes only where it is nearer to an example's point than this share of ordinary ones are."""
_LEAST_VOTES = 0.003
_MOST_ORDINARY_ROWS = 300
_RIDGE = 2.0
_USUAL_SPREADS = np.array([0.032, 0.008])
"""Of likeness and of votes among ordinary peaks. They stand in where there is little footage to measure."""
_SHARES = np.array([1.0, 0.25])
_LENGTH_SHARE = 2.0
_EVEN_ODDS = 6.5
"""About half of the peaks that stand out by this many spreads are what was meant."""


@dataclass(frozen=True, slots=True)
class Query:
    """One class's examples, weighed against the footage that is searched.

    Attributes:
        words: Points of the examples, with the `modes` and `weights` of their votes.
        ordinary_distances: Per word, the squared distance that ordinary points seldom come within.
        directions: One for each example, then for its mirror image. With `offsets`, each gives 1 for its own example
            and 0 for ordinary movement.
        log_length: How long the examples' movement lasts. Moments say nothing of that.
        spreads: Of likeness and of votes, among ordinary peaks.
    """

    words: Codes
    modes: Modes
    weights: NDArray[np.float32]
    ordinary_distances: NDArray[np.float32]
    shape: Shape
    directions: NDArray[np.float32]
    offsets: NDArray[np.float32]
    log_length: float
    spreads: NDArray[np.float64]

    @classmethod
    def fit(
        cls,
        cloud: Cloud,
        detail: Cloud,
        signs: Codes,
        volumes: Extents,
        ordinary: Sequence[Cloud],
        sampled_share: float,
    ) -> Self:
        """Weigh examples against the footage.

        Args:
            cloud: Holds the examples' `volumes`, with as few points as what is searched.
            detail: The same with all their points, which give steadier moments.
            ordinary: The `sampled_share` of the footage, with at least one point.
        """
        words, modes, weights, rows = [], [], [], []
        images, mirror = ((cloud.codes, 1), (cloud.codes * signs, -1)), np.where(mirror_changes(signs), -1, 1)
        for volume in volumes:
            row = encode_moments(detail, np.concatenate([volume[None], varied(volume[None])])).sum(axis=0)
            rows += [row, row * mirror]
            members, member_weights = members_of(cloud.places, volume)
            occurrences = occurrences_of(cloud.places[members], volume[None].repeat(len(members), axis=0))
            for codes, side in images:
                words.append(codes[members])
                modes.append(np.column_stack([occurrences * [1, 1, side, 1, 1, 1], np.ones(len(members))]))
                weights.append(member_weights / member_weights.sum())
        kept = np.random.default_rng(0).permutation(sum(map(len, words)))[:MOST_WORDS]
        all_words, all_modes, all_weights = (
            np.concatenate(part)[kept].astype(np.float32) for part in (words, modes, weights)
        )
        sample = np.concatenate([cloud.codes for cloud in ordinary])
        likeness = np.quantile(sample[:: len(sample) // 2000 + 1] @ all_words.T, _ORDINARY_SHARE, axis=0)
        durations, heights, widths = sizes(volumes).T
        own_rows = np.array(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)
        query = cls(
            all_words,
            all_modes[None, :, None],
            all_weights / all_weights.sum(),
            # Capped for a sample so small that the example itself is a large part of it.
            (2 - 2 * np.minimum(likeness, 0.55)).astype(np.float32),
            Shape(float(np.median(durations)), float(np.median(widths / heights))),
            own_rows,
            own_rows[:, 0],
            float(np.median(_log_lengths(cloud.places, volumes))),
            _USUAL_SPREADS,
        )
        return query._weighed(ordinary, sampled_share)

    def search(self, cloud: Cloud) -> tuple[Extents, NDArray[np.float64]]:
        """Hypotheses among a few minutes of points whose times start near 0, and their scores."""
        volumes, votes = self._propose(cloud)
        evidence = np.column_stack([self._likeness(encode_moments(cloud, volumes)), votes])
        misfits = _LENGTH_SHARE * abs(_log_lengths(cloud.places, volumes) - self.log_length)
        return volumes, logistic(evidence / self.spreads @ _SHARES - misfits - _EVEN_ODDS)

    def _weighed(self, ordinary: Sequence[Cloud], sampled_share: float) -> Self:
        peaks, votes = zip(*map(self._propose, ordinary), strict=True)
        stride = sum(map(len, peaks)) // _MOST_ORDINARY_ROWS + 1
        others = np.concatenate(
            [encode_moments(cloud, at[::stride]) for cloud, at in zip(ordinary, peaks, strict=True)]
        )
        directions, offsets = _discriminants(self.directions, others)
        query = replace(self, directions=directions, offsets=offsets)
        # The discriminants were fitted to these very rows, so the rest of the footage spreads further.
        likeness = query._likeness(others) * (1 + (1 - sampled_share) / _RIDGE)
        variances = [
            (len(one) * np.var(one) if len(one) else 0)
            for one in (likeness, np.concatenate([v[::stride] for v in votes]))
        ]
        spreads = np.sqrt((variances + 20 * _USUAL_SPREADS**2) / (len(others) + 20))
        # In a quiet scene much of the spread comes from the very events that are sought.
        return replace(query, spreads=np.minimum(spreads, 1.25 * _USUAL_SPREADS))

    def _likeness(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        products = rows @ self.directions.T - self.offsets
        return np.asarray(np.maximum(products[:, ::2], products[:, 1::2]).mean(axis=1))

    def _propose(self, cloud: Cloud) -> tuple[Extents, NDArray[np.float64]]:
        places = cloud.places
        words, distances = nearest_words(cloud.codes, self.words, _N_MATCHES)
        # Points at a fine scale are many, and say little of the whole.
        masses = (
            (self.ordinary_distances[words] - distances).clip(0)
            / 2
            * (places[:, 3:4] / places[:, 4:5]).clip(0.5, 1)
        )
        matches = Matches(words, masses.astype(np.float32))
        votes = cast_votes(places, matches, self.modes, np.zeros(len(places), np.int8), self.shape)
        peaks = find_peaks(votes, self.weights, _LEAST_VOTES)
        return peaks.voted, peaks.scores


@kernel
def _log_lengths(places: Places, volumes: Extents) -> NDArray[np.float64]:
    """Of each volume, from the standard deviation of its points' times."""
    spreads_seconds = np.zeros(len(volumes))
    for v in range(len(volumes)):
        members, weights = members_of(places, volumes[v])
        times, shares = places[members, 0], weights / (weights.sum() + 1e-9)
        spreads_seconds[v] = np.sqrt((shares * (times - (shares * times).sum()) ** 2).sum())
    return np.log(spreads_seconds + 0.3)


def _discriminants(
    rows: NDArray[np.float32], others: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Linear discriminants of each row against the others: what they all share counts for little."""
    mean = others.sum(axis=0) / np.float32(len(others) + 10)
    rows, others = rows - mean, others - mean
    gram = others @ others.T
    # The ridge grows as the others get fewer, since each is then likelier to be one that is sought.
    ridge = _RIDGE * max(1.0, 100 / (len(others) + 1)) * np.eye(len(others), dtype=np.float32)
    directions = rows - np.linalg.solve(gram + ridge, others @ rows.T).T @ others
    directions /= (directions * rows).sum(axis=1, keepdims=True)
    return directions, directions @ mean
