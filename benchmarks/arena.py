"""Rendered animals seen from above, heading any way: temporal AP at IoU 0.3, taught from times alone."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import longwatch
from benchmarks.common import INDEX, N_DRAWS, WORK, parser, print_table, spread
from longwatch import Event
from longwatch.video.encode import write_video

_FPS = 10
_SIDE_PX = 320
_LENGTH_PX = 22
_MOVES = {"": (3.0, 2.5, 0.0), "dart": (1.0, 13.0, 0.0), "spin": (2.0, 0.8, 0.55), "shake": (2.0, 0.0, 0.0)}
"""Seconds, pixels a frame, and radians a frame."""


def render_arena(video: Path, seed: int, n_examples: int) -> list[Event]:
    """One animal that wanders, and now and then darts, spins or shakes its head."""
    rng, events = np.random.default_rng(seed), []
    floor = cv2.GaussianBlur(rng.normal(180, 40, (_SIDE_PX, _SIDE_PX)), (0, 0), 2)

    def frames() -> Iterator[np.ndarray]:
        place, heading, n_frames = np.full(2, _SIDE_PX / 2), 0.0, 0
        for label in (one for move in rng.permutation([*_MOVES][1:] * n_examples) for one in ("", str(move))):
            seconds, pace_px, turn = _MOVES[label]
            count, side = round(seconds * rng.uniform(0.85, 1.2) * _FPS), rng.choice([-1, 1])
            if label:
                events.append(
                    Event(
                        video=video,
                        label=label,
                        start_seconds=n_frames / _FPS,
                        end_seconds=(n_frames + count) / _FPS,
                    )
                )
            for frame in range(count):
                inwards = _SIDE_PX / 2 - place
                astray = np.angle(complex(*inwards) * np.exp(-1j * heading))
                heading += side * turn + rng.normal(0, 0.08)
                heading += (
                    0.3 * np.sign(astray) * (pace_px > 1 and np.hypot(*inwards) > 80 and abs(astray) > 0.7)
                )
                place = np.clip(
                    place + pace_px * np.array([np.cos(heading), np.sin(heading)]), 25, _SIDE_PX - 25
                )
                wag = 0.8 * np.sin(2.2 * frame) * (label == "shake")
                yield _draw(floor + rng.normal(0, 2, floor.shape), place, heading, wag)
            n_frames += count

    write_video(video, frames(), fps=_FPS)
    return events


def _draw(picture: np.ndarray, place: np.ndarray, heading: float, wag: float) -> np.ndarray:
    def ahead(start: np.ndarray, angle: float, lengths: float) -> np.ndarray:
        return start + lengths * _LENGTH_PX * np.array([np.cos(angle), np.sin(angle)])

    head = ahead(ahead(place, heading, 0.6), heading + wag, 0.5)
    for middle, angle, axes, level in (
        (ahead(place, heading, -1.4), heading, (0.7, 0.07), 110),
        (place, heading, (1.0, 0.45), 50),
        (ahead(place, heading + 0.5, -0.3), heading, (0.25, 0.15), 130),
        (head, heading + wag, (0.5, 0.28), 80),
    ):
        cv2.ellipse(
            picture, (tuple(middle), tuple(2 * _LENGTH_PX * np.array(axes)), np.degrees(angle)), level, -1
        )
    return np.dstack([picture.clip(0, 255).astype(np.uint8)] * 3)


def main() -> None:
    parser(__doc__).parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    truth = render_arena(watched := WORK / "arena.mp4", 100, 15)

    def precision(n_examples: int, draw: int) -> float:
        model = longwatch.train(render_arena(WORK / "arena-taught.mp4", draw, n_examples), index=INDEX)
        found = longwatch.detect(model, watched, min_score=0, index=INDEX)
        return longwatch.evaluate(truth, found).mean.temporal_ap[0.3]

    print_table(
        ("Examples a class", "Events", "mAP, % (over draws)"),
        (
            [count, len(truth), spread([precision(count, draw) for draw in range(N_DRAWS)])]
            for count in (3, 5)
        ),
    )


if __name__ == "__main__":
    main()
