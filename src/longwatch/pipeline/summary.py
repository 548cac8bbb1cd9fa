"""How often and how long each class occurs, by video and time bin."""

import math
import os
import warnings
from bisect import bisect
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import LabelWarning, OptionError, OutputError
from longwatch.files import check_writable
from longwatch.labels.export import by_video
from longwatch.labels.joins import group_rows
from longwatch.labels.media import Media
from longwatch.labels.notes import Notes
from longwatch.labels.paths import namer
from longwatch.labels.read import load_noting, warn_of
from longwatch.labels.rows import round_seconds
from longwatch.labels.slips import likely_slips
from longwatch.labels.table import csv_bytes
from longwatch.labels.write import write_files
from longwatch.spans import Span, join_spans, other_spans, total_seconds
from longwatch.types import Event, Results, StrPath, one_or_many

MAX_ROWS = 2_000_000
_HEADER = (
    "video",
    "label",
    "bin_start",
    "bin_end",
    "read",
    "unread",
    "count",
    "total_duration",
    "mean_duration",
    "time_to_first",
)


class Tally(NamedTuple):
    """One class in one bin of one video. None is unknown.

    Attributes:
        read_seconds: The part of the bin that was searched or, in labels, marked as checked.
        n_events: Those that start in the bin. It is None, not 0, if any of the bin is unread.
        total_seconds: The time that events spend in the bin, wherever they started.
        mean_seconds: The whole length of the events that start in the bin.
        first_seconds: From the bin's start to that of its first event.
    """

    video: Path
    label: str
    bin_start_seconds: float
    bin_end_seconds: float | None
    read_seconds: float | None
    unread_seconds: float | None
    n_events: int | None
    total_seconds: float | None
    mean_seconds: float | None
    first_seconds: float | None


class _Bout(NamedTuple):
    """`whole_seconds` is None in a row that continues an event, and NaN for a whole video of unknown length."""

    span: Span
    whole_seconds: float | None


class _Cover(NamedTuple):
    """What was seen of a video. `read` is None for labels that do not say, which are taken as they stand."""

    end_seconds: float
    end_known: bool
    read: list[Span] | None
    unread: list[Span]


class _Bins:
    """The last bin ends with the video, and takes whatever lies past it."""

    def __init__(self, width_seconds: float | None, end_seconds: float) -> None:
        width = width_seconds or end_seconds or 1.0
        n_bins = max(1, math.ceil(round(end_seconds / width, 6)))
        self.edges = [*(round(number * width, 6) for number in range(n_bins)), end_seconds]

    def number(self, seconds: float) -> int:
        return bisect(self.edges, seconds, 1, len(self.edges) - 1) - 1

    def shares(self, spans: Iterable[Span]) -> list[float]:
        """The seconds of the spans in each bin, in time that does not grow with their lengths."""
        ends, crossing = [0.0] * (len(self.edges) - 1), [0] * (len(self.edges) - 1)
        for start, end in spans:
            for seconds, sign in ((start, -1), (end, 1)):
                number = self.number(seconds)
                ends[number] += sign * (seconds - self.edges[number])
                crossing[number] -= sign
        widths = (end - start for start, end in pairwise(self.edges))
        return [
            round(part + n * width, 6) + 0.0
            for part, n, width in zip(ends, accumulate(crossing), widths, strict=True)
        ]


def summarise(
    events: StrPath | Event | Iterable[Event],
    *,
    out: StrPath | None = None,
    bin_seconds: float | None = None,
    labels: str | Iterable[str] = (),
    videos: StrPath | None = None,
    fps: float | None = None,
) -> tuple[Tally, ...]:
    """Tally each video, class and time bin. Rejected rows are not counted.

    Args:
        events: Whatever `read_labels` reads, or events.
        out: A .csv file to write. Only an earlier summary is overwritten.
        bin_seconds: By default a video is one bin.
        labels: Classes to list even if they never occur.
    """
    check_summary(out, bin_seconds)
    media = Media(fps, notes := Notes())
    results = load_noting(events, videos, media, notes)
    warn_of(notes, events)
    for slip in likely_slips(results):
        warnings.warn(slip, LabelWarning, stacklevel=2)
    classes = sorted({*one_or_many(labels), *(event.label for event in results)} - {""}) or [""]
    events_of = _bouts(results, media)
    tallies: list[Tally] = []
    for video, part in by_video(results).items():
        cover = _cover(video, part, media)
        if bin_seconds and len(tallies) + len(classes) * cover.end_seconds / bin_seconds > MAX_ROWS:
            raise OptionError(f"The summary would have over {MAX_ROWS:,} rows. Give a longer --bin.")
        bins = _Bins(bin_seconds, cover.end_seconds)
        read, unread = bins.shares(cover.read or ()), bins.shares(cover.unread)
        for label in classes:
            tallies += _tallies(video, label, events_of[video, label], bins, cover, read, unread)
    if out is not None:
        name_of = namer(Path(out).parent)
        rows = ([name_of(one.video), *one[1:]] for one in tallies)
        write_files({Path(out): csv_bytes([_HEADER, *rows])}, results)
    return tuple(tallies)


