"""What could not be read, as lines for a page."""

from collections.abc import Iterator

from longwatch.types import Results


def losses_of(results: Results) -> Iterator[str]:
    yield from (reading.error for reading in results.account if reading.error)
    for reading in results.account:
        for start, end, reason in reading.unread:
            yield f"{reading.video}: {start:.1f} s to {end:.1f} s, because {reason}."
