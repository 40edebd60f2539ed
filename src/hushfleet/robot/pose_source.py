"""Where the driver gets the robot's pose from."""

import math
from typing import Protocol

from hushfleet.robot.geometry import Pose, all_finite
from hushfleet.robot.localiser import Localiser
from hushfleet.robot.refusal import Refusal
from hushfleet.robot.watchdog import Clock, Watchdog


class PoseSource(Protocol):
    jumps: int  # how often the robot has been localised afresh

    def pose(self, stamp: float = math.inf) -> Pose | None:
        """Of `base_link` in the map frame, by default the latest."""

    def fault(self, now: float) -> Refusal | None:
        """Why the pose cannot be trusted now."""


class PoseFromTopics:
    """Odometry, corrected by a localiser's poses."""

    def __init__(self, timeout: float, stamp_clock: Clock | None = None) -> None:
        self._watchdog = Watchdog(("odometry", "pose"), timeout, stamp_clock)
        self._localiser = Localiser()
        self.jumps = 0

    def on_odometry(self, now: float, stamp: float, pose: Pose) -> None:
        if self._watchdog.feed("odometry", now, stamp, all_finite(pose)):
            self._localiser.add_odometry(stamp, pose)

    def on_pose(self, now: float, stamp: float, pose: Pose) -> None:
        if self._watchdog.feed("pose", now, stamp, all_finite(pose)):
            self.jumps += self._localiser.add_map_pose(stamp, pose)

    def pose(self, stamp: float = math.inf) -> Pose | None:
        return self._localiser.pose(stamp)

    def fault(self, now: float) -> Refusal | None:
        return self._watchdog.fault(now)
