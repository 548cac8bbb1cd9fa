"""Excel workbooks, to and from the text of a table."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import coordinate_to_tuple

from longwatch.errors import LabelError, OutputError
from longwatch.labels.cells import guard
from longwatch.labels.markup import require_xml_text
from longwatch.labels.notes import Notes
from longwatch.labels.text import expecting, unpacking

MAX_ROWS = 1_048_576
MAX_CELLS = 10_000_000
_MAX_CELL_CHARACTERS = 32_767
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')


def sheet_texts(content: bytes, path: Path, notes: Notes) -> dict[str, str]:
    """Each visible sheet as CSV, row for row, under its name."""
    with (
        expecting(path, "a workbook that can be read", "Save it again as .xlsx, or as CSV."),
        unpacking(path),
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which are not read
    ):
        reader = _Reader(content, path, notes)
        return {sheet.title: reader.text(sheet) for sheet in reader.sheets if sheet.sheet_state == "visible"}


class _Reader:
    def __init__(self, content: bytes, path: Path, notes: Notes) -> None:
        self._content, self._path, self._notes, self._n_cells = content, path, notes, 0
        self.sheets = load_workbook(io.BytesIO(content), read_only=True, keep_links=False).worksheets
        self._computed: Workbook | None = None

    def text(self, sheet: Any) -> str:  # noqa: ANN401 - openpyxl's read-only types are private.
        rows, formulas = [], []
        for number, cells in enumerate(self._rows(sheet)):
            rows.append([self._cell_text(cell) for cell in cells])
            formulas += [(number, place) for place, cell in enumerate(cells) if cell.data_type == "f"]
        if formulas:
            self._compute(sheet.title, rows, set(formulas))
        # A label merged over several rows is each row's; left empty, it would say "nothing happens here".
        with sheet._get_source() as stream:
            merged = _MERGED.findall(stream.read())
        for corner, last in merged:
            top, left = coordinate_to_tuple(corner.decode())
            below = rows[top : int(last)] if any(rows[top - 1][left - 1 : left]) else []
            self._spend(len(below) * left)
            for row in filter(any, below):
                row += [""] * (left - len(row))
                row[left - 1] = rows[top - 1][left - 1]
        csv.writer(table := io.StringIO()).writerows(rows)
        return table.getvalue()

    def _compute(self, title: str, rows: list[list[str]], formulas: set[tuple[int, int]]) -> None:
        """Put in the results that the spreadsheet saved with its formulas."""
        self._computed = self._computed or load_workbook(
            io.BytesIO(self._content), read_only=True, keep_links=False, data_only=True
        )
        for number, cells in enumerate(self._rows(self._computed[title])):
            for place, cell in enumerate(cells):
                if (number, place) in formulas:
                    # Without a result its own text stays: an error as a time, and never an empty cell.
                    saved = cell.value is not None or cell.data_type != "n"
                    rows[number][place] = self._cell_text(cell) if saved else rows[number][place]

    def _rows(self, sheet: Any) -> Iterator[Sequence[Any]]:  # noqa: ANN401
        sheet.reset_dimensions()  # Programs misstate them, and rows would be cut or padded to fit.
        for cells in sheet.rows:
            self._spend(max(len(cells), 10))
            yield cells

    def _spend(self, n_cells: int) -> None:
        self._n_cells += n_cells
        if self._n_cells > MAX_CELLS:
            raise LabelError(f"{self._path}: has over {MAX_CELLS:,} cells, the limit. Save the table as CSV.")

    def _cell_text(self, cell: Any) -> str:  # noqa: ANN401
        value = cell.value
        if isinstance(value, time):
            value = timedelta(0, value.second, value.microsecond, minutes=value.minute, hours=value.hour)
        if not isinstance(value, timedelta):
            return "" if value is None else str(value)
        seconds = value.total_seconds()
        # Typed as 12:03 or 62:03, it is stored as hours and minutes; from 24:00 on it is shown with seconds.
        if seconds and not seconds % 60 and ("s" not in cell.number_format.lower() or value.days > 0):
            self._notes.count("Read as minutes and seconds: {} stored as hours and minutes.", "time")
            seconds /= 60
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")


def workbook_bytes(rows: Iterable[Sequence[object]], path: Path) -> bytes:
    rows = list(rows)
    texts = {value for row in rows for value in row if isinstance(value, str)}
    require_xml_text(" ".join(texts), path)
    if len(rows) > MAX_ROWS or max(map(len, texts)) >= _MAX_CELL_CHARACTERS:
        raise OutputError(
            f"{path}: a sheet holds {MAX_ROWS:,} rows, and a cell {_MAX_CELL_CHARACTERS:,} characters. Write CSV."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("events")
    sheet.freeze_panes = "A2"

    def cell_of(value: object) -> object:
        if not isinstance(value, str) or not value or value[0].isalnum():
            return value or (None if value == "" else value)
        # Marked as text, it needs an apostrophe only against trimming.
        cell = WriteOnlyCell(sheet, value if value[0] in "=+-@" else guard(value))
        cell.data_type, cell.quotePrefix = "s", True
        return cell

    for row in rows:
        sheet.append([cell_of(value) for value in row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()
