"""Whether someone who walks in, stands and leaves is one event of `scan`, wherever the chunks happen to fall.

One real video is encoded ten times, each from another second on. Its first visit is then cut, and is left out.
A visit is whole if one event has both of its ends to within 1 s.
"""

from itertools import islice
from pathlib import Path

import av

import longwatch
from benchmarks.common import DATA, INDEX, WORK, parser, print_table, require_data
from longwatch.video.encode import write_video

ROOM = DATA / "scenes" / "one_by_one.mp4"
VISITS = [(6, 20.3), (22.7, 45), (50.2, 70.5), (74.4, 87.5), (92.2, 120.5), (123.5, 136.5)]
"""Model-labelled."""
_FPS = 10


def begun_late(seconds: int) -> Path:
    video = WORK / "visits" / f"from-{seconds}.mp4"
    if not video.is_file():
        video.parent.mkdir(parents=True, exist_ok=True)
        with av.open(ROOM) as source:
            frames = islice(source.decode(video=0), seconds * _FPS, None)
            write_video(video, (frame.to_ndarray(format="bgr24") for frame in frames), fps=_FPS)
    return video


def counts(seconds: int) -> tuple[int, int]:
    """The whole visits, and the other events."""
    (_, first_end), *later = VISITS
    found = longwatch.scan(begun_late(seconds), index=INDEX)
    spans = [(one.start_seconds + seconds, one.end_seconds + seconds) for one in found]
    spans = [span for span in spans if span[1] > first_end + 1]
    n_whole = sum(any(max(abs(a - start), abs(b - end)) <= 1 for a, b in spans) for start, end in later)
    return n_whole, len(spans) - n_whole


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--validation", action="store_true", help="the starts that are for tuning")
    starts = range(0 if options.parse_args().validation else 1, 20, 2)
    require_data()
    totals = map(sum, zip(*map(counts, starts), strict=True))
    print_table(("Visits", "Whole", "Other events"), [(len(starts) * len(VISITS[1:]), *totals)])


if __name__ == "__main__":
    main()
