"""Steps between places, for a robot that meets no other."""

from functools import lru_cache

import numpy as np

from hushfleet.maps import NO_VERTEX
from hushfleet.maps.roadmap import lane_matrix, neighbour_table
from hushfleet.maps.search import UNSEEN, explore, new_search
from hushfleet.worlds.warehouse.floor import Floor

NO_WAY = 2**20
_KEPT_ENTRIES = 2**22


class Travel:
    def __init__(self, floor: Floor, closed: frozenset[int]) -> None:
        self._exits = floor.roadmap.neighbours
        self._entrances = neighbour_table(lane_matrix(self._exits).T.tolil().rows)
        self._closed = np.isin(np.arange(len(self._exits)), list(closed))
        self._search = new_search(len(self._exits))
        self.steps_to = lru_cache(_KEPT_ENTRIES // len(self._exits))(self._steps_to)

    def _steps_to(self, goal: int) -> np.ndarray:
        """From each vertex, or NO_WAY."""
        if self._closed[goal]:
            return np.full(len(self._exits), NO_WAY, np.int32)
        explore(self._entrances, self._closed, goal, NO_VERTEX, len(self._exits), self._search)
        return np.where(self._search.hops == UNSEEN, NO_WAY, self._search.hops).astype(np.int32)

    def way_out(self, vertex: int) -> list[int]:
        """The shortest route from a closed vertex to an open one. Empty if there is none."""
        search = self._search
        found = explore(self._exits, np.zeros_like(self._closed), vertex, NO_VERTEX, len(self._exits), search)
        route = search.order[:found][~self._closed[search.order[:found]]][:1].tolist()
        while route and route[-1] != vertex:
            route.append(int(search.parent[route[-1]]))
        return route[::-1]


@lru_cache(maxsize=4)
def travel_on(floor: Floor, closed: frozenset[int]) -> Travel:
    return Travel(floor, closed)
