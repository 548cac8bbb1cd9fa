"""Showing what `train` took for events that nobody marked."""

from collections.abc import Sequence
from pathlib import Path

from longwatch.cli.messages import say
from longwatch.types import Event
from longwatch.wording import clock, counted, printable

_MOST_SHOWN = 10


def tell_suspects(suspects: Sequence[Event], out: Path | None) -> None:
    """`out` is where they were all saved, if they were."""
    if not suspects:
        return
    say(f"{counted(len(suspects), 'unmarked event')} may be real:")
    for one in suspects[:_MOST_SHOWN]:
        times = f"{clock(one.start_seconds or 0)}-{clock(one.end_seconds or 0)}"
        say(f"  {printable(one.label)}? {printable(one.video.name)} {times} (score {one.score:.2f})")
    if out:
        say(
            f"All are in {out}. Add a verdict column of yes and no, and train on that too. Or judge them with "
            f"`longwatch review VIDEOS --events {out} --labels LABELS.csv`, which adds to your labels."
        )
    else:
        say("To check them all, add --suspects FILE.csv.")
