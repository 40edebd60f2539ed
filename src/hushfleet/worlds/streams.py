"""Random streams for kernels, one for each world of a batch. They are numpy's PCG64, draw for draw."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from hushfleet.kernels import inline_kernel

STATE_HIGH, STATE_LOW, INCREMENT_HIGH, INCREMENT_LOW = range(4)
_MULTIPLIER_HIGH = np.uint64(0x2360ED051FC65DA4)
_MULTIPLIER_LOW = np.uint64(0x4385DF649FCCF645)


def new_streams(batch: int) -> np.ndarray:
    return np.zeros((batch, 4), np.uint64)


def seed_streams(streams: np.ndarray, seed: int, purpose: tuple[int, ...] = ()) -> None:
    """With no purpose, stream i is that of `default_rng(seed + i)`. Each purpose gives unrelated streams."""
    for index in range(len(streams)):
        words = np.random.PCG64(np.random.SeedSequence(seed + index, spawn_key=purpose)).state["state"]
        streams[index] = (*divmod(words["state"], 2**64), *divmod(words["inc"], 2**64))


@intrinsic
def _high_product(_typing: Any, _left: Any, _right: Any) -> Any:
    """The upper half of the 128-bit product of two uint64."""

    def generate(_context: Any, builder: Any, _signature: Any, factors: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), generate


@inline_kernel
def uniform(streams: np.ndarray, world: int) -> float:
    """A draw from [0, 1)."""
    high, low = streams[world, STATE_HIGH], streams[world, STATE_LOW]
    product = low * _MULTIPLIER_LOW
    high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + _high_product(low, _MULTIPLIER_LOW)  # type: ignore[call-arg]
    low = product + streams[world, INCREMENT_LOW]
    high += streams[world, INCREMENT_HIGH] + np.uint64(low < product)
    streams[world, STATE_HIGH], streams[world, STATE_LOW] = high, low
    mixed, turn = high ^ low, high >> np.uint64(58)
    bits = (mixed >> turn) | (mixed << ((np.uint64(64) - turn) & np.uint64(63)))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline_kernel
def below(streams: np.ndarray, world: int, count: int) -> int:
    """A draw from 0 to `count - 1`."""
    return int(uniform(streams, world) * count)


@inline_kernel
def normal_pair(streams: np.ndarray, world: int) -> tuple[float, float]:
    radius = math.sqrt(-2 * math.log(1 - uniform(streams, world)))
    angle = 2 * math.pi * uniform(streams, world)
    return radius * math.cos(angle), radius * math.sin(angle)
