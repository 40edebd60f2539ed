"""Proofs that a part of the team has no plan, where the whole team's positions are too many to search."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.sparse import csgraph, csr_array

from hushfleet.maps.roadmap import lane_matrix
from hushfleet.planning.lacam import JointSearch
from hushfleet.planning.team import EXHAUSTED, Team
from hushfleet.planning.vocabulary import Ints, OutOfRoom, Record

_WORK_PER_REGION = 2_000_000
_WORK_IN_ALL = 10_000_000


def is_deadlocked(team: Team, meter: Record) -> bool:
    """Whether the robots in some walled-off region of the map cannot all reach their goals."""
    lanes = lane_matrix(team.exits)
    lanes = lanes + lanes.T
    degrees, limit = np.diff(lanes.indptr), meter["work"] + _WORK_IN_ALL
    for vertices, robots in _shared_regions(team, lanes):
        if degrees[vertices].max() <= 2:
            end = vertices[np.argmin(degrees[vertices])]
            line = csgraph.depth_first_order(lanes, end, return_predecessors=False)
            if _must_overtake(team, robots, line, is_ring=degrees[end] == 2):
                return True
        if len(robots) < len(team.robots) and meter["work"] < limit:
            search = JointSearch(team._replace(robots=team.robots[robots]), meter)
            with suppress(OutOfRoom):
                search.run(int(meter["work"]) + _WORK_PER_REGION)
            if search.status == EXHAUSTED:
                return True
    return False


def _shared_regions(team: Team, lanes: csr_array) -> Iterator[tuple[Ints, Ints]]:
    """The vertices and robots of each connected region that holds several robots, smallest first."""
    _, region_of = csgraph.connected_components(lanes, directed=False)
    homes = region_of[team.robots["start"]]
    sizes = np.bincount(region_of)
    for region in sorted(dict.fromkeys(homes.tolist()), key=sizes.__getitem__):
        robots = np.flatnonzero(homes == region)
        if len(robots) > 1:
            yield np.flatnonzero(region_of == region), robots


def _must_overtake(team: Team, robots: Ints, line: Ints, is_ring: bool) -> bool:
    """Robots on a line keep their order, and on a ring their circular order."""
    place = np.empty(len(team.exits), np.int64)
    place[line] = np.arange(len(line))
    starts = place[team.robots["start"][robots]]
    goals = place[team.legs["goal"][team.robots["last_leg"][robots]]][np.argsort(starts)]
    if is_ring:
        goals = np.roll(goals, -np.argmin(goals))
    return bool((np.diff(goals) < 0).any())
