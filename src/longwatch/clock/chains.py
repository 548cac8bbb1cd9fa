"""Which files are one camera's unbroken recording, and the starts that follow from that."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from longwatch.clock.names import Named, read_name
from longwatch.clock.starts import Start, find_start
from longwatch.clock.when import When
from longwatch.errors import OptionError

# Names are cut to whole seconds, and recorders repeat or drop a few frames between files.
_ABUTTING_SECONDS = 2.0
_JOINED_GAP_SECONDS = 60.0
_PART_NUMBER = re.compile(r"(?:^|[-_. ])(?:part)?\(?\d+\)?$", re.I)


class File(NamedTuple):
    """What is known of a video. One that could not be opened has no duration."""

    path: PurePath
    duration_seconds: float | None
    creation_time: str | None = None


class Link(NamedTuple):
    """A file's place among those given, and its start."""

    number: int
    start: Start


def check_start_time(paths: Sequence[PurePath], when: When) -> None:
    """One start fits one recording."""
    if when.start_instant is None or len(paths) < 2:
        return
    if not when.join:
        raise OptionError(
            f"--start-time fits one video, and there are {len(paths)}. "
            "Give one, or add --join if they are the parts of one recording."
        )
    cameras = {camera_of(read_name(path, when.date_order), join=True): path for path in paths}
    if len(cameras) > 1:
        first, second, *_ = cameras.values()
        raise OptionError(
            f"--start-time fits one recording, and {first} and {second} differ in folder or prefix. "
            "Give one camera's files."
        )


def chain_files(files: Sequence[File], when: When) -> list[list[Link]]:
    """Put every file into one chain of files that follow each other. Chains keep the order of the files."""
    cameras: dict[tuple[str, ...], list[Link]] = defaultdict(list)
    for number, (path, duration_seconds, creation_time) in enumerate(files):
        named = read_name(path, when.date_order)
        start = find_start(named, creation_time, duration_seconds or 0, when.zone)
        cameras[camera_of(named, join=when.join)].append(Link(number, start))
    if when.join or when.start_instant is not None:
        chains = [c for links in cameras.values() for c in _by_name(links, files, when.start_instant)]
    else:
        chains = [chain for links in cameras.values() for chain in _by_clock(links, files)]
    return sorted(chains, key=lambda chain: min(link.number for link in chain))


def camera_of(named: Named, *, join: bool) -> tuple[str, ...]:
    if not (join and named.walls):
        return named.camera
    *rest, suffix, extension = named.camera
    return (*rest, _PART_NUMBER.sub("", suffix), extension)


def _by_clock(links: list[Link], files: Sequence[File]) -> list[list[Link]]:
    chains: list[list[Link]] = []
    end, slack_seconds = None, 0.0
    for link in sorted(links, key=lambda link: link.start.instant or 0):
        start, duration_seconds = link.start.instant, files[link.number].duration_seconds
        if start is None or duration_seconds is None:
            chains.append([link])
            end = None
            continue
        if end is None or abs(start - end) > slack_seconds:
            chains.append([])
        chains[-1].append(link)
        # Short clips that were all exported in one second do not follow each other.
        end, slack_seconds = start + duration_seconds, min(_ABUTTING_SECONDS, duration_seconds / 2)
    return chains


def _by_name(links: list[Link], files: Sequence[File], given_instant: float | None) -> list[list[Link]]:
    chains: list[list[Link]] = []
    follows, end, named_start, named_end = False, None, None, None
    for place, (number, own) in enumerate(
        sorted(links, key=lambda link: natural_order(files[link.number].path))
    ):
        duration_seconds = files[number].duration_seconds
        # Parts often repeat the whole recording's time, in their names or their containers.
        named = own.instant if own.source == "name" and own.instant != named_start else None
        if named is not None:
            follows &= named_end is None or abs(named - named_end) <= _JOINED_GAP_SECONDS
            named_start = named_end = named
        if given_instant is not None and place == 0:
            start = Start(given_instant, "given")
        elif named is not None and given_instant is None:
            start = own
        elif follows and end is not None:
            start = Start(end, "previous file")
        elif place and (given_instant is not None or own.instant is not None):
            start = Start(note="its start is unknown: the recording is broken before it")
        else:
            start = own
        if not follows or duration_seconds is None:
            chains.append([])
        chains[-1].append(Link(number, start))
        follows = duration_seconds is not None
        end, named_end = (
            None if instant is None or duration_seconds is None else instant + duration_seconds
            for instant in (start.instant, named_end)
        )
    return chains


def natural_order(path: PurePath) -> list[str | int]:
    """Sorts part2 before part10."""
    parts = re.split(r"([0-9]+)", path.with_suffix("").as_posix().casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
