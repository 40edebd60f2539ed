"""One robot's path of least regret through the window. For a toll, it may run into other robots' paths."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined
from hushfleet.planning.lifelong.window import (
    COLUMNS,
    LENGTH,
    Window,
    in_the_way,
    leg_after,
    may_start,
    regret_of,
    row_of,
)
from hushfleet.planning.primitives import draw, fill
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints, Record, Records, record, variables

_NODE = record("vertex time leg regret victim parent next")
_MAX_COST = 511
_LEAST_TOLL, _TOLL_SPREAD = 96, 2  # in 256ths of a wait; in waits
_MAX_NODES = 2**14


class Finder(NamedTuple):
    query: Record  # `salt` varies the tolls; with `may_evict` off, no toll is low enough
    immovable: Ints  # [robots]: those whose paths must not be run into
    nodes: Records
    buckets: Ints  # the open nodes of each cost, newest first, so that the search goes deep
    seen: Ints  # [vertices, COLUMNS]: `query.stamp` less the least cost so far, and so never cleared


def new_finder(window: Window) -> Finder:
    return Finder(
        variables("salt may_evict stamp"),
        np.zeros(len(window.robots), np.bool_),
        np.empty(_MAX_NODES, _NODE),
        np.full(_MAX_COST + 1, NONE, np.int32),
        np.zeros((len(window.exits), COLUMNS), np.int64),
    )


@inlined
def _index(value: int) -> int:
    """An unsigned index spares numba's test for a negative one."""
    return np.uint32(value)  # type: ignore[return-value]


@inlined
def find(window: Window, finder: Finder, meter: Record, robot: int, bound: int) -> int:
    """Write the robot's new path and return its regret, or NONE if regret and tolls must exceed `bound`."""
    nodes, buckets, bound = finder.nodes, finder.buckets, max(0, min(bound, _MAX_COST))
    finder.query.stamp += _MAX_COST + 1
    stamp, slots, root = finder.query.stamp, window.exits.shape[1], nodes[0]
    root.vertex, root.leg = window.paths[robot, 0], window.robots[robot].leg
    root.time, root.regret, root.victim, root.next = 0, 0, robot, NONE
    buckets[0], made, cost, found = 0, 1, 0, NONE
    while cost <= bound and made + slots <= len(nodes):
        index = buckets[cost]
        if index == NONE:
            cost += 1
            continue
        node = nodes[_index(index)]
        buckets[cost] = node.next
        here, time, leg = _index(node.vertex), _index(node.time), _index(node.leg)
        if finder.seen[here, time] > stamp - cost:
            continue
        if time == LENGTH:
            found = index
            break
        meter.work += 1
        row, slot = row_of(window, robot, leg), draw(meter, slots)
        for _ in range(slots):
            slot = slot + 1 if slot + 1 < slots else 0
            onto = window.exits[here, _index(slot)]
            if onto == NONE or (time == 0 and not may_start(window, robot, onto)):
                continue
            regret = regret_of(window, row, here, _index(slot), time)
            if cost + regret > bound:
                continue
            tolls, victim = _tolls(window, finder, robot, node, onto)
            total = cost + regret + tolls
            if total <= bound and finder.seen[_index(onto), time + 1] < stamp - total:
                finder.seen[_index(onto), time + 1] = stamp - total
                child = nodes[made]
                child.vertex, child.time, child.leg = onto, time + 1, leg_after(window, leg, onto)
                child.regret, child.victim, child.parent = node.regret + regret, victim, index
                child.next, buckets[total] = buckets[total], made
                made += 1
    fill(buckets[cost : bound + 1], NONE)
    return NONE if found == NONE else _trace(nodes, found, window.paths[robot])


@inlined
def _tolls(window: Window, finder: Finder, robot: int, node: Record, onto: int) -> tuple[int, int]:
    """A guess at what the robots in the way would lose. It is random, so that each try takes another way."""
    total, victim = 0, node.victim
    for other in in_the_way(window, node.vertex, onto, _index(node.time)):
        if other != NONE and other != robot and other != victim:
            if finder.immovable[_index(other)] or not finder.query.may_evict:
                return FOREVER, NONE
            chance = ((other + 1) * finder.query.salt >> 13) & 255
            total += 1 + ((_LEAST_TOLL + _TOLL_SPREAD * chance) * window.rules.wait >> 8)
            victim = other
    return total, victim


@inlined
def _trace(nodes: Records, last: int, path: Ints) -> int:
    index = last
    for time in range(LENGTH, 0, -1):
        path[time], index = nodes[index].vertex, nodes[index].parent
    return nodes[last].regret
