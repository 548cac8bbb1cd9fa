"""Numbers, times and text, as they are typed into a cell and written to one."""

import math
import re
import unicodedata
from collections.abc import Iterable

from longwatch.errors import LabelError

NO_VALUE = {"", "-", "na", "n/a", "null", "none"}
_USUAL = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")
"""Nearly every cell of a large table, for which the other patterns need not be tried."""
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
# Grouped digits are safe to read when spaces group them, or when a different decimal mark follows.
_GROUPED = re.compile(r"-?\d{1,3}(?:([\s'\u2019])\d{3})+(?:[.,]\d+)?|-?\d{1,3}(?:([.,])\d{3})+(?!\2)[.,]\d+")
_DECIMAL_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"([.,])\d+\D*$")
_CLOCK = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)")
_SECONDS_UNIT = re.compile(r"(?<=\d)\s*(s|secs?|seconds?)$", re.IGNORECASE)
# Leading apostrophes are guarded too, so that removing one always restores the text.
_NEEDS_GUARD = re.compile(r"'*[=+\-@\s]")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula, or a reader would trim."""
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell


def is_plain_number(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def decimal_marks(numbers: Iterable[str], separator: str) -> frozenset[str]:
    """The marks that these cells use for decimals beyond doubt; else those usual with the separator."""
    plain = (
        _FRACTION.search(cell)
        for cell in numbers
        if not (cell.isdigit() or _DECIMAL_OR_THOUSANDS.fullmatch(cell))
    )
    return frozenset(match[1] for match in plain if match) or frozenset(".," if separator == ";" else ".")


def parse_number(cell: str, where: str, marks: frozenset[str], example: str = "12.5") -> float | None:
    """The finite number in a cell of a table whose decimals use `marks`; None for an empty one."""
    if _USUAL.fullmatch(cell) and "." in marks:
        return float(cell)
    if cell.lower() in NO_VALUE:
        return None
    if (doubtful := _DECIMAL_OR_THOUSANDS.fullmatch(cell)) and doubtful[1] not in marks:
        whole, rest = cell.split(doubtful[1])
        raise LabelError(
            f"{where} {cell!r} could have decimals or thousands. Write {whole}.{rest}0 or {whole}{rest}."
        )
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    text = text.replace(",", ".")
    if not is_plain_number(text) or not math.isfinite(number := float(text)):
        raise LabelError(f"{where} {cell!r} is not a finite number. Write it like {example}.")
    return number


def parse_seconds(cell: str, where: str, marks: frozenset[str]) -> float | None:
    if _USUAL.fullmatch(cell):
        return parse_number(cell, where, marks)
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(hours * 3600 + minutes * 60 + seconds, 9)
    number = parse_number(_SECONDS_UNIT.sub("", cell), where, marks, "723.5 (seconds), 12:03.5 or 0:12:03.5")
    if number is not None and number < 0:
        raise LabelError(f"{where} {cell!r} is negative. Count time from the video's first frame.")
    return number


def require_clock(cell: str, where: str) -> None:
    """Under a heading of minutes and seconds, 1.05 and 105 are not seconds."""
    if re.fullmatch(r"\d+([.,]\d+)+|\d{3,}", cell):
        raise LabelError(
            f"{where} {cell!r} has no colon, but its heading says minutes and seconds. Write it like 1:05, "
            "or take the unit out of the heading."
        )


def parse_score(cell: str, where: str, marks: frozenset[str]) -> float | None:
    number = parse_number(cell.removesuffix("%").rstrip(), where, marks, "0.93")
    return number / 100 if number is not None and cell.endswith("%") else number


def round_score(score: float) -> float:
    """Keep six significant digits of the distance to 0 or 1, where calibrated scores crowd."""
    if not 0 < score < 1:
        return score
    return round(score, 5 - math.floor(math.log10(min(score, 1 - score))))
