"""One step for the whole team, by priority inheritance with backtracking (PIBT).

After Okumura et al. (2022), with the swap rule of Okumura (2023) for robots that meet in a corridor.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.primitives import draw
from hushfleet.planning.team import Team, degree, leg_after, option, remaining, stranded
from hushfleet.planning.vocabulary import NONE, Ints, Record, Records, record

POSE = record("vertex leg ranked")  # `ranked`: in entry i, the robot with the i-th highest priority
MOVER = record("vertex leg onto pusher partner options tried")
SPOT = record("occupant claimant")
_TIE_BITS, _SLOT_BITS = 10, 6
_MAX_CORRIDOR = 256


class Stepper(NamedTuple):
    movers: Records  # [robots]
    spots: Records  # [vertices]
    choices: Ints  # [robots, slots + 1]: each robot's options, best first
    seniority: Ints  # robots by falling length of their shortest path


def new_stepper(team: Team) -> Stepper:
    robots, (vertices, slots) = len(team.robots), team.exits.shape
    return Stepper(
        np.zeros(robots, MOVER),
        np.full(2 * vertices, NONE, np.int32).view(SPOT),
        np.empty((robots, slots + 1), np.int64),
        np.argsort(-team.robots["shortest"], kind="stable"),
    )


def first_poses(team: Team, stepper: Stepper, poses: Records) -> None:
    poses["vertex"], poses["leg"] = team.robots["start"], team.robots["first_leg"]
    poses["ranked"] = stepper.seniority


@routine
def begin_step(stepper: Stepper, poses: Records) -> None:
    for mover in stepper.movers:
        stepper.spots[mover.vertex].occupant = NONE
        if mover.onto != NONE:
            stepper.spots[mover.onto].claimant = NONE
    for robot in range(len(poses)):
        mover = stepper.movers[robot]
        mover.vertex, mover.leg, mover.onto = poses[robot].vertex, poses[robot].leg, NONE
        stepper.spots[mover.vertex].occupant = robot


@inlined
def claim(team: Team, stepper: Stepper, robot: int, onto: int) -> bool:
    """Give a robot its next vertex, unless that is taken or the move closes a forbidden ring of moves."""
    if stepper.spots[onto].claimant != NONE:
        return False
    ahead = stepper.spots[onto].occupant
    while ahead != NONE and ahead != robot and stepper.movers[ahead].onto != NONE:
        ahead = stepper.spots[stepper.movers[ahead].onto].occupant
        if ahead == robot:
            return False
        if team.delay == 0:  # only a ring of two is forbidden; longer ones cannot be spaced out in time
            break
    stepper.spots[onto].claimant, stepper.movers[robot].onto = robot, onto
    return True


@routine
def finish_step(team: Team, stepper: Stepper, poses: Records, after: Records, meter: Record) -> int:
    """Move every robot that has no claim yet. Returns how many are then unfinished, or NONE on failure."""
    for rank in range(len(poses)):
        robot = poses[rank].ranked
        if stepper.movers[robot].onto == NONE and not _move(team, stepper, robot, meter):
            return NONE
    unfinished = 0
    for rank in range(len(poses)):
        robot = poses[rank].ranked
        mover = stepper.movers[robot]
        after[robot].vertex, after[robot].leg = mover.onto, leg_after(team, mover.leg, mover.onto)
        if not _finished(team, after[robot]):
            after[unfinished].ranked = robot
            unfinished += 1
    rank = unfinished
    for robot in stepper.seniority:
        if _finished(team, after[robot]):
            after[rank].ranked = robot
            rank += 1
    return unfinished


@inlined
def _finished(team: Team, robot: Record) -> bool:
    return team.legs[robot.leg].goal == robot.vertex


@inlined
def _move(team: Team, stepper: Stepper, first: int, meter: Record) -> bool:
    """Find a robot a vertex, pushing aside whoever stands there. The chain of pushers is the call stack."""
    robot, pusher = first, NONE
    while True:
        mover = stepper.movers[robot]
        if mover.onto == NONE:
            mover.pusher = pusher
            _rank_options(team, stepper, robot, meter)
        claimed = False
        while mover.tried < mover.options and not claimed:
            mover.onto = NONE
            claimed = claim(team, stepper, robot, stepper.choices[robot, mover.tried])
            mover.tried += 1
        if claimed:
            occupant = stepper.spots[mover.onto].occupant
            if occupant == NONE or stepper.movers[occupant].onto != NONE:
                _pull_partners(team, stepper, robot)
                return True
            robot, pusher = occupant, robot
        elif robot == first:
            return False
        else:
            mover.onto, stepper.spots[mover.vertex].claimant = mover.vertex, robot
            robot = mover.pusher


@inlined
def _pull_partners(team: Team, stepper: Stepper, robot: int) -> None:
    while robot != NONE:
        mover = stepper.movers[robot]
        partner = mover.partner
        waiting = partner != NONE and mover.tried == 1 and stepper.movers[partner].onto == NONE
        if waiting and _has_lane(team, stepper.movers[partner].vertex, mover.vertex):
            claim(team, stepper, partner, mover.vertex)
        robot = mover.pusher


@inlined
def _has_lane(team: Team, origin: int, onto: int) -> bool:
    found = False
    for slot in range(team.exits.shape[1]):
        found |= team.exits[origin, slot] == onto
    return found


@inlined
def _rank_options(team: Team, stepper: Stepper, robot: int, meter: Record) -> None:
    """Nearest the goal first, then out of the pusher's way, then at random; reversed to let a partner by."""
    mover, choices = stepper.movers[robot], stepper.choices[robot]
    mover.tried, mover.options, mover.partner = 0, 1, NONE
    meter.work += 1
    if mover.pusher == NONE and _finished(team, mover) and stepper.spots[mover.vertex].claimant == NONE:
        choices[0] = mover.vertex
        return
    count = 0
    for slot in range(len(choices)):
        onto = option(team, mover.vertex, slot)
        if onto == NONE or stranded(team, mover.leg, onto):
            continue
        key = 4 * remaining(team, mover.leg, onto) + (stepper.spots[onto].occupant != NONE)
        if mover.pusher != NONE:
            leg = stepper.movers[mover.pusher].leg
            key += 2 * (remaining(team, leg, onto) < remaining(team, leg, mover.vertex))
        key = (((key << _TIE_BITS) | draw(meter, 1 << _TIE_BITS)) << _SLOT_BITS) | slot
        place = count
        while place > 0 and choices[place - 1] > key:
            choices[place] = choices[place - 1]
            place -= 1
        choices[place] = key
        count += 1
    for place in range(count):
        choices[place] = option(team, mover.vertex, choices[place] & ((1 << _SLOT_BITS) - 1))
    mover.options, mover.partner = count, _swap_partner(team, stepper, robot, choices[0], meter)
    if mover.partner != NONE:
        for place in range(count // 2):
            choices[place], choices[count - 1 - place] = choices[count - 1 - place], choices[place]


@inlined
def _swap_partner(team: Team, stepper: Stepper, robot: int, wanted: int, meter: Record) -> int:
    """The robot, ahead or behind, that can only get past if this one backs out to a junction."""
    mover = stepper.movers[robot]
    here = mover.vertex
    if wanted == here:
        return NONE
    for slot in range(team.exits.shape[1]):
        beside = team.exits[here, slot]
        other = stepper.spots[beside].occupant if beside != NONE else NONE
        if other == NONE or (beside == wanted and stepper.movers[other].onto != NONE):
            continue
        behind, ahead = (robot, other) if beside == wanted else (other, robot)
        must_pass = _must_pass(team, stepper, behind, ahead, here, wanted, meter)
        if must_pass and _junction_behind(team, stepper, wanted, here, meter):
            return other
    return NONE


@routine
def _must_pass(
    team: Team, stepper: Stepper, behind: int, ahead: int, rear: int, front: int, meter: Record
) -> bool:
    """Push one robot along in front of the other: does it end up wanting back, with no room to step aside?"""
    pushing, pushed = stepper.movers[behind].leg, stepper.movers[ahead].leg
    while remaining(team, pushing, front) < remaining(team, pushing, rear):
        ways, onward = _ways_on(team, stepper, rear, front)
        if ways > 1:
            return False
        if ways == 0:
            break
        rear, front = front, onward
        meter.work += 1
    wants_on = rear == team.legs[pushing].goal or remaining(team, pushing, front) < remaining(
        team, pushing, rear
    )
    return wants_on and remaining(team, pushed, rear) < remaining(team, pushed, front)


@routine
def _junction_behind(team: Team, stepper: Stepper, rear: int, front: int, meter: Record) -> bool:
    for _ in range(_MAX_CORRIDOR):
        ways, onward = _ways_on(team, stepper, rear, front)
        if ways != 1:
            return ways > 1
        rear, front = front, onward
        meter.work += 1
    return False


@inlined
def _ways_on(team: Team, stepper: Stepper, rear: int, front: int) -> tuple[int, int]:
    """How many exits lead on, and one of them. A dead end in which a robot has finished does not count."""
    ways, onward = 0, NONE
    for slot in range(team.exits.shape[1]):
        onto = team.exits[front, slot]
        if onto == NONE or onto == rear:  # noqa: SIM109
            continue
        occupant = stepper.spots[onto].occupant
        if occupant == NONE or not _finished(team, stepper.movers[occupant]) or degree(team, onto) > 1:
            ways, onward = ways + 1, onto
    return ways, onward
