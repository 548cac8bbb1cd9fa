"""`longwatch convert`: between label formats."""

from pathlib import Path
from typing import Annotated

import typer

import longwatch
from longwatch.cli.messages import say
from longwatch.cli.options import Bin, LabelFps, Quiet, Summary, Videos
from longwatch.cli.output import print_csv
from longwatch.cli.search import check_summary_options
from longwatch.errors import OptionError
from longwatch.labels.joins import group_rows
from longwatch.wording import counted


def convert(
    source: Annotated[
        Path, typer.Argument(metavar="IN", help="Labels or results, in any format.", readable=False)
    ],
    out: Annotated[
        Path | None,
        typer.Argument(
            metavar="OUT",
            readable=False,
            help="A file or, for cvat, elan and webvtt, a folder for a file a video. [default: print CSV]",
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT",
            help="csv, tsv, xlsx, json, boris, cvat, labelstudio, via, elan, actev, activitynet or webvtt. "
            "[default: by OUT's extension]",
        ),
    ] = None,
    videos: Videos = None,
    fps: LabelFps = None,
    summary: Summary = None,
    bin_seconds: Bin = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT even if it holds labels.")] = False,
    quiet: Quiet = False,
) -> None:
    """Convert between label formats, or summarise labels. Works without the videos."""
    check_summary_options(summary, bin_seconds, source, out)
    saved = []
    if out:
        done = longwatch.convert(source, out, to=to, videos=videos, fps=fps, force=force)
        results = done.results
        saved = (
            [str(file) for file in done.files]
            if len(done.files) <= 3
            else [f"{len(done.files)} files in {out}"]
        )
        for note in done.notes:
            say(f"note: {note}")
    elif to:
        raise OptionError("--to needs a file to write. Give OUT after IN.")
    else:
        results = longwatch.read_labels(source, videos=videos, fps=fps)
    if summary:
        longwatch.summarise(results, out=summary, bin_seconds=bin_seconds, fps=fps)
        saved.append(str(summary))
    elif not out:
        print_csv(results, Path.cwd())
    if saved and not quiet:
        n_events = len(group_rows(row for row in results if row.label and row.verdict != "no"))
        n_videos = len({row.video for row in results} | {reading.video for reading in results.account})
        say(f"{counted(n_events, 'event')} in {counted(n_videos, 'video')}. Saved as {', '.join(saved)}.")
