"""The vocabulary that the search kernels share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[Any]
type Records = NDArray[Any]
type Record = Any

NONE = -1
FOREVER = 2**29  # a time or cost beyond any real one; three of them still fit in an int32
MAX_STEPS = 60_000


class OutOfRoom(Exception):
    """A search has filled one of its arrays. Their sizes are fixed, so this too is deterministic."""


def record(narrow: str, wide: str = "") -> np.dtype[Any]:
    """A record type with the named 32-bit and 64-bit integer fields."""
    fields = [(name, "i8") for name in wide.split()] + [(name, "i4") for name in narrow.split()]
    return np.dtype(fields, align=True)


def variables(names: str) -> Record:
    """Integers that kernels can change in place, all zero at first."""
    return np.zeros(1, record("", names))[0]
