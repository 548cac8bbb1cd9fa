"""Arguments and help. Each command is a thin layer over the function of its name in `longwatch`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer

import longwatch
from longwatch.cli import options
from longwatch.cli.clips import clips
from longwatch.cli.convert import convert
from longwatch.cli.index import index as index_command
from longwatch.cli.messages import progress_bars, say
from longwatch.cli.options import Index, Jobs, Model, Out, Paths, Quiet, Videos
from longwatch.cli.output import print_events, show
from longwatch.cli.questions import when_of, where_of
from longwatch.cli.report import report
from longwatch.cli.review import review
from longwatch.cli.search import search
from longwatch.cli.suspects import tell_suspects
from longwatch.cli.watch import watch
from longwatch.errors import OptionError
from longwatch.motion.settings import MotionSettings

_USUAL_MOTION = MotionSettings()


app = typer.Typer(
    help="What happened, when and where, in long fixed-camera video. New here? Run `longwatch demo`.",
    epilog="Exit status: 0 if everything was read, 1 if some input was not, 2 if nothing could be done.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"longwatch {version('longwatch')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to leave its files.")] = Path(
        "longwatch-demo"
    ),
    kind: options.Kind = "events",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Train and detect on a rendered scene. Events need no download."""
    with progress_bars(quiet) as progress:
        shown = longwatch.demo(folder, kind=kind, jobs=jobs, progress=progress)
    print_events(shown.found, shown.folder if sys.stdout.isatty() else Path.cwd())
    if not quiet:
        scores = shown.evaluation.mean
        say(f"Taught {', '.join(shown.model.labels)} on one scene, then searched another.")
        say(
            f"Found {scores.n_hits} of its {scores.n_truths} events, with {scores.n_found - scores.n_hits} false."
        )
        say("The footage is rendered: real video is harder.")
        say(f"See {folder / 'found.png'}, {folder / 'found.mp4'} and {folder / 'found.csv'}.")
        say(f"Open the report in a browser: {folder / 'report.html'}")


@app.command()
def scan(
    paths: Paths,
    out: Out = None,
    summary: options.Summary = None,
    bin_seconds: options.Bin = None,
    shortest: options.Shortest = _USUAL_MOTION.shortest_seconds,
    smallest: options.Smallest = _USUAL_MOTION.smallest_px,
    since: options.Since = None,
    until: options.Until = None,
    between: options.Between = None,
    start_time: options.StartTime = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    join: options.Join = False,
    fps: options.Fps = None,
    zone: options.Zone = None,
    ignore: options.Ignore = None,
    line: options.Line = None,
    zones: options.Zones = None,
    min_duration: options.MinDuration = 0,
    objects: Annotated[
        bool,
        typer.Option(
            "--objects", help="Name what moved: person, car, dog and so on. Needs longwatch[groups]."
        ),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS", help="Name what moved, and keep only this. Repeatable."),
    ] = None,
    detector: options.Detector = None,
    no_int8: options.NoInt8 = False,
    index: Index = None,
    jobs: Jobs = None,
    cluster: options.Cluster = None,
    quiet: Quiet = False,
) -> None:
    """List whatever moves. Needs no labels."""
    when = when_of(since, until, between, start_time, timezone, date_order, join, fps)
    where = where_of(zone, ignore, line, zones, min_duration)
    run = partial(longwatch.scan, paths, shortest_seconds=shortest, smallest_px=cast(int, smallest))
    run = partial(
        run, objects=objects, only=only or (), people=longwatch.People(detector=detector, int8=not no_int8)
    )
    run = partial(run, when=when, where=where, index=index, jobs=jobs, cluster=cluster)
    search(run, out, quiet, summary, bin_seconds)


