"""The table: read as people type and save it, written one way."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from longwatch.labels.cells import NO_VALUE, decimal_marks, guard, is_plain_number, require_clock
from longwatch.labels.faults import Faults
from longwatch.labels.header import counts_minutes, extra_columns, squeeze, standard_columns
from longwatch.labels.rows import COLUMNS, NUMBER_COLUMNS, Locate, event_from, row_of
from longwatch.labels.sheet import Sheet, body_rows
from longwatch.types import Event, Results


def is_table(header: Sequence[str]) -> bool:
    return standard_columns(header).keys() >= {"video", "label"}


def read_table(sheet: Sheet, locate: Locate) -> Iterator[Event]:
    """The sound rows, and after them a LabelError for the others."""
    standard = standard_columns(sheet.header)
    extras = extra_columns(sheet.header, standard, f"{sheet.path.name}, row {sheet.header_number}")
    faults, rows = Faults(), list[tuple[str, list[str]]]()
    with faults:
        rows += body_rows(sheet, standard["label"])
    numeric = [standard[name] for name in NUMBER_COLUMNS if name in standard]
    marks = decimal_marks((cells[place] for _, cells in rows for place in numeric), sheet.separator)
    clocked = [
        name for name in ("start", "end") if name in standard and counts_minutes(sheet.header[standard[name]])
    ]
    _empty_missing_labels([cells for _, cells in rows], standard["label"], numeric)
    for origin, cells in rows:
        with faults:
            for name in clocked:
                require_clock(cells[standard[name]], f"{origin}: {name}")
            yield event_from(
                {name: cells[place] for name, place in standard.items()},
                {name: _extra_text(name, cells[place]) for name, place in extras.items() if cells[place]},
                origin,
                locate,
                marks,
            )
    faults.raise_any()


def _empty_missing_labels(rows: Sequence[list[str]], label_place: int, numeric: Sequence[int]) -> None:
    """A program that writes NA for a missing number writes it for a missing label too."""
    for label in {cells[label_place] for cells in rows} - {""}:
        if label.lower() in NO_VALUE and any(cells[place] == label for cells in rows for place in numeric):
            for cells in rows:
                if cells[label_place] == label:
                    cells[label_place] = ""


def _extra_text(name: str, cell: str) -> str:
    # Folds 1 and 1.0 are one fold; taken apart, they would leak into each other.
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell) if name == "fold" else cell


def table_rows(events: Iterable[Event], name_of: Callable[[Path], str]) -> Iterator[list[object]]:
    """The header, and then each event's cells."""
    asked = events.columns if isinstance(events, Results) else ()
    events = list(events)
    verdict = ["verdict"] if any(event.verdict for event in events) else []
    extras = list(dict.fromkeys([*(name for event in events for name in event.extra), *asked]))
    reserved = {*COLUMNS, "verdict"}
    yield [*COLUMNS, *verdict, *(f"extra {name}" if squeeze(name) in reserved else name for name in extras)]
    for event in events:
        yield [
            *row_of(event, name_of(event.video)).values(),
            *(event.verdict for _ in verdict),
            *(event.extra.get(name, "") for name in extras),
        ]


def write_rows(rows: Iterable[Sequence[object]], stream: TextIO, separator: str = ",") -> None:
    """Write CSV in which no text is a formula. After the video and the label, a number in text stays a number."""
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(
        [
            guard(cell) if isinstance(cell, str) and (place < 2 or not is_plain_number(cell)) else cell
            for place, cell in enumerate(row)
        ]
        for row in rows
    )


def csv_bytes(rows: Iterable[Sequence[object]], separator: str = ",") -> bytes:
    write_rows(rows, table := io.StringIO(), separator)
    text = table.getvalue()
    # Excel garbles accents without a byte-order mark; plain text is spared one, for scripts.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "surrogateescape")
