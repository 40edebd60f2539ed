"""Poses, velocities and laser scans on the plane, in SI units."""

import math
from typing import NamedTuple

import numpy as np

Point = tuple[float, float]

DEGREES = 360
BEARINGS = np.arange(DEGREES) * math.tau / DEGREES
ALL_ROUND = 0.95 * math.tau
STRAY_DEGREES = 2  # to each side; a gap no wider than this hides nothing that its neighbours would not show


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

    def then(self, other: Pose) -> Pose:
        """The pose `other`, given in this one's frame, in the frame that this one is given in."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * other.x - sin * other.y, self.y + sin * other.x + cos * other.y
        return Pose(x, y, wrapped(self.yaw + other.yaw))

    def inverse(self) -> Pose:
        return Pose(0.0, 0.0, -self.yaw).then(Pose(-self.x, -self.y, 0.0))

    def towards(self, other: Pose, share: float) -> Pose:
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


def degree_of(angles: np.ndarray) -> np.ndarray:
    """The index of the nearest of `BEARINGS`."""
    return np.rint(np.remainder(angles, math.tau) * DEGREES / math.tau).astype(np.intp) % DEGREES


def widened(marked: np.ndarray, degrees: int) -> np.ndarray:
    """The bearings within so many degrees of a marked one."""
    ring = np.concatenate([marked[-degrees:], marked, marked[:degrees]])
    return np.convolve(ring, np.ones(2 * degrees + 1), "valid") > 0


def narrowed(marked: np.ndarray, degrees: int) -> np.ndarray:
    return ~widened(~marked, degrees)


class Scan(NamedTuple):
    """The fields of a `sensor_msgs/LaserScan`."""

    ranges: np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    time_increment: float = 0.0  # seconds from one ray to the next

    @property
    def angles(self) -> np.ndarray:
        return self.angle_min + self.angle_increment * np.arange(len(self.ranges))

    @property
    def span(self) -> float:
        return len(self.ranges) * abs(self.angle_increment)

    @property
    def is_unreadable(self) -> bool:
        spread = self.angle_increment or len(self.ranges) < 2
        return not (all_finite(self[1:]) and spread and self.range_min < self.range_max)

    @property
    def has_fixed_span(self) -> bool:
        """Whether the laser cannot see all round, unlike an LDS-02, which only trims rays with no return."""
        if not 0 < self.span < ALL_ROUND:
            return False
        centred = abs(self.angles[0] + self.angles[-1]) < 1.5 * abs(self.angle_increment)
        return bool(np.isposinf(self.ranges).any() or (centred and self.span > math.pi / 4))

    def distances(self) -> np.ndarray:
        """Infinite where the way is clear, `range_min` where something is too close, and NaN where unknown.

        An LDS-01 writes 0 both for too close and for no return, so that is unknown.
        """
        ranges = self.ranges.astype(np.float64)
        ranges[ranges == 0] = np.nan
        ranges[ranges > self.range_max] = np.inf
        return np.maximum(ranges, self.range_min)

    def by_degree(self) -> np.ndarray:
        """The least of the distances on each of `BEARINGS`. Those outside the scan's span are unknown."""
        ranges = np.full(DEGREES, np.nan)
        if not self.is_unreadable:
            np.fmin.at(ranges, degree_of(self.angles), self.distances())
        gap = np.isnan(ranges)
        ranges[gap & ~widened(narrowed(gap, STRAY_DEGREES), STRAY_DEGREES)] = np.inf
        return ranges

    def blind(self, laser: Pose) -> np.ndarray:
        """The directions in which nothing is known, as angles in the frame that the laser's pose is in."""
        return BEARINGS[np.isnan(self.by_degree())] + laser.yaw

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
