"""What the commands that search video share: checking where results go, running, and delivering."""

from collections.abc import Callable, Iterable
from pathlib import Path

import typer

import longwatch
from longwatch.cli.messages import progress_bars, say
from longwatch.cli.output import deliver
from longwatch.errors import OptionError


def search(
    run: Callable[..., longwatch.Results],
    out: Path | None,
    quiet: bool,
    summary: Path | None = None,
    bin_seconds: float | None = None,
    labels: Iterable[str] = (),
) -> None:
    """`run` takes `progress`. The summary lists the `labels` even where they are never found."""
    from longwatch.labels.write import check_output_path, check_replaceable

    if out:
        check_output_path(out)
        check_replaceable(out)
    check_summary_options(summary, bin_seconds, out)
    with progress_bars(quiet) as progress:
        results = run(progress=progress)
    status = deliver(results, out, quiet)
    if summary and status != 2:
        longwatch.summarise(results, out=summary, bin_seconds=bin_seconds, labels=labels)
        if not quiet:
            say(f"Summary saved as {summary}.")
    raise typer.Exit(status)


def check_summary_options(summary: Path | None, bin_seconds: float | None, *others: Path | None) -> None:
    if summary:
        from longwatch.pipeline.summary import check_summary

        check_summary(summary, bin_seconds, *others)
    elif bin_seconds is not None:
        raise OptionError("--bin divides a summary. Give --summary FILE.csv with it.")
