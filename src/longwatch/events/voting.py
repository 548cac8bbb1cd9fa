"""The Hough transform: points vote for an event's centre and height, and the votes' peaks are hypotheses.

A centre is (seconds, y, x, log2 of the height in pixels). With G a bell-shaped kernel,

    a_i(c) = Σ_j p(i | point j) Σ_r share_r G(c - vote of point j by mode r of word i),    S(c) = Σ_i w_i a_i(c).

Votes are binned only to find where to start. Mean shift then climbs S itself, so a peak's score is exactly
w·a, and the cost follows the number of votes, not the size of the picture.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longwatch.compiled import kernel
from longwatch.events.cloud import Places
from longwatch.events.codebook import SHARE, Matches, Modes
from longwatch.geometry import Extents, centres, sizes

Centres = NDArray[np.float64]

RADIUS = 0.45
"""G(d) = (1 - d²)², with d = 1 at this share of an event's duration, height or width, or at RADIUS_OCTAVES."""
RADIUS_OCTAVES = 1.3
_LEAST_MASS = 0.02
_SLABS_PER_RADIUS = 4
_SHIFTS = 2
_POINTS_PER_SEED = 100
_SEED_SHARE = 0.15


class Shape(NamedTuple):
    """A class's typical event, which shapes G. `aspect` is width over height."""

    duration_seconds: float
    aspect: float


class Votes(NamedTuple):
    """One class's votes, ordered by slabs of time, and the points that cast them.

    Attributes:
        at: (4, votes): the centres voted for, by axis so that loops over them vectorise.
        masses: p(word | point) times the mode's share.
        sources: (votes, 2): the point, and the row of `modes`.
        slabs: Where each slab of time begins among the votes.
    """

    at: NDArray[np.float32]
    masses: NDArray[np.float32]
    words: NDArray[np.int32]
    sources: NDArray[np.int32]
    slabs: NDArray[np.int64]
    places: Places
    modes: Modes
    shape: Shape


class Peaks(NamedTuple):
    """What the votes say at some centres.

    Attributes:
        voted: The box that the votes describe, by their mean saved scale.
        voters: The box from the 5th to the 95th percentile of the points that voted, by their weight.
        activations: (peaks, words), the a_i.
    """

    scores: NDArray[np.float64]
    voted: Extents
    voters: Extents
    activations: NDArray[np.float32]


def centres_of(events: Extents) -> Centres:
    return np.column_stack([centres(events), np.log2(sizes(events)[:, 1])])


def cast_votes(
    places: Places, matches: Matches, modes: Modes, tables: NDArray[np.int8], shape: Shape
) -> Votes:
    """Cast each point's votes by its own table of `modes` (tables, words, modes, 7).

    In training, that is a table made without the point's own event. Times must start near 0.
    """
    rows = modes.reshape(-1, SHARE + 1)
    at, masses, words, sources, slabs = _cast(
        places, *matches, modes, tables, RADIUS * shape.duration_seconds / _SLABS_PER_RADIUS
    )
    return Votes(at, masses, words, sources, slabs, places, rows, shape)


