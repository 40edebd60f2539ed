"""The least that robots must add to their costs in all, given what each conflicting pair must add.

That is a minimum edge-weighted vertex cover, solved for each connected group by branch and bound.
"""

from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inlined, routine
from hushfleet.planning.vocabulary import NONE, Ints, Record, Records, record

MEMBER = record("robot share most spare")
_MAX_MEMBERS = 40
_MAX_BRANCHES = 4000


class Cover(NamedTuple):
    place_of: Ints  # [robots]: each one's place in its group, or NONE
    members: Records
    weights: Ints  # [members, members]


def new_cover(robots: int) -> Cover:
    return Cover(
        np.empty(robots, np.int64), np.empty(robots, MEMBER), np.empty((_MAX_MEMBERS, _MAX_MEMBERS), np.int64)
    )


@routine
def least_cover(cover: Cover, pairs: Records, meter: Record) -> int:
    """A lower bound, which is exact unless a group is very large. Uses up the pairs' weights."""
    for pair in pairs:
        cover.place_of[pair.one] = cover.place_of[pair.other] = NONE
    total = 0
    for pair in pairs:
        if pair.weight > 0 and cover.place_of[pair.one] == NONE:
            total += _cover_group(cover, _gather(cover, pairs, pair.one), meter)
    return total


@inlined
def _gather(cover: Cover, pairs: Records, robot: int) -> int:
    """Collect the robots linked to one, and their weights. Leaving pairs out only weakens the bound."""
    cover.members[0].robot, cover.place_of[robot] = robot, 0
    cover.weights[0, 0], size, place = 0, 1, 0
    while place < size:
        robot = cover.members[place].robot
        for pair in pairs:
            if pair.weight == 0 or (pair.one != robot and pair.other != robot):
                continue
            partner = pair.one + pair.other - robot
            if cover.place_of[partner] == NONE and size < _MAX_MEMBERS:
                cover.members[size].robot, cover.place_of[partner] = partner, size
                for earlier in range(size + 1):
                    cover.weights[size, earlier] = cover.weights[earlier, size] = 0
                size += 1
            if cover.place_of[partner] != NONE:
                cover.weights[place, cover.place_of[partner]] = cover.weights[
                    cover.place_of[partner], place
                ] = pair.weight
            pair.weight = 0
        place += 1
    return size


@routine
def _cover_group(cover: Cover, size: int, meter: Record) -> int:
    members = cover.members
    floor = _bound_rest(cover, 0, size)
    best, spent, place, entering = 2**40, 0, 0, True
    for _ in range(_MAX_BRANCHES):
        if place < 0 or best == floor:
            return best
        if entering:
            meter.work += 1 + size * size // 64
            if spent + _bound_rest(cover, place, size) >= best or place == size:
                best = min(best, spent) if place == size else best
                place, entering = place - 1, False
                continue
            member = members[place]
            member.share = member.most = _owed(cover, place, place)
            for later in range(place + 1, size):
                member.most = max(member.most, cover.weights[place, later])
            spent, place = spent + member.share, place + 1
        elif members[place].share < members[place].most:
            members[place].share += 1
            spent, place, entering = spent + 1, place + 1, True
        else:
            spent, place = spent - members[place].share, place - 1
    return floor


@inlined
def _owed(cover: Cover, place: int, settled: int) -> int:
    """What a member must add, given the shares of the first `settled` members."""
    owed = 0
    for earlier in range(settled):
        owed = max(owed, cover.weights[place, earlier] - cover.members[earlier].share)
    return owed


@routine
def _bound_rest(cover: Cover, settled: int, size: int) -> int:
    """What the unsettled members owe, plus what is still uncovered on a greedy matching between them."""
    members, total = cover.members, 0
    for place in range(settled, size):
        members[place].spare = _owed(cover, place, settled)
        total += members[place].spare
    for place in range(size - 1, settled, -1):
        if members[place].spare == NONE:
            continue
        most, match = 0, NONE
        for other in range(settled, place):
            uncovered = cover.weights[place, other] - members[place].spare - members[other].spare
            if members[other].spare != NONE and uncovered > most:
                most, match = uncovered, other
        if match != NONE:
            total, members[match].spare = total + most, NONE
    return total
