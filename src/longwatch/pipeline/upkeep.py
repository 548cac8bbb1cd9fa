"""Looking after the index: what it holds, and making it smaller."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from longwatch.index.database import Database, database_files, database_path, lease
from longwatch.index.inventory import Entry, disk_bytes, entries, erase, remove, tier_bytes
from longwatch.types import Progress, StrPath, one_or_many, or_silent

_DAY_SECONDS = 86400


@dataclass(frozen=True, slots=True, kw_only=True)
class FolderSummary:
    """The indexed videos that lie directly in one folder.

    Attributes:
        size_bytes: What is stored for them. Copies of a video share their data, and each counts it.
        n_missing: Videos that are no longer there.
        n_changed: Videos that were written to after they were indexed.
    """

    folder: Path
    n_videos: int
    duration_seconds: float
    size_bytes: int
    n_missing: int
    n_changed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class IndexSummary:
    """What an index holds.

    Attributes:
        size_bytes: On disk: the tiers, and the database's own bookkeeping.
        folders: The largest first.
    """

    path: Path
    size_bytes: int
    tier_bytes: Mapping[str, int]
    folders: tuple[FolderSummary, ...]

    @property
    def n_videos(self) -> int:
        return sum(folder.n_videos for folder in self.folders)

    @property
    def duration_seconds(self) -> float:
        return sum(folder.duration_seconds for folder in self.folders)

    @property
    def n_missing(self) -> int:
        return sum(folder.n_missing for folder in self.folders)

    @property
    def n_changed(self) -> int:
        return sum(folder.n_changed for folder in self.folders)

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return {
            "path": str(self.path),
            "size_bytes": self.size_bytes,
            **{
                name: getattr(self, name)
                for name in ("n_videos", "duration_seconds", "n_missing", "n_changed")
            },
            "tier_bytes": dict(self.tier_bytes),
            "folders": [asdict(folder) | {"folder": str(folder.folder)} for folder in self.folders],
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class Pruned:
    """What pruning removed. `n_videos` is None after clearing, which does not look inside."""

    n_videos: int | None
    freed_bytes: int


def index_summary(paths: StrPath | Iterable[StrPath] = (), *, index: StrPath | None = None) -> IndexSummary:
    """Describe the index. If `paths` are given, only videos at or under them are listed.

    Raises:
        OutputError: The index is damaged or cannot be opened. One that does not exist is just empty.
    """
    path = database_path(index).absolute()
    videos: list[Entry] = []
    tiers: dict[str, int] = {}
    if os.path.lexists(path):
        with lease(path, alone=False), Database(path) as database:
            videos, tiers = entries(database, with_chunks=True), tier_bytes(database)
    by_folder = defaultdict(list)
    for video in filter(_within(paths), videos):
        by_folder[os.path.dirname(video.path)].append(video)  # noqa: PTH120 - bytes
    folders = [_folder_summary(*item) for item in sorted(by_folder.items())]
    folders.sort(key=lambda folder: -folder.size_bytes)
    return IndexSummary(path=path, size_bytes=disk_bytes(path), tier_bytes=tiers, folders=tuple(folders))


def prune_index(
    paths: StrPath | Iterable[StrPath] = (),
    *,
    gone: bool = True,
    older_than_days: float | None = None,
    clear: bool = False,
    index: StrPath | None = None,
    progress: Progress | None = None,
) -> Pruned:
    """Forget videos, and give back the space of what no other video shares. No video is ever touched.

    Args:
        paths: Consider only the videos at or under these.
        gone: Forget those that are missing or changed.
        older_than_days: Forget those that no run has used for this long.
        clear: Forget all of them. Without `paths` this also works on a damaged index and a full disk.

    Raises:
        OutputError: A run is using the index, or it is damaged or cannot be written.
    """
    if older_than_days is not None and not older_than_days >= 0:
        raise ValueError(f"older_than_days must be 0 or more, not {older_than_days}.")
    path, paths = database_path(index).absolute(), one_or_many(paths)
    if not (files := database_files(path)):
        return Pruned(n_videos=0, freed_bytes=0)

    def unwanted(video: Entry) -> bool:
        idle_days = (time.time() - video.used_unix_seconds) / _DAY_SECONDS
        is_old = older_than_days is not None and idle_days >= older_than_days
        return clear or is_old or (gone and video.state() != "present")

    with lease(path, alone=True):
        before_bytes, n_videos = disk_bytes(path), None
        if clear and not paths:
            erase(database_files(path))
        else:
            erase([file for file in files if not file.name.startswith(path.name)])
            with Database(path) as database:
                videos = list(filter(unwanted, filter(_within(paths), entries(database, with_chunks=False))))
                remove(database, videos, partial(or_silent(progress), "Pruning"))
            n_videos = len(videos)
        return Pruned(n_videos=n_videos, freed_bytes=max(0, before_bytes - disk_bytes(path)))


def _within(paths: StrPath | Iterable[StrPath]) -> Callable[[Entry], bool]:
    """A video may have been indexed by another spelling of its folder, with links or `..` in it."""
    real = cache(os.path.realpath)

    def spellings(path: bytes) -> tuple[bytes, bytes]:
        folder, name = os.path.split(path)
        return _as_folder(path), _as_folder(os.path.join(real(folder), name))  # noqa: PTH118 - bytes

    given = [os.fsencode(Path(path).absolute()) for path in one_or_many(paths)]
    roots = tuple(_as_folder(root) for path in given for root in (path, real(path)))
    return lambda video: not roots or any(path.startswith(roots) for path in spellings(video.path))


def _as_folder(path: bytes) -> bytes:
    """How the paths under it begin. Windows ignores case."""
    return os.path.normcase(os.path.join(path, b""))  # noqa: PTH118 - bytes


def _folder_summary(folder: bytes, videos: Sequence[Entry]) -> FolderSummary:
    states = [video.state() for video in videos]
    return FolderSummary(
        folder=Path(os.fsdecode(folder)),
        n_videos=len(videos),
        duration_seconds=round(sum(video.duration_seconds for video in videos), 3),
        size_bytes=sum(video.size_bytes for video in videos),
        n_missing=states.count("missing"),
        n_changed=states.count("changed"),
    )
