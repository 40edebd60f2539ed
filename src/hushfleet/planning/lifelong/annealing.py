"""Improving the window by chains of evictions, under simulated annealing.

A delayed robot takes a better path. The robots that it runs into lose theirs, and each finds another in the
same way, but never at the cost of one that is in the chain already. The chain is kept if it pays as a whole.
It is priority inheritance over several steps, with paths that are searched for.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.lifelong.search import Finder, find, new_finder
from hushfleet.planning.lifelong.window import COLUMNS, LENGTH, Window, in_the_way, mark, measure
from hushfleet.planning.primitives import copy, draw
from hushfleet.planning.vocabulary import NONE, Ints, Record, Records, record, variables

_MEMBER = record("robot regret")
_LONGEST = 40  # a chain of so many robots evicts no more
_HEAT = 4  # half of what a wait costs the lightest robot
_ROOM = _LONGEST + 3 * LENGTH  # the last path to evict may run into three robots at each step


class Chain(NamedTuple):
    state: Record
    members: Records  # with their regrets before the chain
    old_paths: Ints
    finder: Finder


def new_chain(window: Window) -> Chain:
    members, old_paths = np.empty(_ROOM, _MEMBER), np.empty((_ROOM, COLUMNS), np.int32)
    return Chain(variables("size"), members, old_paths, new_finder(window))


@routine
def straighten(window: Window, chain: Chain, meter: Record) -> int:
    """Give each robot the best path that disturbs no other. Returns how many still have regrets."""
    delayed = 0
    for robot in range(len(window.robots)):
        entry = window.robots[robot]
        entry.regret = measure(window, robot)
        if entry.regret:
            _try_chain(window, chain, meter, robot, 0, 1)
        delayed += entry.regret > 0
    return delayed


@routine
def anneal(window: Window, chain: Chain, meter: Record, work: int) -> None:
    """At first a chain may lose as much as half a wait, and in the end nothing."""
    until, wait = meter.work + work, window.rules.wait
    while meter.work < until:
        meter.work += 1
        robot = draw(meter, len(window.robots))
        entry = window.robots[robot]
        if entry.regret > draw(meter, 2 * wait):
            heat = _HEAT * wait * (until - meter.work) // work
            _try_chain(window, chain, meter, robot, draw(meter, heat + 1), 2 + draw(meter, _LONGEST - 1))


@routine
def _try_chain(window: Window, chain: Chain, meter: Record, first: int, slack: int, longest: int) -> None:
    """`slack` is how much weighted regret may still be added."""
    state, finder = chain.state, chain.finder
    state.size, finder.query.salt = 0, draw(meter, 2**29)
    slack += _evict(window, chain, first)
    placed = 0
    while placed < state.size:
        robot = chain.members[placed].robot
        entry, path = window.robots[robot], window.paths[robot]
        finder.query.may_evict = state.size < longest
        # Those that it evicts may gain too, so the search looks a little beyond the slack.
        entry.regret = find(window, finder, meter, robot, slack // entry.weight + window.rules.wait // 2)
        if entry.regret == NONE:
            break
        slack -= entry.weight * entry.regret
        for time in range(LENGTH):
            for other in in_the_way(window, path[time], path[time + 1], time):
                if other != NONE and not finder.immovable[other]:
                    slack += _evict(window, chain, other)
        mark(window, robot, robot, 1)
        placed += 1
    if placed < state.size or slack < 0:
        _undo(window, chain, placed)
    for member in chain.members[: state.size]:
        finder.immovable[member.robot] = False
    meter.work += 2 * state.size


@inlined
def _evict(window: Window, chain: Chain, robot: int) -> int:
    """Add a robot to the chain and take its path out. Returns that path's weighted regret."""
    member, entry = chain.members[chain.state.size], window.robots[robot]
    member.robot, member.regret, chain.finder.immovable[robot] = robot, entry.regret, True
    copy(window.paths[robot], chain.old_paths[chain.state.size])
    mark(window, robot, NONE, 1)
    chain.state.size += 1
    return entry.weight * entry.regret


@inlined
def _undo(window: Window, chain: Chain, placed: int) -> None:
    for member in chain.members[:placed]:
        mark(window, member.robot, NONE, 1)
    for place in range(chain.state.size):
        robot = chain.members[place].robot
        copy(chain.old_paths[place], window.paths[robot])
        window.robots[robot].regret = chain.members[place].regret
        mark(window, robot, robot, 1)
