"""What the page's buttons search for: movement, events like one, and all that the verdicts teach."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from longwatch.clock.when import When
from longwatch.errors import LabelError
from longwatch.labels.kept import overwritten
from longwatch.motion.settings import MotionSettings
from longwatch.people.settings import People
from longwatch.pipeline.detect import detect
from longwatch.pipeline.exemplars import MOST_EXAMPLES
from longwatch.pipeline.find import find
from longwatch.pipeline.library import open_library
from longwatch.pipeline.models import AnyModel
from longwatch.pipeline.question import pose_question
from longwatch.pipeline.scan import scan
from longwatch.pipeline.teaching import LEAST_EXAMPLES, is_example
from longwatch.pipeline.train import train
from longwatch.places.where import NO_FILE, Where
from longwatch.types import Event, Progress, Reading, Results, StrPath
from longwatch.wording import counted

# Zones filter the page and not the search, so that drawing one needs no new search.
_EVERYWHERE = Where(file=NO_FILE)
_LEAST_SCORE = 0.02
_LEAST_GUESSES = 30
_MOST_LIKES = 10


class Syllabus(NamedTuple):
    """Rows by their use: `lessons` are trained on, and the `lone` example of a class is searched for by likeness."""

    lessons: list[Event]
    lone: list[Event]
    notes: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Searcher:
    """The options that every search from the page shares."""

    when: When
    kind: Literal["events", "groups"] = "events"
    people: People | None = None
    index: StrPath | None = None
    jobs: int | None = None
    cluster: str | None = None

    def unsearched(self, videos: Sequence[Path], progress: Progress) -> list[Reading]:
        """The lengths and clock times of videos that no search has covered."""
        with open_library(self.index, self.jobs, MotionSettings(), progress, self.cluster) as library:
            opened = pose_question(library, videos, self.when, _EVERYWHERE).videos
        return [replace(footage, asked=(), busy=None).reading for footage in opened]

    def scan(self, videos: Sequence[Path], progress: Progress, where: Where = _EVERYWHERE) -> Results:
        return scan(
            videos,
            when=self.when,
            where=where,
            index=self.index,
            jobs=self.jobs,
            cluster=self.cluster,
            progress=progress,
        )

    def find(self, videos: Sequence[Path], like: Sequence[Event], progress: Progress | None) -> Results:
        return find(
            videos,
            like,
            when=self.when,
            where=_EVERYWHERE,
            index=self.index,
            jobs=self.jobs,
            cluster=self.cluster,
            progress=progress,
        )

    def more_like(
        self, videos: Sequence[Path], event: Event, rows: Sequence[Event], progress: Progress
    ) -> Results:
        """Other examples of the event's class sharpen the search."""
        others = [row for row in _present(rows) if is_example(row) and row.label == event.label]
        likes = {(one.video, one.start_seconds): one for one in [*others[-_MOST_LIKES:], event]}
        return self.find(videos, list(likes.values()), progress)

    def overlooked(self, videos: Sequence[Path], syllabus: Syllabus, progress: Progress | None) -> Results:
        """Events like the examples of the classes that still have few.

        A model learns unmarked footage as false, so it overlooks there the very events that it most needs.
        """
        examples = list(filter(is_example, syllabus.lessons))
        counts = Counter(row.label for row in examples)
        likes = [row for row in examples if counts[row.label] <= _MOST_LIKES][:MOST_EXAMPLES]
        if likes and self.kind == "events":
            with suppress(LabelError):  # an example without movement, which the model's notes name
                return self.find(videos, likes, progress)
        return Results(())

    def detect(self, videos: Sequence[Path], model: AnyModel, progress: Progress | None) -> Results:
        """Unlikely guesses too, since they may be worth checking; but not the whole list."""
        found = detect(
            model,
            videos,
            min_score=0,
            when=self.when,
            where=_EVERYWHERE,
            people=self.people,
            index=self.index,
            jobs=self.jobs,
            cluster=self.cluster,
            progress=progress,
        )
        kept, counts = [], Counter[str]()
        for event in sorted(found, key=lambda event: -(event.score or 0)):
            counts[event.label] += 1
            if counts[event.label] <= _LEAST_GUESSES or (event.score or 0) >= _LEAST_SCORE:
                kept.append(event)
        return replace(found, events=tuple(kept))

    def syllabus(self, rows: Sequence[Event]) -> Syllabus:
        """Raises a LabelError if the rows teach nothing."""
        present, notes = _present(rows), []
        if n_lost := len(rows) - len(present):
            notes.append(
                f"Left out: {counted(n_lost, 'row')} whose video is gone or overwritten, with no kept clip."
            )
        counts = Counter(row.label for row in present if is_example(row))
        taught = {label for label, count in counts.items() if count >= LEAST_EXAMPLES}
        lone = [
            row for row in present if is_example(row) and row.label not in taught and self.kind == "events"
        ]
        if not (taught or lone):
            raise LabelError("There is nothing to learn from yet. Accept an event and name it, or mark one.")
        lessons = [row for row in present if taught and (row.label in taught or not is_example(row))]
        return Syllabus(lessons, lone, notes)

    def learn(
        self, videos: Sequence[Path], syllabus: Syllabus, progress: Progress | None
    ) -> tuple[AnyModel | None, Results, list[str]]:
        """Returns the model, if any class had enough examples; the guesses; and notes for the user."""
        model, searches, notes = None, [], list(syllabus.notes)
        if syllabus.lessons:
            model = train(
                syllabus.lessons,
                kind=self.kind,
                people=self.people,
                index=self.index,
                jobs=self.jobs,
                cluster=self.cluster,
                progress=progress,
            )
            searches.append(self.detect(videos, model, progress))
            notes += model.notes
        if syllabus.lone:
            searches.append(self.find(videos, syllabus.lone, progress))
            names = ", ".join(sorted(row.label for row in syllabus.lone))
            notes.append(
                f"Searched for by likeness, having one example: {names}. Accept more, and train again."
            )
        return model, replace(searches[0], events=tuple(event for one in searches for event in one)), notes


def _present(rows: Sequence[Event]) -> list[Event]:
    lost = set(map(id, overwritten(rows)))
    return [row for row in rows if id(row) not in lost and os.path.isfile(row.video)]  # noqa: PTH113 - Path.is_file raises on an overlong name.
