"""How every numba kernel is compiled: once, to a disk cache, and never silently.

Most kernels allocate nothing, since Python hands them named tuples of arrays. Those are bare: compiled
without reference counting, which would otherwise cost two atomic operations for each array in each call.
"""

import sys
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core import event


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function. Division by zero is not checked, and the GIL is released while it runs."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper into its callers, which spares a hot loop the cost of passing arrays."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def bare_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A bare kernel that Python calls."""
    return _bare(function, cache=True, nogil=True)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A bare kernel that only other kernels call."""
    return _bare(function, no_cpython_wrapper=True)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A small routine of a hot loop. One that returns an array needs `inline_kernel` instead."""
    return _bare(function, no_cpython_wrapper=True, forceinline=True)


def _bare[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    options |= {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
    dispatcher = numba.njit(**options)(function)
    if hasattr(dispatcher, "get_call_template"):
        # Otherwise numba compiles a routine again for each mix of constants, int32 and int64 passed to it.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: resolve(tuple(map(_widened, types)), named)
    return cast(Function, dispatcher)


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


@inline_kernel
def scrambled(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("hushfleet."):
            self.said = True
            print("hushfleet: compiling kernels; this happens once.", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
