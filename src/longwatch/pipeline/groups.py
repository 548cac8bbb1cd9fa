"""What `train`, `detect` and `classify` do for a group model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from longwatch.geometry import Extents
from longwatch.groups.examples import Stretch
from longwatch.groups.model import GroupModel, foreground
from longwatch.groups.moments import Moment
from longwatch.groups.settings import LatentSettings
from longwatch.people.settings import People
from longwatch.pipeline.census import Census, open_census
from longwatch.pipeline.findings import Finding
from longwatch.pipeline.folds import deal_folds, fold_groups, needs_blocks
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.inputs import event_of
from longwatch.pipeline.library import Library
from longwatch.pipeline.question import Question
from longwatch.pipeline.recordings import Recording
from longwatch.pipeline.teaching import Lesson, require_examples, span_of
from longwatch.places.layout import Layout
from longwatch.places.visits import placed
from longwatch.types import Event


def teach_groups(
    census: Census,
    lessons: Sequence[tuple[Footage, Lesson]],
    labels: tuple[str, ...],
    source: str,
    settings: LatentSettings | None,
) -> GroupModel:
    # Here, since it loads torch, which detection can do without.
    from longwatch.groups.training import FEW_EXAMPLES, learn_groups

    stretches: list[Stretch] = []
    groups, used, by_blocks = [], [], needs_blocks(lessons)
    notes = [note for given in census.given.values() for note in given.notes]
    for footage, lesson in lessons:
        for whole in lesson.spans:
            for (start, end), group in fold_groups(footage, lesson, whole, by_blocks):
                stretch = Stretch(list(census.moments([(footage, 0)], (start, end))))
                for row in (row for row in lesson.examples if start <= sum(span_of(row)) / 2 < end):
                    trimmed = span_of(row) == (0, footage.duration_seconds)
                    if stretch.add_example(labels.index(row.label), span_of(row), row.box, trimmed=trimmed):
                        used.append((row, len(stretches)))
                    else:
                        notes.append(
                            f"{row.origin or row.video}: nobody was seen in this {row.label!r}, so it is left out."
                        )
                for row in lesson.unknown:
                    stretch.doubt(span_of(row), row.box)
                stretches.append(stretch)
                groups.append(group)
    require_examples([row for row, _ in used], labels, source, left_out=notes)
    stretch_groups = np.unique(groups, return_inverse=True)[1]
    classes, example_groups = (
        np.array([labels.index(row.label) for row, _ in used]),
        stretch_groups[[at for _, at in used]],
    )
    folds = deal_folds(example_groups, classes, int(stretch_groups.max()) + 1)
    for stretch, group_number in zip(stretches, stretch_groups, strict=True):
        stretch.fold = int(folds[group_number])
    notes += [
        f"{label!r}: all examples are from one subject or stretch of video, so it could not be cross-validated."
        for number, label in enumerate(labels)
        if len(set(folds[example_groups[classes == number]])) == 1
    ]
    if all(
        (at, name) in one.doubtful
        for one in stretches
        for at, moment in enumerate(one.moments)
        for name in moment.names
    ):
        notes.append(
            "Everyone in this footage is in an example. That suits `classify`, but `detect` will mistake other "
            "people for them: add ordinary footage, as rows with a video and no label."
        )
    model = learn_groups(
        stretches,
        labels,
        census.sources,
        settings or FEW_EXAMPLES,
        lambda *done: census.library.progress("Learning", *done),
    )
    return replace(model, notes=tuple(notes))


def find_groups(
    library: Library, question: Question, model: GroupModel, people: People, least_score: float
) -> Iterator[tuple[Recording, Iterable[Finding]]]:
    census = open_census(library, question.videos, people, model)
    census.index(question.videos)
    for footage in question.videos:
        footage.busy = None  # motion is not looked for, so idle time is unknown
        if footage.chunks and not census.saw_anyone(footage):
            footage.notes.append("Nobody was seen in it.")
    recordings = question.recordings()
    for done, recording in enumerate(recordings, 1):
        yield recording, _findings(census, model, recording, least_score)
        library.progress("Detecting", done, len(recordings))


def _findings(
    census: Census, model: GroupModel, recording: Recording, least_score: float
) -> Iterator[Finding]:
    parts = list(zip(recording.parts, recording.offsets_seconds, strict=True))
    frame_seconds = max(footage.plan.frame_seconds for footage in recording.parts if footage.plan)
    moments = census.encoded_moments(parts, model)
    return findings_in(moments, model, frame_seconds, least_score, recording.limits, recording.layout)


def findings_in(
    moments: Iterable[Moment],
    model: GroupModel,
    frame_seconds: float,
    least_score: float,
    limits: Extents,
    layout: Layout,
) -> Iterator[Finding]:
    for label, volume, score, columns in model.judge.find(moments, frame_seconds):
        if score >= least_score:
            within = np.clip(volume, *limits)
            for extra in placed(within, layout):
                yield Finding(model.labels[label], within, score, extra | columns)


def name_group(census: Census, model: GroupModel, footage: Footage) -> Event | None:
    """A clip's event; None if nobody is in it."""
    if not (moments := list(census.encoded_moments([(footage, 0)], model))):
        return None
    label, volume, score, columns = model.judge.name([(moment, foreground(moment)) for moment in moments])
    return replace(event_of(footage, model.labels[label], volume, score), extra=columns)
