"""A robot that is late holds up those behind it. They need say nothing, since every member works that out."""

from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.maps import NO_VERTEX


def late_places(
    plan: IndexedBlueprint, step: int, lead: int, lags: dict[int, int], places: dict[int, tuple[int, ...]]
) -> dict[int, tuple[int, ...]]:
    """Where robots will be at a step, if they have reported a lag or cannot get past one that has reported.

    Those with `places` have left the blueprint, and reported `lead` steps before.
    """
    reached = {
        robot: max(step - lag, plan.start) for robot, lag in lags.items() if lag and robot not in places
    }
    taken = [(vertex, max(step - lead + 1, plan.start), NO_VERTEX) for vertex, _ in places.values()]
    taken += [(plan.place(time, robot)[0], time, robot) for robot, time in reached.items()]
    while taken:
        vertex, since, holder = taken.pop()
        for time in range(since + 1, step + 1):
            robot = plan.occupants(time).get(vertex, holder)
            if robot == holder or robot in places or reached.get(robot, step) < time:
                continue
            earlier = (
                when for when in range(time, plan.start - 1, -1) if plan.place(when, robot)[0] != vertex
            )
            if (stopped := next(earlier, None)) is not None:
                reached[robot] = stopped
                taken.append((plan.place(stopped, robot)[0], stopped, robot))
    return {robot: plan.place(time, robot) for robot, time in reached.items()}
