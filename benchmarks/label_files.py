"""Time and memory of `longwatch convert`, start-up included, for every reader and writer at two sizes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import parser

WRITTEN = {
    **{name: f"out.{name}" for name in ("csv", "tsv", "xlsx", "json", "boris")},
    **{name: f"{name}.json" for name in ("labelstudio", "via", "actev", "activitynet")},
    **{name: name for name in ("cvat", "elan", "webvtt")},
}
# The formats that are only read: a header, and the line or lines of event n.
ONLY_READ = {
    "BORIS export": (
        "Observation id,Source,Behavior,Behavior type,Start (s),Stop (s)",
        "day,player #1:a.mp4,run,STATE,{n},{n}.5",
    ),
    "VIA CSV": (
        "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata",
        '{n},"[""a.mp4""]",{n},{n}.5,"{{""act"":""run""}}"',
    ),
    "VIRAT": ("", "{n} 9 1 {n} {n} {n} 10 20 30 40"),
    "AVA": ("", "a,{n},0.1,0.2,0.3,0.4,12,{n}"),
    "MOT": ("", "{n},{n},10,20,30,40,1,-1,-1,-1"),
    "DeepEthogram": (",background,run", "{even},0,1\n{odd},1,0"),
}


def measure(*arguments: object) -> str:
    began = time.perf_counter()
    command = [sys.executable, "-m", "longwatch", "convert", *map(str, arguments), "--fps", "25", "--force"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def figures(n_events: int, folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each format's name, and its figures for writing it from CSV and for reading it into CSV."""
    table, back = folder / "in.csv", folder / "back.csv"
    with table.open("w") as stream:
        stream.write("video,label,start,end,score,x,y,w,h\n")
        stream.writelines(
            f"{n % 10}.mp4,class {n % 7},{n / 4},{n / 4 + 2},0.5,10,20,30,40\n" for n in range(n_events)
        )
    for name, out in WRITTEN.items():
        yield name, measure(table, folder / out, "--to", name), measure(folder / out, back)
    for name, (header, line) in ONLY_READ.items():
        with (source := folder / "source.txt").open("w") as stream:
            stream.write(header + "\n")
            stream.writelines(line.format(n=n, even=2 * n, odd=2 * n + 1) + "\n" for n in range(n_events))
        yield name, "", measure(source, back)
    yield "summary", measure(table, "--summary", folder / "summary.csv", "--bin", 60), ""


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--events", type=int, nargs="+", default=[10_000, 100_000])
    for n_events in options.parse_args().events:
        print(f"\n| {n_events:,} events | Write | Read |\n| --- | --- | --- |")
        with tempfile.TemporaryDirectory() as folder:
            for row in figures(n_events, Path(folder)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
