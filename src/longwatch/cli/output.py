"""Results on standard output or in a file, and the account of a run on standard error."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import longwatch
from longwatch.cli.account import loss_lines, note_lines, summary_lines
from longwatch.cli.messages import say
from longwatch.types import Event, Results

if TYPE_CHECKING:
    from rich.console import RenderableType


def show(*parts: "RenderableType", wrap: bool = True) -> None:
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label may have letters that the console's encoding lacks
    console = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        console.print(part, soft_wrap=not wrap)


def deliver(results: Results, out: Path | None, quiet: bool) -> int:
    """Write the events, then tell what was read. Returns the exit status."""
    # A video that lies wholly outside the time asked about has given its answer.
    usable = any(one.read_seconds > 0 or (one.unasked and one.complete) for one in results.account)
    try:
        if usable and out:
            longwatch.write_results(results, out)
        elif usable:
            print_events(results, Path.cwd())
    finally:
        for line in () if quiet else note_lines(results):
            say(line)
        for line in loss_lines(results):
            say(line)
    if not usable:
        return 2
    for line in () if quiet else summary_lines(results, out):
        say(line)
    return 0 if results.complete else 1


def print_events(events: Iterable[Event], relative_to: Path) -> None:
    """A table on a terminal, CSV in a pipe."""
    if sys.stdout.isatty():
        from longwatch.report.tables import event_tables

        show(*event_tables(events, relative_to=relative_to))
    else:
        print_csv(events, relative_to)


def print_csv(events: Iterable[Event], relative_to: Path) -> None:
    from longwatch.labels.write import write_csv

    write_csv(events, exact_stdout(), relative_to=relative_to)
    sys.stdout.flush()


def exact_stdout() -> TextIO:
    """Standard output for a program to read: the same bytes on every system, in every locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    return sys.stdout
