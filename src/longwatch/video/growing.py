"""Opening a file that a recorder is still writing."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal

Access = Literal["in order", "whole", "not yet"]
"""How a file can be read: as it grows, only by seeking in it, or not before more of it is written."""

_BOX = struct.Struct(">I4s")
_MOST_HEAD_BYTES = 1 << 16
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")


class Growing:
    """A file's bytes. At its end, `wait` is called until there are more or it returns False."""

    def __init__(self, file: BinaryIO, wait: Callable[[], bool]) -> None:
        self._file, self._wait = file, wait
        self.name = str(file.name)  # FFmpeg knows some raw formats by their suffix

    def read(self, size: int) -> bytes:
        while not (data := self._file.read(size)):
            if not self._wait():
                return self._file.read(size)
        return data


def access_to(path: Path) -> Access:
    """An ordinary MP4 is read by an index that is written last. A fragmented one, like other formats, needs none."""
    with path.open("rb") as file:
        size_bytes, position, kinds = file.seek(0, 2), 0, set()
        while position + 2 * _BOX.size <= size_bytes:
            file.seek(position)
            length, kind = _BOX.unpack(file.read(_BOX.size))
            if not position and kind not in _FIRST_BOXES:
                return "in order"
            length = int.from_bytes(file.read(8)) if length == 1 else length
            if length < _BOX.size or position + length > size_bytes:
                break
            if kind == b"moov" and b"mvex" in file.read(min(length - _BOX.size, _MOST_HEAD_BYTES)):
                return "in order"
            kinds.add(kind)
            position += length
    return "whole" if kinds >= {b"moov", b"mdat"} else "not yet"
