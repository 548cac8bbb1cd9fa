"""The index as a run uses it: plans by file, and results by chunk. It is a cache, and may be deleted."""

import hashlib
import json
import os
import time
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from longwatch.errors import OutputError
from longwatch.index.database import Database, damage_error, database_path, lease
from longwatch.types import StrPath

_USE_PRECISION_SECONDS = 3600


class Store:
    """Safe to share between threads, and between processes. Each write is atomic."""

    def __init__(self, folder: StrPath | None = None) -> None:
        self.path = database_path(folder)
        self._used: list[int] = []
        with ExitStack() as cleanup:
            cleanup.enter_context(lease(self.path, alone=False))
            self._database = cleanup.enter_context(Database(self.path))
            cleanup.callback(self._note_uses)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def plan(self, video: Path, stamp: str) -> str | None:
        """The plan saved for a file, if its stamp has not changed since and the plan is sound."""
        for number, used_unix_seconds, plan in self._database.read(
            "SELECT id, used_unix_seconds, plan FROM videos JOIN plans ON video = id WHERE path = ? AND stamp = ?",
            os.fsencode(video.absolute()),
            stamp,
        ):
            if time.time() - used_unix_seconds > _USE_PRECISION_SECONDS:
                self._used.append(number)
            with suppress(zlib.error, TypeError):
                return zlib.decompress(plan).decode()
        return None

    def save_plan(self, video: Path, stamp: str, plan: str) -> None:
        """Save a `VideoPlan`'s JSON. The chunks that it names are kept for as long as it is."""
        path, fields, packed = os.fsencode(video.absolute()), json.loads(plan), zlib.compress(plan.encode())
        version = ""
        with suppress(OSError):
            version = file_version(path)
        row = path, stamp, version, fields["duration_seconds"], len(packed), int(time.time())
        held = {(_number(chunk["fingerprint"]), path) for chunk in fields["chunks"]}
        self._database.write(
            ("DELETE FROM videos WHERE path = ?", [(path,)]),
            ("INSERT INTO videos VALUES (NULL, ?, ?, ?, ?, ?, ?)", [row]),
            ("INSERT INTO plans SELECT id, ? FROM videos WHERE path = ?", [(packed, path)]),
            ("INSERT INTO holds SELECT id, ? FROM videos WHERE path = ?", sorted(held)),
        )

    def has_whole(self, key: str) -> bool:
        """Whether a chunk is indexed with nothing lost. A loss may have been a passing fault of the disk."""
        return bool(self._database.read("SELECT 1 FROM chunks WHERE key = ? AND whole", _digest(key)))

    def known_sound(self, fingerprint: str) -> bool:
        """Whether a chunk has been read, and no reading of it lost anything."""
        sql = "SELECT min(whole) FROM chunks WHERE fingerprint = ?"
        return bool(self._database.read(sql, _number(fingerprint))[0][0])

    def rows(self, key: str) -> bytes:
        found = self._database.read("SELECT rows FROM chunks WHERE key = ?", _digest(key))
        if not found:
            raise damage_error(self.path, "a chunk is missing")
        try:
            return zlib.decompress(found[0][0])
        except (zlib.error, TypeError) as error:
            raise damage_error(self.path, error) from error

    def save_chunk(
        self, key: str, tier: str, fingerprint: str, rows: bytes, *, whole: bool, compressed: bool = True
    ) -> None:
        """Rows that are not `compressed` take more room, and are read many times faster."""
        # Descriptors hold few distinct values and no repeats, so searching for repeats would only cost time.
        packer = zlib.compressobj(int(compressed), strategy=zlib.Z_HUFFMAN_ONLY)
        packed = packer.compress(rows) + packer.flush()
        row = _digest(key), tier, _number(fingerprint), whole, len(packed), packed
        # A run that met a passing fault must not undo the work of one that did not.
        self._database.write(
            ("DELETE FROM chunks WHERE key = ? AND NOT whole", [row[:1]]),
            ("INSERT OR IGNORE INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?)", [row]),
        )

    def _note_uses(self) -> None:
        """One write for the whole run, and not worth failing it for."""
        if uses := [(int(time.time()), number) for number in self._used]:
            with suppress(OutputError):
                self._database.write(("UPDATE videos SET used_unix_seconds = ? WHERE id = ?", uses))


def file_version(path: bytes) -> str:
    """Changes when the file's content does."""
    status = os.stat(path)  # noqa: PTH116 - a Path for each of 100,000 files would double the time.
    return f"{status.st_size} {status.st_mtime_ns}"


def _digest(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=16).digest()


def _number(fingerprint: str) -> int:
    """Short, since there is one for every idle chunk. A collision would only keep a chunk from being pruned."""
    return int.from_bytes(_digest(fingerprint)[:8], signed=True)
