"""`longwatch report`: one page to send to someone."""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli.messages import progress_bars, say
from longwatch.cli.options import Index, Jobs, LabelFps, Quiet, Videos


def report(
    events: Annotated[Path, typer.Argument(metavar="EVENTS", help="Results or labels.", readable=False)],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to save the page.", readable=False)],
    truth: Annotated[
        Path | None,
        typer.Option(metavar="LABELS", help="True labels: adds curves and the worst errors.", readable=False),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="[default: the name of EVENTS]")] = None,
    videos: Videos = None,
    fps: LabelFps = None,
    index: Index = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Write one self-contained web page about the events."""
    from longwatch.report.document import report as write

    with progress_bars(quiet) as progress:
        written = write(
            events,
            out,
            truth=truth,
            title=title,
            videos=videos,
            fps=fps,
            index=index,
            jobs=jobs,
            progress=progress,
        )
    for error in written.errors:
        say(f"error: {error}")
    if not quiet:
        say(f"Saved as {out}{', without those pictures' if written.errors else ''}.")
    raise typer.Exit(1 if written.errors else 0)
