"""The zones file: finding it, reading it, and choosing a video's section. docs/zones.md has the format.

People keep these files, so whatever version 1 accepts must keep its meaning.
"""

import os
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from longwatch.errors import LabelError
from longwatch.labels.text import read_text
from longwatch.places.shapes import Kind, Shape, named, shape_of
from longwatch.wording import printable

FILE_NAME = "longwatch-zones.txt"
VERSION = 1

# Windows hides the ending, so people who type it get it twice.
_SPELLINGS = (FILE_NAME, f"{FILE_NAME}.txt")
_KINDS: dict[str, Kind] = {"zone": "zone", "ignore": "ignore", "line": "line"}
_COMMENT = re.compile(r"^\s*#.*|\s#(\s.*)?$")
_STATEMENT = re.compile(r"(?:--)?([a-z]*)[\s:=]*(.*)", re.IGNORECASE)
_SIZE = re.compile(r"([1-9]\d{0,4})\s*[x\N{MULTIPLICATION SIGN}, ]\s*([1-9]\d{0,4})", re.IGNORECASE)


@dataclass(slots=True)
class Section:
    """What a file says of one camera, including what it says of all.

    Attributes:
        heading: Empty for the lines above the first heading.
        size_px: The width and height of the picture that the shapes were drawn on, if stated.
    """

    heading: str = ""
    line_number: int = 0
    size_px: tuple[int, int] | None = None
    shapes: dict[Kind, list[Shape]] = field(default_factory=lambda: {kind: [] for kind in _KINDS.values()})


def find_file(video: Path) -> Path | None:
    """The nearest zones file in or above a video's folder."""
    for folder, usual in _places_to_look(_absolute(video).parent):
        try:
            if usual.is_file():
                return usual
            if other := _other_spelling(folder, folder.stat().st_mtime_ns):
                return other
        except OSError:
            continue  # a folder that may be passed through but not listed
    return None


def section_for(path: Path, video: Path) -> Section | None:
    """The section with the longest heading that fits a video; else the shared shapes, if there are any."""
    # The text is the cache's key, since a file's times can miss a quick edit.
    shared, *sections = parse(path, read_text(path))
    if sections:
        parts = parts_below(path, video)
        sections = [section for section in sections if heading_fits(section.heading, parts)]
    if not sections:
        return shared if any(shared.shapes.values()) else None
    best, *others = sorted(sections, key=lambda section: -len(_pattern(section.heading)))
    if others and len(_pattern(others[0].heading)) == len(_pattern(best.heading)):
        raise LabelError(
            f"{path}, line {others[0].line_number}: [{others[0].heading}] and [{best.heading}] fit "
            f"{video.name} equally well. Make one heading longer, as in [folder/prefix]."
        )
    return best


def parts_below(path: Path, video: Path) -> list[str]:
    """What a file's headings are matched against."""
    folders, video_folders = _absolute(path).parent.parts, _absolute(video).parts
    below = video_folders[len(folders) :] if video_folders[: len(folders)] == folders else video_folders
    return [part.casefold() for part in below]


def _absolute(path: Path) -> Path:
    # Links are not followed: the file is sought where the user sees the video.
    return path if path.is_absolute() and ".." not in path.parts else Path(os.path.normpath(path.absolute()))


@lru_cache(maxsize=256)
def _places_to_look(folder: Path) -> list[tuple[Path, Path]]:
    return [(above, above / FILE_NAME) for above in (folder, *folder.parents)]


@lru_cache(maxsize=256)
def _other_spelling(folder: Path, _changed_ns: int) -> Path | None:
    """Listing a recorder's folder is slow, so it is done again only when the folder has changed."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.name.lower() in _SPELLINGS and entry.is_file()]
    return folder / min(names) if names else None


def _pattern(heading: str) -> str:
    return heading.casefold().replace("\\", "/").removeprefix("./").strip("/")


def heading_fits(heading: str, parts: list[str]) -> bool:
    """Whether a heading names some of a path's folders in a row, or ends in the start of its file's name."""
    # Only * and ? are special: recorders put brackets in names.
    *folders, last = _pattern(heading).replace("[", "[[]").split("/")
    # A prefix ends where a word or number does, so that cam1 is not cam10.
    rest = "[!0-9]*" if last[-1:].isdigit() else "[!a-z]*" if last[-1:].isalpha() else "*"
    for at in range(len(folders), len(parts)):
        fits = fnmatchcase(parts[at], last) or (at == len(parts) - 1 and fnmatchcase(parts[at], last + rest))
        if fits and all(map(fnmatchcase, parts[at - len(folders) : at], folders)):
            return True
    return False


@lru_cache(maxsize=64)
def parse(path: Path, text: str) -> list[Section]:
    """The shared section, then each camera's."""
    sections = [Section()]
    for number, whole_line in enumerate(text.splitlines(), 1):
        line, origin = _COMMENT.sub("", whole_line).strip(), f"{path}, line {number}"
        try:
            if line.startswith("["):
                sections.append(_open_section(line, number, sections))
            elif line:
                _read_statement(line, origin, sections[-1])
        except ValueError as error:
            raise LabelError(f"{origin}: {error}") from None
    return sections


def _open_section(line: str, number: int, earlier: list[Section]) -> Section:
    heading, shared = printable(line[1:-1].strip()), earlier[0]
    if not line.endswith("]") or not _pattern(heading):
        raise ValueError("A heading is a camera's folder or file-name prefix, alone on its line: [cam2].")
    for section in earlier:
        if _pattern(section.heading) == _pattern(heading):
            raise ValueError(f"[{heading}] is also on line {section.line_number}. Join the two sections.")
    return Section(heading, number, shared.size_px, {kind: [*some] for kind, some in shared.shapes.items()})


def _read_statement(line: str, origin: str, section: Section) -> None:
    word, rest = _STATEMENT.split(line, maxsplit=1)[1:3]
    word = word.lower()
    if kind := _KINDS.get(word):
        section.shapes[kind].append(replace(shape_of(kind, rest), origin=origin))
        named(kind, section.shapes[kind])  # here, so that a repeated name is reported with its line
    elif word == "size":
        if not (size := _SIZE.fullmatch(rest)):
            raise ValueError("The size is not a width and height in pixels. Write it as: size 1920x1080")
        if any(section.shapes.values()):
            raise ValueError(
                "The size comes after shapes that it would apply to. Move it above them, "
                "or move shared shapes into each camera's section."
            )
        section.size_px = int(size[1]), int(size[2])
    elif word == "version":
        if rest not in (f"{VERSION}", f"{VERSION}.0"):
            raise ValueError(
                f"This longwatch reads version {VERSION} of the zones file, not '{printable(rest[:20])}'. "
                "Upgrade longwatch."
            )
    else:
        raise ValueError(
            f"'{printable(line[:40])}' does not begin with zone, ignore, line, size or version. "
            "Write, for example: zone door = 100,200,300,400"
        )
