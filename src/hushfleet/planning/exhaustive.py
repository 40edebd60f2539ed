"""A* over the team's joint moves: optimal for tight puzzles of a few robots, on which CBS flounders."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, inlined, routine
from hushfleet.planning.primitives import copy, lineage, mix, pop, push
from hushfleet.planning.team import EXHAUSTED, FOUND, SEARCHING, Team, leg_after, option, remaining, stranded
from hushfleet.planning.vocabulary import NONE, Ints, OutOfRoom, Record, Records, record, variables

NODE = record("parent cost estimate same_bucket")
# A robot's row in a state: its leg, whether it has parked for good, and its last vertices, newest first.
_LEG, _PARKED, _VERTEX = range(3)
_MAX_ROBOTS = 16
_MAX_PLACEMENTS = 2 * 10**7
_MAX_NUMBERS = 2**25
_BUCKETS = 2**19
_NODE_BITS, _DISTANCE_BITS = 23, 20
_NODE_MASK = 2**_NODE_BITS - 1


class Frontier(NamedTuple):
    progress: Record
    states: Ints  # [nodes, robots, row]
    nodes: Records
    buckets: Ints  # 1 + the newest node with each hash
    heap: Ints
    draft: Ints  # the state being put together
    slots: Ints  # [robots]: the move that each is trying


def is_small(team: Team) -> bool:
    robots = len(team.robots)
    return robots <= _MAX_ROBOTS and math.perm(len(team.exits), robots) <= _MAX_PLACEMENTS


class ExhaustiveSearch:
    """Can be run in instalments. `status` tells how it stands."""

    def __init__(self, team: Team, meter: Record) -> None:
        start = np.zeros((len(team.robots), _VERTEX + max(team.delay, 1)), np.int32)
        start[:, _LEG], start[:, _VERTEX:] = team.robots["first_leg"], team.robots["start"][:, None]
        room = min(_MAX_NUMBERS // start.size, _NODE_MASK)
        self._team, self._meter = team, meter
        self._frontier = Frontier(
            variables("nodes found"),
            np.empty((room, *start.shape), np.int32),
            np.empty(room, NODE),
            np.zeros(_BUCKETS, np.int32),
            np.empty(2 * room, np.int64),
            start,
            np.empty(len(start), np.int64),
        )
        self.status, self.lower_bound = SEARCHING, 0

    def run(self, until: int) -> bool:
        """Search until the meter reads `until`. True once the question is settled."""
        self.status, self.lower_bound = _search(self._team, self._frontier, self._meter, until)
        return self.status != SEARCHING

    def plan(self) -> Ints:
        chain = lineage(self._frontier.nodes, int(self._frontier.progress["found"]))
        return np.ascontiguousarray(self._frontier.states[chain, :, _VERTEX].T)


@bare_kernel
def _search(team: Team, frontier: Frontier, meter: Record, until: int) -> tuple[int, int]:
    if frontier.progress.nodes == 0:
        frontier.heap[0] = 0
        _reach(team, frontier, NONE, 0)
    while frontier.heap[0] > 0:
        bound = frontier.heap[1] >> (_NODE_BITS + _DISTANCE_BITS)
        if meter.work >= until:
            return SEARCHING, bound
        index = pop(frontier.heap) & _NODE_MASK
        node = frontier.nodes[index]
        if node.estimate == node.cost:
            frontier.progress.found = index
            return FOUND, bound
        if node.estimate == bound:  # otherwise it has since been reached more cheaply
            _expand(team, frontier, index, meter)
    return EXHAUSTED, 0


@routine
def _expand(team: Team, frontier: Frontier, index: int, meter: Record) -> None:
    """Try every joint move, by backtracking over the robots. After staying, the last choice is to park."""
    state, slots, park = frontier.states[index], frontier.slots, team.exits.shape[1] + 1
    robot, slots[0] = 0, NONE
    while robot >= 0:
        slots[robot] = max(slots[robot] + 1, park * state[robot, _PARKED])
        if slots[robot] > park:
            robot -= 1
        elif _draft_move(team, state, frontier.draft, robot, slots[robot]):
            meter.work += 1
            if robot + 1 < len(state):
                robot += 1
                slots[robot] = NONE
                continue
            cost = frontier.nodes[index].cost
            for slot in slots:
                cost += slot != park
            _reach(team, frontier, index, cost)


@inlined
def _draft_move(team: Team, state: Ints, draft: Ints, robot: int, slot: int) -> bool:
    """Write a robot's move into the draft, unless it conflicts with the past or with those already there."""
    here, leg, parks = state[robot, _VERTEX], state[robot, _LEG], slot > team.exits.shape[1]
    onto = option(team, here, slot)
    if onto == NONE or stranded(team, leg, onto) or (parks and remaining(team, leg, here) > 0):
        return False
    for other in range(len(state)):
        theirs = draft[other, _VERTEX]
        if other < robot and (theirs == onto or (theirs == here and state[other, _VERTEX] == onto)):
            return False
        for age in range(team.delay):
            if other != robot and state[other, _VERTEX + age] == onto:
                return False
    draft[robot, _LEG], draft[robot, _PARKED], draft[robot, _VERTEX] = leg_after(team, leg, onto), parks, onto
    for age in range(1, team.delay):
        draft[robot, _VERTEX + age] = state[robot, _VERTEX + age - 1]
    return True


@routine
def _reach(team: Team, frontier: Frontier, parent: int, cost: int) -> None:
    draft, code, distance = frontier.draft, 0, 0
    for robot in range(len(draft)):
        distance += remaining(team, draft[robot, _LEG], draft[robot, _VERTEX])
        for number in draft[robot]:
            code = mix(code, number)
    bucket = code % _BUCKETS
    index = frontier.buckets[bucket] - 1
    while index != NONE and not _same(frontier.states[index], draft):
        index = frontier.nodes[index].same_bucket
    if index == NONE:
        index = frontier.progress.nodes
        if index == len(frontier.nodes):
            raise OutOfRoom
        frontier.progress.nodes += 1
        frontier.nodes[index].same_bucket, frontier.buckets[bucket] = frontier.buckets[bucket] - 1, index + 1
        for robot in range(len(draft)):
            copy(draft[robot], frontier.states[index, robot])
    elif frontier.nodes[index].cost <= cost:
        return
    node = frontier.nodes[index]
    node.parent, node.cost, node.estimate = parent, cost, cost + distance
    push(frontier.heap, ((((cost + distance) << _DISTANCE_BITS) | distance) << _NODE_BITS) | index)


@inlined
def _same(these: Ints, those: Ints) -> bool:
    for robot in range(len(these)):
        for column in range(these.shape[1]):
            if these[robot, column] != those[robot, column]:
                return False
    return True
