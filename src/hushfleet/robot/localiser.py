"""Where a base is: odometry is smooth but drifts, and map poses are late and noisy but do not."""

import math
from collections import deque

from hushfleet.robot.geometry import ORIGIN, Pose, wrapped

HISTORY = 200  # odometry readings; 2 s at 100 Hz
GAIN = 0.3  # how far each map pose moves the estimate
JUMP_M, JUMP_RAD = 0.3, 0.5  # a greater difference is a new localisation, not noise


class Localiser:
    def __init__(self) -> None:
        self._history: deque[tuple[float, Pose]] = deque(maxlen=HISTORY)
        self._odom_in_map: Pose | None = None

    def add_odometry(self, stamp: float, pose: Pose) -> None:
        if self._history and stamp < self._history[-1][0]:
            self._history.clear()
        self._history.append((stamp, pose))

    def add_map_pose(self, stamp: float, pose: Pose) -> bool:
        """Returns whether the estimate jumped."""
        if not self._history:
            return False
        odometry, believed = self._odometry_at(stamp), self.pose(stamp)
        jumped = (
            believed is None
            or math.dist(believed.point, pose.point) > JUMP_M
            or abs(wrapped(believed.yaw - pose.yaw)) > JUMP_RAD
        )
        self._odom_in_map = (believed or ORIGIN).towards(pose, 1 if jumped else GAIN).then(odometry.inverse())
        return jumped

    def pose(self, stamp: float = math.inf) -> Pose | None:
        """In the map frame, by default as of the latest odometry. None until both sources have spoken."""
        return self._odom_in_map and self._odom_in_map.then(self._odometry_at(stamp))

    def _odometry_at(self, stamp: float) -> Pose:
        """A stamp outside the history counts as now."""
        later_stamp, later = latest = self._history[-1]
        if self._history[0][0] <= stamp < later_stamp:
            for earlier_stamp, earlier in reversed(self._history):
                if earlier_stamp <= stamp:
                    return earlier.towards(later, (stamp - earlier_stamp) / (later_stamp - earlier_stamp))
                later_stamp, later = earlier_stamp, earlier
        return latest[1]
