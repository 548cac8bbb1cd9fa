"""Work as plain bytes, so that the scheduler needs no longwatch, and a worker checks its versions before unpacking."""

import hashlib
import io
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from longwatch.people.networks import Network
from longwatch.runner.sameness import LIBRARIES, Marks, versions_of
from longwatch.video.pool import ReaderPool

MOST_BULKY = 8
"""How many of the latest bulky things each machine keeps."""
READERS = "readers"
"""The name under which work finds the worker's own open videos."""

Video = tuple[Path, Marks] | None


class Bulk(NamedTuple):
    digest: str
    packed: bytes


class Order(NamedTuple):
    """`packed` holds the work and its `Video`. Bulky things are in it only as their digests."""

    versions: dict[str, str]
    packed: bytes


class Packer:
    """Packs each bulky thing once. Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bulk: OrderedDict[int, tuple[object, Bulk]] = OrderedDict()

    def pack(
        self, work: Callable[[], object], bulky: Sequence[object], video: Video
    ) -> tuple[Order, list[Bulk]]:
        bulk = {id(thing): self._bulk_of(thing) for thing in bulky}

        class Pickler(pickle.Pickler):
            def reducer_override(self, value: object) -> Any:  # noqa: ANN401
                if isinstance(value, ReaderPool):
                    return _held, (READERS,)
                return (_held, (bulk[id(value)].digest,)) if id(value) in bulk else NotImplemented

        Pickler(packed := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump((work, video))
        runtimes = ["onnxruntime"] if any(isinstance(thing, Network) for thing in bulky) else []
        versions = versions_of(["Python", "longwatch", *LIBRARIES, *runtimes])
        return Order(versions, packed.getvalue()), list(bulk.values())

    def _bulk_of(self, thing: object) -> Bulk:
        with self._lock:
            if id(thing) not in self._bulk:
                packed = pickle.dumps(thing, pickle.HIGHEST_PROTOCOL)
                # The thing is held too, or another might be given its id.
                self._bulk[id(thing)] = (
                    thing,
                    Bulk(hashlib.blake2b(packed, digest_size=16).hexdigest(), packed),
                )
                if len(self._bulk) > MOST_BULKY:
                    self._bulk.popitem(last=False)
            self._bulk.move_to_end(id(thing))
            return self._bulk[id(thing)][1]


def unpack_work(packed: bytes, held: Mapping[str, object]) -> tuple[Callable[[], object], Video]:
    """`held` has the bulky things by their digests, and the READERS."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:  # noqa: ANN401
            return (
                held.get if (module, name) == (__name__, _held.__name__) else super().find_class(module, name)
            )

    work, video = Unpickler(io.BytesIO(packed)).load()
    return work, video


def _held(name: str) -> None:
    """Stands in a pickle for what the worker holds under a name."""