@app.command()
def train(
    labels: Annotated[
        list[Path],
        typer.Argument(
            metavar="LABELS",
            help="Label files, or folders with a subfolder of clips for each class.",
            readable=False,
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to save the model.")],
    kind: options.Kind = "events",
    videos: Videos = None,
    fps: options.LabelFps = None,
    trust_guesses: Annotated[
        bool, typer.Option("--trust-guesses", help="Learn from rows that have a score and no verdict, too.")
    ] = False,
    suspects: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the likely events that no label marks, for checking."),
    ] = None,
    people: options.PeopleFile = None,
    detector: options.Detector = None,
    backbone: options.Backbone = None,
    no_int8: options.NoInt8 = False,
    index: Index = None,
    jobs: Jobs = None,
    cluster: options.Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Learn the labelled classes, and show how well they are found."""
    from longwatch.labels.write import check_output_path, check_replaceable
    from longwatch.report.tables import quality_table

    if suspects:
        if kind == "groups" or suspects.resolve() == out.resolve():
            raise OptionError(
                "--suspects is for events, not groups, and needs a file apart from the model's."
            )
        check_output_path(suspects)
        check_replaceable(suspects)
    with progress_bars(quiet) as progress:
        model = longwatch.train(
            labels,
            out=out,
            kind=kind,
            people=longwatch.People(boxes=people, detector=detector, backbone=backbone, int8=not no_int8),
            videos=videos,
            fps=fps,
            trust_guesses=trust_guesses,
            index=index,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    for note in model.notes:
        say(f"note: {note}")
    show(quality_table(model))
    likely = model.suspects if isinstance(model, longwatch.Model) else ()
    if suspects:
        longwatch.write_results(likely, suspects)
    if not quiet:
        tell_suspects(likely, suspects)
        say(f"Saved as {out}.")
    raise typer.Exit(0 if model.read_in_full else 1)


@app.command()
def detect(
    model: Model,
    paths: Paths,
    out: Out = None,
    summary: options.Summary = None,
    bin_seconds: options.Bin = None,
    min_score: options.MinScore = None,
    since: options.Since = None,
    until: options.Until = None,
    between: options.Between = None,
    start_time: options.StartTime = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    join: options.Join = False,
    fps: options.Fps = None,
    zone: options.Zone = None,
    ignore: options.Ignore = None,
    zones: options.Zones = None,
    min_duration: options.MinDuration = 0,
    people: options.PeopleFile = None,
    detector: options.Detector = None,
    backbone: options.Backbone = None,
    no_int8: options.NoInt8 = False,
    index: Index = None,
    jobs: Jobs = None,
    cluster: options.Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Find a model's classes: what happened, when and where."""
    when = when_of(since, until, between, start_time, timezone, date_order, join, fps)
    where = where_of(zone, ignore, None, zones, min_duration)
    who = longwatch.People(boxes=people, detector=detector, backbone=backbone, int8=not no_int8)
    run = partial(longwatch.detect, model, paths, min_score=min_score, people=who)
    run = partial(run, when=when, where=where, index=index, jobs=jobs, cluster=cluster)
    search(run, out, quiet, summary, bin_seconds, longwatch.load_model(model).labels if summary else ())


@app.command()
def find(
    paths: Paths,
    like: Annotated[
        list[str],
        typer.Option(
            metavar="VIDEO@START-END",
            help="An example, as in yard.mp4@12:03-12:07. A box may follow, as @X,Y,W,H. Repeatable.",
        ),
    ],
    label: Annotated[str, typer.Option(metavar="NAME", help="What to call the matches.")] = "match",
    top: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="How many to list. [default: 100; all with --min-score]"),
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            callback=options.probability,
            help="The least score shown; 0 gives the whole ranked list.",
        ),
    ] = None,
    out: Out = None,
    summary: options.Summary = None,
    bin_seconds: options.Bin = None,
    since: options.Since = None,
    until: options.Until = None,
    between: options.Between = None,
    start_time: options.StartTime = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    join: options.Join = False,
    fps: options.Fps = None,
    zone: options.Zone = None,
    ignore: options.Ignore = None,
    zones: options.Zones = None,
    min_duration: options.MinDuration = 0,
    index: Index = None,
    jobs: Jobs = None,
    cluster: options.Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Rank events by their likeness to an example. Needs no training."""
    from longwatch.pipeline.likes import parse_like

    when = when_of(since, until, between, start_time, timezone, date_order, join, fps)
    where = where_of(zone, ignore, None, zones, min_duration)
    run = partial(
        longwatch.find, paths, [parse_like(one, label) for one in like], top=top, min_score=min_score
    )
    search(
        partial(run, when=when, where=where, index=index, jobs=jobs, cluster=cluster),
        out,
        quiet,
        summary,
        bin_seconds,
        [label],
    )


@app.command()
def classify(
    model: Model,
    paths: Paths,
    out: Out = None,
    people: options.PeopleFile = None,
    detector: options.Detector = None,
    backbone: options.Backbone = None,
    no_int8: options.NoInt8 = False,
    index: Index = None,
    jobs: Jobs = None,
    cluster: options.Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Give each trimmed clip its most probable class."""
    who = longwatch.People(boxes=people, detector=detector, backbone=backbone, int8=not no_int8)
    run = partial(longwatch.classify, model, paths, people=who, index=index, jobs=jobs, cluster=cluster)
    search(run, out, quiet)


@app.command("eval")
def evaluate(
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help="The true labels.", readable=False)],
    found: Annotated[
        Path,
        typer.Argument(
            metavar="FOUND", help="The results, best from `detect --min-score 0`.", readable=False
        ),
    ],
    videos: Videos = None,
    fps: options.LabelFps = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure and curve as JSON.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the curves and the confusion, as .png or .svg.")
    ] = None,
) -> None:
    """Score results against the truth."""
    from longwatch.report.scores import evaluation_tables

    evaluation = longwatch.evaluate(truth, found, videos=videos, fps=fps)
    if plot:
        longwatch.plot_evaluation(evaluation, plot)
    if as_json:
        print(json.dumps(evaluation.to_dict(), allow_nan=False))
    else:
        show(*evaluation_tables(evaluation))


app.command()(watch)
app.command()(review)
app.command()(report)
app.command()(clips)
app.command()(convert)
app.command("index")(index_command)
