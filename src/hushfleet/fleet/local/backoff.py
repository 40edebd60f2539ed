"""Leaving a jam. A crowd at a door or a crossing takes in every robot that comes, and those inside cannot
give way. So robots at its edge drive off and wait, for longer each time, as senders do on a busy channel.
"""

from collections import deque
from collections.abc import Collection

import numpy as np

from hushfleet.maps import NO_VERTEX
from hushfleet.maps.search import explore
from hushfleet.messages.records import View
from hushfleet.worlds.warehouse.floor import Floor

# A robot is in a jam if it has been on so few vertices in so many steps, with a crowd in sight.
FEW_VERTICES, JAM_STEPS, CROWD = 5, 20, 3
NEAREST, FARTHEST = 3, 14  # moves to where it waits
WAIT_STEPS, MOST_DOUBLINGS = 16, 3


class Backoff:
    def __init__(self, floor: Floor, random: np.random.Generator) -> None:
        self._floor, self._random = floor, random
        self._trail: deque[int] = deque(maxlen=JAM_STEPS)
        self._goal = NO_VERTEX
        self._doublings = 0
        self.place = NO_VERTEX  # to make for, until it has been reached
        self.steps_left = 0

    def note(self, view: View) -> None:
        """Call this in each step."""
        if view.goal != self._goal or view.goal == view.vertex:
            self._goal, self.steps_left = view.goal, 0
            self._doublings = max(self._doublings - 1, 0)
            self._trail.clear()
        self._trail.append(view.vertex)
        self.steps_left = max(self.steps_left - 1, 0)
        if self.steps_left and self.place in (view.vertex, NO_VERTEX):
            self.place = NO_VERTEX
            self._trail.clear()

    def begins(self, view: View, obstacles: Collection[int]) -> bool:
        """Back off now, if the robot is in a jam and no teammate stands in its way out."""
        if len(view.robots) < CROWD or view.goal in (NO_VERTEX, view.vertex):
            return False
        if len(self._trail) < JAM_STEPS or len(set(self._trail)) > FEW_VERTICES:
            return False
        moves, places = self._farthest(view.vertex, {*view.robots, *view.closed, *obstacles})
        if moves < NEAREST:
            return False
        self.place = places[self._random.integers(len(places))]
        self.steps_left = moves + int(self._random.integers(WAIT_STEPS << self._doublings))
        self._doublings = min(self._doublings + 1, MOST_DOUBLINGS)
        self._trail.clear()
        return True

    def _farthest(self, start: int, barred: set[int]) -> tuple[int, list[int]]:
        """How far it can go, and where to. A one-way lane may lead where there is no way back from."""
        floor, search = self._floor, self._floor.search
        blocked = np.zeros(len(floor.roadmap), np.bool_)
        blocked[[*barred, *floor.outskirts]] = True
        found = search.order[: explore(floor.roadmap.neighbours, blocked, start, NO_VERTEX, FARTHEST, search)]
        moves = int(search.hops[found[-1]])
        return moves, sorted(found[search.hops[found] == moves].tolist())
