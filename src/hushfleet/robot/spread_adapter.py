"""Spread on a floor. A base cannot coast sideways, so it stands where its particle would come to rest."""

import math
from typing import cast

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.belief import Blueprint
from hushfleet.messages.records import Observation, Scene
from hushfleet.robot.geometry import Point, Pose
from hushfleet.robot.world_adapter import Measurement, Order, WorldAdapter
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.spread import FORCE, NONE, TIME_STEP, VELOCITY_KEPT, Spread

COASTING_S = TIME_STEP / (1 - VELOCITY_KEPT)  # a particle left alone comes to rest at p + COASTING_S * v
STRIDE = COASTING_S * TIME_STEP * FORCE  # how far one action moves that resting point
STRIDES = STRIDE * np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
PATIENCES = 4


class SpreadAdapter(WorldAdapter):
    def __init__(self, scenario: Scenario, robot: int) -> None:
        super().__init__(scenario.model_copy(update={"action_noise": 0.0}), robot)
        self._world = world = cast(Spread, self.world)
        self._centre, self._scale = np.array(self.base.arena[:2]), self.base.arena[2]
        self._sensing = scenario.sensing_radius
        self._resting = world.positions[0, robot].copy()
        self._velocity = np.zeros(2)
        self._began = False
        self.require_time_for(STRIDE * self._scale)
        starts = self._on_floor(world.positions[0]) @ (1, 1j)
        apart = abs(starts - starts[:, None])[np.triu_indices(len(starts), 1)]
        if apart.min(initial=np.inf) < 2 * (self.base.radius + self.base.margin):
            raise InputError("seed: two starts are too close for bases; take another, or widen `base.arena`")

    def start_place(self, pose: Pose) -> Point | None:
        place = self._place()
        return place if self._began or math.dist(place, pose.point) <= STRIDE * self._scale else None

    def observe(
        self, step: int, place: Point, measurement: Measurement, blueprint: Blueprint | None
    ) -> Observation:
        self._began = True
        world, position = self._world, self._in_world(np.array(measurement.pose.point))
        others = measurement.robots
        offsets = self._in_world(np.column_stack([others.real, others.imag])) - position
        # A laser cannot tell teammates apart, so each takes the slot whose teammate was last seen nearest.
        teammates = np.delete(np.arange(world.agents), self.robot)
        sighted = np.zeros((len(teammates), 2))
        offsets = offsets[np.linalg.norm(offsets, axis=1) <= self._sensing]
        if len(offsets) and len(teammates):
            from scipy.optimize import linear_sum_assignment

            gaps = np.linalg.norm(world.positions[0, teammates, None] - position - offsets, axis=2)
            slots, chosen = linear_sum_assignment(gaps)
            sighted[slots] = offsets[chosen]
            world.positions[0, teammates[slots]] = position + offsets[chosen]
        position -= COASTING_S * self._velocity
        parts = [self._velocity, position, world.landmarks[0] - position, sighted, np.zeros_like(sighted)]
        return Observation(
            step, 0, np.concatenate([part.ravel() for part in parts], dtype=np.float32), episode_step=step
        )

    def order(self, action: int) -> Order:
        stride = STRIDES[NONE if action == IDLE else action]
        self._resting += stride
        self._velocity = VELOCITY_KEPT * self._velocity + stride / COASTING_S
        return Order(self._place(), patience=self.robot % PATIENCES)

    def scene(self) -> Scene:
        scene = self.world.scene()
        scene.positions = self._on_floor(scene.positions.reshape(-1, 2)).astype(np.float32).ravel()
        scene.item_positions = self._on_floor(scene.item_positions.reshape(-1, 2)).astype(np.float32).ravel()
        scene.item_sizes = scene.item_sizes * np.float32(self._scale)
        return scene

    def track(self, points: np.ndarray) -> bool:
        self._world.positions[0], self._world.velocities[0] = self._in_world(points), 0.0
        return True

    def _place(self) -> Point:
        x, y = self._on_floor(self._resting).round(6).tolist()  # so that going back gives the very same point
        return x, y

    def _on_floor(self, points: np.ndarray) -> np.ndarray:
        return self._centre + self._scale * points

    def _in_world(self, points: np.ndarray) -> np.ndarray:
        return (points - self._centre) / self._scale
