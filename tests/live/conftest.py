import os
import threading

import pytest

import longwatch
from benchmarks import serving
from benchmarks.agreement import last_revisions
from benchmarks.loopback import wait_until
from longwatch.live import files
from longwatch.video.encode import write_video
from tests.motion.shapes import Mover, film


@pytest.fixture(scope="session")
def passes(tmp_path_factory):
    """24 s in which things pass at 2-5, 9-13 and 17-19 s. It has a keyframe every 2 s."""
    video = tmp_path_factory.mktemp("passes") / "passes.mp4"
    movers = Mover(2, 5, 20, 10, 60), Mover(9, 13, 80, 220, -45), Mover(17, 19, 50, 60, 70)
    write_video(video, film(24, *movers, noise=1), fps=10)
    longwatch.scan(video)  # so that no test's recorder runs away while kernels compile
    return video


@pytest.fixture
def soon_finished(monkeypatch):
    monkeypatch.setattr(files, "FINISHED_SECONDS", 0.3)
    monkeypatch.setattr(files, "_RENAMING_SECONDS", 0.3)


@pytest.fixture
def needs_stream_server():
    if not serving.SERVER:
        lacking = "No stream server, so RTSP is not tested. Put mediamtx on the PATH."
        (pytest.fail if os.environ.get("LONGWATCH_REQUIRE_STREAM_SERVER") else pytest.skip)(lacking)


class Listener:
    """Gathers what a watch tells, on another thread."""

    def __init__(self, *arguments, **options):
        self.told, self.notes = [], []
        self.watch = longwatch.watch(*arguments, on_note=self.notes.append, **options)
        self._thread = threading.Thread(target=lambda: self.told.extend(self.watch))
        self._thread.start()

    @property
    def events(self):
        return last_revisions(self.told[:])

    @property
    def gaps(self):
        return [one for one in self.told[:] if isinstance(one, longwatch.Gap)]

    def wait_for(self, condition):
        wait_until(condition, 30)
        return self

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.watch.stop()
        self._thread.join()


@pytest.fixture
def listen():
    return Listener
