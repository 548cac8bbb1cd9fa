"""Pretrained networks in ONNX Runtime. Each is exported once, so that later runs need neither torch nor a hub."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from longwatch.types import Progress, StrPath, or_silent

Role = Literal["detector", "backbone"]
Pictures = NDArray[np.uint8]
"""(n, height, width, 3), in BGR order."""

DETECTOR_PX = 768, 576
"""A detector that takes any size gets as many pixels as this."""
FACTS_KEY = "longwatch"
_REVISION = 2
"""Raised whenever a change to exporting makes cached networks stale."""
_CUDA = "CUDAExecutionProvider"


class Facts(NamedTuple):
    """What an exported graph carries about itself.

    Attributes:
        digest: Of the weights that it was exported from.
        labels: A detector's classes, in the order of its scores.
    """

    digest: str
    labels: list[str]
    int8: bool


class Session:
    """ONNX Runtime on one core. It is pickled as its graph, so that a worker needs no download and no export."""

    def __init__(self, graph: Path | bytes, providers: list[str]) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session = onnxruntime.InferenceSession(graph, options, [*providers, "CPUExecutionProvider"])
        self.run, self.get_modelmeta = session.run, session.get_modelmeta
        self.get_inputs, self.get_outputs = session.get_inputs, session.get_outputs
        self._graph, self._providers = graph, providers

    def __reduce__(self) -> tuple[type["Session"], tuple[bytes, list[str]]]:
        graph = self._graph.read_bytes() if isinstance(self._graph, Path) else self._graph
        return Session, (graph, self._providers)


@dataclass(frozen=True, slots=True)
class Network:
    """Safe to run from several threads. Each run takes one core."""

    name: str
    facts: Facts
    session: Any

    @property
    def size_px(self) -> tuple[int, int] | None:
        """The width and height of its pictures; None if any will do."""
        _, height_px, width_px, _ = self.session.get_inputs()[0].shape
        return (width_px, height_px) if isinstance(width_px, int) and isinstance(height_px, int) else None

    @property
    def identity(self) -> tuple[str, bool, int]:
        """All that its outputs depend on."""
        return self.facts.digest, self.facts.int8, _REVISION

    def run(self, pictures: Pictures) -> list[NDArray[np.float32]]:
        outputs: list[NDArray[np.float32]] = self.session.run(None, {"pictures": pictures})
        return outputs


def load_network(role: Role, source: StrPath, *, int8: bool, progress: Progress | None = None) -> Network:
    """Raises a ModelError if it cannot be downloaded, loaded safely or exported."""
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidGraph, InvalidProtobuf

    providers = [name for name in onnxruntime.get_available_providers() if name == _CUDA]
    int8 = int8 and not providers  # CUDA has no kernels for these 8-bit operators
    name = str(Path(source).absolute() if Path(source).is_dir() else source)
    path = _cache_path(role, name, int8)

    def opened() -> Network:
        session = Session(path, providers)
        return Network(
            name, Facts(*json.loads(session.get_modelmeta().custom_metadata_map[FACTS_KEY])), session
        )

    if path.is_file():
        try:
            return opened()
        except (Fail, InvalidGraph, InvalidProtobuf, KeyError):
            pass  # a damaged copy is made again
    from longwatch.people.export import export_network

    stage, report = f"Preparing the {role} (once)", or_silent(progress)
    report(stage, 0, 1)
    export_network(role, name, path, int8=int8)
    report(stage, 1, 1)
    return opened()


def _cache_path(role: Role, name: str, int8: bool) -> Path:
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    versions = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    key = hashlib.blake2b(repr((_REVISION, name, int8, versions)).encode(), digest_size=10).hexdigest()
    folder = os.environ.get("LONGWATCH_NETWORKS") or user_cache_path("longwatch") / "networks"
    return Path(folder, f"{role}-{key}.onnx")
