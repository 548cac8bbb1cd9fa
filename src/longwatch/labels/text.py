"""What every label format needs: a file's bytes, text, JSON or XML, within limits and with failures as one line."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from longwatch.errors import LabelError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_MEGABYTES = 200
MAX_NESTING = 100

_STUMBLES = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, SyntaxError)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return read_limited(stream, path)
    except OSError as error:
        raise LabelError(f"{path}: cannot be read ({error.strerror}). Check its name and place.") from error


def read_limited(stream: IO[bytes], path: Path) -> bytes:
    content = stream.read(MAX_MEGABYTES * 10**6 + 1)
    require_small(len(content), path)
    return content


def require_small(size_bytes: int, path: Path) -> None:
    if size_bytes > MAX_MEGABYTES * 10**6:
        raise LabelError(
            f"{path}: is over {MAX_MEGABYTES} MB, the limit for a label file once unpacked. Split it by video."
        )


def decode(content: bytes, path: Path) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LabelError(
            f"{path}, line {line}: is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
        ) from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def numbered_lines(path: Path, text: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is neither empty nor a comment, after its origin for messages."""
    for number, line in enumerate((read_text(path) if text is None else text).splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path.name}, line {number}", line


def read_json(path: Path) -> Any:  # noqa: ANN401
    return parse_json(read_text(path), path)


def parse_json(text: str, where: object) -> Any:  # noqa: ANN401
    with expecting(where, "valid JSON", "Restore it, or write it again."):
        document = json.loads(text)
        level = [document] if isinstance(document, dict | list) else []
        for _ in range(MAX_NESTING):
            inner = (item for one in level for item in (one.values() if type(one) is dict else one))
            if not (level := [item for item in inner if type(item) in (dict, list)]):
                return document
        raise RecursionError


def parse_xml(content: bytes, path: Path, what: str = "valid XML") -> "Element":
    from defusedxml import DefusedXmlException, ElementTree

    with expecting(path, what, "Restore it, or export it again."):
        depth, steps = 0, ElementTree.iterparse(BytesIO(content), ("start", "end"))
        try:
            for step, _ in steps:
                if (depth := depth + (1 if step == "start" else -1)) > MAX_NESTING:
                    raise RecursionError
        except DefusedXmlException as error:
            raise LabelError(f"{path}: declares XML entities, which are refused. Remove them.") from error
    root: Element = steps.root
    return root


@contextmanager
def expecting(where: object, what: str, remedy: str) -> Iterator[None]:
    """Report a parser's stumble over a program-written file as a LabelError."""
    try:
        yield
    except _STUMBLES as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        cause = f"nested over {MAX_NESTING} deep" if isinstance(error, RecursionError) else cause
        raise LabelError(f"{where}: is not {what} ({cause}). {remedy}") from error


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    from zipfile import BadZipFile

    try:
        yield
    except (OSError, EOFError, RuntimeError, BadZipFile, zlib.error) as error:
        raise LabelError(f"{path}: cannot be unpacked ({error}). Save or export it again.") from error
