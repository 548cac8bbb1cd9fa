"""False-alarm time and recall of `scan` beside DVR-Scan's default, on real footage and on made cases.

Both are judged by time alone, since DVR-Scan gives no boxes. It runs without its padding, which is for clips.
Reported time is false where it lies over 1 s from any true event. An event is found if half of it is reported.
"""

import csv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import longwatch
from benchmarks.common import DATA, INDEX, WORK, parser, print_table, require_data
from benchmarks.nuisances import made_cases, pictures
from benchmarks.peer import peer_spans
from benchmarks.visits import ROOM, VISITS
from longwatch.geometry import ious, volume_of
from longwatch.spans import Span, join_spans
from longwatch.video.encode import write_video

_SLACK_SECONDS = 1
_UNPADDED = ("--time-before-event", "0", "--time-post-event", "1")


def shared_seconds(spans: list[Span], others: list[Span]) -> float:
    return sum(max(0, min(b, d) - max(a, c)) for a, b in join_spans(spans) for c, d in join_spans(others))


def judge(found: list[Span], truth: list[Span]) -> tuple[float, int]:
    excused = [(start - _SLACK_SECONDS, end + _SLACK_SECONDS) for start, end in truth]
    return (
        shared_seconds(found, found) - shared_seconds(found, excused),
        sum(shared_seconds(found, [(start, end)]) >= (end - start) / 2 for start, end in truth),
    )


def compare(video: Path, truth: list[Span]) -> np.ndarray:
    """Seconds, true events, and for each tool its false seconds and the events that it found."""
    ours = longwatch.scan(video, index=INDEX)
    spans = [(event.start_seconds, event.end_seconds) for event in ours]
    theirs = peer_spans(video, *_UNPADDED)[0]
    return np.array(
        [ours.account[0].duration_seconds, len(truth), *judge(spans, truth), *judge(theirs, truth)]
    )


def real_cases() -> Iterator[tuple[str, Path, list[Span]]]:
    """Times are model-labelled, except highway's, which are CDnet's. Footage without an idle moment is left out."""
    scenes, tree = DATA / "scenes", WORK / "tree-top.mp4"
    yield "brightness_change", scenes / "brightness_change.avi", []
    yield "escalator", scenes / "escalator.avi", [(0, 10.7)]
    yield "one_by_one", ROOM, VISITS
    write_video(tree, pictures(DATA / "motion" / "windy_tree.mp4", 1)[:, :250], fps=25, crf=16)
    yield "windy_tree, above the road", tree, []
    with (DATA / "motion" / "boxes.csv").open(newline="") as file:
        times = [float(row["time"]) for row in csv.DictReader(file) if row["video"] == "highway.mp4"]
    # The unlabelled start holds traffic too.
    yield (
        "highway",
        DATA / "motion" / "highway.mp4",
        join_spans([(0, 18.76), *((t, t + 0.2) for t in times)], 0.5),
    )


def placed(video: Path) -> tuple[int, int]:
    """The passes that one of our events matches at space-time IoU 1/4, and our events that touch none."""
    true, found = (
        np.reshape([volume_of(e.start_seconds, e.end_seconds, e.box) for e in events], (-1, 2, 3))
        for events in (longwatch.read_labels(video.with_suffix(".csv")), longwatch.scan(video, index=INDEX))
    )
    overlaps = ious(true, found)
    return int((overlaps.max(axis=1, initial=0) >= 0.25).sum()), int((overlaps.max(axis=0) == 0).sum())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--validation", action="store_true", help="the made cases that are for tuning")
    validation = options.parse_args().validation
    require_data()
    warnings.simplefilter("ignore", longwatch.UnreadWarning)  # the smear cases are damaged on purpose
    header = ("Seconds", "Events", "longwatch: false, s", "Found", "DVR-Scan: false, s", "Found")

    def table(first: str, rows: dict[str, np.ndarray], *more: str) -> None:
        rows["All"] = sum(rows.values())
        print_table(
            (first, *header, *more),
            ([name, *(f"{round(v, 1):g}" for v in row)] for name, row in rows.items()),
        )

    table("Real footage", {name: compare(video, truth) for name, video, truth in real_cases()})
    table(
        "Made case",
        {
            nuisance: sum(
                np.append(
                    compare(
                        video,
                        [
                            (e.start_seconds, e.end_seconds)
                            for e in longwatch.read_labels(video.with_suffix(".csv"))
                        ],
                    ),
                    placed(video),
                )
                for video in videos
            )
            for nuisance, videos in made_cases(validation=validation).items()
        },
        "longwatch: in the right place",
        "Events elsewhere",
    )


if __name__ == "__main__":
    main()
