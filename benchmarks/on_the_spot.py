"""Whether `scan` finds movement on the spot, also where foliage moves in the same picture.

An event is covered at a step if the box of one of a thing's tracks and the true box share half of the smaller.
It is found if half of its steps are covered. The made cases are real people, cut out and lightened, in the plaza.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import longwatch
from benchmarks.common import DATA, INDEX, PLAZA, WORK, composites, parser, print_table
from benchmarks.nuisances import FPS, empty_scene, leaves, pictures
from longwatch import Box, Event
from longwatch.motion.settings import STEPS_PER_SECOND, MotionSettings
from longwatch.pipeline.library import open_library
from longwatch.video.encode import write_video

_START, _STOP, _N_FRAMES = 60, 140, 200
_PLACES = {"No tree": (390, False), "Beside a tree": (390, True), "In front of a tree": (120, True)}
"""The top of the figure's box, and whether there are leaves."""


def made_action(clip: Path, zoom: float, top_px: int, is_windy: bool) -> Path:
    """The figure stands throughout, and acts for 8 s. The truth is beside the video."""
    video = WORK / "on-the-spot" / f"{clip.stem}-{zoom}-{top_px}-{is_windy}.mp4"
    if video.with_suffix(".csv").is_file():
        return video
    video.parent.mkdir(parents=True, exist_ok=True)
    scene, rng = empty_scene(PLAZA), np.random.default_rng(list(video.stem.encode()))
    sway, left_px = leaves(rng, scene.shape[:2]), int(rng.integers(50, 500))
    poses = [
        cv2.resize(one[4:-4, 4:-4], None, fx=zoom, fy=zoom) for one in pictures(clip, 2)[: _STOP - _START]
    ]
    (h, w), ground = poses[0].shape[:2], np.median(poses[0])

    def frames() -> Iterator[np.ndarray]:
        for number in range(_N_FRAMES):
            picture = sway(scene.copy(), number / FPS) if is_windy else scene.copy()
            pose = poses[np.clip(number - _START, 0, len(poses) - 1)]
            figure = pose.mean(axis=2) < 0.7 * ground
            picture[top_px : top_px + h, left_px : left_px + w][figure] = 255 - pose[figure]
            yield picture

    write_video(video, frames(), fps=FPS)
    box = Box(left_px, top_px, w, h)
    truth = Event(video=video, label="motion", start_seconds=_START / FPS, end_seconds=_STOP / FPS, box=box)
    longwatch.write_results([truth], video.with_suffix(".csv"))
    return video


def made_actions(*, validation: bool) -> dict[str, list[Path]]:
    clips = [
        clip
        for action in ("boxing", "handclapping", "handwaving")
        for clip in sorted((DATA / "kth").glob(f"person*_{action}_d1.*"))
        if (int(clip.stem[6:8]) <= 7) == validation
    ]
    return {
        name: [made_action(clip, zoom, *place) for clip in clips for zoom in (1, 1.5)]
        for name, place in _PLACES.items()
    }


def covered_shares(video: Path) -> Iterator[float]:
    with open_library(INDEX, None, MotionSettings(), None) as library:
        library.index_tracks(videos := library.open([video]))
        things = list(library.things([(videos[0], 0)]))
    steps = np.concatenate([np.empty(0), *(thing.steps for thing in things)])
    boxes = np.concatenate([np.empty((0, 4)), *(thing.boxes_tlbr for thing in things)])
    for event in longwatch.read_labels(video.with_suffix(".csv")):
        x, y, w, h = event.box
        shared = (
            (np.minimum(boxes[:, 2:], [y + h, x + w]) - np.maximum(boxes[:, :2], [y, x])).clip(0).prod(axis=1)
        )
        inside = shared > 0.5 * np.minimum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1), w * h)
        true_steps = np.arange(
            *(round(t * STEPS_PER_SECOND) for t in (event.start_seconds, event.end_seconds))
        )
        yield np.isin(true_steps, steps[inside]).mean()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--validation", action="store_true", help="the cases that are for tuning")
    validation = options.parse_args().validation
    interactions = [
        video for _, *both in composites(validation=validation) for video in both[not validation :]
    ]
    cases = {"Interactions among passers-by (composite)": interactions} | made_actions(validation=validation)

    def row(name: str, videos: list[Path]) -> list[object]:
        shares = np.array([share for video in videos for share in covered_shares(video)])
        return [name, len(shares), (shares >= 0.5).sum(), (shares == 0).sum(), f"{100 * shares.mean():.1f}"]

    print_table(
        ("Footage", "Events", "Found", "Wholly missed", "Time covered, %"), map(row, cases, cases.values())
    )


if __name__ == "__main__":
    main()
