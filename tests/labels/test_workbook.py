from datetime import time, timedelta
from zipfile import ZipFile

import pytest
from openpyxl import Workbook, load_workbook

from longwatch import Event, LabelError, read_labels, write_results
from longwatch.labels import workbook

HEADER = ["File", "Behaviour", "Start", "Stop"]


@pytest.fixture
def book(tmp_path):
    def book(*rows, formats=None, merged=None):
        made = Workbook()
        made.active.append(["Read me first"])
        sheet = made.create_sheet("labels")
        for row in (["Falls in March"], [], HEADER, *rows):
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
        if merged:
            sheet.merge_cells(merged)
        made.save(path := tmp_path / "labels.xlsx")
        return path

    return book


def times(results):
    return [(row.label, row.start_seconds, row.end_seconds) for row in results]


def test_numbers_text_and_times_are_read_alike(book):
    rows = (
        ["a.mp4", "fall", 1.234, "62:03"],
        [],
        ["a.mp4", " Fall", time(1, 2, 3, 500_000), timedelta(hours=25, seconds=1)],
        ["a.mp4", "fall", time(0, 2), time(0, 3)],
    )
    assert times(read_labels(book(*rows))) == [
        ("fall", 1.234, 3723),
        ("fall", 3723.5, 90_001),
        ("fall", 120, 180),
    ]


def test_minutes_and_seconds_that_a_spreadsheet_took_for_hours_and_minutes(book, noted):
    typed = book(["a.mp4", "fall", time(12, 3), timedelta(hours=62, minutes=3)], formats={"C4": "h:mm"})
    results, notes = noted(typed)
    assert times(results) == [("fall", 723, 3723)] and "2 times stored as hours and minutes" in notes


def test_a_merged_label_is_each_rows(book):
    path = book(["a.mp4", "fall", 1, 2], [None, None, 3, 4], merged="B4:B5")
    with pytest.raises(LabelError, match="row 5: names no video"):
        read_labels(path)
    assert (
        times(read_labels(book(["a.mp4", "fall", 1, 2], ["a.mp4", None, 3, 4], merged="B4:B5")))[1][0]
        == "fall"
    )


def test_a_formula_without_a_result_is_not_an_empty_cell(book):
    with pytest.raises(LabelError, match=r"row 4: start '=1\+1'"):
        read_labels(book(["a.mp4", "fall", "=1+1", "=C4+1"]))


def test_a_sparse_sheet_is_refused_by_its_cells(book, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_CELLS", 1000)
    with pytest.raises(LabelError, match="over 1,000 cells"):
        read_labels(book(["a.mp4", "fall", 1, 2], formats={"A500": "0"}))


def test_entities_in_a_workbook_are_refused(book, tmp_path):
    with ZipFile(book(["a.mp4", "fall", 1, 2])) as plain, ZipFile(tmp_path / "b.xlsx", "w") as edited:
        for name in plain.namelist():
            declared = b'<!DOCTYPE a [<!ENTITY b "c">]>' if name.endswith("sheet2.xml") else b""
            edited.writestr(name, declared + plain.read(name))
    with pytest.raises(LabelError, match="not a workbook that can be read"):
        read_labels(tmp_path / "b.xlsx")


def test_text_is_never_written_as_a_formula_or_an_error(tmp_path):
    labels = ["=1+1", "#N/A", "@x", "007"]
    write_results(
        [Event(video=tmp_path / "a.mp4", label=label) for label in labels], path := tmp_path / "a.xlsx"
    )
    assert [(cell.value, cell.data_type) for cell in load_workbook(path).active["B"][1:]] == [
        (t, "s") for t in labels
    ]
    assert [row.label for row in read_labels(path)] == labels
