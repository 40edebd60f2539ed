"""A complete search over the team's joint positions, with PIBT proposing each step (LaCAM, Okumura 2023)."""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import bare_kernel, routine
from hushfleet.planning.pibt import POSE, Stepper, begin_step, claim, finish_step, first_poses, new_stepper
from hushfleet.planning.primitives import draw, lineage, mix
from hushfleet.planning.team import EXHAUSTED, FOUND, SEARCHING, Team, option, stranded
from hushfleet.planning.vocabulary import NONE, Ints, OutOfRoom, Record, Records, record, variables

# A node's next attempt dictates the moves of its first `depth` robots, as the digits of `attempt`.
NODE = record("parent depth same_bucket", wide="attempt hash")
_MAX_POSES = 2**25
_MAX_NODES = 2**22
_BUCKETS = 2**18
_RESTART_ODDS = 1000


class Frontier(NamedTuple):
    state: Record
    poses: Records  # [nodes, robots]
    nodes: Records
    buckets: Ints  # 1 + the newest node with each hash
    stack: Ints


class JointSearch:
    """Can be run in instalments. `status` tells how it stands."""

    def __init__(self, team: Team, meter: Record) -> None:
        room = min(_MAX_NODES, _MAX_POSES // len(team.robots))
        self._team, self._meter, self._stepper = team, meter, new_stepper(team)
        self._frontier = Frontier(
            variables("nodes stacked"),
            np.empty((room, len(team.robots)), POSE),
            np.empty(room, NODE),
            np.zeros(_BUCKETS, np.int32),
            np.empty(2 * room, np.int32),
        )
        first_poses(team, self._stepper, self._frontier.poses[0])
        self.status = SEARCHING

    def run(self, until: int) -> bool:
        """Search until the meter reads `until`. True once the question is settled."""
        self.status = _search(self._team, self._stepper, self._frontier, self._meter, until)
        return self.status != SEARCHING

    def plan(self) -> Ints:
        chain = lineage(self._frontier.nodes, int(self._frontier.state["nodes"]) - 1)
        return np.ascontiguousarray(self._frontier.poses["vertex"][chain].T)


def roll_out(team: Team, steps: int, meter: Record) -> Ints:
    """Some steps of PIBT alone, which is always free of conflicts but may not reach the goals."""
    stepper, poses = new_stepper(team), np.empty((steps + 1, len(team.robots)), POSE)
    first_poses(team, stepper, poses[0])
    _roll_out(team, stepper, poses, meter)
    return np.ascontiguousarray(poses["vertex"].T)


@bare_kernel
def _roll_out(team: Team, stepper: Stepper, poses: Records, meter: Record) -> None:
    for step in range(1, len(poses)):
        begin_step(stepper, poses[step - 1])
        finish_step(team, stepper, poses[step - 1], poses[step], meter)


@bare_kernel
def _search(team: Team, stepper: Stepper, frontier: Frontier, meter: Record, until: int) -> int:
    state, robots = frontier.state, len(team.robots)
    if state.nodes == 0:
        _visit(frontier, NONE, meter)
    while meter.work < until:
        if state.stacked == 0:
            return EXHAUSTED
        index = frontier.stack[state.stacked - 1]
        if frontier.nodes[index].depth > robots:
            state.stacked -= 1
            continue
        if state.nodes == len(frontier.nodes):
            raise OutOfRoom
        meter.work += 1 + robots // 4
        poses = frontier.poses[index]
        begin_step(stepper, poses)
        if _dictate(team, stepper, frontier.nodes[index], poses):
            unfinished = finish_step(team, stepper, poses, frontier.poses[state.nodes], meter)
            if unfinished == 0:
                frontier.nodes[state.nodes].parent = index
                state.nodes += 1
                return FOUND
            if unfinished != NONE:
                _visit(frontier, index, meter)
    return SEARCHING


@routine
def _dictate(team: Team, stepper: Stepper, node: Record, poses: Records) -> bool:
    """Make the claims of a node's next attempt. In time this tries every joint move: hence completeness."""
    digits, possible, last, slots = node.attempt, True, True, team.exits.shape[1] + 1
    for rank in range(node.depth):
        robot = poses[rank].ranked
        pose, options, shift = poses[robot], stepper.choices[robot], mix(node.hash, rank)
        count = 0
        for slot in range(slots):
            onto = option(team, pose.vertex, (slot + shift) % slots)
            if onto != NONE and not stranded(team, pose.leg, onto):
                options[count] = onto
                count += 1
        digits, digit = divmod(digits, count)
        last &= digit == count - 1
        possible = possible and claim(team, stepper, robot, options[digit])
    node.depth, node.attempt = node.depth + last, 0 if last else node.attempt + 1
    return possible


@routine
def _visit(frontier: Frontier, parent: int, meter: Record) -> None:
    """Go on from the poses in the first unused row: as a new node, or from the node that has them already."""
    state = frontier.state
    poses, code = frontier.poses[state.nodes], 0
    for pose in poses:
        code = mix(code, (pose.leg << 32) | pose.vertex)
    bucket = code % _BUCKETS
    index = frontier.buckets[bucket] - 1
    while index != NONE and not (frontier.nodes[index].hash == code and _same(frontier.poses[index], poses)):
        index = frontier.nodes[index].same_bucket
    if index == NONE:
        index, node = state.nodes, frontier.nodes[state.nodes]
        node.parent, node.depth, node.attempt, node.hash = parent, 0, 0, code
        node.same_bucket, frontier.buckets[bucket] = frontier.buckets[bucket] - 1, index + 1
        state.nodes += 1
    elif state.stacked >= len(frontier.nodes):  # the rest of the stack is kept for new nodes
        return
    elif draw(meter, _RESTART_ODDS) == 0:
        index = 0
    frontier.stack[state.stacked] = index
    state.stacked += 1


@routine
def _same(these: Records, those: Records) -> bool:
    same = True
    for robot in range(len(these)):
        same &= these[robot].vertex == those[robot].vertex and these[robot].leg == those[robot].leg
    return same
