"""What reading or writing left out or assumed."""

from collections import Counter
from collections.abc import Iterator

from longwatch.wording import counted


class Notes:
    """Each sentence once, however many rows or files gave rise to it."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, sentence: str) -> None:
        self._counts[sentence, ""] += 1

    def count(self, sentence: str, noun: str = "event") -> None:
        """Count one more `noun`. The total takes the place of the first {} in `sentence`."""
        self._counts[sentence, noun] += 1

    def __iter__(self) -> Iterator[str]:
        for (sentence, noun), count in self._counts.items():
            yield sentence.replace("{}", counted(count, noun), 1) if noun else sentence
