"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from longwatch.types import Progress
from longwatch.video.address import without_passwords
from longwatch.wording import printable


def say(message: str) -> None:
    print(printable(without_passwords(message)), file=sys.stderr)


@contextmanager
def progress_bars(quiet: bool) -> Iterator[Progress | None]:
    """A bar with the time left for each stage, where someone is watching."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    from longwatch.compiled import on_compile

    columns = (
        "{task.description:<15}",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def report(stage: str, done: float, total: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        with on_compile(lambda: say("Compiling for this processor. Only the first run waits for that.")):
            yield report
