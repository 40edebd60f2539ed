"""The warehouse on a floor: a vertex is a spot, a move is a straight lane, and a signal is a heading."""

import math
from collections import Counter
from typing import cast

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.goals import GoalSource
from hushfleet.maps import NO_VERTEX, Grid, Roadmap
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.records import Observation, Scene, View
from hushfleet.robot.geometry import Point, Pose
from hushfleet.robot.lane_room import Lane, free_length
from hushfleet.robot.limits import base_of
from hushfleet.robot.sightings import sightings
from hushfleet.robot.world_adapter import PACE, Measurement, Order, WorldAdapter
from hushfleet.worlds.warehouse import Warehouse, rules
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.floor_plan import drawn_stride
from hushfleet.worlds.warehouse.jobs import GOAL_NUMBERS
from hushfleet.worlds.warehouse.scenario import warehouse_keys

LASER_REACH = 4  # moves; beyond them, a small error in the heading puts walls in lanes
START_SHARE = 0.75  # of a lane's length
OBSTACLE_SHARE = 0.8
USUAL_QUANTILE = 0.75  # of the lanes' lengths; a base makes up for longer ones on shorter ones
OVERDUE_AFTER = 2
STRAIGHT_ON = math.cos(math.pi / 4)
SHORTEST_STEP_S, LONGEST_STEP_S = 0.5, 600.0
IMPASSABLE_AFTER, IMPASSABLE_FOR = 4, 20  # steps: a lane that keeps stopping the base counts as closed


