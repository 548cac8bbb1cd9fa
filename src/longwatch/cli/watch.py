"""`longwatch watch`: a JSON line for each event, as it ends."""

import json
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, cast

import typer

import longwatch
from longwatch.cli import options
from longwatch.cli.messages import say
from longwatch.cli.questions import when_of, where_of
from longwatch.motion.settings import MotionSettings

_USUAL_MOTION = MotionSettings()
_ECHO_SECONDS = 1.0
"""A signal may come twice at once: `timeout` sends it to the process and to its group."""


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE", help="Folders that a recorder writes into, or RTSP and HTTP addresses."
        ),
    ],
    model: Annotated[
        Path | None,
        typer.Option(
            "--model", metavar="MODEL", readable=False, help="Find its classes. [default: whatever moves]"
        ),
    ] = None,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND", help="Run this for each event, with no shell, as in 'notify {label} {start}'."
        ),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FINGERPRINT", help="Accept the TLS certificate with this SHA-256 fingerprint, or `any`."
        ),
    ] = None,
    min_score: options.MinScore = None,
    shortest: options.Shortest = _USUAL_MOTION.shortest_seconds,
    smallest: options.Smallest = _USUAL_MOTION.smallest_px,
    between: options.Between = None,
    timezone: options.Timezone = None,
    date_order: options.DateOrder = None,
    join: options.Join = False,
    fps: options.Fps = None,
    zone: options.Zone = None,
    ignore: options.Ignore = None,
    line: options.Line = None,
    zones: options.Zones = None,
    min_duration: options.MinDuration = 0,
    detector: options.Detector = None,
    backbone: options.Backbone = None,
    no_int8: options.NoInt8 = False,
    quiet: options.Quiet = False,
) -> None:
    """Follow cameras as they record, and print each event as it ends. Ctrl-C stops."""
    from longwatch.compiled import on_compile

    def note(message: str) -> None:
        if not (quiet and message.startswith(("Watching", "Compiling"))):
            say(message)

    with (
        on_compile(
            lambda: note("Compiling for this processor. Only the first run's first events wait for that.")
        ),
        longwatch.watch(
            sources,
            model,
            min_score=min_score,
            shortest_seconds=shortest,
            smallest_px=cast(int, smallest),
            when=when_of(None, None, between, None, timezone, date_order, join, fps),
            where=where_of(zone, ignore, line, zones, min_duration),
            people=longwatch.People(detector=detector, backbone=backbone, int8=not no_int8),
            run=run,
            trust=trust or (),
            on_note=note,
        ) as watching,
        _stopped_by_signals(watching.stop),
    ):
        for told in watching:
            print(json.dumps(told.to_dict()), flush=True)
            if isinstance(told, longwatch.Gap):
                say(_worded(told))
    raise typer.Exit(0 if watching.complete else 1)


def _worded(gap: "longwatch.Gap") -> str:
    start, end = gap.clock_start, gap.clock_end
    if not start and gap.start_seconds is not None and gap.end_seconds is not None:
        start, end = f"{gap.start_seconds:.1f} s", f"{gap.end_seconds:.1f} s"
    span = f" from {start} to {end}" if end else f" since {start}" if start else ""
    return f"{gap.source}: not seen{span}: {gap.reason}."


@contextmanager
def _stopped_by_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first lets the events under way be told. A second ends the program at once."""

    first_seconds = math.inf

    def heed(number: int, _: object) -> None:
        nonlocal first_seconds
        if time.monotonic() - first_seconds > _ECHO_SECONDS:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        first_seconds = min(first_seconds, time.monotonic())
        stop()

    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in usual:
            signal.signal(number, heed)
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
