"""Naming the class of trimmed clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from longwatch.errors import OptionError
from longwatch.events.cloud import members_of
from longwatch.events.locate import locate
from longwatch.events.model import Model, classify_volume
from longwatch.geometry import Extents, volume_of
from longwatch.groups.model import GroupModel
from longwatch.labels.faults import check_each
from longwatch.people.settings import People
from longwatch.pipeline.census import Census, open_census
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.groups import name_group
from longwatch.pipeline.inputs import event_of, limits_of, list_paths
from longwatch.pipeline.labelled import require_fit
from longwatch.pipeline.library import Library, PackedPoints, open_library
from longwatch.pipeline.models import AnyModel, model_of, motion_of
from longwatch.pipeline.results import results_of
from longwatch.pipeline.teaching import LONGEST_EVENT_SECONDS, require_brief, span_of, timed
from longwatch.spans import Span, join_spans
from longwatch.types import Box, Event, Progress, Results, StrPath, one_or_many
from longwatch.wording import clock

_CONTEXT_SECONDS = 5.0


def classify(
    model: AnyModel | StrPath,
    paths: StrPath | Event | Iterable[StrPath | Event],
    *,
    people: People | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Give each readable clip one event: its most probable class, supposing that it shows one of them.

    A clip with no movement or, for groups, no people has no box, and the score of a blind guess.
    An Event stands for its video or, with a model of events, for its times and box in it. It gets a row with
    its own times and further columns. Without a box, the largest movement in those times is named.
    The other arguments are as for `detect`.

    Raises:
        LabelError: An Event's times or box do not fit its video, or it lasts over 10 minutes.
        OptionError: An Event has times, and the model is of groups.
    """
    loaded, given = model_of(model), one_or_many(paths)
    clips = [Event(video=path, label="") for path in list_paths(p for p in given if not isinstance(p, Event))]
    clips += [replace(one, video=one.video.absolute()) for one in given if isinstance(one, Event)]
    if not isinstance(loaded, Model) and any(clip.start_seconds is not None for clip in clips):
        raise OptionError("A group model names whole clips. Give events without times, or use `detect`.")
    with open_library(index, jobs, motion_of(loaded, people), progress, cluster) as library:
        videos = library.open(list(dict.fromkeys(clip.video for clip in clips)))
        readable = _confine(videos, clips)
        if isinstance(loaded, Model):
            library.index_points(videos, loaded.features)
            name, lack = partial(_name_event, library, loaded), "Nothing moves in it"
        else:
            census = open_census(library, videos, people or People(), loaded)
            census.index(videos)
            name, lack = partial(_name_group, census, loaded), "Nobody was seen in it"

        def judge(pair: tuple[Footage, Event]) -> list[Event]:
            footage, clip = pair
            if (named := name(footage, clip)) is None:
                place = "" if clip.start_seconds is None else f" at {clock(clip.start_seconds)}"
                footage.notes.append(f"{lack}{place}, so its class is a blind guess.")
                commonest = max(loaded.quality, key=lambda quality: quality.n_examples)
                named = replace(
                    event_of(footage, commonest.label, limits_of(footage), 1 / len(loaded.labels)), box=None
                )
            if clip.start_seconds is not None:
                named = replace(named, start_seconds=clip.start_seconds, end_seconds=clip.end_seconds)
            return [replace(named, extra={**clip.extra, **named.extra})]

        return results_of(library.runner.map(judge, [pair for pair in readable if not pair[0].error]), videos)


def _confine(videos: Sequence[Footage], clips: Sequence[Event]) -> list[tuple[Footage, Event]]:
    """Have no more of each video read than its clips need. Returns each clip with its video."""
    opened, spans = {one.path: one for one in videos if one.plan}, defaultdict(list)
    plans = {one.path: one.plan for one in videos if one.plan}
    check_each(
        (clip for clip in clips if clip.video in plans), lambda clip: require_fit(clip, plans[clip.video])
    )
    pairs, with_times = [], {clip.video for clip in clips if clip.start_seconds is not None}
    for footage, clip in ((opened[clip.video], clip) for clip in clips if clip.video in opened):
        if clip.start_seconds is not None:
            require_brief(clip)
        elif footage.duration_seconds > LONGEST_EVENT_SECONDS:
            fault = (
                f"lasts {clock(footage.duration_seconds)}, and a clip may last "
                f"{LONGEST_EVENT_SECONDS // 60} minutes at most."
            )
            if clip.video in with_times:
                footage.notes.append(f"Its row without times is left out: it {fault}")
                continue
            footage.error = f"{footage.path}: {fault} Search it with `longwatch detect`."
        pairs.append((footage, clip))
        spans[footage.path].append(span_of(timed(clip, footage.duration_seconds)))
    for path, footage in opened.items():
        footage.asked, footage.sought = join_spans(spans[path]), join_spans(map(_in_context, spans[path]))
    return pairs


def _in_context(span: Span) -> Span:
    return span[0] - _CONTEXT_SECONDS, span[1] + _CONTEXT_SECONDS


def _name_event(library: Library, model: Model, footage: Footage, clip: Event) -> Event | None:
    span = span_of(timed(clip, footage.duration_seconds))
    work = partial(_judge, model, library.packed_points(footage, _in_context(span)), span, clip.box)
    if (judged := library.runner.call(work, footage.path, bulky=[model])) is None:
        return None
    volume, probabilities = judged
    return event_of(footage, model.labels[int(np.argmax(probabilities))], volume, probabilities.max())


def _name_group(census: Census, model: GroupModel, footage: Footage, _: Event) -> Event | None:
    return name_group(census, model, footage)


def _judge(
    model: Model, points: PackedPoints, span: Span, box: Box | None
) -> tuple[Extents, NDArray[np.float64]] | None:
    cloud = model.projection.cloud(points.unpack())
    volume = volume_of(*span, box) if box else locate(cloud.places, *span)
    if volume is None or not len(members_of(cloud.places, volume)[0]):
        return None
    return volume, classify_volume(model, cloud, volume)
