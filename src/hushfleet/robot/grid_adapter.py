"""Taxi and apples on a floor.

Robots in these worlds may share a cell. So a cell is a square with a berth for each base along its diagonal.
A base then never meets another head-on, nor one that stands, and has only to give way where two cross.
"""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from hushfleet.config.base import Base
from hushfleet.config.scenario import Scenario
from hushfleet.maps import NO_VERTEX, Grid
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.records import Item, Observation, Scene
from hushfleet.robot.geometry import Point, Pose
from hushfleet.robot.lane_room import Lane
from hushfleet.robot.limits import base_of
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.world_adapter import PACE, Measurement, Order, WorldAdapter
from hushfleet.worlds import make_world
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.grid_world import MOVES, GridWorld

WALL_HITS = 3  # in a lane, and on nothing that could be a teammate
ITEM_SHARE = 0.5  # of a cell
NO_DISPATCH = Refusal(
    Cause.NO_INPUT,
    "nothing on `dispatch`; only the simulator keeps passengers and apples, so use `hushfleet run`",
)


class GridAdapter(WorldAdapter):
    """A robot senses its own cell and the walls. A dispatcher tells it the rest."""

    world: GridWorld
    one_episode = False

    def __init__(self, scenario: Scenario, robot: int) -> None:
        super().__init__(scenario, robot)
        world = self.world
        self.cell_size = size = _cell_size(scenario, world)
        x, y, _ = self.base.arena
        self._walls = Grid(
            world.grid().free, size, (x - size * world.width / 2, y - size * world.height / 2, 0)
        )
        offsets = (np.arange(world.agents) - (world.agents - 1) / 2) * _berth_size(self.base)
        self._berths = self._walls.to_metres(world.cells) + offsets[:, None, None]  # [robots, places, 2]
        self._dispatch: Observation | None = None
        self._cell = NO_VERTEX
        self._hits = np.empty(0, np.complex128)
        self._stopped: tuple[int, int] | None = None  # the step and the action that a wall has stopped
        self._step = self._agreed = -2  # the last step, and the last in which the dispatcher had its cell
        self._wall_reward = _wall_reward(scenario)
        self.require_time_for(size)

    @classmethod
    def paced(cls, scenario: Scenario) -> Scenario:
        """A policy gives no notice of a move, so each step has time to turn about, drive and stop."""
        base, size = base_of(scenario), _cell_size(scenario, cast(GridWorld, make_world(scenario)))
        turning = math.pi / base.max_turn + base.max_turn / base.turn_acceleration
        driving = size / base.max_speed + base.max_speed / base.acceleration
        step_s = min(math.ceil(10 * (turning + driving) / PACE) / 10, 600)
        return scenario.model_copy(update={"base": base.model_copy(update={"step_s": step_s})})

    def on_dispatch(self, told: Observation) -> None:
        if told.values.shape == self.world.senses.shape:
            self._dispatch = told

    def refusal(self) -> Refusal | None:
        return None if self._dispatch else NO_DISPATCH

    def start_place(self, pose: Pose) -> Point | None:
        berth = self._berth(self._nearest(self.robot, pose.point))
        return berth if math.dist(berth, pose.point) <= self.cell_size else None

    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        before, self._cell = self._cell, self._nearest(self.robot, place)
        self._step, self._hits = step, measurement.hits
        told = self._dispatch
        assert told is not None
        own = self.world.cells[self._cell]
        seen = replace(told, step=step, values=np.concatenate([own, told.values[2:]], dtype=np.float32))
        agreed_before = self._agreed == step - 1
        if told.step == step and np.array_equal(own, told.values[:2]):
            self._agreed = step
        if not (agreed_before and self._agreed == step):  # nothing is to be learned from such a step
            return replace(seen, last_action=IDLE, reward=0.0, terminated=False, truncated=False)
        if self._stopped and self._stopped[0] == step - 1 and before == self._cell:
            return replace(seen, last_action=self._stopped[1], reward=self._wall_reward)
        return seen

    def order(self, action: int) -> Order:
        here = self._berth(self._cell)
        if not 0 <= action < MOVES:
            return Order(here, exact=True)
        beyond = int(self.world.layout.roadmap.neighbours[self._cell, action])
        if beyond == NO_VERTEX or self._is_walled(here, self._berth(beyond)):
            self._stopped = self._step, action
            return Order(here, exact=True)
        return Order(self._berth(beyond), patience=self.robot, exact=True)

    def carried_out(self, ordered: int, observation: Observation) -> int:
        return ordered if observation.last_action == ordered else IDLE

    def walls(self) -> Grid:
        return self._walls

    def scene(self) -> Scene:
        """A wall that is not on the robots' map is an obstacle that fills its cell."""
        world, scene = self.world, self.world.scene()
        crates = np.flatnonzero(world.layout.closed & self._walls.free.ravel())
        items = np.concatenate([scene.item_positions.reshape(-1, 2), world.layout.roadmap.xy[crates]])
        kinds = np.append(scene.item_kinds, np.full(len(crates), Item.OBSTACLE, np.uint8))
        return replace(
            scene,
            positions=self._berths[np.arange(world.agents), world.at[0]].astype(np.float32).ravel(),
            goals=self._on_floor(scene.goals.reshape(-1, 2)),
            item_kinds=kinds,
            item_positions=self._on_floor(items),
            item_sizes=(self.cell_size * np.where(kinds == Item.OBSTACLE, 1, ITEM_SHARE)).astype(np.float32),
        )

    def track(self, points: np.ndarray) -> bool:
        """The dispatcher moves the world's robots, so that the rules see each move."""
        return False

    def cells_of(self, points: np.ndarray) -> np.ndarray:
        """The place of each base's nearest berth."""
        return np.array([self._nearest(robot, point) for robot, point in enumerate(points)])

    def _is_walled(self, start: Point, end: Point) -> bool:
        lane = Lane.between(complex(*start), complex(*end))
        local = (self._hits - lane.start) / lane.direction
        inside = (abs(local.imag) < self.base.half_width) & (local.real > 0) & (local.real < lane.length)
        return bool(np.count_nonzero(inside) >= WALL_HITS)

    def _nearest(self, robot: int, point: Point | np.ndarray) -> int:
        return int(np.argmin(np.square(self._berths[robot] - point).sum(axis=1)))

    def _berth(self, place: int) -> Point:
        return self._berths.item(self.robot, place, 0), self._berths.item(self.robot, place, 1)

    def _on_floor(self, points: np.ndarray) -> np.ndarray:
        return (self._walls.origin[:2] + self.cell_size * points).astype(np.float32).ravel()


def _wall_reward(scenario: Scenario) -> float:
    """What the world's rules give for a move that is stopped. The map's edge is a wall like any other."""
    world = cast(GridWorld, make_world(scenario))
    world.reset()
    world.at[:] = np.argmax(world.layout.exits()[:, 0] == NO_VERTEX)
    return float(world.advance(np.zeros_like(world.at)).rewards[0, 0])


def _cell_size(scenario: Scenario, world: GridWorld) -> float:
    """The map fills `base.arena`, or more if the berths need it."""
    base = base_of(scenario)
    needed = (
        _berth_size(base) * max(scenario.agents, 2) + 2 * base.margin
    )  # so that it turns freely by a wall
    return max(needed, 2 * base.arena[2] / max(world.width, world.height))


def _berth_size(base: Base) -> float:
    return 2 * (base.radius + base.margin)
