"""One and two one-core Dask workers beside the local run, and what a chunk costs the coordinator. Linux only."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

import longwatch
from benchmarks.common import (
    DATA,
    INDEX,
    PLAZA,
    WORK,
    made,
    parser,
    print_machine,
    print_table,
    repeated,
    require_data,
)
from benchmarks.loopback import Loopback
from benchmarks.peer import run_timed
from benchmarks.speed import LONGWATCH
from longwatch.video.plan import plan_video

N_CAMERAS = 1000

# Two workers leave the coordinator and the scheduler idling, and that would be counted against each chunk.
REPEATING = """
import functools, hashlib, pathlib
import longwatch.runner.worker as worker

@functools.wraps(worker.perform)
def perform(versions, packed, bulk):
    answer = pathlib.Path({folder!r}, hashlib.md5(packed).hexdigest())
    if not answer.exists():
        answer.write_bytes(perform.__wrapped__(versions, packed, bulk)[1])
    return "", answer.read_bytes()

worker.perform = perform
"""


class Costs(NamedTuple):
    """Of one cold run, start-up aside. All but `footage_seconds` are processor time."""

    n_chunks: int
    footage_seconds: float
    worker_seconds: float
    coordinator_seconds: float
    scheduler_seconds: float
    read_bytes: float
    index_bytes: float

    @property
    def busiest_seconds(self) -> float:
        """The coordinator and the scheduler are Python processes, so each is taken to have one core."""
        return max(self.coordinator_seconds, self.scheduler_seconds)


def cpu_seconds(processes: Sequence[subprocess.Popen]) -> float:
    return sum(sum(psutil.Process(one.pid).cpu_times()[:2]) for one in processes)


def costs_of(
    command: Callable[..., longwatch.Results],
    video: Path,
    cluster: Loopback,
    workers: Sequence[subprocess.Popen],
) -> Costs:
    """The workers' cost is from a first run. In a second they repeat their answers at once, as many would."""

    def counters() -> tuple[float, ...]:
        read_bytes = sum(psutil.Process(one.pid).io_counters().read_chars for one in workers)
        return cpu_seconds(workers), read_bytes, time.process_time(), cpu_seconds([cluster.scheduler])

    def spent() -> list[float]:
        with tempfile.TemporaryDirectory(dir=cluster.folder) as index:
            before = counters()
            command(video, index=index, cluster=cluster.address)
            differences = [now - then for now, then in zip(counters(), before, strict=True)]
            return [*differences, sum(longwatch.index_summary(index=index).tier_bytes.values())]

    with tempfile.TemporaryDirectory(dir=cluster.folder) as answers:
        cluster.run(REPEATING.format(folder=answers))
        worker_seconds, read_bytes, *_ = spent()
        n_answers = len(list(Path(answers).iterdir()))
        *_, coordinator_seconds, scheduler_seconds, index_bytes = spent()
        assert len(list(Path(answers).iterdir())) == n_answers, "The second run asked for other work."
        cluster.run("import longwatch.runner.worker as worker; worker.perform = worker.perform.__wrapped__")
    plan = plan_video(video)
    seconds = plan.duration_seconds, worker_seconds, coordinator_seconds, scheduler_seconds
    return Costs(len(plan.chunks), *seconds, read_bytes, index_bytes)


def print_times(seconds: dict[str, list[float]], printed: dict[str, set[str]]) -> None:
    print_table(
        (
            "Cold, median seconds",
            "One worker",
            "Two workers",
            "Local",
            "Two against one (each run)",
            "Two over local",
            "Equal results",
        ),
        (
            (
                f"`{name}`",
                *(f"{taken:.1f}" for taken in (one, two, local)),
                f"{one / two:.2f}x ({', '.join(f'{a / b:.2f}' for a, b in zip(runs[::3], runs[1::3], strict=True))})",
                f"{two / local - 1:+.0%}",
                "yes" if len(printed[name]) == 1 else "NO",
            )
            for name, runs in seconds.items()
            for one, two, local in [[median(runs[kind::3]) for kind in range(3)]]
        ),
    )


