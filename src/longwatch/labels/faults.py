"""Gathering the faults of many rows, so that one run tells of them all."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from longwatch.errors import LabelError, LongwatchError, VideoError

_Item = TypeVar("_Item")
_MOST_NOTES = 19


class Faults:
    """As a context manager it notes a LabelError or a VideoError, and goes on. It can be entered many times."""

    def __init__(self) -> None:
        self.first: LongwatchError | None = None
        self._lines: dict[str, None] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if not isinstance(error, LabelError | VideoError):
            return False
        self.first = self.first or error
        self._lines |= dict.fromkeys((str(error), *error.others))
        return True

    def raise_any(self) -> None:
        """Raise the first, with the rest as its `others`, and enough of them to read as its notes."""
        if self.first:
            self.first.others = tuple(self._lines)[1:]
            self.first.__notes__ = abridged(self.first.others, _MOST_NOTES)
            raise self.first


def check_each(items: Iterable[_Item], check: Callable[[_Item], object]) -> None:
    faults = Faults()
    for item in items:
        with faults:
            check(item)
    faults.raise_any()


def abridged(lines: Iterable[str], most: int) -> list[str]:
    found = list(lines)
    return [*found[:most], f"And {len(found) - most:,} more."] if found[most:] else found
