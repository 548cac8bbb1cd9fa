"""What is drawn over an event as it plays: where its subject is, and why it was found."""

from contextlib import suppress

import numpy as np

from longwatch.errors import OptionError
from longwatch.events.model import Model
from longwatch.events.voters import voters_of
from longwatch.geometry import intersections, sizes, volume_of
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Library
from longwatch.pipeline.models import AnyModel
from longwatch.pipeline.teaching import span_of
from longwatch.types import Event

_CONTEXT_SECONDS = 3.0
_MOST_SECONDS = 600.0
_INSIDE_SHARE = 0.5
_SMOOTHING_STEPS = 2
_MOST_VOTERS = 1500


def route_of(library: Library, footage: Footage, event: Event) -> list[list[float]]:
    """Seconds, x, y, w and h of the event's subject at each step in which it was seen."""
    if event.box is None:
        return []
    start, end = _seek(footage, event)
    library.index_tracks([footage])
    place = volume_of(start, end, event.box)[None, :, 1:]
    tracks = []
    for thing in library.things([(footage, 0)]):
        during = (start <= thing.steps / STEPS_PER_SECOND) & (thing.steps / STEPS_PER_SECOND <= end)
        boxes = thing.boxes_tlbr[during].reshape(-1, 2, 2).astype(np.float64)
        shared = intersections(boxes, place)[:, 0]
        inside = shared >= _INSIDE_SHARE * np.minimum(sizes(boxes).prod(axis=1), sizes(place).prod())
        if inside.any():
            # Passers-by cross the box too. The subject fills more of it, for longer, and stays in it.
            weight = shared[inside].sum() * inside.mean()
            tracks.append((weight, thing.steps[during][inside], boxes[inside].clip(*place[0])))
    most = max((weight for weight, _, _ in tracks), default=0)
    if not (tracks := [track for track in tracks if track[0] >= _INSIDE_SHARE * most]):
        return []
    steps, boxes = (np.concatenate([track[part] for track in tracks]) for part in (1, 2))
    route = []
    for step in np.unique(steps).tolist():
        near = boxes[abs(steps - step) <= _SMOOTHING_STEPS]
        (top, left), (bottom, right) = near[:, 0].min(axis=0).tolist(), near[:, 1].max(axis=0).tolist()
        route.append([step / STEPS_PER_SECOND, left, top, right - left, bottom - top])
    return route


def reasons_of(library: Library, footage: Footage, event: Event, model: AnyModel | None) -> dict[str, object]:
    """A group's `members` as (x, y, w, h, attention), or the `voters` as (seconds, x, y, scale, strength)."""
    with suppress(KeyError, ValueError):
        boxes = [[float(side) for side in box.split(":")] for box in event.extra["member_boxes"].split()]
        members = np.column_stack(
            [np.reshape(boxes, (-1, 4)), np.array(event.extra["attention"].split(), float)]
        )
        return {"members": np.nan_to_num(members).tolist()}
    if not isinstance(model, Model) or event.label not in model.labels or event.box is None:
        raise OptionError("Only what a model found has votes to show. Train one here, or start with --model.")
    start, end = _seek(footage, event)
    library.index_points([footage], model.features)
    origin = start - _CONTEXT_SECONDS
    points = library.points(footage, (origin, end + _CONTEXT_SECONDS))
    if not len(points):
        return {"voters": []}
    cloud = model.projection.cloud(points)
    cloud.places[:, 0] -= origin
    detector = model.detectors[model.labels.index(event.label)]
    strengths = voters_of(detector, cloud, volume_of(start - origin, end - origin, event.box))
    best = np.argsort(-strengths)[: min(_MOST_VOTERS, int((strengths > 0).sum()))]
    seconds, y, x, scale_px = cloud.places[best, :4].T
    shares = strengths[best] / max(strengths.max(), 1e-9)
    return {"voters": np.column_stack([seconds + origin, x, y, scale_px, shares]).round(2).tolist()}


def _seek(footage: Footage, event: Event) -> tuple[float, float]:
    """Confine reading to the event, and return its span."""
    start, end = span_of(event)
    end = min(max(end, start + 1 / STEPS_PER_SECOND), start + _MOST_SECONDS)
    footage.sought = [(start - _CONTEXT_SECONDS, end + _CONTEXT_SECONDS)]
    return start, end