def print_costs(costs: dict[str, Costs]) -> None:
    print_table(
        ("Processor time a chunk, ms", "Workers", "Coordinator", "Scheduler", "Workers that they can feed"),
        (
            (
                f"{name} ({one.n_chunks} chunks)",
                *(
                    f"{1000 * seconds / one.n_chunks:.1f}"
                    for seconds in (one.worker_seconds, one.coordinator_seconds, one.scheduler_seconds)
                ),
                math.floor(one.worker_seconds / one.busiest_seconds),
            )
            for name, one in costs.items()
        ),
    )
    print_table(
        (
            f"To keep up with {N_CAMERAS:,} cameras",
            "Workers' cores",
            "Clusters",
            "Index, GB a day",
            "Reading, MB/s",
        ),
        (
            (
                name,
                math.ceil(share * one.worker_seconds),
                math.ceil(share * one.busiest_seconds),
                f"{share * one.index_bytes * 86_400 / 1e9:.0f}",
                f"{share * one.read_bytes / 1e6:.0f}",
            )
            for name, one in costs.items()
            if (share := N_CAMERAS / one.footage_seconds)
        ),
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--copies", type=int, default=4, help="of 4 minutes of footage; `scan` gets twice as many"
    )
    options.add_argument("--runs", type=int, default=3)
    options.add_argument("--costs-only", action="store_true", help="leave out the wall times")
    arguments = options.parse_args()
    require_data()
    if len(cores := sorted(os.sched_getaffinity(0))[:2]) < 2:
        sys.exit("This needs two cores.")
    os.sched_setaffinity(0, cores)  # so the scheduler, the coordinator and the local run have no others
    if not (model := WORK / "long.model").is_file():
        longwatch.train(DATA / "interactions" / "labels.csv", out=model, index=INDEX)
    unit = made("long_footage.py", [PLAZA], "long-quiet-vbr-0", "--profile", "quiet-vbr", "--seed", 0)
    detect = partial(longwatch.detect, longwatch.load_model(model))

    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        folder = Path(scratch)
        for suffix in (".mp4", ".csv"):
            shutil.copy(unit.with_suffix(suffix), folder)
        half, whole, double = (
            repeated(folder / unit.name, math.ceil(n * arguments.copies)) for n in (0.5, 1, 2)
        )
        commands = {} if arguments.costs_only else {"scan": (double,), "detect": (model, whole)}
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        printed: dict[str, set[str]] = {name: set() for name in commands}

        def time_commands(*more: str) -> None:
            for name, inputs in commands.items():
                with tempfile.TemporaryDirectory(dir=folder) as index:
                    out, taken = run_timed(*LONGWATCH, name, *inputs, "--index", index, *more)
                seconds[name].append(taken)
                printed[name].add(out)

        # The machine's speed drifts, so the three take turns.
        for turn in range(arguments.runs if commands else 1):
            with Loopback(Path(tempfile.mkdtemp(dir=folder))) as cluster:
                workers = []
                for core in cores:
                    workers.append(cluster.add_worker())
                    os.sched_setaffinity(workers[-1].pid, [core])
                    cluster.wait_for(len(workers))
                    # A cluster that is in use has its kernels loaded.
                    detect(PLAZA, index=cluster.folder / f"warming-{core}", cluster=cluster.address)
                    time_commands("--cluster", cluster.address)
                if not turn:
                    costs = {
                        "`scan`, mostly idle 1080p": costs_of(longwatch.scan, whole, cluster, workers),
                        "`detect`, mostly idle 1080p": costs_of(detect, half, cluster, workers),
                        "`detect`, the busy plaza": costs_of(detect, PLAZA, cluster, workers),
                    }
            time_commands()

    print_machine()
    if commands:
        print_times(seconds, printed)
    print_costs(costs)


if __name__ == "__main__":
    main()
