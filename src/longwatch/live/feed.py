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
    """

    track: Track
    video: Path
    address: str | None = None
    resumes: bool = False


class Resumption:
    pass


class Closing:
    pass


class Outage(NamedTuple):
    """A stream is down, and will be tried again."""

    address: str
    reason: str


class Failure(NamedTuple):
    """A file or a stream is given up."""

    source: str
    error: LongwatchError


class Note(NamedTuple):
    message: str


Item = Arrival | Opening | Resumption | Closing | Outage | Failure | Note
