"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from longwatch.errors import LongwatchError
from longwatch.people.settings import USUAL_BACKBONE, USUAL_DETECTOR


def _number(option: str, example: str) -> Callable[[str], float]:
    """A parser that fails with one line. A ValueError would bring the usage text with it."""

    def number(text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise LongwatchError(f"{option} {text!r} is not a number. Write it like {example}.") from None

    return number


def probability(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is no probability. Give a number from 0 to 1.")
    return value


Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file that `longwatch train` wrote.", readable=False)
]
Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH", help="Videos, or folders to search for them.", readable=False),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save the results as .csv, .tsv, .xlsx or .json, and print none."),
]
Videos = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where the labelled videos are, if not beside their labels."),
]
Index = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", envvar="LONGWATCH_INDEX", help="The index's folder. [default: in your cache folder]"
    ),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, help="Threads. [default: one a core]")]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Read the videos on a Dask scheduler's workers, as in tcp://head:8786. Needs longwatch[cluster].",
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="No progress or summary. Errors are still shown.")]

MinScore = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        callback=probability,
        help="The least probability shown; 0 gives the whole ranked list. [default: the model's own]",
    ),
]
Shortest = Annotated[
    float,
    typer.Option(
        metavar="SECONDS",
        parser=_number("--shortest", "0.5"),
        help="The briefest movement that must be found. Longer is faster.",
    ),
]
Smallest = Annotated[
    float,
    typer.Option(
        metavar="PIXELS",
        parser=_number("--smallest", "24"),
        help="The height of the smallest thing that must be found.",
    ),
]

Since = Annotated[
    str | None,
    typer.Option("--from", metavar="TIME", help="Search from this clock time, as in '2026-03-04 22:00'."),
]
Until = Annotated[
    str | None,
    typer.Option("--to", metavar="TIME", help="Search up to this clock time, or to the end of this date."),
]
Between = Annotated[
    str | None,
    typer.Option(metavar="TIME-TIME", help="Search only this part of each day, as in 22:00-06:00."),
]
StartTime = Annotated[
    str | None,
    typer.Option(
        metavar="TIME",
        help="The date and time at which the video starts. [default: from its name or container]",
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE", help="The recorder's, as in Europe/Berlin or +01:00. [default: this computer's]"
    ),
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="dmy|mdy", help="How to read a date such as 03-04-2026.")
]
Join = Annotated[
    bool,
    typer.Option("--join", help="Take a camera's files, in the order of their names, for one recording."),
]
Fps = Annotated[
    float | None,
    typer.Option(
        metavar="RATE", parser=_number("--fps", "25"), help="Frames a second, for streams without timestamps."
    ),
]
LabelFps = Annotated[
    float | None,
    typer.Option(
        "--fps",
        metavar="RATE",
        parser=_number("--fps", "25"),
        help="Frames a second, for label files that count frames. [default: from each video]",
    ),
]
Summary = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv", help="Save counts and durations for each video, class and time bin."),
]
Bin = Annotated[
    float | None,
    typer.Option(
        "--bin",
        metavar="SECONDS",
        parser=_number("--bin", "600"),
        help="The summary's time bin. [default: a whole video]",
    ),
]

Zone = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=X1,Y1,X2,Y2,...",
        help="Report only what is in this rectangle (two corners) or polygon. Repeatable.",
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="X1,Y1,X2,Y2,...", help="Leave out what is in this area. Repeatable."),
]
Line = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=X1,Y1,X2,Y2", help="Count crossings of this line, by direction. Repeatable."),
]
Zones = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        readable=False,
        help="A file of such shapes, or 'none'. [default: longwatch-zones.txt in or above a video's folder]",
    ),
]
MinDuration = Annotated[
    float,
    typer.Option(metavar="SECONDS", parser=_number("--min-duration", "30"), help="Leave out briefer events."),
]

Kind = Annotated[
    Literal["events", "groups"],
    typer.Option(
        case_sensitive=False,
        help="Events are movements, of anything. Groups are what people do together, moving or not.",
    ),
]
PeopleFile = Annotated[
    Path | None,
    typer.Option(
        "--people",
        metavar="FILE",
        readable=False,
        help="For groups: your own boxes (CSV, MOT, CVAT, Collective Activity), or a folder of such files.",
    ),
]
Detector = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"A Hugging Face object detector, or its folder. [default: a model's own, or {USUAL_DETECTOR}]",
    ),
]
Backbone = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"For groups: a timm network, or its folder. [default: a model's own, or {USUAL_BACKBONE}]",
    ),
]
NoInt8 = Annotated[
    bool, typer.Option("--no-int8", help="Run the networks unquantised: slower, and more exact.")
]
