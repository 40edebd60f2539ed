"""Where a way round is long, and when a robot does better to wait for a new blueprint than to take one."""

from functools import lru_cache
from itertools import islice, permutations

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.fleet.checkpoints import LEAST_LEAD, SMALL_FLEET, Checkpoints
from hushfleet.fleet.policies import Situation
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.warehouse.floor import Floor, Pathfinder

SHORT_BYPASS = 4  # moves, between two neighbours of a vertex
WAIT_IN_THE_OPEN = 3  # steps
WAIT_IN_A_LANE = 12  # turning back there means driving against the traffic
LONGEST_WAIT = 24  # after which blueprints have failed to help
SLOW_LEAD = 5  # steps from a report to its blueprint
MOST_QUEUED = 0.14  # robots to a vertex, times that lead
MOST_QUEUED_BASES = 0.22  # likewise, of those in single lanes
MOST_IN_THE_OPEN = 0.085  # robots to a vertex, of those outside single lanes, at any but the least lead


@lru_cache(maxsize=2**16)
def is_narrow(floor: Floor, vertex: int) -> bool:
    """Whether the way round a vertex is long."""
    route, exits = Pathfinder(floor).route, [each for each in floor.exits[vertex] if each != NO_VERTEX]
    return not all(0 < len(route(a, b, {vertex})) <= SHORT_BYPASS + 1 for a, b in permutations(exits, 2))


@lru_cache(maxsize=8)
def _single_lane_share(floor: Floor) -> float:
    exits = (floor.roadmap.neighbours != NO_VERTEX).sum(axis=1)
    return float(np.mean(exits <= 2))


def news_is_too_slow(checkpoints: Checkpoints, floor: Floor, scenario: Scenario) -> bool:
    """Queues then form faster than blueprints clear them, and robots do better by driving alone."""
    if (lead := checkpoints.lead) == LEAST_LEAD:
        return False
    crowding, single = scenario.agents / len(floor.roadmap), _single_lane_share(floor)
    if scenario.base:  # it sees no signals, so it has less to gain
        return lead >= SLOW_LEAD and lead * crowding * single > MOST_QUEUED_BASES
    if scenario.agents > SMALL_FLEET and crowding * (1 - single) > MOST_IN_THE_OPEN:
        return True
    return lead >= SLOW_LEAD and lead * crowding > MOST_QUEUED


def replan_comes_soon(situation: Situation, checkpoints: Checkpoints, floor: Floor) -> bool:
    step, view, follower, plan, *_ = situation
    if plan is None or follower.waited > LONGEST_WAIT:
        return False
    wait = checkpoints.served_by(step + checkpoints.lead - LEAST_LEAD) - step
    near = view.vertex, *(stop.vertex for stop in islice(follower.route, 2))
    return wait <= (WAIT_IN_A_LANE if any(is_narrow(floor, vertex) for vertex in near) else WAIT_IN_THE_OPEN)
