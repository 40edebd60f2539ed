"""Taking a base's own motion out of a scan, whose rays were measured one after another.

A `LaserScan` says that its first ray is the oldest, and is the one that is stamped. The TurtleBots' lasers
turn the other way, and some drivers stamp a sweep's end. So the timing is learned from the map, in turns.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from hushfleet.kernels import kernel
from hushfleet.robot.geometry import BEARINGS, DEGREES, RAYS, Pose, Scan, wrapped
from hushfleet.robot.pose_source import Odometry
from hushfleet.robot.walls import Walls, wall_distance

LONGEST_SWEEP_S = 0.25
TURN_SPAN_S = 0.1  # the rate of turn is measured over at least this
STEADY_TURN, TELLING_TURN = 0.15, 0.6  # radians a second
TELLING_RAD = 1.2  # further into a turn, odometry's own error hides a sweep's
LESSONS = 40  # scans
MISFIT_M = 0.1


class Timing(NamedTuple):
    order: int  # 1 if the first ray is the oldest, -1 if the last is
    middle: float  # sweeps from the stamp to the sweep's middle


TIMINGS = Timing(-1, 0.5), Timing(1, 0.5), Timing(-1, -0.5), Timing(1, -0.5)  # the likelier first


class Motion(NamedTuple):
    """Of a base during a sweep."""

    stamp: float  # of the sweep's middle
    speed: float
    turn: float
    middle: float  # the angle of the ray that was measured then
    radian_s: float  # from one ray to the one a radian further on


class SweepTimer:
    def __init__(self, walls: Walls, odometry: Odometry) -> None:
        self._walls, self._odometry = walls, odometry
        self._fits = dict.fromkeys(TIMINGS, 0.0)
        self._lessons = 0
        self._steady: tuple[Pose, float] | None = (
            None  # `odom` in the map and the yaw in it, before this turn
        )

    def motion(
        self, stamp: float, scan: Scan, ranges: np.ndarray, mount: Pose, odom_in_map: Pose | None
    ) -> Motion:
        seconds = 0.0
        if scan.time_increment and not scan.is_unreadable:
            seconds = min(abs(math.tau * scan.time_increment / scan.angle_increment), LONGEST_SWEEP_S)
        # A scan cannot arrive before its sweep is over.
        may_start = stamp + seconds / 2 <= self._odometry.latest_stamp
        timings = [timing for timing in TIMINGS if may_start or timing.middle < 0]
        motion = self._motion(stamp, scan, seconds, max(timings, key=self._fits.__getitem__))
        if seconds and odom_in_map and self._lessons < LESSONS:
            yaw = self._odometry.at(motion.stamp).yaw
            if abs(motion.turn) < STEADY_TURN:
                self._steady = odom_in_map, yaw
            elif self._steady and abs(wrapped(yaw - self._steady[1])) > TELLING_RAD:
                self._steady = None
            elif self._steady and abs(motion.turn) > TELLING_TURN:
                self._lessons += 1
                for timing in timings:
                    supposed = self._motion(stamp, scan, seconds, timing)
                    pose = self._steady[0].then(self._odometry.at(supposed.stamp))
                    self._fits[timing] += _fit(self._walls, pose.placed(unswept(ranges, mount, supposed)))
        return motion

    def _motion(self, stamp: float, scan: Scan, seconds: float, timing: Timing) -> Motion:
        odometry, stamp = self._odometry, stamp + timing.middle * seconds
        end, span = min(stamp + seconds / 2, odometry.latest_stamp), max(seconds, TURN_SPAN_S)
        earlier, later = odometry.at(end - span), odometry.at(end)
        metres = (later.x - earlier.x) * math.cos(later.yaw) + (later.y - earlier.y) * math.sin(later.yaw)
        last = scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment
        # A scan that starts at 0 may have been trimmed at either end.
        middle = math.pi if min(scan.angle_min, last) >= 0 else (scan.angle_min + last) / 2
        radian_s = timing.order * math.copysign(seconds / math.tau, scan.angle_increment)
        return Motion(stamp, metres / span, wrapped(later.yaw - earlier.yaw) / span, float(middle), radian_s)


def unswept(ranges: np.ndarray, mount: Pose, motion: Motion) -> np.ndarray:
    """Each degree's hit in `base_link` as of the sweep's middle, or NaN."""
    return _unswept(ranges, complex(mount.x, mount.y), cmath.rect(1, mount.yaw), *motion[1:])


@kernel
def _unswept(
    ranges: np.ndarray,
    laser: complex,
    facing: complex,
    speed: float,
    turn: float,
    middle: float,
    radian_s: float,
) -> np.ndarray:
    points = np.full(DEGREES, complex(math.nan, math.nan))
    for degree in range(DEGREES):
        if ranges[degree] < math.inf:
            angle = BEARINGS[degree] - middle
            seconds = (angle - math.tau * math.floor(angle / math.tau + 0.5)) * radian_s
            hit = laser + ranges[degree] * facing * RAYS[degree]
            points[degree] = speed * seconds + hit * cmath.rect(1.0, turn * seconds)
    return points


@kernel
def _fit(walls: Walls, points: np.ndarray) -> float:
    """How many of the points lie on walls, roughly."""
    fit = 0.0
    for point in points:
        if not math.isnan(point.real):
            fit += 1 / (1 + (wall_distance(walls, point)[0] / MISFIT_M) ** 2)
    return fit
