"""One simulated base, with a real one's faults."""

import math

import numpy as np

from hushfleet.config.scenario import Base
from hushfleet.robot.geometry import ORIGIN, STOP, Pose, Scan, Velocity, all_finite
from hushfleet.robot.limits import limited
from hushfleet.robot.ray_casting import Walls

RAYS, RANGE_MAX = 360, 3.5  # the laser of a TurtleBot3
RANGE_MIN = 0.02
HALF_TRACK_SHARE = 0.75  # of the radius
_ANGLES = np.arange(RAYS) * math.tau / RAYS


def _arc(left: float, right: float, half_track: float) -> Pose:
    """The move that two wheels make by rolling so many metres."""
    length, turn = (left + right) / 2, (right - left) / (2 * half_track)
    chord = length * math.sin(turn / 2) / (turn / 2) if turn else length
    return Pose(chord * math.cos(turn / 2), chord * math.sin(turn / 2), turn)


class Body:
    """Like a real base it keeps its last command for ever, and nothing but that stops it."""

    def __init__(self, base: Base, pose: Pose, vigour: float, random: np.random.Generator) -> None:
        self.pose, self.odometry = pose, ORIGIN
        self.command = self.velocity = STOP
        self.vigour = vigour  # the share of the commanded speed that the wheels reach
        self._base, self._random = base, random
        self._wheel_sizes: list[float] = (1 + base.faults.drift * random.standard_normal(2)).tolist()

    def obey(self, command: Velocity) -> None:
        if all_finite(command):
            self.command = command

    def advance(self, seconds: float) -> None:
        base, before = self._base, self.velocity
        wanted = Velocity(self.vigour * self.command.speed, self.vigour * self.command.turn)
        self.velocity = after = limited(wanted, before, seconds, base)
        if before == after == STOP:
            return
        half_track = HALF_TRACK_SHARE * base.radius
        rolled, swung = seconds * (before.speed + after.speed) / 2, seconds * (before.turn + after.turn) / 2
        wheels = rolled - swung * half_track, rolled + swung * half_track
        self.odometry = self.odometry.then(_arc(*wheels, half_track))
        left, right = (
            travel * size * (1 - 2 * base.faults.wheel_slip * self._random.random())
            for travel, size in zip(wheels, self._wheel_sizes, strict=True)
        )
        self.pose = self.pose.then(_arc(left, right, half_track))

    def noisy_pose(self) -> Pose:
        return self.pose.then(Pose(*self._random.normal(0, self._base.faults.pose_noise, 3).tolist()))

    def scan(self, walls: Walls, discs: np.ndarray) -> Scan:
        ranges = walls.ranges(self.pose.then(Pose(*self._base.laser)), _ANGLES, RANGE_MAX, discs)
        ranges += self._random.normal(0, self._base.faults.scan_noise, RAYS)
        ranges[ranges < RANGE_MIN] = -np.inf
        return Scan(ranges.astype(np.float32), 0.0, math.tau / RAYS, RANGE_MIN, RANGE_MAX)
