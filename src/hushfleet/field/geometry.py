"""Poses, velocities and laser scans on the plane, in SI units."""

import math
from typing import NamedTuple

import numpy as np

Point = tuple[float, float]


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


class Velocity(NamedTuple):
    speed: float
    turn: float


STOP = Velocity(0.0, 0.0)


class Pose(NamedTuple):
    x: float
    y: float
    yaw: float

    @property
    def point(self) -> Point:
        return self.x, self.y

    def then(self, other: "Pose") -> "Pose":
        """The pose `other`, given in this one's frame, in the frame that this one is given in."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * other.x - sin * other.y, self.y + sin * other.x + cos * other.y
        return Pose(x, y, wrapped(self.yaw + other.yaw))

    def inverse(self) -> "Pose":
        return Pose(0.0, 0.0, -self.yaw).then(Pose(-self.x, -self.y, 0.0))

    def towards(self, other: "Pose", share: float) -> "Pose":
        x, y = self.x + share * (other.x - self.x), self.y + share * (other.y - self.y)
        return Pose(x, y, wrapped(self.yaw + share * wrapped(other.yaw - self.yaw)))

    def bearing(self, point: Point) -> float:
        return wrapped(math.atan2(point[1] - self.y, point[0] - self.x) - self.yaw)

    def placed(self, points: np.ndarray) -> np.ndarray:
        """As `then`, for points held as complex numbers."""
        return complex(self.x, self.y) + points * complex(math.cos(self.yaw), math.sin(self.yaw))


ORIGIN = Pose(0.0, 0.0, 0.0)


def all_finite(numbers: tuple[float, ...]) -> bool:
    return all(map(math.isfinite, numbers))


class Scan(NamedTuple):
    """The fields of a `sensor_msgs/LaserScan`."""

    ranges: np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float

    @property
    def angles(self) -> np.ndarray:
        return self.angle_min + self.angle_increment * np.arange(len(self.ranges))

    def distances(self) -> np.ndarray:
        """Ranges as REP 117 reads them: infinite where the way is clear, and NaN where nothing is known."""
        ranges = np.where(self.ranges == -np.inf, self.range_min, self.ranges.astype(np.float64))
        ranges[ranges > self.range_max] = np.inf
        ranges[(ranges < self.range_min) | (ranges <= 0)] = np.nan
        return ranges

    def hits(self, laser: Pose) -> np.ndarray:
        """What the rays met, in their order, as complex numbers in the frame that the laser's pose is in."""
        distances = self.distances()
        met = np.isfinite(distances)
        return laser.placed(distances[met] * np.exp(1j * self.angles[met]))


def in_lane(hits: np.ndarray, start: Point, end: Point, half_width: float) -> np.ndarray:
    """Which hits are in the way of a disc that slides from `start` to `end`."""
    lane = complex(*end) - complex(*start)
    length = abs(lane)
    local = (hits - complex(*start)) * (length / lane if length else 1)
    return (local.real > 0) & (abs(local - np.minimum(local.real, length)) < half_width)
