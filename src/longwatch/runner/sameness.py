"""Making sure that a worker has the coordinator's code and sees its files, or its rows would spoil the index."""

import hashlib
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import ClusterError

LIBRARIES = ("distributed", "numpy", "scipy", "numba", "av", "cv2")
_SAMPLE_BYTES = 4096


class OtherFile(ClusterError):
    """A worker does not see at a path what the coordinator does."""


class Marks(NamedTuple):
    """What tells a file from another of its name. Some file systems keep no fractions of seconds."""

    size_bytes: int
    modified_unix_seconds: int
    sample_digest: bytes


def marks_of(path: Path) -> Marks | str:
    """Or else why it cannot be read."""
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return "no such file"
        with path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())  # once it is open, since NFS may answer from a cache before
            digest = hashlib.blake2b(digest_size=16)
            for share in (0, 0.5, 1):
                file.seek(int(share * max(status.st_size - _SAMPLE_BYTES, 0)))
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        return str(error.strerror)
    return Marks(status.st_size, int(status.st_mtime), digest.digest())


def require_same_file(path: Path, expected: Marks, worker: str) -> None:
    if isinstance(seen := marks_of(path), str):
        raise OtherFile(
            f"{path}: the worker {worker} cannot read it ({seen}). Mount the videos at the same path on every machine."
        )
    if seen != expected:
        raise OtherFile(
            f"{path}: the worker {worker} sees a file of another size, time or content there. "
            "Mount the same videos at the same path on every machine."
        )


def versions_of(names: Iterable[str]) -> dict[str, str]:
    """Of `Python`, `longwatch` and importable libraries."""
    return {name: _version_of(name) for name in names}


def version_complaint(ours: dict[str, str], theirs: dict[str, str], whose: str) -> str:
    """Empty if each of theirs is the same as ours."""
    for name, version in theirs.items():
        if version != ours[name]:
            return (
                f"{whose} has {f'{name} {version}' if version else f'no {name}'}, and this machine has "
                f"{ours[name]}. Install the same on every machine, and restart the cluster."
            )
    return ""


def _version_of(name: str) -> str:
    if name == "Python":
        return "{}.{}".format(*sys.version_info)
    if name == "longwatch":
        return _own_version()
    try:
        return str(import_module(name).__version__)
    except ImportError:
        return ""


@cache
def _own_version() -> str:
    """With a digest of the source, since two checkouts may differ under one number."""
    package, digest = Path(__file__).parents[1], hashlib.blake2b(digest_size=4)
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*.py")):
        digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    try:
        return f"{metadata.version('longwatch')} (source {digest.hexdigest()})"
    except metadata.PackageNotFoundError:
        return f"(source {digest.hexdigest()})"
