"""Writing files so that a failure leaves the old content, or nothing."""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from longwatch.errors import OutputError

# Windows replaces no file that is open, and virus scanners and indexers open each new one for a moment.
_RETRY_DELAYS_SECONDS = (0.05, 0.15, 0.3, 0.5, 1.0) if sys.platform == "win32" else ()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `target` if the block succeeds."""
    scratch = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _replace(target, scratch)
    except OSError as error:
        raise OutputError(
            f"{target}: cannot be written ({error.strerror or error}). Choose another place, or free some space."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _replace(target: Path, scratch: Path) -> None:
    for delay_seconds in _RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            scratch.replace(target)
            return
        time.sleep(delay_seconds)
    try:
        scratch.replace(target)
    except PermissionError as error:
        raise OutputError(
            f"{target}: cannot be replaced ({error.strerror}). Close it in other programs, or choose another name."
        ) from error


def check_writable(path: Path) -> None:
    """Raise an OutputError now, and not after a long run, if a file could not be written here."""
    whole = path.absolute()
    # On Windows not even the root need exist.
    folder = next(filter(os.path.lexists, whole.parents), Path(whole.anchor))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise OutputError(f"{path}: {folder} is not a folder that can be written to. Choose another place.")
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on an overlong name.
        raise OutputError(f"{path}: is a folder. Give a file's name.")
