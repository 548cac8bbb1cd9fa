"""The command line."""

import gc
import os
import sys
import warnings
from typing import Any

from longwatch.cli.messages import say
from longwatch.errors import LabelWarning, LongwatchError, UnreadWarning


def main() -> None:
    """Run a command. Exit 0: all was read. 1: some input was not. 2: nothing could be done."""
    # Our own threads use the cores. A BLAS pool would only spin while it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _put_off_collecting()
    warnings.simplefilter("ignore", UnreadWarning)  # the account says more
    warnings.simplefilter("always", LabelWarning)
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:  # noqa: ANN401
        if category is LabelWarning:
            say(f"note: {message}")
        else:
            usual(message, category, *place)

    warnings.showwarning = show  # type: ignore[assignment]
    try:
        from longwatch.cli.commands import app

        app(prog_name="longwatch")
    except (LongwatchError, OSError) as error:  # an OSError here is a full disk behind standard output
        for line in (error, *getattr(error, "__notes__", ())):  # labels may have several faults
            say(f"error: {line}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or they would all be searched once more on the way out


def _put_off_collecting() -> None:
    """Loading Numba makes objects by the hundred thousand, and few are garbage. A short run never looks for any."""

    def settle(*_: object) -> None:
        gc.callbacks.remove(settle)
        gc.set_threshold(100_000)

    gc.set_threshold(400_000)
    gc.callbacks.append(settle)
