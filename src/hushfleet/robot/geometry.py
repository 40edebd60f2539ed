"""Poses, velocities and laser scans on the plane, in SI units."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import inline_kernel, kernel

Point = tuple[float, float]

DEGREES = 360
BEARINGS = np.arange(DEGREES) * math.tau / DEGREES
RAYS = np.exp(1j * BEARINGS)
NO_POINTS = np.empty(0, np.complex128)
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
        (x, y, yaw), (ahead, aside, turn) = self, other
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Pose(x + cos * ahead - sin * aside, y + sin * ahead + cos * aside, wrapped(yaw + turn))

    def inverse(self) -> Pose:
        x, y, yaw = self
        cos, sin = math.cos(yaw), math.sin(yaw)
        return Pose(-cos * x - sin * y, sin * x - cos * y, wrapped(-yaw))

    def towards(self, other: Pose, share: float) -> Pose:
        x, y = self.x + share * (other.x - self.x), self.y + share * (other.y - self.y)
        return Pose(x, y, wrapped(self.yaw + share * wrapped(other.yaw - self.yaw)))

    def apart(self, other: Pose) -> tuple[float, float]:
        """In metres and in radians."""
        return math.dist(self.point, other.point), abs(wrapped(self.yaw - other.yaw))

    def is_near(self, other: Pose, metres: float, radians: float) -> bool:
        distance, angle = self.apart(other)
        return distance <= metres and angle <= radians

    def placed(self, points: np.ndarray) -> np.ndarray:
        """As `then`, for points held as complex numbers."""
        return complex(self.x, self.y) + points * complex(math.cos(self.yaw), math.sin(self.yaw))


ORIGIN = Pose(0.0, 0.0, 0.0)


def all_finite(numbers: tuple[float, ...]) -> bool:
    return all(map(math.isfinite, numbers))


@inline_kernel
def degree_of(angle: float) -> int:
    """The index of the nearest of `BEARINGS`."""
    return math.floor(angle * DEGREES / math.tau + 0.5) % DEGREES


@inline_kernel
def length(vector: complex) -> float:
    """As `abs`, which takes several times as long to guard against overflow."""
    return math.sqrt(vector.real**2 + vector.imag**2)


@kernel
def widened(marked: np.ndarray, degrees: int) -> np.ndarray:
    """The bearings within so many degrees of a marked one."""
    near, left = np.zeros(DEGREES, np.bool_), 0
    for step in range(-degrees, DEGREES + degrees):
        left = 2 * degrees + 1 if marked[step % DEGREES] else left - 1
        if step >= degrees:
            near[step - degrees] = left > 0
    return near


@kernel
def _by_degree(readings: np.ndarray, first: float, increment: float, least: float, most: float) -> np.ndarray:
    ranges = np.full(DEGREES, np.nan)
    for ray in range(len(readings)):
        if readings[ray] != 0 and not math.isnan(readings[ray]):
            distance = math.inf if readings[ray] > most else max(readings[ray], least)
            degree = degree_of(first + ray * increment)
            if not ranges[degree] <= distance:
                ranges[degree] = distance
    known = np.empty(DEGREES, np.bool_)
    for degree in range(DEGREES):
        known[degree] = not math.isnan(ranges[degree])
    far_from_known = widened(known, STRAY_DEGREES)
    for degree in range(DEGREES):
        far_from_known[degree] = not far_from_known[degree]
    in_wide_gap = widened(far_from_known, STRAY_DEGREES)
    for degree in range(DEGREES):
        if not (known[degree] or in_wide_gap[degree]):
            ranges[degree] = math.inf
    return ranges


class Scan(NamedTuple):
    """The fields of a `sensor_msgs/LaserScan`."""

    ranges: np.ndarray
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    time_increment: float = 0.0  # seconds from one ray to the next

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
        last = self.angle_min + (len(self.ranges) - 1) * self.angle_increment
        centred = abs(self.angle_min + last) < 1.5 * abs(self.angle_increment)
        return bool((self.ranges == np.inf).any() or (centred and self.span > math.pi / 4))

    def by_degree(self) -> np.ndarray:
        """The least distance on each of `BEARINGS`.

        It is infinite where the way is clear, and `range_min` where something is too close. It is NaN
        outside the scan's span and at a 0, which an LDS-01 writes both for too close and for no return.
        """
        if self.is_unreadable:
            return np.full(DEGREES, np.nan)
        return _by_degree(self.ranges.astype(np.float64), *map(float, self[1:5]))
