"""Learning the labelled classes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from longwatch.errors import OptionError, require_type
from longwatch.events.model import Model
from longwatch.events.settings import TrainingSettings
from longwatch.events.training import learn_model
from longwatch.features.settings import FeatureSettings
from longwatch.geometry import centres
from longwatch.groups.settings import LatentSettings
from longwatch.labels.check import require_videos
from longwatch.labels.faults import Faults
from longwatch.labels.kept import neighbours_in_clips
from longwatch.labels.names import unify_labels
from longwatch.labels.notes import Notes
from longwatch.labels.read import read_noting, warn_of
from longwatch.modelfile import check_model_path
from longwatch.motion.settings import MotionSettings
from longwatch.people.extra import require_extra
from longwatch.people.settings import People
from longwatch.pipeline.census import open_census
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.gathering import gather_examples
from longwatch.pipeline.groups import teach_groups
from longwatch.pipeline.inputs import event_of
from longwatch.pipeline.labelled import open_labelled, require_readable
from longwatch.pipeline.library import Library, open_library
from longwatch.pipeline.models import AnyModel, refuse_people, save_model
from longwatch.pipeline.teaching import UNNAMED, Lesson, is_example, plan_lessons, require_examples
from longwatch.spans import Span
from longwatch.types import Event, Progress, StrPath, one_or_many
from longwatch.wording import clock, counted


def train(
    labels: StrPath | Iterable[StrPath | Event],
    *,
    out: StrPath | None = None,
    kind: Literal["events", "groups"] = "events",
    videos: StrPath | None = None,
    fps: float | None = None,
    trust_guesses: bool = False,
    features: FeatureSettings | None = None,
    training: TrainingSettings | None = None,
    people: People | None = None,
    latent: LatentSettings | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> AnyModel:
    """Learn every class that the labels name, and cross-validate it: see `Model.quality`.

    Args:
        labels: Label files, folders with a subfolder of clips for each class, or events.
        out: Where to save the model. Only an earlier model is overwritten.
        kind: Events are movements, of anything. Groups are what people do together, moving or not.
        videos: The folder that the label files' video names are relative to, if not their own; also for events.
        fps: The rate at which a label file counts frames, if it is not that of the video.
        trust_guesses: Learn from rows that have a score and no verdict, too.
        features: For events, as is `training`.
        people: For groups, as is `latent`: your own boxes, or other networks.
        index: The index's folder. By default it is in the user's cache.
        jobs: Threads. By default, one a core.
        cluster: The address of a Dask scheduler, whose workers then read the videos.

    Raises:
        ClusterError: The cluster cannot be reached, or a worker cannot do the work.
        LabelError: A row is malformed or does not fit its video, or a class has too few examples.
            Its `others` are the faults of the other rows.
        VideoError: A labelled video cannot be read.
        OutputError: `out` cannot be written, or is a file of another kind.
    """
    require_type(FeatureSettings, features=features)
    require_type(TrainingSettings, training=training)
    require_type(People, people=people)
    require_type(LatentSettings, latent=latent)
    if kind not in ("events", "groups"):
        raise OptionError(f"`kind` is 'events' or 'groups', not {kind!r}.")
    if kind == "events" and latent is None:
        refuse_people(people)
    elif kind == "groups" and features is None and training is None:
        require_extra("--kind groups")
    else:
        raise OptionError("`features` and `training` go with kind='events', and `latent` with kind='groups'.")
    if out is not None:
        check_model_path(Path(out))
    sources = one_or_many(labels)
    name = ", ".join(str(source) for source in sources if not isinstance(source, Event)) or "The labels"
    faults, rows = Faults(), list[Event]()
    for source in sources:
        said = Notes()
        with faults:
            rows += [source] if isinstance(source, Event) else read_noting(source, videos, fps, said, faults)
        warn_of(said, source)
    rows = [
        replace(
            row, video=Path(videos or "", row.video).absolute(), score=None if trust_guesses else row.score
        )
        for row in unify_labels(rows)
    ]
    examples = [row for row in dict.fromkeys(rows) if is_example(row)]  # a repeated row is one example
    classes = tuple(sorted({row.label for row in examples}))
    if not faults.first:  # or a class would seem to lack the rows that could not be read
        with faults:
            require_examples(examples, classes, name)
    with faults:
        require_videos(rows)
    present = set(filter(os.path.isfile, {row.video for row in rows}))
    # Movement that was rejected before anyone named it is none of the classes.
    unnamed = [row for row in rows if row.verdict == "no" and row.label in set(UNNAMED) - set(classes)]
    rows += [replace(row, label=label) for row in unnamed for label in classes]

    features = features or FeatureSettings()
    with open_library(index, jobs, MotionSettings(), progress, cluster) as library:
        with faults:
            opened = open_labelled(library, [row for row in rows if row.video in present])
        faults.raise_any()
        durations = {footage.path: footage.duration_seconds for footage in opened}
        lessons, notes = plan_lessons([*rows, *neighbours_in_clips(rows, durations)], durations)
        opened = [footage for footage in opened if footage.path in lessons]

        def wanted(footage: Footage, span: Span) -> bool:
            return any(start < span[1] + 2 and end > span[0] for start, end in lessons[footage.path].spans)

        taught = [(footage, lessons[footage.path]) for footage in opened]
        model: AnyModel
        if kind == "groups":
            census = open_census(library, opened, people or People())
            census.index(opened, wanted)
            require_readable(opened, rows)
            model = teach_groups(census, taught, classes, name, latent)
        else:
            library.index_points(opened, features, wanted)
            require_readable(opened, rows)
            model = _teach_events(library, taught, classes, name, features, training or TrainingSettings())
    lost = [
        f"{footage.path}: {clock(footage.duration_seconds - reading.read_seconds)} of it could not be read."
        for footage in opened
        if (reading := footage.reading).unread
    ]
    model = replace(model, notes=(*lost, *notes, *model.notes, *_advice(rows, model)), read_in_full=not lost)
    if out is not None:
        save_model(model, out)
    return model


def _advice(rows: Sequence[Event], model: AnyModel) -> Iterator[str]:
    if n_guesses := sum(bool(row.label) and row.verdict is None and row.score is not None for row in rows):
        yield f"{counted(n_guesses, 'row')} with a score and without a verdict taught nothing. Give each yes or no."
    for one in model.quality:
        if not one.n_found and isinstance(model, Model):
            yield (
                f"{one.label!r}: no example was found from the others, so `detect` will miss most. Check its times, "
                "add examples and ordinary footage, or go down the list of `detect --min-score 0`."
            )


def _teach_events(
    library: Library,
    lessons: Sequence[tuple[Footage, Lesson]],
    labels: tuple[str, ...],
    source: str,
    features: FeatureSettings,
    training: TrainingSettings,
) -> Model:
    examples, sources, notes = gather_examples(library, lessons, labels, source)
    model, likely = learn_model(
        examples,
        MotionSettings(),
        features,
        training,
        library.runner.map,
        partial(library.progress, "Learning"),
    )
    suspects = []
    for number in np.argsort(-likely.scores, kind="stable"):
        volume = likely.volumes[number]
        footage, shift_seconds = sources[examples.stretch_at(centres(volume)[:1])[0]]
        own = volume - np.array([shift_seconds, 0, 0])
        suspects.append(event_of(footage, labels[likely.classes[number]], own, likely.scores[number]))
    return replace(model, notes=tuple(notes), suspects=tuple(suspects))
