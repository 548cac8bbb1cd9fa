"""Running independent pieces of work on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Self, TypeVar

import cv2
from numba.core import event
from threadpoolctl import threadpool_limits

from longwatch.stopping import obey, stop_if_asked

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_thread = threading.local()


class _StopCompiling(event.Listener):  # type: ignore[misc]
    """A first run spends many seconds compiling, and Ctrl-C should not wait for that."""

    def on_start(self, _: object) -> None:
        stop_if_asked()

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Faster than nested pools, and it keeps floating-point sums, and so results, the same for any number of jobs."""
    with ExitStack() as cleanup:
        cleanup.enter_context(threadpool_limits(1, "blas"))
        cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        yield


class Runner:
    """A pool of threads. Decoding, OpenCV, BLAS and our kernels all release the GIL.

    Inside it the libraries are held to one thread each. Leaving it ends the tasks under way at their next
    packet of video, so that Ctrl-C or a full disk does not wait for a long chunk.
    """

    def __init__(self, jobs: int | None = None, *, n_waiting_threads: int = 0) -> None:
        if jobs is not None and jobs < 1:
            raise ValueError(f"jobs must be 1 or more, not {jobs}.")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = jobs or cores or 1
        self._stop = threading.Event()
        self._unfinished: set[object] = set()
        self._lends_threads = not n_waiting_threads
        self._pool = ThreadPoolExecutor(self.jobs + n_waiting_threads, initializer=self._enlist)
        # A number that was asked for is never exceeded.
        self._n_spare_threads = 0 if jobs or n_waiting_threads else self.jobs // 2
        self._spare_pool = ThreadPoolExecutor(self.jobs, initializer=self._enlist)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._cleanup.enter_context(single_threaded_libraries())
        self._cleanup.enter_context(event.install_listener("numba:run_pass", _StopCompiling()))
        for pool in (self._spare_pool, self._pool):
            self._cleanup.callback(pool.shutdown, cancel_futures=True)
        self._cleanup.callback(self._stop.set)
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def map(
        self,
        work: Callable[[_Task], _Result],
        tasks: Iterable[_Task],
        is_light: Callable[[_Task], bool] = lambda _: False,
    ) -> Iterator[_Result]:
        """Yield results in order. Only a few tasks are taken ahead, so memory stays flat.

        Light tasks run in the caller's thread: being mostly Python, they would only fight over the GIL.
        """
        pending: deque[Future[_Result]] = deque()
        finished: SimpleQueue[object] = SimpleQueue()
        latest: deque[tuple[Future[_Result], _Task]] = deque(maxlen=self._n_spare_threads)
        n_begun = 0
        for task in tasks:
            if is_light(task):
                pending.append(Future())
                pending[-1].set_result(work(task))
            else:
                pending.append(self._begin(work, task))
                pending[-1].add_done_callback(lambda _: finished.put(None))
                latest.append((pending[-1], task))
                n_begun += 1
            most_begun, most_pending = self._limits()
            while n_begun > most_begun:
                finished.get()
                n_begun -= 1
            while pending and (len(pending) > most_pending or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            # The last few would leave cores idle. Begun early, they share all the cores with those before them.
            if latest and sum(not future.done() for future in pending) <= self.jobs + len(latest):
                for future, task in latest:
                    if future.cancel():
                        pending[pending.index(future)] = self._counted(self._spare_pool.submit(work, task))
                latest.clear()
            yield pending.popleft().result()

    def call(
        self, work: Callable[[], _Result], video: Path, *, reads: bool = False, bulky: Sequence[object] = ()
    ) -> _Result:
        """Within a task of `map`, do the part of it that a cluster's worker could do instead.

        Args:
            work: It can be pickled, as can its result, and it does not touch the index.
            video: What the work is about. `reads` says that the work opens it.
            bulky: Things within `work` that many calls share, and that should not travel with each.
        """
        return work()

    def _begin(self, work: Callable[[_Task], _Result], task: _Task) -> Future[_Result]:
        return self._counted(self._pool.submit(work, task))

    def _counted(self, future: Future[_Result]) -> Future[_Result]:
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _enlist(self) -> None:
        obey(self._stop)
        if self._lends_threads:
            _thread.lend = self._lend

    def _lend(self, work: Callable[[_Task], _Result], part: _Task, n_lent: int) -> Future[_Result] | None:
        """Hand a part of a task to the idle threads, unless there are none or they have enough to go on with."""
        n_idle = self.jobs - max(len(self._unfinished), 1)  # the caller's task may not be counted yet
        return self._pool.submit(work, part) if n_lent < 4 * n_idle else None

    def _limits(self) -> tuple[int, int]:
        """How many tasks may be unfinished, and how many may be taken ahead of the one whose result is next."""
        return 4 * self.jobs, 4 * self.jobs


def map_with_help(work: Callable[[_Task], _Result], parts: Iterable[_Task]) -> Iterator[_Result]:
    """A `map` for use within a runner's task. Threads that have no task of their own take some of the parts."""
    lend = getattr(_thread, "lend", lambda *_: None)
    results: dict[int, _Result] = {}
    lent: dict[int, tuple[Future[_Result], _Task]] = {}
    for number, part in enumerate(parts):
        for done in [one for one, (future, _) in lent.items() if future.done()]:
            results[done] = lent.pop(done)[0].result()
        if future := lend(work, part, len(lent)):
            lent[number] = future, part
        else:
            results[number] = work(part)
    for number, (future, part) in reversed(lent.items()):
        results[number] = work(part) if future.cancel() else future.result()
    return map(results.pop, range(len(results)))
