"""Long work behind the page, one piece at a time."""

import logging
import threading
from collections.abc import Callable

from longwatch.errors import LongwatchError, OptionError
from longwatch.stopping import Stopped, obey
from longwatch.types import Progress


class Jobs:
    """`status` has the last job's `number`, `name`, `stage`, the `share` of that done, `running` and `error`."""

    def __init__(self) -> None:
        self.status: dict[str, object] = {"number": 0, "running": False}
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._count = 0

    def start(self, name: str, work: Callable[[Progress], None]) -> None:
        with self._lock:
            if self.status["running"]:
                raise OptionError(f"{self.status['name']} is still under way. Wait for it, or stop it.")
            self._count += 1
            self._stop.clear()
            self.status = {"number": self._count, "name": name, "stage": "", "share": 0, "running": True}
            self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def _progress(self, stage: str, done: float, total: float) -> None:
        if self._stop.is_set():
            raise Stopped
        self.status = self.status | {"stage": stage, "share": done / total if total else 0}

    def _run(self, work: Callable[[Progress], None]) -> None:
        obey(self._stop)
        error = None
        try:
            work(self._progress)
        except Stopped:
            error = f"{self.status['name']} was stopped."
        except (LongwatchError, OSError) as fault:
            error = str(fault)
        except Exception as fault:  # The page must not wait for ever.
            logging.getLogger(__name__).exception("%s failed", self.status["name"])
            error = f"{self.status['name']} failed ({fault!r}). The verdicts are safe."
        self.status = self.status | {"running": False, "error": error}
