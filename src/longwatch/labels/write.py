"""Writing our own table to a file or a pipe, and any files so that a failure leaves what was there."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO
from zipfile import is_zipfile

from longwatch.errors import LabelError, OutputError
from longwatch.files import atomic_path, check_writable
from longwatch.labels.document import ACCOUNT_FORMAT, RESULTS_FORMAT, account_path, dump_document
from longwatch.labels.export import Files
from longwatch.labels.paths import namer
from longwatch.labels.recognise import OWN_JSON, OWN_TABLE, recognise
from longwatch.labels.source import Source
from longwatch.labels.table import csv_bytes, table_rows, write_rows
from longwatch.types import Event, Results, StrPath, as_results

OWN_FORMATS = ("csv", "tsv", "xlsx", "json")


def check_output_path(out: StrPath) -> None:
    """Raise an OutputError now if results could not be written to `out` after a long run."""
    path = Path(out)
    if path.suffix.lower()[1:] not in OWN_FORMATS:
        raise OutputError(
            f"{path}: end the name with .csv or .json, .tsv or .xlsx. `longwatch convert` gives other formats."
        )
    check_writable(path)


def _is_replaceable(out: Path) -> bool:
    """Whether `out` holds nothing, or only raw results in our own table, which a new run can make again."""
    if not (out.is_file() and out.stat().st_size):
        return True
    if is_zipfile(out):  # A workbook may hold someone's sheets and charts as well.
        return False
    with suppress(LabelError):
        source = Source.alone(out)
        what, read, content = recognise(source)
        if what in (OWN_TABLE, OWN_JSON):
            read(source, content)
            return all(row.score is not None and row.verdict is None for row in source.events)
    return False


def check_replaceable(out: Path, remedy: str = "delete it") -> None:
    if not _is_replaceable(out):
        raise OutputError(
            f"{out}: holds labels, verdicts or other data, and is not overwritten. Choose another name, or {remedy}."
        )


def write_results(results: Event | Iterable[Event], out: StrPath) -> None:
    """Write a .json, or a .csv, .tsv or .xlsx with its account beside it. A failure leaves what was there."""
    check_output_path(out)
    write_table(as_results(results), Path(out), Path(out).suffix.lower()[1:])


def write_table(results: Results, path: Path, kind: str) -> None:
    name_of = namer(path.parent)
    if kind == "json":
        write_files({path: dump_document(results, name_of, RESULTS_FORMAT)}, results)
        return
    rows = table_rows(results, name_of)
    if kind == "xlsx":
        from longwatch.labels.workbook import workbook_bytes

        files = {path: workbook_bytes(rows, path)}
    else:
        files = {path: csv_bytes(rows, "\t" if kind == "tsv" else ",")}
    if results.account:
        files[account_path(path)] = dump_document(results, name_of, ACCOUNT_FORMAT)
    write_files(files, results)
    if not results.account:
        account_path(path).unlink(missing_ok=True)


def write_files(files: Files, results: Results) -> None:
    """No file is replaced until all are written, and none of the videos of `results` ever is."""
    real = {Path(os.path.realpath(path)): path for path in files}
    names = {path.name for path in real}
    for video in {event.video for event in results} | {reading.video for reading in results.account}:
        suspect = video.name in names or os.path.islink(video)  # noqa: PTH114
        if suspect and (path := real.get(Path(os.path.realpath(video)))):
            raise OutputError(f"{path}: is one of the videos, and is not overwritten. Choose another name.")
    with ExitStack() as written:
        for path, content in files.items():
            written.enter_context(atomic_path(path)).write_bytes(content)


def write_csv(events: Iterable[Event], stream: TextIO, *, relative_to: Path) -> None:
    """Write the table alone, naming the videos from the folder `relative_to`."""
    write_rows(table_rows(events, namer(relative_to)), stream)
