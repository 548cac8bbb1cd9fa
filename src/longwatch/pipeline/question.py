"""Applying the options about time and place to each video, before any of it is decoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from longwatch.clock.chains import File, chain_files, check_start_time
from longwatch.clock.starts import Start
from longwatch.clock.when import When
from longwatch.clock.zones import wall_at
from longwatch.errors import LongwatchError, require_type
from longwatch.motion.rests import LONGEST_REST_STEPS
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.pipeline.footage import Footage
from longwatch.pipeline.inputs import Paths, list_paths
from longwatch.pipeline.library import Library
from longwatch.pipeline.recordings import Recording
from longwatch.places.layout import Layout, layout_for
from longwatch.places.where import Where
from longwatch.spans import join_spans

_MARGIN_SECONDS = LONGEST_REST_STEPS / STEPS_PER_SECOND + 30
"""Someone who stands still at the time asked about is known only by arriving and leaving."""


@dataclass(frozen=True, slots=True)
class Question:
    """What is asked of each video.

    Attributes:
        chains: Every video, among those of its camera that it follows or is followed by.
        layouts: Of the videos that are to be searched.
    """

    chains: list[list[Footage]]
    layouts: dict[Path, Layout]

    @property
    def videos(self) -> list[Footage]:
        return [footage for chain in self.chains for footage in chain]

    def recordings(self) -> list[Recording]:
        """Cut the chains at each file that is not searched, and where the picture's size or zones change.

        Call it after indexing, since a file may fail while it is read.
        """
        return [
            Recording(list(parts), layout)
            for chain in self.chains
            for layout, parts in groupby(chain, lambda one: None if one.error else self.layouts.get(one.path))
            if layout
        ]


def when_and_where(when: When | None, where: Where | None) -> tuple[When, Where]:
    """A caller's arguments, or their defaults."""
    require_type(When, when=when)
    require_type(Where, where=where)
    return when or When(), where or Where()


def pose_question(library: Library, paths: Paths, when: When, where: Where) -> Question:
    listed = list_paths(paths)
    check_start_time(listed, when)
    videos = library.open(listed, when.raw_fps)
    files = [
        File(one.path, one.duration_seconds, one.plan.creation_time) if one.plan else File(one.path, None)
        for one in videos
    ]
    # Someone who loiters at the edge of the time asked about must be seen for long enough to count.
    margin_seconds = _MARGIN_SECONDS + where.min_duration_seconds
    chains = [
        [_timed(videos[number], start, when, margin_seconds) for number, start in chain]
        for chain in chain_files(files, when)
    ]
    return Question(chains, _layouts(videos, where))


def _timed(footage: Footage, start: Start, when: When, margin_seconds: float) -> Footage:
    if start.instant is not None:
        footage.clock_start, footage.clock_source = wall_at(start.instant, when.zone), start.source
    if footage.error:
        return footage
    footage.busy = []
    footage.notes += [start.note] if start.note else []
    if start.instant is None:
        if when.period:
            cause = start.note or "its start is in neither its name nor its container; give --start-time"
            footage.error = f"{footage.path}: cannot be searched by clock time, as {cause}."
        return footage
    if when.period:
        footage.notes += when.notes
        end_seconds = footage.duration_seconds
        # Not cut to the file's own end, whose rounding would leave a sliver that was not asked about.
        near = when.period.spans_in(start.instant, (-margin_seconds, end_seconds + margin_seconds))
        footage.asked = [(max(first, 0.0), last) for first, last in near if first < end_seconds and last > 0]
        footage.sought = join_spans((first - margin_seconds, last + margin_seconds) for first, last in near)
    return footage


def _layouts(videos: Sequence[Footage], where: Where) -> dict[Path, Layout]:
    layouts, failures = {}, []
    for footage in videos:
        if footage.error or footage.plan is None or not footage.sought:
            continue
        try:
            layout = layout_for(where, footage.path, footage.plan.width_px, footage.plan.height_px)
        except LongwatchError as error:
            failures.append(error)
            footage.error = (
                str(error) if str(error).startswith(str(footage.path)) else f"{footage.path}: {error}"
            )
        else:
            layouts[footage.path] = layout
            footage.notes += layout.notes
    if failures and not layouts:
        raise failures[0]
    sizes_px = sorted({(layout.width_px, layout.height_px) for layout in layouts.values()})
    if len(sizes_px) > 1 and (where.zones or where.ignore or where.lines):
        listed = ", ".join(f"{width}x{height}" for width, height in sizes_px)
        for footage in (one for one in videos if one.path in layouts):
            footage.notes.append(
                f"The same pixels were used in pictures of {listed}. A zones file can give each camera its own."
            )
    return layouts
