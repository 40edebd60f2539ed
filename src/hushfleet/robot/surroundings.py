"""From a scan, odometry and a localiser's pose to where a base is, what is around it and how fast it may go.

The driver and the safety node each have their own.
"""

import cmath
import math
from collections import deque

import numpy as np

from hushfleet.config.base import Base
from hushfleet.kernels import kernel
from hushfleet.maps import Grid
from hushfleet.robot.geometry import BEARINGS, DEGREES, ORIGIN, Pose, Scan, Velocity
from hushfleet.robot.limits import Headroom, Outline, unwatched_ways
from hushfleet.robot.localiser import Localiser
from hushfleet.robot.perception import (
    FOREIGN,
    ROBOT,
    WALL,
    Sweep,
    Teammate,
    classify,
    has_walker,
    moves_since,
)
from hushfleet.robot.pose_source import PoseFromTopics, PoseSource
from hushfleet.robot.scan_filter import ScanFilter
from hushfleet.robot.sweep import SweepTimer, unswept
from hushfleet.robot.walls import walls_of
from hushfleet.robot.world_adapter import Measurement

STAMP_ERROR_S = 0.05
NOISE_M = 0.05  # neighbouring ranges that differ by less are averaged

MOTION_S = 0.7  # how long ago the scan is against which slow motion shows
WALKING_SPEED = 1.6
WALKER_SEEN_S = 0.45  # from a person's step to the end of the scan that shows it
WALKER_HOLD_S = 0.7
TURN_ERROR = 0.25  # of a turn between two scans


