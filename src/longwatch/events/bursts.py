"""Labels that run on after the movement, as those of a fall do while the person lies still."""

import numpy as np
from numpy.typing import NDArray

from longwatch.events.examples import Examples
from longwatch.events.locate import locate
from longwatch.features.descriptors import flow_of
from longwatch.geometry import Extents
from longwatch.spans import Span

_SLACK_SECONDS = 0.6
_LIVELY_SHARE = 0.35
_RUNNING_ON_SECONDS = 1.2


def cut_to_bursts(examples: Examples, volumes: Extents) -> Extents:
    """One class's volumes, each round a lone subject: cut to its burst, if the class is plainly one."""
    times: NDArray[np.float64] = volumes[:, :, 0]
    bursts = np.array([_burst(examples, start, end) for start, end in times])
    # A burst that is under way well before its label is no part of it: an arrival, perhaps.
    early = np.median(times[:, 0] - bursts[:, 0]) >= _SLACK_SECONDS
    if early or np.median(times[:, 1] - bursts[:, 1]) < _RUNNING_ON_SECONDS:
        return volumes
    bursts[:, 0] = np.maximum(bursts[:, 0], times[:, 0] - _SLACK_SECONDS)
    cut = (locate(examples.places, start, end) for start, end in bursts)
    return np.array([whole if one is None else one for one, whole in zip(cut, volumes, strict=True)])


def _burst(examples: Examples, start_seconds: float, end_seconds: float) -> Span:
    """From the first to the last moment of vigorous movement in and just round a time range."""
    edges = np.arange(start_seconds - 2 * _SLACK_SECONDS, end_seconds + _SLACK_SECONDS + 0.1, 0.2) - 0.01
    during = slice(*np.searchsorted(examples.places[:, 0], edges[[0, -1]]))
    places = examples.places[during]
    # Area times flow, in source pixels.
    weights = flow_of(examples.values[during]) * places[:, 3] ** 3 * (places[:, 3] <= places[:, 4])
    vigour = np.convolve(np.histogram(places[:, 0], edges, weights=weights)[0], [1, 2, 1], "same")
    lively = np.flatnonzero(vigour >= _LIVELY_SHARE * vigour.max())
    return edges[lively[0]], edges[lively[-1] + 1]
