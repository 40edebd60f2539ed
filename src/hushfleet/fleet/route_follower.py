"""One robot's own route: its part of the blueprint where it can, and a detour where it cannot."""

from collections import deque
from collections.abc import Iterator
from enum import IntEnum
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from hushfleet.fleet.facts import Place
from hushfleet.fleet.goals import Goals
from hushfleet.fleet.indexed_blueprint import IndexedBlueprint
from hushfleet.fleet.right_of_way import may_go, signal_towards
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.records import View
from hushfleet.worlds.warehouse.actions import NO_SIGNAL
from hushfleet.worlds.warehouse.floor import Floor, Pathfinder

RETREAT_STEPS = 4  # the longest retreat grows by this much each time that one fails to help
NEARBY = 24  # a detour heeds robots on this many nearest vertices; those further off will have moved on
HOLD_UP_STEPS = 1  # how much longer a robot expects to be held up, for each step that it has been
WAY_IN = 20  # steps of its own route within which a robot looks for its blueprint
NO_WAITS = 2**62  # a step by which every stop is due


class Stop(NamedTuple):
    vertex: int
    due: int  # the robot must not be there before this step


class Manoeuvre(IntEnum):
    """A policy's choice. The right-of-way rule has the last word on each."""

    FOLLOW = 0
    WAIT = 1
    DETOUR = 2  # round the robots in sight


