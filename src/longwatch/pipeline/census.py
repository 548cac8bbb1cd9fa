"""The people tier of the index: who is where in each second, with their features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from longwatch.errors import LabelError, ModelError, OptionError
from longwatch.features.packing import pack_records, unpack_records
from longwatch.groups.model import GroupModel, Sources, encoded
from longwatch.groups.moments import Moment, moments_in, name_people
from longwatch.labels.people import read_people
from longwatch.people.detector import PersonFinder, person_classes
from longwatch.people.extra import require_extra
from longwatch.people.given import GivenPeople
from longwatch.people.networks import Network, load_network
from longwatch.people.rows import UNTRACKED, row_type
from longwatch.people.settings import USUAL_BACKBONE, USUAL_DETECTOR, People
from longwatch.people.streams import count_features
from longwatch.people.watching import DETECTION_SECONDS, Sighted, seconds_of, watch_people
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.library import Job, Library, index_key
from longwatch.pipeline.reading import Rows
from longwatch.spans import Span
from longwatch.types import Progress
from longwatch.video.decode import FrameReader, GreyFrame
from longwatch.video.plan import Chunk, VideoPlan

_REVISION = 3
"""Raised whenever a change to finding, following or describing people makes indexed rows stale."""


@dataclass(slots=True)
class Census:
    """One run's networks or given boxes, and the index keys of what they have seen."""

    library: Library
    sources: Sources
    backbone: Network
    detector: Network | None
    given: dict[Path, GivenPeople]
    _keys: dict[Path, list[tuple[Chunk, str]]] = field(default_factory=dict)

    def index(
        self, videos: Sequence[Footage], wanted: Callable[[Footage, Span], bool] = lambda *_: True
    ) -> None:
        jobs = []
        for footage in videos:
            chunks = [one for one in footage.chunks if wanted(footage, (one.start_seconds, one.end_seconds))]
            self._keys[footage.path] = keyed = [(chunk, self._key(footage, chunk)) for chunk in chunks]
            jobs += [self._job(footage, chunk, key) for chunk, key in keyed]
        self.library.fill("people", "Finding people", jobs)

    def moments(
        self, parts: Sequence[tuple[Footage, float]], span: Span = (-np.inf, np.inf)
    ) -> Iterator[Moment]:
        """The named people of indexed videos, each given with the seconds at which it starts on one timeline."""
        names = {
            footage.path: given.names if (given := self.given.get(footage.path)) else []
            for footage, _ in parts
        }
        kind = row_type(count_features(self.backbone))
        moments = (
            moment
            for footage, offset_seconds in parts
            for chunk, key in self._keys[footage.path]
            if chunk.start_seconds + offset_seconds < span[1] + 1
            and chunk.end_seconds + offset_seconds > span[0] - 1
            for moment in moments_in(
                unpack_records(self.library.rows(key), kind),
                names[footage.path],
                offset_seconds,
            )
            if moment.start_seconds + 1 > span[0] and moment.start_seconds < span[1]
        )
        return name_people(moments, (name for own in names.values() for name in own))

    def saw_anyone(self, footage: Footage) -> bool:
        return any(self.library.rows(key) for _, key in self._keys[footage.path])

    def encoded_moments(self, parts: Sequence[tuple[Footage, float]], model: GroupModel) -> Iterator[Moment]:
        return encoded(self.moments(parts), model.person_codes, model.scene_codes)

    def _key(self, footage: Footage, chunk: Chunk) -> str:
        if self.detector:
            found_by: object = self.detector.identity
        else:
            found_by = self.given[footage.path].digest(chunk.start_seconds, chunk.end_seconds)
        return index_key("people", _REVISION, found_by, self.backbone.identity, chunk.fingerprint)

    def _job(self, footage: Footage, chunk: Chunk, key: str) -> Job:
        source = self.detector or self.given[footage.path]
        read = partial(_read, source=source, backbone=self.backbone)
        return self.library.job(footage, chunk, key, read, bulky=(source, self.backbone))


def _read(
    reader: FrameReader, _: VideoPlan, chunk: Chunk, source: Network | GivenPeople, backbone: Network
) -> Rows:
    span = chunk.start_seconds, chunk.end_seconds
    look, every_seconds = looker_of(source), 1 if isinstance(source, GivenPeople) else DETECTION_SECONDS
    rows = watch_people(reader.frames(*span), seconds_of(*span), look, every_seconds, backbone)
    return pack_records(rows), reader.unread


def looker_of(source: Network | GivenPeople) -> Callable[[GreyFrame], Sighted]:
    """For one camera's frames, on one thread."""
    if isinstance(source, GivenPeople):
        return lambda frame: source.at(frame.seconds)
    finder = PersonFinder(source)

    def look(frame: GreyFrame) -> Sighted:
        boxes = finder.find(frame.bgr())
        return Sighted(boxes, np.full(len(boxes), UNTRACKED))

    return look


def open_census(
    library: Library, videos: Sequence[Footage], people: People, model: GroupModel | None = None
) -> Census:
    """Read the given boxes, or load a detector, and load the backbone. A model's own networks are the defaults."""
    require_extra("Recognising groups")
    if people.boxes is not None and people.detector is not None:
        raise OptionError("--people gives the boxes that --detector would find. Give one or the other.")
    detector, given = None, {}
    if people.boxes is None:
        detector = load_detector(people, model, library.progress)
    else:
        plans = [(footage, plan) for footage in videos if (plan := footage.plan) and footage.chunks]
        marks = read_people(Path(people.boxes), [footage.path for footage, _ in plans])
        for footage, plan in plans:
            try:
                given[footage.path] = GivenPeople(marks[footage.path], plan, footage.path.name)
            except LabelError as error:
                if model is None or len(plans) == 1:
                    raise
                footage.error = str(error)  # the video may be cut off, and that must not stop the others
            else:
                footage.notes += given[footage.path].notes
    backbone = load_backbone(people, model, library.progress)
    detector_name = detector.name if detector else _sources_of(model).detector
    sources = Sources(detector_name, backbone.name, backbone.facts.digest, people.int8)
    return Census(library, sources, backbone, detector, given)


def load_detector(people: People, model: GroupModel | None, progress: Progress | None) -> Network:
    usual = _sources_of(model)
    detector = load_network(
        "detector", people.detector or usual.detector, int8=people.int8 and usual.int8, progress=progress
    )
    person_classes(detector)  # refuses one that knows no people
    return detector


def load_backbone(people: People, model: GroupModel | None, progress: Progress | None) -> Network:
    usual = _sources_of(model)
    backbone = load_network(
        "backbone", people.backbone or usual.backbone, int8=people.int8 and usual.int8, progress=progress
    )
    if model and (backbone.facts.digest, count_features(backbone)) != (
        usual.backbone_digest,
        len(model.person_codes.mean),
    ):
        raise ModelError(
            f"{backbone.name}: has other weights than the model was taught with ({usual.backbone}). "
            "Give a folder of those with --backbone, or train again."
        )
    return backbone


def _sources_of(model: GroupModel | None) -> Sources:
    return model.sources if model else Sources(USUAL_DETECTOR, USUAL_BACKBONE, "", True)
