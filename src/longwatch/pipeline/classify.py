"""Naming the class of trimmed clips."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from longwatch.events.locate import locate
from longwatch.events.model import Model, classify_volume
from longwatch.geometry import Extents
from longwatch.people.settings import People
from longwatch.pipeline.census import open_census
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.groups import name_group
from longwatch.pipeline.inputs import Paths, event_of, limits_of, open_paths, results_of
from longwatch.pipeline.library import Library, PackedPoints, open_library
from longwatch.pipeline.models import AnyModel, model_of, motion_of
from longwatch.pipeline.teaching import LONGEST_EVENT_SECONDS
from longwatch.types import Event, Progress, Results, StrPath
from longwatch.wording import clock


def classify(
    model: AnyModel | StrPath,
    paths: Paths,
    *,
    people: People | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Give each readable clip one event: its most probable class, supposing that it shows one of them.

    A clip with no movement or, for groups, no people has no box, and the score of a blind guess.
    Arguments are as for `detect`.
    """
    loaded = model_of(model)
    with open_library(index, jobs, motion_of(loaded, people), progress, cluster) as library:
        videos = open_paths(library, paths)
        for footage in videos:
            if footage.duration_seconds > LONGEST_EVENT_SECONDS:
                footage.error = (
                    f"{footage.path}: lasts {clock(footage.duration_seconds)}, and a clip may last "
                    f"{LONGEST_EVENT_SECONDS // 60} minutes at most. Search it with `longwatch detect`."
                )
        if isinstance(loaded, Model):
            library.index_points(videos, loaded.features)
            name, lack = partial(_name_event, library, loaded), "Nothing moves in it"
        else:
            census = open_census(library, videos, people or People(), loaded)
            census.index(videos)
            name, lack = partial(name_group, census, loaded), "Nobody was seen in it"

        def guess(footage: Footage) -> Event:
            footage.notes.append(f"{lack}, so its class is a blind guess.")
            commonest = max(loaded.quality, key=lambda quality: quality.n_examples)
            return replace(
                event_of(footage, commonest.label, limits_of(footage), 1 / len(loaded.labels)), box=None
            )

        readable = [footage for footage in videos if not footage.error]
        return results_of(
            library.runner.map(lambda footage: name(footage) or guess(footage), readable), videos
        )


def _name_event(library: Library, model: Model, footage: Footage) -> Event | None:
    work = partial(_judge, model, library.packed_points(footage), footage.duration_seconds)
    if (judged := library.runner.call(work, footage.path, bulky=[model])) is None:
        return None
    volume, probabilities = judged
    return event_of(footage, model.labels[int(np.argmax(probabilities))], volume, probabilities.max())


def _judge(
    model: Model, points: PackedPoints, duration_seconds: float
) -> tuple[Extents, NDArray[np.float64]] | None:
    cloud = model.projection.cloud(points.unpack())
    volume = locate(cloud.places, 0, duration_seconds)
    return None if volume is None else (volume, classify_volume(model, cloud, volume))
