"""A scheduler and two workers that the tests share, and ways to make them misbehave."""

import subprocess
import sys

import pytest
from distributed import Client

from benchmarks.loopback import Loopback
from longwatch.video.encode import write_video
from tests.motion.shapes import Mover, film

# Run on a worker, so that it meets its fate in the middle of decoding a chunk. Only tracks are read in draft.
MIDWAY = """
import contextlib, itertools, os, pathlib, time
from longwatch.stopping import stop_if_asked
from longwatch.video.decode import FrameReader

def frames(self, *span, real=FrameReader.frames, counter=itertools.count(1)):
    for frame in real(self, *span):
        if self._cursor._draft == {draft} and next(counter) == {n_frames}:
            {fate}
        yield frame

FrameReader.frames = frames
"""


class Pair:
    def __init__(self, processes):
        self.processes, self.address, self.workers = processes, processes.address, []
        self.client = Client(self.address, set_as_default=False)
        self.run = processes.run

    def replace_the_dead(self):
        self.workers = [one for one in self.workers if one.poll() is None]
        self.workers += [self.processes.add_worker() for _ in range(2 - len(self.workers))]
        self.processes.wait_for(2)


@pytest.fixture(scope="package")
def _pair(tmp_path_factory):
    settings = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    with Loopback(tmp_path_factory.mktemp("cluster"), settings=settings) as processes:
        pair = Pair(processes)
        with pair.client:
            yield pair


@pytest.fixture
def pair(_pair):
    _pair.replace_the_dead()
    return _pair


@pytest.fixture
def midway():
    return lambda fate, n_frames=20, draft=True: MIDWAY.format(fate=fate, n_frames=n_frames, draft=draft)


@pytest.fixture(scope="package")
def yard(tmp_path_factory):
    """Twelve chunks, which is more than a job carries, with something moving in each."""
    path = tmp_path_factory.mktemp("yard") / "yard.mp4"
    write_video(path, list(film(18, Mover(5, 8, 20, 10, 30, 36, 36), shape=(96, 160))) * 14, fps=10)
    return path


@pytest.fixture
def start(tmp_path):
    """Start a command as a process, so that all it prints is seen, Dask's logging included."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "longwatch", *arguments, "--index", tmp_path / "index", "--quiet"]
        started.append(
            subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
