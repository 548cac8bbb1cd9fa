"""Failures that a user can mend. Each message is one line: the file, the cause and the remedy."""


class LongwatchError(Exception):
    """Base of every error that longwatch raises about its input or output.

    Attributes:
        others: The further faults that were found in the same labels, a line each.
    """

    others: tuple[str, ...] = ()


class VideoError(LongwatchError):
    """A video is missing or cannot be read."""


class LabelError(LongwatchError):
    """A label or result file is missing, malformed, or does not fit its videos."""


class ModelError(LongwatchError):
    """A model file is missing, damaged or of a newer format."""


class OptionError(LongwatchError, ValueError):
    """An option is not understood, is out of range, or does not fit the videos."""


class ClusterError(LongwatchError):
    """A cluster cannot be reached, or one of its workers cannot do what this machine would."""


class UnreadWarning(UserWarning):
    """Some video was not read, so an event missing from the results may still have happened."""


class LabelWarning(UserWarning):
    """Something in a label file was left out, or had to be assumed."""


class OutputError(LongwatchError):
    """A result, a model or the index cannot be written."""


def require_type(kind: type, **arguments: object) -> None:
    """Raise a TypeError for an argument that is neither None nor one of longwatch's settings of this kind."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"`{name}` takes a longwatch.{kind.__name__}(...), not a {type(value).__name__}.")
