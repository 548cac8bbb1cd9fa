"""`watch`: its agreement with `scan` and `detect`, its delay on a real server and folder, and a day's memory.

Agreement replays finished videos as a watch that keeps up sees them. Two events agree if they overlap and both
their ends are within 1 s. For scale, the offline command is compared with itself, on the same packets with the
first half of a chunk cut off: that moves only its grid of chunks.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import psutil

import longwatch
from benchmarks.agreement import agreement, last_revisions, replayed
from benchmarks.common import DATA, INDEX, PLAZA, WORK, composites, made, parser, print_machine, print_table
from benchmarks.composite import pooled
from benchmarks.loopback import wait_until
from benchmarks.nuisances import made_cases
from benchmarks.serving import Recorder, StreamServer, http_camera
from longwatch.pipeline.sweep import longest_seconds_of
from longwatch.showcase.scene import render_scene

_CUT_SECONDS = 10
_UNIT_SECONDS = 300
Watching = tuple[psutil.Process, list[tuple[float, dict]]]


def without_start(video: Path) -> tuple[Path, float]:
    """A copy from the first keyframe after 10 s, and that keyframe's time."""
    later, first_seconds = WORK / "watch" / f"later-{video.name}", None
    later.parent.mkdir(exist_ok=True)
    with av.open(video) as source, av.open(later, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (one for one in source.demux(video=0) if one.size):
            if first_seconds is None and packet.is_keyframe and packet.pts * packet.time_base >= _CUT_SECONDS:
                first_seconds = float(packet.pts * packet.time_base)
            if first_seconds is not None:
                packet.stream = stream
                copy.mux(packet)
    return later, first_seconds


def compared(
    video: Path, model: object
) -> tuple[np.ndarray, list[float], longwatch.Results, longwatch.Results]:
    def offline(path: Path) -> longwatch.Results:
        return longwatch.detect(model, path, index=INDEX) if model else longwatch.scan(path, index=INDEX)

    found, (later, cut_seconds) = offline(video), without_start(video)
    moved = [
        replace(e, start_seconds=e.start_seconds + cut_seconds, end_seconds=e.end_seconds + cut_seconds)
        for e in offline(later)
    ]
    itself = agreement([event for event in found if event.start_seconds > cut_seconds + 1], moved)
    told, delays_seconds = replayed(video, model)
    live = last_revisions(told)
    counts = agreement(list(found), live)
    row = [
        counts.offline,
        counts.matched,
        counts.covered,
        counts.live,
        counts.live - counts.live_covered,
        len(delays_seconds),
    ]
    return (
        np.array([*row, itself.matched, itself.offline]),
        delays_seconds,
        found,
        longwatch.Results(tuple(live), found.account),
    )


def agreements() -> None:
    pairs = composites()
    cases = {
        "One person at a time (real)": [(DATA / "scenes" / "one_by_one.mp4", None)],
        "Passes amid light, weather and shake (made)": [
            (videos[0], None) for videos in made_cases(validation=False).values()
        ],
        "A road (real)": [(DATA / "motion" / "highway.mp4", None)],
        "A crowded plaza (real)": [(PLAZA, None)],
        "Interactions among passers-by, with a model (composite)": [
            (test, longwatch.train(train.with_suffix(".csv"), index=INDEX)) for _, train, test in pairs[::2]
        ],
    }
    runs: dict[str, list] = {"detect": [], "watch": []}

    def rows() -> Iterator[list[object]]:
        for name, videos in cases.items():
            counts, delays, offline, live = zip(*(compared(*one) for one in videos), strict=True)
            *ours, matched, total = sum(counts)
            if videos[0][1]:
                truths = [video.with_suffix(".csv") for video, _ in videos]
                runs.update(
                    detect=list(zip(truths, offline, strict=True)), watch=list(zip(truths, live, strict=True))
                )
            yield [
                name,
                *ours,
                "{:.1f}, {:.1f}".format(*np.percentile(np.concatenate(delays), [50, 95])),
                f"{matched} of {total}",
            ]

    header = ("Offline events", "Agreeing", "Overlapped", "Live events", "Overlapping none", "Lines")
    print_table(("Footage", *header, "Delay in footage, s: median, 95%", "Offline against itself"), rows())
    for name, own in runs.items():
        mean = pooled(own).mean
        print(
            f"{name}: {mean.n_hits} of {mean.n_truths} true interactions found, {mean.n_found - mean.n_hits} false."
        )


@contextmanager
def watching(*arguments: object) -> Iterator[Watching]:
    """The command's process, and its lines with the times at which they came."""
    command = [sys.executable, "-m", "longwatch", "watch", *map(str, arguments)]
    lines: list[tuple[float, dict]] = []
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        reader = threading.Thread(
            target=lambda: [lines.append((time.monotonic(), json.loads(one))) for one in process.stdout]
        )
        reader.start()
        try:
            yield process, lines
        finally:
            process.send_signal(signal.SIGTERM)
            reader.join()


def timed(video: Path, source: str, options: Sequence[object], folder: Path) -> list[object]:
    """The recorder runs in real time. The delay is from the event's last frame being filmed to its line."""
    with StreamServer(folder) as server:
        (files := folder / "files").mkdir()
        if source == "RTSP":
            recorder = Recorder(video, server.address, "rtsp", 1, {"rtsp_transport": "tcp"})
        with watching(server.with_login() if source == "RTSP" else files, *options) as (process, lines):
            if source == "RTSP":
                wait_until(lambda: server.n_readers)
            else:
                process.stderr.readline()
                recorder = Recorder(video, os.fspath(files / "cam.ts"), "mpegts", 1)
            before_seconds = sum(process.cpu_times()[:2])
            recorder.start()
            recorder.join()
            wall_seconds = time.monotonic() - recorder.began[0]
            load, megabytes = (
                (sum(process.cpu_times()[:2]) - before_seconds) / wall_seconds,
                process.memory_info().rss / 1e6,
            )
            events = [(came, line) for came, line in lines if line["type"] == "event"]
    delays = [came - recorder.began[0] - line["end"] for came, line in events]
    return [
        len(delays),
        *(f"{one:.1f}" for one in np.percentile(delays, [50, 95, 100])),
        f"{load:.0%}",
        f"{megabytes:.0f}",
    ]


def delays() -> None:
    _, train, test = composites()[0]
    model = longwatch.train(train.with_suffix(".csv"), index=INDEX, out=WORK / "watch.model")
    long = made("long_footage.py", [PLAZA], "watch-1080p", "--minutes", 2, "--seed", 7)
    cases: list[tuple[str, Path, str, tuple]] = [
        ("1080p, RTSP", long, "RTSP", ()),
        ("1080p, a growing MPEG-TS file", long, "folder", ()),
        (
            f"Busy composite footage, RTSP, a model whose longest event is {longest_seconds_of(model):.1f} s",
            test,
            "RTSP",
            ("--model", WORK / "watch.model"),
        ),
    ]

    def row(name: str, *case: object) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            return [name, *timed(*case, Path(folder))]

    print_table(
        ("Source", "Lines", "Delay, s: median", "95%", "Most", "Of one core", "MB"),
        (row(*case) for case in cases),
    )


def through_folder(unit: Path, n_units: int, options: Sequence[object]) -> Iterator[Watching]:
    """A recorder that keeps its last few files writes as fast as they are read."""
    folder = Path(tempfile.mkdtemp(dir=unit.parent))
    starts = (time.gmtime(1_800_000_000 + _UNIT_SECONDS * number) for number in range(n_units))
    paths = [folder / time.strftime("cam_%Y%m%d_%H%M%S.ts", start) for start in starts]
    with watching(folder, "--timezone", "UTC", *options) as (process, lines):
        for number in range(n_units + 2):
            if number < n_units:
                shutil.copy(unit, paths[number])
            if number >= 5:
                paths[number - 5].unlink()
            awaited = os.fspath(paths[max(number - 2, 0)])
            wait_until(lambda awaited=awaited: lines and lines[-1][1]["video"] >= awaited)
            yield process, lines


def through_stream(unit: Path, n_units: int, options: Sequence[object]) -> Iterator[Watching]:
    over = threading.Event()

    def send(connection: BinaryIO) -> None:
        with av.open(connection, "w", format="mpegts") as output:
            for number in range(n_units):
                with av.open(unit) as source:
                    stream = (
                        output.streams[0] if number else output.add_stream_from_template(source.streams[0])
                    )
                    for packet in (one for one in source.demux() if one.size):
                        shift = round(number * _UNIT_SECONDS / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
        over.wait()

    with http_camera("video/mp2t", send) as address, watching(address, *options) as (process, lines):
        for number in range(n_units):
            wait_until(lambda number=number: lines and lines[-1][1]["start"] >= number * _UNIT_SECONDS)
            yield process, lines
    over.set()


def padded(video: Path, path: Path) -> None:
    """The video, and then its last picture, as a transport stream."""
    with av.open(video) as source, av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate=10, options={"g": "50", "preset": "veryfast"})
        frames = list(source.decode(video=0))
        stream.width, stream.height = frames[0].width, frames[0].height
        for number in range(10 * _UNIT_SECONDS):
            frame = av.VideoFrame.from_ndarray(frames[min(number, len(frames) - 1)].to_ndarray(), "yuv420p")
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def soaks(hours: float) -> None:
    """Rendered footage: half a minute of people in every five."""

    def row(name: str, states: Iterator[Watching]) -> list[object]:
        samples = [
            (process.memory_info().rss / 1e6, len(process.open_files()), lines) for process, lines in states
        ]
        megabytes, n_open, (lines, *_) = zip(*samples, strict=True)
        n_gaps = sum(line["type"] == "gap" for _, line in lines)
        quarters = ", ".join(f"{max(part):.0f}" for part in np.array_split(megabytes, 4))
        return [name, hours, len(lines) - n_gaps, n_gaps, quarters, max(n_open)]

    with tempfile.TemporaryDirectory() as scratch:
        scene, unit, model = (Path(scratch) / name for name in ("scene.mp4", "unit.ts", "scene.model"))
        events = render_scene(scene, seed=7, events_per_action=3, size_px=(320, 180))
        longwatch.write_results(events, scene.with_suffix(".csv"))
        longwatch.train(scene.with_suffix(".csv"), index=INDEX, out=model)
        padded(scene, unit)
        n_units = round(hours * 3600 / _UNIT_SECONDS)
        cases = {
            "A model's events, in a folder": through_folder(unit, n_units, ("--model", model)),
            "Motion, in an HTTP stream": through_stream(unit, n_units, ()),
        }
        header = ("Watching for", "Hours", "Events", "Gaps", "Most MB in each quarter", "Most open files")
        print_table(header, (row(*case) for case in cases.items()))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("part", choices=("agreement", "delay", "soak"))
    options.add_argument("--hours", type=float, default=24, help="of footage in the soak")
    arguments = options.parse_args()
    warnings.simplefilter("ignore", longwatch.UnreadWarning)
    print_machine()
    {"agreement": agreements, "delay": delays, "soak": lambda: soaks(arguments.hours)}[arguments.part]()


if __name__ == "__main__":
    main()