class WarehouseAdapter(WorldAdapter):
    def __init__(self, scenario: Scenario, robot: int, goals: GoalSource) -> None:
        scenario = warehouse_keys(scenario)
        super().__init__(scenario, robot)
        self._floor = floor_of(scenario)
        self._roadmap = roadmap = self._floor.roadmap
        self._reach = int(min(scenario.sensing_radius, LASER_REACH))
        self._goals = None if scenario.orders is not None else goals(0)
        self._number = int(self._goals.first_numbers[robot]) if self._goals else 0
        self._stopped = 0  # for how many steps running
        self._overdue: Counter[int] = Counter()  # how often the robot on a vertex has stood when it should go
        self._impassable: dict[int, int] = {}  # with the step until which each counts as that
        self._vertex = self._bound_for = NO_VERTEX
        self._taken: list[int] = []  # by the robots in sight
        self._signal = self._next_signal = rules.NO_SIGNAL
        self._given_up = np.zeros(scenario.agents, np.int64)  # goals that the world has yet to withdraw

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
        self.require_time_for(_usual_lane(roadmap))

    @classmethod
    def paced(cls, scenario: Scenario) -> Scenario:
        keys, base = warehouse_keys(scenario), base_of(scenario)
        roadmap = floor_of(keys).roadmap
        step_s = math.ceil(100 * _usual_lane(roadmap) / (PACE * base.max_speed)) / 100
        step_s = min(max(step_s, SHORTEST_STEP_S), LONGEST_STEP_S)
        update: dict[str, object] = {"base": base.model_copy(update={"step_s": step_s})}
        if not (roadmap.grid or roadmap.fitted or keys.cell_size):
            update["cell_size"] = drawn_stride(base)  # or its lanes would be cut anew, to suit the step
        return scenario.model_copy(update=update)

    def start_place(self, pose: Pose) -> Point | None:
        point = self._point(self._roadmap.nearest(pose.point))
        return point if math.dist(point, pose.point) <= START_SHARE * self._longest else None

    def free_place(self, measurement: Measurement) -> Point | None:
        """The nearest vertex with nothing on it or in the way to it."""
        position, base = complex(*measurement.pose.point), self.base
        points = self._roadmap.xy @ np.array([1, 1j])
        near = np.flatnonzero(abs(points - position) <= self._longest)
        for vertex in near[np.argsort(abs(points[near] - position))]:
            lane, hits = Lane.between(position, complex(points[vertex])), measurement.hits
            free = min(
                free_length(lane, 0j, hits, np.zeros(len(hits)), base.half_width, 0.0),
                free_length(
                    lane, 0j, measurement.robots, measurement.radii, base.half_width + base.margin, 0.0
                ),
            )
            if lane.length < max(free, 2 * base.margin):
                return self._point(vertex)
        return self.start_place(measurement.pose)

    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        before, here, sent_to = self._vertex, self._roadmap.nearest(place), self._bound_for
        if here == self._bound_for:
            self._signal = self._next_signal
        elif here != before:
            self._signal = rules.NO_SIGNAL
        # Unless an action comes, the robot idles. As in the world, a move that falls short keeps its signal.
        self._vertex, self._bound_for, self._next_signal = here, here, rules.NO_SIGNAL
        if self._goals:
            self._number = self._goals.number_after(self.robot, self._number, here)
        arrivals = {to: at for at, to in _moves_at(step - 1, blueprint).items()}
        seen = sightings(self._floor, self.base, here, self._reach, measurement, arrivals)
        self._stopped = self._stopped + 1 if measurement.blocked and seen.get(sent_to) == rules.OPEN else 0
        if self._stopped >= IMPASSABLE_AFTER:
            self._impassable[sent_to] = step + IMPASSABLE_FOR
        seen |= {
            vertex: rules.CLOSED
            for vertex in seen
            if 0 < self._impassable.get(vertex, step) - step <= IMPASSABLE_FOR
        }
        closed, robots = (
            [vertex for vertex in seen if seen[vertex] == kind] for kind in (rules.CLOSED, rules.ROBOT)
        )
        self._taken = robots
        if blueprint:
            presumed = self._believed(_moves_at(step, blueprint), seen, measurement)
        else:
            presumed = self._straight_on(measurement)
        targets = [presumed.get(vertex, NO_VERTEX) for vertex in robots]
        lists = (np.array(vertices, np.int32) for vertices in (list(seen), closed, robots, targets))
        view = View(here, self._signalled(here, self._signal), self._goal(), self._number, *lists)
        return Observation(step, 0, np.empty(0, np.float32), episode_step=step, view=view)

    def order(self, action: int) -> Order:
        go, signal = self._floor.actions.meaning(action)
        if action == self._floor.actions.give_up and self._goals and self._goals.lifelong:
            self._number = (self._number + 1) % GOAL_NUMBERS
        target = self._signalled(self._vertex, self._signal)
        self._bound_for = to = target if go and target != NO_VERTEX else self._vertex
        beyond = self._signalled(to, signal)
        self._next_signal = rules.NO_SIGNAL if beyond == NO_VERTEX else signal
        # As in the grid world, the rival from the lowest vertex has the right of way.
        rivals = [vertex for vertex in self._floor.sight_lines[to].tolist() if vertex != NO_VERTEX]
        patience = sum(vertex > self._vertex for vertex in rivals)
        yields_to = tuple(self._point(vertex) for vertex in rivals if vertex < self._vertex)
        facing = None if beyond == NO_VERTEX else self._point(beyond)
        # With orders, only the agent knows its stops; but it never signals a way on before it waits at one.
        exact = to == self._goal() or facing is None
        return Order(self._point(to), facing, patience, to in self._taken, exact, yields_to)

    def walls(self) -> Grid | None:
        return self._roadmap.walls

    def standing(self, actions: list[int]) -> np.ndarray:
        """A robot knows of its arrival before it is paid, and may give up its next goal by then."""
        fleet, give_up = cast(Warehouse, self.world).fleet, self._floor.actions.give_up
        self._given_up += np.equal(actions, give_up)
        due = (self._given_up > 0) & (fleet.at[0] != fleet.goal[0])
        self._given_up -= due
        return give_up * due

    def scene(self) -> Scene:
        scene = self.world.scene()
        scene.item_sizes = np.full(len(scene.item_kinds), OBSTACLE_SHARE * self._shortest, np.float32)
        return scene

    def track(self, points: np.ndarray) -> bool:
        """A robot is on the vertex nearest to it. One that passes through its goal stays there until paid."""
        fleet, xy = cast(Warehouse, self.world).fleet, self._roadmap.xy
        at, off = fleet.at[0], np.hypot(*(xy[fleet.at[0]] - points).T)
        unpaid = (at == fleet.goal[0]) & (fleet.arrived[0] == 0)
        for robot in np.flatnonzero((off > self._shortest / 2) & ~unpaid):
            at[robot] = self._roadmap.nearest(points[robot])
        return bool(off.max() <= 2 * self.base.margin)

    def _believed(
        self, moves: dict[int, int], seen: dict[int, int], measurement: Measurement
    ) -> dict[int, int]:
        """A robot that keeps standing when the blueprint has it go has no signal, until it has gone."""
        standing = {
            self._roadmap.nearest((at.real, at.imag)) for at in measurement.robots[measurement.moves == 0]
        }
        self._overdue.update(standing & moves.keys() & seen.keys())
        for vertex in self._overdue.keys() & seen.keys():
            if seen[vertex] != rules.ROBOT:
                del self._overdue[vertex]
        return {vertex: target for vertex, target in moves.items() if self._overdue[vertex] <= OVERDUE_AFTER}

    def _straight_on(self, measurement: Measurement) -> dict[int, int]:
        """With no blueprint, a robot that moves is taken to signal the lane that lies ahead of it."""
        presumed: dict[int, int] = {}
        moving = abs(measurement.moves) > 0
        for centre, move in zip(measurement.robots[moving], measurement.moves[moving], strict=True):
            vertex = self._roadmap.nearest((centre.real, centre.imag))
            for target in set(self._floor.exits[vertex]) - {NO_VERTEX}:
                way = (complex(*self._point(target)) - complex(*self._point(vertex))) / move
                if way.real > STRAIGHT_ON * abs(way):
                    presumed[vertex] = target
        return presumed

    def _goal(self) -> int:
        return self._goals.goal(self.robot, self._number) if self._goals else NO_VERTEX

    def _signalled(self, vertex: int, signal: int) -> int:
        return NO_VERTEX if signal == rules.NO_SIGNAL else self._floor.exits[vertex][signal - 1]

    def _point(self, vertex: int) -> Point:
        return self._roadmap.xy.item(vertex, 0), self._roadmap.xy.item(vertex, 1)


def _usual_lane(roadmap: Roadmap) -> float:
    lengths = roadmap.lane_lengths()
    return float(np.quantile(lengths, USUAL_QUANTILE)) if len(lengths) else 0.0


def _moves_at(step: int, blueprint: Blueprint | None) -> dict[int, int]:
    """A laser sees no signal, so a robot that is where the blueprint has one is taken to signal its move."""
    if blueprint is None:
        return {}
    rows = step - blueprint.step + np.arange(2)
    now, after = blueprint.vertices.reshape(-1, blueprint.robots).take(rows, axis=0, mode="clip").tolist()
    return {vertex: target for vertex, target in zip(now, after, strict=True) if target != vertex}
