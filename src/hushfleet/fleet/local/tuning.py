"""The numbers in the local rules. Costs are in tenths of a move, and times in steps."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # What a move against the usual direction adds, where every tenth place has a robot on it.
    wrong_in_corridor: int = 13
    wrong_in_short: int = 39
    wrong_in_open: int = 19
    head_start: int = 257  # how much further than another a robot that goes the usual way backs out
    # What a robot in sight adds to a route.
    emerging: int = 34  # it comes out of a corridor that the route enters
    oncoming: int = 39  # it comes the other way, where there is room to pass
    standing: int = 22
    leading: int = 3
    rival: int = 11  # it signals the same vertex
    # What other choices add.
    holding: int = 8
    dithering: int = 14  # a move that the route then undoes
    queueing: int = 5  # for each step that the robot has waited
    switching: int = 56
    # What a robot remembers of a lane, and for how long.
    yield_toll: int = 83
    yield_steps: int = 14
    refusal_toll: int = 347
    refusal_steps: int = 44
    patience: int = 1  # of a robot that has the right of way
