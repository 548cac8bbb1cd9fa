"""A real `dask scheduler` and `dask worker` processes, which listen on 127.0.0.1 only."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from distributed import Client

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_until(condition: Callable[[], object], patience_seconds: float = 120) -> None:
    deadline = time.monotonic() + patience_seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {patience_seconds} s.")
        time.sleep(0.05)


class Loopback:
    """The processes work in `folder` and leave their logs there. `settings` are environment variables."""

    def __init__(self, folder: Path, *options: str, settings: Mapping[str, str] | None = None) -> None:
        self.folder, self._settings, self._processes = folder, settings or {}, []
        self._card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self._card, *options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    @property
    def address(self) -> str:
        wait_until(lambda: self._card.is_file() and self._card.read_text().rstrip().endswith("\n}"))
        return json.loads(self._card.read_text())["address"]

    def add_worker(self, *options: str) -> subprocess.Popen:
        """One thread, and no nanny: so the process is the worker itself, and stays dead once it is killed."""
        usual = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0", "--local-directory", self.folder)
        return self._start("worker", self.address, *usual, *options)

    def wait_for(self, n_workers: int) -> None:
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == n_workers)

    def run(self, source: str) -> None:
        """Execute Python in the workers."""
        with Client(self.address, set_as_default=False) as client:
            client.run(exec, source, {})

    def _start(self, role: str, *options: object) -> subprocess.Popen:
        with (self.folder / f"{role}-{len(self._processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", role, *_LOOPBACK, *map(str, options)],
                cwd=self.folder,
                env={**os.environ, **self._settings},
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process
