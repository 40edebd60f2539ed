"""What robots see, by name. The flat observations that learners get hold the same."""

import numpy as np

from hushfleet.kernels import inline_kernel, kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View
from hushfleet.worlds.warehouse import rules

_VISIBLE, _CLOSED, _ROBOTS, _TARGETS = range(4)
_OWN = 4  # a robot's vertex, target, goal and goal number come before the lengths of its lists


def views_of(values: np.ndarray, exits: np.ndarray) -> list[View]:
    """From flat observations [robots, size]."""
    numbers = np.zeros((len(values), _OWN + _TARGETS), np.int32)
    lists = np.empty((_TARGETS + 1, len(values), (values.shape[1] - rules.SIGHTINGS) // 2), np.int32)
    sort_out(values, exits, numbers, lists)
    visible, closed, robots, targets = lists
    return [
        View(
            here, target, goal, number, visible[i, :seen], closed[i, :shut], robots[i, :met], targets[i, :met]
        )
        for i, (here, target, goal, number, seen, shut, met) in enumerate(numbers.tolist())
    ]


@inline_kernel
def _signalled(exits: np.ndarray, vertex: int, signal: int) -> int:
    return NO_VERTEX if signal == rules.NO_SIGNAL else exits[vertex, signal - 1]


@kernel
def sort_out(values: np.ndarray, exits: np.ndarray, numbers: np.ndarray, lists: np.ndarray) -> None:
    slots = lists.shape[2]
    for robot in range(len(values)):
        own, lengths = values[robot], numbers[robot, _OWN:]
        here = int(own[rules.VERTEX])
        numbers[robot, 0], numbers[robot, 1] = here, _signalled(exits, here, int(own[rules.SIGNAL]))
        numbers[robot, 2], numbers[robot, 3] = own[rules.GOAL], own[rules.GOAL_NUMBER]
        for slot in range(slots):
            vertex, content = int(own[rules.SIGHTINGS + slot]), int(own[rules.SIGHTINGS + slots + slot])
            if vertex == NO_VERTEX:
                break
            lists[_VISIBLE, robot, slot], lengths[_VISIBLE] = vertex, slot + 1
            if content >= rules.ROBOT:
                lists[_TARGETS, robot, lengths[_ROBOTS]] = _signalled(exits, vertex, content - rules.ROBOT)
            if content != rules.OPEN:
                kind = _CLOSED if content == rules.CLOSED else _ROBOTS
                lists[kind, robot, lengths[kind]] = vertex
                lengths[kind] += 1
