"""Where the data lies, footage made from it, and printing."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import av

import longwatch

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("LONGWATCH_DATA", ROOT.parent / "shared" / "data")).resolve()
TOOLS = DATA.parent / "tools"
WORK = Path(os.environ.get("LONGWATCH_WORK", ROOT / "benchmarks" / "work")).resolve()
"""Made footage and the index are kept here between runs."""
INDEX = WORK / "index"
PLAZA = DATA / "scenes" / "plaza.avi"

CAD_TEST_SEQUENCES = (*range(5, 12), 15, 16, 25, 28, 29)
TEST_FOLDS = ((1, 2, 3), (4, 5, 6, 7), (8, 9, 10))
VALIDATION_FOLDS = ((1, 2), (3, 4), (5, 6), (1, 7))
N_DRAWS = 5


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def require_data() -> None:
    if not PLAZA.is_file():
        sys.exit(
            f"The benchmark data is not in {DATA}. Set LONGWATCH_DATA to its folder: see docs/benchmarks.md."
        )


def made(tool: str, sources: Sequence[Path], name: str, *options: object) -> Path:
    """Run a footage tool, unless its output is there. It writes the truth last, beside the video."""
    video = WORK / f"{name}.mp4"
    if not video.with_suffix(".csv").is_file():
        WORK.mkdir(parents=True, exist_ok=True)
        print(f"Making {video.name}", file=sys.stderr)
        subprocess.run([sys.executable, TOOLS / tool, *sources, video, *map(str, options)], check=True)
    return video


def repeated(video: Path, times: int) -> Path:
    """The video `times` over, joined without encoding it again, with its truth beside it."""
    longer = video.with_stem(f"{video.stem}-x{times}")
    with av.open(longer, "w") as out:
        for turn in range(times):
            with av.open(video) as source:
                stream = source.streams.video[0]
                copy = out.streams.video[0] if turn else out.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.dts is not None:
                        packet.pts += turn * stream.duration
                        packet.dts += turn * stream.duration
                        packet.stream = copy
                        out.mux(packet)
                unit_seconds = float(stream.duration * stream.time_base)
    truth = longwatch.read_labels(video.with_suffix(".csv"))
    longwatch.write_results(
        [
            replace(e, video=longer, start_seconds=e.start_seconds + shift, end_seconds=e.end_seconds + shift)
            for shift in (turn * unit_seconds for turn in range(times))
            for e in truth
        ],
        longer.with_suffix(".csv"),
    )
    return longer


def composites(*, validation: bool = False) -> list[tuple[tuple[int, ...], Path, Path]]:
    """The held-out folds, the video to train on and the video to test on, for each rotation and seed."""
    require_data()
    pairs = []
    for held_out in VALIDATION_FOLDS if validation else TEST_FOLDS:
        taught = [fold for fold in range(1, 8 if validation else 11) if fold not in held_out]
        for seed in (10, 11) if validation else (0, 1):
            train, test = (
                made(
                    "composite.py",
                    [DATA / "interactions" / "labels.csv", PLAZA],
                    f"composite-{'_'.join(map(str, folds))}-{half}-{seed}",
                    *("--folds", *folds, "--scene-half", half, "--seed", seed),
                )
                for folds, half in ((taught, "first"), (held_out, "second"))
            )
            pairs.append((held_out, train, test))
    return pairs


def by_label(rows: Sequence[longwatch.Event]) -> list[list[longwatch.Event]]:
    return [[row for row in rows if row.label == label] for label in sorted({row.label for row in rows})]


def spread(values: Sequence[float]) -> str:
    """Mean and standard deviation, in per cent."""
    return (
        f"{100 * fmean(values):.1f} ± {100 * stdev(values):.1f}" if values[1:] else f"{100 * values[0]:.1f}"
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, row by row."""
    print("\n| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_machine() -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
