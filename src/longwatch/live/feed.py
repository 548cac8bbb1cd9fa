"""What a source hands to its camera's thread, in order."""

from pathlib import Path
from typing import NamedTuple

from longwatch.errors import LongwatchError
from longwatch.video.arriving import Arrival, Track


class Opening(NamedTuple):
    """A file or a connection begins.

    Attributes:
        address: A stream's, as it may be shown. Its `video` is only a name.
        resumes: The first packets were read before. What is new follows a `Resumption`.
        after_seconds: It goes on from the file before, unless that is longer than this.
    """

    track: Track
    video: Path
    address: str | None = None
    resumes: bool = False
    after_seconds: float = 0.0


class Resumption:
    """What follows is new, and goes on from what was read before."""


class Closing:
    """The file or the connection is over."""


class Outage(NamedTuple):
    """Nothing comes any more, but may again."""

    source: str
    reason: str


class Failure(NamedTuple):
    """A file or a stream is given up."""

    source: str
    error: LongwatchError


class Note(NamedTuple):
    message: str


Item = Arrival | Opening | Resumption | Closing | Outage | Failure | Note
