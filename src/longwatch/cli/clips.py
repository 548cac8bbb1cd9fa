"""`longwatch clips`: a playable file for each event."""

import math
from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli.messages import progress_bars, say
from longwatch.cli.options import Index, Jobs, LabelFps, Quiet, Videos
from longwatch.cli.output import exact_stdout
from longwatch.wording import clock, counted


def _seconds(value: float) -> float:
    if not 0 <= value < math.inf:
        raise typer.BadParameter(f"{value:g} is no length of time. Give 0 or more seconds.")
    return value


def clips(
    events: Annotated[Path, typer.Argument(metavar="EVENTS", help="Results or labels.", readable=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the clips.", readable=False)],
    padding: Annotated[
        float, typer.Option(metavar="SECONDS", callback=_seconds, help="Shown before and after each event.")
    ] = 2.0,
    box: Annotated[bool, typer.Option("--box", help="Draw each event's box and label.")] = False,
    reel: Annotated[bool, typer.Option("--reel", help="Join all events into one captioned file.")] = False,
    reencode: Annotated[
        bool, typer.Option("--reencode", help="Always give H.264, with no footage hidden before the start.")
    ] = False,
    videos: Videos = None,
    fps: LabelFps = None,
    index: Index = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Cut each event to a playable file, and print the files' names."""
    from longwatch.pipeline.clips import clips as cut

    with progress_bars(quiet) as progress:
        result = cut(
            events,
            out,
            padding_seconds=padding,
            box=box,
            reel=reel,
            reencode=reencode,
            videos=videos,
            fps=fps,
            raw_fps=fps,
            index=index,
            jobs=jobs,
            progress=progress,
        )
    for error in result.errors:
        say(f"error: {error}")
    names = exact_stdout()
    for clip in result.made:
        print(out / clip.path.name, file=names)
        if clip.unread:
            video, (start, end, reason) = clip.unread[0]
            more = f", and {counted(len(clip.unread) - 1, 'more span')}" if clip.unread[1:] else ""
            say(
                f"unread: {clip.path.name} lacks {start:.1f} s to {end:.1f} s of {video}, because {reason}{more}."
            )
    if result.errors and not result.made:
        raise typer.Exit(2)
    if not quiet and result.made:
        length = clock(sum(clip.duration_seconds for clip in result.made))
        n_copied = sum(clip.copied for clip in result.made)
        copied = f"; {n_copied} cut without re-encoding" if n_copied else ""
        say(f"{counted(len(result.made), 'clip')}, {length} in all{copied}. Saved in {out}.")
    elif not quiet:
        say(f"{events} lists no event to cut.")
    raise typer.Exit(0 if result.complete else 1)
