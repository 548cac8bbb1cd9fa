"""The index's SQLite file: its place, its tables, and who may use it when."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

from platformdirs import user_cache_path

from longwatch.errors import OutputError
from longwatch.types import StrPath

Statement = tuple[str, Sequence[Sequence[object]]]
"""SQL, and the values for each time that it is run."""

_Result = TypeVar("_Result")

# Large values have tables of their own or come last, and `chunk_sizes` answers without touching them.
_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS videos (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp TEXT NOT NULL, version TEXT NOT NULL,
    duration_seconds REAL NOT NULL, plan_bytes INT NOT NULL, used_unix_seconds INT NOT NULL
);
CREATE TABLE IF NOT EXISTS plans (
    video INTEGER PRIMARY KEY REFERENCES videos ON DELETE CASCADE, plan BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS holds (
    video INT REFERENCES videos ON DELETE CASCADE, fingerprint INT, PRIMARY KEY (video, fingerprint)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, tier TEXT NOT NULL, fingerprint INT NOT NULL,
    whole INT NOT NULL, size_bytes INT NOT NULL, rows BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS chunk_sizes ON chunks (fingerprint, tier, size_bytes);
PRAGMA user_version = 1;
COMMIT;
"""
# Some builds zero what is deleted, which would make pruning write as much as it frees.
_SETTINGS = """
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -32000;
"""
_PATIENCE_SECONDS = 600
_PATIENCE_TO_BE_ALONE_SECONDS = 1
# SQLite's own waiting cannot be interrupted, so it is done in short turns.
_TURN_SECONDS = 0.1


def database_path(folder: StrPath | None) -> Path:
    return (
        Path(folder or os.environ.get("LONGWATCH_INDEX") or user_cache_path("longwatch")) / "index-2.sqlite"
    )


def database_files(path: Path) -> list[Path]:
    """The file, its logs, and those in the layouts of other versions."""
    return [
        file
        for end in ("", "-wal", "-shm", "-journal")
        for file in path.parent.glob(f"index-[0-9].sqlite{end}")
    ]


@contextmanager
def lease(path: Path, *, alone: bool) -> Iterator[None]:
    """Runs share the index, and pruning has it alone: so nothing vanishes under a run.

    The lock is SQLite's on an empty file. It works on every system, and ends with its process.
    """
    script = "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE" if alone else "BEGIN; SELECT * FROM sqlite_master"
    with ExitStack() as cleanup:
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = cleanup.enter_context(closing(_connect(path.with_name("index.lock"))))
            patience_seconds = _PATIENCE_TO_BE_ALONE_SECONDS if alone else _PATIENCE_SECONDS
            _when_free(lock, lambda: lock.executescript(script), patience_seconds)
        yield


class Database:
    """Safe to share between threads. Every failure is an OutputError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with _explained(path):
            self._connection = _connect(path)
        try:
            self.script(_SETTINGS)
            if self.read("PRAGMA user_version") == [(0,)]:
                self.script(_SCHEMA)
        except BaseException:
            self._connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._connection.close()

    def read(self, sql: str, *values: object) -> list[Any]:
        return self._do(lambda: self._connection.execute(sql, values).fetchall())

    def write(self, *statements: Statement) -> None:
        """All of them, or none."""

        def transaction() -> None:
            self._connection.execute("BEGIN IMMEDIATE")
            for statement in statements:
                self._connection.executemany(*statement)
            self._connection.execute("COMMIT")

        self._do(transaction)

    def script(self, sql: str) -> None:
        self._do(lambda: self._connection.executescript(sql))

    def _do(self, action: Callable[[], _Result]) -> _Result:
        with self._lock, _explained(self.path):
            return _when_free(self._connection, action, _PATIENCE_SECONDS)


def damage_error(path: Path, cause: object) -> OutputError:
    return OutputError(
        f"{path}: the index is damaged ({cause}). It is only a cache: empty it with `longwatch index --clear`."
    )


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, _TURN_SECONDS, isolation_level=None, check_same_thread=False)


def _when_free(
    connection: sqlite3.Connection, action: Callable[[], _Result], patience_seconds: float
) -> _Result:
    """Try again while the file is busy. Some steps, such as the change to WAL, do not wait by themselves."""
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            return action()
        except BaseException as error:
            connection.rollback()
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(_TURN_SECONDS / 10)


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if _code(error) == sqlite3.SQLITE_BUSY:
            raise OutputError(
                f"{path}: the index is in use by another run. Try again when it ends."
            ) from error
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise damage_error(path, error) from error
        forbidden = isinstance(error, PermissionError) or _code(error) == sqlite3.SQLITE_READONLY
        remedy = "Choose" if forbidden else "Free some space and run again to go on, or choose"
        raise OutputError(
            f"{path}: the index cannot be used ({getattr(error, 'strerror', None) or error}). "
            f"{remedy} another folder with --index."
        ) from error
