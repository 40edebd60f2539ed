"""How fast a base may go. The driver stays inside these limits, and the safety node enforces them."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from hushfleet.config.base import Base
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.kernels import inline_kernel, kernel
from hushfleet.robot.geometry import BEARINGS, NO_POINTS, Pose, Velocity

WATCHED_ANGLE = math.pi / 4  # to each side of the way that a base moves
ARC_SAMPLES = 3
SHARE_STEP, LEAST_SHARE = 0.95, 0.02  # the search for a safe share of a velocity
ROUNDING_M = 1e-9


def base_of(scenario: Scenario) -> Base:
    if scenario.base is None:
        raise InputError(f"{scenario.name}: base: describe the robots' bases; `base: {{}}` is a TurtleBot3")
    return scenario.base


def limited(wanted: Velocity, last: Velocity, seconds: float, base: Base) -> Velocity:
    """The velocity nearest to `wanted` that the limits allow so many seconds after `last`."""
    return Velocity(
        _approach(wanted.speed, last.speed, base.acceleration * seconds, base.max_speed),
        _approach(wanted.turn, last.turn, base.turn_acceleration * seconds, base.max_turn),
    )


def _approach(wanted: float, last: float, change: float, most: float) -> float:
    return min(max(wanted, last - change, -most), last + change, most)


def stoppable_speed(distance: float, deceleration: float, reaction_s: float) -> float:
    """The highest speed from which a body that is slow to react stops within a distance."""
    lag = deceleration * reaction_s
    return math.sqrt(lag * lag + 2 * deceleration * max(distance, 0.0)) - lag


class Outline(NamedTuple):
    """A body in `base_link`: what lies both in a rectangle and in a circle about the axle's middle."""

    back: float
    front: float
    right: float
    left: float
    radius: float

    @classmethod
    def of(cls, base: Base) -> Outline:
        radius = base.radius
        back, front, right, left = base.box or (-radius, radius, -radius, radius)
        return cls(*map(float, (back, front, right, left, radius)))


def unwatched_ways(ranges: np.ndarray, range_min: float, laser_yaw: float) -> tuple[bool, bool]:
    """Whether the laser is blind or has something too close to measure, ahead and behind."""
    unknown = ~(ranges > range_min)
    if not unknown.any():
        return False, False
    ahead = np.cos(BEARINGS[unknown] + laser_yaw)
    return bool(ahead.max() > math.cos(WATCHED_ANGLE)), bool(ahead.min() < -math.cos(WATCHED_ANGLE))


class Headroom:
    """A base may use half of the gap to anything that it nears: that thing may be a robot that nears it.

    It may not go a way that is `unwatched`, nor move at all while `disturbed` by a person who walks nearby.
    Hits and the centres of robots are complex numbers in the map frame.
    """

    def __init__(
        self,
        base: Base,
        outline: Outline,
        hits: np.ndarray = NO_POINTS,
        robots: np.ndarray = NO_POINTS,
        radii: np.ndarray = NO_POINTS.real,
        unwatched: tuple[bool, bool] = (True, True),
        disturbed: bool = False,
    ) -> None:
        self._base, self.outline = base, outline
        self._unwatched, self._disturbed = unwatched, disturbed
        self._points = np.concatenate([hits, robots])
        self._radii = np.concatenate([np.zeros(len(hits)), radii]) + base.margin / 2

    def is_watched(self, speed: float) -> bool:
        return not (speed and self._unwatched[speed < 0])

    def share(self, pose: Pose, velocity: Velocity) -> float:
        """How much of a velocity is safe, from 0 to 1."""
        (speed, turn), base = velocity, self._base
        if not (speed or turn):
            return 1.0
        if self._disturbed or not self.is_watched(speed):
            return 0.0
        braking_s = max(abs(speed) / base.acceleration, abs(turn) / base.turn_acceleration)
        motion = float(speed), float(turn), base.timeout, braking_s
        return _safe_share(self.outline, self._points, self._radii, complex(pose.x, pose.y), pose.yaw, motion)

    def can_spin(self, pose: Pose) -> bool:
        """Whether there is room for a whole turn on the spot."""
        if not self._base.footprint:
            return True
        gaps = abs(self._points - complex(pose.x, pose.y)) - self._radii
        return bool(gaps.min(initial=np.inf) > self._base.radius)


@inline_kernel
def _extent(body: Outline, direction: complex) -> float:
    x, y = direction.real, direction.imag
    return min(max(body.front * x, body.back * x) + max(body.left * y, body.right * y), body.radius)


@inline_kernel
def _way_to(body: Outline, point: complex) -> complex:
    """The direction from the nearest part of the body."""
    x, y = min(max(point.real, body.back), body.front), min(max(point.imag, body.right), body.left)
    offset = point - complex(x, y)
    if abs(offset) > max(abs(point) - body.radius, 0.0):
        return offset / abs(offset)
    return point / abs(point) if point else 1 + 0j


@inline_kernel
def _advance(body: Outline, way: complex, metres: float, radians: float) -> float:
    """The farthest that the body gets one way on an arc, or on a straight line if it is slow to turn."""
    farthest = metres * way.real
    for sample in range(1, ARC_SAMPLES + 1):
        half_turn = cmath.rect(1.0, radians * sample / ARC_SAMPLES / 2)
        moved = metres * sample / ARC_SAMPLES * (half_turn * way.conjugate()).real
        farthest = max(farthest, moved + _extent(body, way / (half_turn * half_turn)) - _extent(body, way))
    return farthest


@kernel
def _safe_share(
    body: Outline,
    points: np.ndarray,
    radii: np.ndarray,
    position: complex,
    yaw: float,
    motion: tuple[float, float, float, float],
) -> float:
    (speed, turn, reaction_s, braking_s), to_base, share = motion, cmath.rect(1.0, -yaw), 1.0
    reach = body.radius + 2 * (abs(speed) + abs(turn) * body.radius) * (reaction_s + braking_s / 2)
    for index in range(len(points)):
        point = (points[index] - position) * to_base
        if point.real**2 + point.imag**2 > (reach + radii[index]) ** 2:
            continue
        way = _way_to(body, point)
        gap = max((point * way.conjugate()).real - _extent(body, way) - radii[index], 0.0)
        while share:
            seconds = share * (reaction_s + share * braking_s / 2)
            if _advance(body, way, speed * seconds, turn * seconds) <= gap / 2 + ROUNDING_M:
                break
            share = share * SHARE_STEP if share > LEAST_SHARE else 0.0
    return share
