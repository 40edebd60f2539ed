"""The map as every robot knows it, and routes for one robot on it."""

import logging
from functools import lru_cache
from pathlib import Path

import numpy as np

from hushfleet import shipped
from hushfleet.config.scenario import Base
from hushfleet.errors import InputError
from hushfleet.kernels import kernel
from hushfleet.maps import NO_VERTEX, Roadmap, load_map
from hushfleet.maps.clearance import fit_lanes, following_gap, usual_stride
from hushfleet.maps.roadmap import lane_matrix, neighbour_table
from hushfleet.maps.search import Search, explore, new_search
from hushfleet.worlds.warehouse.actions import Actions
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

MAX_VERTICES = 2**16  # a vertex takes two bytes on the air
GRID_BODY, LANE_BODY = 0.7, 0.4  # without a `base`: a robot's width, as a share of one step's distance
DRIVING_SHARE = 0.7  # of a base's step; the rest is for turning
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


def floor_of(scenario: WarehouseScenario) -> Floor:
    if "\n" in scenario.map:
        return _load_floor(scenario.map, scenario.cell_size, scenario.base, 0)
    path = shipped.locate("maps", scenario.map)
    return _load_floor(
        path, scenario.cell_size, scenario.base, path.stat().st_mtime_ns if path.exists() else 0
    )


@lru_cache(maxsize=8)
def _load_floor(source: str | Path, cell_size: float | None, base: Base | None, _modified: int) -> Floor:
    roadmap = load_map(source, cell_size)
    if base:
        body, spacing = 2 * base.radius + base.margin, 2 * (base.radius + 2 * base.margin)
        stride = cell_size or max(DRIVING_SHARE * base.step_s * base.max_speed, spacing)
    elif roadmap.grid:
        body = GRID_BODY * roadmap.grid.resolution
    else:
        stride = cell_size or usual_stride(roadmap)
        body = spacing = LANE_BODY * (cell_size or min(stride, 1.0))
    if roadmap.grid is None and roadmap.has_positions:
        roadmap = fit_lanes(roadmap, stride, spacing, MAX_VERTICES)
    floor = Floor(roadmap, body)
    if len(floor.outskirts) > UNUSED_SHARE * len(roadmap):
        surveyed = roadmap.grid and isinstance(source, Path) and source.suffix.lower() in (".yaml", ".yml")
        mend = "; a gap is sure to stay open only if it is two cells wide, so lower `cell_size`"
        _log.warning(
            f"map: {len(floor.outskirts):,} of its {len(roadmap):,} places are cut off from the rest, "
            f"and robots will not use them{mend if surveyed else ''}"
        )
    return floor
