"""The connection to a Dask scheduler, and its failures as one line each."""

import asyncio
import logging
import operator
import pkgutil
import threading
import time
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, InvalidStateError, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask.config
from dask.task_spec import Task
from distributed import Client, KilledWorker, Security
from distributed.comm.core import connect

from longwatch.errors import ClusterError
from longwatch.runner.parcels import MOST_BULKY, Bulk, Order
from longwatch.runner.sameness import version_complaint, versions_of
from longwatch.stopping import Stopped
from longwatch.wording import counted

_ENTRY = "longwatch.runner.worker:perform"
_REACH_SECONDS = 3.0
_SILENCE_SECONDS = 60.0
_CLOSING_SECONDS = 1.0
_POLL_SECONDS = 0.5
_MOST_INLINE_BYTES = 20_000
"""Less than this costs less to send with each call than to have fetched."""


class Link:
    """A client on a thread of its own. Any thread may `ask`, and none is left waiting when the link ends."""

    def __init__(self, address: str) -> None:
        self.n_worker_threads = 0
        self._address, self._n_calls = address, 0
        self._sent: OrderedDict[str, Any] = OrderedDict()
        self._opened: Future[tuple[asyncio.AbstractEventLoop, Any]] = Future()
        self._closing: Future[None] = Future()
        self._failure: Future[BaseException] = Future()
        self._cleanup = ExitStack()

    def open(self) -> None:
        with ExitStack() as cleanup:
            cleanup.enter_context(_hushed())
            thread = threading.Thread(target=self._serve, daemon=True)
            cleanup.callback(thread.join, 2 * _CLOSING_SECONDS)
            cleanup.callback(self._closing.set_result, None)
            with warnings.catch_warnings(action="ignore"):  # on versions, of which we say what matters
                thread.start()
                self._await(self._opened)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        """The scheduler then cancels whatever is unfinished."""
        self._cleanup.close()

    def ask(self, order: Order, bulk: Sequence[Bulk], video: Path) -> tuple[str, bytes]:
        """What `worker.perform` returns. Dask has it done again elsewhere if its worker is lost."""
        loop, client = self._opened.result()
        asking = self._ask(client, order, bulk, video)
        try:
            asked = asyncio.run_coroutine_threadsafe(asking, loop)
        except RuntimeError:  # the loop is closed
            asking.close()
            asked = Future()
        self._await(asked)
        return asked.result()

    def fail(self, error: BaseException) -> None:
        """Make every call, waiting or yet to come, raise the first such error."""
        with suppress(InvalidStateError):
            self._failure.set_result(error)

    def _await(self, future: Future[Any]) -> None:
        wait([future, self._failure], return_when=FIRST_COMPLETED)
        if not future.done() or future.cancelled():
            raise self._failure.result()

    def _serve(self) -> None:
        try:
            asyncio.run(self._keep())
        except BaseException as error:
            self.fail(error)
        else:
            self.fail(Stopped())

    async def _keep(self) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # they reach us through the calls
        watching = asyncio.create_task(self._watch())
        await asyncio.wait([watching, asyncio.wrap_future(self._closing)], return_when=FIRST_COMPLETED)
        if watching.done():
            watching.result()

    async def _watch(self) -> None:
        """Connect, and then count the workers' threads for as long as the scheduler answers."""
        client = await self._connect()
        try:
            await self._check_scheduler(client)
            told, served_seconds = False, time.monotonic()
            while client.status == "running":
                threads = await asyncio.wait_for(client.nthreads(), _SILENCE_SECONDS)
                self.n_worker_threads = sum(threads.values())
                if not self._opened.done():
                    self._opened.set_result((asyncio.get_running_loop(), client))
                if threads or not self._n_calls:
                    told, served_seconds = False, time.monotonic()
                elif not told and time.monotonic() > served_seconds + 2 * _POLL_SECONDS:
                    told = True
                    logging.getLogger("longwatch").warning(
                        "note: %s has no workers. Waiting for one; Ctrl-C gives up.", self._address
                    )
                await asyncio.sleep(_POLL_SECONDS)
            raise self._lost()
        except OSError as error:
            raise self._lost() from error
        finally:
            with suppress(OSError):
                await asyncio.wait_for(client.close(), _CLOSING_SECONDS)

    async def _connect(self) -> Any:  # noqa: ANN401
        try:
            # A client would keep trying for as long as it must later bear with a busy scheduler.
            credentials = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
            (await connect(self._address, _REACH_SECONDS, **credentials)).abort()  # type: ignore[no-untyped-call]
            return await Client(self._address, asynchronous=True, set_as_default=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # each transport has its own
            raise ClusterError(
                f"--cluster {self._address}: no Dask scheduler can be reached there ({_cause_of(error)}). "
                "Give the address that `dask scheduler` prints, and check the firewall and any TLS settings."
            ) from error

    async def _check_scheduler(self, client: Any) -> None:  # noqa: ANN401
        packages = (await client.scheduler.versions())["packages"]
        theirs = {
            "Python": ".".join(packages["python"].split(".")[:2]),
            "distributed": packages["distributed"],
        }
        if complaint := version_complaint(versions_of(theirs), theirs, f"The scheduler {self._address}"):
            raise ClusterError(complaint)

    async def _ask(self, client: Any, order: Order, bulk: Sequence[Bulk], video: Path) -> tuple[str, bytes]:  # noqa: ANN401
        self._n_calls += 1
        try:
            held = {one.digest: self._send(client, one) for one in bulk}
            # Dask queues a group's tasks for whichever worker is free only if they depend on few things in all.
            group = "-".join(["longwatch", *(digest for digest in held if digest in self._sent)])
            entry = Task("entry", pkgutil.resolve_name, _ENTRY)
            answer: tuple[str, bytes] = await client.submit(
                operator.call, entry, *order, held, key=(group, uuid.uuid4().hex)
            )
            return answer
        except KilledWorker as error:
            raise ClusterError(
                f"{video}: {counted(error.allowed_failures + 1, 'worker')} died on one part of it, the last being "
                f"{error.last_worker.address}. See that worker's log: it may need more memory."
            ) from error
        except ImportError as error:
            raise ClusterError(
                f"A worker of {self._address} cannot load longwatch ({_cause_of(error)}). "
                "Install the same longwatch[cluster] on every machine, and restart the cluster."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise self._lost() from error
            raise ClusterError(
                f"{video}: a worker of {self._address} failed on it ({_cause_of(error)}). See the workers' logs."
            ) from error
        finally:
            self._n_calls -= 1

    def _send(self, client: Any, bulk: Bulk) -> object:  # noqa: ANN401
        """As a task's result, which workers fetch from each other. Scattered data would die with its worker."""
        if len(bulk.packed) <= _MOST_INLINE_BYTES:
            return bulk.packed
        if bulk.digest not in self._sent:
            self._sent[bulk.digest] = client.submit(bytes, bulk.packed, key=(f"bulk-{bulk.digest}", 0))
            if len(self._sent) > MOST_BULKY:
                self._sent.popitem(last=False)
        self._sent.move_to_end(bulk.digest)
        return self._sent[bulk.digest]

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"--cluster {self._address}: the scheduler was lost. What was read is in the index: "
            "start the cluster again, and the same command goes on from there."
        )


def _cause_of(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


@contextmanager
def _hushed() -> Iterator[None]:
    """Dask logs, with tracebacks, the failures that we put in a line, and warns of tasks that carry data."""
    with ExitStack() as cleanup:
        cleanup.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        for name in list(logging.root.manager.loggerDict):
            if name.split(".")[0] in ("distributed", "tornado"):
                logger = logging.getLogger(name)
                cleanup.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL + 1)
        yield
