"""What a robot's own sensors say, and the right-of-way rule that needs nothing else."""

from typing import NamedTuple

import numpy as np

from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.warehouse import rules

RIVAL_REACH = 2  # a rival for the next vertex is at most this many moves away


class View(NamedTuple):
    vertex: int
    target: int  # the vertex that the robot is signalling, or NO_VERTEX
    goal: int
    goal_number: int
    elapsed: int  # steps since the episode began
    visible: list[int]
    closed: list[int]
    robots: dict[int, int]  # from the vertex of each robot in sight to the one that it is signalling


def read_view(values: np.ndarray, exits: list[list[int]]) -> View:
    numbers = values.astype(np.int64).tolist()
    middle = (rules.SIGHTINGS + len(numbers)) // 2
    visible, contents = numbers[rules.SIGHTINGS : middle], numbers[middle:]
    closed, robots = [], {}
    if any(contents):
        for vertex, content in zip(visible, contents, strict=True):
            if content == rules.CLOSED:
                closed.append(vertex)
            elif content != rules.OPEN:
                robots[vertex] = _signalled(exits[vertex], content - rules.ROBOT)
    here = numbers[rules.VERTEX]
    target = _signalled(exits[here], numbers[rules.SIGNAL])
    goal, number, elapsed = numbers[rules.GOAL], numbers[rules.GOAL_NUMBER], numbers[rules.ELAPSED]
    return View(here, target, goal, number, elapsed, visible, closed, robots)


def _signalled(exits: list[int], signal: int) -> int:
    return NO_VERTEX if signal == rules.NO_SIGNAL else exits[signal - 1]


def may_go(view: View) -> bool:
    """Enter only a vertex that is open and empty, and that no robot on a lower-numbered vertex is signalling.

    A robot can move only where it signals, and rivals for a vertex see each other, so at most one enters.
    That holds whatever anyone believes and whoever slips. Blueprints have no following, so the rule never
    stops a robot while all are on theirs.
    """
    target = view.target
    if target == NO_VERTEX or target in view.closed or target in view.robots:
        return False
    return not any(wanted == target and vertex < view.vertex for vertex, wanted in view.robots.items())


def signal_towards(exits: list[int], vertex: int) -> int:
    return exits.index(vertex) + 1