class RouteFollower:
    """A late robot keeps to its route and skips the waits in it."""

    def __init__(self, floor: Floor, goals: Goals, robot: int, random: np.random.Generator) -> None:
        self.route: deque[Stop] = deque()
        self.on_blueprint = False
        self.avoided: set[int] = set()  # the obstacles that the present detour is for
        self.waited = 0  # steps for which the robot has been held up
        self._exits = floor.exits
        self._actions, self._following = floor.actions, floor.following
        self._outskirts = floor.outskirts
        self._pathfinder = Pathfinder(floor)
        self._goals = goals
        self._robot = robot
        self._random = random
        self._going = False
        self._queued_at = NO_VERTEX  # where the robot last tried to follow another
        self._routed_for = -1  # the goal number of the last detour
        self._retreats = 0

    def arrive(self, view: View) -> None:
        """Call first at each step."""
        if self.route and self.route[0].vertex == view.vertex:
            self.route.popleft()
        if self.route and self.route[0].vertex not in self._exits[view.vertex]:
            self.leave_blueprint()

    def leave_blueprint(self) -> None:
        self.route.clear()
        self.on_blueprint, self._routed_for = False, -1

    def join(self, step: int, view: View, plan: IndexedBlueprint, obstacles: set[int], back: int = 0) -> bool:
        """Take up the robot's path in a blueprint, if the present route leads to it and it is clear.

        The two may meet at the place that is due next, somewhat later, or up to `back` steps earlier.
        """
        path, now = plan.path(self._robot), plan.row(step + 1)
        meeting = self._meeting(view, path, now, back)
        if meeting is None or (
            obstacles and any(vertex in obstacles for vertex, _ in path[meeting[0] + 1 :])
        ):
            return False
        row, kept = meeting
        while len(self.route) > kept:
            self.route.pop()
        self.route.extend(
            Stop(path[t][0], plan.start + t)
            for t in range(row + 1, len(path))
            if path[t][0] != path[t - 1][0]
        )
        self.on_blueprint, self.avoided, self._routed_for = True, set(), -1
        return True

    def _meeting(self, view: View, path: list[Place], now: int, back: int) -> tuple[int, int] | None:
        """A row of the path, and the number of stops that lead to its place."""
        stops_to: dict[Place, int] = {}
        for place, stops in islice(self._ahead(view, NO_WAITS), WAY_IN):
            if place == path[now]:
                return now, stops
            stops_to.setdefault(place, stops)
        rows = (
            *range(now + 1, min(now + WAY_IN // 2, len(path))),
            *range(now - 1, max(now - back, 0) - 1, -1),
        )
        return next(((row, stops_to[path[row]]) for row in rows if path[row] in stops_to), None)

    def drive(self, step: int, view: View, obstacles: set[int], manoeuvre: Manoeuvre) -> int:
        """The world's action."""
        route = self.route
        ready = bool(route) and route[0].vertex == view.target and route[0].due <= step + 1
        ready = ready and not (view.vertex == view.goal and self._goals.lifelong)  # a wait at a stop
        self._going = go = (
            ready
            and manoeuvre != Manoeuvre.WAIT
            and may_go(view, self._following and manoeuvre == Manoeuvre.FOLLOW)
        )
        in_queue, self._queued_at = (
            view.vertex == self._queued_at,
            view.vertex if go and view.target in view.robots else NO_VERTEX,
        )
        if route:
            held_up = in_queue or (ready and not go) or (self.waited > 0 and route[0].vertex in view.robots)
        else:
            held_up = view.vertex in view.robots.values()  # parked in another's way
        self.waited = self.waited + 1 if held_up else 0

        start = view.target if go else view.vertex
        ahead = obstacles.intersection([stop.vertex for stop in route]) if obstacles else set()
        if manoeuvre == Manoeuvre.DETOUR:
            self._reroute(view, self._way_round(view, start, obstacles), obstacles)
        elif ahead or (not self.on_blueprint and (not route or self._routed_for != view.goal_number)):
            self.avoided = (self.avoided | ahead) & obstacles
            self._reroute(view, self._pathfinder.approach(start, view.goal, obstacles), obstacles)

        if len(route) > go and route[go].due <= step + 2:
            return self._actions.code(go, signal_towards(self._exits[start], route[go].vertex))
        if len(route) == go and not self.on_blueprint and start != view.goal:
            # Pointing at what is in the way shows that this robot is alive, and asks a parked one to move.
            ahead = obstacles.intersection(self._pathfinder.route(start, view.goal, set())[1:2])
            if ahead:
                return self._actions.code(go, signal_towards(self._exits[start], ahead.pop()))
        return self._actions.code(go, NO_SIGNAL)

    def forecast(self, step: int, view: View, steps: int) -> list[Place]:
        """The robot's place now and after each of so many steps, barring mishap. Call after `drive`."""
        return [place for place, _ in islice(self._ahead(view, step, self._held_for(view)), steps + 1)]

    def promise(self, step: int, view: View, checkpoint: int) -> Place:
        """Where the robot will be at a checkpoint, barring mishap. It will go no further by then."""
        place, stops = next(islice(self._ahead(view, step, self._held_for(view)), checkpoint - step, None))
        if stops < len(self.route):
            self.route[stops] = Stop(self.route[stops].vertex, max(self.route[stops].due, checkpoint + 1))
        return place

    def _held_for(self, view: View) -> int:
        if self.waited and self.route and view.robots.get(self.route[0].vertex) == view.vertex:
            return WAY_IN  # head-on, which only a new route will end
        return (not self._going) + HOLD_UP_STEPS * self.waited

    def _ahead(self, view: View, step: int, held: int = 0) -> Iterator[tuple[Place, int]]:
        """For each step from this one, the robot's place and the number of stops that it has passed."""
        vertex, number, goal, stops = view.vertex, view.goal_number, view.goal, 0
        route, lifelong = self.route, self._goals.lifelong
        for time in count(step + 1):
            yield (vertex, number), stops
            stays = time <= step + held or (lifelong and vertex == goal)
            if not stays and stops < len(route) and route[stops].due <= time:
                vertex, stops = route[stops].vertex, stops + 1
            if vertex == goal:
                number = self._goals.number_after(self._robot, number, vertex)
                goal = self._goals.goal(self._robot, number)

    def _reroute(self, view: View, path: list[int], obstacles: set[int]) -> None:
        if path[-1] == view.goal and self._goals.lifelong:
            after = self._goals.goal(
                self._robot, self._goals.number_after(self._robot, view.goal_number, view.goal)
            )
            path += self._pathfinder.approach(view.goal, after, obstacles)[1:]
        if self._routed_for != view.goal_number:
            self._retreats = 0
        self.route.clear()
        self.route.extend(Stop(vertex, 0) for vertex in path[not self._going :])
        self.on_blueprint, self._routed_for = False, view.goal_number

    def _way_round(self, view: View, start: int, obstacles: set[int]) -> list[int]:
        self.waited = 0
        crowd = obstacles.union(view.robots.keys() & view.visible[:NEARBY])
        for avoiding in (crowd, obstacles | (view.robots.keys() & self._exits[start])):
            if len(path := self._pathfinder.route(start, view.goal, avoiding)) > 1:
                return path
        return self._retreat(start, crowd)

    def _retreat(self, start: int, crowd: set[int]) -> list[int]:
        """A random walk, to let another robot out of a dead end."""
        self._retreats += 1
        path, barred = [start], crowd | {start, NO_VERTEX}
        for _ in range(1 + self._random.integers(RETREAT_STEPS * self._retreats)):
            ways = [
                vertex
                for vertex in self._exits[path[-1]]
                if vertex not in barred and vertex not in self._outskirts
            ]
            if not ways:
                break
            path.append(ways[self._random.integers(len(ways))])
            barred.add(path[-1])
        return path
