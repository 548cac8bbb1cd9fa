"""Telling a label file's format from its content, and handing it to that format's reader."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from longwatch.errors import LabelError
from longwatch.labels import ava, cvat, mot, via, virat
from longwatch.labels.actev import read_actev_file
from longwatch.labels.activitynet import read_activitynet
from longwatch.labels.boris import read_boris
from longwatch.labels.borisexport import is_boris_export, read_boris_export
from longwatch.labels.deepethogram import is_deepethogram, read_deepethogram
from longwatch.labels.document import ACCOUNT_FORMAT, account_path, results_of
from longwatch.labels.elan import read_elan
from longwatch.labels.labelstudio import read_json_min, read_label_studio
from longwatch.labels.sheet import HEAD_CHARACTERS, Sheet, bare_rows, header_in
from longwatch.labels.source import Source
from longwatch.labels.table import is_table, read_table
from longwatch.labels.text import (
    decode,
    numbered_lines,
    parse_json,
    parse_xml,
    read_bytes,
    read_json,
    read_limited,
    require_small,
    unpacking,
)
from longwatch.labels.webvtt import read_webvtt

OWN_TABLE, OWN_JSON = "a table", "a longwatch result file"

_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=<(?:\?xml|!|annotations|ANNOTATION_DOCUMENT))")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_FORMATS = "docs/formats.md lists the formats that are read."


class Recognised(NamedTuple):
    """`what` names the format in messages. `read` takes the source and the `content`."""

    what: str
    read: Callable[[Source, Any], object]
    content: object


def recognise(source: Source) -> Recognised:
    path, content = source.path, read_bytes(source.path)
    if content.startswith(b"\x1f\x8b"):
        with unpacking(path), gzip.open(io.BytesIO(content)) as stream:
            content = read_limited(stream, path)  # type: ignore[arg-type]
    if content.startswith(b"PK\x03\x04"):
        return _in_archive(source, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise LabelError(
            f"{path}: is an old or a locked workbook. Save it as .xlsx without a password, or as CSV."
        )
    if lead := _XML.match(content):
        return _in_xml(source, content[lead.end() :])
    text = decode(content, path)
    if not text.strip():
        raise LabelError(f"{path}: is empty. Save or export it again.")
    table = None if _JSON.match(text) else _in_text(source, text)
    if not table and (_JSON.match(text) or path.suffix.lower() == ".json"):
        return _in_json(source, parse_json(text, path))
    return table or _refuse(source)


def _refuse(source: Source) -> NoReturn:
    raise LabelError(
        f"{source.path}: has no header with the columns video and label, and is in no other known format. "
        "Make its first row: video,label,start,end"
    )


def _in_archive(source: Source, content: bytes) -> Recognised:
    path = source.path
    with unpacking(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" not in names:
            if len(found := [name for name in names if name.rpartition("/")[2] == "annotations.xml"]) != 1:
                raise LabelError(
                    f"{path}: is neither an .xlsx workbook nor a CVAT export. Unpack it, or save it as one."
                )
            require_small(archive.getinfo(found[0]).file_size, path)
            with archive.open(found[0]) as stream:
                return _in_xml(source, read_limited(stream, path))
        require_small(sum(member.file_size for member in archive.infolist()), path)
    from longwatch.labels.workbook import sheet_texts

    sheets = sheet_texts(content, path, source.notes).items()
    tables = [(name, table) for name, text in sheets if (table := _in_text(source, text))]
    if tables[1:]:
        others = ", ".join(repr(name) for name, _ in tables[1:])
        source.notes.add(f"Only the sheet {tables[0][0]!r} is read, and not {others}.")
    return tables[0][1] if tables else _refuse(source)


def _in_xml(source: Source, content: bytes) -> Recognised:
    root = parse_xml(content, source.path)
    if root.tag == "annotations":
        return Recognised("a CVAT track", cvat.read_cvat, root)
    if root.tag == "ANNOTATION_DOCUMENT":
        return Recognised("an ELAN annotation", read_elan, root)
    raise LabelError(f"{source.path}: is XML of neither CVAT nor ELAN. {_FORMATS}")


def _in_json(source: Source, document: Any) -> Recognised:  # noqa: ANN401
    first = document[0] if isinstance(document, list) and document else document
    keys = first.keys() if isinstance(first, dict) else set()
    if isinstance(document, list) and keys >= {"annotator", "annotation_id"}:
        return Recognised("a Label Studio JSON-MIN task", read_json_min, document)
    if keys & {"annotations", "annotation", "predictions", "result", "data"} and "images" not in keys:
        return Recognised("a Label Studio task", read_label_studio, document)
    if isinstance(document, dict):
        if "format" in keys:
            return Recognised(OWN_JSON, Source.restore, document)
        if "behaviors_conf" in keys:
            return Recognised("as BORIS writes it", read_boris, document)
        if keys >= {"metadata", "view", "file"}:
            return Recognised("a VIA 3 annotation", via.read_via, document)
        if "activities" in keys:
            return Recognised("an ActEV activity", read_actev_file, document)
        entry = next(iter(document.values()), None)
        if keys & {"database", "results"} or (isinstance(entry, Mapping) and "annotations" in entry):
            return Recognised("an ActivityNet entry", read_activitynet, document)
    raise LabelError(f"{source.path}: is JSON that holds no labels in a known format. {_FORMATS}")


def _in_text(source: Source, text: str) -> Recognised | None:
    path, head = source.path, re.sub(r"\r\n?", "\n", text[:HEAD_CHARACTERS])
    if head.startswith("WEBVTT"):
        return Recognised("WebVTT as longwatch writes it", read_webvtt, text)
    if any(all(name in line for name in via.CSV_COLUMNS) for line in head.lower().splitlines()):
        return Recognised("a row of a VIA 3 export", via.read_via_csv, text)
    if sheet := header_in(text, path, lambda cells: is_boris_export(cells) or is_table(cells)):
        if is_boris_export(sheet.header):
            return Recognised("a row of a BORIS export", read_boris_export, sheet)
        if {"bin_start", "time_to_first"} <= set(sheet.header):
            raise LabelError(
                f"{path}: is a summary, which lists no events. Give the labels or results themselves."
            )
        return Recognised(OWN_TABLE, _read_table_and_account, sheet)
    _, first = next(numbered_lines(path, head), ("", ""))
    if virat.ROW.fullmatch(first):
        return Recognised("a VIRAT events file", virat.read_virat_file, text)
    rows = [cells for _, cells in islice(bare_rows(head, path), 50)]
    if any(map(ava.is_ava_row, rows)):
        return Recognised("an AVA row", ava.read_ava, text)
    if rows and mot.is_mot_row(rows[0], commas="," in first):
        return Recognised("a MOT row", mot.read_mot, text)
    if sheet := header_in(text, path, is_deepethogram):
        return Recognised("a DeepEthogram file", read_deepethogram, sheet)
    return None


def _read_table_and_account(source: Source, sheet: Sheet) -> None:
    source.events += read_table(sheet, source.locate)
    if (path := account_path(source.path)).is_file():
        beside = results_of(read_json(path), path, source.locate, ACCOUNT_FORMAT)
        source.account += beside.account
        source.crossings += beside.crossings