class Surroundings:
    def __init__(self, base: Base, grid: Grid | None, poses: PoseSource) -> None:
        self.mount = Pose(*base.laser)  # the laser in `base_link`; it may be set at any time
        self.headroom = Headroom(base, Outline.of(base))
        self._base, self._poses, self._walls = base, poses, walls_of(grid)
        self._teammate = Teammate.of(base)
        stopping_s = max(base.max_speed / base.acceleration, base.max_turn / base.turn_acceleration)
        self._walker_reach = base.radius + WALKING_SPEED * (WALKER_SEEN_S + stopping_s)
        self._localiser, self.scan_filter = Localiser(self._walls), ScanFilter(self._walls)
        self._timer = SweepTimer(self._walls, poses.odometry)
        self._scan: tuple[float, Scan] | None = None
        self._sweeps: deque[Sweep] = deque()
        self._walker_at = -math.inf
        self._seen: Measurement | None = None

    @property
    def jumps(self) -> int:
        """How often the robot has been localised afresh."""
        return self._localiser.jumps

    def on_scan(self, stamp: float, scan: Scan) -> None:
        """It is placed by the next `measure`, when odometry has caught up with its stamp."""
        self._scan = stamp, scan

    def measure(self) -> Measurement | None:
        """The last scan, and the pose as of the latest odometry. None until every source has spoken."""
        if self._scan and self._poses.odom_in_map:
            self._look(*self._scan)
            self._scan = None
        if self._seen is None or self._localiser.odom_in_map is None:
            return None
        return Measurement(self._localiser.odom_in_map.then(self._poses.odometry.at()), *self._seen[1:])

    def allows(self, velocity: Velocity) -> bool:
        measurement = self.measure()
        return self.headroom.share(measurement.pose if measurement else ORIGIN, velocity) == 1

    def _look(self, stamp: float, scan: Scan) -> None:
        assert self._poses.odom_in_map is not None
        ranges, mount = _smoothed(scan.by_degree()), self.mount
        motion = self._timer.motion(stamp, scan, ranges, mount, self._localiser.odom_in_map)
        stamp, points = motion.stamp, unswept(ranges, mount, motion)
        odometry = self._poses.odometry.at(stamp)
        met = ranges < np.inf
        returns = points[met & (ranges > scan.range_min)]

        jumps, hint = self.jumps, self._poses.odom_in_map.then(odometry)
        pose = self._localiser.update(stamp, odometry, hint, returns, motion.turn)
        if jumps != self.jumps:
            self._sweeps.clear()
        laser, blur = pose.then(mount), abs(motion.turn) * STAMP_ERROR_S
        swing = abs(motion.turn * motion.radian_s) * math.pi
        points, origin = pose.placed(points), complex(*laser.point)
        self.scan_filter.filter(scan, ranges, points[met], laser, blur + swing)
        if np.count_nonzero(ranges < np.inf) > np.count_nonzero(met):
            points = pose.placed(unswept(ranges, mount, motion))

        kinds, robots, radii = classify(self._walls, points, origin, blur, self._teammate)
        sweep = Sweep(stamp, origin, cmath.rect(1, laser.yaw), points, robots)
        moves, disturbed = self._what_moves(sweep, kinds, blur)
        hits = points[(kinds == WALL) | (kinds == FOREIGN)]
        barred = unwatched_ways(ranges, scan.range_min, mount.yaw)
        self.headroom = Headroom(
            self._base, self.headroom.outline, points[kinds > 0], robots, radii, barred, disturbed
        )
        blind = BEARINGS[np.isnan(ranges)] + laser.yaw
        foreign, faces = points[kinds == FOREIGN], points[kinds == ROBOT]
        self._seen = Measurement(pose, laser, hits, blind, foreign, robots, faces, radii, moves, disturbed)

    def _what_moves(self, sweep: Sweep, kinds: np.ndarray, blur: float) -> tuple[np.ndarray, bool]:
        """How each robot has moved, and whether a person walks nearby."""
        sweeps = self._sweeps
        while len(sweeps) > 2 and not 0 < sweep.stamp - sweeps[1].stamp < MOTION_S:
            sweeps.popleft()
        moves = np.full(len(sweep.robots), complex(math.nan))
        if len(sweeps) > 1:
            # One scan may miss a thing, as at the seam of its sweep, so two must show that it has moved.
            if any(
                self._has_walker(sweep, kinds, sweeps[first], blur)
                and self._has_walker(sweep, kinds, sweeps[first + 1], blur)
                for first in (-2, 0)
            ):
                self._walker_at = sweep.stamp
            moves = moves_since(sweep, sweeps[0], self._base.max_speed)
        sweeps.append(sweep)
        return moves, abs(sweep.stamp - self._walker_at) < WALKER_HOLD_S

    def _has_walker(self, sweep: Sweep, kinds: np.ndarray, earlier: Sweep, blur: float) -> bool:
        blur += TURN_ERROR * abs(cmath.phase(sweep.heading / earlier.heading))
        return has_walker(sweep, kinds, earlier, self._walker_reach, blur, self._base.max_speed)


def warm_up(base: Base) -> None:
    """Load every kernel now. Doing so at its first use would stall a robot that is moving."""
    poses = PoseFromTopics(math.inf)
    surroundings = Surroundings(base, None, poses)
    for second, (rays, yaw) in enumerate([(DEGREES, 0.0), (DEGREES, 0.0), (DEGREES, 1.0), (0, 1.0)]):
        poses.on_odometry(second, second, ORIGIN._replace(yaw=yaw))
        poses.on_pose(second, second, ORIGIN)
        surroundings.on_scan(second, Scan(np.ones(rays), 0.0, math.tau / DEGREES, 0.1, 4.0, 1e-3))
        surroundings.measure()
    Headroom(base, Outline.of(base)).share(ORIGIN, Velocity(0.0, 1.0))


@kernel
def _smoothed(ranges: np.ndarray) -> np.ndarray:
    """The nearest of many noisy hits on a wall would otherwise seem well in front of it."""
    means = ranges.copy()
    for degree in range(DEGREES):
        before, own, after = ranges[degree - 1], ranges[degree], ranges[(degree + 1) % DEGREES]
        if abs(before - own) < NOISE_M and abs(after - own) < NOISE_M and not before == own == after:
            means[degree] = (before + own + after) / 3
    return means
