"""The part of the map frame that a picture of a run shows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from hushfleet.bags.recording import Lanes, Recording
from hushfleet.maps import Grid
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds.render import Bounds, bounds_round, points_in


def obstacles(scene: Scene) -> set[tuple[float, float]]:
    points = scene.item_positions.reshape(-1, 2)[scene.item_kinds == Item.OBSTACLE]
    return {(x, y) for x, y in points.tolist()}


def shows_something(scene: Scene) -> bool:
    """Users' own environments have no geometry, and put every robot at the origin."""
    return bool(np.nan_to_num(points_in(scene)).any())


def can_be_drawn(run: Recording) -> bool:
    return bool(np.isfinite(run.positions).any()) and bool(
        run.maps or run.lanes or shows_something(run.steps[0].scene)
    )


@dataclass(frozen=True)
class Viewport:
    """In metres. A rotated grid is shown upright."""

    origin: tuple[float, float, float]  # the pose of the lower-left corner
    width: float
    height: float

    @classmethod
    def around(cls, grid: Grid | None, lanes: Lanes | None, points: np.ndarray, robot_size: float) -> Self:
        if grid:
            return cls(grid.origin, grid.width * grid.resolution, grid.height * grid.resolution)
        if lanes:
            low, high = lanes.places.min(axis=0) - robot_size, lanes.places.max(axis=0) + robot_size
            left, bottom, right, top = np.concatenate([low, high]).tolist()
        else:
            finite = points[np.isfinite(points).all(axis=1)]
            left, bottom, right, top = map(float, bounds_round(finite if len(finite) else np.zeros((1, 2))))
        return cls((left, bottom, 0.0), right - left, top - bottom)

    @classmethod
    def of(cls, run: Recording) -> Self:
        grid = run.grid_at(0)
        points = np.concatenate([points_in(step.scene) for step in run.steps[: 1 if grid else None]])
        return cls.around(grid, run.lanes, points, run.steps[0].scene.robot_size)

    @property
    def bounds(self) -> Bounds:
        left, bottom, _ = self.origin
        return left, bottom, left + self.width, bottom + self.height

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Points [..., 2] as shares of the width from the left, and of the height from the top."""
        left, bottom, yaw = self.origin
        cos, sin = math.cos(yaw), math.sin(yaw)
        x, y = points[..., 0] - left, points[..., 1] - bottom
        return np.stack([(cos * x + sin * y) / self.width, 1 - (cos * y - sin * x) / self.height], axis=-1)
