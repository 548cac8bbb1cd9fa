"""`longwatch index`: showing and pruning the index."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longwatch.cli.messages import progress_bars, say
from longwatch.cli.options import Index, Quiet
from longwatch.cli.output import show
from longwatch.wording import counted, printable

if TYPE_CHECKING:
    from longwatch.pipeline.upkeep import IndexSummary

_MOST_FOLDERS_LISTED = 20


def _days(value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise typer.BadParameter(f"{value:g} is no number of days. Give 0 or more.")
    return value


def index(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Only the videos at or under these.", readable=False),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Forget videos that are gone or changed.")] = False,
    older_than: Annotated[
        float | None,
        typer.Option(
            metavar="DAYS", callback=_days, help="Forget videos that no run has used for this long."
        ),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget everything, or all under PATH.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every folder.")] = False,
    index: Index = None,
    quiet: Quiet = False,
) -> None:
    """Show the index's size and contents, or prune it. Videos are never touched."""
    from longwatch.pipeline.upkeep import index_summary, prune_index

    pruned = None
    if prune or clear or older_than is not None:
        with progress_bars(quiet) as progress:
            pruned = prune_index(
                paths or (),
                gone=prune,
                older_than_days=older_than,
                clear=clear,
                index=index,
                progress=progress,
            )
        if not quiet:
            what = "everything" if pruned.n_videos is None else counted(pruned.n_videos, "video")
            say(f"Forgot {what} and freed {_size(pruned.freed_bytes)}.")
    if as_json:
        summary = index_summary(paths or (), index=index)
        print(json.dumps(summary.to_dict() | {"pruned": pruned and asdict(pruned)}))
    elif not pruned:
        _print(index_summary(paths or (), index=index))


def _print(summary: "IndexSummary") -> None:
    from rich.text import Text

    from longwatch.report.tables import figures_table

    tiers = ", ".join(f"{tier} {_size(size_bytes)}" for tier, size_bytes in summary.tier_bytes.items())
    show(f"Index:  {printable(str(summary.path))}", wrap=False)
    print(f"Size:   {_size(summary.size_bytes)}" + (f" ({tiers})" if tiers else ""))
    print(f"Videos: {summary.n_videos}, lasting {_hours(summary.duration_seconds)} hours")
    if summary.folders:
        table = figures_table("", "folder", ["videos", "hours", "size", "missing", "changed"])
        for one in summary.folders[:_MOST_FOLDERS_LISTED]:
            figures = one.n_videos, _hours(one.duration_seconds), _size(one.size_bytes)
            table.add_row(
                Text(printable(str(one.folder))),
                *map(str, (*figures, one.n_missing or "", one.n_changed or "")),
            )
        show("", table)
    if len(summary.folders) > _MOST_FOLDERS_LISTED:
        print(
            f"And {counted(len(summary.folders) - _MOST_FOLDERS_LISTED, 'smaller folder')}; --json lists all."
        )
    if stale := summary.n_missing + summary.n_changed:
        print(f"\n--prune would forget {counted(stale, 'missing or changed video')}.")


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:,.2f}"


def _size(size_bytes: int) -> str:
    from rich.filesize import decimal

    return decimal(size_bytes)
