"""All that one run of the page holds: its videos, guesses, verdicts and model, and the work that changes them."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from longwatch.errors import LabelError, LongwatchError, OptionError, VideoError
from longwatch.labels.kept import overwritten, with_stand_ins
from longwatch.labels.write import check_replaceable, write_results
from longwatch.modelfile import check_model_path
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.inputs import list_paths
from longwatch.pipeline.library import Library
from longwatch.pipeline.models import AnyModel, save_model
from longwatch.places.editing import add_shape, remove_shape
from longwatch.places.layout import Layout, layout_for
from longwatch.places.shapes import Kind, Shape
from longwatch.places.where import Where
from longwatch.places.zonefile import FILE_NAME, find_file
from longwatch.review.catalog import Catalog, Standing
from longwatch.review.given import guesses_in
from longwatch.review.jobs import Jobs
from longwatch.review.judging import Judge
from longwatch.review.keeping import Keeper
from longwatch.review.learning import Searcher
from longwatch.review.verdicts import Verdicts, id_of
from longwatch.types import Event, Progress, Reading, Results
from longwatch.video.discover import KEPT_SUFFIX
from longwatch.wording import counted

MAX_EVENTS = 1_000_000


def model_path(labels: Path) -> Path:
    return labels.with_suffix(".review.model")


def found_path(labels: Path) -> Path:
    return labels.with_suffix(".review-found.csv")


class Desk:
    """Safe to share between threads.

    Attributes:
        model_file: Where `model` is, if this run trained it.
        notes: What the last training said, or what was left out of the events given.
        edition: Rises whenever the guesses or the videos change.
    """

    def __init__(self, paths: Sequence[Path], labels: Path, searcher: Searcher, library: Library) -> None:
        self.paths, self.searcher, self.library = paths, searcher, library
        self.videos = self._list_videos()
        self.verdicts, self.jobs = Verdicts(labels, self.videos), Jobs()
        self.keeper = Keeper(labels, library, searcher.when.raw_fps)
        self.model: AnyModel | None = None
        self.earlier_model: AnyModel | None = None
        self.model_file: Path | None = None
        self.notes: list[str] = []
        self.edition = 0
        self._judge, self._lock = Judge(self.verdicts, self.keeper, self.open), threading.RLock()
        self._account: dict[Path, Reading] = {}
        self._guesses: dict[str, Sequence[Event]] = {
            "motion": (),
            "crossings": (),
            "found": (),
            "similar": (),
        }
        self._standing: tuple[tuple[int, int], Standing] | None = None
        self._zone_faults: dict[str, None] = {}
        self._lost: dict[str, Path] = {}

    def begin(self, found: Results | None, model: AnyModel | None, source: str | None, *, scan: bool) -> None:
        """Show `found`, or else what the model finds, and do in the background whatever that still needs.

        `source` names where the user's own `found` came from; it is None for what the page found earlier.
        """
        self.model = model
        if found is not None:
            guesses, self.notes = guesses_in(found, self.videos, source)
            self._take("found", guesses)
        self.standing()
        self.keeper.keep(self.verdicts.rows.values())

        def work(progress: Progress) -> None:
            if self._account.keys() < set(self.videos):
                unknown = (
                    r for r in self.searcher.unsearched(self.videos, progress) if r.video not in self._account
                )
                self._take(None, Results((), tuple(unknown)))
            if scan:
                self._scan(progress)
            if model and found is None:
                self._take("found", self.searcher.detect(self.videos, model, progress))

        self.jobs.start("Reading the videos", work)

    def close(self) -> None:
        self.jobs.stop()
        self.jobs.wait()
        with self._lock:
            with suppress(LongwatchError):
                self.verdicts.refresh()
            self.keeper.close(self.verdicts.rows.values())

    @property
    def faults(self) -> list[str]:
        lost = (
            f"{video}: has been overwritten, and no clip was kept, so {counted(n_rows, 'row')} cannot be used."
            for video, n_rows in Counter(self._lost.values()).items()
        )
        return [*self._zone_faults, *lost, *dict.fromkeys(list(self.keeper.faults.values()))]

    def standing(self) -> Standing:
        with self._lock:
            self.verdicts.refresh()
            if not self._standing or self._standing[0] != (self.edition, self.verdicts.version):
                rows = self._shown_rows()
                catalog = (
                    self._standing[1].catalog
                    if self._standing and self._standing[0][0] == self.edition
                    else None
                )
                if not catalog or any(row.video not in catalog.cameras.numbers for row in rows.values()):
                    catalog = self._catalog(list(rows.values()))
                self._standing = (self.edition, self.verdicts.version), Standing(catalog, rows)
            return self._standing[1]

    def open(self, video: Path) -> Footage:
        (footage,) = self.library.open([video], self.searcher.when.raw_fps)
        if footage.plan is None:
            raise VideoError(footage.error)
        return footage

    def layout(self, video: Path) -> Layout:
        plan = self.open(video).plan
        assert plan
        return layout_for(Where(), video, plan.width_px, plan.height_px)

    def judge(self, name: str, event: Event) -> int:
        with self._lock:
            cameras = self.standing().catalog.cameras
            return self._judge.judge(name, event, cameras.readings[cameras.numbers[event.video]])

    def undo(self, number: int) -> str:
        with self._lock:
            return self._judge.undo(number)

    def rescan(self) -> None:
        def work(progress: Progress) -> None:
            videos = self._list_videos()
            with self._lock:
                self.videos, self.edition = videos, self.edition + 1
                self.verdicts.follow(videos)
            self._scan(progress)

        self.jobs.start("Scanning", work)

    def find(self, event: Event) -> None:
        rows = self._rows()
        self.jobs.start(
            "Looking for more",
            lambda progress: self._take(
                "similar", self.searcher.more_like(self.videos, event, rows, progress)
            ),
        )

    def train(self) -> None:
        labels, syllabus = self.verdicts.path, self.searcher.syllabus(self._rows())
        check_model_path(model_path(labels))
        check_replaceable(found_path(labels))

        def work(progress: Progress) -> None:
            model, found, notes = self.searcher.learn(self.videos, syllabus, progress)
            similar = self.searcher.overlooked(self.videos, syllabus, progress)
            if model:
                save_model(model, model_path(labels))
            write_results(found, found_path(labels))
            with self._lock:
                self.earlier_model, self.model, self.notes = self.model, model, notes
                self.model_file = model_path(labels) if model else None
                self._take("found", found)
                self._take("similar", similar)

        self.jobs.start("Training", work)

    def draw(self, video: Path, kind: Kind, shape: Shape | str) -> None:
        """Add a shape to the zones file of a video's camera, or remove one by its name."""
        with self._lock:
            roots = (path if path.is_dir() else path.parent for path in self.paths)
            if (
                not (root := next((root for root in roots if root in video.parents), None))
                or video not in self.videos
            ):
                raise OptionError("Zones are drawn on a camera's own videos, not on a kept clip.")
            path = find_file(video) or root / FILE_NAME
            if isinstance(shape, str):
                remove_shape(path, kind, shape, video)
            else:
                layout = self.layout(video)
                add_shape(path, kind, shape, (layout.width_px, layout.height_px), video, self.videos)
            self.edition += 1
        if kind == "line" and not self.jobs.status["running"]:
            self.jobs.start("Counting crossings", self._count_crossings)

    def _list_videos(self) -> list[Path]:
        videos = list_paths(self.paths)
        for path in self.paths:
            if path in videos and not os.path.isfile(path):  # noqa: PTH113
                self.open(path)  # says what is wrong with it
        return videos

    def _rows(self) -> tuple[Event, ...]:
        with self._lock:
            self.verdicts.refresh()
            return with_stand_ins(self.verdicts.rows.values(), self.verdicts.path)

    def _shown_rows(self) -> dict[str, Event]:
        """By id, those that have footage to show."""
        given, filed = set(self.videos), self._rows()
        self._lost = {id_of(row): row.video for row in overwritten(filed)}
        return {
            name: row
            for name, row in zip(self.verdicts.rows, filed, strict=True)
            if row.label
            and name not in self._lost
            and (row.video in given or row.video.parent.name.endswith(KEPT_SUFFIX))
        }

    def _scan(self, progress: Progress) -> None:
        scanned = self.searcher.scan(self.videos, progress)
        with self._lock:
            self._guesses["found"] = [event for event in self._guesses["found"] if event.label != "motion"]
            if self._guesses["found"]:
                # A scan must not make a video look searched for classes.
                fresh = (one for one in scanned.account if one.video not in self._account)
                account = (replace(one, unread=(), unasked=((0, one.duration_seconds),)) for one in fresh)
                scanned = replace(scanned, account=tuple(account))
            self._take("motion", scanned)
        self._count_crossings(progress)

    def _count_crossings(self, progress: Progress) -> None:
        catalog = self.standing().catalog
        crossed = (
            catalog.cameras.members[camera] for camera, layout in catalog.layouts.items() if layout.lines
        )
        videos = [catalog.cameras.readings[number].video for numbers in crossed for number in numbers]
        found = self.searcher.scan(videos, progress, Where()) if videos else ()
        if videos or self._guesses["crossings"]:
            self._take("crossings", Results(tuple(event for event in found if "line" in event.extra)))

    def _take(self, layer: str | None, results: Results) -> None:
        if len(results) > MAX_EVENTS:
            raise OptionError(
                f"The page shows up to {MAX_EVENTS:,} events, not {len(results):,}. Give it fewer videos."
            )
        with self._lock:
            if layer:
                self._guesses[layer] = results.events
            if layer != "similar":
                self._account |= {reading.video: reading for reading in results.account}
            self.edition += 1

    def _catalog(self, rows: Sequence[Event]) -> Catalog:
        given = set(self.videos)

        def ours(*layers: str) -> list[Event]:
            return [event for layer in layers for event in self._guesses[layer] if event.video in given]

        def layout_of(video: Path) -> Layout | None:
            try:
                return self.layout(video) if video in given and find_file(video) else None
            except LabelError as error:
                self._zone_faults[str(error)] = None
            except VideoError:
                pass  # the account lists it
            return None

        self._zone_faults = {}
        account = [self._account[video] for video in self.videos if video in self._account]
        return Catalog(account, ours("found", "motion", "crossings"), ours("similar"), rows, layout_of)
