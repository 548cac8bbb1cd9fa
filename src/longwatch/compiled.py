"""The one way in which kernels are compiled and cached."""

import hashlib
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Reordering sums lets loops vectorise; infinities and NaN keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    # Otherwise a call goes to whichever copy was loaded first, and the run that compiles rounds differently.
    "forceinline": True,
    "no_cfunc_wrapper": True,
}
_DAMAGE = (OSError, EOFError, pickle.UnpicklingError)


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and release the GIL, so that threads scale.

    Kernels use no `@`: Numba would load SciPy's BLAS for it, slowly, and too late to be held to one thread.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        _warn_of_no_cache()
    return cast(_Function, compiled)


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if a kernel has to be compiled within the block, so that the wait can be explained."""
    once = cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


class _Packer(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, compiled: object) -> tuple[object, ...]:
        # Loading an environment imports its module. Those of Numba's own routines hold nothing, and import SciPy.
        *rest, environments = super().reduce(compiled)
        return *rest, [
            one for one in environments if one.consts or not one.globals["__name__"].startswith("numba.")
        ]

    def rebuild(self, context: Any, reduced: tuple[Any, ...]) -> object:  # noqa: ANN401
        # Half of loading would go on the bitcode, which is needed only to compile a kernel that calls this one.
        (name, kind, (machine_code, bitcode)), function, *rest = reduced
        context.codegen()._engine._defined_symbols.add(function.llvm_cpython_wrapper_name)
        compiled = super().rebuild(context, ((name, kind, (machine_code, _no_bitcode())), function, *rest))
        compiled.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
        return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made quick to load, never stale, and never the reason for a failure."""

    _impl_class = _Packer

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import all that compiling needs. Running needs only its allocator.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except _DAMAGE:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(*_DAMAGE):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: object, codegen: object) -> object:
        # Numba watches only the kernel's own file, and its cache outlives an upgrade.
        built_in = repr(list(_built_in(self._py_func.__code__, self._py_func.__globals__)))
        return super()._index_key(signature, codegen), hashlib.sha256(built_in.encode()).hexdigest()


def _built_in(code: CodeType, names: dict[str, object]) -> Iterator[object]:
    """The code and constants that end up in a kernel, with those of the kernels that it calls."""
    yield code.co_code, code.co_names
    for value in (*code.co_consts, *map(names.get, code.co_names)):
        if isinstance(value, CodeType):
            yield from _built_in(value, names)
        elif isinstance(value, Dispatcher) and value.py_func.__code__ is not code:
            yield from _built_in(value.py_func.__code__, value.py_func.__globals__)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | tuple | np.generic):
            yield value


@cache
def _no_bitcode() -> bytes:
    return bytes(llvm.parse_assembly("").as_bitcode())


@cache
def _warn_of_no_cache() -> None:
    warnings.warn(
        "There is nowhere to keep compiled code, so every run waits for it. "
        "Set NUMBA_CACHE_DIR to a folder that can be written to.",
        RuntimeWarning,
        stacklevel=1,
    )
