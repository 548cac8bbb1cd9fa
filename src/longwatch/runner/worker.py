"""What runs on a Dask worker."""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from distributed import Reschedule, get_worker

from longwatch.errors import LongwatchError
from longwatch.motion.settings import STEPS_PER_SECOND
from longwatch.runner.parcels import MOST_BULKY, READERS, unpack_work
from longwatch.runner.sameness import require_same_file, version_complaint, versions_of
from longwatch.runner.threads import single_threaded_libraries
from longwatch.stopping import Stopped, obey
from longwatch.video.pool import ReaderPool

_PATIENCE_SECONDS = 5.0


class _Bench:
    """Open videos and unpacked networks. They go once no work comes, since a run may die without saying so."""

    def __init__(self) -> None:
        self._lock, self._n_users = threading.Lock(), 0
        self._readers = ReaderPool(STEPS_PER_SECOND)
        self._unpacked: OrderedDict[str, object] = OrderedDict()
        self._limits: ExitStack | None = None
        self._timer: threading.Timer | None = None

    @contextmanager
    def use(self, bulk: Mapping[str, bytes]) -> Iterator[dict[str, object]]:
        try:
            with self._lock:
                self._n_users += 1
                if self._timer:
                    self._timer.cancel()
                if self._limits is None:
                    self._limits = ExitStack()
                    self._limits.enter_context(single_threaded_libraries())
                held = {digest: self._unpack(digest, packed) for digest, packed in bulk.items()}
            yield {**held, READERS: self._readers}
        finally:
            with self._lock:
                self._n_users -= 1
                if not self._n_users:
                    self._timer = threading.Timer(_PATIENCE_SECONDS, self._clear)
                    self._timer.daemon = True
                    self._timer.start()

    def _unpack(self, digest: str, packed: bytes) -> object:
        if digest not in self._unpacked:
            self._unpacked[digest] = pickle.loads(packed)
            if len(self._unpacked) > MOST_BULKY:
                self._unpacked.popitem(last=False)
        self._unpacked.move_to_end(digest)
        return self._unpacked[digest]

    def _clear(self) -> None:
        with self._lock:
            if self._limits and not self._n_users:
                self._readers.close()
                self._unpacked.clear()
                self._limits.close()
                self._limits = None


class _Cancellation(threading.Event):
    """Set once nobody wants this thread's task. Dask cannot end a thread, and only notes that."""

    def __init__(self) -> None:
        super().__init__()
        worker = get_worker()
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return self._task.state == "cancelled"


_bench = _Bench()


def perform(versions: dict[str, str], packed: bytes, bulk: dict[str, bytes]) -> tuple[str, bytes]:
    """A complaint about versions, or else the work's result or error, pickled.

    Coordinators of other versions call this too, so its name, arguments and first two lines must stay.
    """
    address = get_worker().address
    if complaint := version_complaint(versions, versions_of(versions), f"The worker {address}"):
        return complaint, b""
    obey(_Cancellation())
    try:
        with _bench.use(bulk) as held:
            work, video = unpack_work(packed, held)
            if video:
                require_same_file(*video, address)
            result = work()
    except LongwatchError as error:
        result = error
    except Stopped:
        raise Reschedule from None  # in case it has become wanted again
    return "", pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
