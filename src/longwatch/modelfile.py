"""The model archive: one zip of a JSON description and NumPy arrays. Nothing in it is ever run."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longwatch.errors import ModelError, OutputError
from longwatch.files import atomic_path, check_writable

FORMAT = "longwatch-model"
FORMAT_VERSION = 2
MOST_BYTES = 1_000_000_000
"""Unpacked. A class takes about 60 kB."""
_DESCRIPTION = "model.json"

Arrays = Mapping[str, NDArray[Any]]


def check_model_path(path: Path) -> None:
    """Refuse a place that cannot be written, or that holds a video, labels or anything else but a model."""
    check_writable(path)
    if path.is_file() and path.stat().st_size and path.suffix != ".model":
        try:
            read_archive(path)
        except ModelError:
            raise OutputError(
                f"{path}: exists and is no model, so it is not overwritten. Choose another name."
            ) from None


def write_archive(path: Path, description: Mapping[str, object], arrays: Arrays) -> None:
    """Write atomically. Equal models give equal bytes."""
    check_model_path(path)
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    members = {_DESCRIPTION: json.dumps({**header, **description}, indent=1, allow_nan=False).encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    """Raises a ModelError if the file is missing, damaged, no model, or of a newer format."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise damaged(path, f"it unpacks to over {MOST_BYTES // 10**9} GB")
            description = json.loads(archive.read(_DESCRIPTION))
            if description["format"] != FORMAT:
                raise damaged(path, "it is another kind of archive")
            if description["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: the model has format {description['format_version']}, and this longwatch reads "
                    f"up to {FORMAT_VERSION}. Upgrade longwatch."
                )
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            return description, {
                name[:-4]: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names
            }
    except OSError as error:
        raise ModelError(
            f"{path}: the model cannot be opened ({error.strerror or error}). Give a file that `longwatch train` wrote."
        ) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        RuntimeError,
        MemoryError,
    ) as error:
        raise damaged(path, "it cannot be unpacked") from error


def checked_array(arrays: Arrays, name: str, *shape: int | None, dtype: type = np.float32) -> NDArray[Any]:
    """Kernels do not check their bounds, so every shape is checked here. None stands for any length."""
    found: NDArray[Any] = np.ascontiguousarray(arrays[name], dtype)
    fits = found.ndim == len(shape) and all(
        wanted in (None, got) for wanted, got in zip(shape, found.shape, strict=True)
    )
    if not (fits and found.size and np.isfinite(found).all()):
        raise ValueError(f"{name} is malformed")
    return found


def positive(entry: Mapping[str, Any], name: str) -> float:
    if not 0 < entry[name] < math.inf:
        raise ValueError(f"{name} is {entry[name]}")
    return float(entry[name])


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(
        f"{path}: is damaged, or is no longwatch model ({cause}). Copy it again, or train it again."
    )
