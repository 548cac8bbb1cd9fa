"""The Collective Activity set's annotations.txt: frame, x, y, w, h, action and pose, split by white space."""

from collections.abc import Iterator
from pathlib import Path

from longwatch.labels.marks import Mark
from longwatch.labels.text import expecting, numbered_lines

ACTIONS = ("", "crossing", "waiting", "queueing", "walking", "talking")


def read_collective(path: Path, text: str | None = None) -> Iterator[tuple[Mark, str]]:
    """Each box with its person's action, which is empty where the set has none."""
    for origin, line in numbered_lines(path, text):
        with expecting(origin, "a Collective Activity row", "Write frame, x, y, w, h, action and pose."):
            frame, x, y, w, h, action, _ = map(float, line.split())
            yield (
                Mark(frame - 1, "", x, y, w, h),
                ACTIONS[int(action) - 1] if 1 <= action <= len(ACTIONS) else "",
            )
