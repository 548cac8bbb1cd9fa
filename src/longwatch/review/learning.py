"""What the page's buttons search for: movement, events like one, and all that the verdicts teach."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from longwatch.clock.when import When
from longwatch.errors import LabelError
from longwatch.motion.settings import MotionSettings
from longwatch.people.settings import People
from longwatch.pipeline.detect import detect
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Searcher:
    """The options that every search from the page shares."""

    when: When
    kind: Literal["events", "groups"] = "events"
    people: People | None = None
    index: StrPath | None = None
    jobs: int | None = None

    def unsearched(self, videos: Sequence[Path], progress: Progress) -> list[Reading]:
        """The lengths and clock times of videos that no search has covered."""
        with open_library(self.index, self.jobs, MotionSettings(), progress) as library:
            opened = pose_question(library, videos, self.when, _EVERYWHERE).videos
        return [replace(footage, asked=(), busy=None).reading for footage in opened]

    def scan(self, videos: Sequence[Path], progress: Progress, where: Where = _EVERYWHERE) -> Results:
        return scan(videos, when=self.when, where=where, index=self.index, jobs=self.jobs, progress=progress)

    def find(self, videos: Sequence[Path], like: Sequence[Event], progress: Progress | None) -> Results:
        return find(
            videos,
            like,
            when=self.when,
            where=_EVERYWHERE,
            index=self.index,
            jobs=self.jobs,
            progress=progress,
        )

    def more_like(
        self, videos: Sequence[Path], event: Event, rows: Iterable[Event], progress: Progress
    ) -> Results:
        """Other examples of the event's class sharpen the search."""
        others = [row for row in _present(rows) if is_example(row) and row.label == event.label]
        likes = {(one.video, one.start_seconds): one for one in [*others[-_MOST_LIKES:], event]}
        return self.find(videos, list(likes.values()), progress)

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
            progress=progress,
        )
        kept, counts = [], Counter[str]()
        for event in sorted(found, key=lambda event: -(event.score or 0)):
            counts[event.label] += 1
            if counts[event.label] <= _LEAST_GUESSES or (event.score or 0) >= _LEAST_SCORE:
                kept.append(event)
        return replace(found, events=tuple(kept))

    def learn(
        self, videos: Sequence[Path], rows: Sequence[Event], progress: Progress | None
    ) -> tuple[AnyModel | None, Results, list[str]]:
        """Train on the classes that have enough examples, and search for the others by likeness.

        Returns the model, if any class had enough; the guesses; and notes for the user.
        """
        present = _present(rows)
        notes = (
            [f"Left out: {counted(n, 'row')} with neither video nor clip."]
            if (n := len(rows) - len(present))
            else []
        )
        counts = Counter(row.label for row in present if is_example(row))
        taught = {label for label, count in counts.items() if count >= LEAST_EXAMPLES}
        lone = [
            row for row in present if is_example(row) and row.label not in taught and self.kind == "events"
        ]
        if not (taught or lone):
            raise LabelError("There is nothing to learn from yet. Accept an event and name it, or mark one.")
        model, searches = None, []
        if taught:
            lessons = [row for row in present if row.label in taught or not is_example(row)]
            model = train(
                lessons,
                kind=self.kind,
                people=self.people,
                index=self.index,
                jobs=self.jobs,
                progress=progress,
            )
            searches.append(self.detect(videos, model, progress))
            notes += model.notes
        if lone:
            searches.append(self.find(videos, lone, progress))
            names = ", ".join(sorted(row.label for row in lone))
            notes.append(
                f"Searched for by likeness, having one example: {names}. Accept more, and train again."
            )
        return model, replace(searches[0], events=tuple(event for one in searches for event in one)), notes


def _present(rows: Iterable[Event]) -> list[Event]:
    return [row for row in rows if os.path.isfile(row.video)]  # noqa: PTH113 - Path.is_file raises on an overlong name.
