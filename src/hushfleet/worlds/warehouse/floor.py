"""The map as every robot knows it, and routes for one robot on it."""

import logging
from functools import lru_cache
from pathlib import Path

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.kernels import kernel
from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.maps.clearance import following_gap
from hushfleet.maps.roadmap import lane_matrix, neighbour_table
from hushfleet.maps.search import Search, explore, new_search
from hushfleet.worlds.warehouse.actions import Actions
from hushfleet.worlds.warehouse.floor_plan import MAX_VERTICES, FloorPlan, build_roadmap, turned_origin
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

UNUSED_SHARE = 0.1  # real maps have scraps of floor outside their walls

_log = logging.getLogger(__name__)


@kernel
def _route(links: np.ndarray, blocked: np.ndarray, source: int, target: int, search: Search) -> np.ndarray:
    explore(links, blocked, source, target, len(links), search)
    route = np.empty(search.hops[target] + 1, np.int32)
    for index in range(len(route) - 1, -1, -1):
        route[index], target = target, search.parent[target]
    return route


@kernel
def _most_in_reach(links: np.ndarray, reach: int, search: Search) -> int:
    clear = np.zeros(len(links), np.bool_)
    most = 0
    for vertex in range(len(links)):
        most = max(most, explore(links, clear, vertex, NO_VERTEX, reach, search))
        if most == len(links):
            break
    return most


class Floor:
    """Read-only, so the robots of one process share it."""

    def __init__(self, roadmap: Roadmap, body: float) -> None:
        from scipy.sparse.csgraph import connected_components

        if len(roadmap) > MAX_VERTICES:
            raise InputError(
                f"map: {len(roadmap):,} places are more than the {MAX_VERTICES:,} that a broadcast can name; "
                "crop the map or raise `cell_size`"
            )
        self.roadmap = roadmap
        self.body = body  # metres across
        self.following = (
            following_gap(roadmap) >= body
        )  # whether a robot may enter a vertex that is being left
        self.actions = Actions(roadmap.neighbours.shape[1] + 1)
        self.exits: list[list[int]] = roadmap.neighbours.tolist()
        self.search = new_search(len(roadmap))  # room that each search uses and leaves
        lanes = lane_matrix(roadmap.neighbours)
        # Sensors see both ways along a one-way lane.
        self.sight_lines = neighbour_table((lanes + lanes.T).tolil().rows)
        regions = connected_components(lanes, connection="strong")[1]
        first_of_largest = np.argmax(np.bincount(regions)[regions])
        self.main_region = np.flatnonzero(regions == regions[first_of_largest])
        self.outskirts = set(
            np.flatnonzero(regions != regions[first_of_largest]).tolist()
        )  # with no way back

    def most_in_sight(self, reach: int) -> int:
        return _most_in_reach(self.sight_lines, reach, new_search(len(self.roadmap)))


class Pathfinder:
    """Shortest routes for one robot that heeds no other."""

    def __init__(self, floor: Floor) -> None:
        self._links = floor.roadmap.neighbours
        self._search = floor.search

    def route(self, source: int, target: int, avoiding: set[int]) -> list[int]:
        """Both ends included. Empty if there is no way."""
        if target == NO_VERTEX:  # a robot with no goal stays
            return [source]
        if target in avoiding and target != source:
            return []
        blocked = np.zeros(len(self._links), np.bool_)
        blocked[list(avoiding)] = True
        return _route(self._links, blocked, source, target, self._search).tolist()

    def approach(self, source: int, target: int, avoiding: set[int]) -> list[int]:
        """The route, or else one that stops in front of what is in the way, to see it when it clears."""
        if route := self.route(source, target, avoiding):
            return route
        direct = self.route(source, target, set()) or [source]
        stop = next((index for index in range(1, len(direct)) if direct[index] in avoiding), len(direct))
        return self.route(source, direct[stop - 1], avoiding)


def require_nav2_frame(scenario: Scenario) -> None:
    """For a real robot, whose pose may come from AMCL."""
    if isinstance(scenario, WarehouseScenario) and (fault := turned_origin(floor_of(scenario).roadmap.walls)):
        raise InputError(fault)


def floor_of(scenario: WarehouseScenario) -> Floor:
    plan = FloorPlan.of(scenario)
    files = [path for path in (plan.source, plan.keepout) if isinstance(path, Path) and path.exists()]
    return _load_floor(plan, tuple(path.stat().st_mtime_ns for path in files))


@lru_cache(maxsize=8)
def _load_floor(plan: FloorPlan, _modified: tuple[int, ...]) -> Floor:
    floor = Floor(*build_roadmap(plan))
    roadmap = floor.roadmap
    if len(floor.outskirts) > UNUSED_SHARE * len(roadmap):
        mend = "; a grid may lose a gap that is under two cells wide, which `roadmap: fitted` does not"
        _log.warning(
            f"map: {len(floor.outskirts):,} of its {len(roadmap):,} places are cut off from the rest, "
            f"and robots will not use them{mend if roadmap.grid and plan.roadmap else ''}"
        )
    if plan.base and (fault := turned_origin(roadmap.walls)):
        _log.warning(f"{fault}. Real robots refuse this map")
    return floor
