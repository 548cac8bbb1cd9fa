"""Frame accuracy on the Collective Activity set from its pixels and its own boxes, for someone who has the set.

FOLDER holds seqNN/frameNNNN.jpg and seqNN/annotations.txt. The test sequences are 5-11, 15, 16, 25, 28 and 29.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import longwatch
from benchmarks.common import CAD_TEST_SEQUENCES, parser, print_table, spread
from longwatch.groups.codes import Reduction, fit_reductions
from longwatch.groups.model import encoded, sample_of
from longwatch.groups.moments import Moment, moments_in
from longwatch.groups.training import FEW_EXAMPLES
from longwatch.labels.collective import ACTIONS, read_collective
from longwatch.labels.marks import Marks
from longwatch.people.networks import Network, load_network
from longwatch.people.rows import UNTRACKED
from longwatch.people.settings import USUAL_BACKBONE
from longwatch.people.watching import Sighted, watch_people
from longwatch.video.decode import GreyFrame

_FPS = 30


def key_frames(folder: Path, backbone: Network) -> Iterator[tuple[Moment, int]]:
    """Frames 1, 11, 21 and so on, each seen through the second round it, with its commonest action."""
    marked, files = defaultdict(list), sorted(folder.glob("frame*.jpg"))
    for mark, action in read_collective(folder / "annotations.txt"):
        marked[int(mark.time)].append((mark, action))
    for number in sorted(number for number in marked if number % 10 == 0 and number < len(files)):
        marks, actions = zip(*marked[number], strict=True)
        if not (counts := Counter(filter(None, actions))):
            continue
        frames = []
        for step in range(10):  # held at the ends, so that the key frame stays in the middle
            picture = cv2.imread(str(files[min(max(number + (step - 5) * _FPS // 10, 0), len(files) - 1)]))
            frames.append(GreyFrame(step, step / 10, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), picture.copy))
        sighted = Sighted(Marks.of(folder, marks, in_frames=True).boxes, np.full(len(marks), UNTRACKED))
        rows = watch_people(frames, range(1), lambda _, sighted=sighted: sighted, 1, backbone)
        yield from (
            (moment, ACTIONS.index(counts.most_common(1)[0][0]) - 1) for moment in moments_in(rows, [])
        )


def _inputs(frames: Sequence[tuple[Moment, int]], reductions: tuple[Reduction, Reduction]) -> tuple:
    samples = (
        sample_of(next(encoded([moment], *reductions)), np.arange(len(moment.names))) for moment, _ in frames
    )
    return *zip(*samples, strict=True), np.array([label for _, label in frames])


def main(arguments: Sequence[str] | None = None) -> dict[str, list[float]]:
    options = parser(__doc__)
    options.add_argument("folder", type=Path)
    options.add_argument("--backbone", default=USUAL_BACKBONE)
    options.add_argument("--seeds", type=int, default=5)
    given = options.parse_args(arguments)
    sequences = sorted(path.parent for path in given.folder.glob("seq[0-9][0-9]/annotations.txt"))
    splits = [
        [one for one in sequences if (int(one.name[3:]) in CAD_TEST_SEQUENCES) == side]
        for side in (False, True)
    ]
    if not all(splits):
        sys.exit(f"{given.folder}: needs seqNN/annotations.txt for training and for test sequences.")
    backbone = load_network("backbone", given.backbone, int8=True)
    taught, tested = (
        [frame for folder in split for frame in key_frames(folder, backbone)] for split in splits
    )
    reductions = fit_reductions([moment for moment, _ in taught])
    training, (people, scenes, truth) = _inputs(taught, reductions), _inputs(tested, reductions)
    found = defaultdict(list)
    for model in ("image", "person", "latent"):
        for seed in range(given.seeds):
            settings = replace(FEW_EXAMPLES, model=model, seed=seed, epochs=30)
            classifier = longwatch.fit_latent(*training, standardise=False, settings=settings)
            found[model].append(
                float(np.mean(classifier.predict(people, scenes).probabilities.argmax(axis=1) == truth))
            )
    print_table(
        ("Model", "Test frames", "Accuracy, %"),
        ((name, len(truth), spread(all_)) for name, all_ in found.items()),
    )
    return found


if __name__ == "__main__":
    main()
