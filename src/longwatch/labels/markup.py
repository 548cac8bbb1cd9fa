"""XML and JSON as other tools read them."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

from longwatch.errors import OutputError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_bytes(root: "Element", path: Path) -> bytes:
    from xml.etree import ElementTree

    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode").replace("\r", "&#13;")
    require_xml_text(text, path)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def require_xml_text(text: str, path: Path) -> None:
    if bad := _NOT_IN_XML.search(text):
        near = text[max(0, bad.start() - 15) : bad.end() + 15]
        raise OutputError(
            f"{path}: cannot hold the character {bad[0]!r}, in {near!r}. Remove it, or write CSV."
        )


def add_element(parent: "Element", tag: str, text: object = None, /, **attributes: object) -> "Element":
    child = parent.makeelement(tag, {name: str(value) for name, value in attributes.items()})
    child.text = None if text is None else str(text)
    parent.append(child)
    return child


def json_bytes(document: object) -> bytes:
    """In ASCII, since some tools open a file in the system's own encoding."""
    return json.dumps(document, allow_nan=False).encode() + b"\n"
