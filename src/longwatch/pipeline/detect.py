"""Finding a model's classes in videos."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from longwatch.clock.when import When
from longwatch.events.model import Hypotheses, Model, propose_and_verify
from longwatch.geometry import Extents
from longwatch.groups.episodes import MEMBER_COLUMNS
from longwatch.people.settings import People
from longwatch.pipeline.findings import Finding, rows_of
from longwatch.pipeline.groups import find_groups
from longwatch.pipeline.inputs import Paths
from longwatch.pipeline.library import Library, open_library
from longwatch.pipeline.models import AnyModel, model_of, motion_of
from longwatch.pipeline.question import Question, pose_question, when_and_where
from longwatch.pipeline.recordings import JoinedPoints, Recording
from longwatch.pipeline.results import results_of
from longwatch.pipeline.sweep import SLACK_SECONDS, check_search, findings_of, longest_seconds_of, sweep
from longwatch.places.where import Where
from longwatch.spans import Span
from longwatch.types import Progress, Results, StrPath

_WINDOW_SECONDS = 40.0


def detect(
    model: AnyModel | StrPath,
    paths: Paths,
    *,
    min_score: float | None = None,
    when: When | None = None,
    where: Where | None = None,
    people: People | None = None,
    index: StrPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Find what happened, when and where. A video that cannot be read is listed in the account.

    Args:
        model: A model, or its file.
        paths: Videos, or folders that are searched recursively.
        min_score: The least probability reported. By default the model's own; 0 gives the whole ranked list.
        when: The videos' clock times, how they are joined, and the time to search.
        where: The parts of the picture to search.
        people: For a group model: your own boxes, or another detector.
        index: The index's folder. By default it is in the user's cache.
        jobs: Threads. By default, one a core.
        cluster: The address of a Dask scheduler, whose workers then read the videos.

    Raises:
        ClusterError: The cluster cannot be reached, or a worker cannot do the work.
        ModelError: The model file is missing, damaged or of a newer format, or a network cannot be loaded.
        OptionError: `when` does not fit the videos, or `where` has lines.
        LabelError: `where` fits none of the videos, or its file is malformed.
    """
    when, where = when_and_where(when, where)
    check_search("detect", min_score, where)
    loaded = model_of(model)
    least = loaded.threshold if min_score is None else min_score
    with open_library(index, jobs, motion_of(loaded, people), progress, cluster) as library:
        question = pose_question(library, paths, when, where)
        if isinstance(loaded, Model):
            found = _find_events(library, question, loaded, least)
        else:
            found = find_groups(library, question, loaded, people or People(), least)
        events = [rows for recording, some in found for rows in rows_of(recording, some, when.zone)]
        columns = () if isinstance(loaded, Model) else MEMBER_COLUMNS
        return results_of(events, question.videos, question.recordings(), columns)


def _find_events(
    library: Library, question: Question, model: Model, least: float
) -> Iterator[tuple[Recording, Iterable[Finding]]]:
    reach_seconds = longest_seconds_of(model) + SLACK_SECONDS
    library.index_points(question.videos, model.features)
    recordings = question.recordings()
    # Only the account needs the things: they tell idle time from busy.
    deque(library.runner.map(lambda one: deque(one.things(library), 0), recordings, Recording.is_brief), 0)

    def search(recording: Recording, span: Span) -> Hypotheses:
        work = partial(_vote, model, recording.packed_points(library, span), recording.limits)
        return library.runner.call(work, recording.parts_within(span)[0][0].path, bulky=[model])

    for recording, found in sweep(library, recordings, search, reach_seconds, _WINDOW_SECONDS, least):
        yield recording, findings_of(found, model.labels, model.repeats, least, recording.layout)


def _vote(model: Model, points: JoinedPoints, limits: Extents) -> Hypotheses:
    return propose_and_verify(model, points.unpack(), limits)
