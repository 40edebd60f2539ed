"""Every robot's path over the next few steps. Between changes, the paths are free of conflicts.

A move's *regret* is what it costs, less what it takes off the cost to the robot's goal. It is zero along a
cheapest route. The planner seeks the least weighted sum of regrets.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.bfs import UNREACHABLE
from hushfleet.planning.cost_tables import NO_GOAL_ROW
from hushfleet.planning.vocabulary import FOREVER, NONE, Ints, Record, Records, record

LENGTH = 12  # moves in a path
COLUMNS = LENGTH + 2  # the present, and an empty step after the last
ROBOT = record("leg last_leg weight regret overdue forced cut")  # `forced`: its next vertex, or NONE
LEG = record("goal row")  # after a robot's goals comes a leg with none, and NO_GOAL_ROW
HELD_ROW = -1  # of a leg that is to stay for a step


class Window(NamedTuple):
    exits: Ints  # [vertices, slots + 1]: the last slot is to stay
    costs: Ints  # likewise
    costs_to: Ints  # [rows, vertices]
    robots: Records
    legs: Records
    paths: Ints  # [robots, COLUMNS]
    occupants: Ints  # [vertices, COLUMNS]
    barred: Ints  # [vertices]: the neighbour from which none but a forced robot may enter now, or NONE
    rules: Record  # `following`; `wait`, the cost of staying; `sight`, how many goals a robot heeds


@inlined
def leg_after(window: Window, leg: int, vertex: int) -> int:
    return leg + (window.legs[leg].goal == vertex)


@inlined
def row_of(window: Window, robot: int, leg: int) -> int:
    return window.legs[leg].row if leg <= window.robots[robot].last_leg else NO_GOAL_ROW


@inlined
def regret_of(window: Window, row: int, here: int, slot: int, time: int) -> int:
    """Later moves count for less, down to a half, since they will be planned again."""
    onto, wait = np.uint32(window.exits[here, slot]), window.rules.wait
    if row <= NO_GOAL_ROW:
        return 0 if onto == here else FOREVER if row == HELD_ROW else 1
    left = np.int64(window.costs_to[np.uint32(row), onto])
    if left == UNREACHABLE:
        return FOREVER
    cost = wait if onto == here else window.costs[here, slot]
    regret = cost + left - np.int64(window.costs_to[np.uint32(row), here])
    return (max(0, regret) * (2 * LENGTH - time) + LENGTH) // (2 * LENGTH)


@routine
def measure(window: Window, robot: int) -> int:
    """The regret of a robot's path."""
    path, leg, regret = window.paths[robot], window.robots[robot].leg, 0
    for time in range(LENGTH):
        slot = 0
        while window.exits[path[time], slot] != path[time + 1]:
            slot += 1
        regret += regret_of(window, row_of(window, robot, leg), path[time], slot, time)
        leg = leg_after(window, leg, path[time + 1])
    return min(regret, UNREACHABLE)


@inlined
def mark(window: Window, robot: int, occupant: int, first: int) -> None:
    """Write an occupant along a robot's path, from some time on."""
    for time in range(first, LENGTH + 1):
        window.occupants[np.uint32(window.paths[robot, time]), time] = occupant


@inlined
def in_the_way(window: Window, here: int, onto: int, time: int) -> tuple[int, int, int]:
    """The robots that conflict with a move that begins at `time`. Each may be NONE, or the mover itself."""
    there = window.occupants[np.uint32(onto)]
    before, during, after = np.int64(there[time]), np.int64(there[time + 1]), np.int64(there[time + 2])
    if not window.rules.following:
        return during, before, after  # type: ignore[return-value]
    swapping = before == window.occupants[np.uint32(here), time + 1]
    return during, before if swapping else NONE, NONE  # type: ignore[return-value]


@inlined
def may_start(window: Window, robot: int, onto: int) -> bool:
    """Whether a robot's first move is allowed, whatever the others' paths are."""
    here, forced = window.paths[robot, 0], window.robots[robot].forced
    if forced != NONE:
        return bool(onto == forced)
    clear = window.rules.following or window.occupants[onto, 0] == NONE
    return bool(onto == here or (clear and window.barred[onto] != here))


@routine
def enforce(window: Window, halted: Ints) -> None:
    """Make every first move an allowed one. Whoever is then in conflict stops short, and so on."""
    count = 0
    for robot in range(len(window.robots)):
        if not may_start(window, robot, window.paths[robot, 1]):
            count = _cut(window, halted, count, robot, 1)
    while count > 0:
        count -= 1
        robot = halted[count]
        entry, path = window.robots[robot], window.paths[robot]
        vertex = entry.forced if entry.cut == 1 and entry.forced != NONE else path[entry.cut - 1]
        for time in range(entry.cut, LENGTH + 1):
            if window.occupants[vertex, time] != NONE:
                count = _cut(window, halted, count, window.occupants[vertex, time], time)
            path[time], window.occupants[vertex, time] = vertex, robot
        entry.cut = 0


@inlined
def _cut(window: Window, halted: Ints, count: int, robot: int, first: int) -> int:
    """Take a path out from some time on, and list its robot once. Returns the length of the list."""
    entry = window.robots[robot]
    for time in range(first, entry.cut or LENGTH + 1):
        window.occupants[window.paths[robot, time], time] = NONE
    if not entry.cut:
        halted[count] = robot
        count += 1
    entry.cut = first
    return count


@routine
def advance(window: Window) -> None:
    """Take the first step. Paths grow by a wait at their far end."""
    for robot in range(len(window.robots)):
        mark(window, robot, NONE, 0)
    for robot in range(len(window.robots)):
        entry, path = window.robots[robot], window.paths[robot]
        for time in range(LENGTH):
            path[time] = path[time + 1]
        mark(window, robot, robot, 0)
        entry.leg, entry.forced = leg_after(window, entry.leg, path[0]), NONE
