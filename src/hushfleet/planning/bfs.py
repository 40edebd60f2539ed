"""Two ways to fill the same distance tables. Unsigned indices spare numba's test for negative ones.

They keep no parents and heed no blocked vertex, so they are apart from `maps.search`: these tables take most
of a first plan's time. `entrances[vertex]` lists the vertices that lead there.
Spare slots hold the number after the last vertex.
"""

import numpy as np

from hushfleet.kernels import bare_kernel, inlined
from hushfleet.maps import NO_VERTEX
from hushfleet.planning.primitives import fill
from hushfleet.planning.vocabulary import MAX_STEPS, Ints

UNREACHABLE = 2**16 - 1
SWEEP_WIDTH = 64  # goals that are swept together, in the lanes of the processor's vector registers
_TOO_FAR = MAX_STEPS + 1
_TILE = 64


@bare_kernel
def reverse_lanes(exits: Ints, entrances: Ints, counts: Ints) -> None:
    for vertex in range(len(exits)):
        for onto in exits[vertex]:
            if onto != NO_VERTEX:
                entrances[onto, counts[onto]] = vertex
                counts[onto] += 1


@bare_kernel
def flood(entrances: Ints, goals: Ints, distances: Ints, queue: Ints) -> None:
    """Breadth-first search from each goal. Taking a ring one direction at a time helps branch prediction."""
    one = np.uint64(1)
    for row in range(len(goals)):
        distance = distances[row]
        fill(distance, UNREACHABLE)
        distance[-1] = 0  # so that spare slots look visited
        distance[goals[row]], queue[0] = 0, goals[row]
        ring_start, tail, steps = np.uint64(0), one, 0
        while ring_start < tail and steps < MAX_STEPS:
            ring_end, steps = tail, steps + 1
            for slot in range(entrances.shape[1]):
                for place in range(ring_start, ring_end):
                    before = entrances[queue[place], slot]
                    if distance[before] == UNREACHABLE:
                        distance[before], queue[tail] = steps, before
                        tail += one
            ring_start = ring_end


@bare_kernel
def sweep(entrances: Ints, orders: Ints, goals: Ints, distances: Ints, block: Ints, sweeps: int) -> bool:
    """Relax a grid from each corner in turn, for many goals at once. False if it did not settle in time."""
    for vertex in range(len(block)):
        fill(block[vertex], _TOO_FAR)
    for lane in range(len(goals)):
        block[goals[lane], lane] = 0
    for turn in range(sweeps):
        if not _relax(entrances, orders[turn % len(orders)], block):
            _transpose(block, distances, len(goals))
            return True
    return False


@inlined
def _relax(entrances: Ints, order: Ints, block: Ints) -> bool:
    changes = np.uint16(0)
    for vertex in order:
        here, around = block[vertex], entrances[vertex]
        a, b, c, d = block[around[0]], block[around[1]], block[around[2]], block[around[3]]
        for lane in range(SWEEP_WIDTH):
            least = min(here[lane], np.uint16(min(a[lane], b[lane], c[lane], d[lane]) + 1))
            changes, here[lane] = np.uint16(changes | (least ^ here[lane])), least
    return bool(changes)


@inlined
def _transpose(block: Ints, distances: Ints, rows: int) -> None:
    for first in range(0, len(block), _TILE):
        for row in range(rows):
            distance = distances[row]
            for vertex in range(np.uint64(first), np.uint64(min(first + _TILE, len(block)))):
                distance[vertex] = UNREACHABLE if block[vertex, row] == _TOO_FAR else block[vertex, row]
