"""Running the heavy part of each task on a Dask cluster."""

import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Self, TypeVar

from longwatch.errors import ClusterError, LongwatchError
from longwatch.runner.link import Link
from longwatch.runner.parcels import Packer
from longwatch.runner.sameness import OtherFile, marks_of
from longwatch.runner.threads import Runner
from longwatch.stopping import stop_if_asked

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_MOST_CALLS = 1000
"""Each has a thread that waits for it, and systems limit threads."""
_SPARE_CALLS = 4
_PENDING_PER_CALL = 16
"""A busy chunk may take this many times as long as those behind it, which must not wait for it."""


class ClusterRunner(Runner):
    """The same tasks as on one machine, on as many threads as keep the workers fed.

    Nearly all of those threads are waiting for a worker. No more than `jobs` of them compute at once.
    """

    def __init__(self, jobs: int | None, address: str) -> None:
        super().__init__(jobs, n_waiting_threads=_MOST_CALLS)
        self._link, self._packer = Link(address), Packer()
        self._cores = threading.Semaphore(self.jobs)

    def __enter__(self) -> Self:
        self._link.open()
        super().__enter__()
        self._cleanup.callback(self._link.close)  # first, since the threads wait for it
        return self

    def call(
        self, work: Callable[[], _Result], video: Path, *, reads: bool = False, bulky: Sequence[object] = ()
    ) -> _Result:
        try:
            return self._call(work, video, reads, bulky)
        except ClusterError as error:
            self._link.fail(error)  # the calls ahead of this one may have no worker left to answer them
            raise

    def _call(
        self, work: Callable[[], _Result], video: Path, reads: bool, bulky: Sequence[object]
    ) -> _Result:
        marks = marks_of(video) if reads else None
        if isinstance(marks, str):  # it cannot be read here either, and the work will say why
            return work()
        order, bulk = self._packer.pack(work, bulky, (video, marks) if marks else None)
        self._cores.release()
        try:
            complaint, reply = self._link.ask(order, bulk, video)
        finally:
            self._cores.acquire()
        if complaint:
            raise ClusterError(complaint)
        result: _Result | LongwatchError = pickle.loads(reply)
        if isinstance(result, OtherFile) and marks_of(video) != marks:
            return work()  # a recorder is writing it, so no two machines need ever agree on it
        if isinstance(result, LongwatchError):
            raise result
        return result

    def _begin(self, work: Callable[[_Task], _Result], task: _Task) -> Future[_Result]:
        def on_a_core(task: _Task) -> _Result:
            with self._cores:
                stop_if_asked()
                return work(task)

        return super()._begin(on_a_core, task)

    def _limits(self) -> tuple[int, int]:
        # For each of the workers' threads: one call under way, one beside it, and one on the road.
        n_calls = self.jobs + min(3 * self._link.n_worker_threads + _SPARE_CALLS, _MOST_CALLS)
        return n_calls, _PENDING_PER_CALL * n_calls
