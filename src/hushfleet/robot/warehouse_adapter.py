"""The warehouse on a floor: a vertex is a spot, a move is a straight lane, and a signal is a heading."""

import math
from typing import cast

import numpy as np

from hushfleet import shipped
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.goals import GoalSource
from hushfleet.maps import NO_VERTEX, Grid
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.records import Observation, Scene, View
from hushfleet.robot.geometry import Point, Pose
from hushfleet.robot.perception import sightings
from hushfleet.robot.world_adapter import Measurement, Order, WorldAdapter
from hushfleet.worlds.warehouse import Warehouse, rules
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.jobs import GOAL_NUMBERS
from hushfleet.worlds.warehouse.scenario import warehouse_keys

LASER_REACH = 4  # moves; beyond them, a small error in the heading puts walls in lanes
START_SHARE = 0.75  # of a lane's length
OBSTACLE_SHARE = 0.8


class WarehouseAdapter(WorldAdapter):
    def __init__(self, scenario: Scenario, robot: int, goals: GoalSource) -> None:
        scenario = warehouse_keys(scenario)
        super().__init__(scenario, robot)
        self._map = scenario.map
        self._floor = floor_of(scenario)
        self._roadmap = roadmap = self._floor.roadmap
        self._reach = int(min(scenario.sensing_radius, LASER_REACH))
        self._goals = goals(0)
        self._number = int(self._goals.first_numbers[robot])
        self._vertex = self._bound_for = NO_VERTEX
        self._taken: list[int] = []  # by the robots in sight
        self._signal = self._next_signal = rules.NO_SIGNAL

        if not roadmap.has_positions:
            raise InputError("map: bases need to know where its nodes are; give each `x` and `y` in metres")
        lengths = roadmap.lane_lengths()
        self._shortest, self._longest = float(lengths.min(initial=np.inf)), float(lengths.max(initial=0))
        needed = 2 * (self.base.radius + 2 * self.base.margin)
        if self._shortest < needed - 1e-9:
            raise InputError(
                f"cell_size: places {self._shortest:g} m apart leave no margin for these bases; "
                f"make it {math.ceil(100 * needed - 1e-6) / 100:g} or more"
            )
        self.require_time_for(self._longest)

    def start_place(self, pose: Pose) -> Point | None:
        point = self._point(self._roadmap.nearest(pose.point))
        return point if math.dist(point, pose.point) <= START_SHARE * self._longest else None

    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        before, here = self._vertex, self._roadmap.nearest(place)
        if here == self._bound_for:
            self._signal = self._next_signal
        elif here != before:
            self._signal = rules.NO_SIGNAL
        # Unless an action comes, the robot idles. As in the world, a move that falls short keeps its signal.
        self._vertex, self._bound_for, self._next_signal = here, here, rules.NO_SIGNAL
        self._number = self._goals.number_after(self.robot, self._number, here)
        seen = sightings(self._floor, self.base, here, self._reach, measurement)
        closed, robots = (
            [vertex for vertex in seen if seen[vertex] == kind] for kind in (rules.CLOSED, rules.ROBOT)
        )
        self._taken = robots
        presumed = _moves_at(step, blueprint) if blueprint else {}
        targets = [presumed.get(vertex, NO_VERTEX) for vertex in robots]
        lists = (np.array(vertices, np.int32) for vertices in (list(seen), closed, robots, targets))
        goal = self._goals.goal(self.robot, self._number)
        view = View(here, self._signalled(here, self._signal), goal, self._number, *lists)
        return Observation(step, 0, np.empty(0, np.float32), episode_step=step, view=view)

    def order(self, action: int) -> Order:
        go, signal = self._floor.actions.meaning(action)
        if action == self._floor.actions.give_up and self._goals.lifelong:
            self._number = (self._number + 1) % GOAL_NUMBERS
        target = self._signalled(self._vertex, self._signal)
        self._bound_for = to = target if go and target != NO_VERTEX else self._vertex
        beyond = self._signalled(to, signal)
        self._next_signal = rules.NO_SIGNAL if beyond == NO_VERTEX else signal
        # As in the grid world, the rival from the lowest vertex has the right of way.
        patience = int(np.count_nonzero(self._floor.sight_lines[to] > self._vertex))
        return Order(
            self._point(to), None if beyond == NO_VERTEX else self._point(beyond), patience, to in self._taken
        )

    def walls(self) -> Grid | None:
        path = None if "\n" in self._map else shipped.locate("maps", self._map)
        if path and self._roadmap.grid and path.suffix.lower() in (".yaml", ".yml"):
            from hushfleet.maps.map_server import read_map_server

            return read_map_server(path)
        return self._roadmap.grid

    def standing(self, action: int) -> int:
        return action if action == self._floor.actions.give_up else 0

    def scene(self) -> Scene:
        scene = self.world.scene()
        scene.item_sizes = np.full(len(scene.item_kinds), OBSTACLE_SHARE * self._shortest, np.float32)
        return scene

    def track(self, points: np.ndarray) -> bool:
        at = cast(Warehouse, self.world).fleet.at[0]
        reach = 2 * self.base.margin
        away = np.flatnonzero(np.linalg.norm(self._roadmap.xy[at] - points, axis=1) > reach)
        for robot in away:
            nearest = self._roadmap.nearest(points[robot])
            if math.dist(self._point(nearest), points[robot]) <= reach:
                at[robot] = nearest
        return not len(away)

    def _signalled(self, vertex: int, signal: int) -> int:
        return NO_VERTEX if signal == rules.NO_SIGNAL else self._floor.exits[vertex][signal - 1]

    def _point(self, vertex: int) -> Point:
        return self._roadmap.xy.item(vertex, 0), self._roadmap.xy.item(vertex, 1)


def _moves_at(step: int, blueprint: Blueprint) -> dict[int, int]:
    """A laser sees no signal, so a robot that is where the blueprint has one is taken to signal its move."""
    rows = max(step - blueprint.step, 0) + np.arange(2)
    now, after = blueprint.vertices.reshape(-1, blueprint.robots).take(rows, axis=0, mode="clip").tolist()
    return {vertex: target for vertex, target in zip(now, after, strict=True) if target != vertex}
