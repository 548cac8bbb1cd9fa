"""Finding whatever moves, with no labels."""

from collections.abc import Iterable, Iterator
from itertools import chain

from longwatch.clock.when import When
from longwatch.errors import OptionError
from longwatch.motion.settings import MotionSettings
from longwatch.people.extra import require_extra
from longwatch.people.networks import load_network
from longwatch.people.settings import USUAL_DETECTOR, People
from longwatch.pipeline.findings import Finding, findings_of_thing, rows_of
from longwatch.pipeline.inputs import Paths
from longwatch.pipeline.library import open_library
from longwatch.pipeline.naming import classes_asked, name_things, note_left_out, with_names
from longwatch.pipeline.question import pose_question, when_and_where
from longwatch.pipeline.recordings import Recording
from longwatch.pipeline.results import results_of
from longwatch.places.where import Where
from longwatch.types import Event, Progress, Results, StrPath, one_or_many

_USUAL = MotionSettings()
_MOST_SECONDS = 3600
_MOST_PX = 10_000


def scan(
    paths: Paths,
    *,
    shortest_seconds: float = _USUAL.shortest_seconds,
    smallest_px: int = _USUAL.smallest_px,
    when: When | None = None,
    where: Where | None = None,
    objects: bool = False,
    only: str | Iterable[str] = (),
    people: People | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Give a `motion` event to each moving thing or cluster, and a `crossing` to each line that it crosses.

    Every score is 1, unless it is the detector's. The other arguments are as for `detect`.

    Args:
        shortest_seconds: The briefest movement that must be found. Raising it saves decoding.
        smallest_px: The height of the smallest thing that must be found. Lowering it costs time.
        objects: Label each event with what a pretrained detector takes it for, such as `person` or `car`.
        only: Keep only events with these objects in them. It implies `objects`.
        people: Its `detector` and `int8` choose the detector.

    Raises:
        OptionError: A limit is out of range, or `when` does not fit the videos.
        LabelError: `where` fits none of the videos, or its file is malformed.
    """
    motion = contract(shortest_seconds, smallest_px)
    when, where = when_and_where(when, where)
    people, only = people or People(), one_or_many(only)
    detector, asked = None, set()
    if objects or only:
        require_extra("Naming objects")
        detector = load_network(
            "detector", people.detector or USUAL_DETECTOR, int8=people.int8, progress=progress
        )
        asked = classes_asked(only, detector)
    elif people != People():
        raise OptionError("--detector and --no-int8 are for naming objects. Add --objects.")
    with open_library(index, jobs, motion, progress, cluster) as library:
        question = pose_question(library, paths, when, where)
        library.index_tracks(question.videos)
        recordings = question.recordings()
        names = name_things(library, recordings, detector) if detector else {}
        left_out = dict.fromkeys(recordings, 0)

        def findings_in(recording: Recording) -> Iterator[Finding]:
            for number, thing in enumerate(recording.things(library)):
                for finding in findings_of_thing(thing, recording.layout):
                    kept = (
                        list(with_names(finding, names[recording][number], asked)) if detector else [finding]
                    )
                    left_out[recording] += not kept
                    yield from kept

        def rows_in(recording: Recording) -> list[list[Event]]:
            return rows_of(recording, findings_in(recording), when.zone)

        found = list(chain.from_iterable(library.runner.map(rows_in, recordings, Recording.is_brief)))
        note_left_out(left_out)
        return results_of(found, question.videos, recordings, ["objects"] if detector else [], lines=True)


def contract(shortest_seconds: float, smallest_px: int) -> MotionSettings:
    if not 0 <= shortest_seconds <= _MOST_SECONDS:
        raise OptionError(
            f"--shortest {shortest_seconds:g} is out of range. Give seconds, from 0 to {_MOST_SECONDS}."
        )
    if not 1 <= smallest_px <= _MOST_PX or smallest_px % 1:
        raise OptionError(
            f"--smallest {smallest_px:g} is no height. Give whole pixels, from 1 to {_MOST_PX}."
        )
    # The settings' spelling keys the index, and 5 must share it with 5.0.
    return MotionSettings(shortest_seconds=float(shortest_seconds), smallest_px=int(smallest_px))
