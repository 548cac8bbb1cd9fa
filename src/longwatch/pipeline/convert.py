"""From one label format to another."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from longwatch.errors import LabelError, OptionError, OutputError
from longwatch.files import check_writable
from longwatch.labels.actev import write_actev
from longwatch.labels.activitynet import write_activitynet
from longwatch.labels.boris import write_boris
from longwatch.labels.cvat import write_cvat
from longwatch.labels.elan import write_elan
from longwatch.labels.export import Export, Files, by_video
from longwatch.labels.labelstudio import write_label_studio
from longwatch.labels.media import Media
from longwatch.labels.notes import Notes
from longwatch.labels.numbering import UniqueNames
from longwatch.labels.read import is_label_file, load_noting
from longwatch.labels.via import write_via
from longwatch.labels.webvtt import write_webvtt
from longwatch.labels.write import OWN_FORMATS, check_replaceable, write_files, write_table
from longwatch.types import Event, Results, StrPath


class _Target(NamedTuple):
    """`keeps` says where the columns go that the format has no field for."""

    write: Callable[[Export], Files]
    suffix: str
    keeps: str
    one_video: bool = False


_TARGETS = {
    "boris": _Target(write_boris, ".boris", "each event's comment"),
    "cvat": _Target(write_cvat, ".xml", "attributes", one_video=True),
    "labelstudio": _Target(write_label_studio, ".json", "each region's meta text"),
    "via": _Target(write_via, ".json", "attributes"),
    "elan": _Target(write_elan, ".eaf", "a tier of details", one_video=True),
    "actev": _Target(write_actev, ".json", "a key that the scorer ignores"),
    "activitynet": _Target(write_activitynet, ".json", "a key that the scorer ignores"),
    "webvtt": _Target(write_webvtt, ".vtt", "notes that players skip", one_video=True),
}
_FORMATS = (*OWN_FORMATS, *_TARGETS)
_BY_SUFFIX = {one.suffix: name for name, one in _TARGETS.items()} | {f".{name}": name for name in OWN_FORMATS}
_SPELLINGS = {"via3": "via", "vtt": "webvtt", "eaf": "elan"}
_FORCE = "give --force"


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversion:
    """What was read, the files that were written, and sentences on what was left out, assumed or moved."""

    results: Results
    files: tuple[Path, ...]
    notes: tuple[str, ...]


def convert(
    source: StrPath | Event | Iterable[Event],
    out: StrPath,
    *,
    to: str | None = None,
    videos: StrPath | None = None,
    fps: float | None = None,
    force: bool = False,
) -> Conversion:
    """Write labels or results in another format.

    Args:
        source: Whatever `read_labels` reads, or events.
        out: A file. For cvat, elan and webvtt it may be a folder, which gets a file for each video.
        to: csv, tsv, xlsx, json, boris, cvat, labelstudio, via, elan, actev, activitynet or webvtt.
            By default it follows the extension of `out`.
        videos: The folder that the source's video names are relative to.
        fps: The rate at which either format counts frames. By default, each video's timestamps.
        force: Replace files that hold more than raw results. The source and the videos never are.

    Raises:
        LabelError: The source cannot be read, or a frame rate is needed and unknown.
        OutputError: `out` cannot be written, or would replace someone's work.
    """
    path, notes = Path(out), Notes()
    kind, media = _format_of(path, to), Media(fps, notes)
    results = load_noting(source, videos, media, notes)
    files = {path: b""} if kind in OWN_FORMATS else _exported(results, path, kind, media, notes)
    for file, content in files.items():
        check_writable(file)
        if isinstance(source, str | os.PathLike) and file.exists() and _is_part(file, Path(source)):
            raise OutputError(f"{file}: is being converted, and is not overwritten. Choose another name.")
        if not force and not (
            file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
        ):
            check_replaceable(file, _FORCE)
    if kind in OWN_FORMATS:
        write_table(results, path, kind)
    else:
        write_files(files, results)
    return Conversion(results=results, files=tuple(files), notes=tuple(notes))


def _is_part(file: Path, source: Path) -> bool:
    return file.samefile(source) or (is_label_file(file) and file.parent.samefile(source))


def _format_of(path: Path, to: str | None) -> str:
    choices = f"Give --to with one of: {', '.join(_FORMATS)}."
    if to is None:
        if path.suffix.lower() not in _BY_SUFFIX:
            raise OptionError(f"{path}: its name tells no format. {choices}")
        return _BY_SUFFIX[path.suffix.lower()]
    name = "".join(filter(str.isalnum, to.lower()))
    if (name := _SPELLINGS.get(name, name)) not in _FORMATS:
        raise OptionError(f"--to {to!r} is no format that can be written. {choices}")
    return name


def _exported(results: Results, path: Path, kind: str, media: Media, notes: Notes) -> Files:
    target, parts = _TARGETS[kind], by_video(results)
    if not parts:
        raise LabelError(f"{path}: there is no row to write, and no video to name. Check the source.")
    if target.one_video and (path.is_dir() or not path.suffix):
        names = UniqueNames()
        planned = {path / names.take(video.stem, target.suffix): part for video, part in parts.items()}
    elif target.one_video and len(parts) > 1:
        raise OutputError(
            f"{path}: a file of this format holds one video, and there are {len(parts)}. "
            f"Give a folder, as in: {path.with_suffix('')} --to {kind}"
        )
    else:
        planned = {path: results}
    files, moved = Files(), dict[str, None]()
    for file, part in planned.items():
        export = Export(part, file, media, notes)
        if target.one_video and export.errors and not part.events:
            # An empty file would pass for a video in which nothing happened.
            notes.count("No file is written for {} that could not be searched.", "video")
            continue
        files |= target.write(export)
        moved |= dict.fromkeys(name for one in export for name, text in one.details.items() if text)
    if "instant" in moved:
        notes.add("The format has no instants: each is shown as a short range, and reads back as an instant.")
    if columns := [name for name in moved if name != "instant"]:
        notes.add(f"The format has no field for {', '.join(columns)}: kept in {target.keeps}.")
    if not results.complete:
        notes.add("Some video was not read. The tool will not show which: see the account, or use --summary.")
    return files
