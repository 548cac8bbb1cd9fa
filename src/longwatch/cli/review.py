"""`longwatch review`: the page for looking, judging and training."""

from pathlib import Path
from typing import Annotated, Literal, cast

import typer

import longwatch
from longwatch.cli import options
from longwatch.cli.messages import say
from longwatch.clock.dates import DateOrder


def review(
    paths: options.Paths,
    events: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Results to look at. [default: whatever moves]"),
    ] = None,
    labels: Annotated[
        Path,
        typer.Option(metavar="FILE.csv", readable=False, help="Where verdicts are saved. Its rows are kept."),
    ] = Path("longwatch-labels.csv"),
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", readable=False, help="Finds the events, and shows why it did."
        ),
    ] = None,
    kind: Annotated[
        Literal["events", "groups"] | None,
        typer.Option(
            case_sensitive=False, help="What the page trains. [default: the model's kind, or events]"
        ),
    ] = None,
    people: options.PeopleFile = None,
    start_time: options.StartTime = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    join: options.Join = False,
    fps: options.Fps = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the page's address.")] = False,
    index: options.Index = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    quiet: options.Quiet = False,
) -> None:
    """Look at events in your browser, correct them, and train on the corrections."""
    from longwatch.review.server import review as serve

    order = cast(DateOrder | None, date_order)
    served = serve(
        paths,
        events=events,
        labels=labels,
        model=model,
        kind=kind,
        people=longwatch.People(boxes=people),
        when=longwatch.When(
            start_time=start_time, timezone=timezone, date_order=order, join=join, raw_fps=fps
        ),
        port=port,
        browser=not no_browser,
        index=index,
        jobs=jobs,
        cluster=cluster,
    )
    print(served.url, flush=True)
    if not quiet:
        say(f"Open that address on this computer. Verdicts are saved to {served.labels}. Ctrl-C stops.")
    served.wait()
