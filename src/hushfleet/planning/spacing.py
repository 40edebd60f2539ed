"""Spreading a plan out in time, so that robots keep a gap of some steps between them."""

import numpy as np

from hushfleet.kernels import bare_kernel
from hushfleet.planning.vocabulary import MAX_STEPS, NONE, Ints, OutOfRoom


def space_out(plan: Ints, vertices: int, delay: int, horizon: int | None) -> Ints:
    """The earliest timing that keeps the order in which robots pass each vertex, cut off at any horizon.

    The plan must have no step in which robots move round a closed ring.
    """
    robots = len(plan)
    times = np.zeros(plan.shape, np.int64)
    occupants = np.full(vertices, NONE, np.int32)
    occupants[plan[:, 0]] = np.arange(robots)
    _time_moves(plan, delay, times, occupants, np.zeros(vertices, np.int64), np.empty(robots, np.int64))
    steps = int(times.max()) if horizon is None else horizon
    if steps > MAX_STEPS:
        raise OutOfRoom
    clock = np.arange(steps + 1)
    return np.array(
        [row[np.searchsorted(when, clock, "right") - 1] for row, when in zip(plan, times, strict=True)]
    )


@bare_kernel
def _time_moves(plan: Ints, delay: int, times: Ints, occupants: Ints, free_from: Ints, train: Ints) -> None:
    for step in range(1, plan.shape[1]):
        for last in range(len(plan)):
            times[last, step] = max(times[last, step], times[last, step - 1])
            # Robots that follow one another form a train, whose head has to be timed first.
            length, robot = 0, last
            while robot != NONE and occupants[plan[robot, step]] != robot:
                train[length] = robot
                length, robot = length + 1, occupants[plan[robot, step]]
            for place in range(length - 1, -1, -1):
                robot = train[place]
                origin, onto = plan[robot, step - 1], plan[robot, step]
                times[robot, step] = max(times[robot, step - 1] + 1, free_from[onto])
                occupants[origin], occupants[onto] = NONE, robot
                free_from[origin] = times[robot, step] + delay