def find_peaks(votes: Votes, weights: NDArray[np.float32], least_score: float) -> Peaks:
    """The maxima of S that reach `least_score`."""
    strengths = votes.masses * weights[votes.words]
    bins = _bin(votes, strengths, _SEED_SHARE * least_score)
    seeds = _strongest_apart(bins, votes, 10 + len(votes.places) // _POINTS_PER_SEED)
    _climb(
        votes, strengths, seeds, np.argsort(seeds[:, 0]), least_score
    )  # in time order, for the processor's cache
    tops = seeds[seeds[:, 4] >= max(least_score, 1e-9)]
    return inspect(votes, weights, _strongest_apart(tops, votes, len(tops))[:, :4].copy())


def inspect(votes: Votes, weights: NDArray[np.float32], at: Centres) -> Peaks:
    """What votes at each centre."""
    activations, scales, voters = _inspect(votes, weights, at)
    voted = np.stack([at[:, :3] - scales / 2, at[:, :3] + scales / 2], axis=1)
    return Peaks((activations @ weights).astype(np.float64), voted, voters, activations)


def _strongest_apart(scored: NDArray[np.float64], votes: Votes, most: int) -> NDArray[np.float64]:
    scored = scored[np.argsort(-scored[:, 4], kind="stable")]
    return scored[_apart(scored, votes.shape, len(votes.slabs) // _SLABS_PER_RADIUS, most)]


@kernel
def _cast(
    places: Places,
    matched: NDArray[np.int32],
    probabilities: NDArray[np.float32],
    modes: Modes,
    tables: NDArray[np.int8],
    slab_seconds: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int32], NDArray[np.int32], NDArray[np.int64]]:
    n_slabs = int((places[-1, 0] if len(places) else 0) / slab_seconds) + 4 * _SLABS_PER_RADIUS
    slabs = np.zeros(n_slabs + 2, np.int64)
    log_heights = np.log2(modes[..., 4])
    for placing in range(2):  # a counting sort: count the votes of each slab, then place them
        slabs = np.cumsum(slabs)
        at, masses = np.empty((4, slabs[-1]), np.float32), np.empty(slabs[-1], np.float32)
        words, sources = np.empty(slabs[-1], np.int32), np.empty((slabs[-1], 2), np.int32)
        for j in range(len(places)):
            log_scale, table = np.log2(places[j, 3]), tables[j]
            for match in range(matched.shape[1]):
                word = matched[j, match]
                for r in range(modes.shape[2]):
                    mass = probabilities[j, match] * modes[table, word, r, SHARE]
                    if mass < _LEAST_MASS:
                        continue
                    seconds = places[j, 0] + modes[table, word, r, 0] * modes[table, word, r, 3]
                    slab = min(max(int(seconds / slab_seconds), 0), n_slabs - 1)
                    if not placing:
                        slabs[slab + 2] += 1
                        continue
                    i = slabs[slab + 1]
                    slabs[slab + 1] += 1
                    at[0, i], at[3, i] = seconds, log_scale + log_heights[table, word, r]
                    for axis in (1, 2):
                        offset = modes[table, word, r, axis] * modes[table, word, r, 3 + axis]
                        at[axis, i] = places[j, axis] + offset * places[j, 3]
                    masses[i], words[i] = mass, word
                    sources[i, 0], sources[i, 1] = j, (table * modes.shape[1] + word) * modes.shape[2] + r
    return at, masses, words, sources, slabs[:-1]


@kernel
def _bin(votes: Votes, strengths: NDArray[np.float32], least: float) -> NDArray[np.float64]:
    """Sum the votes in bins one radius wide. Returns the mean centre and the sum of each that exceeds `least`."""
    at, slabs = votes.at, votes.slabs
    found, n_found = np.empty((len(strengths), 5)), 0
    for slab in range(0, len(slabs) - 1, _SLABS_PER_RADIUS):
        first, stop = slabs[slab], slabs[min(slab + _SLABS_PER_RADIUS, len(slabs) - 1)]
        slots = np.zeros(2 * (stop - first) + 1, np.int32)  # a hash table: bin numbers, from 1
        keys, sums, n_bins = np.empty(stop - first + 1, np.int64), np.empty((stop - first + 1, 5)), 0
        for i in range(first, stop):
            if strengths[i] > 0:
                octave = min(max(int(at[3, i] + 0.5), 0), 31)
                side_px = RADIUS * (1 << octave)
                row, column = (
                    int(at[1, i] / side_px + 4096),
                    int(at[2, i] / (side_px * votes.shape.aspect) + 4096),
                )
                key = (row * 8192 + column) * 32 + octave
                slot = ((key * 2654435761 >> 8) & 0xFFFFFF) * len(slots) >> 24
                while slots[slot] and keys[slots[slot]] != key:
                    slot = (slot + 1) % len(slots)
                if not slots[slot]:
                    n_bins += 1
                    slots[slot], keys[n_bins], sums[n_bins] = n_bins, key, 0
                for axis in range(4):
                    sums[slots[slot], axis] += strengths[i] * at[axis, i]
                sums[slots[slot], 4] += strengths[i]
        for b in range(1, n_bins + 1):
            total = sums[b, 4]
            if total > least:
                for axis in range(5):
                    found[n_found, axis] = sums[b, axis] / total if axis < 4 else total
                n_found += 1
    return found[:n_found]


@kernel
def _radii(shape: Shape, log_height: float) -> tuple[float, float, float, float]:
    radius_px = RADIUS * 2.0**log_height
    return RADIUS * shape.duration_seconds, radius_px, radius_px * shape.aspect, RADIUS_OCTAVES


@kernel
def _apart(at: Centres, shape: Shape, n_stretches: int, most: int) -> NDArray[np.int64]:
    """Going down the list, keep up to `most` centres that are not close to one already kept."""
    kept, n_kept = np.empty(most, np.int64), 0
    # Those kept are chained by stretch of time, so that only neighbours are compared.
    latest, earlier = np.full(n_stretches + 2, -1), np.empty(len(at), np.int64)
    for i in range(len(at)):
        radii, close = _radii(shape, at[i, 3]), n_kept == most
        stretch = min(max(int(at[i, 0] / radii[0]), 1), n_stretches)
        for near in range(stretch - 1, stretch + 2):
            other = latest[near]
            while other >= 0 and not close:
                distance = 0.0
                for axis in range(4):
                    distance += ((at[i, axis] - at[other, axis]) / radii[axis]) ** 2
                close, other = distance < 0.5, earlier[other]
        if not close:
            kept[n_kept], earlier[i], latest[stretch] = i, latest[stretch], i
            n_kept += 1
    return kept[:n_kept]


@kernel
def closeness_at(
    votes: Votes, centre: NDArray[np.float64], scratch: NDArray[np.float32]
) -> tuple[int, NDArray[np.float32]]:
    """The first vote of the slabs within reach of a centre, and max(1 - d², 0) for the votes of those slabs."""
    radii, last = _radii(votes.shape, centre[3]), len(votes.slabs) - 1
    slab = int(np.floor(centre[0] / radii[0] * _SLABS_PER_RADIUS))
    first = votes.slabs[min(max(slab - _SLABS_PER_RADIUS, 0), last - 1)]
    stop = votes.slabs[min(max(slab + _SLABS_PER_RADIUS + 1, 1), last)]
    closeness = scratch[: stop - first]
    closeness[:] = 1
    for axis in range(4):
        values, middle, scale = (
            votes.at[axis][first:stop],
            np.float32(centre[axis]),
            np.float32(1 / radii[axis]),
        )
        for i in range(len(values)):
            distance = (values[i] - middle) * scale
            closeness[i] = max(closeness[i] - distance * distance, np.float32(0))
    return first, closeness


@kernel
def _climb(
    votes: Votes,
    strengths: NDArray[np.float32],
    seeds: NDArray[np.float64],
    order: NDArray[np.intp],
    least_score: float,
) -> None:
    """Move each seed uphill, and put S in its last column."""
    scratch = np.empty(len(strengths), np.float32)
    for number in order:
        seed = seeds[number]
        for shift in range(_SHIFTS + 1):
            first, pulls = closeness_at(votes, seed, scratch)
            near = strengths[first : first + len(pulls)]
            score = total = np.float32(0)
            for i in range(len(pulls)):
                score += near[i] * pulls[i] * pulls[i]
                pulls[i] *= near[i]
                total += pulls[i]
            seed[4] = score
            if score < least_score * (0.5 + 0.25 * shift):  # too low to get there
                break
            for axis in range(4 if total > 0 and shift < _SHIFTS else 0):
                values, middle, moment = (
                    votes.at[axis][first : first + len(pulls)],
                    np.float32(seed[axis]),
                    np.float32(0),
                )
                for i in range(len(pulls)):
                    moment += pulls[i] * (values[i] - middle)
                seed[axis] += moment / total


@kernel
def _inspect(
    votes: Votes, weights: NDArray[np.float32], at: Centres
) -> tuple[NDArray[np.float32], NDArray[np.float64], Extents]:
    places, modes, sources = votes.places, votes.modes, votes.sources
    activations = np.zeros((len(at), len(weights)), np.float32)
    scales, voters = np.empty((len(at), 3)), np.empty((len(at), 2, 3))
    scratch, histograms = np.empty(len(votes.masses), np.float32), np.empty((3, 128))
    for peak in range(len(at)):
        first, closeness = closeness_at(votes, at[peak], scratch)
        # The typical event stands in, faintly, so that a centre without voters still has a size.
        height_px = 2.0 ** at[peak, 3]
        typical = (votes.shape.duration_seconds, height_px, height_px * votes.shape.aspect)
        total = 1e-9
        histograms[:] = 0
        for axis in range(3):
            scales[peak, axis] = total * typical[axis]
            histograms[axis, 48:80] = total / 32
        for i in range(len(closeness)):
            if closeness[i] > 0:
                word, point, mode = votes.words[first + i], sources[first + i, 0], sources[first + i, 1]
                mass = votes.masses[first + i] * closeness[i] ** 2
                activations[peak, word] += mass
                strength = mass * weights[word]
                total += strength
                for axis in range(3 if strength > 0 else 0):
                    scales[peak, axis] += (
                        strength * modes[mode, 3 + axis] * (places[point, 3] if axis else 1.0)
                    )
                    column = (places[point, axis] - at[peak, axis]) / typical[axis] * 32 + 64
                    histograms[axis, min(max(int(column), 0), 127)] += strength
        for axis in range(3):
            scales[peak, axis] /= total
            running, low, high = 0.0, 0, 1
            for column in range(128):
                running += histograms[axis, column]
                low += running < 0.05 * total
                high += running < 0.95 * total
            voters[peak, 0, axis] = at[peak, axis] + (low - 64) / 32 * typical[axis]
            voters[peak, 1, axis] = at[peak, axis] + (high - 64) / 32 * typical[axis]
    return activations, scales, voters
