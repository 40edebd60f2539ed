"""How the search kernels are compiled, and the vocabulary that they share.

They allocate nothing: Python hands them named tuples of arrays. That lets them be compiled without
reference counting, which would otherwise cost two atomic operations for each array in each call.
"""

from typing import Any, TypeAlias, cast

import numba
import numpy as np
from numpy.typing import NDArray

from hushfleet.kernels import Function

Ints: TypeAlias = NDArray[Any]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

NONE = -1
FOREVER = 2**29  # a time or cost beyond any real one; three of them still fit in an int32
MAX_STEPS = 60_000
_BARE: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}


class OutOfRoom(Exception):
    """A search has filled one of its arrays. Their sizes are fixed, so this too is deterministic."""


def record(narrow: str, wide: str = "") -> np.dtype[Any]:
    """A record type with the named 32-bit and 64-bit integer fields."""
    fields = [(name, "i8") for name in wide.split()] + [(name, "i4") for name in narrow.split()]
    return np.dtype(fields, align=True)


def variables(names: str) -> Record:
    """Integers that kernels can change in place, all zero at first."""
    return np.zeros(1, record("", names))[0]


def entry(function: Function) -> Function:
    """A kernel that Python calls."""
    return _compile(function, cache=True, nogil=True)


def routine(function: Function) -> Function:
    """A kernel that only other kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A small routine of a hot loop. One that returns an array needs `inline_kernel` instead."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(error_model="numpy", **(_BARE | options))(function)
    if hasattr(dispatcher, "get_call_template"):
        # Otherwise numba compiles a routine again for each mix of constants, int32 and int64 passed to it.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: resolve(tuple(map(_widened, types)), named)
    return cast(Function, dispatcher)


def _widened(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)
