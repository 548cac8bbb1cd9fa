"""A user's own boxes of people: which file, and which of its rows, speak for which video."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels.marks import Marks
from longwatch.labels.paths import pair_by_name
from longwatch.labels.peoplefile import read_people_file

_BESIDE = (
    "{}.people.csv",
    "{}.txt",
    "{}.xml",
    "{}.csv",
    "{}/annotations.txt",
    "{}/annotations.xml",
    "{}/gt/gt.txt",
)


def read_people(source: Path, videos: Sequence[Path]) -> dict[Path, Marks]:
    """The marks for each of the videos, from one file or from a folder with a file for each.

    Raises:
        LabelError: A file is malformed, or says nothing of a video: that must not pass for an empty scene.
    """
    by_file = defaultdict(list)
    for video in videos:
        by_file[_file_in(source, video) if source.is_dir() else source].append(video)
    return {video: marks for path, own in by_file.items() for video, marks in _for_each(path, own).items()}


def _file_in(folder: Path, video: Path) -> Path:
    choices = [folder / name.format(video.stem) for name in _BESIDE]
    if not (path := next(filter(Path.is_file, choices), None)):
        raise LabelError(
            f"{folder}: holds no boxes for {video.name}. Add {choices[0].name} or {choices[1].name}."
        )
    return path


def _for_each(path: Path, videos: Sequence[Path]) -> dict[Path, Marks]:
    by_video = read_people_file(path)
    if None in by_video:
        if len(videos) > 1:
            raise LabelError(
                f"{path}: names no video, and there are {len(videos)} that it could be for. "
                "Give a table with a video column, or name the videos apart and give a folder with a file for each."
            )
        return dict.fromkeys(videos, by_video[None])
    # A table is often made elsewhere, so its names are paired with the videos as they are in scoring.
    real = {Path(os.path.realpath(named)): marks for named, marks in by_video.items() if named}
    wanted = {video: Path(os.path.realpath(video)) for video in videos}
    pairs = pair_by_name(real.keys() - wanted.values(), {*wanted.values()} - real.keys())
    real |= {video: real[named] for named, video in pairs.items()}
    if missing := [video for video in videos if wanted[video] not in real]:
        raise LabelError(
            f"{path}: has no row for {missing[0]}. Add its boxes or, if nobody is in it, a row with its name alone."
        )
    return {video: real[wanted[video]] for video in videos}
