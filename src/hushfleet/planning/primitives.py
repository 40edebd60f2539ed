"""Hashing, pseudo-random numbers and a priority queue, all in whole numbers and so alike on every machine."""

import numpy as np

from hushfleet.kernels import inlined, scrambled
from hushfleet.planning.vocabulary import Ints, OutOfRoom, Record, Records, variables

HASH_MASK = 2**62 - 1  # two hashes can be added without overflow


def new_meter() -> Record:
    """The work done so far, and the number of random draws."""
    return variables("work draws")


def lineage(nodes: Records, last: int) -> list[int]:
    """The nodes from the root of a search tree down to one of them."""
    chain, parents = [last], nodes["parent"]
    while chain[-1] != 0:
        chain.append(parents.item(chain[-1]))
    return chain[::-1]


@inlined
def mix(state: int, value: int) -> int:
    """Fold a value into a hash."""
    bits = np.uint64(state) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value) + np.uint64(1)
    return np.int64(scrambled(bits)) & HASH_MASK  # type: ignore[return-value]


@inlined
def draw(meter: Record, below: int) -> int:
    """The next pseudo-random number in `range(below)`."""
    meter.draws += 1
    return ((mix(meter.draws, 0) >> 32) * below) >> 30


@inlined
def push(heap: Ints, key: int) -> None:
    """Add to a binary min-heap whose size is kept in element 0."""
    hole = heap[0] + 1
    if hole == len(heap):
        raise OutOfRoom
    heap[0] = hole
    while hole > 1 and heap[hole >> 1] > key:
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = key


@inlined
def pop(heap: Ints) -> int:
    least, size = heap[1], heap[0] - 1
    key, hole = heap[size + 1], 1
    heap[0] = size
    while 2 * hole <= size:
        child = 2 * hole + (heap[2 * hole + 1] < heap[2 * hole])
        if heap[child] >= key:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = key
    return least


@inlined
def copy(source: Ints, target: Ints) -> None:
    for position in range(len(source)):
        target[position] = source[position]


@inlined
def fill(target: Ints, value: int) -> None:
    for position in range(len(target)):
        target[position] = value
