"""Which column is which, from the names that people give them."""

import re
from collections.abc import Mapping, Sequence

from longwatch.errors import LabelError
from longwatch.types import Box

# In order of preference: a table with both `label` and `category` keeps the second as an extra column.
_SYNONYMS = {
    "video": "video file filename videofile videoname videofilename videopath filepath path clip clipname "
    "mediafile recording movie videoid",
    "label": "label behaviour behavior class classname action activity event eventtype category",
    "start": "start begin onset from",
    "end": "end stop offset finish to",
    "score": "score confidence probability",
    "x": "x left",
    "y": "y top",
    "w": "w width",
    "h": "h height",
    "verdict": "verdict",
}
_INSTANT = {"time": "time timestamp timecode"}
_GROUPING = ("fold", "subject")
_UNIT = re.compile(r"(time)?(in)?(s|secs?|seconds|(h?h)?mmss|px|pixels)?")
_EDGE = "start|begin|onset|end(?![a-z])|stop"
_TIME_WORD = re.compile(
    rf"({_EDGE}|frame$|time[\W_]*(range|span)|time(stamp|code)?([\W_]+(s|ms|milli|min|frame)\w*\W*)?$)",
    re.I,
)
_RANGE_WORD = re.compile(rf"{_EDGE}|duration|dur(?![a-z])|length", re.I)


def match_columns(header: Sequence[str], known: Mapping[str, str]) -> dict[str, int]:
    """The position of each known column that `header` has, under any of its synonyms and with any usual unit."""
    names = [squeeze(cell) for cell in header]
    columns = {}
    for column, synonyms in known.items():
        places = [
            (rank, len(name), place)
            for rank, synonym in enumerate(synonyms.split())
            for place, name in enumerate(names)
            if name.startswith(synonym) and _UNIT.fullmatch(name, len(synonym))
        ]
        if places:
            columns[column] = min(places)[2]
    return columns


def standard_columns(header: Sequence[str]) -> dict[str, int]:
    """The position of each column of the label table that `header` has."""
    names, columns = [squeeze(cell) for cell in header], match_columns(header, _SYNONYMS)
    # Beside any sign of a range a `time` may be its start, and taking it for an instant would lose the rest.
    ranged = columns.keys() & {"start", "end"} or any(map(_RANGE_WORD.match, header))
    if not ranged and (instant := match_columns(header, _INSTANT)):
        columns["start"] = columns["end"] = instant["time"]
    if not columns.keys() >= set(Box._fields):
        # Without a whole box, `width` and `height` are likely the picture's.
        return {name: at for name, at in columns.items() if name not in Box._fields or names[at] == name}
    return columns


def extra_columns(header: Sequence[str], standard: dict[str, int], origin: str) -> dict[str, int]:
    """The position of every other named column, after checking that none of them hides a standard one."""
    taken = {squeeze(header[place]) for place in standard.values()}
    extras: dict[str, int] = {}
    for place, cell in enumerate(header):
        if not cell or place in standard.values():
            continue
        name = squeeze(cell) if squeeze(cell) in _GROUPING else cell
        if squeeze(cell) in taken or name in extras:
            raise LabelError(f"{origin}: two columns are named {cell!r}. Rename or delete one.")
        if not standard.keys() >= {"start", "end"} and _TIME_WORD.match(cell):
            # Ignoring it would silently turn each range into a whole clip.
            raise LabelError(
                f"{origin}: column {cell!r} is not understood as a time. "
                "Give times in seconds, in columns named start and end, or for instants in one named time."
            )
        extras[name] = place
    return extras


def counts_minutes(heading: str) -> bool:
    return squeeze(heading).endswith("mmss")


def names_behaviour(name: str) -> bool:
    """Whether an attribute of this name holds what a thing does."""
    return squeeze(name) in ("behaviour", "behavior", "action", "activity")


def squeeze(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())
