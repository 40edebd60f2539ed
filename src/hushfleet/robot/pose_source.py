"""Where a robot gets its odometry and its localiser's pose from."""

import math
from collections import deque
from collections.abc import Callable
from typing import Protocol

from hushfleet.robot.geometry import Pose, all_finite
from hushfleet.robot.refusal import Refusal
from hushfleet.robot.watchdog import Clock, Watchdog

HISTORY = 200  # odometry readings; 2 s at 100 Hz


class Odometry:
    """The last poses of `base_link` in the `odom` frame, which are smooth but drift."""

    def __init__(self) -> None:
        self._history: deque[tuple[float, Pose]] = deque(maxlen=HISTORY)

    def __bool__(self) -> bool:
        return bool(self._history)

    @property
    def latest_stamp(self) -> float:
        return self._history[-1][0]

    def add(self, stamp: float, pose: Pose) -> None:
        if self._history and stamp < self.latest_stamp:
            self._history.clear()
        self._history.append((stamp, pose))

    def at(self, stamp: float = math.inf) -> Pose:
        """A stamp outside the history counts as now."""
        later_stamp, later = latest = self._history[-1]
        if self._history[0][0] <= stamp < later_stamp:
            for earlier_stamp, earlier in reversed(self._history):
                if earlier_stamp <= stamp:
                    return earlier.towards(later, (stamp - earlier_stamp) / (later_stamp - earlier_stamp))
                later_stamp, later = earlier_stamp, earlier
        return latest[1]


class PoseSource(Protocol):
    """The two links of REP 105, unfiltered."""

    odometry: Odometry
    odom_in_map: Pose | None  # the localiser's latest word; None until there is odometry too

    def fault(self, now: float) -> Refusal | None:
        """Why the pose cannot be trusted now."""


class PoseFromTopics:
    """Odometry, and a localiser's poses of `base_link` in the map frame."""

    def __init__(
        self,
        timeout: float,
        stamp_clock: Clock | None = None,
        frame_fault: Callable[[float], Refusal | None] = lambda now: None,
    ) -> None:
        self._frame_fault = frame_fault
        self._watchdog = Watchdog(("odometry", "pose"), timeout, stamp_clock)
        self.odometry = Odometry()
        self.odom_in_map: Pose | None = None

    def on_odometry(self, now: float, stamp: float, pose: Pose) -> None:
        if self._watchdog.feed("odometry", now, stamp, all_finite(pose)):
            self.odometry.add(stamp, pose)

    def on_pose(self, now: float, stamp: float, pose: Pose) -> None:
        if self._watchdog.feed("pose", now, stamp, all_finite(pose)) and self.odometry:
            self.odom_in_map = pose.then(self.odometry.at(stamp).inverse())

    def fault(self, now: float) -> Refusal | None:
        return self._frame_fault(now) or self._watchdog.fault(now)
