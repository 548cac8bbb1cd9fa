"""Reading labels or results from whatever the user points at."""

import math
from dataclasses import replace
from pathlib import Path

from longwatch.errors import LabelError, OptionError
from longwatch.labels.document import ACCOUNT_FORMAT, RESULTS_FORMAT, account_path, read_document
from longwatch.labels.names import unify_labels
from longwatch.labels.paths import Locator, absolute, videos_in
from longwatch.labels.table import read_table
from longwatch.types import Event, Results, StrPath


def read_labels(source: StrPath, *, videos: StrPath | None = None, fps: float | None = None) -> Results:
    """Read a table, a JSON result file, or a folder with one subfolder of clips per class.

    The videos need not be present. `videos` is the folder that a file's names are relative to,
    if that is not the file's own. `fps` is the rate at which a file counts frames, if it does.

    Raises:
        LabelError: Naming the file, the row, the cause and the remedy.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise OptionError(f"--fps {fps:g} is no frame rate. Give a number above 0, such as 25.")
    path = Path(source)
    locate = Locator(path, videos)
    if path.is_dir():
        results = _read_class_folders(absolute(path))
    elif path.suffix.lower() == ".json":
        results = read_document(path, locate, RESULTS_FORMAT)
    else:
        results = _read_table_and_account(path, locate)
    return replace(results, events=unify_labels(results))


def _read_table_and_account(path: Path, locate: Locator) -> Results:
    events = tuple(read_table(path, locate))
    if account_path(path).is_file():
        beside = read_document(account_path(path), locate, ACCOUNT_FORMAT)
        # Otherwise the table was replaced, and the account tells of another run.
        if {event.video for event in events} <= {reading.video for reading in beside.account}:
            return replace(beside, events=events)
    return Results(events)


def _read_class_folders(folder: Path) -> Results:
    remedy = "Put each clip in a subfolder named after its class, or give a label table."
    events = []
    for clip in videos_in(folder):
        label, *rest = clip.relative_to(folder).parts
        if not rest:
            raise LabelError(f"{clip}: lies in no class folder. {remedy}")
        events.append(Event(video=clip, label=label, origin=str(Path(folder.name, label, *rest))))
    if not events:
        raise LabelError(f"{folder}: holds no clips. {remedy}")
    return Results(tuple(events))
