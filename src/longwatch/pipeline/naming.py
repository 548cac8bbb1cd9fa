"""The objects tier of the index: what the detector takes each moving thing for."""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from longwatch.errors import OptionError
from longwatch.labels.marks import is_person
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.people.networks import Network
from longwatch.people.objects import SURE_SCORE, Look, looks_at, name_objects
from longwatch.pipeline.findings import Finding
from longwatch.pipeline.library import Job, Library, index_key
from longwatch.pipeline.reading import Rows
from longwatch.pipeline.recordings import Recording
from longwatch.video.decode import FrameReader
from longwatch.video.plan import Chunk, VideoPlan
from longwatch.video.steps import chunk_at
from longwatch.wording import counted

Names = dict[str, float]
"""The probability of each class that is in a thing, the largest object's first."""

_REVISION = 1
"""Raised whenever a change to naming makes indexed names stale."""


def classes_asked(only: Iterable[str], detector: Network) -> set[str]:
    """The detector's own spelling of each class in `only`, whose items may be lists with commas."""
    known = {label.casefold(): label for label in detector.facts.labels if label != "N/A"} | {
        "motion": "motion"
    }
    asked = {word.strip().casefold() for item in only for word in item.split(",")}
    known |= {
        word: label
        for word in asked - known.keys()
        for label in known.values()
        if is_person(word) and is_person(label)
    }
    if unknown := asked - known.keys():
        word = min(unknown)
        choices = difflib.get_close_matches(word, known, cutoff=0.8) or known
        raise OptionError(
            f"--only {word!r} is no class of {detector.name}. Choose from: {', '.join(choices)}."
        )
    return {known[word] for word in asked}


def name_things(
    library: Library, recordings: Sequence[Recording], detector: Network
) -> dict[Recording, dict[int, Names]]:
    """The names of each recording's things, by their numbers in the order in which they are followed."""
    planned = [(recording, *plan) for recording in recordings for plan in _jobs(library, recording, detector)]
    library.fill("objects", "Naming objects", [job for _, job, _ in planned])
    named: dict[Recording, dict[int, Names]] = {recording: defaultdict(dict) for recording in recordings}
    for recording, job, numbers in planned:
        for number, names in zip(
            numbers, [] if job.footage.error else json.loads(library.rows(job.key)), strict=False
        ):
            held = named[recording][number]
            held |= {label: max(score, held.get(label, 0)) for label, score in names.items()}
    return named


def note_left_out(left_out: Mapping[Recording, int]) -> None:
    """One note, with the whole count, for all the recordings in which `only` dropped something."""
    note = f"--only left out {counted(sum(left_out.values()), 'event')} in all."
    for recording, count in left_out.items():
        if count:
            recording.parts[0].notes.append(note)


def with_names(finding: Finding, names: Names, only: set[str]) -> Iterator[Finding]:
    """A finding under its object's name, if it is asked for. What is not recognised stays `motion`."""
    for label in [label for label in names or ["motion"] if label in only or not only][:1]:
        named = finding._replace(extra={**finding.extra, "objects": ", ".join(names)})
        yield named._replace(label=label, score=names.get(label, 1.0)) if finding.label == "motion" else named


def _jobs(library: Library, recording: Recording, detector: Network) -> Iterator[tuple[Job, list[int]]]:
    """A job for each chunk in which there is something to look at, and the thing that each look is at."""
    wanted: dict[tuple[int, int], list[tuple[Look, int]]] = defaultdict(list)
    for number, thing in enumerate(recording.things(library)):
        for look in looks_at(thing):
            ((part, (seconds, _)),) = recording.split((look.step / STEPS_PER_SECOND,) * 2)
            if plan := recording.parts[part].plan:
                wanted[part, chunk_at(plan, seconds)].append(
                    (look._replace(step=round(seconds * STEPS_PER_SECOND)), number)
                )
    for (part, chunk_number), pairs in wanted.items():
        footage, (looks, numbers) = (
            recording.parts[part],
            zip(*sorted(pairs, key=lambda pair: pair[0].step), strict=True),
        )
        assert footage.plan
        chunk, things = footage.plan.chunks[chunk_number], [numbers.index(number) for number in numbers]
        asked = [(look.step, look.boxes.tolist()) for look in looks]
        key = index_key("objects", _REVISION, detector.identity, chunk.fingerprint, asked, things)
        read = partial(_read, detector=detector, looks=looks, things=things)
        yield library.job(footage, chunk, key, read, bulky=[detector]), list(numbers)


def _read(
    reader: FrameReader,
    _plan: VideoPlan,
    _chunk: Chunk,
    detector: Network,
    looks: Sequence[Look],
    things: Sequence[int],
) -> Rows:
    sure, found, frame = set(), [], None
    for look, thing in zip(looks, things, strict=True):
        names: Names = {}
        if thing not in sure:
            if frame is None or frame.step < look.step:
                frame = next(reader.frames(max(look.step - 0.5, 0) / STEPS_PER_SECOND), frame)
            names = name_objects(detector, frame.bgr(), look.boxes) if frame else {}
            if max(names.values(), default=0) >= SURE_SCORE:
                sure.add(thing)
        found.append(names)
    return json.dumps(found).encode(), reader.unread