def check_summary(out: StrPath | None, bin_seconds: float | None, *others: Path | None) -> None:
    """Raise now, and not after a long run, if the summary could not be made, or would take one of `others`."""
    if bin_seconds is not None and not 0.001 <= bin_seconds < math.inf:
        raise OptionError(f"--bin {bin_seconds:g} is no length of time. Give seconds, such as 600.")
    if out is None:
        return
    check_writable(path := Path(out))
    if path.suffix.lower() != ".csv" or os.path.realpath(path) in map(os.path.realpath, filter(None, others)):
        raise OutputError(f"{path}: a summary needs a .csv file of its own. Choose another name.")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if stream.readline(1000).removeprefix(BOM_UTF8).strip() != ",".join(_HEADER).encode():
                raise OutputError(
                    f"{path}: is no summary, and is not overwritten. Choose another name, or delete it."
                )


def _bouts(results: Results, media: Media) -> dict[tuple[Path, str], list[_Bout]]:
    """The counted rows, by video and class. The rows of an event that runs over several files count once."""
    durations = {reading.video: reading.duration_seconds for reading in results.account}

    def span_of(row: Event) -> Span:
        end = row.end_seconds
        if end is None:
            end = durations.get(row.video) or media.duration_seconds(row.video) or math.nan
        return row.start_seconds or 0.0, end

    bouts = defaultdict(list)
    for rows in group_rows(row for row in results if row.label and row.verdict != "no"):
        spans = list(map(span_of, rows))
        for number, (row, span) in enumerate(zip(rows, spans, strict=True)):
            bouts[row.video, row.label].append(_Bout(span, None if number else total_seconds(spans)))
    return bouts


def _cover(video: Path, part: Results, media: Media) -> _Cover:
    last_seconds = max((row.end_seconds or 0.0 for row in part), default=0.0)
    for reading in part.account:
        if reading.error:
            return _Cover(last_seconds, False, [], [])
        unread = join_spans(span[:2] for span in reading.unread)
        read = other_spans(join_spans([*unread, *reading.unasked]), reading.duration_seconds)
        return _Cover(reading.duration_seconds, True, read, unread)
    duration_seconds = media.duration_seconds(video)
    end_seconds, known = duration_seconds or last_seconds, duration_seconds is not None
    blank = [row for row in part if not row.label]
    if not blank or (not known and any(row.end_seconds is None for row in blank)):
        return _Cover(end_seconds, known, None, [])
    checked = join_spans(
        (row.start_seconds or 0.0, end_seconds if row.end_seconds is None else row.end_seconds)
        for row in blank
    )
    # Times are rounded, so a range may stop a hair short of the video's end.
    gaps = [(start, end) for start, end in other_spans(checked, end_seconds) if end - start > 0.002]
    return _Cover(end_seconds, known, checked, gaps)


def _tallies(
    video: Path,
    label: str,
    bouts: Sequence[_Bout],
    bins: _Bins,
    cover: _Cover,
    read: list[float],
    unread: list[float],
) -> Iterator[Tally]:
    starting = defaultdict(list)
    for bout in bouts:
        if bout.whole_seconds is not None:
            starting[bins.number(bout.span[0])].append((bout.span[0], bout.whole_seconds))
    inside = bins.shares(bout.span for bout in bouts if not math.isnan(bout.span[1]))
    for number, (start, end) in enumerate(pairwise(bins.edges)):
        found, stated = starting.get(number, ()), cover.read is not None
        mean = sum(whole for _, whole in found) / len(found) if found else None
        untimed = mean is not None and math.isnan(mean)
        blind = stated and (unread[number] > 0 or not read[number])
        yield Tally(
            video,
            label,
            round(start, 3),
            round(end, 3) if cover.end_known or number < len(inside) - 1 else None,
            round(read[number], 3) if stated else None,
            round(unread[number], 3) if stated and (cover.end_known or cover.read) else None,
            None if blind and not found else len(found),
            None if untimed or (blind and not found and not inside[number]) else round(inside[number], 3),
            None if untimed else round_seconds(mean),
            round(min(found)[0] - start, 3) if found else None,
        )
