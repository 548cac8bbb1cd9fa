"""Finding the videos among the paths that a user gave."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from longwatch.errors import VideoError
from longwatch.types import StrPath

KEPT_SUFFIX = ".kept-clips"
"""Ends the name of a folder of clips of judged events. They repeat the footage, so a search passes over it."""

VIDEO_SUFFIX = re.compile(
    r"\.(h?26[45]|3g[2p]|asf|avi|dav|divx|dv|f4v|flv|hevc|ivf|m2ts?|m[24]v|mjpe?g|mkv|mov|mp4|mpe?g|mts|mxf"
    r"|nut|ogv|qt|rm|rmvb|ts|vob|webm|wmv|y4m)"
)
_OTHER_SUFFIX = re.compile(
    r"\.(boris|csv|docx?|eaf|html?|ini|jsonl?|log|md|ods|parquet|pdf|srt|tsv|txt|xlsx?|xml|ya?ml|m3u8?"
    r"|avif|bmp|gif|hei[cf]|ico|jpe?g|p[gp]m|png|psd|svg|thm|tiff?|webp"
    r"|aac|ac3|aiff?|amr|flac|m4a|mka|mp3|og[ag]|opus|wav|wma|7z|bz2|t?gz|rar|tar|xz|zip|zst"
    r"|ckpt|h5|mat|model|np[yz]|onnx|pickle|pkl|pth?|safetensors|db|dll|exe|lnk|pyc|so|sqlite)"
)
# Archives, pictures, documents, databases, programs and sound, whatever they are called.
_OTHER_SIGNATURES = (
    *(b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\x89PNG", b"GIF8", b"%PDF", b"SQLite format"),
    *(b"\x93NUMPY", b"\x89HDF", b"\x7fELF", b"fLaC", b"\xff\xfe"),
)
_STREAM = re.compile(r"[a-z]{3,}:[/\\]", re.I)
_SYSTEM_FOLDERS = frozenset({"$recycle.bin", "system volume information", "lost+found"})
_TEXT_BYTES = bytes([*b"\t\n\f\r\x1b", *range(32, 256)])
_SNIFF_BYTES = 1024


def find_videos(paths: Iterable[StrPath]) -> list[Path]:
    """Expand folders, recursively and sorted, keeping the order of `paths`; each file appears once.

    A named file is always returned. In a folder, only what is hidden or plainly not video is passed over.
    A named folder that holds no video, and any folder that cannot be listed, is itself returned, so that
    reading it gives an error where there would be silence.
    """
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        if _STREAM.match(str(path)) and not os.path.exists(path):  # noqa: PTH110 (never raises)
            # It is not repeated, since it may hold a password.
            raise VideoError("A stream's address was given for a video. `longwatch watch` follows streams.")
        videos = list(_walk(path, set())) if os.path.isdir(path) else []  # noqa: PTH112 (never raises)
        for real, video in videos or [(os.path.realpath(path), path)]:
            found.setdefault(real, video)
    return list(found.values())


def _walk(folder: Path, visited: set[str]) -> Iterator[tuple[str, Path]]:
    """Each video's real path, and its path as it was reached."""
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield real, folder
        return
    for entry in entries:
        if is_hidden(entry.name):
            continue
        path = folder / entry.name
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            yield from _walk(path, visited)
        elif may_be_video(path):
            linked = os.path.islink(path)  # noqa: PTH114 (never raises)
            yield os.path.realpath(path) if linked else os.path.join(real, entry.name), path  # noqa: PTH118


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name.endswith(KEPT_SUFFIX) or name.lower() in _SYSTEM_FOLDERS


def is_fragment(path: Path) -> bool:
    """Whether it is a piece of a stream that cannot be read without its playlist."""
    return path.suffix.lower() == ".m4s"


def may_be_video(path: Path) -> bool:
    if VIDEO_SUFFIX.fullmatch(path.suffix.lower()):
        return True
    if _OTHER_SUFFIX.fullmatch(path.suffix.lower()):
        return False
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_SNIFF_BYTES)
    except OSError:
        return True
    is_text = not head.translate(None, _TEXT_BYTES) and not head.startswith(b"YUV4MPEG")
    return not (is_text or head.startswith(_OTHER_SIGNATURES) or head[8:12] in (b"WAVE", b"WEBP"))
