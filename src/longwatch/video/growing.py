"""Opening a file that a recorder is still writing."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Self

Access = Literal["in order", "whole", "not yet"]
"""How a file can be read: as it grows, only by seeking in it, or not before more of it is written."""

_BOX = struct.Struct(">I4s")
_SAMPLE_BYTES = 4096
_MOST_HEAD_BYTES = 1 << 16
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")


class Sample(NamedTuple):
    """Some of a file's bytes, to know it again by."""

    position: int
    content: bytes

    @classmethod
    def before(cls, file: BinaryIO, end: int) -> Self:
        first = file.seek(max(end - _SAMPLE_BYTES, 0))
        return cls(first, file.read(end - first))

    def is_in(self, file: BinaryIO) -> bool:
        file.seek(self.position)
        return file.read(len(self.content)) == self.content


class Growing:
    """A file's bytes. At its end, `wait` is called until there are more or it returns False.

    Attributes:
        tail: The last that were read.
        is_overwritten: They are no longer there, so reading has ended.
    """

    def __init__(self, file: BinaryIO, wait: Callable[[], bool]) -> None:
        self.name = str(file.name)  # FFmpeg knows some raw formats by their suffix
        self.tail, self.is_overwritten = Sample(0, b""), False
        self._file, self._wait = file, wait

    def read(self, size: int) -> bytes:
        while not (data := self._read_now(size)):
            if self.is_overwritten or not self._wait():
                return self._read_now(size)
        return data

    def _read_now(self, size: int) -> bytes:
        self.is_overwritten |= not self.tail.is_in(self._file)
        data = b"" if self.is_overwritten else self._file.read(size)
        both = self.tail.content + data
        self.tail = Sample(self.tail.position + max(len(both) - _SAMPLE_BYTES, 0), both[-_SAMPLE_BYTES:])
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
