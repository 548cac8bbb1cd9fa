"""Reading labels or results from whatever the user points at."""

import operator
import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from longwatch.errors import LabelError, LabelWarning
from longwatch.labels.faults import Faults
from longwatch.labels.kept import overwritten, with_stand_ins
from longwatch.labels.media import Media
from longwatch.labels.names import unify_labels
from longwatch.labels.notes import Notes
from longwatch.labels.paths import Locator, absolute, videos_in
from longwatch.labels.recognise import OWN_JSON, OWN_TABLE, recognise
from longwatch.labels.slips import empty_words, unread_times
from longwatch.labels.source import Source
from longwatch.labels.text import expecting
from longwatch.types import Event, Results, StrPath, as_results
from longwatch.wording import counted

# How such a file's name ends, and what its start holds. Cameras leave XML files too, and people tables.
_ONE_VIDEO_A_FILE = {
    ".eaf": b"",
    ".vtt": b"NOTE longwatch",
    ".xml": b"<annotations",
    "_labels.csv": b"\n0,",
    ".viratdata.events.txt": b"",
}


def read_labels(source: StrPath, *, videos: StrPath | None = None, fps: float | None = None) -> Results:
    """Read a label or result file of any known format, which is told from its content, or a folder.

    Whatever is left out or assumed is said in a LabelWarning. A row whose video is gone names the clip
    that `review` kept of it, with its times in that clip.

    Args:
        source: A file; a folder with a subfolder of clips for each class; or a folder of files that hold
            one video each.
        videos: The folder that the file's names are relative to, if not its own. The videos need not be there.
        fps: The rate at which the file counts frames, if it does. By default, each video's timestamps.

    Raises:
        LabelError: Naming the file, the row, the cause and the remedy.
    """
    notes = Notes()
    results = read_noting(source, videos, fps, notes)
    warn_of(notes, source)
    return results


def read_noting(
    source: StrPath, videos: StrPath | None, fps: float | None, notes: Notes, faults: Faults | None = None
) -> Results:
    """As `read_labels`, but adding to `notes`. Given `faults`, it adds to those too, and returns the sound rows."""
    results = load_noting(Path(source), videos, Media(fps, notes), notes, faults)
    events = with_stand_ins(results.events, Path(source))
    if n_kept := sum(map(operator.is_not, events, results)):
        notes.add(
            f"Kept clips stand in for videos that are gone or overwritten, in {counted(n_kept, 'row')}."
        )
    if lost := overwritten(events):
        notes.add(
            f"{lost[0].video.name} is no longer the video that was labelled. "
            f"Such footage was overwritten, with no clip kept, in {counted(len(lost), 'row')}."
        )
    return replace(results, events=events)


def warn_of(notes: Notes, source: object) -> None:
    for note in notes:
        warnings.warn(f"{source}: {note}", LabelWarning, stacklevel=3)


def load_noting(
    source: StrPath | Event | Iterable[Event],
    videos: StrPath | None,
    media: Media,
    notes: Notes,
    faults: Faults | None = None,
) -> Results:
    """As `read_noting`, but taking events as they are, and without kept clips."""
    if not isinstance(source, str | os.PathLike):
        return as_results(source)
    path = Path(source)
    is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on an overlong name.
    locate = Locator(path / "labels" if is_folder else path, videos)
    files = list(filter(is_label_file, sorted(path.glob("[!.]*")))) if is_folder else [path]
    if not files:
        return Results(unify_labels(_class_folders(absolute(path))))
    sources = [Source(file, locate, media, notes) for file in files]
    kinds, noted = [], faults or Faults()
    for one in sources:
        with noted:
            kinds.append(_read_file(one))
    if not faults:
        noted.raise_any()
    events = unify_labels(event for source in sources for event in source.events)
    account = {reading.video: reading for source in sources for reading in source.account}
    if not events and not account and (left_out := [note for note in notes if note.startswith("Left out")]):
        raise LabelError(f"{path}: holds no event that can be used. {' '.join(left_out[:3])}")
    crossings = tuple(one for source in sources for one in source.crossings)
    # If not, the rows were replaced or added to, and the account tells of another run.
    fits = account.keys() >= {event.video for event in events} or kinds == [OWN_JSON]
    return Results(events, tuple(account.values()), crossings) if fits else Results(events)


def _read_file(source: Source) -> str:
    """Returns the name of its format."""
    what, read, content = recognise(source)
    with expecting(source, what, "Correct it, or export the file again."):
        read(source, content)
    if what == OWN_TABLE:
        for slip in (*unread_times(source.events), *empty_words(source.events)):
            source.notes.add(slip)
    elif what != OWN_JSON:
        # In a tool's own list of classes, two spellings may have been meant.
        kept = {row.label for row in unify_labels(source.events)}
        for label in sorted({row.label for row in source.events} - kept):
            source.notes.add(f"{label!r} is joined with a class that differs only in case or spacing.")
    return what


def is_label_file(path: Path) -> bool:
    """Whether this is read as part of its folder."""
    for ending, sign in _ONE_VIDEO_A_FILE.items():
        if path.name.lower().endswith(ending) and path.is_file():
            with path.open("rb") as stream:
                return sign in stream.read(1000)
    return False


def _class_folders(folder: Path) -> list[Event]:
    remedy = "Put each clip in a subfolder named after its class, or give a label table."
    events = []
    for clip in videos_in(folder):
        label, *rest = clip.relative_to(folder).parts
        if not rest:
            raise LabelError(f"{clip}: lies in no class folder. {remedy}")
        events.append(Event(video=clip, label=label, origin=str(Path(folder.name, label, *rest))))
    if not events:
        raise LabelError(f"{folder}: holds no clips. {remedy}")
    return events
