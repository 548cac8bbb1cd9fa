"""A CSV file as people type and save it: its separator, its header, and the rows that hold data."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import LabelError
from longwatch.labels.cells import unguard
from longwatch.labels.faults import Faults
from longwatch.labels.text import numbered_lines

HEAD_CHARACTERS = 100_000
"""How much of a file is looked at to tell its format."""

_MAX_TITLE_ROWS = 50
# The first text in a row that is empty, a comment, the end of a pasted code block or a spreadsheet's total.
_ASIDE = re.compile(r"|# .*|```|(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


class Sheet(NamedTuple):
    path: Path
    text: str
    separator: str
    header_number: int
    header: list[str]


def header_in(text: str, path: Path, fits: Callable[[Sequence[str]], bool]) -> Sheet | None:
    """Take the first row that `fits`, with any separator."""
    for separator in ",;\t|":
        with suppress(LabelError):
            for number, cells in islice(
                records(text[:HEAD_CHARACTERS], separator, path), _MAX_TITLE_ROWS + 1
            ):
                if fits(cells):
                    return Sheet(path, text, separator, number, cells)
    return None


def find_header(
    text: str, path: Path, fits: Callable[[Sequence[str]], bool], columns: str, example: str
) -> Sheet:
    """As `header_in`. `columns` and `example` describe the header if there is none."""
    if sheet := header_in(text, path, fits):
        return sheet
    raise LabelError(f"{path}: has no header with the columns {columns}. Make its first row: {example}")


def body_rows(sheet: Sheet, telling_column: int) -> Iterator[tuple[str, list[str]]]:
    """Each row's origin and cells. A row with anything in `telling_column` is never taken for an aside."""
    path, text, separator, header_number, header = sheet
    faults = Faults()
    for number, cells in islice(records(text, separator, path), header_number, None):
        origin = row_origin(path, number)
        if any(cells[len(header) :]):
            with faults:
                raise LabelError(
                    f"{origin}: has more cells than the header. Put quotes around a cell with {separator!r}."
                )
            continue
        cells += [""] * (len(header) - len(cells))
        aside = not cells[telling_column] and _ASIDE.fullmatch(next(filter(None, cells), ""))
        # A header comes again where two tables were pasted together.
        if not aside and cells != header:
            yield origin, cells
    faults.raise_any()


def bare_rows(text: str, path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each row's origin and cells, in a table without a header. Empty cells at a row's end are dropped."""
    for origin, line in numbered_lines(path, text):
        separator = next((mark for mark in ";\t," if mark in line.strip()), None)
        cells = [cell.strip().strip('"') for cell in line.rstrip(",; \t").split(separator)]
        if any(cells):
            yield origin, cells


def records(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's trimmed cells, with the row's number in a spreadsheet."""
    # Strict, or a quote left open would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [unguard(cell.strip().strip("\ufeff\u200b")) for cell in cells]
    except csv.Error as error:
        raise LabelError(
            f"{path.name}, row {number + 1}: has a stray or unclosed quote ({error}). Close or remove it."
        ) from error


def row_origin(path: Path, number: int) -> str:
    return f"{path.name}, row {number}"
