"""From a video's name in a file to its path, and back."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from longwatch.errors import LabelError
from longwatch.labels.names import fold
from longwatch.types import StrPath


def absolute(path: Path) -> Path:
    # Where ".." leads depends on the links before it, so only the file system can remove it.
    return Path(os.path.realpath(path)) if ".." in path.parts else path.absolute()


def relative_name(video: Path, folder: Path) -> str:
    """How a file in `folder` names `video`: relative, with forward slashes."""
    real = os.path.realpath(video)
    try:
        name = os.path.relpath(video, folder)
        if os.path.realpath(folder / name) != real:
            name = os.path.relpath(real, os.path.realpath(folder))
    except ValueError:  # Another drive, on Windows.
        name = real
    return Path(name).as_posix()


def namer(folder: Path) -> Callable[[Path], str]:
    """`relative_name` for many videos. It follows links once for each folder, not once for each file."""
    parent_name = cache(lambda parent: relative_name(parent, folder))
    return cache(lambda video: f"{parent_name(video.parent)}/{video.name}".removeprefix("./"))


def by_name(videos: Iterable[Path]) -> dict[str, list[Path]]:
    """The videos under each folded name that they go by: with their extension, and without."""
    named = defaultdict(list)
    for video in videos:
        for name in {video.name, video.stem}:
            named[fold(name)].append(video)
    return named


def shared_tail(a: Path, b: Path) -> int:
    """How many parts two paths share at their ends, given that their last parts name the same file."""
    folders = zip(a.parts[-2::-1], b.parts[-2::-1], strict=False)
    return 1 + len(list(takewhile(lambda pair: fold(pair[0]) == fold(pair[1]), folders)))


def best_fits(name: Path, videos: Iterable[Path]) -> list[Path]:
    """Of a name's namesakes, those that share the most folders with it. Only a single one is a match."""
    tails = {video: shared_tail(name, video) for video in videos}
    longest = max(tails.values(), default=0)
    return sorted(video for video, tail in tails.items() if tail == longest)


def pair_by_name(named: Iterable[Path], videos: Iterable[Path]) -> dict[Path, Path]:
    """The video that each name means, where each is the other's best fit and they are not two files."""
    namesakes, claims = by_name(videos), defaultdict(list)
    for name in named:
        bare = (video for video in namesakes.get(fold(name.stem), ()) if fold(video.name) == fold(name.stem))
        fits = best_fits(name, namesakes.get(fold(name.name)) or bare)
        if len(fits) == 1 and not all(map(os.path.isfile, (name, *fits))):
            claims[fits[0]].append(name)
    return {best[0]: video for video, names in claims.items() if len(best := best_fits(video, names)) == 1}


class Locator:
    """Finds the videos that `source` names, in `videos` or beside it. A name that fits none stands.

    `videos` is a folder, or one video.
    """

    def __init__(self, source: Path, videos: StrPath | None) -> None:
        if videos is not None and not os.path.exists(videos):  # noqa: PTH110
            raise LabelError(f"{videos}: is not a folder. Give the folder that holds the videos.")
        self._searched = absolute(source.parent if videos is None else Path(videos))
        self._folder = self._searched.parent if self._searched.is_file() else self._searched
        # Where the user chose the folder, a name's own leading folders may be out of date.
        self._chosen = videos is not None
        self._located: dict[str, Path] = {}
        self._moved_from: dict[Path, Path] = {}

    def __call__(self, name: str, origin: str) -> Path:
        if name not in self._located:
            self._located[name] = self._locate(_as_file_name(name), origin)
        return self._located[name]

    def _locate(self, name: str, origin: str) -> Path:
        if "\0" in name:
            raise LabelError(f"{origin}: the video's name holds a NUL character. Type it again.")
        typed = Path(name.replace("\\", "/"))
        for exact in (self._folder / name, self._folder / typed):
            if os.path.isfile(exact):  # noqa: PTH113 - Path.is_file raises on an overlong or forbidden path.
                return absolute(exact)
        foreign = bool(PureWindowsPath(name).anchor)
        fits = {
            video: tail
            for video in self._videos_by_name.get(fold(typed.name), ())
            if (tail := shared_tail(typed, video)) == len(typed.parts)
            or foreign
            or (self._chosen and tail >= len(video.parts) - len(self._folder.parts))
        }
        if not fits:
            return absolute(self._folder / typed)
        video, *rivals = best_fits(typed, fits)
        if rivals:
            first, second = (relative_name(path, self._folder) for path in (video, rivals[0]))
            raise LabelError(f"{origin}: {name!r} could be {first} or {second}. Write the one you mean.")
        if fits[video] < len(typed.parts):
            other = self._moved_from.setdefault(video, typed.parent)
            if fold(str(other)) != fold(str(typed.parent)):
                raise LabelError(
                    f"{origin}: {name!r} and its namesake in {other} both lead to {video}. "
                    f"Write each video's path from {self._folder}."
                )
        return video

    @cached_property
    def videos(self) -> list[Path]:
        return videos_in(self._searched)

    @cached_property
    def _videos_by_name(self) -> dict[str, list[Path]]:
        return by_name(self.videos)


def _as_file_name(name: str) -> str:
    """Where the locale lacks some of its letters, the file's name is likely in UTF-8 all the same."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        return os.fsdecode(name.encode(errors="surrogatepass"))
    return name


def videos_in(folder: Path) -> list[Path]:
    from longwatch.video.discover import find_videos

    return [path for path in find_videos([folder]) if not os.path.isdir(path)]  # noqa: PTH112
